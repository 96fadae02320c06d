"""Detection in one unbroken run of samples at one gain."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..buffer import SlidingBuffer
from ..dsp import Floats, Samples, power
from ..measurement.edges import EDGE_REACH
from . import tones as steady
from . import window
from .events import LONGEST_BURST, Event
from .floor import LEVEL, NOISE, flat_floor, is_noise_free, learn_floor
from .fragments import View, find_fragments
from .gain import gain_step
from .grid import BINS, BLOCK, BLOCK_ROWS, ROW, ROW_LAG, fill_rows
from .joining import AFTER
from .open_bursts import OpenBursts
from .second_look import look_again

BITE = 16 * BLOCK  # samples worked on at a time, so that they stay in the cache

_HELD_BACK = ROW_LAG + EDGE_REACH + ROW  # samples before the window that a start may reach
_NEARLY_ALL = 0.85 * BINS  # a long burst this wide is more likely a rise of the noise
_NOISE_FREE_DEPTH = 1e-7  # of the peak: the floor given to simulated pulses, above their rounding
_ROUGH_ROWS = 3  # left out before a change of gain, which they may already hold


class Background(NamedTuple):
    """What is always there. Both tables are updated in place as a run goes on."""

    floor: Floats
    tones: Floats


def learn_background(raw: Samples) -> Background:
    """Learn the tones and the noise floor from samples that may be busy with bursts."""
    samples = np.empty_like(raw)
    steady.copy_finite(raw, samples)
    if is_noise_free(samples):
        return Background(
            flat_floor(_NOISE_FREE_DEPTH * float(power(samples).max())), steady.NO_TONES
        )

    def floor() -> Floats:
        rows = np.empty((-(-len(samples) // BLOCK) * BLOCK_ROWS, BINS), np.float32)
        fill_rows(rows, samples, 0)
        return learn_floor(rows[: max(1, len(samples) // ROW)])

    with_tones = floor()
    tones = steady.find_tones(samples, with_tones[LEVEL])
    if not len(tones):
        return Background(with_tones, tones)
    after = tones.copy()
    steady.cancel_tones(samples, after)
    tones[:, steady.FREQUENCY] = after[:, steady.FREQUENCY]
    return Background(floor(), tones)


class Run:
    """Works through the samples of `raw` from `start`, and appends what it finds to `events`."""

    def __init__(
        self,
        raw: SlidingBuffer,
        start: int,
        background: Background,
        ids: Iterator[int],
        events: list[Event],
    ) -> None:
        self.background = background
        self._raw, self._start, self._events = raw, start, events
        self._samples = SlidingBuffer(np.complex64, first=start)
        self._rows = SlidingBuffer(np.float32, (BINS,))
        self._tone_history = SlidingBuffer(np.float64, background.tones.shape)
        self._skirts = np.zeros((window.WINDOW_ROWS, BINS), np.float32)
        self._hot = np.ones(window.WINDOW_BLOCKS, np.int64)
        self._open = OpenBursts(self._samples, ids, self._tones_at)
        self._block = 0  # the window's first

    @property
    def settled(self) -> int:
        """No later event lies before this offset."""
        return max(self._start, self._origin - _HELD_BACK)

    @property
    def _origin(self) -> int:
        return self._start + self._block * BLOCK

    def advance(self, end: int, threshold: float, most_pieces: int) -> int | None:
        """Take in the whole blocks before `end`; bursts need `threshold` nats of evidence.

        Returns the offset from which the background has changed, if it has. The run is then
        to be finished there.
        """
        floor = self.background.floor
        while True:
            rows = self._rows[self._block * BLOCK_ROWS : self._rows.end]
            busy = bool(self._open.bursts)
            count, reason = window.slide(rows, floor, self._skirts, self._hot, threshold, busy)
            self._block += count
            rows = rows[count * BLOCK_ROWS :][: window.WINDOW_ROWS]
            if reason == window.OUT_OF_ROWS:
                self._discard_settled()
                if end - self._samples.end < BLOCK:
                    return None
                self._take_in(min((end - self._samples.end) // BLOCK * BLOCK, BITE))
                continue
            tones = self.background.tones[:, steady.FREQUENCY]
            step = gain_step(floor, rows, tones) if reason == window.LEVEL_CHANGE else None
            if step is not None and self._block + step:
                return max(self._origin + max(0, step * ROW - ROW_LAG), self._open.last_end)
            if self._has_become_steady(most_pieces):
                return max(self._origin, self._open.last_end)
            self._judge(rows, threshold, final=False)
            window.settle(rows, floor, self._skirts, self._hot)
            self._block += 1

    def finish(self, end: int, threshold: float, rough_end: bool = False) -> None:
        """Close the run at `end`, which lies in the window. A `rough_end` may be rows out."""
        if end > self._samples.end:
            self._take_in(end - self._samples.end)
        self._samples.end = end
        last = (end - self._start + ROW_LAG + ROW // 2) // ROW - _ROUGH_ROWS * rough_end
        rows = self._rows[self._block * BLOCK_ROWS : max(last, self._block * BLOCK_ROWS + 1)]
        if len(rows) and end > self._start:
            self._judge(rows, threshold, final=True)

    def _has_become_steady(self, most_pieces: int) -> bool:
        """Whether an open burst has gone on so long that it is better taken for background."""
        for burst in self._open.bursts:
            due = self._origin + 2 * BLOCK >= burst.start + LONGEST_BURST
            if due and (
                burst.pieces + 1 >= most_pieces or burst.box.high - burst.box.low > _NEARLY_ALL
            ):
                return True
        return False

    def _take_in(self, count: int) -> None:
        if count <= 0:
            return
        first = self._samples.end
        fresh = self._samples.extend(count)
        steady.copy_finite(self._raw[first : first + count], fresh)
        if len(self.background.tones):
            history = steady.cancel_tones(fresh, self.background.tones)
            self._tone_history.extend(len(history))[:] = history
        lead = min(ROW, first - self._start)
        rows = self._rows.extend(-(-count // BLOCK) * BLOCK_ROWS)
        fill_rows(rows, self._samples[first - lead : first + count], lead)

    def _judge(self, rows: Floats, threshold: float, final: bool) -> None:
        floor, skirts = self.background.floor, self._skirts[: len(rows)]
        carried = self._open.carried()
        if final:
            carried[:, AFTER] = carried[:, AFTER].clip(max=len(rows))
        fragments, cells = find_fragments(rows, floor, skirts, carried, threshold)
        if len(fragments):
            view = View(self._origin, cells, fragments, floor[NOISE].copy(), skirts, final)
            look_again(view, self._samples, threshold)
            self._events += self._open.update(view, self.settled)
        window.mark_unfinished(fragments, self._hot)

    def _tones_at(self, offset: int) -> Floats:
        if not len(self.background.tones):
            return steady.NO_TONES
        block = min((offset - self._start) // BLOCK, self._tone_history.end - 1)
        since = offset - self._start - block * BLOCK
        return steady.tones_moved(self._tone_history[block : block + 1][0], since)

    def _discard_settled(self) -> None:
        self._samples.discard_before(self._origin - BLOCK)
        self._rows.discard_before(self._block * BLOCK_ROWS)
        self._tone_history.discard_before(self._block - 1)
