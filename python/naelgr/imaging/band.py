"""Measure the band that a burst occupies, and zoom to it."""

from typing import NamedTuple

import numpy as np

from ..dsp import Floats, Samples, compiled, plan, running_sum
from ..excess import DYNAMIC_RANGE, excess_evidence

_USUAL_WIDEST = 0.45  # of the sample rate; a wider band has to be seen to be believed
_WIDE_PENALTY = 4.0  # nats
_DOUBT = 2.0  # nats: the widest band this near the best one is chosen, since cutting loses more
_PEDESTAL_EVIDENCE = 40.0  # nats
_HOP_CELLS = 8  # one hop of a Costas pulse, in cycles a pulse
_HOP_EVIDENCE = 8.0  # nats


class Band(NamedTuple):
    """In cycles a sample. `energy` is the burst's, in units of the noise density."""

    center: float
    width: float
    energy: float


def measure_band(
    spectrum: Samples,
    length: int,
    noise: Floats,
    room: tuple[float, float] = (-0.5, 0.5),
    center: float | None = None,
) -> Band:
    """The band within `room` that stands out in the FFT of `length` samples.

    `noise` is the noise density in equal bands from -1/2 upward, as power a sample.
    """
    size = len(spectrum)
    if center is None:
        first, after = round(room[0] * size), round(room[1] * size)
    else:
        first = round(center * size) - size // 2
        after = first + size
    powers = _whitened(spectrum, noise * length, first, max(after, first + 2))
    low, high, energy = _occupied(powers, length / size, size, center is not None)
    if center is None:
        center = (first + (low + high - 1) / 2) / size
    return Band(center, (high - low) / size, energy)


def zoom(spectrum: Samples, center_bin: int, kept: int, size: int) -> Samples:
    """`size` samples over the FFT's whole span, from its `kept` bins about `center_bin`."""
    transform = plan((size,), inverse=True)
    _select(spectrum, center_bin, min(kept, size, len(spectrum)), transform.input_array)
    transform.execute()
    return np.multiply(transform.output_array, np.float32(1 / len(spectrum)))


@compiled
def _select(spectrum: Samples, center_bin: int, kept: int, out: Samples) -> None:
    out[:] = 0
    source = (center_bin - kept // 2) % spectrum.size
    for k in range(-(kept // 2), kept - kept // 2):
        out[k] = spectrum[source]
        source = source + 1 if source + 1 < spectrum.size else 0


@compiled
def _whitened(spectrum: Samples, noise: Floats, first: int, after: int) -> Floats:
    size = spectrum.size
    powers = np.empty(after - first)
    gains = 1 / noise
    bands_a_bin = noise.size / size
    source = first % size
    for k in range(powers.size):
        from_lowest = source + size // 2 if source < size - size // 2 else source - size // 2
        band = int(from_lowest * bands_a_bin + 0.5)
        value = spectrum[source]
        gain = gains[band if band < noise.size else 0]
        powers[k] = (float(value.real) ** 2 + float(value.imag) ** 2) * gain
        source = source + 1 if source + 1 < size else 0
    return powers


@compiled
def _strongest(sums: Floats, width: int, centered: bool) -> int:
    """Where the run of `width` bins with the most power starts."""
    count = sums.size - 1
    if centered:
        return count // 2 - width // 2
    best, start = -1.0, 0
    for n in range(0, count - width + 1, max(1, width // 12)):
        if sums[n + width] - sums[n] > best:
            best, start = sums[n + width] - sums[n], n
    return start


@compiled
def _occupied(
    powers: Floats, cells_a_bin: float, size: int, centered: bool
) -> tuple[int, int, float]:
    count = powers.size
    sums = running_sum(powers)
    widths = [1]
    while widths[-1] < count:
        widths.append(min(count, widths[-1] + 2 * max(1, widths[-1] // 20)))
    starts = [_strongest(sums, width, centered) for width in widths]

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
    # The skirts hold energy too, as far out as they stand above the noise.
    best, energy = -1.0, 0.0
    for margin in (0, (high - low) // 2 + 1, 2 * (high - low) + 4, count):
        start, end = max(0, low - margin), min(count, high + margin)
        excess = (sums[end] - sums[start] - (end - start)) * cells_a_bin
        if excess - 2 * np.sqrt(end - start) > best or margin == 0:
            best, energy = excess - 2 * np.sqrt(end - start), excess
    return low, high, max(energy, 1.0)


@compiled
def _typical_level(powers: Floats, sums: Floats, starts: list[int], widths: list[int]) -> float:
    """The mean power of the narrowest band that holds most of the burst's energy."""
    excess = sums[-1] - powers.size
    for n, width in enumerate(widths):
        total = sums[starts[n] + width] - sums[starts[n]]
        if total - width >= 0.7 * excess and excess > 4 * np.sqrt(powers.size):
            return total / width
    return 1.0


@compiled
def _with_pedestal(sums: Floats, low: int, high: int, cells_a_bin: float) -> tuple[int, int]:
    """Widen a bare carrier's band to the modulation around it, as in ASK or narrow FM."""
    carrier = sums[high] - sums[low] - (high - low)
    best, band, reach = _PEDESTAL_EVIDENCE, (low, high), 8 * (high - low)
    floor = max(1.0, carrier / (high - low) / 1e5)
    while reach < sums.size and (high - low) * cells_a_bin < 80:
        start, end = max(0, low - reach), min(sums.size - 1, high + reach)
        bins = end - start - (high - low)
        around = sums[end] - sums[start] - (sums[high] - sums[low])
        if around - bins > 0.3 * carrier:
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
    totals = sums[_HOP_CELLS:] - sums[:-_HOP_CELLS]
    needed = _HOP_EVIDENCE + max(0.0, np.log(totals.size / 2000))
    # Sidelobes stay below these shares of the strongest tone and of the whole burst.
    above_sidelobes = max(0.12 * (totals.max() - _HOP_CELLS), 0.03 * (sums[-1] - sums.size))
    least = _HOP_CELLS + max(needed, above_sidelobes)
    for n in range(totals.size):
        middle = n + _HOP_CELLS // 2
        outside = middle < low - _HOP_CELLS or middle >= high + _HOP_CELLS
        if outside and totals[n] > least:
            evidence = excess_evidence(totals[n] * cells_a_bin, _HOP_CELLS * cells_a_bin)
            if evidence > needed:
                low, high = min(low, middle), max(high, middle + 1)
    return low, high
