"""The streaming burst detector."""

import math

import numpy as np

from ..buffer import SlidingBuffer
from ..continuous.look import Receiver
from ..continuous.steady import Steady
from ..continuous.watch import MARGIN, WINDOW, Watch
from ..dsp import Floats, Samples
from ..errors import in_range, positive
from .background import Background, learn_background
from .cfar import threshold_for
from .events import CONTEXT, FARTHEST_HIDDEN, LONGEST_BURST, Detection
from .floor import hold
from .grid import BINS, BLOCK
from .pieces import as_burst, beside_steady, count_bursts
from .run import BITE, Change, Run
from .tones import FREQUENCY, lose_phases

DEFAULT_FALSE_ALARMS = 1.0  # an hour
LONGEST_LEARNING = 1 << 21  # samples, which bounds the memory and the wait

_LEARNING_SECONDS = 0.06  # several periods of most radars, so that their pulses are a minority
_SHORTEST_LEARNING = 4 * BLOCK  # samples: the fewest in which a tone shows that it is steady
# A burst that lasts this long, and for this many pieces, becomes background.
_STEADY_SECONDS, _STEADY_PIECES = 10.0, 8


def checked_false_alarms(an_hour: float) -> float:
    """The sensitivity setting, if it is in range."""
    return in_range("false_alarms_per_hour", an_hour, 1e-6, 1e7)


class Detector:
    """A CFAR detector. It takes samples in chunks, and gives the same bursts whatever their sizes.

    Samples come back out of `release` unchanged, once every burst that starts among them has ended.
    `threshold` is the nats of evidence that a burst needs, and follows the rate of false alarms.
    """

    def __init__(
        self,
        sample_rate: float,
        false_alarms_per_hour: float = DEFAULT_FALSE_ALARMS,
        learning: int | None = None,
    ) -> None:
        """`learning` is how many samples to study before starting; by default 60 ms of them."""
        self.false_alarms_per_hour = false_alarms_per_hour
        self.set_sample_rate(sample_rate)
        self._learning = learning
        self.one_sided = False  # the samples were real, and hold nothing below 0 Hz
        self.held_from = 1 << 62  # the offset from which the caller wants none released yet
        self._raw = SlidingBuffer(np.complex64)
        self._bursts: list[Detection] = []
        self._background: Background | None = None
        self._run: Run | None = None
        self._watch: Watch | None = None
        self._found: list[Detection] = []  # by the run
        self._remains: Floats = np.zeros(BINS)
        self._carriers: list[float] = []
        self._next_start = self.released = 0

    def set_sample_rate(self, sample_rate: float) -> None:
        """Set the rate that turns hours and seconds into samples."""
        self._sample_rate = positive("sample_rate", sample_rate)
        self.set_false_alarms_per_hour(self.false_alarms_per_hour)

    def set_false_alarms_per_hour(self, rate: float) -> None:
        """Set how many bursts an hour noise alone may cause."""
        self.false_alarms_per_hour = checked_false_alarms(rate)
        a_sample = self.false_alarms_per_hour / 3600 / self._sample_rate
        self.threshold = threshold_for(a_sample)

    @property
    def received(self) -> int:
        """How many samples have been fed."""
        return self._raw.end

    @property
    def releasable(self) -> int:
        """How many samples `release` could give now."""
        settled = self._run.settled if self._run else min(self._next_start, self._raw.end)
        return min(settled, self.held_from) - self.released

    @property
    def room(self) -> int:
        """How many more samples would only be gathered, for a piece of a signal that stays on."""
        return max(self._watch.next_piece_at - self._raw.end - 1, 0) if self._watch else 0

    @property
    def carriers(self) -> list[float]:
        """The frequencies of the bare carriers that are background, DC among them."""
        if self._background is None:
            return self._carriers
        wandering = self._watch.carriers if self._watch else []
        return sorted([*self._background.tones[:, FREQUENCY].tolist(), *wandering])

    def skip(self, count: int) -> None:
        """After a `flush`, pass over the next samples."""
        self._next_start = self._raw.end + count

    def feed(self, samples: Samples) -> list[Detection]:
        """Take in more samples, and return the bursts that they decide."""
        for first in range(0, len(samples), BITE):
            bite = samples[first : first + BITE]
            self._raw.extend(len(bite))[:] = bite
            self._advance(final=False)
        return self._take_bursts()

    def flush(self, same_background: bool = False) -> list[Detection]:
        """End the unbroken run of samples, and return its last bursts. More may be fed after.

        The background is learned afresh unless it is the same, as after lost samples.
        """
        self._advance(final=True)
        if watch := self._watch:
            if self._run:
                self._run.finish(self._raw.end, self.threshold)
            self._hand_over(watch)
            same_background &= watch.is_idle
        self._carriers = self.carriers
        self._run, self._next_start = None, max(self._next_start, self._raw.end)
        self._watch = None
        if same_background and self._background:
            lose_phases(self._background.tones)
        else:
            self._background = None
        return self._take_bursts()

    def release(self, most: int) -> Samples:
        """Up to `most` settled samples, as a view that holds until the next `feed`."""
        samples = self._raw[self.released : self.released + min(most, self.releasable)]
        self.released += len(samples)
        needed = self.released
        if watch := self._watch:
            needed = min(needed, watch.needed_from)
            watch.taken.discard_before(needed - FARTHEST_HIDDEN - CONTEXT)
        self._raw.discard_before(needed)
        return samples

    def _advance(self, final: bool) -> None:
        """The watch and the run take turns, so that neither depends on how the samples came."""
        watch = self._watch or self._start_watch(final)
        if watch and not (final or watch.is_due or watch.advance(self._raw.end, final)):
            return  # the run has had all that there is
        while watch:
            is_done = final and watch.reached >= self._raw.end
            if watch.has_looked:
                self._detect(watch, is_done)
            self._hand_over(watch)
            is_due = watch.is_due and (final or self._raw.end - watch.reached >= MARGIN)
            if is_due or (is_done and not watch.has_looked):
                if watch.look(self._run.earliest if self._run else self._next_start, is_done):
                    self._change(
                        self._run.abandon() if self._run else Change(self._next_start, None)
                    )
            elif watch.is_due or not watch.advance(self._raw.end, final):
                return

    def _detect(self, watch: Watch, is_done: bool) -> None:
        most_pieces = max(
            _STEADY_PIECES, math.ceil(_STEADY_SECONDS * self._sample_rate / LONGEST_BURST)
        )
        while run := self._run or self._start_run(watch, is_done):
            until = watch.reached
            if not watch.is_idle or self._remains.any():
                self._hand_over_bursts(watch)
                self._remains, until = watch.remains_from(run.fed)
                hold(run.background.floor, self._remains)
            if change := run.advance(until, self.threshold, most_pieces):
                self._change(change)
                is_done &= watch.reached >= self._raw.end  # a look may have taken it back
            elif until >= watch.reached:
                return

    def _change(self, change: Change) -> None:
        self._run, (self._next_start, self._background) = None, change

    @property
    def _learning_span(self) -> int:
        span = self._learning or round(_LEARNING_SECONDS * self._sample_rate)
        return min(max(span, _SHORTEST_LEARNING), LONGEST_LEARNING)

    def _start_watch(self, final: bool) -> Watch | None:
        if self._background is None:
            self._skip_zeros()
        if self._raw.end - self._next_start < (1 if final else 2 * BLOCK):
            return None
        first_look = min(self._learning_span, WINDOW)
        receiver = Receiver(self._sample_rate, self.one_sided, self._count_bursts)
        self._watch = Watch(self._raw, self._next_start, first_look, receiver)
        if self._background:  # after lost samples, there is nothing new to look for yet
            self._watch.put_off_looking()
        return self._watch

    def _count_bursts(self, samples: Samples, signal: Steady) -> int:
        return count_bursts(samples, signal, self.threshold)

    def _start_run(self, watch: Watch, is_done: bool) -> Run | None:
        if self._background is None:
            self._skip_zeros()
            count = min(self._learning_span, watch.reached - self._next_start)
            if count <= 0 or (count < self._learning_span and not is_done):
                return None
            samples = np.empty(count, np.complex64)
            watch.clean(self._next_start, samples)
            self._background = learn_background(samples, self.one_sided)
        if self._next_start >= watch.reached:
            return None
        self._run = Run(
            self._raw, watch, self._next_start, self._background, self._found, self._sample_rate
        )
        return self._run

    def _hand_over(self, watch: Watch) -> None:
        self._hand_over_bursts(watch)
        self._bursts += [as_burst(each, watch, self._raw.end) for each in watch.new_pieces()]

    def _hand_over_bursts(self, watch: Watch) -> None:
        """What the run has found, with what was taken from its samples."""
        if watch.is_idle:
            self._bursts += self._found
        else:
            real = (b for b in self._found if not watch.is_an_edge(b.start, b.end, b.power))
            self._bursts += [beside_steady(each, watch, self._remains) for each in real]
        self._found.clear()

    def _skip_zeros(self) -> None:
        """Nothing can be learned from them. The last block stays, to show a burst's start."""
        while True:
            ahead = self._raw[self._next_start : self._next_start + 2 * BLOCK]
            if len(ahead) < 2 * BLOCK or (np.isfinite(ahead) & (ahead != 0)).any():
                return
            self._next_start += BLOCK

    def _take_bursts(self) -> list[Detection]:
        bursts, self._bursts = self._bursts, []
        return bursts
