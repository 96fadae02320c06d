"""Where samples' bytes lie, and how they are encoded."""

import bisect
import re
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sigmf.sigmffile import dtype_info

from ..errors import InputError
from .recording import log

Bytes = NDArray[np.uint8]
Reader = Callable[[int, int], Bytes]  # from an offset and a size; fewer at the end

_DATATYPE = re.compile(r"[cr](?:(?:f32|f64|i32|i16|u32|u16)(?:_le|_be)?|[iu]8(?:_le|_be)?)")
_ALIASES = {
    "cf32_le": ("fc32", "cfile", "complex", "complex64", "c64"),
    "cf64_le": ("fc64",),
    "ci32_le": ("cs32", "sc32"),
    "ci16_le": ("cs16", "sc16", "c16", "complex32s"),
    "ci8": ("cs8", "sc8", "c8", "complex16s"),
    "cu8": ("uc8", "complex16u"),
}


def file_reader(path: Path) -> Reader:
    """It keeps no file open, as a folder may hold thousands."""
    return lambda offset, size: np.fromfile(path, np.uint8, size, offset=offset)


class Pieces:
    """Scattered spans of a file, read as if they were joined."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offsets, self._starts = array("q"), array("q", [0])

    @property
    def size(self) -> int:
        """In bytes."""
        return self._starts[-1]

    def add(self, offset: int, size: int) -> None:
        """Join on a span."""
        self._offsets.append(offset)
        self._starts.append(self.size + size)

    def __call__(self, offset: int, size: int) -> Bytes:
        joined, filled = np.empty(max(min(size, self.size - offset), 0), np.uint8), 0
        with self._path.open("rb") as file:
            while filled < len(joined):
                at = offset + filled
                index = bisect.bisect_right(self._starts, at) - 1
                file.seek(self._offsets[index] + at - self._starts[index])
                count = file.readinto(joined[filled : self._starts[index + 1] - offset].data)
                if not count:
                    break
                filled += count
        return joined[:filled]


def at_full_scale(stored: NDArray[Any], bits: int | None = None) -> NDArray[np.float32]:
    """Real numbers of any type as single precision, with an integer's range as -1 to 1."""
    with np.errstate(over="ignore", invalid="ignore"):  # what is not finite is blanked later
        values = np.ascontiguousarray(stored, np.float32)
    if stored.dtype.kind != "f":
        full_scale = np.float32(2.0 ** ((bits or 8 * stored.itemsize) - 1))
        values /= full_scale
        if stored.dtype.kind == "u":
            values -= 1 - np.float32(0.5) / full_scale
    return values


@dataclass(frozen=True)
class Encoding:
    """How samples lie in a file. `datatype` is SigMF's."""

    datatype: str
    channels: int = 1
    channel: int = 0
    bits: int | None = None  # that full scale takes, if fewer than the type has

    def __post_init__(self) -> None:
        check_channel(self.channel, self.channels)

    @property
    def is_real(self) -> bool:
        """Whether a sample is one number."""
        return self.datatype.startswith("r")

    @property
    def frame_bytes(self) -> int:
        """The size of one sample of every channel."""
        return int(dtype_info(self.datatype)["sample_size"]) * self.channels

    def count(self, size: int, file: Path) -> int:
        """How many whole samples `size` bytes hold."""
        count, spare = divmod(max(size, 0), self.frame_bytes)
        if spare:
            log.warning("%s is truncated in mid-sample; reading its %d whole samples", file, count)
        return count

    def load(self, read: Reader, byte: int, first: int, count: int) -> NDArray[Any]:
        """Samples at full scale 1, from data whose first sample is at `byte`."""
        frame = self.frame_bytes
        data = read(byte + first * frame, count * frame)
        stored = data[: len(data) // frame * frame].view(
            dtype_info(self.datatype)["component_dtype"]
        )
        frames = stored.reshape(-1, self.channels, 1 if self.is_real else 2)
        values = at_full_scale(frames[:, self.channel], self.bits)
        return (values if self.is_real else values.view(np.complex64))[:, 0]


def check_channel(channel: int, channels: int) -> None:
    """Refuse a channel that the file does not have."""
    if not 0 <= channel < channels:
        raise InputError(f"there is no channel {channel}: the last channel is {channels - 1}")


def encoding_named(name: str) -> Encoding | None:
    """What a format's name or a file's extension stands for."""
    name = name.lower().strip().lstrip(".")
    if name == "sc16q11":  # the bladeRF's
        return Encoding("ci16_le", bits=12)
    if _DATATYPE.fullmatch(name):
        return Encoding(name[:3] if "8" in name else name if "_" in name else f"{name}_le")
    return next((Encoding(kind) for kind, names in _ALIASES.items() if name in names), None)
