"""The streaming burst detector."""

import math

import numpy as np

from ..buffer import SlidingBuffer
from ..dsp import Samples
from ..errors import in_range, positive
from .background import Background, learn_background
from .cfar import threshold_for
from .events import LONGEST_BURST, Detection
from .grid import BLOCK
from .run import BITE, Run
from .tones import lose_phases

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
        if self._run:
            self._run.finish(self._raw.end, self.threshold)
        self._run, self._next_start = None, max(self._next_start, self._raw.end)
        if same_background and self._background:
            lose_phases(self._background.tones)
        else:
            self._background = None
        return self._take_bursts()

    def release(self, most: int) -> Samples:
        """Up to `most` settled samples, as a view that holds until the next `feed`."""
        samples = self._raw[self.released : self.released + min(most, self.releasable)]
        self.released += len(samples)
        self._raw.discard_before(self.released)
        return samples

    def _advance(self, final: bool) -> None:
        most_pieces = max(
            _STEADY_PIECES, math.ceil(_STEADY_SECONDS * self._sample_rate / LONGEST_BURST)
        )
        while run := self._run or self._start_run(final):
            change = run.advance(self._raw.end, self.threshold, most_pieces)
            if change is None:
                return
            self._run, (self._next_start, self._background) = None, change

    def _start_run(self, final: bool) -> Run | None:
        if self._background is None:
            span = self._learning or round(_LEARNING_SECONDS * self._sample_rate)
            span = min(max(span, _SHORTEST_LEARNING), LONGEST_LEARNING)
            self._skip_zeros()
            samples = self._raw[self._next_start : self._next_start + span]
            if not len(samples) or (len(samples) < span and not final):
                return None
            self._background = learn_background(samples, self.one_sided)
        if self._next_start >= self._raw.end:
            return None
        self._run = Run(
            self._raw, self._next_start, self._background, self._bursts, self._sample_rate
        )
        return self._run

    def _skip_zeros(self) -> None:
        """Nothing can be learned from them. The last block stays, to show a burst's start."""
        while True:
            ahead = self._raw[self._next_start : self._next_start + 2 * BLOCK]
            if len(ahead) < 2 * BLOCK or (np.isfinite(ahead) & (ahead != 0)).any():
                return
            self._next_start += BLOCK

    def _take_bursts(self) -> list[Detection]:
        bursts = self._bursts.copy()
        self._bursts.clear()
        return bursts
