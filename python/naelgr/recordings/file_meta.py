"""Files from GNU Radio's File Meta Sink, with the headers inline or beside them.

The headers are serialised PMTs. The few numbers needed are picked out by their keys, because
GNU Radio's own parser allocates whatever a damaged header asks for.
"""

import struct
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..pdw import Time
from .recording import Capture, Recording, log
from .storage import Encoding, Pieces

_HEADER_BYTES = 149
_SIGNATURE = b"\x07\x02\x00\x04strt"  # after the byte that opens the dictionary
_TYPES = {0: "i8", 1: "i16_le", 2: "i32_le", 5: "f32_le", 6: "f64_le"}
_PMT_TRUE = 0
_PMT_LAYOUTS = {3: ">xi", 4: ">xd", 11: ">xQ", 12: ">x4xxQxd", 13: ">xq"}  # 12 is a time's tuple
_LONGEST_EXTRAS = 1 << 24  # bytes of tags that are searched for the tuning


class _Segment(NamedTuple):
    header_size: int
    size: int
    datatype: str
    rate: float
    tuning: float
    time: Time

    def carries_on(self, last: "_Segment", count: int) -> bool:
        """Whether the sink made up its time, from that of a last segment of `count` samples.

        It repeats the time when some other tag starts a segment, and counts on from that stale
        time when a segment is full. Only a time that is neither came from a tag.
        """
        step = (self.time[0] - last.time[0] + self.time[1] - last.time[1]) * last.rate
        return step == 0 or abs(step - count) < 0.01


def header_file(path: Path) -> Path | None:
    """The file that holds this one's headers, if a File Meta Sink wrote it."""
    for candidate in (path.with_name(path.name + ".hdr"), path):
        if candidate.is_file():
            with candidate.open("rb") as file:
                if file.read(len(_SIGNATURE) + 1)[1:] == _SIGNATURE:
                    return candidate
    return None


def open_file_meta(path: Path, headers: Path, channel: int) -> Recording:
    """A recording with a capture for each run of segments that no retune or new time breaks."""
    if path == headers and path.suffix == ".hdr":
        path = path.with_suffix("")
    inline, size = path == headers, path.stat().st_size
    captures: list[Capture] = []
    samples, last = Pieces(path), None
    byte = start = count = 0
    for segment in _segments(headers, inline):
        encoding = Encoding(segment.datatype, channel=channel)
        if last and segment.datatype != last.datatype:
            raise InputError(f"{headers} has a damaged header: the type of its samples changes")
        byte += segment.header_size * inline
        if segment.size > size - byte:
            log.warning("%s is truncated; reading it as far as it goes", path)
        has_time = not (last and segment.carries_on(last, count))
        # A sink that was killed never went back to write its last segment's size.
        count = encoding.count(min(segment.size or size, size - byte), path)
        described = segment.rate, segment.tuning
        if last and not has_time and described == (last.rate, last.tuning):
            captures[-1] = replace(captures[-1], end=start + count)
        elif count or not captures:
            load = partial(encoding.load, samples, samples.size)
            captures.append(Capture(start, start + count, load, *described, segment.time, has_time))
        samples.add(byte, count * encoding.frame_bytes)
        byte, start, last = byte + segment.size, start + count, segment
        if byte >= size:
            break
    if not captures:
        raise InputError(f"{headers} is cut off inside its first header")
    plain = None if inline else (path, encoding.datatype)
    return Recording(path, captures, encoding.is_real, files=(headers, path), plain=plain)


def _segments(file: Path, inline: bool) -> Iterator[_Segment]:
    """Empty ones are left out, but for a last that may be unfinished."""
    end, at = file.stat().st_size, 0
    with file.open("rb") as stream:
        while len(fixed := stream.read(_HEADER_BYTES)) == _HEADER_BYTES:
            try:
                (header_size,) = _numbers(fixed, "strt")
                extras = stream.read(min(max(header_size - _HEADER_BYTES, 0), _LONGEST_EXTRAS))
                if at + header_size > end:
                    return
                segment = _segment(fixed, extras)
            except (ValueError, LookupError, TypeError, struct.error) as error:
                reason = error if isinstance(error, InputError) else "a damaged header"
                raise InputError(f"{file} has {reason} at byte {at}") from error
            at = stream.seek(min(at + header_size + segment.size * inline, end))
            another = stream.read(len(_SIGNATURE) + 1)[1:]
            stream.seek(at)
            if segment.size or not another or not _SIGNATURE.startswith(another):
                yield segment
                if not segment.size:
                    return


def _segment(fixed: bytes, extras: bytes) -> _Segment:
    (header_size,), (size,), (kind,) = (_numbers(fixed, key) for key in ("strt", "bytes", "type"))
    if not (isinstance(size, int) and size >= 0 and header_size >= _HEADER_BYTES):
        raise ValueError
    if kind in (3, 4):
        raise InputError("64-bit integers, which are not radio samples,")
    datatype = "rc"[_value(fixed, "cplx")[0] == _PMT_TRUE] + _TYPES[kind]
    (rate,), (seconds, fraction) = _numbers(fixed, "rx_rate"), _numbers(fixed, "rx_time")
    (tuning,) = _numbers(extras, "rx_freq") if _value(extras, "rx_freq") else (0.0,)
    return _Segment(header_size, size, datatype, rate, tuning, (seconds, fraction))


def _value(dictionary: bytes, key: str) -> bytes:
    """All that follows a key."""
    return dictionary.partition(b"\x07\x02\x00%c%s" % (len(key), key.encode()))[2]


def _numbers(dictionary: bytes, key: str) -> tuple[Any, ...]:
    value = _value(dictionary, key)
    return struct.unpack_from(_PMT_LAYOUTS[value[0]], value)
