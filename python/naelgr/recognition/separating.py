"""Find the other signals in a region: subtract what a fit explains, and search what is left."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ..compiling import compiled
from ..dsp import Floats, Samples, power, running_sum
from ..families.registry import registry
from ..families.waveform import Fit
from ..fitting.frame import Frame
from ..imaging.image import ImageRecipe
from ..imaging.region import LONGEST_SEARCH, Region
from ..imaging.window import region_at
from ..measurement.locate import Place, locate
from ..pdw import Pdw, Stream
from .cancelling import Cancelled, explained_by, leftover_signal
from .channels import separate_bands
from .evidence import best_of_each, fit_labels
from .sharpening import baseband_of, placed_in_input

_MOST_SIGNALS = 4  # that overlap in one band
_SURE = 0.5  # the confidence from which a fit is worth subtracting
_ALL_THERE_IS = 0.7  # of a region's energy: a fit that explains less may be of two signals at once
_BETTER = 0.15  # of it: the most that several signals may leave, to be preferred to none
_CELLS = 64  # of a region's length, among which an overlap is sought
_OVERLAP = 1.25  # the least by which a second signal raises the power
_STEADY = 0.35  # variance over squared mean: the most in one pulse's envelope, noise allowed for
_GUESSES = 3  # of the first signal, that are followed up
_FEWEST_CELLS = 100.0  # in time and frequency, for a region to hold several channels


class Named(NamedTuple):
    """A labelled record, its fit counted as the record is, and the share that it explains."""

    pdw: Pdw
    fit: Fit | None = None
    explained: float = 0.0

    @property
    def is_sure(self) -> bool:
        """Whether it can be subtracted."""
        return bool(self.fit and self.pdw.label and self.pdw.label.confidence > _SURE)


class Separator(NamedTuple):
    """`name` labels a region as one signal."""

    name: Callable[[Region], Named]
    recipe: ImageRecipe

    def signals_in(self, region: Region, whole: Named) -> list[Pdw]:
        """`whole` is the answer for the region as one signal, which stands unless it is beaten."""
        pdw, is_explained = region.pdw, whole.is_sure and whole.explained > _ALL_THERE_IS
        if whole.pdw.label and "period" in whole.pdw.label.parameters:
            return [whole.pdw]
        samples, first, step = region.widest
        is_whole_band = region.context is not None and step == 1 and pdw.length <= LONGEST_SEARCH
        found = []
        if is_whole_band and whole.fit and is_explained:
            waveform, match = whole.fit
            match = match._replace(start=match.start - first, carrier=match.carrier - pdw.center)
            found = _Search(self, samples, pdw).following(Fit(waveform, match), is_named=True)
        elif is_whole_band:
            found = _Search(self, samples, pdw).overlapping(pdw.start - first)
        signals = [_rebased(each.pdw, pdw, first, 1) for each in found]
        if len(signals) < 2 and not (is_explained and (is_whole_band or not region.context)):
            signals = self._channels(region, whole.pdw if is_explained else None)
        return _numbered(signals) if len(signals) > 1 else [whole.pdw]

    def named_in(
        self, samples: Samples, noise: float, band: tuple[float, float] = (-0.5, 0.5)
    ) -> Named:
        """The strongest signal in the samples, counted in those."""
        place = locate(samples, None, band, least_noise=noise)
        return self.name(region_at(samples, place, Stream(), self.recipe))

    def _channels(self, region: Region, known: Pdw | None) -> list[Pdw]:
        """The signals in bands of their own. Whatever lies in that of the `known` one is its."""
        pdw, (samples, first, step) = region.pdw, region.widest
        if pdw.length * pdw.bandwidth < _FEWEST_CELLS and not region.context:
            return []
        noise = pdw.noise_density / step
        bands = separate_bands(samples, noise)
        if known:
            reach = pdw.bandwidth * step / 2
            bands = [(low, high) for low, high in bands if low > reach or high < -reach]
        elif len(bands) < 2:
            return []
        found = [_rebased(self.named_in(samples, noise, b).pdw, pdw, first, step) for b in bands]
        return [known, *found] if known else found


class _Search:
    """For the signals that overlap in a region's context."""

    def __init__(self, separator: Separator, samples: Samples, pdw: Pdw) -> None:
        self._separator, self._samples, self._pdw = separator, samples, pdw
        self._noise = pdw.noise_density

    def following(self, first: Fit, is_named: bool = False) -> list[Named]:
        """The signals, if the first leaves any. Each is named again without the others."""
        taken = [self._cancel(first, self._samples)]
        if not self._holds_more(taken):
            return []
        taken = [self._cancel(first, self._samples, is_thorough=True)]
        found: list[Named] = [Named(self._pdw, first)]
        while len(taken) < _MOST_SIGNALS and self._holds_more(taken):
            left = self._without(taken)
            other = self._separator.named_in(left, self._noise)
            if other.fit is None:
                other = other._replace(fit=self._best_fit(left, other.pdw.start, other.pdw.end))
            if other.fit is None:
                break
            found, taken = [*found, other], [*taken, self._cancel(other.fit, left)]
            for index in range(len(taken)):
                alone = self._without(taken[:index] + taken[index + 1 :])
                found[index] = again = self._separator.named_in(alone, self._noise)
                if again.fit:
                    taken[index] = self._cancel(again.fit, alone, is_thorough=True)
            if not all(each.is_sure for each in found):
                break
        share_left = self._excess(self._without(taken)) / self._excess(self._samples)
        is_most = self._excess(self._without(taken[:1])) < (1 - _ALL_THERE_IS) * self._excess(
            self._samples
        )
        is_known = (is_named or is_most) and found[0].is_sure
        return found if is_known or (share_left < _BETTER and all(e.is_sure for e in found)) else []

    def overlapping(self, start: int) -> list[Named]:
        """No one waveform explains the region. Where two overlap, its power shows their edges."""
        length = round(self._pdw.length)
        powers = power(self._samples[start : start + length]) / np.float32(self._noise)
        first, after = _overlap(powers)
        if not after:
            return []
        spans = dict.fromkeys([(0, after), (first, length), (first, after), (0, length)])
        fits = (self._best_fit(self._samples, start + a, start + b) for a, b in spans)
        guesses = sorted(filter(None, fits), key=lambda fit: -fit.match.energy)
        for guess in guesses[:_GUESSES]:
            if found := self.following(guess):
                return found
        return []

    def _best_fit(self, samples: Samples, start: int, end: int) -> Fit | None:
        """The waveform that explains most between these edges, whatever else is there."""
        place = Place(start, end, np.array([self._noise]))
        region = region_at(samples, place, Stream(), self._separator.recipe)
        frame = Frame(baseband_of(region), doubtful=True)
        fits = best_of_each(fit_labels(frame, list(registry().radar), thorough=True)).values()
        best = max(fits, key=lambda fit: fit.match.evidence, default=None)
        return best and placed_in_input(best, region.pdw)

    def _cancel(self, fit: Fit, samples: Samples, is_thorough: bool = False) -> Cancelled:
        return explained_by(fit, samples, self._pdw.center, is_thorough)

    def _without(self, taken: list[Cancelled]) -> Samples:
        return self._samples - sum(each.whole for each in taken)

    def _holds_more(self, taken: list[Cancelled]) -> bool:
        return leftover_signal(self._without(taken), taken, self._noise).evidence > 0

    def _excess(self, samples: Samples) -> float:
        return max(float(power(samples).mean()) - self._noise, 1e-30)


@compiled
def _overlap(powers: Floats) -> tuple[int, int]:
    """Where power over unit noise is raised, if steady pulses lie around that; else (0, 0)."""
    sums, count = running_sum(powers), powers.size
    best, span = -np.inf, (0, 0)
    for early in range(_CELLS):
        for late in range(early + 2, _CELLS + 1):
            first, after = early * count // _CELLS, late * count // _CELLS
            middle, value = (sums[after] - sums[first]) / (after - first), 0.0
            for a, b in ((0, first), (first, after), (after, count)):
                level = (sums[b] - sums[a]) / max(b - a, 1)
                is_raised = a == first and b == after
                if b > a and not is_raised and level * _OVERLAP > middle:
                    value = -np.inf
                value -= (b - a) * math.log(level + 1e-9)
            if value > best:
                best, span = value, (first, after)
    # Alone, one of the two has a constant envelope. A keyed or noise-like signal has none.
    first, after = span
    for part in (powers[:first], powers[after:], powers[first:after]):
        if part.size > count // 16:
            level = part.mean() - 1
            if part.var() - 2 * level - 1 < _STEADY * level * level:
                return span
    return 0, 0


def _rebased(found: Pdw, region: Pdw, first: int, step: float) -> Pdw:
    """A record made in a region's own samples, which start at `first`, counted as the input is."""
    label = found.label
    return replace(
        region,
        start=first + round(found.start * step),
        length=found.length * step,
        center=region.center + found.center / step,
        bandwidth=found.bandwidth / step,
        power=found.power,
        snr=found.power * region.snr / region.power,
        decimation=found.decimation * step,
        lead_in=found.lead_in,
        label=label and replace(label, parameters=registry().scaled(label.parameters, 1 / step)),
    )


def _numbered(signals: list[Pdw]) -> list[Pdw]:
    ordered = sorted(signals, key=lambda each: -each.power)
    return [replace(each, signal_index=index) for index, each in enumerate(ordered)]
