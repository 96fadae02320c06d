"""Walk a WAV file's chunks, whose sizes SDR programs often leave wrong."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from .recording import log

SIGNATURE = re.compile(rb"(?:RIFF|RF64|BW64)....WAVE", re.DOTALL)

_HEADER = struct.Struct("<4sI")
_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")
_WRAP = 1 << 32
_UNSTATED = _WRAP - 1
_LONGEST_TRAILER = (
    1024  # bytes after the samples that may be a tag or padding, and not more samples
)


class Chunk(NamedTuple):
    """`offset` and `size` are those of its body."""

    name: bytes
    offset: int
    size: int

    @property
    def following(self) -> int:
        """Where the next chunk starts."""
        return self.offset + self.size + self.size % 2

    def head(self, file: BinaryIO, most: int) -> bytes:
        """The start of its body."""
        file.seek(self.offset)
        return file.read(min(self.size, most))


def chunks(file: BinaryIO, path: Path) -> Iterator[Chunk]:
    """Each chunk, with the size that it truly has. None if the file is not RIFF."""
    end, long_size, is_first_data = path.stat().st_size, _UNSTATED, True
    at = 12 if SIGNATURE.match(file.read(12)) else end
    while chunk := _chunk_at(file, at):
        if chunk.name == b"ds64":
            long_size = int.from_bytes(chunk.head(file, 16)[8:], "little")
        if chunk.name == b"data" and is_first_data:
            stated = chunk._replace(size=long_size) if chunk.size == _UNSTATED else chunk
            chunk, is_first_data = _mended(file, stated, end, path), False
        if chunk.name == b"data" and chunk.offset + chunk.size > end:
            log.warning("%s is truncated; reading it as far as it goes", path)
        yield chunk._replace(size=min(chunk.size, end - chunk.offset))
        at = min(chunk.following, end)
    if not is_first_data and end - at > _LONGEST_TRAILER:
        log.warning("%s is damaged at byte %d; reading it as far as that", path, at)


def _chunk_at(file: BinaryIO, at: int) -> Chunk | None:
    file.seek(at)
    header = file.read(_HEADER.size)
    if len(header) < _HEADER.size or not _NAME.match(header):
        return None
    name, size = _HEADER.unpack(header)
    return Chunk(name, at + _HEADER.size, size)


def _mended(file: BinaryIO, data: Chunk, end: int, path: Path) -> Chunk:
    """A size wraps at 4 GiB, and stays 0 or stale if the recorder is killed."""
    rest = end - data.offset
    if data.size == _UNSTATED:  # as when it was written to a pipe
        return data._replace(size=rest)
    if data.size >= rest:
        return data
    for size in (data.size, rest - (rest - data.size) % _WRAP):
        if _ends_well(file, data._replace(size=size), end):
            return data._replace(size=size)
    log.warning("%s states %d bytes of samples, but has %d; reading all", path, data.size, rest)
    return data._replace(size=rest)


def _ends_well(file: BinaryIO, data: Chunk, end: int) -> bool:
    """Whether only chunks follow. Samples may look like one by chance, but not like a chain."""
    at = data.following
    while (chunk := _chunk_at(file, at)) and chunk.name != b"data":
        if chunk.offset + chunk.size > end:
            break
        at = chunk.following
    if chunk and chunk.name == b"data":
        return True
    return end - at <= (_LONGEST_TRAILER if data.size else 0)
