"""Likelihood tests for power that stands above the noise, in time or in frequency."""

import math

import numpy as np

from ..compiling import compiled, inlined
from ..dsp import Floats, running_sum

# Above this level over the noise, a burst's skirts and ringing stop counting as part of it.
DYNAMIC_RANGE = 40.0
STRETCH = 64  # runs that are tested at a time


@compiled
def excess_evidence(total: float, cells: float) -> float:
    """Log likelihood ratio that `cells` independent unit-noise powers with this sum hold signal."""
    if total <= cells:
        return 0.0
    return total - cells - cells * math.log(total / cells)


@compiled
def break_even(level: float) -> float:
    """The power at which a cell is as likely to be unit noise as to have the mean `level`."""
    level = max(level, 1.02)
    return level * math.log(level) / (level - 1)


@compiled
def truncated_level(cells: Floats, level: float, cutoff: float, kept_mean: float) -> float:
    """The noise level nearest a first guess, judged only by cells under `cutoff` times itself.

    `kept_mean` is the mean of those cells when the noise has a level of 1.
    """
    for _ in range(40):
        limit = np.float32(cutoff * level)
        total = count = np.float32(0)
        for n in range(cells.size):
            kept = np.float32(cells[n] <= limit)
            total, count = total + kept * cells[n], count + kept
        level, previous = float(total) / max(float(count), 1.0) / kept_mean, level
        if abs(level - previous) <= 0.005 * previous:
            break
    return level


@inlined
def strongest_run(sums: Floats, width: int, stride: int, guess: int) -> int:
    """From running sums: where the most powerful run of `width` values starts, within `stride`."""
    places = sums.size - width
    start = min(max(guess, 0), places - 1)
    best = sums[start + width] - sums[start]
    stride = stride if stride > 3 else 1  # trying every start is then quicker
    for first in range(0, places, STRETCH * stride):
        after = min(first + STRETCH * stride, places)
        if stride > 1 or holds_more(sums, first, after, width, best):
            for n in range(first, after, stride):
                if sums[n + width] - sums[n] > best:
                    best, start = sums[n + width] - sums[n], n
    return start


@inlined
def holds_more(sums: Floats, first: int, after: int, width: int, least: float) -> bool:
    """Whether a run from this stretch sums to over `least`. Unlike a search, it vectorises."""
    found = 0
    for n in range(np.uint64(first), np.uint64(after)):
        found += sums[n + np.uint64(width)] - sums[n] > least
    return found > 0


@compiled
def max_subarray(values: Floats, threshold: float) -> tuple[int, int]:
    """The run of values with the largest summed excess over `threshold`."""
    best, first, after = -np.inf, 0, values.size
    total, began = 0.0, 0
    for n in range(values.size):
        if total <= 0:
            total, began = 0.0, n
        total += values[n] - threshold
        if total > best:
            best, first, after = total, began, n + 1
    return first, after


@compiled
def find_edges(powers: Floats, cells_a_value: float, doubt: float) -> tuple[int, int]:
    """Where a burst starts and ends among powers whose noise has unit mean.

    Each edge moves outward for as long as that costs under `doubt` nats of likelihood.
    """
    sums = running_sum(powers)
    first, after = 0, powers.size
    floor = level = threshold = 1.0
    for _ in range(3):
        mean = (sums[after] - sums[first]) / (after - first)
        floor = max(1.0, mean / DYNAMIC_RANGE)
        level = max(mean / floor, 1.02)
        threshold = floor * break_even(level)
        first, after = max_subarray(powers, threshold)
    allowed = doubt * floor / (cells_a_value * (1 - 1 / level))
    start, end = first, after
    for n in range(first):
        if threshold * (first - n) - (sums[first] - sums[n]) < allowed:
            start = n
            break
    for n in range(powers.size, after, -1):
        if threshold * (n - after) - (sums[n] - sums[after]) < allowed:
            end = n
            break
    return start, end
