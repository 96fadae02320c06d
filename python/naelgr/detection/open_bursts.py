"""From the fragments of each window to bursts that open and close, exact to the sample."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..buffer import SlidingBuffer
from ..dsp import Floats, Integers
from ..measurement.edges import EDGE_REACH, find_edge
from ..measurement.scan import Box
from .edges import edge_row, silences
from .events import CONTEXT, LONGEST_BURST, Detection, Event, Opening, Surroundings
from .fragments import View, claim
from .grid import BINS, BLOCK_ROWS, ROW, ROW_LAG, band_of
from .joining import FAINT_SHARE, box_power
from .window import ENDED_BY

_AT_AN_END = 8  # samples: a burst this near an end of the input may have gone on beyond it
_STRONG = 10.0  # times the noise in the whole band: gaps then show sample by sample
_LOUD_NEIGHBOUR = 30.0  # times the noise under a burst: a steady signal that is best filtered out
_REMEMBERED = 32  # closed bursts, which are enough to hold the neighbours of the next
_WAKE_ROWS = 4  # after a burst's last fragment, in which a receiver may still be recovering
_LONG = 4 * CONTEXT  # samples, from which the partly filled rows at a burst's edges do not matter
_WHOLE_BAND = -0.5, 0.5


class _Closed(NamedTuple):
    """A burst that has ended, in samples and bins."""

    start: int
    end: int
    low: int
    high: int


class _Wake(NamedTuple):
    """Until when, and in which bins, a receiver may ring after a burst of this power."""

    until: int
    low: int
    high: int
    power: float


@dataclass
class _Burst:
    burst_id: int
    start: int
    tones: Floats
    box: Box  # in the latest window
    low: int = BINS
    high: int = 0
    rows: int = 0
    energy: float = 0.0
    pieces: int = 0  # of the same long burst, before this one
    is_wake: bool = False  # what a receiver makes of a far stronger burst's end; never reported
    neighbours: set[tuple[int, int]] = field(default_factory=set)


class OpenBursts:
    """Keeps the open bursts of one unbroken run of samples."""

    def __init__(
        self, samples: SlidingBuffer, ids: Iterator[int], tones_at: Callable[[int], Floats]
    ) -> None:
        self._samples, self._ids, self._tones_at = samples, ids, tones_at
        self._run_start = samples.first
        self._closed: deque[_Closed] = deque(maxlen=_REMEMBERED)
        self._wake = _Wake(0, 0, 0, 0.0)  # of the last burst
        self.last_end = 0  # of the bursts closed so far
        self.bursts: list[_Burst] = []

    def carried(self) -> Integers:
        """The open bursts' boxes in the next window."""
        boxes = [(0, max(b.box.after - BLOCK_ROWS, 1), b.box.low, b.box.high) for b in self.bursts]
        return np.array(boxes, np.int64).reshape(-1, 4)

    def update(self, view: View, earliest: int) -> list[Event]:
        """Open what starts in the first block, and close what ends a block before the last row.

        No burst is given a start before `earliest`.
        """
        events: list[Event] = []
        fragments = view.listed()
        boxes = {n: box for n, (box, owner) in enumerate(fragments) if owner == n}
        ended_by = len(view.cells) if view.final else ENDED_BY
        carried, self.bursts = dict(enumerate(self.bursts)), []
        for index, burst in carried.items():
            if index not in boxes:
                self._withdraw(burst, carried[fragments[index].owner], view, events)
        for index in sorted(boxes, key=lambda n: boxes[n].first):
            box = boxes[index]
            ended = box.after <= ended_by
            if index in carried:
                burst = carried[index]
            elif ended or box.first < BLOCK_ROWS + 1:
                burst = self._open(box, view, earliest, events)
            else:
                break
            self._absorb(burst, box, [boxes[n] for n in boxes if n != index], view, ended)
            if ended:
                claim(view.cells, view.noise, view.fragments, index, view.skirts)
                tail = max(each.box.after for each in fragments if each.owner == index)
                self._close(burst, tail, view, events)
            else:
                self._claim_first_block(view, index)
                self.bursts.append(self._split_if_long(burst, view, events))
        closed = {event.burst_id for event in events if isinstance(event, Detection)}
        return [
            Opening(event.burst_id, event.start, event.center, event.width, is_whole=True)
            if isinstance(event, Opening) and event.burst_id in closed
            else event
            for event in events
        ]

    def _claim_first_block(self, view: View, index: int) -> None:
        """Only the block about to be settled: the rest must stay visible to follow the burst."""
        skirts = view.skirts.copy()
        claim(view.cells, view.noise, view.fragments, index, skirts)
        view.skirts[:BLOCK_ROWS] = skirts[:BLOCK_ROWS]

    def _edge(self, box: Box, view: View, rising: bool) -> int:
        row = edge_row(view.cells, box, rising)
        near = view.origin + row * ROW - ROW_LAG
        if view.final and not rising and row >= len(view.cells) - 1:
            near = min(max(near, self._samples.end - EDGE_REACH), self._samples.end)
        first = max(near - 2 * EDGE_REACH, self._samples.first)
        center, width = band_of(box.low, box.high)
        around = self._samples[first : near + 2 * EDGE_REACH]
        noise = float(view.noise[(box.low + box.high) // 2])
        return first + find_edge(around, near - first, rising, center, width, noise)

    def _open(self, box: Box, view: View, earliest: int, events: list[Event]) -> _Burst:
        start = min(max(self._edge(box, view, rising=True), earliest), self._samples.end - 1)
        burst = _Burst(next(self._ids), start, self._tones_at(start), box)
        wake = self._wake
        if start < wake.until and box.low <= wake.high and wake.low <= box.high:
            burst.is_wake = box_power(view.cells, view.noise, box) < FAINT_SHARE * wake.power
        if not burst.is_wake:
            events.append(Opening(burst.burst_id, start, *band_of(box.low, box.high)))
        return burst

    def _absorb(self, burst: _Burst, box: Box, others: list[Box], view: View, ended: bool) -> None:
        burst.box = box
        burst.low, burst.high = min(burst.low, box.low), max(burst.high, box.high)
        after = box.after if ended else max(BLOCK_ROWS, box.first + 1)
        power = box_power(view.cells, view.noise, Box(box.first, after, box.low - 1, box.high + 1))
        burst.rows += after - box.first
        burst.energy += power * (after - box.first) * ROW
        burst.neighbours.update(
            (o.low, o.high) for o in others if o.first <= box.after and box.first <= o.after
        )

    def _withdraw(self, burst: _Burst, host: _Burst, view: View, events: list[Event]) -> None:
        """Two open bursts have met, as the arms of a long T4 pulse do."""
        host.low, host.high = min(host.low, burst.low), max(host.high, burst.high)
        host.start, host.energy = min(host.start, burst.start), host.energy + burst.energy
        end = max(view.origin, burst.start + 1)
        if not burst.is_wake:
            events.append(self._detection(burst, end, view)._replace(withdrawn=True))

    def _split_if_long(self, burst: _Burst, view: View, events: list[Event]) -> _Burst:
        end = burst.start + LONGEST_BURST
        if end > view.origin + (BLOCK_ROWS + 1) * ROW:
            return burst
        if not burst.is_wake:
            events.append(self._detection(burst, end, view)._replace(cut_short=True, goes_on=True))
        low, high = burst.box.low, burst.box.high
        piece = _Burst(next(self._ids), end, self._tones_at(end), burst.box, low, high)
        piece.pieces = burst.pieces + 1
        events.append(Opening(piece.burst_id, end, *band_of(low, high)))
        return piece

    def _close(self, burst: _Burst, tail: int, view: View, events: list[Event]) -> None:
        """`tail` is the row after the last of its fragments, side effects included."""
        end = max(self._edge(burst.box, view, rising=False), burst.start + 1, view.origin - ROW)
        whole = self._detection(burst, end, view)
        if burst.is_wake:
            return
        self.last_end = max(self.last_end, end)
        self._closed.append(_Closed(burst.start, end, burst.low, burst.high))
        self._wake = _Wake(
            view.origin + (tail + _WAKE_ROWS) * ROW, burst.low, burst.high, whole.power
        )
        gaps = []
        alone = (
            whole.surroundings.guard_band == _WHOLE_BAND and burst.start >= view.origin - 2 * ROW
        )
        if alone and whole.power > _STRONG * whole.surroundings.noise_power:
            gaps = silences(self._samples[burst.start : end], whole.power, whole.width).tolist()
        if not gaps:
            events.append(whole)
            return
        edges = [burst.start, *(burst.start + gap for gap in gaps), end]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            if start > whole.start:
                burst = replace(burst, burst_id=next(self._ids), start=start)
                burst.tones = self._tones_at(start)
                events.append(Opening(burst.burst_id, start, whole.center, whole.width))
            events.append(self._detection(burst, end, view)._replace(power=whole.power))

    def _detection(self, burst: _Burst, end: int, view: View) -> Detection:
        before, after = burst.start - self._run_start, self._samples.end - end
        surroundings = Surroundings(
            view.noise,
            self._guard_band(burst, end, view.noise),
            burst.tones,
            min(before, CONTEXT),
            min(after, CONTEXT),
        )
        length = end - burst.start
        # Rows at the edges are only partly filled, so a short burst's energy is spread too thin.
        power = burst.energy / (length if length < _LONG else max(burst.rows, 1) * ROW)
        follows = burst.pieces > 0
        cut_short = follows or min(before, after) < _AT_AN_END
        center, width = band_of(burst.low, burst.high)
        return Detection(
            burst.burst_id, burst.start, end, center, width, power, surroundings, cut_short, follows
        )

    def _guard_band(self, burst: _Burst, end: int, noise: Floats) -> tuple[float, float]:
        """Halfway to the nearest burst or loud steady signal on each side."""
        closed = self._closed if burst.start < self.last_end else ()
        bands = burst.neighbours | {
            (low, high) for start, stop, low, high in closed if start < end and burst.start < stop
        }
        levels = noise.tolist()
        loud = _LOUD_NEIGHBOUR * max(levels[burst.low : burst.high])
        if max(levels) > loud:
            bands |= {(n, n + 1) for n, level in enumerate(levels) if level > loud}
        if not bands:
            return _WHOLE_BAND
        below = max((high for _, high in bands if high <= burst.low + 1), default=-math.inf)
        above = min((low for low, _ in bands if low >= burst.high - 1), default=math.inf)
        lowest = (min(below, burst.low) + burst.low - 1) / 2 / BINS - 0.5
        highest = (max(above, burst.high) + burst.high - 1) / 2 / BINS - 0.5
        return max(lowest, -0.5), min(highest, 0.5)
