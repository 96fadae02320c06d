"""The block that prints and stores records."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from ..recordings import annotations
from ..recordings.fields import PDU_ONLY, Fields
from ..recordings.finding import KEPT_BURSTS
from ..recordings.logs import readable_line
from ..recordings.opening import open_recording
from ..recordings.outputs import open_output
from ..recordings.recording import Recording
from ..text import printable
from .faults import reading_input
from .pmts import Pmt, array, fields_of, recalled_pdw
from .scheduler import Pdu, PduBlock


class pulse_logger(PduBlock):
    """Writes each PDU's record to `path`: `.jsonl` or `.csv`, added to, or a new `.sigmf-meta`.

    `console` prints a line for each. `keep_samples` stores each burst's samples in a folder beside
    the log. `recording` is the file that SigMF annotations describe.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] = "",
        *,
        console: bool = False,
        keep_samples: bool = False,
        recording: str | os.PathLike[str] | Recording = "",
    ) -> None:
        if keep_samples and not path:
            raise InputError("keep_samples needs a path, beside which to keep them")
        if recording and not isinstance(recording, Recording):
            recording = open_recording(recording)
        recordings = [recording] if isinstance(recording, Recording) else []
        self._output = open_output(Path(path).expanduser(), recordings, "append") if path else None
        self._folder: Path | None = None
        self._kept = 0
        if keep_samples and self._output:
            self._folder = self._output.path.with_name(f"{self._output.path.stem}{KEPT_BURSTS}")
            self._folder.mkdir(exist_ok=True)
            numbers = [int(file.stem) for file in self._folder.iterdir() if file.stem.isdecimal()]
            self._kept = max(numbers, default=-1) + 1
        super().__init__("pulse_logger")
        self._console = bool(console)
        self.has_lost_reader = False  # of the console
        self.unwritten = 0  # records that the disk refused
        self.clipped = 0  # records that reached the converter's limit
        self.error: OSError | None = None

    def set_console(self, console: bool) -> None:
        """Start or stop printing."""
        self._console = bool(console)

    def process(self, pdus: Iterator[Pdu]) -> None:
        for meta, data, _ in pdus:
            with self.surviving("PDU"):
                fields = fields_of(meta, leave_out=PDU_ONLY)
                self.clipped += bool(fields.get("clipped"))
                try:
                    self._place(meta)
                    self._store(fields, data)
                except OSError as error:
                    self.unwritten += 1
                    self._report(error)
                if self._console:
                    with reading_input():
                        line = readable_line(fields)
                    self._print(line)

    def stop(self) -> bool:
        try:
            if self._output:
                self._output.flush()
        except OSError as error:  # one that left `stop` would abort the process
            self._report(error)
        return super().stop()

    def _place(self, meta: Pmt) -> None:
        """Fields do not hold the tuning, so only our own blocks' records can tell it."""
        if isinstance(self._output, annotations.AnnotationLog) and (pdw := recalled_pdw(meta)):
            self._output.place(pdw)

    def _store(self, fields: Fields, data: Pmt) -> None:
        if self._folder and not fields.get("dropped"):
            self._kept += 1
            kept = annotations.keep_samples(self._folder, self._kept - 1, fields, array(data))
            fields["samples_file"] = f"{self._folder.name}/{kept.name}"
        if self._output:
            self._output.write(fields)

    def _print(self, line: str) -> None:
        try:
            print(printable(line), flush=True)
        except OSError:  # the reader has gone, and the log may still be wanted
            self._console, self.has_lost_reader = False, True

    def _report(self, error: OSError) -> None:
        if self.error is None:
            self.logger.error(f"records are being lost: {error}")
        self.error = error
