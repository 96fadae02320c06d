"""The block that finds bursts and tags them."""

import heapq
import itertools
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
from .pmts import Pmt, to_pmt
from .scheduler import IDLE_SECONDS, WORK_DONE, Pinned, PollingBlock, let_receivers_catch_up
from .status import STATUS, StatusPort, StreamStatus

_LARGEST_CHUNK = 1 << 17
_BUFFER_SECONDS = 0.02


class pulse_burst_tagger(Pinned, gr.hier_block2):
    """Finds bursts in time and frequency and tags them. Samples and other tags pass unchanged.

    Rates and frequencies are in Hz and durations in seconds. `rx_rate`, `rx_freq` and `rx_time`
    tags override what is given here. docs/blocks.md describes each parameter.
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

    def finish(self) -> None:
        """Act as if the input had ended, so that the flowgraph stops with nothing lost."""
        self._core.finishing = True

    def counts(self) -> dict[str, int]:
        """Bursts detected, labelled and dropped, and samples lost, so far."""
        return self._core.stream.counts()

    def set_sample_rate(self, sample_rate: float) -> None:
        """Set the rate from the next sample on."""
        rate = positive("sample_rate", sample_rate)
        self._core.changes.append(lambda tagger: tagger.describe(sample_rate=rate))

    def set_center_frequency(self, center_frequency: float) -> None:
        """Set the tuning from the next sample on."""
        tuning = in_range("center_frequency", center_frequency)
        self._core.changes.append(lambda tagger: tagger.describe(center_frequency=tuning))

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
        self.tagger = tagger
        self.changes: deque[Callable[[Tagger], list[Mark] | None]] = deque()
        self.finishing = self._flushed = self._concluded = False
        self.stream = StreamStatus()
        self._status = StatusPort(self)
        self._tags: list[tuple[int, int, Pmt, Pmt, Pmt, Ended | None]] = []  # a heap, by offset
        self._order = itertools.count()
        self._active = 0  # bursts open at the output

    def start(self) -> bool:
        if self._concluded:  # a new run, and not the scheduler's restart after `unlock`
            self.stream, self._flushed, self._concluded = StreamStatus(), False, False
        elif self.tagger.detector.received and not self._flushed:
            self.changes.appendleft(partial(Tagger.interrupt, lost=self.unread))
        self.stream.buffered = 2 * self.chunk
        return super().start()

    def general_work(self, inputs: list[Samples], outputs: list[Samples]) -> int:
        detector, available = self.tagger.detector, len(inputs[0])
        ended = self.input_has_ended(available)
        if not self._flushed and detector.releasable < len(outputs[0]):
            self._take(inputs[0])
            if ended or self.finishing:
                self._queue(self.tagger.flush())
                self._flushed = True
        produced = self._give(outputs[0])
        if self._flushed and not produced:
            return self._conclude()
        self._status.report(self.stream.counts())
        if available < 2 * BLOCK and not detector.releasable:
            time.sleep(IDLE_SECONDS)
        return produced

    def _conclude(self) -> int:
        self._status.report(self.stream.counts(), final=True)
        let_receivers_catch_up()
        self.tagger, self.finishing, self._concluded = self.tagger.anew(), False, True
        self._tags.clear()
        return WORK_DONE

    def _take(self, samples: Samples) -> None:
        while self.changes:
            self._queue(self.changes.popleft()(self.tagger) or [])
        base, done = self.nitems_read(0), 0
        first = self.tagger.detector.received
        if not first and len(samples):
            self._push(0, tags.STREAM, to_pmt(self.stream.stream_id))
        found = self.get_tags_in_window(0, 0, len(samples)) if len(samples) else []
        found = sorted(found, key=lambda tag: tag.offset)
        for index, group in itertools.groupby(found, lambda tag: tag.offset - base):
            described = self._described(group, first + index)
            if described:
                self._queue(self.tagger.feed(samples[done:index]))
                done = index
                with self.surviving("tag"):
                    self._queue(self.tagger.describe(**described))
        self._queue(self.tagger.feed(samples[done:]))
        self.consume(0, len(samples))

    def _described(self, group: Iterable[Any], offset: int) -> dict[str, Any]:
        """Pass on the tags of one sample, and return what they say of the stream."""
        readers: tuple[tuple[Pmt, str, Callable[[Pmt], Any]], ...] = (
            (tags.RX_TIME, "time", tags.read_time),
            (tags.RX_RATE, "sample_rate", pmt.to_python),
            (tags.RX_FREQ, "center_frequency", pmt.to_python),
            (tags.SOURCE, "source", pmt.symbol_to_string),
        )
        described = {}
        for tag in group:
            self._push(offset, tag.key, tag.value, tag.srcid)
            for key, name, read in readers:
                if pmt.eq(tag.key, key):
                    with self.surviving("tag"):
                        described[name] = read(tag.value)
        return described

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
