"""Write records as JSON Lines, CSV or readable lines."""

import csv
import io
import json
import os
from collections.abc import Callable
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..families.registry import registry
from ..units import NO_UNIT, megahertz, with_prefix
from .fields import PDU_ONLY, RECORD_FIELDS, Fields

_MEASURES: dict[str, Callable[[float], str]] = {
    "center_frequency": lambda value: f"{megahertz(value):>16} ",
    "bandwidth": lambda value: f"{with_prefix(value, 'Hz'):>9} wide ",
    "duration": lambda value: f"{with_prefix(value, 's'):>8} ",
    "snr_db": lambda value: f"SNR {value:5.1f} dB ",
}
_YEAR_2001 = 1e9  # earlier times count from the start of a recording or of a radio's clock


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
    cells = [f"{_clock(fields['start_time'])} "] if "start_time" in fields else []
    cells += [label, *(show(fields[name]) for name, show in _MEASURES.items() if name in fields)]
    notes = [
        f"{name}={_shown(name, value)}" for name, value in (fields.get("parameters") or {}).items()
    ]
    notes += ["ARN"] * bool(fields.get("arn_ran")) + ["cut short"] * bool(fields.get("cut_short"))
    return " ".join([*cells, "  ".join(notes)]).rstrip()


def _clock(time: float) -> str:
    if _YEAR_2001 < time < 1e11:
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
            self._append("\n")  # leave a torn last record on a line of its own

    def write(self, fields: Fields) -> None:
        """Add a record."""
        self._append(json_line(fields) + "\n")

    def flush(self) -> None:
        """Nothing is ever held back."""

    def close(self) -> None:
        """Close the file."""
        self._file.close()

    def _append(self, text: str) -> None:
        data, written = text.encode(), 0
        try:
            while written < len(data):
                written += self._file.write(data[written:])
        except OSError as error:
            if written:
                self._file.truncate(self._file.tell() - written)
            raise OSError(error.errno, error.strerror, str(self.path)) from error


class CsvLog(LineLog):
    """A CSV file, added to. `parameters` is one cell of JSON."""

    def __init__(self, path: Path, replace: bool = False) -> None:
        super().__init__(path, replace)
        header = _row(list(RECORD_FIELDS))
        if self._is_new:
            self._append(header)
        elif header.strip().encode() not in os.pread(self._file.fileno(), 1000, 0).splitlines()[0]:
            self.close()
            raise InputError(f"{path} has other columns, so records cannot be added to it")

    def write(self, fields: Fields) -> None:
        self._append(_row([_cell(fields.get(name, "")) for name in RECORD_FIELDS]))


def _cell(value: Any) -> Any:
    if isinstance(value, str):  # a spreadsheet would run text that starts like a formula
        return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    return json.dumps(value) if isinstance(value, dict | bool) else value


def _row(cells: list[Any]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue()
