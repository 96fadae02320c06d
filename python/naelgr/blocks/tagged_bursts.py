"""Tell the imager which bursts its tags mark: a running tagger's, a replay's, or gr-fhss_utils'."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pmt
from msgspec.structs import replace

from ..detection.tagger import Ended
from ..pdw import Pdw
from . import tags
from .fhss_tags import Box, FhssBursts
from .pmts import Pmt
from .status import StreamStatus


class Tagged(NamedTuple):
    """A burst that ends at `end`, in the imager's count of samples, and needs those to `needed`."""

    mark: Ended | Box
    end: int
    needed: int


class TaggedBursts:
    """Reads the tags of one stream for a block, which must be `Guarded`."""

    def __init__(self, block: Any) -> None:
        self._block = block
        self.stream: StreamStatus | None = None
        self.is_live = False  # its tagger runs in this process, and does the counting
        self.start: int | None = None  # where the tagger's first sample came
        self._stream_id: int | None = None
        self._last_id: int | None = None
        self._last_value: Pmt = pmt.PMT_NIL
        self._fhss = FhssBursts()

    def read(self, count: int, first: int) -> list[Tagged]:
        """The bursts that end among the block's next samples, which it counts from `first`."""
        block, found = self._block, list[Tagged]()
        shift = first - block.nitems_read(0)
        for tag in block.get_tags_in_window(0, 0, count, tags.STREAM):
            with block.surviving("tag"):
                self._begin(tag.value, tag.offset + shift)
        if self.is_live:
            for tag in block.get_tags_in_window(0, 0, count, tags.GONE_BURST):
                with block.surviving("tag"):
                    found += self._ours(tag.value, tag.offset + shift)
            return found
        for offset, group in tags.by_sample(block.get_tags_in_window(0, 0, count)):
            found += self._from_elsewhere(group, offset + shift)
        return found + [self._boxed(box) for box in self._fhss.overdue(first + count)]

    def wiped(self) -> list[Tagged]:
        """The bursts whose tags `unlock` took from the buffer before the block."""
        if not (self.is_live and self.stream and self.start is not None):
            return []
        recent = self.stream.recent_marks()
        ids = [mark.pdw.burst_id for mark in recent]
        missed = recent[ids.index(self._last_id) + 1 if self._last_id in ids else 0 :]
        return [self._marked(mark, self.start + mark.offset) for mark in missed]

    def _begin(self, value: Pmt, offset: int) -> None:
        if (stream_id := tags.read_stream_id(value)) != self._stream_id:  # or a header repeats it
            self._stream_id, self.start, stream = stream_id, offset, StreamStatus.find(stream_id)
            self.is_live = stream is not None and stream.tag is value
            self.stream = stream if self.is_live else None

    def _from_elsewhere(self, group: list[Any], offset: int) -> Iterator[Tagged]:
        said = tags.read_said(group, self._block.surviving)
        self._fhss.hear(said, offset)
        for tag in group:
            with self._block.surviving("tag"):
                if pmt.eq(tag.key, tags.GONE_BURST):
                    # File Meta Source repeats the last tag of each key with every `rx_time`.
                    is_repeat = said.time and pmt.equal(tag.value, self._last_value)
                    self._last_value = tag.value
                    if is_repeat:
                        continue
                    if tags.is_ours(tag.value):
                        yield from self._ours(tag.value, offset)
                    elif self.start is None:
                        yield from map(self._boxed, self._fhss.end(tag.value, offset))
                elif self.start is None and _opens_foreign_burst(tag):
                    self._fhss.begin(tag.value, offset)

    def _ours(self, value: Pmt, offset: int) -> list[Tagged]:
        mark = (self.stream and self.stream.mark_in(value)) or tags.read_gone(value)
        if not mark:
            return []
        if not self.is_live:
            stream = StreamStatus.find(mark.pdw.stream.stream_id)
            if stream and stream.mark_in(value):  # the block was connected after the stream began
                self.stream, self.is_live = stream, True
            else:
                mark = mark._replace(pdw=self._adopted(mark.pdw))
        # A burst that ends with the stream has its tag a sample early.
        return [self._marked(mark, offset + (self.start == offset + 1 - mark.offset))]

    def _marked(self, mark: Ended, end: int) -> Tagged:
        self._last_id = mark.pdw.burst_id
        return Tagged(mark, end, end + mark.surroundings.after)

    def _boxed(self, box: Box) -> Tagged:
        return Tagged(box._replace(pdw=self._adopted(box.pdw)), box.pdw.end, box.pdw.end)

    def _adopted(self, pdw: Pdw) -> Pdw:
        """Count a burst in a stream of the block's own, by which those downstream hold it back."""
        stream = self.stream = self.stream or StreamStatus()
        stream.detected += 1
        return replace(pdw, stream=replace(pdw.stream, stream_id=stream.stream_id))


def _opens_foreign_burst(tag: Any) -> bool:
    return pmt.eq(tag.key, tags.NEW_BURST) and not tags.is_ours(tag.value)
