"""The stream tags that the blocks read and write."""

from typing import NamedTuple

import numpy as np
import pmt

from ..detection.events import Surroundings
from ..detection.grid import BINS
from ..detection.tagger import Ended
from ..detection.tones import NO_TONES
from ..pdw import Time
from ..recordings.fields import from_fields, to_fields
from .pmts import Pmt, array_field, fields_of, symbol, to_pmt

BURST, NEW_BURST, GONE_BURST = map(symbol, ("burst", "new_burst", "gone_burst"))
RX_TIME, RX_RATE, RX_FREQ = map(symbol, ("rx_time", "rx_rate", "rx_freq"))
SOURCE = symbol("source")
STREAM = symbol("naelgr_stream")  # on the tagger's first sample; holds the stream's id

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
    return int(whole), float(fraction)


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
    return to_pmt(to_fields(mark.pdw) | {_CUT: cut})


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
    )
    pdw = from_fields(fields_of(value, leave_out=(_CUT,)), tuning=numbers.tuning)
    return Ended(int(numbers.offset), pdw, around, bool(numbers.follows), bool(numbers.goes_on))
