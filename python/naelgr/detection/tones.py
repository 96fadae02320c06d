"""Cancel the DC spike, spurs and steady carriers, so that they hide no pulse.

Each tone is followed block by block. Stretches that a burst disturbs are left out of the estimate,
so a pulse on a tone's own frequency survives.
"""

import numpy as np
import scipy.ndimage

from ..compiling import compiled, compiled_unlocked
from ..dsp import Floats, Samples, power, shift
from ..fourier import fft
from .grid import BINS, BLOCK

# A table of tones has a row for each, with these columns. The amplitude is the next block's.
FREQUENCY, REAL, IMAG, SPREAD, BLOCKS_LOST, _COLUMNS = range(6)
NO_TONES = np.zeros((0, _COLUMNS))
MOST_TONES = 8  # each costs a pass over every sample

_STRETCH = 256  # samples that give one estimate of a tone's amplitude
_TONE_GAIN = BINS / 1.5  # a tone's cell in the spectrogram, over its power; 1.5 bins is Hann's ENBW

_FEWEST_SEGMENTS, _MOST_SEGMENTS = 3, 12  # their median spectrum is free of passing bursts
_NEIGHBOURS = 128  # bins of that spectrum, whose median is the noise about a line
_LOBE = 33  # bins: a lower peak so near a line is its sidelobe
_CLEAR_LINE = 14  # times the noise about it, which noise does not reach in most segments at once
# A tone's cell over the quietest level of its bin. A weaker tone hides nothing, and a stronger
# one is a train of pulses, which makes lines too but falls silent between them.
_FAINTEST_TONE, _FAINTEST_DC, _STRONGEST_TONE = 0.3, 0.2, 2
_BRIEF, _IN_THE_GAPS = 16, 0.5  # samples, and the share of a tone that the quieter such spans hold
_DC_PART = 10  # at least this part of the stretches must be free of bursts, to show the offset
_DC_DRIFT = 0.3  # of the offset, that it may move by while it is learned
_MEDIAN_POWER = 0.6  # of noise, over its mean: a little under ln 2, so that spreads err wide

# A stretch agrees with the prediction within so many spreads, or this share for phase noise.
_GATE_SPREADS, _GATE_SHARE = 3, 0.05
_AGREEING_PART = 4  # with less than this part of its stretches agreeing, a block is lost
_ABSENT = 0.2  # of the amplitude: a stretch with less shows that the tone has stopped
_COASTING = 3  # blocks that a tone other than DC can be predicted for
_DC_COASTING = 250  # so that the longest pulse at 0 Hz is not taken for a new offset
# Shares of each block's error that are corrected. An offset is steady, and a spur wanders.
_FREQUENCY_GAIN, _AMPLITUDE_GAIN, _DC_GAIN = 0.25, 0.9, 0.1


def find_tones(samples: Samples, quiet_level: Floats) -> Floats:
    """The tones that last through `samples`, whose cells at their quietest hold `quiet_level`."""
    length = min(BLOCK, len(samples) // 4 // _STRETCH * _STRETCH)
    if not length:
        return NO_TONES
    count = min(_MOST_SEGMENTS, len(samples) // length)
    starts = np.linspace(0, len(samples) - length, count).astype(int)
    segments = np.stack([samples[start : start + length] for start in starts])
    segments = segments[segments.any(axis=1)]
    if len(segments) < _FEWEST_SEGMENTS:
        return NO_TONES
    spectra = fft(segments * np.hanning(length).astype(np.float32), 2 * length) / np.float32(length)
    lines = np.median(power(spectra.ravel()).reshape(spectra.shape), axis=0)
    around = np.repeat(np.median(lines.reshape(-1, _NEIGHBOURS), axis=1), _NEIGHBOURS)
    highest = scipy.ndimage.maximum_filter1d(lines, _LOBE, mode="wrap")
    peaks = (lines == highest) & (lines > _CLEAR_LINE * around)

    tones = []
    for peak in sorted(np.flatnonzero(peaks), key=lambda k: -lines[k]):
        frequency = (peak / (2 * length) + 0.5) % 1 - 0.5
        level = quiet_level[round((frequency + 0.5) * BINS) % BINS]
        cell = 4 * lines[peak] * _TONE_GAIN  # the Hann window halves a tone's amplitude
        is_plausible = _FAINTEST_TONE * level < cell < _STRONGEST_TONE * level
        if peak == 0 or (is_plausible and _lasts_through_gaps(segments, frequency)):
            tones.append(_acquire(samples, segments, frequency, level))
    return np.array([tone for tone in tones if tone][:MOST_TONES]).reshape(-1, _COLUMNS)


def _lasts_through_gaps(segments: Samples, frequency: float) -> bool:
    """A coherent train of pulses makes lines of every strength, but none between its pulses."""
    shares = []
    for segment in segments:
        parts = shift(segment, -frequency).reshape(-1, _BRIEF)
        levels = power(segment).reshape(-1, _BRIEF).sum(axis=1)
        shares.append(abs(parts[levels <= np.median(levels)].mean()) / (abs(parts.mean()) + 1e-30))
    return bool(np.median(shares) > _IN_THE_GAPS)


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
    spread = _spread(means)
    first = stretches(samples[: segments.shape[1]]) if frequency else means.ravel()
    if not frequency:  # keyed signals at 0 Hz would pull the mean away from the true offset
        first = first[abs(first) ** 2 * _TONE_GAIN < _STRONGEST_TONE * level]
        if (
            len(first) < max(2, means.size // _DC_PART)
            or abs(first.mean()) ** 2 * _TONE_GAIN < _FAINTEST_DC * level
        ):
            return []
        spread = min(spread, _spread(first))
        usual = complex(np.median(first.real), np.median(first.imag))
        near = first[abs(first - usual) < _DC_DRIFT * abs(usual) + _GATE_SPREADS * spread]
        first = near[: means.shape[1]] if len(near) else first  # as it stood at the start
    return [frequency, np.median(first.real), np.median(first.imag), spread, 0]


def _spread(means: Samples) -> float:
    """The deviation of the stretches' means along the last axis, unmoved by a few bursts."""
    errors = means - means.mean(axis=-1, keepdims=True)
    return float(np.sqrt(np.median(abs(errors) ** 2) / _MEDIAN_POWER))


def tones_moved(tones: Floats, count: int) -> Floats:
    """The table as it would stand `count` samples later."""
    amplitudes = (tones[:, REAL] + 1j * tones[:, IMAG]) * np.exp(
        2j * np.pi * tones[:, FREQUENCY] * count
    )
    moved = tones.copy()
    moved[:, REAL], moved[:, IMAG] = amplitudes.real, amplitudes.imag
    return moved


def amplified_tones(tones: Floats, gain: float) -> Floats:
    """The table after a step in gain. A tone that has not stepped with it is measured afresh."""
    stepped = tones.copy()
    stepped[:, (REAL, IMAG, SPREAD)] *= gain**0.5
    stepped[:, BLOCKS_LOST] = _DC_COASTING
    return stepped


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
    gate = max(_GATE_SPREADS * tone[SPREAD], _GATE_SHARE * abs(predicted))
    total, agreeing, absent = 0j, 0, 0
    for mean in means:
        absent += abs(mean) < _ABSENT * abs(predicted) - tone[SPREAD]
        if abs(mean - predicted) < gate:
            total, agreeing = total + mean, agreeing + 1
    if silent:
        return predicted
    if _AGREEING_PART * agreeing < means.size:
        tone[BLOCKS_LOST] += 1
        stopped = not is_dc and 2 * absent > means.size
        if stopped or tone[BLOCKS_LOST] > (_DC_COASTING if is_dc else _COASTING):
            return complex(np.median(means.real), np.median(means.imag))
        return predicted
    measured = total / agreeing
    if not is_dc and abs(predicted) > tone[SPREAD]:
        slip = np.angle(measured * predicted.conjugate())
        tone[FREQUENCY] += _FREQUENCY_GAIN * slip / (2 * np.pi * BLOCK)
    tone[BLOCKS_LOST] = 0
    return complex(predicted + (_DC_GAIN if is_dc else _AMPLITUDE_GAIN) * (measured - predicted))
