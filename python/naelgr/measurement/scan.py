"""Search a whitened spectrogram, at every scale, for the box that stands out most."""

import math
from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Floats
from .excess import excess_evidence

_FLOOR_WANDER = 0.015  # real noise is no steadier than this, however long it is watched
_SIZE_COST = 2.0  # nats for each factor of e in area, so that the smaller of two equals wins
_TAIL = 0.6  # n unit cells need n + √(2tn) + 2t/3 or more for t nats; this stays below 2/3


class Box(NamedTuple):
    """Cells of a spectrogram: the rows from `first` up to `after`, bins from `low` up to `high`."""

    first: int
    after: int
    low: int
    high: int


class Hit(NamedTuple):
    """A box that passed the scan's threshold, and its nats; 0 and an empty box if none did."""

    box: Box
    evidence: float


@compiled
def box_evidence(total: float, rows: int, bins: int, rows_seen: float) -> float:
    """The GLRT for signal in a box, in nats, allowing for a floor learned from `rows_seen` rows."""
    cells = 1 / (1 / (rows * bins) + 1 / (rows_seen * bins) + _FLOOR_WANDER**2)
    return excess_evidence(total * cells / (rows * bins), cells)


@compiled
def find_hit(cells: Floats, first_row: int, rows_seen: float, threshold: float, cap: float) -> Hit:
    """The best box of over `threshold` nats that reaches `first_row` or later.

    Boxes double in time and in frequency, and overlap their neighbours by half; the bins must
    number a power of two. Evidence beyond `cap` does not count, so the smallest such box wins.
    """
    count, bins = cells.shape
    level = cells.reshape(-1)
    sums, halved = np.empty(level.size + 1, np.float32), np.empty(level.size + 1, np.float32)
    coarser, spare = np.empty(level.size // 2, np.float32), np.empty(level.size // 2, np.float32)
    best, hit, span, capped = -np.inf, Hit(Box(0, 0, 0, 0), 0.0), 1, False
    while not capped and (count >= 2 or span == 1):
        first = max(0, min(first_row // span, count - 1) - 1)
        depth = min(count, 2)
        size, rows = (count - depth + 1 - first) * bins, depth * span
        _add_rows(level, first * bins, (first + depth - 1) * bins, sums, size)
        width = 2
        while width <= bins:
            sums[size] = 0
            most, area = _pair_up(sums, halved, size // 2), rows * width
            # The first test is a bound that spares the logarithm.
            likely = most > area + math.sqrt(2 * threshold * area) + _TAIL * threshold
            if likely and box_evidence(most, rows, width, rows_seen) > threshold:
                most, place = _largest_pair(sums[:size], 2 * bins // width)
                evidence = box_evidence(most, rows, width, rows_seen)
                score = min(evidence, cap) - _SIZE_COST * math.log(span * width)
                if evidence > threshold and score > best:
                    row, column = divmod(place, 2 * bins // width)
                    row, column = (first + row) * span, column * width // 2
                    best, hit = score, Hit(Box(row, row + rows, column, column + width), evidence)
                capped |= evidence > cap
            sums, halved, size, width = halved, sums, size // 2, 2 * width
        count, span = count // 2, 2 * span
        _coarsen(level, coarser, count, bins)
        level, coarser, spare = coarser, spare, coarser
    return hit


@compiled
def _add_rows(level: Floats, early: int, late: int, out: Floats, size: int) -> None:
    """Add the cells from two offsets on. If they are the same, a lone row counts once."""
    # Here and below, unsigned offsets in place of slices keep short loops cheap and vectorised.
    one, other, weight = np.uint64(early), np.uint64(late), np.float32(late > early)
    for n in range(np.uint64(size)):
        out[n] = level[one + n] + level[other + n] * weight


@compiled
def _coarsen(level: Floats, out: Floats, rows: int, bins: int) -> None:
    width = np.uint64(bins)
    for row in range(np.uint64(rows)):
        source = (row + row) * width
        for n in range(width):
            out[row * width + n] = level[source + n] + level[source + width + n]


@compiled
def _pair_up(sums: Floats, pairs: Floats, count: int) -> float:
    """Sum each even entry with the next. Returns the largest sum of any two neighbours."""
    most = np.int32(0)
    for n in range(count):
        even, odd = sums[2 * n] + sums[2 * n + 1], sums[2 * n + 1] + sums[2 * n + 2]
        pairs[n] = even
        # Positive floats order as their bits do, and an integer maximum vectorises.
        most = np.int32(max(most, np.float32(even).view(np.int32), np.float32(odd).view(np.int32)))
    return float(np.int32(most).view(np.float32))


@compiled
def _largest_pair(sums: Floats, across: int) -> tuple[float, int]:
    """The largest sum of neighbours within a row, and where it starts."""
    best, place = np.float32(-1), 0
    for first in range(0, sums.size, across):
        row, above = sums[first : first + across], 0
        for n in range(row.size - 1):
            above += row[n] + row[n + 1] > best
        for n in range(across - 1 if above else 0):
            if row[n] + row[n + 1] > best:
                best, place = row[n] + row[n + 1], first + n
    return float(best), place
