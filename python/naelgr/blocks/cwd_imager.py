"""The block that turns tagged bursts into PDUs with images."""

import math
import time
from collections import deque

import numpy as np
import pmt
from gnuradio import gr
from msgspec.structs import replace

from ..buffer import SlidingBuffer
from ..dsp import Samples, copy_finite
from ..errors import one_of
from ..imaging.image import image_extent
from ..imaging.imager import HISTORY, LONGEST_SHOWN, Imager
from ..imaging.region import Region
from ..imaging.window import region_in_window
from ..networks.model_file import ModelPath, read_card
from ..recognition.warm_up import warm_up_imaging
from ..recordings.fields import CONTEXT, CONTEXT_PLACE, IMAGE, IMAGE_EXTENT, IMAGE_RECIPE, Fields
from ..workers.labelling import BATCH
from .faults import Guarded
from .fhss_tags import Box
from .pdus import NO_SAMPLES, meta_of, portrait_fields
from .pmts import Pmt, to_pmt
from .scheduler import IDLE_SECONDS, Pinned
from .status import PDUS, StatusPort, StreamStatus
from .tagged_bursts import Tagged, TaggedBursts

OVERLOAD_POLICIES = ("wait", "drop")

_DEEP_QUEUE = 64  # PDUs
_DEEP_SAMPLES = 1 << 23  # in the PDUs of a queue: few long bursts fill memory as many short ones do
_FULL_SECONDS = 0.1  # which a radio's own buffers outlast
_HOPELESS_QUEUE = 4096  # even records without samples are then only counted


class cwd_imager(Pinned, Guarded, gr.sync_block):
    """Cuts out each burst that the tagger marked, centres it and adds its Choi-Williams image.

    `overload` says what happens when the blocks downstream fall behind: `wait` holds the source
    back, and `drop` sends bursts on with no samples and no label. `model` is the model file whose
    image recipe to follow, by default the shipped one.
    """

    def __init__(self, *, overload: str = "wait", model: ModelPath = None) -> None:
        self._full_since = math.inf
        self._overload = one_of("overload", overload, OVERLOAD_POLICIES)
        self._imager = Imager(read_card(model).image)
        warm_up_imaging(self._imager.recipe)
        gr.sync_block.__init__(self, "cwd_imager", [np.complex64], None)
        self.message_port_register_out(PDUS)
        self._status = StatusPort(self)
        self._history = SlidingBuffer(np.complex64, capacity=3 * HISTORY)
        self._waiting: deque[Tagged] = deque()
        self._bursts = TaggedBursts(self)
        self._ended: StreamStatus | None = None  # kept for the PDUs that are still on their way
        self._hole = 0, 0  # in the history
        self._recent_sizes: deque[int] = deque(maxlen=_DEEP_QUEUE)

    def set_overload(self, overload: str) -> None:
        """Choose between `wait` and `drop`."""
        self._overload = one_of("overload", overload, OVERLOAD_POLICIES)

    def start(self) -> bool:
        """`unlock` empties the buffer before this block. Report the bursts that were in it."""
        if self._bursts.is_live and self._stream and self._bursts.start is not None:
            if (missing := self._stream.released - self._seen()) > 0:
                self._hole = self._history.end, self._history.end + missing
                self._history.extend(missing)[:] = 0
            self._waiting += self._bursts.wiped()
        return True

    def stop(self) -> bool:
        # A pinned block lives as long as the process. After `lock`, though, the stream goes on.
        if self.detail().done():
            self._history = SlidingBuffer(np.complex64, first=self._history.end)
            self._waiting.clear()
            self._ended, self._bursts = self._stream, TaggedBursts(self)
        return True

    def work(self, inputs: list[Samples], outputs: list[Samples]) -> int:
        if self._overload == "wait" and self._is_behind():
            time.sleep(IDLE_SECONDS)
            return 0
        samples = inputs[0]
        self._waiting += self._bursts.read(len(samples), self._history.end)
        self._history.extend(len(samples))[:] = samples
        crowded = self._holds_the_radio_back(len(samples))
        pdus: list[Pmt] = []
        for _ in range(len(self._waiting)):
            waiting = self._waiting.popleft()
            if waiting.needed > self._history.end or self._can_wait(waiting):
                self._waiting.append(waiting)
                continue
            with self.surviving("burst"):
                pdus += self._pdus(waiting, crowded)
            # Together, since a block that each PDU wakes then contends for the interpreter.
            if len(pdus) == BATCH:
                self._send(pdus)
        self._send(pdus)
        oldest = min((each.end for each in self._waiting), default=self._history.end)
        self._history.discard_before(min(oldest, self._history.end) - HISTORY)
        if self._stream:
            is_last = self._stream.has_ended and self._stream.released == self._seen()
            self._status.report(self._stream.counts(), final=is_last)
        return len(samples)

    @property
    def _stream(self) -> StreamStatus | None:
        return self._bursts.stream

    def _seen(self) -> int:
        return self._history.end - (self._bursts.start or 0)

    def _can_wait(self, waiting: Tagged) -> bool:
        """The tagger works on a whole piece at a time. Ours is best cut while it is at that."""
        return (
            waiting.mark.pdw.is_piece
            and self._stream is not None
            and self._stream.settled > self._seen()
            and self._history.end - waiting.end < HISTORY
        )

    def _backlog(self) -> int:
        return self._stream.backlog() if self._stream else 0

    def _holds_the_radio_back(self, offered: int) -> bool:
        """The buffer must stay full, since the tagger fills it at the end of each episode."""
        now = time.monotonic()
        if 4 * offered <= 3 * (self._stream.buffered if self._stream else 1 << 30):
            self._full_since = math.inf
        else:
            self._full_since = min(self._full_since, now)
        return now - self._full_since > _FULL_SECONDS

    def _is_behind(self) -> bool:
        backlog = self._backlog()
        return backlog >= _DEEP_QUEUE or (backlog > 2 and sum(self._recent_sizes) > _DEEP_SAMPLES)

    def _send(self, pdus: list[Pmt]) -> None:
        while pdus:
            self.message_port_pub(PDUS, pdus.pop(0))

    def _pdus(self, waiting: Tagged, crowded: bool) -> list[Pmt]:
        """The burst's PDU, unless even a bare record would be too much."""
        pdw = waiting.mark.pdw
        has_hole = waiting.end - pdw.length < self._hole[1] and self._hole[0] < waiting.end
        is_shed = self._overload == "drop" and (
            self._is_behind() or (crowded and self._backlog() > 0)
        )
        if not (has_hole or is_shed):
            try:
                return [self._imaged(waiting)]
            except Exception as error:
                self.report(error, "burst")
        if self._stream:
            self._stream.dropped += 1
        if self._backlog() >= _HOPELESS_QUEUE:
            return []
        return [pmt.cons(meta_of(replace(pdw, dropped=True), {}), NO_SAMPLES)]

    def _imaged(self, waiting: Tagged) -> Pmt:
        mark, recipe = waiting.mark, self._imager.recipe
        if isinstance(mark, Box):
            region = self._region_in(mark)
        else:
            region = self._imager.region(self._history, mark, waiting.end)
        shown, portrait = region.pdw, region.portrait
        if portrait:
            shown = replace(shown, length=min(len(portrait.samples), LONGEST_SHOWN) * portrait.step)
        extent = np.array(image_extent(shown, recipe))
        self._recent_sizes.append(len(region.samples))
        others: Fields = {IMAGE: region.image, IMAGE_EXTENT: extent, IMAGE_RECIPE: str(recipe)}
        others |= portrait_fields(portrait)
        if region.context:
            samples, *place = region.context
            others |= {CONTEXT: samples, CONTEXT_PLACE: np.array(place, float)}
        return pmt.cons(meta_of(region.pdw, others), to_pmt(region.samples))

    def _region_in(self, box: Box) -> Region:
        """Another module's box is only a rough one, so the burst is sought in it."""
        pdw = box.pdw
        window = self._history[pdw.start : pdw.end].copy()
        copy_finite(window, window)
        stream = pdw.stream.from_sample(pdw.start)
        region = region_in_window(window, stream, self._imager.recipe, guard_band=box.guard_band)
        found = replace(region.pdw, burst_id=pdw.burst_id, cut_short=pdw.cut_short)
        return region._replace(pdw=found)
