"""Sharpen a burst's edges from rows to samples, and part bursts that a row cannot."""

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Integers, Samples, power, running_sum, shift
from ..measurement.excess import break_even
from .scan import Box
from .spectrogram import by_row

EDGE_REACH = 96  # samples that an edge may move
_GAP_CYCLES = 16  # of its bandwidth: a silence longer than any run of zeros in keyed data
_PLAIN_GAP = 150  # samples
_SHORTEST_PART = 24


@compiled
def edge_row(cells: Floats, box: Box, rising: bool) -> int:
    """The box's first row, or the one after it, less the noise that a burst's splatter drew in."""
    levels = by_row(cells[box[0] : box[1]], box[2], box[3])
    filled = np.flatnonzero(levels > min(2.0, levels.mean() / 1000))
    if not filled.size:
        return box[0] if rising else box[1]
    return int(box[0] + (filled[0] if rising else filled[-1] + 1))


@compiled
def sharp_edge(
    samples: Samples, near: int, rising: bool, center: float, width: float, noise: float
) -> int:
    """The sample near `near` at which the power in a band rises or falls."""
    inward, outward = 2 * EDGE_REACH, EDGE_REACH
    first = max(0, near - (outward if rising else inward))
    after = min(samples.size, near + (inward if rising else outward))
    if after - first < 2:
        return min(max(near, 0), samples.size)
    taps = max(1, min(int(0.7 / width), 8))
    powers = _smoothed_power(shift(samples[first:after], -center), taps)
    if not rising:
        powers = powers[::-1].copy()
    floor = noise * (2 * taps * taps + 1) / (3 * taps**3)
    sums = running_sum(powers)
    span = min(powers.size, 48)
    level = (sums[span:] - sums[:-span]).max() / span
    if level < 8 * floor:  # the strongest stretch of a weak burst flatters it
        level = max(sums[-1] - sums[powers.size // 2], 0.0) / (powers.size - powers.size // 2)
    floor = max(floor, level / 10)
    threshold = floor * break_even(level / floor)
    # Walk in from the burst's side, so that a neighbour across a gap is not taken for its start.
    own_edge = near - first if rising else after - near
    edge = min(powers.size - 1, own_edge + EDGE_REACH)
    total = best = 0.0
    for n in range(edge - 1, -1, -1):
        total += powers[n] - threshold
        if total > best:
            best, edge = total, n
        elif n < own_edge and total < best - 12 * taps * floor:
            break
        elif n >= own_edge and best == 0:
            total, edge = 0.0, n
    if best == 0 and powers[edge:].sum() < threshold:
        edge = own_edge
    edge = 0 if edge < taps else edge
    return first + edge if rising else after - edge


@compiled
def _smoothed_power(samples: Samples, taps: int) -> Floats:
    """Power after a triangular filter."""
    smoothed = np.zeros_like(samples)
    for lag in range(1 - taps, taps):
        weight = np.float32((taps - abs(lag)) / taps**2)
        source, target = samples[max(lag, 0) :], smoothed[max(-lag, 0) :]
        for n in range(min(source.size, target.size)):
            target[n] += weight * source[n]
    return power(smoothed)


@compiled
def silences(samples: Samples, level: float, width: float) -> Integers:
    """The starts and ends of the gaps in a strong burst, in turn."""
    shortest = int(min(max(_GAP_CYCLES / width, 20), _PLAIN_GAP))
    sums = running_sum(power(samples))
    edges = np.empty(2 * (samples.size // shortest + 1), np.int64)
    count, began = 0, -1
    for n in range(_SHORTEST_PART, samples.size - _SHORTEST_PART):
        quiet = sums[n + 4] - sums[n - 4] < 8 * 0.08 * level
        if quiet and began < 0:
            began = n
        elif not quiet and began >= 0:
            if n - began + 6 >= shortest and began > _SHORTEST_PART:
                if count and began - edges[count - 1] < _SHORTEST_PART:
                    count -= 2
                else:
                    edges[count] = began - 3
                edges[count + 1] = n + 3
                count += 2
            began = -1
    return edges[:count]
