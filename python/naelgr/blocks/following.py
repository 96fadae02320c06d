"""Keep a `Tagger` told of its input's rate, tuning and time, from the tags and from retunes."""

import math
import threading
from collections import deque
from typing import Any, NamedTuple

from ..detection.tagger import Mark, Tagger
from ..dsp import Samples
from ..pdw import Time
from .conversion import Conversion
from .tags import HeaderClock, Said, seconds_between
from .upstream import Filters, Upstream


class _Retune(NamedTuple):
    began: Time  # on the radio's clock
    ended: Time
    tuning: float


class Follower:
    """Stands between the samples with their tags, and a tagger."""

    def __init__(self, tagger: Tagger) -> None:
        self.tagger = tagger
        self.overflows = 0  # whose size no clock shows
        self._paths: object = None
        self._conversion, self._clock = Conversion(Filters()), HeaderClock()
        self._last: Said | None = None
        self._retunes: deque[_Retune] = deque()
        self._retuning = threading.Lock()

    def start(self, upstream: Upstream) -> None:
        """The flowgraph starts or is unlocked, upon which a radio sends its tags again."""
        self._last = None
        if upstream.paths != self._paths:
            self._paths, self._conversion = upstream.paths, Conversion(upstream.filters())

    def begin_anew(self) -> None:
        """Be ready for another stream, with the same settings."""
        self.tagger, self._clock, self.overflows = self.tagger.anew(), HeaderClock(), 0
        self._retunes.clear()

    def restate(self, tuning: float) -> list[Mark]:
        """Take the user's word for the tuning from the next sample on."""
        self._conversion.restate(tuning)
        return self.tagger.describe(center_frequency=tuning)

    def hear(self, said: Said) -> list[Mark]:
        """Take in what the tags of the next sample say."""
        tagger, stream, marks = self.tagger, self.tagger.stream, []
        # Soapy repeats the two after an overflow, and without a clock gives no other sign of it.
        if said == self._last and said.time is None and None not in (said.rate, said.tuning):
            self.overflows += 1
            marks = tagger.interrupt(0)
        self._last = said
        time, rate, tuning, source, one_sided = said
        if one_sided is not None:
            tagger.detector.one_sided = one_sided
        if time and not self._clock.is_news(time, tagger.detector.received, stream.rate):
            time = None
        if rate is not None:
            rate = self._conversion.rate(rate, stream.rate)
        if tuning is not None:
            # UHD tags the next packet that it reads, which may have waited since before the retune.
            tuning = None if self._retunes else self._conversion.tuning(tuning, stream.tuning)
        return marks + tagger.describe(rate, tuning, time, source)

    def retune(self, radio: Any, request: Any) -> None:
        """Tune a UHD source, from any thread, and note when by its own clock."""
        with self._retuning:
            began = radio.get_time_now()
            radio.set_center_freq(request, 0)
            times = [(t.get_full_secs(), t.get_frac_secs()) for t in (began, radio.get_time_now())]
            self._retunes.append(_Retune(times[0], times[1], radio.get_center_freq(0)))

    def await_retune(self) -> None:
        """Call before taking samples, which may be of a retune that has yet to be noted."""
        with self._retuning:
            pass

    def feed(self, samples: Samples) -> list[Mark]:
        """As the tagger's, with each retune at the sample where it happened."""
        marks: list[Mark] = []
        while self._retunes and (due := self._samples_until(self._retunes[0].began)) < len(samples):
            marks += self.tagger.feed(samples[:due])
            marks += self._apply(self._retunes.popleft())
            samples = samples[due:]
        return marks + self.tagger.feed(samples)

    def _samples_until(self, time: Time) -> int:
        self.tagger.describe()  # which counts its stream from the next sample
        stream = self.tagger.stream
        ahead = seconds_between(stream.time, time) if self._clock.is_set else 0
        return max(0, math.floor(ahead * stream.rate))

    def _apply(self, retune: _Retune) -> list[Mark]:
        """What arrived while the radio was being tuned is passed over too."""
        tagger, settling = self.tagger, self.tagger.settling_time
        tagger.settling_time += self._samples_until(retune.ended) / tagger.stream.rate
        tuning = self._conversion.tuning(retune.tuning, tagger.stream.tuning)
        marks = tagger.describe(center_frequency=tuning)
        tagger.settling_time = settling
        return marks
