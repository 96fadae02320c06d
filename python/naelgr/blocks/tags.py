"""The stream tags that the blocks read and write."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
import pmt

from ..detection.events import Surroundings
from ..detection.grid import BINS
from ..detection.tagger import Ended
from ..detection.tones import NO_TONES
from ..errors import InputError, in_range, positive
from ..pdw import Time
from ..recordings.fields import PORTRAIT, TAKEN, Fields, from_fields, to_fields
from .faults import reading_input
from .pdus import portrait_fields, portrait_in
from .pmts import Pmt, array_field, chosen_fields, fields_of, symbol, to_pmt

BURST, NEW_BURST, GONE_BURST = map(symbol, ("burst", "new_burst", "gone_burst"))
RX_TIME, RX_RATE, RX_FREQ = map(symbol, ("rx_time", "rx_rate", "rx_freq"))
SOURCE = symbol("source")
ONE_SIDED = symbol("naelgr_one_sided")  # the samples were real, and hold nothing below 0 Hz
STREAM = symbol("naelgr_stream")  # on the tagger's first sample; holds the stream's id
TAGGERS_OWN = STREAM, BURST, NEW_BURST, GONE_BURST

_CUT = "cut"  # the entry of a `gone_burst` tag that only the imager reads


class _Numbers(NamedTuple):
    """How that entry starts. The noise, the blanks and the tones follow."""

    offset: float
    follows: float
    goes_on: float
    tuning: float
    noise_power: float
    lowest: float
    highest: float
    before: float
    after: float
    hides_before: float
    hides_after: float
    blanks: float


class Said(NamedTuple):
    """What the tags of one sample say of the stream."""

    time: Time | None = None
    rate: float | None = None
    tuning: float | None = None
    source: str = ""
    one_sided: bool | None = None


class HeaderClock:
    """Tells a new `rx_time` from one that File Meta Sink did not advance.

    The sink repeats the last time when another tag starts a segment. When a segment is full it
    adds that one's length alone, so the time stays as far behind.
    """

    def __init__(self) -> None:
        self._last: tuple[Time, int] | None = None
        self._is_behind = False

    @property
    def is_set(self) -> bool:
        """Whether any time has come."""
        return self._last is not None

    def is_news(self, time: Time, offset: int, rate: float) -> bool:
        """Call for each tag in turn, with the rate since the last."""
        if self._last and offset > self._last[1]:
            step = seconds_between(self._last[0], time) * rate
            keeps_pace = abs(step - (offset - self._last[1])) < 0.5
            self._is_behind = step == 0 or (self._is_behind and keeps_pace)
        self._last = time, offset
        return not self._is_behind


def seconds_between(earlier: Time, later: Time) -> float:
    """The whole seconds are taken apart first, which keeps the precision."""
    return later[0] - earlier[0] + (later[1] - earlier[1])


def by_sample(tags: Iterable[Any]) -> Iterator[tuple[int, list[Any]]]:
    """Each offset that has tags, in order, with its tags."""
    ordered = sorted(tags, key=lambda tag: tag.offset)
    return ((at, list(group)) for at, group in itertools.groupby(ordered, lambda tag: tag.offset))


def time_value(time: Time) -> Pmt:
    """A time as UHD tags it."""
    whole, fraction = divmod(time[1], 1)
    return pmt.make_tuple(pmt.from_uint64(max(0, time[0] + int(whole))), pmt.from_double(fraction))


def read_time(value: Pmt) -> Time:
    """The time in an `rx_time` tag, as a tuple, a pair or plain seconds."""
    if pmt.is_number(value):
        whole, fraction = divmod(pmt.to_python(value), 1)
    else:
        whole, fraction = pmt.to_python(value)
    return int(whole), in_range("the time's fraction", fraction)


_READERS: tuple[tuple[Pmt, str, Callable[[Pmt], Any]], ...] = (
    (RX_TIME, "time", read_time),
    (RX_RATE, "rate", lambda value: positive("rx_rate", pmt.to_python(value))),
    (RX_FREQ, "tuning", lambda value: in_range("rx_freq", pmt.to_python(value))),
    (SOURCE, "source", pmt.symbol_to_string),
    (ONE_SIDED, "one_sided", pmt.to_bool),
)


def read_said(group: list[Any], surviving: Callable[[str], AbstractContextManager[None]]) -> Said:
    """From the tags of one sample. A bad one costs the others nothing."""
    said = {}
    for tag in group:
        for key, name, read in _READERS:
            if pmt.eq(tag.key, key):
                with surviving("tag"), reading_input():
                    said[name] = read(tag.value)
    return Said(**said)


def read_stream_id(value: Pmt) -> int:
    """The id in a `STREAM` tag."""
    with reading_input():
        return int(pmt.to_python(value))


def read_dictionary(value: Pmt) -> Fields:
    """The entries of another module's burst tag."""
    if not pmt.is_dict(value):
        raise InputError("a burst's tag must hold a dictionary")
    with reading_input():
        return fields_of(value)


def is_ours(value: Pmt) -> bool:
    """Whether a `new_burst` or `gone_burst` tag comes from this module."""
    with reading_input():
        return pmt.is_dict(value) and bool(chosen_fields(value, ["input_rate"]))


def gone_value(mark: Ended) -> Pmt:
    """The value of a `gone_burst` tag."""
    around = mark.surroundings
    numbers = _Numbers(
        mark.offset,
        mark.follows,
        mark.goes_on,
        mark.pdw.stream.tuning,
        around.noise_power,
        *around.guard_band,
        around.before,
        around.after,
        *around.hides,
        len(around.blanks),
    )
    cut = np.concatenate([numbers, around.noise, np.ravel(around.blanks), around.tones.ravel()])
    taken = {} if around.taken is None else {TAKEN: around.taken}
    return to_pmt(to_fields(mark.pdw) | {_CUT: cut} | taken | portrait_fields(around.portrait))


@reading_input()
def read_gone(value: Pmt) -> Ended | None:
    """The mark in a `gone_burst` tag; nothing for a foreign one."""
    cut = array_field(value, _CUT) if pmt.is_dict(value) else None
    if cut is None:
        return None
    head, noise, rest = np.split(cut, np.cumsum([len(_Numbers._fields), BINS]))
    numbers = _Numbers(*head.tolist())
    blanks, tones = np.split(rest, [2 * int(numbers.blanks)])
    around = Surroundings(
        noise.astype(np.float32),
        numbers.noise_power,
        (numbers.lowest, numbers.highest),
        tones.reshape(-1, NO_TONES.shape[1]),
        int(numbers.before),
        int(numbers.after),
        tuple(map(tuple, blanks.astype(int).reshape(-1, 2).tolist())),
        (int(numbers.hides_before), int(numbers.hides_after)),
        array_field(value, TAKEN),
        portrait_in(value),
    )
    pdw = from_fields(fields_of(value, leave_out=(_CUT, TAKEN, PORTRAIT)), tuning=numbers.tuning)
    return Ended(int(numbers.offset), pdw, around, bool(numbers.follows), bool(numbers.goes_on))
