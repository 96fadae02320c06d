"""The block that sorts pulses into emitters."""

import itertools
import math
import os
from collections.abc import Iterator
from pathlib import Path

import pmt
from msgspec.structs import replace

from ..errors import in_range, positive
from ..networks.model_file import ModelPath, read_card
from ..recordings.emitters import EmitterList
from ..recordings.fields import Fields
from ..tracking.library import read_library
from ..tracking.tracker import DEFAULT_TIMEOUT, Tracker, warm_up_tracking
from .pdus import pdw_of
from .pmts import symbol, to_pmt, with_fields
from .scheduler import Pdu, PduBlock
from .status import PDUS

EMITTERS = symbol("emitters")

_MOST_SOURCES = 256
_REQUIRED = ("start_time", "duration", "center_frequency", "bandwidth")


class emitter_tracker(PduBlock):
    """Stamps `emitter_id` on each PDU, and publishes each emitter's summary on `emitters`.

    `library` is a YAML file of names. An emitter needs `min_pulses` to be reported, is reported
    every `report_interval` seconds while it is heard, and is forgotten after `timeout` seconds of
    silence. `path` is a JSON file that is kept up to date with the list. `model` is the
    classifier's, if the library names a class from fine-tuning.
    """

    def __init__(
        self,
        *,
        library: str | os.PathLike[str] | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        min_pulses: int = 3,
        report_interval: float = 1.0,
        path: str | os.PathLike[str] = "",
        model: ModelPath = None,
    ) -> None:
        self._classes = read_card(model).classes
        self._trackers: dict[str, Tracker] = {}
        self._crowded_out = 0
        self.set_library(library)
        self.set_timeout(timeout)
        self._min_pulses = math.ceil(in_range("min_pulses", min_pulses, 1))
        self._interval = positive("report_interval", report_interval)
        self._list = EmitterList(Path(path).expanduser() if path else None)
        warm_up_tracking()
        super().__init__("emitter_tracker")
        self.message_port_register_out(PDUS)
        self.message_port_register_out(EMITTERS)
        self._ids = itertools.count(self._list.first_free_id)
        self._reported: dict[str, float] = {}

    def emitters(self) -> list[Fields]:
        """The latest summary of each emitter."""
        return self._list.summaries()

    def crowded_out(self) -> int:
        """How many emitters and strays were forgotten for want of room."""
        return self._crowded_out + sum(each.crowded_out for each in tuple(self._trackers.values()))

    def set_library(self, library: str | os.PathLike[str] | None) -> None:
        """Read another library, or the same one again."""
        self._library = read_library(library, self._classes)
        for tracker in tuple(self._trackers.values()):
            tracker.library = self._library

    def set_timeout(self, timeout: float) -> None:
        """Set the seconds of silence after which an emitter is forgotten."""
        self._timeout = positive("timeout", timeout)
        for tracker in tuple(self._trackers.values()):
            tracker.timeout = self._timeout

    def process(self, pdus: Iterator[Pdu]) -> None:
        publish = self.message_port_pub
        for meta, data, stream in pdus:
            is_sent = False
            try:
                pdw = pdw_of(meta, required=_REQUIRED)
                source, time = pdw.stream.source or "", pdw.start_time
                tracker = self._trackers.get(source) or self._new_tracker(source)
                pdw = replace(pdw, emitter_id=tracker.add(pdw))
                meta = with_fields(meta, {"emitter_id": pdw.emitter_id}, pdw)
                publish(PDUS, pmt.cons(meta, data))
                is_sent = True
                if abs(time - self._reported[source]) >= self._interval:
                    self._reported[source] = time
                    self._report(tracker.news())
            except Exception as error:
                self.report(error, "PDU")
                if stream and not is_sent:  # it has been counted, so it must reach the log
                    publish(PDUS, pmt.cons(meta, data))

    def conclude(self) -> None:
        while self._trackers:
            self._retire(next(iter(self._trackers)))

    def stop(self) -> bool:
        if self._trackers:
            with self.surviving("end of the input"):
                self._report([s for tracker in self._trackers.values() for s in tracker.news()])
        return super().stop()

    def _new_tracker(self, source: str) -> Tracker:
        if len(self._trackers) >= _MOST_SOURCES:
            self._retire(next(iter(self._trackers)))
        self._reported[source] = -math.inf
        self._trackers[source] = Tracker(
            self._library, self._timeout, self._min_pulses, source, self._ids
        )
        return self._trackers[source]

    def _retire(self, source: str) -> None:
        del self._reported[source]
        self._crowded_out += self._trackers[source].crowded_out
        self._report(self._trackers.pop(source).news(final=True))

    def _report(self, summaries: list[Fields]) -> None:
        for summary in summaries:
            self.message_port_pub(EMITTERS, to_pmt(summary))
        try:
            self._list.update(summaries)
        except OSError as error:
            self.logger.error(f"the list of emitters is out of date: {error}")
