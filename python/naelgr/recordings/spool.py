"""JSON objects kept in order on disk, however many there are."""

import errno
import json
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise OSError(errno.EIO, f"the temporary folder cannot be written: {error}") from error


class Spool:
    """A temporary table, sorted by a sample's index. With `unique`, an index keeps its first."""

    def __init__(self, unique: bool = False) -> None:
        # A block is built in one thread, and works in another.
        self._table = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        weakref.finalize(self, self._table.close)
        self._table.execute("CREATE TABLE entries (start INTEGER, text TEXT)")
        self._table.execute(f"CREATE {'UNIQUE' * unique} INDEX by_start ON entries (start)")

    def add(self, start: int, entry: dict[str, Any]) -> None:
        """Take in an object."""
        with _as_os_error():
            row = start, json.dumps(entry)
            self._table.execute("INSERT OR IGNORE INTO entries VALUES (?, ?)", row)

    def __iter__(self) -> Iterator[str]:
        with _as_os_error():
            for (text,) in self._table.execute("SELECT text FROM entries ORDER BY start, rowid"):
                yield text
