"""A recording's pulses as the columns that the report plots."""

import pickle
import tempfile
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..dsp import decibels
from ..pdw import Pdw

Table = NDArray[Any]

NO_EMITTER = -1
_IN_MEMORY = 1 << 25  # bytes of records, beyond which they go to a temporary file

# Times are in seconds. `middle` and `height` place a box, in cycles a sample.
_COLUMNS = [
    *((name, "<f8") for name in ("time", "frequency")),
    *((name, "<f4") for name in ("length", "middle", "height", "duration", "interval")),
    *((name, "<f4") for name in ("bandwidth", "level", "snr", "confidence")),
    *((name, "<i4") for name in ("burst", "signal", "label", "emitter")),
]
SHOWN = [name for name, _ in _COLUMNS]
_COLUMNS += [("arrival", "<f8"), ("samples", "<i8"), ("kept_at", "<i8")]


class Records:
    """Every record of a report. Which of them are pictured is known only at the end."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115, closed by `close`

    @property
    def end(self) -> int:
        """The place of the next."""
        return self._file.seek(0, 2)

    def add(self, pdw: Pdw) -> None:
        """Keep one more. All come before the first is read."""
        pickle.dump(pdw, self._file)

    def between(self, first: int, after: int) -> Iterator[tuple[int, Pdw]]:
        """Each with its place."""
        self._file.seek(first)
        while (place := self._file.tell()) < after:
            yield place, pickle.load(self._file)

    def close(self) -> None:
        """Forget them."""
        self._file.close()


def table_of(
    records: Iterator[tuple[int, Pdw]], rate: float, labels: list[str], emitters: Mapping[Any, int]
) -> Table:
    """In the order of time, which is counted at the recording's first `rate`.

    `emitters` gives the final id for each that a pulse may have. Any other is a stray's.
    """
    numbers = {label: number for number, label in enumerate(labels)}
    epoch: int | None = None

    def row(place: int, pdw: Pdw) -> tuple[float, ...]:
        nonlocal epoch
        stream, time = pdw.stream, pdw.toa * pdw.stream.rate
        # Counted from the first record's second, since a Unix time has steps of 238 ns.
        seconds, fraction = stream.time_at(time)
        epoch = seconds if epoch is None else epoch
        arrival = seconds - epoch + fraction
        return (
            *(time / rate, pdw.frequency, pdw.length / rate, pdw.center, pdw.bandwidth),
            *(pdw.duration, np.nan, pdw.bandwidth * stream.rate),
            *(decibels(pdw.power), decibels(pdw.snr), pdw.label.confidence if pdw.label else 0),
            *(pdw.burst_id or 0, -1 if pdw.signal_index is None else pdw.signal_index),
            *(numbers[pdw.modulation], emitters.get(pdw.emitter_id, NO_EMITTER)),
            *(np.nan if pdw.is_piece else arrival, pdw.length, place),
        )

    table = np.sort(np.fromiter((row(*each) for each in records), _COLUMNS), order="time")
    order = np.argsort(table["emitter"], kind="stable")
    own = table["emitter"][order]
    follows = (own[1:] == own[:-1]) & (own[1:] != NO_EMITTER)
    table["interval"][order[1:][follows]] = np.diff(table["arrival"][order])[follows]
    return table


def worth_picturing(table: Table) -> Iterator[NDArray[np.intp]]:
    """Rows in rounds of falling worth. A round has one of each group, the largest first."""
    for group, name, sign in (
        ("emitter", "level", -1),
        ("label", "level", -1),
        ("emitter", "confidence", 1),
        ("emitter", "time", 1),
    ):
        order = np.lexsort((sign * table[name], table[group]))
        _, firsts, counts = np.unique(table[group][order], return_index=True, return_counts=True)
        yield order[firsts[np.argsort(-counts, kind="stable")]]
