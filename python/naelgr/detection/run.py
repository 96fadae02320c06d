"""Detection in one unbroken run of samples at one gain: cut it into episodes, and parse each."""

from typing import NamedTuple

import numpy as np

from ..buffer import SlidingBuffer
from ..continuous.watch import Watch
from ..dsp import Floats
from . import activity
from . import tones as steady
from .background import Background
from .episode import Episode, parse
from .events import CONTEXT, LONGEST_BURST, Detection
from .floor import follow_blocks
from .gain import gain_step
from .grid import BINS, BLOCK, BLOCK_ROWS, ROW, ROW_LAG, fill_rows
from .packets import Packets

BITE = 16 * BLOCK  # samples worked on at a time, so that they stay in the cache

_MARGIN = BLOCK_ROWS // 2  # quiet rows that show a burst to have ended
_LONGEST_EPISODE = LONGEST_BURST // BLOCK + 4  # blocks: the longest burst with its margins
# An episode is looked over for a pause after this time, but no fewer blocks, and again when it has
# grown by this factor. Else the pulses of a busy band would come late, and many would be shed.
_PAUSE_SECONDS, _PAUSE_BLOCKS, _NEXT_PAUSE = 0.125, 12, 6
_STAYS_ON, _LOOK_AGAIN = 2.5, 4 * LONGEST_BURST // ROW  # seconds; and rows, after a look in vain
_UNDECIDED = 2  # blocks at its end, in which a weak burst may have begun unseen
_PATIENCE = 1.5  # an episode that had not ended is parsed again when it has grown by this factor
_NEARLY_ALL = 0.85  # of the band: a long burst this wide is more likely a rise of the noise
_ROUGH_ROWS = 3  # left out before a change of gain, which they may already hold
_AT_AN_END = 8  # samples: a burst this near an end of the input may have gone on beyond it
_SAME_EDGE = 4 * ROW  # samples by which two looks at a weak burst's edge may differ


class Change(NamedTuple):
    """The run ends at `offset`. The next has this background, or has to learn its own."""

    offset: int
    background: Background | None


class _Straddler(NamedTuple):
    """A burst that was on when the last episode was cut, and how many pieces it has had."""

    burst: Detection
    pieces: int


class Run:
    """Works through the samples of `raw` from `start`, and appends what it finds to `found`."""

    def __init__(
        self,
        raw: SlidingBuffer,
        watch: Watch,
        start: int,
        background: Background,
        found: list[Detection],
        rate: float,
    ) -> None:
        self.background = background
        self._watch, self._start, self._found, self._rate = watch, start, found, rate
        self._samples = SlidingBuffer(np.complex64, first=start)
        self._rows = SlidingBuffer(np.float32, (BINS,))
        self._tone_history = SlidingBuffer(np.float64, background.tones.shape)
        self._packets = Packets(raw)
        self._block = 0  # the window's first
        self._is_busy = True  # the first blocks are never the window's newest, so none is trusted
        self._first = 0  # the row at which an episode has begun, or could
        self._not_before = 0  # the row from which parsing it is worth trying again
        blocks = max(round(_PAUSE_SECONDS * rate / BLOCK), _PAUSE_BLOCKS)
        self.fed = start  # the offset up to which it has been given samples
        self._first_span = min(blocks, _LONGEST_EPISODE)
        self._span = self._first_span  # blocks, after which it is parsed though it has not ended
        self._learned = 0  # the row up to which the floor has been followed
        self._reported = start  # the offset before which every burst has been found
        self._straddlers: list[_Straddler] = []
        self._looked = -_LOOK_AGAIN  # the row at which the watch was last asked to look

    @property
    def settled(self) -> int:
        """No later burst starts before this offset."""
        return min(self.earliest, self._packets.earliest)

    @property
    def earliest(self) -> int:
        """Every burst before this offset has been found."""
        return max(self._reported, self._offset(self._first))

    def _offset(self, row: int) -> int:
        return self._start + max(0, row * ROW - ROW_LAG)

    def advance(self, end: int, threshold: float, most_pieces: int) -> Change | None:
        """Take in the whole blocks before `end`; bursts need `threshold` nats of evidence.

        If the background changes, the run is finished there.
        """
        self.fed, gain_is_checked = end, False
        while True:
            oldest = self._block * BLOCK_ROWS
            longest = (self._first // BLOCK_ROWS + self._span) * BLOCK_ROWS
            rows = self._rows[oldest : longest if self._is_busy else self._rows.end]
            state = self._is_busy, self._learned - oldest, gain_is_checked
            count, reason = activity.slide(rows, self.background.floor, threshold, *state)
            self._block += count
            newest = (self._block + activity.WINDOW_BLOCKS) * BLOCK_ROWS
            if not self._is_busy:
                self._first = max(self._first, (self._block + 1) * BLOCK_ROWS)
            gain_is_checked = reason == activity.LEVEL_CHANGE
            if reason == activity.LEVEL_CHANGE:
                if change := self._follow_gain(threshold):
                    return change
            elif reason == activity.TURNED:
                self._is_busy = not (self._is_busy and self._has_ended(newest, threshold))
                self._block += 1
            elif self._is_busy and newest > longest:
                if change := self._look(longest):
                    return change
                if self._span < _LONGEST_EPISODE:
                    self._pause(longest, threshold)
                elif change := self._cut(longest, threshold, most_pieces):
                    return change
            else:
                self._found += self._packets.release(self.earliest)
                self._discard_settled()
                if end - self._samples.end < BLOCK:
                    return None
                self._take_in(min((end - self._samples.end) // BLOCK * BLOCK, BITE))

    def finish(self, end: int, threshold: float, rough_end: bool = False) -> None:
        """Close the run at `end`. A `rough_end` may be rows out."""
        self._take_in(end - self._samples.end)
        self._samples.end = end
        last = (end - self._start + ROW_LAG + ROW // 2) // ROW - _ROUGH_ROWS * rough_end
        if end > self.earliest and (last > self._first or not rough_end):
            last = max(last, self._first + 1)
            self._report(self._parsed(last, threshold, end)[0], end)
        self._found += self._packets.release(None)

    def abandon(self) -> Change:
        """End the run where detection is done, since what follows has changed."""
        self._found += self._packets.release(None)
        return Change(self.earliest, None)

    def _look(self, last: int) -> Change | None:
        """A band that has been busy for so long may hold a signal that stays on."""
        is_long = self._span * BLOCK > min(_STAYS_ON * self._rate, LONGEST_BURST)
        if not is_long or last < self._looked + _LOOK_AGAIN:
            return None
        self._looked, onset = last, self.earliest + (self._offset(last) - self.earliest) // 4
        has_found = self._watch.look_now(onset, self._offset(last), self.earliest, False)
        return self.abandon() if has_found else None

    def _follow_gain(self, threshold: float) -> Change | None:
        oldest, (floor, tones, *_) = self._block * BLOCK_ROWS, self.background
        rows = self._rows[oldest : oldest + activity.WINDOW_ROWS]
        step = gain_step(floor, rows, tones[:, steady.FREQUENCY])
        if step is None:
            return None
        if not oldest + step.row:
            floor[:] = self.background.amplified(step.gain, tones).floor
            return None
        offset = max(self._offset(oldest + step.row), self._reported)
        background = self.background.amplified(step.gain, self._tones_at(offset))
        self.finish(offset, threshold, rough_end=True)
        return Change(offset, background)

    def _has_ended(self, last: int, threshold: float) -> bool:
        """Whether the episode is over by this row. If so, it is reported."""
        if last < self._not_before:
            return False
        bursts, skirts = self._parsed(last, threshold)
        if any(burst.end > self._offset(last - _MARGIN) for burst in bursts):
            self._not_before = self._first + round(_PATIENCE * (last - self._first))
            return False
        self._report(bursts, self._offset(last))
        self._move_on(last - _MARGIN, skirts)
        return True

    def _pause(self, last: int, threshold: float) -> None:
        """Report the episode up to its last pause, if that is in its later half."""
        bursts, skirts = self._parsed(last, threshold)
        cut = self._offset(last - _UNDECIDED * BLOCK_ROWS)
        for burst in sorted(bursts, key=lambda each: -each.end):
            early, late = burst.surroundings.hides
            if burst.end + late + _SAME_EDGE > cut:
                cut = min(cut, burst.start - early - _SAME_EDGE)
        if cut < self._offset((self._first + last) // 2):
            self._span = min(self._span * _NEXT_PAUSE, _LONGEST_EPISODE)
            return
        self._report([burst for burst in bursts if burst.end < cut], self._offset(last))
        self._move_on((cut - self._start) // ROW, skirts)

    def _cut(self, last: int, threshold: float, most_pieces: int) -> Change | None:
        """Report an episode that has grown too long, as far as it can be."""
        bursts, skirts = self._parsed(last, threshold)
        limit, halfway = self._offset(last - BLOCK_ROWS), self._offset((self._first + last) // 2)
        starts = [b.start for b in bursts if b.end > limit or b.end - b.start > LONGEST_BURST]
        # A burst that began late is left whole for the next episode.
        cuts = (
            start + LONGEST_BURST if start < halfway else start - _SAME_EDGE for start in starts
        )
        cut = min([limit, *cuts])
        kept, straddlers = [], []
        for burst in (each for each in bursts if each.start < cut):
            pieces = 0
            if burst.start in starts:
                pieces = 1 + max((s.pieces for s in self._before(burst)), default=0)
                if pieces >= most_pieces or burst.width > _NEARLY_ALL:
                    if self._watch.look_now(self.earliest, self._offset(last), self.earliest, True):
                        return self.abandon()
                    self.finish(cut, threshold)
                    return Change(cut, None)
                burst = burst._replace(end=cut, cut_short=True, goes_on=True)
            kept.append(burst)
            if burst.end >= cut:
                straddlers.append(_Straddler(burst, pieces))
        self._report(kept, self._offset(last))
        self._straddlers, self._reported = straddlers, cut
        self._move_on((cut - self._start) // ROW, skirts)
        return None

    def _before(self, burst: Detection) -> list[_Straddler]:
        """The bursts of the last episode that this one is the rest of."""
        if burst.start > self._reported + _SAME_EDGE:
            return []
        return [
            each
            for each in self._straddlers
            if abs(each.burst.center - burst.center) < (each.burst.width + burst.width) / 2
        ]

    def _parsed(
        self, last: int, threshold: float, end: int | None = None
    ) -> tuple[list[Detection], Floats]:
        """The episode's bursts up to this row, and the skirts that they raise."""
        first = self._offset(self._first)
        episode = Episode(
            self._samples[first : self._offset(last) if end is None else end],
            self._rows[self._first : last],
            self._start + self._first * ROW - ROW_LAG - first,
            self.background,
        )
        bursts, skirts = parse(episode, threshold)
        placed = (each._replace(start=each.start + first, end=each.end + first) for each in bursts)
        return [burst for burst in placed if burst.end > self._reported], skirts

    def _report(self, bursts: list[Detection], end: int) -> None:
        """`end` is the offset up to which samples are sure to follow them."""
        for burst in sorted(bursts, key=lambda each: each.end):
            earlier = self._before(burst) if self._straddlers else []
            if any(burst.end < s.burst.end + _SAME_EDGE for s in earlier if not s.pieces):
                continue  # it was reported whole
            follows = any(each.pieces for each in earlier)
            start = self._reported if follows else max(burst.start, self._reported)
            around, late = burst.surroundings, start - burst.start
            before, after = start - self._start, end - burst.end
            surroundings = around._replace(
                tones=self._tones_at(start),
                before=min(before, CONTEXT if follows else around.before),
                after=min(after, CONTEXT if burst.goes_on else around.after),
                blanks=tuple((a - late, b - late) for a, b in around.blanks),
            )
            cut_short = burst.cut_short or follows or min(before, after) < _AT_AN_END
            self._packets.add(
                burst._replace(
                    start=start, surroundings=surroundings, cut_short=cut_short, follows=follows
                )
            )
        self._straddlers = []

    def _move_on(self, row: int, skirts: Floats) -> None:
        """Learn the floor from what the bursts left of the episode before this row."""
        first = max(self._first, self._learned)
        count = follow_blocks(
            self.background.floor, self._rows[first:row], skirts[first - self._first :]
        )
        self._first, self._learned, self._not_before = row, first + count, 0
        self._span = _LONGEST_EPISODE if self._straddlers else self._first_span

    def _take_in(self, count: int) -> None:
        if count <= 0:
            return
        first = self._samples.end
        fresh = self._samples.extend(count)
        self._watch.clean(first, fresh)
        if len(self.background.tones):
            history = steady.cancel_tones(fresh, self.background.tones)
            self._tone_history.extend(len(history))[:] = history
        lead = min(ROW, first - self._start)
        rows = self._rows.extend(-(-count // BLOCK) * BLOCK_ROWS)
        fill_rows(rows, self._samples[first - lead : first + count], lead)

    def _tones_at(self, offset: int) -> Floats:
        if not len(self.background.tones):
            return steady.NO_TONES
        block = min((offset - self._start) // BLOCK, self._tone_history.end - 1)
        since = offset - self._start - block * BLOCK
        return steady.tones_moved(self._tone_history[block : block + 1][0], since)

    def _discard_settled(self) -> None:
        block = min(self._block, self._first // BLOCK_ROWS)
        self._samples.discard_before(self._start + block * BLOCK - CONTEXT)
        self._rows.discard_before(block * BLOCK_ROWS)
        self._tone_history.discard_before(block - 1)
