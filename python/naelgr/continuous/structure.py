"""Tell a signal from noise in the same band, without naming it."""

import math
from enum import Enum, auto

import numpy as np

from ..dsp import Floats, Samples, power
from ..fourier import fast_size, fft
from .steady import Portrait

_CELL = 48  # independent values whose power is judged together
_DISTURBED, _LEAST_CALM = 2.5, 0.7  # times the quiet cells' power; the share that must be under it
_GAP, _MOST_GAPS = 0.15, 0.005  # of its power, in a cell where it is off; the share of those
_LINE, _LINE_BINS, _MOST_LINES = 0.1, 8, 4  # of the power, in a carrier that is taken out first
_PHASE_NOISE = (
    0.02  # of the power: what is left beside a carrier may be that, if it is in quadrature
)
_CLEAR = 24.0  # nats
# The least that shows a steady envelope, a symbol clock, a cyclic prefix and mirrored sidebands.
_STEADIER, _CLOCK, _PREFIX, _MIRRORED = 0.12, 0.015, 0.02, 0.1
_SLOWEST_CLOCK, _SHORTEST_SYMBOL = 0.4, 24  # of the bandwidth, and over it


class Presence(Enum):
    """What a band holds."""

    BURSTS = auto()
    NOISE = auto()  # that is on without a gap
    STRUCTURE = auto()  # likewise


def presence(portrait: Portrait, width: float, level: float) -> Presence:
    """Of a signal of this band and power. Any structure has to show in both halves."""
    samples, band = portrait.samples, min(width * portrait.step, 1.0)
    length = math.ceil(_CELL / max(band, 0.1))
    cells = samples[: len(samples) // length * length].reshape(-1, length)
    if len(cells) < 8:
        return Presence.BURSTS
    powers = power(cells.ravel()).reshape(cells.shape).mean(axis=1)
    is_calm = powers < _DISTURBED * np.quantile(powers, 0.1)
    gaps = powers < portrait.noise * band + _GAP * level
    if is_calm.mean() < _LEAST_CALM or gaps.mean() > _MOST_GAPS:
        return Presence.BURSTS
    halves = zip(np.array_split(cells, 2), np.array_split(is_calm, 2), strict=True)
    is_structure = all(_is_no_noise(half, calm, band) for half, calm in halves)
    return Presence.STRUCTURE if is_structure else Presence.NOISE


def _is_no_noise(cells: Samples, is_calm: Floats, band: float) -> bool:
    kept = np.repeat(is_calm, cells.shape[1])
    whole = cells.ravel() * kept
    samples = _without_carriers(whole, kept)
    powers, count = power(samples), int(kept.sum())
    is_slight = powers.sum() < _PHASE_NOISE * power(whole).sum()
    if not powers.any() or (is_slight and samples.real.var() < 1.2 * samples.imag.var()):
        return False
    level = powers.sum() / count
    samples, powers, values = samples / np.sqrt(level), powers / level, count * band / 2
    size = fast_size(len(samples))

    def stands_out(sums: Samples, least: float) -> bool:
        squares = power(sums) / np.float32(count) ** 2
        chance = max(float(np.median(squares[::7])) / math.log(2), 1 / (8 * values))
        return bool(squares.max() > max(least**2, _CLEAR * chance))

    clocks = fft(powers - kept, size)[
        round(_SLOWEST_CLOCK * band * size) : round(min(band, 0.5) * size) + 1
    ]
    lags = fft(power(fft(samples, size)) / np.float32(size), inverse=True)
    lags = lags[round(_SHORTEST_SYMBOL / band) : size // 2]
    return (
        2 - float(powers @ powers) / count > max(_STEADIER, 8 / math.sqrt(values))
        or stands_out(clocks, _CLOCK)
        or (len(lags) > 64 and stands_out(lags, _PREFIX))
        or stands_out(fft(samples * samples, size), _MIRRORED)
    )


def _without_carriers(samples: Samples, kept: Floats) -> Samples:
    """Each is taken out with its slow changes, and what it leaves is turned back by its phase."""
    size = fast_size(len(samples))
    for taken in range(_MOST_LINES):
        spectrum = fft(samples, size)
        powers = power(spectrum)
        reach = max(_LINE_BINS, size // 2048)
        near = (int(powers.argmax()) + np.arange(-reach, reach + 1)) % size
        if powers[near].sum() <= _LINE * powers.sum() + 4 * len(near) * np.quantile(
            powers[::5], 0.9
        ):
            break
        line = np.zeros_like(spectrum)
        line[near] = spectrum[near] * np.hanning(len(near)) ** 0.25 / size
        carrier = fft(line, inverse=True)[: len(samples)]
        samples = (samples - carrier) * kept
        if not taken:
            samples *= carrier.conj() / (abs(carrier) + np.float32(1e-30))
    return samples.astype(np.complex64)
