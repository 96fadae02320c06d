"""A keyed signal's place in its spectrum, found with nothing known of the noise."""

from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples, power, running_sum
from ..fourier import fast_size, fft
from ..measurement.edges import max_subarray
from ..measurement.excess import strongest_run

_PLAIN_EDGES = 15.0  # a band's level over the noise, from which its edges show
_EDGE_LEVEL, _EDGE_WIDTH = 0.04, 1.22  # of its level; there, a usual pulse's width in symbol rates


class Occupancy(NamedTuple):
    """In bins of `spectrum`, whose 0 Hz is at index 0. Levels are mean powers of a bin."""

    spectrum: Samples
    center: float
    width: float  # between the half-power points: about the symbol rate
    level: float
    noise: float


def occupancy(samples: Samples, noise_density: float | None) -> Occupancy | None:
    """The band of a signal, if one stands out. `noise_density` is power a sample, if known."""
    scale = float(power(samples).mean())
    if not scale > 1e-30:
        return None
    spectrum = fft(samples / np.float32(scale**0.5), 2 * fast_size(len(samples) * 0.53 + 8))
    size = len(spectrum)
    powers = _without_lines(np.fft.fftshift(power(spectrum)))
    center, width, level, noise = _plateau(powers, (noise_density or 0.0) / scale * len(samples))
    if level < 1.25 * noise or width < 24:
        return None
    return Occupancy(spectrum, center - size // 2, width, level - noise, noise)


def by_its_edges(band: Occupancy) -> Occupancy | None:
    """The same band from where it ends, which neither an echo nor a pattern in the data moves."""
    if band.level < _PLAIN_EDGES * band.noise:
        return None
    size, threshold = len(band.spectrum), band.noise + _EDGE_LEVEL * band.level
    powers = np.roll(power(band.spectrum), size // 2 - round(band.center))
    first, after = max_subarray(np.minimum(powers, np.float32(3 * threshold)), threshold)
    center = round(band.center) + (first + after - 1) / 2 - size // 2
    width = (after - first) / _EDGE_WIDTH
    return band._replace(center=center, width=width) if width > band.width / 2 else None


def middle(samples: Samples, count: int) -> Samples:
    """No more than `count` of them."""
    return samples[max(0, len(samples) - count) // 2 :][:count]


@compiled
def _without_lines(powers: Floats) -> Floats:
    """A carrier, a preamble or a DC offset would outweigh the modulation."""
    cleaned = powers.astype(np.float64)
    for first in range(0, powers.size, 32):
        around = powers[max(0, first - 8) : first + 40]
        typical = 0.0
        for n in range(around.size):
            typical += np.sqrt(np.sqrt(around[n])) / around.size
        for n in range(first, min(first + 32, powers.size)):
            cleaned[n] = min(cleaned[n], 10 * typical**4)
    return cleaned


@compiled
def _plateau(powers: Floats, known_noise: float) -> tuple[float, float, float, float]:
    size = powers.size
    # The band is a circle, and a signal may have been moved to straddle its ends.
    sums = running_sum(np.concatenate((powers, powers, powers)))
    total, best, center, width, span = sums[size], -np.inf, 0.0, 0.0, 16
    first = 0
    while span < 0.9 * size:
        first = strongest_run(sums[: size + span], span, span // 24, first)
        most = sums[first + span] - sums[first]
        # The floor keeps a strong signal's skirts from counting as its band.
        rest = max((total - most) / (size - span), 0.15 * most / span)
        evidence = -span * np.log(most / span + 1e-300) - (size - span) * np.log(rest + 1e-300)
        evidence += size - span - (total - most) / (rest + 1e-300)
        if evidence > best:
            best, center, width = evidence, (first + span / 2) % size + size, float(span)
        span += max(2, span // 12)

    level = noise = 0.0
    for _ in range(4):
        level = _mean(sums, center - 0.3 * width, center + 0.3 * width)
        inner = min(0.85 * width, (width + size) / 4 + 0.03 * size)
        outer = min(inner + 0.35 * width, size / 2)
        noise = _mean(sums, center - outer, center - inner)
        noise = min((noise + _mean(sums, center + inner, center + outer)) / 2, level)
        if known_noise:
            noise = min(noise, 1.3 * known_noise)
        # A symmetric roll-off holds as much as a plain step at its half-power point would.
        below = (_mean(sums, center - inner, center) - noise) * inner / (level - noise + 1e-300)
        above = (_mean(sums, center, center + inner) - noise) * inner / (level - noise + 1e-300)
        center += min(max(above - below, -width / 4), width / 4) / 2
        width = min(max(below + above, width / 2, 8.0), 2 * width, 0.9 * size)
    return center - size, width, level, noise


@compiled
def _mean(sums: Floats, start: float, end: float) -> float:
    first = min(max(int(start + 0.5), 0), sums.size - 2)
    after = min(max(int(end + 0.5), first + 1), sums.size - 1)
    return float(sums[after] - sums[first]) / (after - first)
