"""WAV files: one channel of real samples, or two of I and Q."""

import os
import re
import struct
from datetime import datetime, timezone
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .names import Facts, facts_in_name, is_sound
from .recording import Recording, log
from .riff import chunks
from .storage import Bytes, Encoding, Pieces, Reader, check_channel

_FORMAT = struct.Struct("<HHI6xH")  # coding, channels, rate and bits
_EXTENSIBLE = 0xFFFE
_KINDS = {
    (1, 8): "i8",
    (1, 16): "i16_le",
    (1, 24): "i32_le",
    (1, 32): "i32_le",
    (3, 32): "f32_le",
    (3, 64): "f64_le",
}
_AUXI = struct.Struct("<8H16xI")  # the start as a Windows SYSTEMTIME, the stop, and the tuning
_AUXI_ATTRIBUTE = re.compile(rb'\b(RadioCenterFreq|UTCSeconds)="(\d{1,11})"')
_KIWI_STAMP = struct.Struct("<2xII")  # GPS seconds of the week, and nanoseconds
_LONGEST_HEAD = 1 << 16  # bytes that are read of a chunk that describes the samples
_LONGEST_GAP = 3600  # seconds; a larger step is the GPS clock being set


class _Contents:
    """What one walk through the chunks finds."""

    def __init__(self, path: Path) -> None:
        self.heads: dict[bytes, bytes] = {}
        self.samples = Pieces(path)
        self.gaps: list[tuple[int, float]] = []  # before a byte of the samples, in seconds
        last = step = 0.0
        with path.open("rb") as file:
            for chunk in chunks(file, path):
                if chunk.name == b"data":
                    self.samples.add(chunk.offset, chunk.size)
                elif chunk.name in (b"fmt ", b"auxi"):
                    self.heads.setdefault(chunk.name, chunk.head(file, _LONGEST_HEAD))
                elif chunk.name == b"kiwi" and chunk.size == _KIWI_STAMP.size:
                    seconds, nanoseconds = _KIWI_STAMP.unpack(chunk.head(file, chunk.size))
                    now = seconds + nanoseconds / 1e9
                    if step and 1.5 * step < now - last < _LONGEST_GAP:
                        self.gaps.append((self.samples.size, now - last - step))
                    elif last and now > last:
                        step = now - last
                    last = now


def open_wav(path: Path, channel: int | None) -> Recording:
    """Two channels are I and Q, unless one `channel` is asked for."""
    contents = _Contents(path)
    description = contents.heads.get(b"fmt ", b"").ljust(_FORMAT.size, b"\0")
    coding, channels, rate, bits = _FORMAT.unpack_from(description)
    if coding == _EXTENSIBLE:
        coding = int.from_bytes(description[24:26], "little")
    if (coding, bits) not in _KINDS or not channels or not contents.samples.size:
        return _open_with_libsndfile(path, channel, contents)

    is_real, kind = _is_real(channels, channel), _KINDS[coding, bits]
    encoding = Encoding(f"r{kind}", channels, channel or 0) if is_real else Encoding(f"c{kind}")
    read: Reader = contents.samples
    if bits in (8, 24):
        read = partial(_signed if bits == 8 else _widened, contents.samples)
    frame = channels * bits // 8
    count = contents.samples.size // frame
    whole = _facts(path, contents, rate, is_real).capture(count, partial(encoding.load, read, 0))
    # A KiwiSDR's stamps show the blocks that the network lost.
    gaps = {
        at // frame: round(late * rate) for at, late in contents.gaps if 0 < at // frame < count
    }
    captures = [
        whole.part(*span, gaps.get(span[0], 0))
        for span in zip([0, *gaps], [*gaps, count], strict=True)
    ]
    return Recording(path, captures, is_real)


def _is_real(channels: int, channel: int | None) -> bool:
    check_channel(channel or 0, channels)
    return channels != 2 or channel is not None


def _signed(read: Reader, offset: int, size: int) -> Bytes:
    return read(offset, size) ^ np.uint8(128)


def _widened(read: Reader, offset: int, size: int) -> Bytes:
    """24-bit numbers as 32-bit ones."""
    stored = read(offset // 4 * 3, size // 4 * 3)
    return np.pad(stored[: len(stored) // 3 * 3].reshape(-1, 3), ((0, 0), (1, 0))).ravel()


def _open_with_libsndfile(path: Path, channel: int | None, contents: _Contents) -> Recording:
    """Compressed codings, and other containers such as Wave64."""
    import soundfile

    name = os.fsencode(path)
    try:
        info = soundfile.info(name)
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path} is not a readable WAV file: {error.error_string}") from error
    if not contents.heads and "(should be" in info.extra_info:
        log.warning("%s is truncated; reading its %d whole samples", path, info.frames)
    is_real = _is_real(info.channels, channel)

    def load(first: int, count: int) -> NDArray[Any]:
        try:
            frames, _ = soundfile.read(name, count, first, dtype="float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise InputError(f"{path} cannot be read: {error.error_string}") from error
        return frames[:, channel or 0] if is_real else frames.view(np.complex64)[:, 0]

    facts = _facts(path, contents, info.samplerate, is_real)
    return Recording(path, [facts.capture(info.frames, load)], is_real)


def _facts(path: Path, contents: _Contents, rate: float, is_real: bool) -> Facts:
    """An `auxi` chunk is finer than the name, but its 32 bits cannot hold every tuning."""
    stated = _auxi(contents.heads.get(b"auxi", b""))
    named = facts_in_name(path, wants_time=not stated.time)
    tuning = named.tuning if named.tuning >= 1 << 32 else stated.tuning or named.tuning
    return Facts(rate, 0.0 if is_real or is_sound(path) else tuning, stated.time or named.time)


def _auxi(body: bytes) -> Facts:
    if b"<?xml" in (text := body.replace(b"\0", b"")):  # SDR Console's, often in UTF-16
        stated = {name: int(value) for name, value in _AUXI_ATTRIBUTE.findall(text)}
        seconds = stated.get(b"UTCSeconds")
        return Facts(0, stated.get(b"RadioCenterFreq", 0), (seconds, 0.0) if seconds else None)
    if len(body) < _AUXI.size:
        return Facts()
    year, month, _, day, hour, minute, second, milliseconds, tuning = _AUXI.unpack_from(body)
    try:
        moment = datetime(year, month, day, hour, minute, second, tzinfo=timezone.utc)
    except ValueError:  # left blank
        return Facts(0, tuning)
    return Facts(0, tuning, (int(moment.timestamp()), milliseconds / 1e3))
