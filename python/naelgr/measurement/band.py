"""Measure the band that a burst occupies."""

import math
from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples, running_sum
from .excess import DYNAMIC_RANGE, STRETCH, excess_evidence, holds_more, strongest_run

_USUAL_WIDEST = 0.45  # of the sample rate; a wider band has to be seen to be believed
_WIDE_PENALTY = 4.0  # nats
_DOUBT = 2.0  # nats: the widest band this near the best one is chosen, since cutting loses more
_WIDTH_STEPS = 20  # widths that are tried differ by twice this part, which costs little likelihood
_START_STEPS = 12  # and their starts by this part of the width
_FINEST_SEARCH = 8192  # parts of the spectrum; narrower runs are sought only within the wider
_BULK = 0.7  # of a burst's energy: the band that holds it shows the level, free of the skirts
_CLEAR_ENERGY = 4.0  # deviations of the whole band's noise, below which that level is unknown
_SKIRT_COST = 2.0  # deviations of the noise in a margin, which its energy has to outweigh

_CARRIER_CELLS = 80  # in cycles a burst: a wider band is no bare carrier
_IN_ITS_PEAK = 0.3  # of a carrier's energy: a flatter band is a code's, with its sidelobes
_PEDESTAL_REACH = 8  # times the carrier's width: anything nearer is its own sidelobes
_PEDESTAL_SHARE = 0.3  # of the carrier's energy; phase noise and edges spread less
_SIDEBANDS = 0.002  # of the carrier's energy, far from it, where phase noise leaves less
_OVER_SIDELOBES = 0.7  # edges and phase flips leave 0.2 there, times the band over the reach
_PEDESTAL_DEPTH = 1e5  # below the carrier, at which its leakage counts as the noise
_PEDESTAL_EVIDENCE = 40.0  # nats, so that noise never widens a plain pulse

_HOP_CELLS = 8  # one hop of a Costas pulse, in cycles a pulse
_HOP_EVIDENCE = 8.0  # nats, which noise seldom gives in up to _HOP_PLACES bins; more need more
_HOP_PLACES = 2000
# Sidelobes stay below these shares of the strongest tone and of the whole burst.
_SIDELOBE_OF_TONE, _SIDELOBE_OF_BURST = 0.12, 0.03


class Band(NamedTuple):
    """In cycles a sample. `energy` is the burst's, in units of the noise density."""

    center: float
    width: float
    energy: float


def measure_band(
    spectrum: Samples,
    length: int,
    noise: Floats,
    guard_band: tuple[float, float] = (-0.5, 0.5),
    center: float | None = None,
) -> Band:
    """The band within `guard_band` that stands out in the FFT of `length` samples.

    `noise` is the noise density in equal bands from -1/2 upward, as power a sample.
    """
    size = len(spectrum)
    if center is None:
        first, after = round(guard_band[0] * size), round(guard_band[1] * size)
    else:
        first = round(center * size) - size // 2
        after = first + size
    powers = _whitened(spectrum, noise * length, first, max(after, first + 2))
    low, high, energy = _occupied(powers, length / size, size, center is not None)
    if center is None:
        center = (first + (low + high - 1) / 2) / size
    return Band(center, (high - low) / size, energy)


@compiled
def _whitened(spectrum: Samples, noise: Floats, first: int, after: int) -> Floats:
    size, bins_a_band = spectrum.size, spectrum.size / noise.size
    powers = np.empty(after - first)
    done = 0
    while done < powers.size:  # a run of bins at a time, within one band of the noise
        source = (first + done) % size
        from_lowest = (source + size // 2) % size
        band = int(from_lowest / bins_a_band + 0.5)
        in_band = max(math.ceil((band + 0.5) * bins_a_band) - from_lowest, 1)
        count = min(in_band, size - from_lowest, size - source, powers.size - done)
        run, out, gain = spectrum[source:], powers[done:], 1 / noise[band % noise.size]
        for n in range(count):
            out[n] = (float(run[n].real) ** 2 + float(run[n].imag) ** 2) * gain
        done += count
    return powers


@compiled
def _occupied(
    powers: Floats, cells_a_bin: float, size: int, centered: bool
) -> tuple[int, int, float]:
    count = powers.size
    sums = running_sum(powers)
    widths = [1]
    while widths[-1] < count:
        widths.append(min(count, widths[-1] + 2 * max(1, widths[-1] // _WIDTH_STEPS)))
    starts = [count // 2 - width // 2 for width in widths] if centered else _starts(sums, widths)

    floor, chosen = 1.0, 0
    scores = np.empty(len(widths))
    for _ in range(2):
        for n, width in enumerate(widths):
            total = (sums[starts[n] + width] - sums[starts[n]]) / floor
            scores[n] = excess_evidence(total * cells_a_bin, width * cells_a_bin)
            if floor == 1.0:
                scores[n] -= 0.0 if centered else np.log(count / width)
                scores[n] -= _WIDE_PENALTY * (width > _USUAL_WIDEST * size)
        chosen = np.nonzero(scores >= scores.max() - (_DOUBT if floor == 1.0 else 0.0))[0][-1]
        floor = max(1.0, _typical_level(powers, sums, starts, widths) / DYNAMIC_RANGE)
        if floor == 1.0:
            break
    low, high = _with_hops(sums, starts[chosen], starts[chosen] + widths[chosen], cells_a_bin)
    low, high = _with_pedestal(sums, low, high, cells_a_bin)
    if centered:
        reach = max(count // 2 - low, high - 1 - count // 2)
        low, high = max(0, count // 2 - reach), min(count, count // 2 + reach + 1)
    return low, high, _energy(sums, low, high, cells_a_bin)


@compiled
def _energy(sums: Floats, low: int, high: int, cells_a_bin: float) -> float:
    """Of a band and its skirts, as far out as they stand above the noise."""
    best, energy, count = -1.0, 0.0, sums.size - 1
    for margin in (0, (high - low) // 2 + 1, 2 * (high - low) + 4, count):
        start, end = max(0, low - margin), min(count, high + margin)
        excess = (sums[end] - sums[start] - (end - start)) * cells_a_bin
        merit = excess - _SKIRT_COST * np.sqrt(end - start)
        if merit > best or margin == 0:
            best, energy = merit, excess
    return max(energy, 1.0)


@compiled
def _starts(sums: Floats, widths: list[int]) -> list[int]:
    """Where the strongest run of each width starts, from the widest down."""
    starts = [0] * len(widths)
    for n in range(len(widths) - 2, -1, -1):
        width, wider = widths[n], starts[n + 1]
        if width * _FINEST_SEARCH > sums.size:
            starts[n] = strongest_run(sums, width, width // _START_STEPS, wider + 1)
        else:  # in a burst so long, a line that matters lifts the wider run as well
            starts[n] = wider + strongest_run(sums[wider : wider + widths[n + 1] + 1], width, 1, 0)
    return starts


@compiled
def _typical_level(powers: Floats, sums: Floats, starts: list[int], widths: list[int]) -> float:
    """The mean power of the narrowest band that holds most of the burst's energy."""
    excess = sums[-1] - powers.size
    for n, width in enumerate(widths):
        total = sums[starts[n] + width] - sums[starts[n]]
        if total - width >= _BULK * excess and excess > _CLEAR_ENERGY * np.sqrt(powers.size):
            return total / width
    return 1.0


@compiled
def _with_pedestal(sums: Floats, low: int, high: int, cells_a_bin: float) -> tuple[int, int]:
    """Widen a bare carrier's band to the modulation around it, as in ASK or narrow FM."""
    carrier = sums[high] - sums[low] - (high - low)
    best, band, reach = _PEDESTAL_EVIDENCE, (low, high), _PEDESTAL_REACH * (high - low)
    if high - low > _HOP_CELLS:
        own = sums[low : high + 1]
        peak = strongest_run(own, _HOP_CELLS, 1, 0)
        if own[peak + _HOP_CELLS] - own[peak] - _HOP_CELLS < _IN_ITS_PEAK * carrier:
            return band
    floor = max(1.0, carrier / (high - low) / _PEDESTAL_DEPTH)
    while reach < sums.size and (high - low) * cells_a_bin < _CARRIER_CELLS:
        start, end = max(0, low - reach), min(sums.size - 1, high + reach)
        bins = end - start - (high - low)
        around = sums[end] - sums[start] - (sums[high] - sums[low])
        near = max(0, low - reach // 4), min(sums.size - 1, high + reach // 4)
        far = sums[end] - sums[start] - (sums[near[1]] - sums[near[0]])
        far -= end - start - (near[1] - near[0])
        sidebands = _SIDEBANDS + _OVER_SIDELOBES * (high - low) / reach
        if around - bins > _PEDESTAL_SHARE * carrier or far > sidebands * carrier:
            floor = max(floor, around / bins / DYNAMIC_RANGE) if band == (low, high) else floor
            evidence = excess_evidence(around / floor * cells_a_bin, bins * cells_a_bin)
            if evidence > best:
                best, band = evidence, (start, end)
        reach += reach // 4
    return band


@compiled
def _with_hops(sums: Floats, low: int, high: int, cells_a_bin: float) -> tuple[int, int]:
    """Widen a band to the lone tones of a hopping pulse, which no single run of bins favours."""
    if sums.size <= _HOP_CELLS:
        return low, high
    places, peak = sums.size - _HOP_CELLS, strongest_run(sums, _HOP_CELLS, 1, (low + high) // 2)
    needed = _HOP_EVIDENCE + max(0.0, np.log(places / _HOP_PLACES))
    strongest = sums[peak + _HOP_CELLS] - sums[peak] - _HOP_CELLS
    sidelobe = max(_SIDELOBE_OF_TONE * strongest, _SIDELOBE_OF_BURST * (sums[-1] - sums.size))
    threshold = _HOP_CELLS + max(needed, sidelobe)
    for first in range(0, places, STRETCH):
        after = min(first + STRETCH, places)
        if not holds_more(sums, first, after, _HOP_CELLS, threshold):
            continue
        for n in range(first, after):
            middle, total = n + _HOP_CELLS // 2, sums[n + _HOP_CELLS] - sums[n]
            outside = middle < low - _HOP_CELLS or middle >= high + _HOP_CELLS
            if outside and total > threshold:
                evidence = excess_evidence(total * cells_a_bin, _HOP_CELLS * cells_a_bin)
                if evidence > needed:
                    low, high = min(low, middle), max(high, middle + 1)
    return low, high
