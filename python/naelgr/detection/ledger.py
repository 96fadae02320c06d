"""From the pieces of each window to bursts that open and close, exact to the sample."""

import functools
import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..buffer import SlidingBuffer
from ..dsp import Floats, Integers
from .edges import EDGE_REACH, edge_row, sharp_edge, silences
from .events import CONTEXT, LONGEST_BURST, Detection, Event, Opening, Surroundings
from .joining import FAINT_SHARE, box_power
from .pieces import claim
from .scan import Box
from .spectrogram import BINS, BLOCK_ROWS, ROW, ROW_LAG, bin_edge
from .window import ENDED_BY

_AT_AN_END = 8  # samples: a burst this near an end of the input may have gone on beyond it
_STRONG = 10.0  # times the noise in the whole band: gaps then show sample by sample
_LOUD_NEIGHBOUR = 30.0  # times the noise under a burst


class View(NamedTuple):
    """One window, as `find_pieces` left it."""

    origin: int  # the stream offset of its first block
    cells: Floats
    pieces: Integers
    noise: Floats
    skirts: Floats
    final: bool  # no rows follow


@dataclass
class _Burst:
    burst_id: int
    start: int
    tones: Floats
    low: int = BINS
    high: int = 0
    box: Box = (0, 0, 0, 0)  # in the latest window
    rows: int = 0
    energy: float = 0.0
    pieces: int = 0
    is_wake: bool = False  # what a receiver makes of a far stronger burst's end; never reported
    neighbours: set[tuple[int, int]] = field(default_factory=set)


class Ledger:
    """Keeps the open bursts of one unbroken run of samples."""

    def __init__(
        self, samples: SlidingBuffer, ids: Iterator[int], tones_at: Callable[[int], Floats]
    ) -> None:
        self._samples, self._ids, self._tones_at = samples, ids, tones_at
        self._run_start = samples.first
        self._closed: deque[tuple[int, int, int, int]] = deque(maxlen=32)
        self._wake = 0, 0, 0, 0.0  # of the last burst: until when, its bins and its power
        self.last_end = 0  # of the bursts closed so far
        self.open: list[_Burst] = []

    def going(self) -> Integers:
        """The open bursts' boxes in the next window."""
        boxes = [(0, max(b.box[1] - BLOCK_ROWS, 1), b.box[2], b.box[3]) for b in self.open]
        return np.array(boxes, np.int64).reshape(-1, 4)

    def update(self, view: View, earliest: int) -> list[Event]:
        """Open what starts in the first block, and close what ends a block before the last row.

        No burst is given a start before `earliest`.
        """
        events: list[Event] = []
        table = view.pieces.tolist()
        boxes = {n: tuple(piece[:4]) for n, piece in enumerate(table) if piece[4] == n}
        ended_by = len(view.cells) if view.final else ENDED_BY
        carried, self.open = dict(enumerate(self.open)), []
        for index, burst in carried.items():
            if index not in boxes:
                self._withdraw(burst, carried[table[index][4]], view, events)
        for index in sorted(boxes, key=lambda n: boxes[n][0]):
            box = boxes[index]
            ended = box[1] <= ended_by
            if index in carried:
                burst = carried[index]
            elif ended or box[0] < BLOCK_ROWS + 1:
                burst = self._open(box, view, earliest, events)
            else:
                break
            self._absorb(burst, box, [boxes[n] for n in boxes if n != index], view, ended)
            if ended:
                claim(view.cells, view.noise, view.pieces, index, view.skirts)
                self._close(burst, index, view, events)
            else:
                self._claim_first_block(view, index)
                self.open.append(self._split_if_long(burst, view, events))
        closed = {event.burst_id for event in events if isinstance(event, Detection)}
        return [
            Opening(*event[:4], event.burst_id in closed) if isinstance(event, Opening) else event
            for event in events
        ]

    def _claim_first_block(self, view: View, index: int) -> None:
        """Only the block about to be settled: the rest must stay visible to follow the burst."""
        skirts = view.skirts.copy()
        claim(view.cells, view.noise, view.pieces, index, skirts)
        view.skirts[:BLOCK_ROWS] = skirts[:BLOCK_ROWS]

    def _edge(self, box: Box, view: View, rising: bool) -> int:
        row = edge_row(view.cells, box, rising)
        near = view.origin + row * ROW - ROW_LAG
        if view.final and not rising and row >= len(view.cells) - 1:
            near = min(max(near, self._samples.end - EDGE_REACH), self._samples.end)
        first = max(near - 2 * EDGE_REACH, self._samples.first)
        center, width = band_of(box[2], box[3])
        around = self._samples[first : near + 2 * EDGE_REACH]
        noise = float(view.noise[(box[2] + box[3]) // 2])
        return first + sharp_edge(around, near - first, rising, center, width, noise)

    def _open(self, box: Box, view: View, earliest: int, events: list[Event]) -> _Burst:
        start = min(max(self._edge(box, view, rising=True), earliest), self._samples.end - 1)
        burst = _Burst(next(self._ids), start, self._tones_at(start))
        until, low, high, power = self._wake
        if start < until and box[2] <= high and low <= box[3]:
            burst.is_wake = box_power(view.cells, view.noise, box) < FAINT_SHARE * power
        if not burst.is_wake:
            events.append(Opening(burst.burst_id, start, *band_of(box[2], box[3])))
        return burst

    def _absorb(self, burst: _Burst, box: Box, others: list[Box], view: View, ended: bool) -> None:
        burst.box = box
        burst.low, burst.high = min(burst.low, box[2]), max(burst.high, box[3])
        after = box[1] if ended else max(BLOCK_ROWS, box[0] + 1)
        power = box_power(view.cells, view.noise, (box[0], after, box[2] - 1, box[3] + 1))
        burst.rows += after - box[0]
        burst.energy += power * (after - box[0]) * ROW
        burst.neighbours.update((o[2], o[3]) for o in others if o[0] <= box[1] and box[0] <= o[1])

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
        _, _, low, high = burst.box
        piece = _Burst(next(self._ids), end, self._tones_at(end), low, high, burst.box)
        piece.pieces = burst.pieces + 1
        events.append(Opening(piece.burst_id, end, *band_of(low, high)))
        return piece

    def _close(self, burst: _Burst, index: int, view: View, events: list[Event]) -> None:
        end = max(self._edge(burst.box, view, rising=False), burst.start + 1, view.origin - ROW)
        whole = self._detection(burst, end, view)
        if burst.is_wake:
            return
        self.last_end = max(self.last_end, end)
        self._closed.append((burst.start, end, burst.low, burst.high))
        tail = max(piece[1] for piece in view.pieces.tolist() if piece[4] == index)
        self._wake = view.origin + (tail + 4) * ROW, burst.low, burst.high, whole.power
        gaps = []
        alone = (
            whole.surroundings.guard_band == (-0.5, 0.5) and burst.start >= view.origin - 2 * ROW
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
        power = burst.energy / (length if length < 4 * CONTEXT else max(burst.rows, 1) * ROW)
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
            return -0.5, 0.5
        below = max((high for _, high in bands if high <= burst.low + 1), default=-math.inf)
        above = min((low for low, _ in bands if low >= burst.high - 1), default=math.inf)
        lowest = (min(below, burst.low) + burst.low - 1) / 2 / BINS - 0.5
        highest = (max(above, burst.high) + burst.high - 1) / 2 / BINS - 0.5
        return max(lowest, -0.5), min(highest, 0.5)


@functools.cache
def band_of(low: int, high: int) -> tuple[float, float]:
    """The centre and width of a run of bins, less the window's own spread."""
    lowest, highest = bin_edge(low), bin_edge(high)
    return (lowest + highest) / 2, max(highest - lowest - 1 / BINS, 1 / BINS)
