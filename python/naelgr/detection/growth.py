"""Grow a hit into the whole of its burst, and no further.

An edge moves outward while the log likelihood, summed from the edge, stays within a few nats of
its best. So a weak burst bridges the dips of the noise and a strong one stops at the first gap.
"""

import math

import numpy as np

from ..compiling import compiled
from ..dsp import Floats
from ..measurement.edges import cusum, max_subarray
from ..measurement.excess import DYNAMIC_RANGE, power_test
from ..measurement.scan import Box
from .grid import BINS, by_bin, by_row

_GIVE_UP = 9.0  # nats below the best
_PATH_GIVE_UP = 12.0
_REACH = 96  # rows on each side of a hit that it is first grown in
_PATH_NEEDS = 4.0  # nats that a path must gain to count
# What a path pays a row, in nats: minus the log of how likely each move is.
_STAY, _DRIFT, _SLEW, _HOP = 0.25, 1.7, 3.0, 6.0


@compiled
def box_sum(cells: Floats, box: Box) -> float:
    """The sum of the cells in a box."""
    return float(by_bin(cells, box.first, box.after)[box.low : box.high].sum())


@compiled
def _reach(values: Floats, threshold: float, nats: float) -> int:
    _, taken = cusum(values, threshold, 0, _GIVE_UP / nats)
    return taken


@compiled
def _widened(values: Floats, first: int, after: int, cells: int, shrink: bool) -> tuple[int, int]:
    inside = values[first:after]
    # The mean alone would sink as skirts are taken in, and let in more.
    level = 1 + max(0.75 * (inside.mean() - 1), 0.5 * inside.max() - 6)
    threshold, nats, _ = power_test(level, DYNAMIC_RANGE)
    start = first - _reach(values[:first][::-1].copy(), threshold, nats * cells)
    end = after + _reach(values[after:], threshold, nats * cells)
    if shrink:
        first, after = max_subarray(values[start:end], threshold)
        return start + first, start + after
    return start, end


@compiled
def narrowed(cells: Floats, box: Box) -> Box:
    """The box without the outer bins that its burst has left."""
    first, after, low, high = box
    means = by_bin(cells, first, after) / np.float32(after - first)
    threshold = power_test(float(means[low:high].mean()), DYNAMIC_RANGE).threshold
    while high - low > 2 and means[low] < threshold:
        low += 1
    while high - low > 2 and means[high - 1] < threshold:
        high -= 1
    return Box(first, after, low, high)


@compiled
def grow(cells: Floats, hit: Box, rough: bool) -> tuple[Box, Box, float]:
    """The burst's box; its core, grown as a plain box; and the nats that paths added to that.

    A `rough` hit may hold noise at its edges, and is allowed to shrink.
    """
    reach = _REACH
    while True:  # in no more rows than it needs, since an episode may be long
        first, after = max(0, hit.first - reach), min(hit.after + reach, len(cells))
        box, core, gained = _grow_within(cells[first:after], _later(hit, -first), rough)
        is_early = first > 0 and box.first < _REACH // 2
        if not (is_early or (after < len(cells) and first + box.after > after - _REACH // 2)):
            return _later(box, first), _later(core, first), gained
        reach *= 6


@compiled
def _later(box: Box, rows: int) -> Box:
    return Box(box.first + rows, box.after + rows, box.low, box.high)


@compiled
def _grow_within(cells: Floats, hit: Box, rough: bool) -> tuple[Box, Box, float]:
    box = core = _grow_plainly(cells, hit, rough)
    gained = 0.0
    for _ in range(4):
        before = box
        for forward in (True, False):
            box, gain = _follow_path(cells, box, forward)
            gained += gain
        if box == before:
            break
        box = _grow_plainly(cells, box, False)
    return box, core, gained


@compiled
def _grow_plainly(cells: Floats, box: Box, rough: bool) -> Box:
    first, after, low, high = box
    for round_ in range(6):
        before = first, after, low, high
        shrink = rough and round_ < 2
        first, after = _widened(by_row(cells, low, high), first, after, high - low, shrink)
        means = by_bin(cells, first, after) / np.float32(after - first)
        low, high = _widened(means, low, high, after - first, shrink)
        if high - low < 2:  # the window spreads even a tone over two bins
            downward = high == BINS or (low > 0 and means[low - 1] > means[high])
            low, high = (low - 1, high) if downward else (low, high + 1)
        if (first, after, low, high) == before:
            break
    return Box(first, after, low, high)


@compiled
def _mark_foreign(
    cells: Floats, middle: int, busy: float, own: Box, free: Floats, spreading: bool
) -> None:
    """Close the pairs of bins near what is busy about this row, outside the burst's own bins.

    While `spreading`, only what touches closed bins counts: it is the same neighbour, moving.
    """
    first, after = max(middle - 1, 0), min(middle + 2, cells.shape[0])
    sums, was_free = by_bin(cells, first, max(after, first)), free.copy()
    for n in range(BINS - 1):
        is_busy = sums[n] + sums[n + 1] > 2 * busy * (after - first) > 0
        if is_busy and not own.low - 3 <= n <= own.high + 1 and not (spreading and was_free[n]):
            free[max(0, n - 2) : n + 3] = 0
    free[own.low : own.high - 1] = 1


@compiled
def _follow_path(cells: Floats, box: Box, forward: bool) -> tuple[Box, float]:
    """Follow a sweep or a hop out of one end of the box, by the Viterbi algorithm.

    Returns the box, and the nats gained.
    """
    first, after, low, high = box
    row_power = box_sum(cells, box) / (after - first) - (high - low)
    level = 1 + max(row_power, 0.1) / 4  # half of it, in two bins
    threshold, nats, _ = power_test(level, DYNAMIC_RANGE)

    # What was already there beside the burst is another burst, and no hop of this one.
    busy, free = max(0.7 * threshold, 2.6), np.ones(BINS - 1, np.float32)
    _mark_foreign(cells, after - 3 if forward else first + 2, busy, box, free, False)

    count = cells.shape[0] - after if forward else first
    scores = np.empty((count + 1, BINS + 3), np.float32)
    scores[0] = -1e30
    scores[0, low + 2 : high + 1] = 0
    peaks = np.zeros(count + 1, np.float32)
    taken = 0
    for step in range(count):
        index = after + step if forward else first - 1 - step
        row = cells[index]
        _mark_foreign(cells, index, busy, box, free, True)
        last, now = scores[step], scores[step + 1]
        now[:] = -1e30
        hop, peak = peaks[step] - _HOP, -math.inf
        for n in range(BINS - 1):
            drift, slew = max(last[n + 1], last[n + 3]), max(last[n], last[n + 4])
            arrival = max(last[n + 2] - _STAY, drift - _DRIFT, slew - _SLEW, hop)
            now[n + 2] = arrival + nats * (free[n] * (row[n] + row[n + 1]) - 2 * threshold)
            peak = max(peak, now[n + 2])
        peaks[step + 1] = peak
        if peak > peaks[taken]:
            taken = step + 1
        elif peak < peaks[taken] - _PATH_GIVE_UP:
            break
    if peaks[taken] < _PATH_NEEDS:
        return box, 0.0

    place = scores[taken].argmax()
    places = np.empty(taken + 1, np.int64)
    for step in range(taken, 0, -1):
        places[step] = place
        last = scores[step - 1]
        best, came_from = peaks[step - 1] - _HOP, last.argmax()
        for move, cost in ((0, _STAY), (-1, _DRIFT), (1, _DRIFT), (-2, _SLEW), (2, _SLEW)):
            if last[place + move] - cost > best:
                best, came_from = last[place + move] - cost, place + move
        place = came_from
    lowest, highest = min(low, places[1:].min() - 2), max(high, places[1:].max())
    start, end = first - taken * (not forward), after + taken * forward
    return Box(start, end, lowest, highest), float(peaks[taken])
