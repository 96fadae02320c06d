"""Where the records of `naelgr analyze` go: logs, the list of emitters and reports."""

import itertools
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from ..errors import InputError
from ..files import write_text
from ..networks.model_file import read_card
from ..pdw import Pdw
from ..recordings.emitters import write_emitters
from ..recordings.fields import Fields, to_fields
from ..recordings.outputs import IfExists, check_output, check_place, writing
from ..recordings.recording import Recording
from ..tracking.library import read_library
from ..tracking.tracker import Tracker
from .clipping import ClippingWarning
from .options import search_words
from .running import Arguments

_log = logging.getLogger("naelgr")
_PAGES = (".html", ".htm")


class Results(ExitStack):
    """Checks every output when made, opens the logs on entry, and writes the rest in `conclude`."""

    def __init__(
        self, arguments: Arguments, recordings: list[Recording], if_exists: IfExists
    ) -> None:
        super().__init__()
        paths = list({path.resolve(): path for path in arguments.output}.values())
        self._pages = [path for path in paths if path.suffix.lower() in _PAGES]
        self._logs = [path for path in paths if path not in self._pages]
        self._list: Path | None = arguments.emitters
        self._recordings, self._if_exists = recordings, if_exists
        self._library = read_library(arguments.library, read_card(arguments.model).classes)
        if self._list and self._list.suffix.lower() != ".json":
            raise InputError(f"{self._list}: the list of emitters must end in .json")
        inputs = [*arguments.files, *filter(None, [arguments.library])]
        for path in (*paths, *filter(None, [self._list])):
            (check_output if path in self._logs else check_place)(path, recordings, if_exists)
            if any(path.resolve() == file.resolve() for file in inputs):
                raise InputError(f"{path} is an input, and is never overwritten; choose a new name")
        self.is_tracking = bool(self._pages or self._list or arguments.library)
        self.emitters: list[Fields] = []
        self.counts: Counter[str] = Counter()
        self._clipping = ClippingWarning()
        self._ids = itertools.count()
        if self._pages:
            from ..pictures.report import Report

            self._report, self._words = Report(), search_words(arguments)

    def __enter__(self) -> "Results":
        self._outputs = [
            self.enter_context(writing(path, self._recordings, self._if_exists))
            for path in self._logs
        ]
        return self

    def taking(self, recording: Recording, source: str, records: Iterable[Pdw]) -> Iterator[Fields]:
        """Write one recording's records, and pass their fields on."""
        tracker = Tracker(self._library, source=source, ids=self._ids)
        if self._pages:
            # A name that starts with a dash would be read as an option.
            file = f"./{recording.path}" if str(recording.path)[0] == "-" else str(recording.path)
            self._report.begin(recording, source, () if recording.is_live else (file, *self._words))
        for pdw in records:
            record = to_fields(pdw) | {"source": source}
            if self.is_tracking:
                record["emitter_id"] = tracker.add(pdw)
            self._clipping.note(pdw.clipped)
            self.counts[record["modulation"]] += 1
            for output in self._outputs:
                output.write(record)
            if self._pages:
                self._report.add(replace(pdw, emitter_id=record["emitter_id"]))
            yield record
        self.emitters += tracker.news(final=True)
        if tracker.crowded_out:
            _log.warning("%s: %d emitters and strays were crowded out", source, tracker.crowded_out)

    def conclude(self) -> None:
        """Write what needs every record."""
        if self._list:
            write_emitters(self._list, self.emitters)
        if self._pages:
            page = self._report.page(self.emitters)
            for path in self._pages:
                write_text(path, page)
