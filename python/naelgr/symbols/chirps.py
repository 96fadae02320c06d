"""Find chirps of one slope that are shifted cyclically, as LoRa's are."""

import math
from typing import NamedTuple

import numpy as np
import soxr

from ..dsp import Floats, Samples, phasor, power, shift
from ..fourier import fast_size, fft
from .coding import FLOOR
from .excerpt import Excerpt

_FACTORS = range(7, 13)
_FEWEST_CHIRPS = 8
_WIDEST = 1.05  # cycles a sample: the whole band, with room for error
_MOST_CHIRPS = 48  # so that a preamble is never all that is studied
_BLOCKS = 8  # a symbol: so short that the symbols' timing need not be known
_PADDING = 8  # so that a tone between bins loses 1% at most
_LAGS = 1, 2, 4, 8, 16, 32, 64  # cells
_CLEAR_TURN = 0.5  # radians: twice the lag turns four times as far, which is still unambiguous
_STRETCH = 1024  # cells, so that some stretch has chirps of one direction only
_CLEAR_SLOPE = 5.0  # deviations of chance
_FACTOR_ERROR = 0.42  # of the spreading factor, from a band that is known to 15%
_SAME_TONE = 0.5  # of a block's resolution
_SLOPE_ERROR = 0.01  # of the band, by which a tone may slide from one block to the next
_STEADY = 0.55  # of the blocks have the tone of the one before: all but those at a jump
_FEWEST_SHIFTS, _SHIFTED = 4, 0.04  # symbols whose step is not the usual one, by this of the band


class Chirps(NamedTuple):
    """In samples, and cycles a sample."""

    gain: float  # nats a cell, over white noise of the same power
    factor: int
    sweep: float  # signed
    shifts: Floats  # of each symbol, as a share of the sweep


def find_chirps(excerpt: Excerpt) -> Chirps | None:
    """Nothing for a sweep that only repeats."""
    slope = _slope(excerpt.cells) / excerpt.step**2
    if not slope:
        return None
    octaves = math.log2(_half_power_width(excerpt) ** 2 / abs(slope))
    factor = round(octaves)
    if factor not in _FACTORS or abs(octaves - factor) > _FACTOR_ERROR:
        return None
    chips, width = 2**factor, math.sqrt(abs(slope) * 2**factor)
    samples = excerpt.samples[: round(_MOST_CHIRPS * chips / width)]
    count = int(len(samples) * width / chips)
    if count < _FEWEST_CHIRPS or width > _WIDEST:
        return None

    centred = shift(samples, -excerpt.center)
    at_chips = soxr.resample(centred.view(np.float32).reshape(-1, 2), 1.0, 2 * width, "LQ")
    at_chips = at_chips[::2].copy().view(np.complex64).ravel()
    # The excerpt may have fallen on the few chirps that run the other way.
    tried = {each: _tones(at_chips, each / width**2, chips) for each in (slope, -slope)}
    slope = max(tried, key=lambda each: tried[each][1])
    tones, share = tried[slope]
    if (
        np.mean(abs(_wrapped(np.diff(tones))) < _SAME_TONE * _BLOCKS / chips + _SLOPE_ERROR)
        < _STEADY
    ):
        return None
    shifts = tones[_BLOCKS // 2 :: _BLOCKS]
    steps = _wrapped(np.diff(shifts))
    usual = (abs(_wrapped(steps[:, None] - steps)) < _SHIFTED).sum(axis=1).max()
    if len(steps) - usual < _FEWEST_SHIFTS:
        return None
    gain = -math.log(max(1 - share, excerpt.noise / 2, FLOOR)) - factor * math.log(2) / chips
    return Chirps(gain, factor, math.copysign(width, slope), shifts)


def _slope(cells: Samples) -> float:
    """In cycles a cell², from the phase's second difference; 0 if none."""
    for lag in _LAGS:
        if len(cells) < 16 * lag:
            break
        steps = cells[lag:] * cells[:-lag].conj()
        bends = steps[lag:] * steps[:-lag].conj()
        parts = max(len(bends) // _STRETCH, 1)
        bends = bends[: len(bends) // parts * parts].reshape(parts, -1)
        totals = bends.sum(axis=1)
        clearest = int(abs(totals).argmax())
        if abs(totals[clearest]) < _CLEAR_SLOPE * math.sqrt(float(power(bends[clearest]).sum())):
            break
        if abs(np.angle(totals[clearest])) > _CLEAR_TURN:
            alike = abs(np.angle(totals / totals[clearest])) < _CLEAR_TURN / 4
            return float(np.angle(totals[alike].sum())) / (2 * np.pi * lag**2)
    return 0.0


def _half_power_width(excerpt: Excerpt) -> float:
    """In cycles a sample, from the middle four fifths of the energy."""
    energy = np.cumsum(np.fft.fftshift(power(fft(excerpt.cells, fast_size(len(excerpt))))))
    low, high = np.searchsorted(energy, np.array([0.1, 0.9]) * energy[-1])
    return float(high - low) / 0.8 / len(energy) / excerpt.step


def _tones(samples: Samples, slope: float, chips: int) -> tuple[Floats, float]:
    """Each block's frequency once dechirped, and the share of a typical one's energy there.

    At one sample a chip, a chirp that wraps round the band goes on as if it had not.
    """
    length = chips // _BLOCKS
    blocks = samples[: len(samples) // length * length].reshape(-1, length)
    blocks = blocks * phasor(-np.pi * slope * np.arange(length) ** 2.0)
    spectra = abs(fft(blocks, _PADDING * length))
    shares = spectra.max(axis=1) ** 2 / (length * (abs(blocks) ** 2).sum(axis=1) + 1e-30)
    tones = spectra.argmax(axis=1) / (_PADDING * length) - slope * length * np.arange(len(blocks))
    return tones % 1, float(np.median(shares))


def _wrapped(turns: Floats) -> Floats:
    return turns - np.rint(turns)
