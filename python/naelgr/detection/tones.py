"""Cancel the DC spike, spurs and steady carriers, so that they hide no pulse.

Each tone is followed block by block. Stretches that a burst disturbs are left out of the estimate,
so a pulse on a tone's own frequency survives.
"""

import numpy as np
import scipy.ndimage

from ..compiling import compiled, compiled_unlocked
from ..dsp import Floats, Samples, power, shift
from ..fourier import fft
from .spectrogram import BINS, BLOCK

# A table of tones has a row for each, with these columns. The amplitude is the next block's.
FREQUENCY, REAL, IMAG, SPREAD, BLOCKS_LOST = range(5)
NO_TONES = np.zeros((0, 5))
MOST_TONES = 8

_STRETCH = 256  # samples
_COASTING = 3  # blocks that a tone other than DC can be predicted for
_DC_COASTING = 250  # so that the longest pulse at 0 Hz is not taken for a new offset
_LARGEST_SAMPLE = np.float32(1e15)  # its square must fit a float32
_TONE_GAIN = BINS / 1.5  # a tone's cell in the spectrogram, over its power


@compiled
def copy_finite(samples: Samples, out: Samples) -> None:
    """Copy samples, with zeros for NaN, infinity and values beyond any converter."""
    source, target = samples.view(np.float32), out.view(np.float32)
    for n in range(source.size // 2):
        real, imag = source[2 * n], source[2 * n + 1]
        valid = (abs(real) < _LARGEST_SAMPLE) & (abs(imag) < _LARGEST_SAMPLE)
        target[2 * n] = real if valid else np.float32(0)
        target[2 * n + 1] = imag if valid else np.float32(0)


def find_tones(samples: Samples, quiet_level: Floats) -> Floats:
    """The tones that last through `samples`, whose cells at their quietest hold `quiet_level`."""
    length = min(BLOCK, len(samples) // 4 // _STRETCH * _STRETCH)
    if not length:
        return NO_TONES
    starts = np.linspace(0, len(samples) - length, min(12, len(samples) // length)).astype(int)
    segments = np.stack([samples[start : start + length] for start in starts])
    segments = segments[segments.any(axis=1)]
    if len(segments) < 3:
        return NO_TONES
    spectra = fft(segments * np.hanning(length).astype(np.float32), 2 * length) / np.float32(length)
    lines = np.median(power(spectra.ravel()).reshape(spectra.shape), axis=0)
    around = np.repeat(np.median(lines.reshape(-1, 128), axis=1), 128)
    peaks = (lines == scipy.ndimage.maximum_filter1d(lines, 33, mode="wrap")) & (
        lines > 14 * around
    )

    tones = []
    for peak in sorted(np.flatnonzero(peaks), key=lambda k: -lines[k]):
        frequency = (peak / (2 * length) + 0.5) % 1 - 0.5
        level = quiet_level[round((frequency + 0.5) * BINS) % BINS]
        # A train of pulses makes lines too, but it falls silent between them.
        if peak == 0 or 0.3 * level < 4 * lines[peak] * _TONE_GAIN < 2 * level:
            tones.append(_acquire(samples, segments, frequency, level))
    return np.array([tone for tone in tones if tone][:MOST_TONES]).reshape(-1, 5)


def _acquire(samples: Samples, segments: Samples, frequency: float, level: float) -> list[float]:
    def stretches(span: Samples) -> Samples:
        return shift(span, -frequency).reshape(-1, _STRETCH).mean(axis=1)

    if frequency:
        means = np.array([stretches(segment) for segment in segments])
        lag = (means.shape[1] + 1) // 2
        if means.shape[1] > 1:
            turn = np.median(np.angle(means[:, lag:] * means[:, :-lag].conj()))
            frequency += float(turn) / (2 * np.pi * lag * _STRETCH)
    means = np.array([stretches(segment) for segment in segments])
    spread = np.sqrt(np.median(abs(means - means.mean(axis=1, keepdims=True)) ** 2) / 0.6)
    first = stretches(samples[: segments.shape[1]]) if frequency else means.ravel()
    if not frequency:  # keyed signals at 0 Hz would pull the mean away from the true offset
        first = first[abs(first) ** 2 * _TONE_GAIN < 2 * level]
        if (
            len(first) < max(2, means.size // 10)
            or abs(first.mean()) ** 2 * _TONE_GAIN < 0.2 * level
        ):
            return []
        spread = min(spread, np.sqrt(np.median(abs(first - first.mean()) ** 2) / 0.6))
    return [frequency, np.median(first.real), np.median(first.imag), spread, 0]


def tones_moved(tones: Floats, count: int) -> Floats:
    """The table as it would stand `count` samples later."""
    amplitudes = (tones[:, REAL] + 1j * tones[:, IMAG]) * np.exp(
        2j * np.pi * tones[:, FREQUENCY] * count
    )
    moved = tones.copy()
    moved[:, REAL], moved[:, IMAG] = amplitudes.real, amplitudes.imag
    return moved


def lose_phases(tones: Floats) -> None:
    """After a gap in the samples, have each tone's phase measured afresh."""
    tones[:, BLOCKS_LOST] = _COASTING


@compiled_unlocked
def cancel_tones(samples: Samples, tones: Floats) -> Floats:
    """Subtract the tones in place and update their table. Returns it as each block began."""
    blocks = -(-samples.size // BLOCK)
    history = np.empty((blocks, tones.shape[0], tones.shape[1]))
    for index in range(blocks):
        history[index] = tones
        block = samples[index * BLOCK : (index + 1) * BLOCK].view(np.float32)
        for tone in range(tones.shape[0]):
            _cancel(block, tones[tone])
    return history


@compiled
def _cancel(parts: Floats, tone: Floats) -> None:
    step = np.exp(2j * np.pi * tone[FREQUENCY])
    cos, sin = np.empty(_STRETCH, np.float32), np.empty(_STRETCH, np.float32)
    stride = 1 + 0j
    for n in range(_STRETCH):
        cos[n], sin[n] = stride.real, stride.imag
        stride *= step

    count = -(-parts.size // (2 * _STRETCH))
    means, turn = np.empty(count, np.complex64), 1 + 0j
    for index in range(count):
        stretch = parts[2 * _STRETCH * index : 2 * _STRETCH * (index + 1)]
        real = imag = np.float32(0)
        for n in range(stretch.size // 2):
            real += stretch[2 * n] * cos[n] + stretch[2 * n + 1] * sin[n]
            imag += stretch[2 * n + 1] * cos[n] - stretch[2 * n] * sin[n]
        means[index] = complex(real, imag) / (stretch.size // 2) * turn.conjugate()
        turn *= stride

    amplitude = _follow(tone, means, not parts.any())
    for index in range(count):
        stretch = parts[2 * _STRETCH * index : 2 * _STRETCH * (index + 1)]
        real, imag = np.float32(amplitude.real), np.float32(amplitude.imag)
        for n in range(stretch.size // 2):
            present = np.float32((stretch[2 * n] != 0) | (stretch[2 * n + 1] != 0))  # zeros stay
            stretch[2 * n] -= present * (real * cos[n] - imag * sin[n])
            stretch[2 * n + 1] -= present * (real * sin[n] + imag * cos[n])
        amplitude *= stride
    tone[REAL], tone[IMAG] = amplitude.real, amplitude.imag


@compiled
def _follow(tone: Floats, means: Samples, silent: bool) -> complex:
    """The tone's amplitude in this block, from its mean in each stretch."""
    predicted = complex(tone[REAL], tone[IMAG])
    is_dc = tone[FREQUENCY] == 0
    gate = max(3 * tone[SPREAD], 0.05 * abs(predicted))
    total, agreeing, absent = 0j, 0, 0
    for mean in means:
        absent += abs(mean) < 0.2 * abs(predicted) - tone[SPREAD]
        if abs(mean - predicted) < gate:
            total, agreeing = total + mean, agreeing + 1
    if silent:
        return predicted
    if 4 * agreeing < means.size:
        tone[BLOCKS_LOST] += 1
        stopped = not is_dc and 2 * absent > means.size
        if stopped or tone[BLOCKS_LOST] > (_DC_COASTING if is_dc else _COASTING):
            return complex(np.median(means.real), np.median(means.imag))
        return predicted
    measured = total / agreeing
    if not is_dc and abs(predicted) > tone[SPREAD]:
        slip = np.angle(measured * predicted.conjugate())
        tone[FREQUENCY] += 0.25 * slip / (2 * np.pi * BLOCK)
    tone[BLOCKS_LOST] = 0
    return complex(predicted + (0.1 if is_dc else 0.9) * (measured - predicted))
