"""One period of a signal, as its harmonics: the mean of all that has been folded."""

import math

import numpy as np
import scipy.ndimage

from ..dsp import Floats, Samples, largest, power
from ..fourier import fast_size, fft
from ..measurement.band import Band, measure_band
from .folding import OVERRUN
from .gating import strongest_gate
from .spectrum import usual
from .steady import BANDS, Kind, Portrait

_OVERSAMPLING = 4  # entries of the table to a sample, between which straight lines will do
_SMOOTHING, _NOISE_SMOOTHING = 256, 64  # parts of the band
_MEMORY = 1 << 23  # samples
_PARTS = 64  # of the period, in which its envelope is measured
_ALONE = 0.05  # of a pulse's energy: with no more in the rest of the period, that is empty
_SHORT = 0.4  # of the period: to gate a signal that is on for longer gains little
_TAIL = 0.08  # cycles a sample, from the band's edge
_GATE_MARGIN = 0.1  # of its length, on each side


class Template:
    """It has a harmonic for each line in the receiver's band, counted from the one at `line`."""

    def __init__(self, period: float, line: float) -> None:
        lowest = math.ceil((-0.5 - line) * period)
        self.orders = np.arange(lowest, lowest + int(period))
        self.size = fast_size(_OVERSAMPLING * period)
        self._mean = np.zeros(len(self.orders), np.complex64)
        self._errors = np.zeros(len(self.orders), np.float32)  # the variance of each
        self.trusted = self._mean.copy()  # without what is only noise
        self._gains = self._errors.copy()  # of a Wiener filter
        self._weight = 0.0  # samples at unit gain
        self.noise = self.power = 0.0  # the density in its band; its own mean power
        self.duty, self._is_one_pulse = 1.0, False
        self._tabulate()

    def empty_tables(self, count: int) -> Samples:
        """To fold samples into."""
        return np.zeros((count, self.size + 1), np.complex64)

    def harmonics(self, tables: Samples) -> Samples:
        """Of each table that samples were folded into."""
        tables[:, 0] += tables[:, -1]
        return np.stack([fft(table[:-1])[self.orders] for table in tables]) / self._droop

    def replace(self, halves: Samples, weight: float) -> None:
        """Start again from the harmonics of the whole signal, in odd and in even stretches."""
        self.trusted[:] = 0
        self.add(halves, weight, forget=True)

    def add(self, halves: Samples, weight: float, forget: bool = False) -> None:
        """Take in the harmonics of what it left. The difference of the halves is their noise."""
        even, odd = halves / np.float32(weight)
        self._weight = weight if forget else min(self._weight + weight, max(_MEMORY, 4 * weight))
        share = np.float32(weight / self._weight)
        self._mean += share * (self.trusted + even + odd - self._mean)
        errors = _smoothed(power(even - odd), max(len(even) // _NOISE_SMOOTHING, 48))
        # A narrow pulse that was folded in shows in one half only.
        errors = np.maximum(
            errors, _smoothed(power(even - odd), max(len(even) // _SMOOTHING, 12)) - errors
        )
        errors = np.maximum(errors, np.float32(1e-36 + 1e-10 * largest(power(self._mean))))
        self._errors = (1 - share) ** 2 * self._errors + share**2 * errors
        self._trust(self._mean, 1.0)
        if self.power:
            self._gate()
        own = power(self.trusted).astype(float) + 1e-300
        # Following its gain takes some of the noise in its band away with it.
        self.noise = max(float(np.average(errors, weights=own)), usual(errors)) * weight
        self._tabulate()

    def weights(self, unseen: float) -> Floats:
        """How much each harmonic says of the signal. Those that show none of it get `unseen`."""
        return np.maximum(self._gains, np.float32(unseen)) * (self._errors.min() / self._errors)

    def count_from(self, order: int) -> None:
        """Move this harmonic to zero frequency, where the table is smoothest."""
        self.orders = self.orders - order
        self._tabulate()

    @property
    def periods(self) -> float:
        """About how many it is the mean of."""
        return self._weight / len(self.orders)

    @property
    def energy(self) -> float:
        """Of the mean period, in units of the noise that is left in it."""
        return self.power * self._weight / self.noise

    def portrait(self, order: int = 0) -> Portrait:
        """Centred on the harmonic of this order, with noise no higher anywhere than in its band."""
        own = power(self.trusted).astype(float) + 1e-300
        noise = max(float(np.average(self._errors, weights=own)), usual(self._errors))
        even = self._mean * np.sqrt(np.minimum(np.float32(noise) / self._errors, 1))
        samples = fft(np.roll(even, self.orders[0] - order), inverse=True)
        return Portrait(samples, noise * len(even), 1.0, Kind.PERIOD)

    def band(self) -> tuple[int, Band]:
        """The order of its middle harmonic, and its band."""
        middle, count = int(self.orders[len(self.orders) // 2]), len(self.orders)
        samples, noise, *_ = self.portrait(middle)
        if self._is_one_pulse:
            gate = strongest_gate(samples, noise)
            samples = np.roll(samples, -gate.first)[: gate.length]
        band = measure_band(fft(samples, count), len(samples), np.array([noise]))
        # The likeliest band's edges are rough, and its middle is better taken from the power.
        center = middle + band.center * count
        own = power(self.trusted) * (abs(self.orders - center) <= 0.6 * band.width * count + 1)
        below = np.cumsum(own, dtype=float)
        ends = self.orders[np.searchsorted(below, np.array([0.05, 0.95]) * below[-1])]
        return round(ends.mean() if below[-1] else center), band

    @property
    def aliases(self) -> Floats:
        """The density, in equal bands, of the sidelobes that an unfiltered signal would fold in."""
        own = np.array([part.mean() for part in np.array_split(power(self.trusted), 16)])
        from_edge = 0.5 - abs(np.arange(BANDS) / BANDS - 0.5)
        tails = max(own[0], own[-1]) / (1 + from_edge / _TAIL) ** 2
        return (own.min() + 2 * tails) * len(self.orders)

    def _envelope(self) -> tuple[Floats, float]:
        """Its power in equal parts of the period, and the variance that noise gives those."""
        below = np.cumsum(power(self.trusted), dtype=float)
        is_own = (below > 0.002 * below[-1]) & (below < 0.998 * below[-1]) | (self.trusted != 0)
        size = fast_size(len(self.orders), _PARTS)
        powers = power(fft(self._mean * is_own, size, inverse=True)).reshape(_PARTS, -1)
        noise = float(self._errors[is_own].sum())
        spread = noise * (noise + 2 * self.power) * _PARTS / max(is_own.sum(), _PARTS)
        return powers.mean(axis=1, dtype=float) - noise, spread

    def _trust(self, harmonics: Samples, share: float) -> None:
        """A Wiener filter, for harmonics that hold the noise of this share of the period."""
        span = max(len(harmonics) // _SMOOTHING, math.ceil(4 / share))
        levels, errors = _smoothed(power(harmonics), span) + np.float32(1e-37), self._errors * share
        self._gains = np.maximum(1 - errors / levels, 0)
        self._gains *= levels > errors * (1 + 3 / math.sqrt(span * share))
        self.trusted, self.power = harmonics * self._gains, float((levels * self._gains).sum())

    def _gate(self) -> None:
        """Leave out the noise between its pulses, if it has any."""
        count, (levels, spread) = len(self.orders), self._envelope()
        self.duty = min(levels.mean() ** 2 / max((levels**2).mean() - spread, 1e-300), 1.0)
        gate = strongest_gate(*self.portrait(self.orders[0])[:2])
        self._is_one_pulse = gate.outside < _ALONE * gate.inside and gate.length < _SHORT * count
        if self._is_one_pulse:
            self.duty, margin = gate.length / count, round(_GATE_MARGIN * gate.length) + 8
            is_open = (np.arange(count) - gate.first + margin) % count < gate.length + 2 * margin
        elif self.duty < _SHORT:
            is_on = levels > _ALONE * levels.max()
            is_open = scipy.ndimage.maximum_filter1d(is_on, 3, mode="wrap")
            is_open = is_open[np.arange(count) * _PARTS // count]
        else:
            return
        gated = fft(fft(self._mean, inverse=True) * is_open) / np.float32(count)
        self._trust(gated, float(is_open.mean()))

    def _tabulate(self) -> None:
        self._droop = (np.sinc(self.orders / self.size) ** 2).astype(np.float32)
        spectrum = np.zeros(self.size, np.complex64)
        spectrum[self.orders] = self.trusted / self._droop
        table = fft(spectrum, inverse=True)
        self.table, self.peak = np.resize(table, self.size + OVERRUN), largest(power(table))


def _smoothed(values: Floats, span: int) -> Floats:
    means = scipy.ndimage.uniform_filter1d(values.astype(float), span | 1)
    return np.maximum(means, 0).astype(np.float32)
