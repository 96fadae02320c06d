"""Read the burst tags of gr-fhss_utils' FFT Burst Tagger, which give only a rough box."""

import math
from typing import NamedTuple

from msgspec.structs import replace

from ..detection.events import LONGEST_BURST
from ..errors import InputError, in_range, positive
from ..pdw import Pdw, Stream
from .pmts import Pmt
from .tags import HeaderClock, Said, read_dictionary

_NEEDED = ("burst_id", "relative_frequency", "center_frequency", "sample_rate")
_REACH = 1.5  # tagged bandwidths on each side: that is measured at the burst's start alone
_LEAST_REACH = 1 / 32  # cycles a sample
_SINGLE_PRECISION = 2.0**-23


class Box(NamedTuple):
    """Where to look for a burst. The record has the tag's own figures."""

    pdw: Pdw
    guard_band: tuple[float, float]


class FhssBursts:
    """Pairs `new_burst` tags with their `gone_burst` tags."""

    def __init__(self) -> None:
        self._open: dict[object, Box] = {}
        self._stream, self._clock = Stream(), HeaderClock()

    def hear(self, said: Said, offset: int) -> None:
        """Take in the radio's tags."""
        if said.time and self._clock.is_news(said.time, offset, self._stream.rate):
            self._stream = replace(self._stream, offset=offset, time=said.time)
        if said.tuning is not None:
            self._stream = replace(self._stream, tuning=said.tuning)
        self._stream = replace(self._stream, source=self._stream.source or said.source)

    def begin(self, value: Pmt, offset: int) -> None:
        """Take in a `new_burst` tag."""
        fields = read_dictionary(value)
        if missing := [name for name in _NEEDED if name not in fields]:
            raise InputError(f"new_burst has no {missing[0]}")
        rate = positive("sample_rate", fields["sample_rate"])
        tuning = in_range("center_frequency", fields["center_frequency"])
        if math.isclose(tuning, self._stream.tuning, rel_tol=_SINGLE_PRECISION):
            tuning = self._stream.tuning
        center = in_range("relative_frequency", fields["relative_frequency"], -0.5, 0.5)
        width = in_range("bandwidth", fields.get("bandwidth", 0), 0) / rate
        burst_id = int(in_range("burst_id", fields["burst_id"], 0, 2**62))
        self._stream = replace(self._stream, rate=rate)
        pdw = Pdw(replace(self._stream, tuning=tuning), offset, 0, center, width, burst_id=burst_id)
        reach = max(_REACH * width, _LEAST_REACH) if width else 1.0
        box = Box(pdw, (max(center - reach, -0.5), min(center + reach, 0.5)))
        for other_id, other in self._open.items():
            box, self._open[other_id] = _clear_of(box, other.pdw), _clear_of(other, pdw)
        self._open[burst_id] = box

    def end(self, value: Pmt, offset: int) -> list[Box]:
        """The burst that a `gone_burst` tag ends, unless it has been given up or was not seen."""
        burst_id = in_range("gone_burst's burst_id", read_dictionary(value).get("burst_id"))
        return [self._close(int(burst_id), offset)] if burst_id in self._open else []

    def overdue(self, offset: int) -> list[Box]:
        """The first part of each burst that has become too long to keep."""
        late = [n for n, box in self._open.items() if offset - box.pdw.start > LONGEST_BURST]
        return [self._close(burst_id, offset) for burst_id in late]

    def _close(self, burst_id: object, offset: int) -> Box:
        pdw, guard_band = self._open.pop(burst_id)
        length = max(1, min(offset - pdw.start, LONGEST_BURST))
        return Box(replace(pdw, length=length, cut_short=length < offset - pdw.start), guard_band)


def _clear_of(box: Box, other: Pdw) -> Box:
    """The box as far as half-way to a burst that is on at the same time, on another frequency."""
    (low, high), apart = box.guard_band, other.center - box.pdw.center
    gap = abs(apart) - (other.bandwidth + box.pdw.bandwidth) / 2
    if gap <= 0:
        return box
    reach = (box.pdw.bandwidth + gap) / 2
    if apart > 0:
        return box._replace(guard_band=(low, min(high, box.pdw.center + reach)))
    return box._replace(guard_band=(max(low, box.pdw.center - reach), high))
