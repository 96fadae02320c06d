"""Between a burst's typed record and the dictionary of its PDU."""

from collections.abc import Sequence

import numpy as np

from ..continuous.steady import Kind, Portrait
from ..errors import InputError, positive
from ..imaging.window import checked_samples
from ..pdw import Pdw, Stream
from ..recordings.fields import (
    PIECE,
    PORTRAIT,
    PORTRAIT_NOTES,
    RECORD_FIELDS,
    RUNNERS_UP,
    STREAM_ID,
    Fields,
    from_fields,
    to_fields,
)
from .faults import reading_input
from .pmts import Pmt, array_field, chosen_fields, recalled_pdw, to_pmt, to_record, with_fields

NO_SAMPLES = to_pmt(np.empty(0, np.complex64))  # the vector of a dropped burst

_READ = (*RECORD_FIELDS, PIECE, STREAM_ID, RUNNERS_UP)


def meta_of(pdw: Pdw, others: Fields) -> Pmt:
    """The dictionary of a new PDU."""
    return to_record(to_fields(pdw) | others, pdw)


def pdw_of(meta: Pmt, sample_rate: float | None = None, required: Sequence[str] = ()) -> Pdw:
    """A PDU's record. `sample_rate` is assumed for one that does not state its own."""
    if pdw := recalled_pdw(meta):
        return pdw
    with reading_input():
        fields = chosen_fields(meta, _READ)
        if missing := [name for name in required if name not in fields]:
            raise InputError(f"it has no {missing[0]}")
        return from_fields(fields, sample_rate)


def own_stream(pdw: Pdw) -> Stream:
    """A PDU's samples as an input of their own, placed by what little its record says."""
    rate = pdw.stream.rate / (pdw.decimation or 1)
    return Stream(rate, pdw.frequency, pdw.start, pdw.stream.time_at(pdw.start), pdw.stream.source)


def changed(meta: Pmt, was: Pdw | None, pdw: Pdw) -> Pmt:
    """The dictionary with what has changed in its record. Other blocks' entries stay."""
    known = to_fields(was) if was else {}
    news = {name: value for name, value in to_fields(pdw).items() if known.get(name) != value}
    return with_fields(meta, news, pdw) if news else meta


def portrait_fields(portrait: Portrait | None) -> Fields:
    """The entries of a dictionary that hold a portrait."""
    if portrait is None:
        return {}
    return {PORTRAIT: portrait.samples, PORTRAIT_NOTES: np.array(portrait[1:], float)}


def portrait_in(meta: Pmt) -> Portrait | None:
    """From the dictionary of a PDU or a tag."""
    samples, notes = (array_field(meta, name) for name in (PORTRAIT, PORTRAIT_NOTES))
    if samples is None or notes is None:
        return None
    with reading_input():
        noise, step, kind = notes.tolist()
        numbers = positive("a portrait's noise", noise), positive("its step", step), Kind(kind)
    return Portrait(checked_samples(samples), *numbers)
