"""Search a whitened spectrogram, at every scale, for the box that stands out most."""

import math

import numpy as np

from ..compiling import compiled
from ..dsp import Floats
from ..measurement.excess import excess_evidence
from .floor import NOISE
from .spectrogram import BINS

# A box is its first row, the row after it, its first bin and the bin after it.
Box = tuple[int, int, int, int]

_FLOOR_WANDER = 0.015  # real noise is no steadier than this, however long it is watched
_PLAIN = 60.0  # nats; beyond this the smallest box is the best start, since it holds one burst


@compiled
def whiten(rows: Floats, floor: Floats, skirts: Floats, out: Floats, own: float) -> None:
    """Cells over the noise floor, less what the skirts of known bursts may account for.

    A cell more than `own` times the skirt is left whole, as belonging to another burst.
    """
    gains = np.float32(1) / floor[NOISE]
    one, most = np.float32(1), np.float32(1e20)
    for index in range(rows.shape[0]):
        row, skirt, cells = rows[index], skirts[index], out[index]
        for n in range(row.size):
            cell = row[n] * gains[n]
            cell = cell if cell < most else most
            lowered, capped = cell / (one + skirt[n]), cell if cell < one else one
            lowered = cell if lowered > np.float32(own) else lowered
            cells[n] = lowered if lowered > capped else capped


@compiled
def box_evidence(total: float, rows: int, bins: int, rows_seen: float) -> float:
    """Nats for signal in a box, allowing for the floor's own error."""
    cells = 1 / (1 / (rows * bins) + 1 / (rows_seen * bins) + _FLOOR_WANDER**2)
    return excess_evidence(total * cells / (rows * bins), cells)


@compiled
def find_seed(cells: Floats, first_row: int, rows_seen: float, least: float) -> Box:
    """The best box of over `least` nats that reaches `first_row` or later; else an empty one.

    Boxes double in time and in frequency, and overlap their neighbours by half.
    """
    count = cells.shape[0]
    level = cells.reshape(-1)
    sums, halved = np.empty(level.size + 1, np.float32), np.empty(level.size + 1, np.float32)
    coarser, spare = np.empty(level.size // 2, np.float32), np.empty(level.size // 2, np.float32)
    best, seed, span, plain = -np.inf, (0, 0, 0, 0), 1, False
    while not plain and (count >= 2 or span == 1):
        first = max(0, min(first_row // span, count - 1) - 1)
        depth = min(count, 2)
        size = (count - depth + 1 - first) * BINS
        _add_rows(level, first, depth, sums, size)
        width = 2
        while width <= BINS:
            sums[size] = 0
            most, area = _pair_up(sums, halved, size // 2), depth * span * width
            # The first test is a bound that spares the logarithm.
            likely = most > area + math.sqrt(2 * least * area) + 0.6 * least
            if likely and box_evidence(most, depth * span, width, rows_seen) > least:
                most, place = _largest_pair(sums[:size], 2 * BINS // width)
                evidence = box_evidence(most, depth * span, width, rows_seen)
                score = min(evidence, _PLAIN) - 2 * math.log(span * width)
                if evidence > least and score > best:
                    row, column = divmod(place, 2 * BINS // width)
                    row, column = (first + row) * span, column * width // 2
                    best, seed = score, (row, row + depth * span, column, column + width)
                plain |= evidence > _PLAIN
            sums, halved, size, width = halved, sums, size // 2, 2 * width
        count, span = count // 2, 2 * span
        _coarsen(level, coarser, count)
        level, coarser, spare = coarser, spare, coarser
    return seed


@compiled
def _add_rows(level: Floats, first: int, depth: int, out: Floats, size: int) -> None:
    # Here and below, unsigned offsets in place of slices keep short loops cheap and vectorised.
    early, late = np.uint64(first * BINS), np.uint64((first + depth - 1) * BINS)
    for n in range(np.uint64(size)):
        out[n] = level[early + n] + level[late + n] * np.float32(depth - 1)


@compiled
def _coarsen(level: Floats, out: Floats, rows: int) -> None:
    bins = np.uint64(BINS)
    for row in range(np.uint64(rows)):
        source = (row + row) * bins
        for n in range(bins):
            out[row * bins + n] = level[source + n] + level[source + bins + n]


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
