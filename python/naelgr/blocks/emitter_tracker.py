"""The block that sorts pulses into emitters."""

import itertools
import math
import os
from collections.abc import Iterator
from pathlib import Path

import pmt

from ..burst import Fields
from ..errors import positive
from ..recordings.emitters import EmitterList
from ..tracking.library import read_library
from ..tracking.looks import TRACKED_FIELDS
from ..tracking.timing import warm_up_tracking
from ..tracking.tracker import DEFAULT_TIMEOUT, Tracker
from .ledger import PDUS
from .pmts import chosen_fields, symbol, to_pmt, with_fields
from .scheduler import Pdu, PduBlock

EMITTERS = symbol("emitters")

_MOST_SOURCES = 256


class emitter_tracker(PduBlock):
    """Stamps `emitter_id` on each PDU, and publishes each emitter's summary on `emitters`.

    `library` is a YAML file of names. An emitter needs `min_pulses` to be reported, is reported
    every `report_interval` seconds while it is heard, and is forgotten after `timeout` seconds of
    silence. `path` is a JSON file that is kept up to date with the list.
    """

    def __init__(
        self,
        *,
        library: str | os.PathLike[str] | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        min_pulses: int = 3,
        report_interval: float = 1.0,
        path: str | os.PathLike[str] = "",
    ) -> None:
        self._model = Tracker(read_library(library), timeout, min_pulses)
        self._min_pulses, self._interval = min_pulses, positive("report_interval", report_interval)
        self._list = EmitterList(Path(path).expanduser() if path else None)
        warm_up_tracking()
        super().__init__("emitter_tracker")
        self.message_port_register_out(PDUS)
        self.message_port_register_out(EMITTERS)
        self._ids = itertools.count()
        self._trackers: dict[str, Tracker] = {}
        self._reported: dict[str, float] = {}

    def emitters(self) -> list[Fields]:
        """The latest summary of each emitter."""
        return self._list.summaries()

    def set_library(self, library: str | os.PathLike[str] | None) -> None:
        """Read another library, or the same one again."""
        entries = read_library(library)
        for tracker in (self._model, *self._trackers.values()):
            tracker.library = entries

    def set_timeout(self, timeout: float) -> None:
        """Set the seconds of silence after which an emitter is forgotten."""
        for tracker in (self._model, *self._trackers.values()):
            tracker.timeout = positive("timeout", timeout)

    def process(self, pdus: Iterator[Pdu]) -> None:
        publish = self.message_port_pub
        for meta, data, _ in pdus:
            with self.surviving("PDU"):
                fields = chosen_fields(meta, TRACKED_FIELDS)
                source, time = fields.get("source", ""), fields["start_time"]
                tracker = self._trackers.get(source) or self._new_tracker(source)
                meta = with_fields(meta, {"emitter_id": tracker.add(fields)})
                publish(PDUS, pmt.cons(meta, data))
                if abs(time - self._reported[source]) >= self._interval:
                    self._reported[source] = time
                    self._report(tracker.news())

    def conclude(self) -> None:
        while self._trackers:
            self._retire(next(iter(self._trackers)))

    def stop(self) -> bool:
        if self._trackers:
            self._report([s for tracker in self._trackers.values() for s in tracker.news()])
        return True

    def _new_tracker(self, source: str) -> Tracker:
        if len(self._trackers) >= _MOST_SOURCES:
            self._retire(next(iter(self._trackers)))
        model, self._reported[source] = self._model, -math.inf
        self._trackers[source] = Tracker(
            model.library, model.timeout, self._min_pulses, source, self._ids
        )
        return self._trackers[source]

    def _retire(self, source: str) -> None:
        del self._reported[source]
        self._report(self._trackers.pop(source).news(final=True))

    def _report(self, summaries: list[Fields]) -> None:
        for summary in summaries:
            self.message_port_pub(EMITTERS, to_pmt(summary))
        try:
            self._list.update(summaries)
        except OSError as error:
            self.logger.error(f"the list of emitters is out of date: {error}")
