"""Fit a binary code that is not known beforehand: any number of chips, each with either sign."""

import math

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, circular_peak, power, running_sum, shift
from ..fourier import fast_size, fft
from .correlate import span_of
from .frame import Frame, Match, Peak

_FEWEST_CHIPS = 8
_MOST_CHIPS = 255, 2047  # in a pulse, where more are likelier data; and in a period
_FINEST, _OVERSAMPLING = 2.0, 12.0  # chips, and samples, over the time-bandwidth product
_TWO_PHASES = 0.5  # of the squared signal, in one tone
_WORTH_REFINING = 0.65
_AS_GOOD = 0.96  # of the best: a multiple of the chip rate fits as well, or a little better
_LEAST_IN_A_CHIP = 5.0  # noise densities


def fit_signs(frame: Frame) -> tuple[Floats, Match] | None:
    """The chips' signs, and where they lie."""
    prior, cycles = frame.prior, frame.bandwidth * frame.length
    if cycles > 4 * _MOST_CHIPS[frame.is_periodic]:
        return None
    narrow = frame.zoomed(2.5 * frame.bandwidth)
    first, after = span_of(len(narrow), prior.start, prior.end)
    part = narrow[first:after] / np.float32(math.sqrt(frame.energy))
    place, share = circular_peak(power(fft(part * part, fast_size(8 * len(part) + 1))))
    if share < _TWO_PHASES:
        return None
    carrier = place * len(narrow) / 2
    window = frame.zoomed(_OVERSAMPLING * frame.bandwidth)
    centred = shift(window, -carrier / len(window))
    first, after = span_of(len(window), prior.start, prior.end)
    turn = np.exp(-0.5j * np.angle((centred[first:after] ** 2).sum(dtype=complex)))
    sums = running_sum((centred * np.complex64(turn)).real.copy())
    most = min(_MOST_CHIPS[frame.is_periodic], _FINEST * cycles, frame.energy / _LEAST_IN_A_CHIP)
    edges = prior.start * len(window) + 0.5, prior.end * len(window) + 0.5
    energy, start, end, count = _best_chips(sums, edges, int(most), frame.is_periodic)
    if not count:
        return None
    signs = np.sign(np.diff(np.interp(np.linspace(start, end, count + 1), range(len(sums)), sums)))
    start, end = ((edge - 0.5) / len(window) for edge in (start, end))
    peak = Peak(energy * prior.trust, energy, start, end, carrier)
    return signs, frame.match(peak, count * math.log(2) + math.log(most))


@compiled
def _best_chips(
    sums: Floats, edges: tuple[float, float], most: int, is_periodic: bool
) -> tuple[float, float, float, int]:
    """The energy, the edges and the count of the fewest chips that fit about as well as any."""
    found = np.zeros((max(most + 1, 1), 3))
    for count in range(_FEWEST_CHIPS, most + 1):
        found[count] = _best_edges(sums, edges, count, 0.25, 2, is_periodic)
    threshold = _WORTH_REFINING * found[:, 0].max()
    for count in range(_FEWEST_CHIPS, most + 1):
        if found[count, 0] > threshold:
            rough = found[count, 1], found[count, 2]
            found[count] = _best_edges(sums, rough, count, 0.03, 5, is_periodic)
    count = int((found[:, 0] >= _AS_GOOD * found[:, 0].max()).argmax())
    return found[count, 0], found[count, 1], found[count, 2], count


@compiled
def _best_edges(
    sums: Floats,
    edges: tuple[float, float],
    count: int,
    stride: float,
    reach: int,
    is_periodic: bool,
) -> tuple[float, float, float]:
    """Each is moved by up to `reach` strides, which are shares of a chip."""
    best, stride = (0.0, edges[0], edges[1]), stride * (edges[1] - edges[0]) / count
    for early in range(-reach, reach + 1):
        for late in range(early if is_periodic else -reach, (early if is_periodic else reach) + 1):
            start, end = edges[0] + early * stride, edges[1] + late * stride
            total = last = 0.0
            for chip in range(count + 1):
                place = min(max(start + chip * (end - start) / count, 0.0), sums.size - 1.001)
                whole = int(place)
                value = sums[whole] + (place - whole) * (sums[whole + 1] - sums[whole])
                total, last = total + abs(value - last) * (chip > 0), value
            if total * total / (end - start) > best[0]:
                best = total * total / (end - start), start, end
    return best
