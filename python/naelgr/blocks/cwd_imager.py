"""The block that turns tagged bursts into PDUs with images."""

import time
from collections import deque
from typing import NamedTuple

import numpy as np
import pmt
from gnuradio import gr
from msgspec.structs import replace

from ..buffer import SlidingBuffer
from ..detection.tagger import Ended
from ..dsp import Samples
from ..errors import one_of
from ..imaging.image import image_extent
from ..imaging.imager import HISTORY, Imager
from ..networks.model_file import ModelPath, read_card
from ..recognition.warm_up import warm_up_imaging
from ..recordings.fields import CONTEXT, CONTEXT_PLACE, IMAGE, IMAGE_EXTENT, IMAGE_RECIPE, Fields
from ..workers.labelling import BATCH
from . import tags
from .pdus import meta_of
from .pmts import Pmt, to_pmt
from .scheduler import IDLE_SECONDS, Guarded, Pinned
from .status import PDUS, StatusPort, StreamStatus

OVERLOAD_POLICIES = ("wait", "drop")

_DEEP_QUEUE = 64  # PDUs
_DEEP_SAMPLES = 1 << 23  # in the PDUs of a queue: few long bursts fill memory as many short ones do
_HOPELESS_QUEUE = 4096  # even records without samples are then only counted
_NO_SAMPLES = to_pmt(np.empty(0, np.complex64))


class _Waiting(NamedTuple):
    mark: Ended
    end: int  # in this block's count of samples


class cwd_imager(Pinned, Guarded, gr.sync_block):
    """Cuts out each burst that the tagger marked, centres it and adds its Choi-Williams image.

    `overload` says what happens when the blocks downstream fall behind: `wait` holds the source
    back, and `drop` sends bursts on with no samples and no label. `model` is the model file whose
    image recipe to follow, by default the shipped one.
    """

    def __init__(self, *, overload: str = "wait", model: ModelPath = None) -> None:
        self._overload = one_of("overload", overload, OVERLOAD_POLICIES)
        self._imager = Imager(read_card(model).image)
        warm_up_imaging(self._imager.recipe)
        gr.sync_block.__init__(self, "cwd_imager", [np.complex64], None)
        self.message_port_register_out(PDUS)
        self._status = StatusPort(self)
        self._history = SlidingBuffer(np.complex64, capacity=3 * HISTORY)
        self._waiting: deque[_Waiting] = deque()
        self._stream_start: int | None = None
        self._stream: StreamStatus | None = None
        self._last_id: int | None = None
        self._hole = 0, 0  # in the history
        self._recent_sizes: deque[int] = deque(maxlen=_DEEP_QUEUE)

    def set_overload(self, overload: str) -> None:
        """Choose between `wait` and `drop`."""
        self._overload = one_of("overload", overload, OVERLOAD_POLICIES)

    def start(self) -> bool:
        """`unlock` empties the buffer before this block. Report the bursts that were in it."""
        if self._stream and self._stream_start is not None:
            if (missing := self._stream.released - self._seen()) > 0:
                self._hole = self._history.end, self._history.end + missing
                self._history.extend(missing)[:] = 0
            recent = self._stream.recent_marks()
            ids = [mark.pdw.burst_id for mark in recent]
            for mark in recent[ids.index(self._last_id) + 1 if self._last_id in ids else 0 :]:
                self._await(mark, self._stream_start + mark.offset)
        return True

    def stop(self) -> bool:
        # A pinned block lives as long as the process. After `lock`, though, the stream goes on.
        if self.detail().done():
            self._history = SlidingBuffer(np.complex64, first=self._history.end)
            self._waiting.clear()
            self._stream, self._last_id = None, None
        return True

    def work(self, inputs: list[Samples], outputs: list[Samples]) -> int:
        if self._overload == "wait" and self._is_behind():
            time.sleep(IDLE_SECONDS)
            return 0
        samples = inputs[0]
        self._read_tags(len(samples))
        self._history.extend(len(samples))[:] = samples
        # A full buffer means that this block itself is about to hold the radio back.
        crowded = 4 * len(samples) > 3 * (self._stream.buffered if self._stream else 1 << 30)
        pdus: list[Pmt] = []
        for _ in range(len(self._waiting)):
            waiting = self._waiting.popleft()
            if waiting.end + waiting.mark.surroundings.after > self._history.end:
                self._waiting.append(waiting)
                continue
            with self.surviving("burst"):
                pdus += self._pdus(waiting, crowded)
            # Together, since a block that each PDU wakes then contends for the interpreter.
            if len(pdus) == BATCH:
                self._send(pdus)
        self._send(pdus)
        self._history.discard_before(self._history.end - HISTORY)
        if self._stream:
            is_last = self._stream.has_ended and self._stream.released == self._seen()
            self._status.report(self._stream.counts(), final=is_last)
        return len(samples)

    def _seen(self) -> int:
        return self._history.end - (self._stream_start or 0)

    def _read_tags(self, count: int) -> None:
        to_history = self._history.end - self.nitems_read(0)
        for tag in self.get_tags_in_window(0, 0, count, tags.STREAM):
            self._stream_start = tag.offset + to_history
            self._stream = StreamStatus.find(pmt.to_python(tag.value))
        for tag in self.get_tags_in_window(0, 0, count, tags.GONE_BURST):
            with self.surviving("tag"):
                known = self._stream.mark_in(tag.value) if self._stream else None
                if mark := known or tags.read_gone(tag.value):
                    self._stream = StreamStatus.find(mark.pdw.stream.stream_id)
                    end = tag.offset + to_history
                    # A burst that ends with the stream has its tag a sample early.
                    self._await(mark, end + (self._stream_start == end + 1 - mark.offset))

    def _await(self, mark: Ended, end: int) -> None:
        self._waiting.append(_Waiting(mark, end))
        self._last_id = mark.pdw.burst_id

    def _backlog(self) -> int:
        return self._stream.backlog() if self._stream else 0

    def _is_behind(self) -> bool:
        backlog = self._backlog()
        return backlog >= _DEEP_QUEUE or (backlog > 2 and sum(self._recent_sizes) > _DEEP_SAMPLES)

    def _send(self, pdus: list[Pmt]) -> None:
        while pdus:
            self.message_port_pub(PDUS, pdus.pop(0))

    def _pdus(self, waiting: _Waiting, crowded: bool) -> list[Pmt]:
        """The burst's PDU, unless even a bare record would be too much."""
        start = waiting.end - waiting.mark.pdw.length
        has_hole = start < self._hole[1] and self._hole[0] < waiting.end
        is_shed = self._overload == "drop" and (
            self._is_behind() or (crowded and self._backlog() > 0)
        )
        if self._stream and (has_hole or is_shed):
            self._stream.dropped += 1
            if self._backlog() >= _HOPELESS_QUEUE:
                return []
            return [pmt.cons(meta_of(replace(waiting.mark.pdw, dropped=True), {}), _NO_SAMPLES)]
        region = self._imager.region(self._history, waiting.mark, waiting.end)
        pdw, samples, recipe = region.pdw, region.samples, self._imager.recipe
        extent = np.array(image_extent(pdw, recipe))
        self._recent_sizes.append(len(samples))
        others: Fields = {IMAGE: region.image, IMAGE_EXTENT: extent, IMAGE_RECIPE: str(recipe)}
        if region.context is not None:
            others |= {
                CONTEXT: region.context[0],
                CONTEXT_PLACE: np.array(region.context[1:], float),
            }
        return [pmt.cons(meta_of(pdw, others), to_pmt(samples))]
