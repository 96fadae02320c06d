"""The files inside a tar or zip archive, read in place or from an unpacked copy on disk."""

import contextlib
import functools
import gzip
import lzma
import os
import posixpath
import shutil
import tarfile
import tempfile
import weakref
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..errors import InputError
from ..files import NO_ROOM
from .recording import log
from .storage import Bytes

_COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7": lzma.open}
_DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    lzma.LZMAError,
    zlib.error,
    EOFError,
    RuntimeError,  # a password, or a compression that Python lacks
    ValueError,
)
_COPY_BYTES = 1 << 20

Spans = dict[str, tuple[int, int]]  # each file's offset and size


class _Unpacked:
    """One uncompressed file that holds every member."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            start = file.read(2)
        is_zip = start == b"PK" and zipfile.is_zipfile(path)
        is_copy = is_zip or start in _COMPRESSIONS
        self.file: IO[bytes] = tempfile.TemporaryFile() if is_copy else path.open("rb")  # noqa: SIM115
        weakref.finalize(self, _close, self.file)
        try:
            if start in _COMPRESSIONS:
                _decompress(path, _COMPRESSIONS[start], self.file)
            spans = _unzip(path, self.file) if is_zip else _list_tar(path, self.file)
        except _DAMAGE as error:
            raise InputError(f"{path} is not valid SigMF: {error}") from error
        except OSError as error:
            if error.errno not in NO_ROOM:  # such as a seek to where a damaged index points
                raise InputError(f"{path} cannot be unpacked: {error}") from error
            advice = f"while unpacking it in {tempfile.gettempdir()}; set TMPDIR"
            raise OSError(error.errno, f"{error.strerror}, {advice}", str(path)) from error
        self.spans = {posixpath.normpath(name).lstrip("/"): span for name, span in spans.items()}


def _close(file: IO[bytes]) -> None:
    with contextlib.suppress(OSError):  # a full disk, which was reported
        file.close()


def _decompress(path: Path, opener: Any, copy: IO[bytes]) -> None:
    with opener(path) as source, contextlib.suppress(EOFError):  # the listing tells of a cut
        while data := source.read1(_COPY_BYTES):
            copy.write(data)


def _unzip(path: Path, copy: IO[bytes]) -> Spans:
    spans = {}
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            offset = copy.tell()
            with archive.open(member) as source:
                shutil.copyfileobj(source, copy, _COPY_BYTES)
            spans[member.filename] = offset, copy.tell() - offset
    copy.flush()
    return spans


def _list_tar(path: Path, file: IO[bytes]) -> Spans:
    spans, end = {}, file.seek(0, os.SEEK_END)
    file.seek(0)
    with tarfile.open(fileobj=file, mode="r:", encoding="utf-8") as archive:
        for member in archive:
            if member.issparse():
                raise InputError(f"{member.name} is stored sparse; unpack the archive")
            if member.isfile():
                spans[member.name] = member.offset_data, min(member.size, end - member.offset_data)
            if member.offset_data + member.size > end:
                log.warning("%s is truncated; reading it as far as it goes", path)
                break
    return spans


@functools.lru_cache(maxsize=1)  # so that a folder of archives takes the room of one or two
def _unpacked(path: Path, version: tuple[int, ...]) -> _Unpacked:
    return _Unpacked(path)


class Archive:
    """Reads as one file, in which `spans` places each member."""

    def __init__(self, path: Path) -> None:
        status = path.stat()
        self.path, self._version = path, (status.st_ino, status.st_size, status.st_mtime_ns)
        self.spans = _unpacked(path, self._version).spans

    def __call__(self, offset: int, size: int) -> Bytes:
        unpacked = _unpacked(self.path, self._version)
        return np.frombuffer(bytearray(os.pread(unpacked.file.fileno(), size, offset)), np.uint8)
