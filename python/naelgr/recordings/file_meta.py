"""Files from GNU Radio's File Meta Sink, with the headers inline or beside them.

The headers are serialised PMTs, so this format alone needs GNU Radio.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError
from .raw import Encoding
from .recording import Capture, Recording, log

_HEADER_BYTES = 149
_SIGNATURE = b"\x07\x02\x00\x04strt"  # after the byte that opens the dictionary
_TYPES = {0: "i8", 1: "i16_le", 2: "i32_le", 5: "f32_le", 6: "f64_le"}


def header_file(path: Path) -> Path | None:
    """The file that holds this one's headers, if a File Meta Sink wrote it."""
    for candidate in (path.with_name(path.name + ".hdr"), path):
        if candidate.is_file():
            with candidate.open("rb") as file:
                if file.read(len(_SIGNATURE) + 1)[1:] == _SIGNATURE:
                    return candidate
    return None


def open_file_meta(path: Path, headers: Path, channel: int) -> Recording:
    """A recording whose captures are the file's segments."""
    if path == headers and path.suffix == ".hdr":
        path = path.with_suffix("")
    inline, size = path == headers, path.stat().st_size
    captures: list[Capture] = []
    byte = start = 0
    for header in _headers(headers, inline):
        if header["type"] not in _TYPES:
            raise InputError(f"{path} holds 64-bit integers, which are not radio samples")
        encoding = Encoding("rc"[header["cplx"]] + _TYPES[header["type"]], channel=channel)
        byte += header["strt"] * inline
        stated = header["bytes"]
        if stated > size - byte:
            log.warning("%s is truncated; reading it as far as it goes", path)
        # A sink that was killed never went back to write its last segment's size.
        count = encoding.count(min(stated or size, size - byte), path)
        load = partial(encoding.load, path, byte)
        described = header["rx_rate"], float(header.get("rx_freq", 0.0)), header["rx_time"], True
        if count or not captures:
            captures.append(Capture(start, start + count, load, *described))
        byte, start = byte + stated, start + count
        if byte >= size:
            break
    if not captures:
        raise InputError(f"{headers} is cut off inside its first header")
    plain = None if inline else (path, encoding.datatype)
    return Recording(path, captures, encoding.is_real, files=(headers,), plain=plain)


def _headers(file: Path, inline: bool) -> Iterator[dict[str, Any]]:
    """Each segment's header. Empty ones are left out, but for a last that may be unfinished."""
    import pmt

    with file.open("rb") as stream:
        while len(fixed := stream.read(_HEADER_BYTES)) == _HEADER_BYTES:
            try:
                header = pmt.to_python(pmt.deserialize_str(fixed))
                extra = stream.read(header["strt"] - _HEADER_BYTES)
                if len(extra) < header["strt"] - _HEADER_BYTES:
                    return
                header = ((extra and pmt.to_python(pmt.deserialize_str(extra))) or {}) | header
            except (RuntimeError, ValueError, TypeError, KeyError) as error:
                raise InputError(
                    f"{file} has a damaged header near byte {stream.tell()}"
                ) from error
            stream.seek(header["bytes"] * inline, 1)
            another = stream.peek(len(_SIGNATURE) + 1)[1 : len(_SIGNATURE) + 1]
            if header["bytes"] or not another or not _SIGNATURE.startswith(another):
                yield header
                if not header["bytes"]:
                    return
