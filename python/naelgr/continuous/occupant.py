"""Follow a signal that does not repeat. It cannot be subtracted, so it is the noise in its band."""

import math

import numpy as np

from ..dsp import Floats, Samples
from ..measurement.edges import cusum, max_subarray
from ..measurement.spectrogram import Spectrogram, hann_taper
from . import folding
from .bands import Occupied
from .spectrum import usual_power
from .steady import BANDS, Steady

_BINS_IN_BAND, _MOST_BINS, _VALUES = 8, 4096, 32  # of a frame; and that are judged together
_SAME_BAND, _MOST_MISSES = 1.6, 2  # by which its width may seem to change; looks
_A_SKIRT = 1.1  # times the noise
_STILL_ON = 3.0  # times the noise in its band, to which a strong one may fade
_GAP = 2.0  # stretches without it, that end it
_PEAK_FRAMES, _PEAK_QUANTILE, _HEADROOM = 8, 0.99, 1.3
_NOISE_PEAK, _CLICK = 14.0, 3.0  # times its level, that noise reaches, and that a click may
_SPLATTER = 0.01  # of its power, as a density a cycle away
_PEAK_HOP, _SHORTEST_STRETCH = 3 * BANDS, 512  # samples: it need not all be looked at
_A_BURST = 6.0  # times its power: such a frame is no part of its own peaks
_ONE_BAND = BANDS / 1.5  # its density, if all its power is in one band of a Hann window's
_FRAMES = Spectrogram(hann_taper(BANDS), _PEAK_HOP)
_FLAT = np.ones(1 + folding.OVERRUN, np.complex64)


class Occupant(Steady):
    """A link or a broadcast. Its carrier, if it has one, is subtracted."""

    def __init__(self, band: Occupied) -> None:
        self.center, self.width, self.carrier = band.center, band.width, band.carrier
        self.is_subtracted = band.carrier is not None
        self._renew(band)
        bins = min(max(1 << math.ceil(math.log2(_BINS_IN_BAND / band.width)), 64), _MOST_BINS)
        reach = math.ceil(band.width * bins / 2) + 1
        self._bins = (round((band.center + 0.5) * bins) + np.arange(-reach, reach + 1)) % bins
        frames = math.ceil(_VALUES / len(self._bins))
        hop = max(bins, _SHORTEST_STRETCH // frames)
        self._frames, self._stretch = Spectrogram(hann_taper(bins), hop, bins, frames), hop * frames
        self.edge_doubt = 3 * self._stretch
        self._share = len(self._bins) / bins
        self._remains = self._earlier = np.zeros(BANDS)

    def compare(self, bands: list[Occupied]) -> None:
        """With what another look has found, which has not seen any carrier of its own."""
        if self.carrier is not None:
            is_modulated = any(e.portrait and self.overlaps(e.center, e.width) for e in bands)
            self.is_lost = is_modulated and not self.portrait
            return
        self._misses += 1
        for band in bands:
            is_same = 1 / _SAME_BAND < band.width / self.width < _SAME_BAND
            is_same &= self.overlaps(band.center, band.width)
            if is_same and (band.portrait or not self.portrait):
                self._renew(band)
        self.is_lost = self._misses > _MOST_MISSES

    def _renew(self, band: Occupied) -> None:
        self.portrait, self.power, self.noise = band.portrait, band.power, band.noise
        self._misses = 0  # looks in a row that have shown no structure

    def follow(self, samples: Samples, offset: int) -> tuple[int, int]:
        first, after = self._span_on(samples)
        if self.carrier is not None and after > first:
            own, still = samples[first:after], folding.Clock(0.0, 0.0)
            replica, sums = folding.cell_sums(own, _FLAT, still, self.carrier)
            gains, _ = folding.smoothed_gains(sums, self.noise, usual_power(own) / 2, self.power)
            folding.subtract(own, replica, gains)
        return first, after

    def learn(self, residual: Samples) -> None:
        count = len(residual) // (_PEAK_HOP * _PEAK_FRAMES)
        if not count:
            return
        frames = _FRAMES.rows(residual, count * _PEAK_FRAMES)
        frames[frames.mean(axis=1) > _A_BURST * (self.power + self.noise)] = 0
        # Beside its band, it leaves the splatter of any jumps between its symbols.
        beyond = np.maximum(self.distances - self.width / 2, 1 / BANDS)
        peaks = frames.max(axis=0).astype(float)
        peaks *= (peaks > _NOISE_PEAK * self.noise) / _CLICK
        peaks = np.minimum(peaks, _SPLATTER * self.power / beyond**2)
        is_skirt = (self.distances < self.width) & (frames.mean(axis=0) > _A_SKIRT * self.noise)
        is_own = is_skirt | (self.distances < self.width / 2 + 1.5 / BANDS)
        own = frames[:, is_own].reshape(count, _PEAK_FRAMES, -1).mean(axis=1)
        own = _HEADROOM * np.quantile(own, _PEAK_QUANTILE, axis=0)
        peaks[is_own] = np.minimum(own, _ONE_BAND * self.power + 2 * self.noise)
        self._remains, self._earlier = np.maximum(peaks, self._earlier), peaks

    @property
    def remains(self) -> Floats:
        return self._remains

    def _span_on(self, samples: Samples) -> tuple[int, int]:
        count, noise = len(samples) // self._stretch, self.noise * self._share
        if not count:
            return 0, len(samples)
        rows = self._frames.rows(samples, count)
        powers = rows[:, self._bins].mean(axis=1) * self._share
        threshold = noise * min(math.sqrt(1 + self.power / noise), _STILL_ON)
        # Each stretch is for or against, so that a burst in its band cannot outvote a gap.
        votes = np.where(powers > 0, np.clip(np.log(powers / threshold + 1e-30) * 3, -1, 1), 1e-3)
        first = 0 if self.has_begun else max_subarray(votes, 0.0)[0]
        first *= bool(votes[:first].sum() < -_GAP)
        after = first + cusum(votes[first:], 0.0, 0, 2 * _GAP)[1]
        after = count if votes[after:].sum() > -_GAP and count - after < 4 * _GAP else after
        if after <= first:
            return 0, 0
        self.power = max(float(np.median(powers[first:after])) - noise, 0.1 * noise)
        # A stretch that it only reaches into is its own too.
        end = len(samples) if after == count else min((after + 1) * self._stretch, len(samples))
        return max(first - 1, 0) * self._stretch, end
