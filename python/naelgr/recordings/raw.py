"""Files of bare samples."""

import re
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sigmf.sigmffile import dtype_info

from ..errors import InputError
from .recording import Capture, Recording, log

_DATATYPE = re.compile(r"[cr](?:(?:f32|f64|i32|i16|u32|u16)(?:_le|_be)?|[iu]8(?:_le|_be)?)")
_ALIASES = {
    "cf32_le": ("fc32", "cfile", "complex", "complex64", "c64"),
    "cf64_le": ("fc64",),
    "ci16_le": ("cs16", "sc16", "complex32s"),
    "ci8": ("cs8", "sc8", "complex16s"),
    "cu8": ("uc8", "complex16u"),
}
GQRX_NAME = re.compile(r"gqrx_(\d{8}_\d{6})_(\d+)_(\d+)_fc\b", re.IGNORECASE)


def datatype_named(name: str) -> str | None:
    """The SigMF datatype that a format name or a file extension stands for."""
    name = name.lower().strip().lstrip(".")
    if _DATATYPE.fullmatch(name):
        return name[:3] if "8" in name else name if "_" in name else f"{name}_le"
    return next((datatype for datatype, names in _ALIASES.items() if name in names), None)


@dataclass(frozen=True)
class Encoding:
    """How samples lie in a file."""

    datatype: str
    channels: int = 1
    channel: int = 0
    bits: int | None = None  # that full scale takes, if fewer than the type has

    def __post_init__(self) -> None:
        if not 0 <= self.channel < self.channels:
            last = self.channels - 1
            raise InputError(f"there is no channel {self.channel}: the last channel is {last}")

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

    def load(self, data: Path | bytes, byte: int, first: int, count: int) -> NDArray[Any]:
        """Samples at full scale 1, from data whose first sample is at `byte`."""
        kind = dtype_info(self.datatype)["component_dtype"]
        offset, size = byte + first * self.frame_bytes, count * self.frame_bytes
        if isinstance(data, Path):
            stored = np.fromfile(data, kind, size // kind.itemsize, offset=offset)
        else:
            stored = np.frombuffer(bytearray(data[offset : offset + size]), kind)
        parts = 1 if self.is_real else 2
        stored = stored[: len(stored) - len(stored) % (parts * self.channels)]
        values = np.ascontiguousarray(
            stored.reshape(-1, self.channels, parts)[:, self.channel], "f4"
        )
        if kind.kind != "f":
            full_scale = np.float32(2.0 ** ((self.bits or 8 * kind.itemsize) - 1))
            values /= full_scale
            if kind.kind == "u":
                values -= 1 - np.float32(0.5) / full_scale
        return (values if self.is_real else values.view(np.complex64))[:, 0]


def open_raw(path: Path, datatype: str | None, channel: int) -> Recording:
    """A raw file, with whatever its name tells."""
    gqrx = GQRX_NAME.search(path.name)
    datatype = datatype or datatype_named(path.suffix) or ("cf32_le" if gqrx else None)
    if not datatype:
        raise InputError(
            f"{path}: its name does not tell its format; give --format cf32, ci16, ci8 or cu8"
        )
    encoding = Encoding(datatype, channel=channel)
    count = encoding.count(path.stat().st_size, path)
    described: tuple[Any, ...] = (0.0,)
    if gqrx:
        began = datetime.strptime(gqrx[1], "%Y%m%d_%H%M%S").replace(tzinfo=timezone.utc)
        described = float(gqrx[3]), float(gqrx[2]), (int(began.timestamp()), 0.0), True
    capture = Capture(0, count, lambda *span: encoding.load(path, 0, *span), *described)
    return Recording(path, [capture], encoding.is_real, plain=(path, datatype))
