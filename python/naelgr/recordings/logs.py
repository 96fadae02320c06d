"""Write records as JSON Lines, CSV or readable lines."""

import contextlib
import csv
import fcntl
import io
import itertools
import json
import os
from collections import deque
from collections.abc import Callable, Iterable
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, Literal, TextIO

from ..errors import InputError
from ..families.registry import registry
from ..files import replacing
from ..units import NO_UNIT, megahertz, with_prefix
from .fields import PDU_ONLY, RECORD_FIELDS, Fields

_MEASURES: dict[str, Callable[[float], str]] = {
    "start_time": lambda value: f"{_clock(value)} ",
    "center_frequency": lambda value: f"{megahertz(value):>16} ",
    "bandwidth": lambda value: f"{with_prefix(value, 'Hz'):>9} wide ",
    "duration": lambda value: f"{with_prefix(value, 's'):>8} ",
    "snr_db": lambda value: f"SNR {value:5.1f} dB ",
}
_YEAR_2001 = 1e9  # earlier times count from the start of a recording or of a radio's clock
_KEY_COLUMNS = ("burst_id", "start_time", "center_frequency")  # in every release's logs
_BYTE_ORDER_MARK = "\ufeff"  # by which spreadsheets know UTF-8


def record(fields: Fields) -> Fields:
    """The fields that belong in a log: the usual ones in their order, then any others."""
    usual = {name: fields[name] for name in RECORD_FIELDS if name in fields}
    return usual | {name: value for name, value in fields.items() if name not in PDU_ONLY}


def json_line(fields: Fields) -> str:
    """One line of JSON Lines, without its line end."""
    return json.dumps(record(fields), allow_nan=False)


def readable_line(fields: Fields) -> str:
    """A burst on one line, for a terminal. Measurements that a bare PDU lacks are left out."""
    label = "(dropped)   " if fields.get("dropped") else " " * 12
    if "modulation" in fields:
        label = f"{fields['modulation']:<7} {fields['confidence']:4.0%}"
    cells = measurements(fields)
    cells.insert("start_time" in fields, label)
    notes = parameter_words(fields)
    notes += ["ARN"] * bool(fields.get("arn_ran")) + ["cut short"] * bool(fields.get("cut_short"))
    return " ".join([*cells, "  ".join(notes)]).rstrip()


def measurements(fields: Fields) -> list[str]:
    """A burst's time, frequency, bandwidth, duration and SNR, each padded to its column."""
    return [show(fields[name]) for name, show in _MEASURES.items() if name in fields]


def parameter_words(fields: Fields) -> list[str]:
    """The `parameters` of a burst or an emitter, such as `sweep=4.000MHz`."""
    parameters = fields.get("parameters") or {}
    return [f"{name}={_shown(name, value)}" for name, value in parameters.items()]


def is_date(time: float) -> bool:
    """Whether a time counts from 1970."""
    return _YEAR_2001 < time < 1e11


def _clock(time: float) -> str:
    if is_date(time):
        return datetime.fromtimestamp(time, timezone.utc).strftime("%H:%M:%S.%f")
    return f"{time:13.6f} s"


def _shown(name: str, value: Any) -> str:
    return registry().units.get(name, NO_UNIT).show(value)


class LineLog:
    """A JSON Lines file, added to. Each record is whole in it by the time `write` returns."""

    def __init__(self, path: Path, replace: bool = False) -> None:
        self.path = path
        self._file = path.open("wb+" if replace else "ab+", buffering=0)
        size = self._file.seek(0, os.SEEK_END) if self._file.seekable() else 0
        self._is_new = not size
        if size and os.pread(self._file.fileno(), 1, size - 1) != b"\n":
            self._end_torn_record()

    def write(self, fields: Fields) -> None:
        """Add a record."""
        self._append(json_line(fields) + "\n")

    def flush(self) -> None:
        """Nothing is ever held back."""

    def close(self) -> None:
        """Close the file."""
        self._file.close()

    def _end_torn_record(self) -> None:
        self._append("\n")  # leave it on a line of its own

    def _append(self, text: str) -> None:
        data, written = text.encode(), 0
        try:
            while written < len(data):
                written += self._file.write(data[written:])
        except OSError as error:
            if written:
                self._file.seek(self._file.truncate(self._file.tell() - written))
            raise OSError(error.errno, error.strerror, str(self.path)) from error


class CsvLog(LineLog):
    """A CSV file, added to by column name. `parameters` is one cell of JSON.

    A log that is already there keeps its columns in their order, with any of the user's own.
    Those that it lacks, because an earlier release began it, are added on its right.
    """

    def __init__(self, path: Path, replace: bool = False) -> None:
        self._columns = list(RECORD_FIELDS)
        try:
            if not replace and path.is_file() and path.stat().st_size:
                self._columns = _make_ready(path)
            super().__init__(path, replace)
        except csv.Error as error:
            raise InputError(f"{path} cannot be read as CSV: {error}") from error
        except OSError as error:  # one from a write names no file
            raise OSError(error.errno, error.strerror, str(path)) from error
        if self._is_new:
            self._append(_row(self._columns))

    def write(self, fields: Fields) -> None:
        self._append(_row([_cell(fields.get(name, "")) for name in self._columns]))

    def _end_torn_record(self) -> None:
        # A quote that is left open would swallow the next record, as it does this empty line.
        with _open_csv(self.path, "r") as file:
            (last,) = deque(csv.reader(itertools.chain(file, [""])), maxlen=1)
        self._append('"\r\n' if last else "\r\n")


def _open_csv(path: Path, mode: Literal["r", "w"]) -> TextIO:
    """Bytes that are not UTF-8, as a spreadsheet may have saved, pass through unchanged."""
    return path.open(mode, encoding="utf-8", errors="surrogateescape", newline="")


def _make_ready(path: Path) -> list[str]:
    """Give a log the columns that it lacks, and return all that it then has."""
    with path.open("r+b") as lock:
        with contextlib.suppress(OSError):  # some file systems have no locks
            fcntl.flock(lock, fcntl.LOCK_EX)  # receivers that share a log may start together
        with _open_csv(path, "r") as file:
            mark = _BYTE_ORDER_MARK if file.read(1) == _BYTE_ORDER_MARK else ""
            file.seek(0)
            file.read(len(mark))
            rows = csv.reader(file)
            header = next(rows, [])
            _check_header(path, header)
            missing = [name for name in RECORD_FIELDS if name not in header]
            if missing:
                widened = (_widened(row, len(header), len(missing)) for row in rows)
                _rewrite(path, mark, itertools.chain([header + missing], widened))
    return header + missing


def _check_header(path: Path, header: list[str]) -> None:
    for name in _KEY_COLUMNS:
        if name not in header:
            raise InputError(
                f"{path} is no log of bursts, as it has no column {name}; choose a new name"
            )
    for name in RECORD_FIELDS:
        if header.count(name) > 1:
            raise InputError(f"{path} has the column {name} twice; rename one of them")


def _widened(row: list[str], width: int, added: int) -> list[str]:
    """Cells beyond the header stay beyond it, and so under no column's name."""
    return row[:width] + [""] * (max(width - len(row), 0) + added) + row[width:] if row else row


def _rewrite(path: Path, mark: str, rows: Iterable[list[str]]) -> None:
    with replacing(path) as partial, _open_csv(partial, "w") as file:
        file.write(mark)
        csv.writer(file).writerows(rows)
        file.flush()
        os.fsync(file.fileno())  # this is about to be the only copy


def _cell(value: Any) -> Any:
    if isinstance(value, str):  # a spreadsheet would run text that starts like a formula
        return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    return json.dumps(value) if isinstance(value, dict | bool) else value


def _row(cells: list[Any]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue()
