"""The samples on which every keyed family is compared: a burst's middle, in its own band."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples, mean, power, running_sum, shift, vertex
from ..fourier import fast_size, fft, zoom
from ..measurement.edges import max_subarray
from .coding import FLOOR, gaussian_cost, real_cost
from .levels import Clock, find_clocks
from .spectrum import middle

STEADY_ENVELOPE = 1.5  # the kurtosis of a constant one at 4 dB
_FEWEST_CELLS = 40  # independent samples: fewer prove no modulation
_MOST_CELLS = 8192  # more would add time and no certainty
_FIRST_LOOK, _MOST_SAMPLES = 1 << 15, 1 << 20
_ABOVE_NOISE = 1.5  # times the noise, from which a part of the spectrum is the burst's
_CARRIER, _SIDEBANDS = 0.8, 1.15  # with that share in one line, so little over the noise counts
_SKIRT = 0.003  # of the energy, that is left out on each side
_A_LINE = 0.02  # of the energy: a bin counts for no more, so that sidebands are not skirts
_GUARD_BAND = 1.25  # the excerpt's band over the burst's
_QUIETEST = 0.2  # of the spectrum, which is taken for noise when that is not known
_EDGE_LEVEL, _EDGE_CELLS = 0.4, 4  # of the mean power, over so many cells: the burst is on


class Slice(NamedTuple):
    """A band of some samples, in cycles a sample."""

    center: float
    width: float


class Excerpt:
    """`cells` are critically sampled, so that noise is white, and have unit power.

    `fine` is the same at twice the rate. The first of either lies at `start` in `samples`.
    """

    def __init__(self, samples: Samples, noise_density: float | None) -> None:
        self.samples, self.noise_density = samples, noise_density
        part = middle(samples, _FIRST_LOOK)
        spectrum = _spectrum(part)
        self.band, noise = _occupied(power(spectrum) / np.float32(len(part)), noise_density)
        if len(part) < len(samples) and 4 * self.band.width * len(part) < _MOST_CELLS:
            part = middle(samples, min(round(_MOST_CELLS / self.band.width), _MOST_SAMPLES))
            spectrum = _spectrum(part)
            self.band, noise = _occupied(power(spectrum) / np.float32(len(part)), noise_density)
        size = len(spectrum)
        kept = fast_size(_GUARD_BAND * self.band.width * size)
        kept, center = min(kept, size), round(self.band.center * size)
        self.step, self.center = size / kept, center / size  # samples a cell; cycles a sample

        whole = zoom(spectrum, center, kept, 2 * kept)[: 2 * max(int(len(part) / self.step), 1)]
        first, after = _while_on(power(whole[::2]))
        first += max(0, after - first - _MOST_CELLS) // 2
        fine = whole[2 * first : 2 * min(after, first + _MOST_CELLS)]
        level = mean(power(fine)) + 1e-30
        self.fine: Samples = fine * np.float32(level**-0.5)
        self.cells: Samples = self.fine[::2].copy()
        self.start = (len(samples) - len(part)) // 2 + first * self.step
        self.noise = max(noise / self.step / level, FLOOR)  # power in a cell

    def __len__(self) -> int:
        return len(self.cells)

    def evidence(self, cost: float) -> float:
        """The log likelihood ratio against noise alone, of a model with this code length."""
        return len(self) * (math.log(math.pi * self.noise) + 1 / self.noise) - cost

    @cached_property
    def gaussian_cost(self) -> float:
        """The code length as a Gaussian signal, which has no label."""
        return gaussian_cost(self.cells)

    @cached_property
    def envelope(self) -> Floats:
        """Of the cells."""
        return abs(self.cells)

    @cached_property
    def kurtosis(self) -> float:
        """1 for a constant envelope, 2 for a Gaussian signal, and more for pulses."""
        return mean(power(self.cells) ** 2)

    @cached_property
    def fine_frequency(self) -> Floats:
        """The phase step to each fine sample from the one before, in radians."""
        steps = np.angle(self.fine[1:] * self.fine[:-1].conj())
        return np.concatenate([steps[:1], steps])

    @cached_property
    def frequency(self) -> Floats:
        """The phase step to each cell from the one before."""
        steps = self.fine_frequency
        return steps[::2] + np.concatenate([steps[:1], steps[1:-1:2]])

    @cached_property
    def frequency_clocks(self) -> list[Clock]:
        """The clocks on which the fine frequency may step, clearest first."""
        return find_clocks(self.fine_frequency)

    @cached_property
    def polar_cost(self) -> float:
        """What a code for envelope and phase must add, to be one for the cells: the Jacobian."""
        return float(np.log(self.envelope + np.float32(FLOOR)).sum())

    @cached_property
    def envelope_cost(self) -> float:
        """The code length of all but the phase, for a steady envelope."""
        return self.polar_cost + real_cost(self.envelope)

    @cached_property
    def free_phase_cost(self) -> float:
        """The code length as a steady carrier whose frequency is a Gaussian process."""
        return self.envelope_cost + real_cost(self.frequency)

    @cached_property
    def line(self) -> tuple[float, float]:
        """The strongest spectral line: its frequency in cycles a cell, and its power."""
        powers = power(fft(self.cells, fast_size(2 * len(self))))
        peak = int(powers.argmax())
        nudge, height = vertex(*powers.take([peak - 1, peak, peak + 1], mode="wrap").tolist())
        return ((peak + nudge) / len(powers) + 0.5) % 1 - 0.5, height / len(self) ** 2

    def at_the_line(self) -> Samples:
        """The cells, with that line at 0 Hz."""
        return shift(self.cells, -self.line[0])


def excerpt_of(samples: Samples, noise_density: float | None) -> Excerpt | None:
    """Nothing if the burst holds too little to prove any modulation."""
    if len(samples) < _FEWEST_CELLS or not mean(power(middle(samples, _FIRST_LOOK))) > 1e-30:
        return None
    excerpt = Excerpt(samples, noise_density)
    return excerpt if len(excerpt) >= _FEWEST_CELLS else None


@compiled
def moving_mean(values: Floats, reach: int) -> Floats:
    """Over `reach` values on each side, as far as there are any."""
    sums, means = running_sum(values), np.empty(values.size, np.float32)
    for n in range(values.size):
        first, after = max(n - reach, 0), min(n + reach + 1, values.size)
        means[n] = (sums[after] - sums[first]) / (after - first)
    return means


def _spectrum(samples: Samples) -> Samples:
    return fft(samples, fast_size(len(samples) + 8))


def _occupied(powers: Floats, noise: float | None) -> tuple[Slice, float]:
    """The band that stands above the noise, less its faintest skirts, and that noise."""
    size, powers = len(powers), np.fft.fftshift(powers)
    if not noise:
        bands = np.sort(moving_mean(powers, size // 64 + 4)[:: size // 64 + 1])
        noise = float(bands[int(_QUIETEST * len(bands))])
        if mean(powers) < _ABOVE_NOISE * noise:  # the signal fills the band
            return Slice(0.0, 1.0), FLOOR * noise
    first, after = max_subarray(powers, _ABOVE_NOISE * noise)
    peak = int(powers.argmax())
    if powers[max(peak - 2, 0) : peak + 3].sum() > _CARRIER * powers[first:after].sum():
        low, high = max_subarray(powers, _SIDEBANDS * noise)
        if high - low > 2 * (after - first):
            first, after = low, high
    excess = powers[first:after] - np.float32(noise)
    energy = np.maximum.accumulate(running_sum(np.minimum(excess, _A_LINE * excess.sum())))
    low, high = first + np.searchsorted(energy, np.array([_SKIRT, 1 - _SKIRT]) * energy[-1])
    return Slice(((low + high) / 2 - 1 - size // 2) / size, (high - low + 1) / size), noise


def _while_on(powers: Floats) -> tuple[int, int]:
    """A burst's edges are set wide, and noise alone would spoil any model of it."""
    (on,) = np.nonzero(moving_mean(powers, _EDGE_CELLS // 2) >= _EDGE_LEVEL * mean(powers))
    first, after = (int(on[0]) + _EDGE_CELLS // 2, int(on[-1]) - 1) if len(on) else (0, 0)
    return (first, after) if after > first else (0, len(powers))
