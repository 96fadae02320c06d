"""The block that finds bursts and tags them."""

import heapq
import itertools
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pmt
from gnuradio import gr
from msgspec import structs

from ..detection.detector import DEFAULT_FALSE_ALARMS, checked_false_alarms
from ..detection.grid import BLOCK
from ..detection.limits import Limits
from ..detection.tagger import Began, Ended, Mark, Tagger
from ..dsp import Samples
from ..errors import in_range, positive
from ..recognition.warm_up import warm_up_detection
from ..recordings.fields import to_fields
from . import tags
from .following import Follower
from .pmts import Pmt, to_pmt
from .scheduler import IDLE_SECONDS, WORK_DONE, Pinned, PollingBlock, let_receivers_catch_up
from .status import STATUS, StatusPort, StreamStatus
from .upstream import remember_neighbours

_LARGEST_CHUNK = 1 << 17
_BUFFER_SECONDS = 0.02
_SILENT_SECONDS = 5.0


class pulse_burst_tagger(Pinned, gr.hier_block2):
    """Finds bursts in time and frequency and tags them. Samples and other tags pass unchanged.

    Rates and frequencies are in Hz and durations in seconds. The rate and the tuning are those of
    this block's input, and then follow a radio's tags. docs/blocks.md describes each parameter.
    """

    def __init__(
        self,
        sample_rate: float,
        *,
        center_frequency: float = 0.0,
        false_alarms_per_hour: float = DEFAULT_FALSE_ALARMS,
        min_duration: float | None = None,
        max_duration: float | None = None,
        min_snr_db: float | None = None,
        max_snr_db: float | None = None,
        ignore_bands: Iterable[Sequence[float]] = (),
        settling_time: float = 0.0,
        source: str = "",
    ) -> None:
        limits = Limits(min_duration, max_duration, min_snr_db, max_snr_db, ignore_bands)
        tagger = Tagger(sample_rate, center_frequency, false_alarms_per_hour, limits, str(source))
        tagger.settling_time = in_range("settling_time", settling_time, 0)
        warm_up_detection()
        samples = gr.io_signature(1, 1, gr.sizeof_gr_complex)
        gr.hier_block2.__init__(self, "pulse_burst_tagger", samples, samples)
        self._core = _Core(tagger)
        self.connect(self, self._core, self)
        self.connect(self, self._core.witness)
        self.message_port_register_hier_out("status")
        self.msg_connect(self._core, STATUS, self, STATUS)

    def to_basic_block(self) -> Any:
        remember_neighbours(sys._getframe(1))
        return super().to_basic_block()

    @property
    def silence(self) -> float:
        """The seconds for which no samples have arrived."""
        return self._core.silence

    @property
    def error(self) -> Exception | None:
        """The internal error that ended the last run early, if any."""
        return self._core.error

    def retune(self, radio: Any, request: Any) -> None:
        """Tune the UHD source that feeds this block. Samples still on their way keep their tuning.

        `request` is a frequency or a `uhd.tune_request`.
        """
        self._core.follower.retune(radio, request)

    def finish(self) -> None:
        """Act as if the input had ended, so that the flowgraph stops with nothing lost."""
        self._core.finishing = True

    def counts(self) -> dict[str, int]:
        """Bursts detected, labelled and dropped, and samples lost, so far."""
        return self._core.stream.counts()

    def carriers(self) -> list[float]:
        """The frequencies of the bare carriers, spurs and DC offset that are background."""
        return self._core.carriers

    def set_sample_rate(self, sample_rate: float) -> None:
        """Set the rate from the next sample on."""
        rate = positive("sample_rate", sample_rate)
        self._core.changes.append(lambda tagger: tagger.describe(sample_rate=rate))

    def set_center_frequency(self, center_frequency: float) -> None:
        """Set the tuning from the next sample on."""
        tuning = in_range("center_frequency", center_frequency)
        self._core.changes.append(lambda tagger: self._core.follower.restate(tuning))

    def set_false_alarms_per_hour(self, false_alarms_per_hour: float) -> None:
        """Set the sensitivity."""
        rate = checked_false_alarms(false_alarms_per_hour)
        self._core.changes.append(lambda tagger: tagger.detector.set_false_alarms_per_hour(rate))

    def set_duration_limits(self, min_duration: float | None, max_duration: float | None) -> None:
        """Set the shortest and the longest wanted burst."""
        self._limit(min_duration=min_duration, max_duration=max_duration)

    def set_snr_limits(self, min_snr_db: float | None, max_snr_db: float | None) -> None:
        """Set the weakest and the strongest wanted burst."""
        self._limit(min_snr_db=min_snr_db, max_snr_db=max_snr_db)

    def set_ignore_bands(self, ignore_bands: Iterable[Sequence[float]]) -> None:
        """Set the bands whose bursts are unwanted."""
        self._limit(ignore_bands=ignore_bands)

    def _limit(self, **changes: Any) -> None:
        self._core.tagger.limits = replace(self._core.tagger.limits, **changes)


class _Core(PollingBlock):
    def __init__(self, tagger: Tagger) -> None:
        wanted = max(2 * BLOCK, min(int(tagger.stream.rate * _BUFFER_SECONDS), _LARGEST_CHUNK))
        super().__init__("pulse_burst_tagger", 1 << (wanted - 1).bit_length())
        self.follower = Follower(tagger)
        self.changes: deque[Callable[[Tagger], list[Mark] | None]] = deque()
        self.finishing = self._flushed = self._concluded = False
        self.error: Exception | None = None
        self.stream = StreamStatus()
        self.carriers: list[float] = []
        self._status = StatusPort(self)
        self._tags: list[tuple[int, int, Pmt, Pmt, Pmt, Ended | None]] = []  # a heap, by offset
        self._order = itertools.count()
        self._active = 0  # bursts open at the output
        self._was_tagged = self._was_silent = False

    @property
    def tagger(self) -> Tagger:
        return self.follower.tagger

    def start(self) -> bool:
        if self._concluded:  # a new run, and not the scheduler's restart after `unlock`
            self.stream, self._flushed, self._concluded = StreamStatus(), False, False
            self.error, self._was_tagged, self._active = None, False, 0
        elif self.tagger.detector.received and not self._flushed:
            self.changes.appendleft(partial(Tagger.interrupt, lost=self.unread))
        self.stream.buffered = 2 * self.chunk
        super().start()
        with self.surviving("flowgraph"):
            self.follower.start(self.upstream)
        return True

    def general_work(self, inputs: list[Samples], outputs: list[Samples]) -> int:
        try:
            return self._work(inputs[0], outputs[0])
        except Exception as error:  # nothing that the detector finds from here on can be trusted
            self.report(error, "stream")
            self.error = error
            return self._conclude()

    def _work(self, samples: Samples, output: Samples) -> int:
        detector, available = self.tagger.detector, len(samples)
        ended = self.input_has_ended(available)
        if not self._flushed and detector.releasable < len(output):
            self._take(samples)
            if ended or self.finishing:
                self._queue(self.tagger.flush())
                self._flushed = True
        elif detector.room:  # the next piece is then ready as soon as this one has left
            self._take(samples[: detector.room])
        produced = self._give(output)
        if self._flushed and not produced:
            return self._conclude()
        if self._status.is_due:
            self._report()
        if (self.silence > _SILENT_SECONDS) != self._was_silent:
            self._was_silent = not self._was_silent
            if self._was_silent:
                self.logger.warn(f"no samples have arrived for {_SILENT_SECONDS:g} s")
        if available < 2 * BLOCK and not detector.releasable:
            time.sleep(IDLE_SECONDS)
        return produced

    def _report(self) -> None:
        self.carriers = self.tagger.carriers
        listed = {"carriers": self.carriers} if self.carriers else {}
        self._status.report(self.stream.counts() | listed, final=True)

    def _conclude(self) -> int:
        self._report()
        self.end_sources()
        let_receivers_catch_up()
        self.follower.begin_anew()
        self.finishing, self._concluded = False, True
        self._tags.clear()
        return WORK_DONE

    def _take(self, samples: Samples) -> None:
        follower = self.follower
        follower.await_retune()
        while self.changes:
            self._queue(self.changes.popleft()(self.tagger) or [])
        base, done = self.nitems_read(0), 0
        first = self.tagger.detector.received
        if not first and len(samples):
            self._push(0, tags.STREAM, self.stream.tag)
        found = self.get_tags_in_window(0, 0, len(samples)) if len(samples) else []
        for offset, group in tags.by_sample(found):
            index = offset - base
            self._pass_on(group, first + index)
            if (said := tags.read_said(group, self.surviving)) != tags.Said():
                self._queue(follower.feed(samples[done:index]))
                done = index
                with self.surviving("tag"):
                    self._queue(follower.hear(said))
        self._queue(follower.feed(samples[done:]))
        self.consume(0, len(samples))

    def _pass_on(self, group: list[Any], offset: int) -> None:
        """All but an earlier tagger's, as in a replay: the imager would take each burst twice."""
        self._was_tagged = self._was_tagged or any(pmt.eq(t.key, tags.STREAM) for t in group)
        for tag in group:
            if not (self._was_tagged and any(pmt.eq(tag.key, key) for key in tags.TAGGERS_OWN)):
                self._push(offset, tag.key, tag.value, tag.srcid)

    def _queue(self, marks: list[Mark]) -> None:
        for mark in marks:
            if isinstance(mark, Began):
                self._push(mark.offset, tags.NEW_BURST, to_pmt(to_fields(mark.pdw)))
            else:
                stream = structs.replace(mark.pdw.stream, stream_id=self.stream.stream_id)
                mark = mark._replace(pdw=structs.replace(mark.pdw, stream=stream))
                self._push(mark.offset, tags.GONE_BURST, tags.gone_value(mark), mark=mark)
        self.stream.detected = self.tagger.detected
        self.stream.lost_samples = self.tagger.lost_samples
        self.stream.overflows = self.follower.overflows

    def _push(
        self, offset: int, key: Pmt, value: Pmt, source: Pmt = pmt.PMT_F, mark: Ended | None = None
    ) -> None:
        heapq.heappush(self._tags, (offset, next(self._order), key, value, source, mark))

    def _give(self, output: Samples) -> int:
        detector = self.tagger.detector
        first = detector.released
        # The last sample waits: if the input ends, it carries the tags of bursts that end with it.
        last_waits = not self._flushed and first + detector.releasable == detector.received
        samples = detector.release(max(0, min(len(output), detector.releasable - last_waits)))
        output[: len(samples)] = samples
        limit = detector.released + (self._flushed and not detector.releasable)
        self.stream.released, self.stream.has_ended = detector.released, limit > detector.released
        self.stream.settled = detector.released + detector.releasable - last_waits
        add = partial(self.add_item_tag, 0)
        written = self.nitems_written(0)
        while len(samples) and self._tags and self._tags[0][0] < limit:
            offset, _, key, value, source, mark = heapq.heappop(self._tags)
            place = written + min(max(offset - first, 0), len(samples) - 1)
            add(place, key, value, source)
            if mark:
                self.stream.note(value, mark)
            change = (key is tags.NEW_BURST) - (key is tags.GONE_BURST)
            self._active += change
            # One on-off key cannot show overlaps, so it spans them.
            if change and self._active == (change > 0):
                add(place, tags.BURST, pmt.from_bool(change > 0), source)
        return len(samples)
