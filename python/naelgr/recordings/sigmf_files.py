"""SigMF recordings: a pair of files, or an archive."""

import json
import tarfile
import zipfile
from datetime import timezone
from functools import partial
from pathlib import Path
from typing import Any

import dateutil.parser
import jsonschema
import sigmf

from ..errors import InputError
from .raw import Encoding, datatype_named
from .recording import Capture, Recording, log

ARCHIVE_ENDINGS = (".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip")
META, DATA = ".sigmf-meta", ".sigmf-data"


def partner(path: Path, suffix: str) -> Path:
    """The other file of a pair, in the same letter case."""
    return path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)


def open_sigmf(path: Path, datatype: str | None, channel: int) -> Recording:
    """A recording by the name of either of its files, or of its archive."""
    try:
        if path.name.lower().endswith(ARCHIVE_ENDINGS):
            archive = sigmf.archivereader.SigMFArchiveReader(path, skip_checksum=True).sigmffile
            data = path if archive.data_buffer is None else archive.data_buffer.getvalue()
            span = archive.data_offset, archive.data_size_bytes
            return _recording(path, archive.ordered_metadata(), data, *span, datatype, channel)
        meta = partner(path, META)
        if not meta.is_file():
            raise InputError(f"its metadata file {meta} is missing; or give --format and --rate")
        metadata = json.loads(meta.read_bytes())
        named = metadata["global"].get("core:dataset")
        data = meta.with_name(Path(named).name) if named else partner(path, DATA)
        if not data.is_file():
            raise InputError(f"its data file {data} is missing")
        recording = _recording(path, metadata, data, 0, data.stat().st_size, datatype, channel)
        recording.files = meta, data
        return recording
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except KeyError as error:
        raise InputError(f"{path}: the SigMF metadata lacks {error}") from error
    except jsonschema.ValidationError as error:
        raise InputError(f"{path} is not valid SigMF: {error.message}") from error
    except (
        ValueError,
        TypeError,
        AttributeError,
        OverflowError,
        EOFError,
        tarfile.TarError,
        zipfile.BadZipFile,
        sigmf.error.SigMFError,
    ) as error:
        raise InputError(f"{path} is not valid SigMF: {error}") from error


def _recording(
    path: Path,
    metadata: dict[str, Any],
    data: Path | bytes,
    byte: int,
    size: int,
    datatype: str | None,
    channel: int,
) -> Recording:
    header = metadata["global"]
    datatype = datatype or datatype_named(header["core:datatype"])
    if not datatype:
        raise InputError(f"{header['core:datatype']!r} is not a SigMF datatype")
    channels = int(header.get("core:num_channels", 1))
    bits = header.get("sdrangel:rx_bits") if datatype.startswith("ci32") else None
    encoding = Encoding(datatype, channels, channel, bits)
    entries = metadata.get("captures") or [{}]
    padding = int(header.get("core:trailing_bytes", 0))
    padding += sum(int(entry.get("core:header_bytes", 0)) for entry in entries)
    length = encoding.count(size - padding, path)

    starts = _starts(entries, int(header.get("core:offset", 0)))
    if starts[-1] > length or starts[-1] + int(entries[-1].get("core:length", 0)) > length:
        log.warning(
            "%s is truncated: its metadata describes more than its %d samples", path, length
        )
    captures: list[Capture] = []
    frequency, first_index = 0.0, None
    for entry, start, end in zip(entries, starts, [*starts[1:], length], strict=True):
        byte += int(entry.get("core:header_bytes", 0))
        rate = float(entry.get("sdrangel:sample_rate") or header.get("core:sample_rate") or 0)
        frequency = float(entry.get("core:frequency", frequency))
        # Samples lost before a capture show as a jump in its index in the original stream.
        lost_so_far = int(entry.get("core:global_index", start + (first_index or 0))) - start
        lost, first_index = 0 if first_index is None else lost_so_far - first_index, lost_so_far
        load = partial(encoding.load, data, byte + start * encoding.frame_bytes)
        capture = Capture(start, min(end, length), load, rate, frequency, *_time(entry), lost)
        if start < capture.end or (not captures and end >= length):
            captures.append(capture)
    is_plain = isinstance(data, Path) and data != path.with_suffix(".sigmf") and not padding
    plain = (data, datatype) if is_plain and isinstance(data, Path) and channels == 1 else None
    return Recording(path, captures, encoding.is_real, plain=plain, metadata=metadata)


def _starts(entries: list[dict[str, Any]], first_index: int) -> list[int]:
    """SDRangel leaves out a start of 0, and gives lengths. The first capture starts the file."""
    starts, following = [], 0
    for entry in entries:
        start = int(entry.get("core:sample_start", following + first_index)) - first_index
        following = start + int(entry.get("core:length", 0))
        starts.append(max(start, 0))
    if starts != sorted(starts):
        raise InputError("its captures are not in the order of their core:sample_start")
    return [0, *starts[1:]]


def _time(entry: dict[str, Any]) -> tuple[tuple[int, float], bool]:
    text = entry.get("core:datetime")
    if not text:
        return (0, 0.0), False
    try:
        moment = dateutil.parser.isoparse(text)
    except ValueError as error:
        raise InputError(f"core:datetime {text!r} is not an ISO 8601 time") from error
    whole = moment.replace(microsecond=0, tzinfo=moment.tzinfo or timezone.utc)
    return (int(whole.timestamp()), moment.microsecond / 1e6), True
