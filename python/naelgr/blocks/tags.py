"""The stream tags that the blocks read and write."""

import numpy as np
import pmt

from ..detection.events import Surroundings
from ..detection.tagger import Ended
from ..pdw import Time
from ..recordings.fields import from_fields, to_fields
from .pmts import Pmt, array_field, fields_of, symbol, to_pmt

BURST, NEW_BURST, GONE_BURST = map(symbol, ("burst", "new_burst", "gone_burst"))
RX_TIME, RX_RATE, RX_FREQ = map(symbol, ("rx_time", "rx_rate", "rx_freq"))
SOURCE = symbol("source")
STREAM = symbol("naelgr_stream")  # on the tagger's first sample; holds the stream's id

_CUT = "cut"  # the entry of a `gone_burst` tag that only the imager reads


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
    if not mark.wanted:
        return to_pmt(to_fields(mark.pdw) | {"discarded": True})
    around = mark.surroundings
    numbers = (
        mark.pdw.stream.tuning,
        *around.guard_band,
        around.before,
        around.after,
        mark.follows,
        mark.goes_on,
    )
    cut = np.concatenate(
        [(*numbers, mark.offset, len(around.noise)), around.noise, around.tones.ravel()]
    )
    return to_pmt(to_fields(mark.pdw) | {_CUT: cut})


def read_gone(value: Pmt) -> Ended | None:
    """The mark in a `gone_burst` tag; nothing for a discarded or foreign one."""
    cut = array_field(value, _CUT) if pmt.is_dict(value) else None
    if cut is None:
        return None
    tuning, low, high, before, after, follows, goes_on, offset, bins = cut[:9].tolist()
    noise, tones = cut[9 : 9 + int(bins)].astype(np.float32), cut[9 + int(bins) :].reshape(-1, 5)
    around = Surroundings(noise, (low, high), tones, int(before), int(after))
    pdw = from_fields(fields_of(value, leave_out=(_CUT,)), tuning=tuning)
    return Ended(int(offset), pdw, around, True, bool(follows), bool(goes_on))
