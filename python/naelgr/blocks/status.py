"""What the blocks of one stream know of each other: their counts, and who is falling behind."""

import secrets
import time
import weakref
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

from ..detection.tagger import Ended
from .pmts import Pmt, symbol, to_pmt

PDUS, STATUS = symbol("pdus"), symbol("status")

_STATUS_SECONDS = 0.5
_KEPT_MARKS = 2048

_streams: "weakref.WeakValueDictionary[int, StreamStatus]" = weakref.WeakValueDictionary()


class StreamStatus:
    """Kept by a tagger. Blocks downstream find it by the `stream_id` in its tags and PDUs."""

    def __init__(self) -> None:
        self.stream_id = secrets.randbits(62)  # unlike any in PDUs from another process
        self.tag = to_pmt(self.stream_id)  # a copy of this object is a replay's
        self.detected = self.labelled = self.dropped = self.lost_samples = 0
        self.overflows = 0  # whose size no clock shows
        self.separated = 0  # signals that a classifier found in another's region
        self.buffered = 1 << 30  # the most samples that the imager is handed at once
        self.released = 0  # samples that have left the tagger
        self.settled = 0  # and that have, or are about to
        self.has_ended = False
        # By the identity of their tags' values, which are slow to read, and which `unlock` wipes.
        self._marks: OrderedDict[int, tuple[Pmt, Ended]] = OrderedDict()
        self.consumers: set[Any] = set()
        _streams[self.stream_id] = self

    @staticmethod
    def find(stream_id: object) -> "StreamStatus | None":
        """The status of a stream in this process."""
        return _streams.get(stream_id) if isinstance(stream_id, int) else None

    def note(self, value: Pmt, mark: Ended) -> None:
        """Keep the mark that a `gone_burst` tag stands for."""
        self._marks[id(value)] = value, mark
        if len(self._marks) > _KEPT_MARKS:
            self._marks.popitem(last=False)

    def mark_in(self, value: Pmt) -> Ended | None:
        """The mark of a recent tag."""
        return self._marks.get(id(value), (None, None))[1]

    def recent_marks(self) -> list[Ended]:
        """In the order of their tags."""
        return [mark for _, mark in tuple(self._marks.values())]

    def backlog(self) -> int:
        """The longest queue of PDUs at any of our blocks downstream."""
        return max((block.backlog() for block in tuple(self.consumers)), default=0)

    def counts(self) -> dict[str, int]:
        """What the `status` ports give."""
        counts = {name: getattr(self, name) for name in ("labelled", "dropped", "lost_samples")}
        unsized = {"overflows": self.overflows} if self.overflows else {}
        return {"detected": self.detected + self.separated, **counts, **unsized}


class StatusPort:
    """A block's `status` port, which speaks twice a second and once more at the end."""

    def __init__(self, block: Any) -> None:
        self._block, self._due = block, 0.0
        block.message_port_register_out(STATUS)

    @property
    def is_due(self) -> bool:
        """Whether it is time to speak."""
        return time.monotonic() > self._due

    def report(self, counts: Mapping[str, Any], final: bool = False) -> None:
        """Publish the counts if it is time to."""
        if final or self.is_due:
            self._due = time.monotonic() + _STATUS_SECONDS
            self._block.message_port_pub(STATUS, to_pmt(dict(counts)))
