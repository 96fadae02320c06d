"""Likelihood tests for power that stands above the noise, in time or in frequency."""

import math
from typing import NamedTuple

import numpy as np

from ..compiling import compiled, inlined
from ..dsp import Floats

# Above this level over the noise, a burst's skirts and ringing stop counting as part of it.
DYNAMIC_RANGE = 40.0
STRETCH = 64  # runs that are tested at a time

_FAINTEST = 1.02  # times the noise: at 1 the two hypotheses would be the same
_SHORTEST_STRIDE = 4  # below it, trying every start is quicker


class PowerTest(NamedTuple):
    """The log likelihood ratio of signal to noise in one cell: `nats * (power - threshold)`."""

    threshold: float
    nats: float
    floor: float  # the level that counts as noise


@compiled
def excess_evidence(total: float, cells: float) -> float:
    """The GLRT, in nats, for signal of unknown level in `cells` unit-noise powers with this sum."""
    if total <= cells:
        return 0.0
    return total - cells - cells * math.log(total / cells)


@compiled
def power_test(level: float, dynamic_range: float) -> PowerTest:
    """The test for cells of mean `level` against unit noise, or skirts `dynamic_range` down."""
    floor = max(1.0, level / dynamic_range)
    ratio = max(level / floor, _FAINTEST)
    return PowerTest(floor * ratio * math.log(ratio) / (ratio - 1), (1 - 1 / ratio) / floor, floor)


@inlined
def strongest_run(sums: Floats, width: int, stride: int, guess: int) -> int:
    """From running sums: where the most powerful run of `width` values starts, within `stride`."""
    places = sums.size - width
    start = min(max(guess, 0), places - 1)
    best = sums[start + width] - sums[start]
    stride = stride if stride >= _SHORTEST_STRIDE else 1
    for first in range(0, places, STRETCH * stride):
        after = min(first + STRETCH * stride, places)
        if stride > 1 or holds_more(sums, first, after, width, best):
            for n in range(first, after, stride):
                if sums[n + width] - sums[n] > best:
                    best, start = sums[n + width] - sums[n], n
    return start


@inlined
def holds_more(sums: Floats, first: int, after: int, width: int, threshold: float) -> bool:
    """Whether a run from this stretch sums to over `threshold`. Unlike a search, it vectorises."""
    found = 0
    for n in range(np.uint64(first), np.uint64(after)):
        found += sums[n + np.uint64(width)] - sums[n] > threshold
    return found > 0
