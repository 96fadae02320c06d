"""Find each signal in a region: those that overlap in one band, and those in bands of their own."""

import itertools
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from ..families.registry import registry
from ..families.waveform import Fit
from ..imaging.region import LONGEST_SEARCH, Region
from ..pdw import UNKNOWN, Pdw
from .channels import Band, separate_bands
from .naming import Named, Namer
from .peeling import Peeler

_REGROWTH, _SAME_TIME = 0.02, 0.1  # shares of a signal's power and of its length
_SAME_TURN = 0.25  # of the shortest part, by which a weak one's edges may be out
_FEWEST_CELLS = 100.0  # in time and frequency, for a region to hold several channels


def signals_in(region: Region, whole: Named, namer: Namer) -> list[Pdw]:
    """`whole` is the answer for the region as one signal, which stands unless it is beaten."""
    pdw, (samples, first, step) = region.pdw, region.widest
    if whole.pdw.label and "period" in whole.pdw.label.parameters:
        return [whole.pdw]
    is_whole_band = region.context is not None and step == 1 and pdw.length <= LONGEST_SEARCH
    signals = []
    is_whole_band &= not pdw.cut_short  # no waveform fits a part of itself
    if is_whole_band:
        peeler = Peeler(samples, pdw, namer)
        if whole.fit and whole.is_explained:
            waveform, match = whole.fit
            match = match._replace(start=match.start - first, carrier=match.carrier - pdw.center)
            found = peeler.after(Fit(waveform, match))
        else:
            found = peeler.overlapping(pdw.start - first)
        signals = [_rebased(each.pdw, pdw, first, 1) for each in found]
    if len(signals) < 2 and not (whole.is_explained and (is_whole_band or not region.context)):
        signals = _channels(region, whole.pdw if whole.is_explained else None, namer)
    if len(signals) < 2 and is_whole_band and not whole.is_explained:
        beyond = peeler.beyond(pdw.start - first)
        signals = [whole.pdw, *(_rebased(each.pdw, pdw, first, 1) for each in beyond)]
    if len(signals) < 2:
        return [whole.pdw]
    ordered = sorted(signals, key=lambda each: -each.power)
    return [replace(each, signal_index=index) for index, each in enumerate(ordered)]


def _channels(region: Region, known: Pdw | None, namer: Namer) -> list[Pdw]:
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
    named = _with_hops_joined(bands, partial(namer.strongest, samples, noise))
    found = [_rebased(each, pdw, first, step) for each in named]
    found = [known, *found] if known else found
    top = max(found, key=lambda each: each.power)
    return [each for each in found if not _is_regrowth(each, top)]


def _with_hops_joined(bands: list[Band], name: Callable[[Band], Named]) -> list[Pdw]:
    """Each band's signal. Neighbours that take turns are one, if one waveform explains them."""
    parts = [name(band).pdw for band in bands]
    found, first = [], 0
    while first < len(parts):
        signal, last = parts[first], first
        for other in range(len(parts) - 1, first, -1):
            if _take_turns(turns := parts[first : other + 1]):
                whole = name((bands[first][0], bands[other][1]))
                if whole.is_explained and all(_holds(whole.pdw, each) for each in turns):
                    signal, last = whole.pdw, other
                    break
        found.append(signal)
        first = last + 1
    return found


def _take_turns(parts: list[Pdw]) -> bool:
    """Whether each begins about when another ends, or one is missing between them."""
    ordered = sorted(parts, key=lambda each: each.start)
    turn = min(each.length for each in parts)
    gaps = [(late.start - early.end) / turn for early, late in itertools.pairwise(ordered)]
    return all(abs(gap - max(round(gap), 0)) < _SAME_TURN and gap < 2 for gap in gaps)


def _holds(whole: Pdw, part: Pdw) -> bool:
    slack = _SAME_TURN * part.length
    return whole.start - slack < part.start and part.end < whole.end + slack


def _is_regrowth(pdw: Pdw, host: Pdw) -> bool:
    """An amplifier spreads a faint, shapeless copy of a signal beside it, for just as long."""
    same_time = abs(pdw.start - host.start) + abs(pdw.end - host.end) < _SAME_TIME * host.length
    return same_time and pdw.modulation == UNKNOWN and pdw.power < _REGROWTH * host.power


def _rebased(found: Pdw, region: Pdw, first: int, step: float) -> Pdw:
    """A record made in a region's own samples, which start at `first`, counted as the input is."""
    label = found.label
    return replace(
        region,
        start=first + round(found.start * step),
        length=found.length * step,
        center=(region.center + found.center / step + 0.5) % 1 - 0.5,
        bandwidth=found.bandwidth / step,
        power=found.power,
        snr=found.power * region.snr / region.power,
        decimation=found.decimation * step,
        lead_in=found.lead_in,
        envelope=found.envelope and found.envelope.in_input(first, step),
        label=label and replace(label, parameters=registry().scaled(label.parameters, 1 / step)),
    )
