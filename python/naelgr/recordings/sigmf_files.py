"""SigMF recordings: a pair of files, an archive of such pairs, or a collection that names them."""

import os
import posixpath
from dataclasses import replace
from datetime import timezone
from functools import partial
from pathlib import Path, PurePosixPath

import dateutil.parser

from ..errors import InputError, about
from ..pdw import Time
from ..text import as_file_name, as_unicode
from .archives import Archive
from .recording import Capture, Recording, log
from .sigmf_metadata import Section, decode, read_metadata
from .storage import Encoding, Reader, encoding_named, file_reader

ARCHIVE_ENDINGS = (".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip")
META, DATA, COLLECTION = ".sigmf-meta", ".sigmf-data", ".sigmf-collection"


def partner(path: Path, suffix: str) -> Path:
    """The other file of a pair, in the same letter case."""
    return path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)


def archive_of(path: Path) -> Path | None:
    """The archive that `path` is, or lies in."""
    named = (each for each in (path, *path.parents) if each.name.lower().endswith(ARCHIVE_ENDINGS))
    return next(filter(Path.is_file, named), None)


def members(path: Path) -> list[Path]:
    """The recordings of a collection, or of an archive of several. Any other file is its own."""
    if path.suffix.lower() == COLLECTION and path.is_file():
        with about(path):
            return [path.parent / as_file_name(name) for name in _streams(path)]
    if archive_of(path) == path and len(names := _metas(Archive(path))) > 1:
        return [path / as_file_name(name) for name in names]
    return [path]


def _streams(collection: Path) -> list[str]:
    """Each is an object with a name, or in SigMF's older form a name and a hash."""
    try:
        streams = decode(collection.read_bytes())["collection"]["core:streams"]
        names = [each["name"] if isinstance(each, dict) else each[0] for each in streams]
        metas = [name.removesuffix(META) + META for name in names]
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError("it is not a SigMF collection with names in core:streams") from error
    if not metas:
        raise InputError("the collection names no recordings")
    return metas


def _metas(archive: Archive) -> list[str]:
    """macOS adds a hidden twin of each file."""
    paths = map(PurePosixPath, archive.spans)
    return [str(p) for p in paths if p.suffix.lower() == META and not p.name.startswith("._")]


def open_sigmf(path: Path, given: Encoding | None, channel: int) -> Recording:
    """A recording by the name of either of its files."""
    with about(path):
        meta = partner(path, META)
        if not meta.is_file():
            raise InputError(f"its metadata file {meta} is missing; or give --format and --rate")
        metadata = read_metadata(meta.read_bytes())
        named = _dataset(metadata)
        data = meta.parent / as_file_name(named) if named else partner(path, DATA)
        if not os.path.isfile(data):  # noqa: PTH113, which also takes a name that is too long
            raise InputError(f"its data file {data} is missing")
        encoding = _encoding(metadata["global"], given, channel)
        captures = _captures(path, metadata, encoding, file_reader(data), 0, data.stat().st_size)
    is_plain = encoding.channels == 1 and not _padding(metadata) and not (given and given.bits)
    plain = (data, encoding.datatype) if is_plain else None
    return Recording(
        path, captures, encoding.is_real, files=(meta, data), plain=plain, metadata=metadata
    )


def open_archived(path: Path, file: Path, given: Encoding | None, channel: int) -> Recording:
    """The recording at `path` in an archive, or its only one if `path` is the archive itself."""
    archive = Archive(file)
    with about(path):
        names = _metas(archive)
        if path != file:
            wanted = as_unicode(str(path.relative_to(file)))
            names = [name for name in names if wanted in (as_unicode(name), name[: -len(META)])]
        if not names:
            raise InputError(f"there is no {'such ' * (path != file)}{META} file in the archive")
        metadata = read_metadata(archive(*archive.spans[names[0]]).tobytes())
        folder, named = posixpath.dirname(names[0]), _dataset(metadata)
        choices = [posixpath.join(folder, named)] * bool(named)
        choices.append(str(partner(Path(names[0]), DATA)))
        if len(_metas(archive)) == 1:  # then its data may have any name
            choices += [name for name in archive.spans if name.endswith(DATA)]
        data = next((name for name in choices if name in archive.spans), None)
        if data is None:
            raise InputError(f"its data file {choices[0]} is missing")
        encoding = _encoding(metadata["global"], given, channel)
        captures = _captures(path, metadata, encoding, archive, *archive.spans[data])
    return Recording(path, captures, encoding.is_real, files=(file,), metadata=metadata)


def _dataset(metadata: Section) -> str:
    return PurePosixPath(str(metadata["global"].get("core:dataset") or "")).name


def _encoding(header: Section, given: Encoding | None, channel: int) -> Encoding:
    if not given and "core:datatype" not in header:
        raise InputError("the SigMF metadata lacks 'core:datatype'")
    encoding = given or encoding_named(str(header["core:datatype"]))
    if not encoding:
        raise InputError(f"{header['core:datatype']!r} is not a SigMF datatype")
    bits = header.get("sdrangel:rx_bits") if encoding.datatype.startswith("ci32") else encoding.bits
    return replace(
        encoding, channels=header.get("core:num_channels", 1), channel=channel, bits=bits
    )


def _padding(metadata: Section) -> int:
    headers = sum(entry.get("core:header_bytes", 0) for entry in metadata["captures"])
    return headers + metadata["global"].get("core:trailing_bytes", 0)


def _captures(
    path: Path, metadata: Section, encoding: Encoding, read: Reader, byte: int, size: int
) -> list[Capture]:
    """Those of a dataset of `size` bytes, which starts at `byte`."""
    header, entries = metadata["global"], metadata["captures"] or [{}]
    length = encoding.count(size - _padding(metadata), path)
    starts = _starts(entries, header.get("core:offset", 0))
    if starts[-1] + entries[-1].get("core:length", 0) > length:
        log.warning(
            "%s is truncated: its metadata describes more than its %d samples", path, length
        )
    captures: list[Capture] = []
    frequency, first_index = 0.0, None
    for entry, start, end in zip(entries, starts, [*starts[1:], length], strict=True):
        byte += entry.get("core:header_bytes", 0)
        rate = entry.get("sdrangel:sample_rate") or header.get("core:sample_rate") or 0.0
        frequency = entry.get("core:frequency", frequency)
        # Samples lost before a capture show as a jump in its index in the original stream.
        lost_so_far = entry.get("core:global_index", start + (first_index or 0)) - start
        lost, first_index = 0 if first_index is None else lost_so_far - first_index, lost_so_far
        load = partial(encoding.load, read, byte + start * encoding.frame_bytes)
        capture = Capture(start, min(end, length), load, rate, frequency, *_time(entry), lost)
        if start < capture.end or (not captures and end >= length):
            captures.append(capture)
    return captures


def _starts(entries: list[Section], first_index: int) -> list[int]:
    """SDRangel leaves out a start of 0, and gives lengths. The first capture starts the file."""
    starts, following = [], 0
    for entry in entries:
        start = entry.get("core:sample_start", following + first_index) - first_index
        following = start + entry.get("core:length", 0)
        starts.append(max(start, 0))
    if starts != sorted(starts):
        raise InputError("its captures are not in the order of their core:sample_start")
    return [0, *starts[1:]]


def _time(entry: Section) -> tuple[Time, bool]:
    text = entry.get("core:datetime")
    if not text:
        return (0, 0.0), False
    try:
        moment = dateutil.parser.isoparse(text.strip())
        whole = moment.replace(microsecond=0, tzinfo=moment.tzinfo or timezone.utc)
        return (int(whole.timestamp()), moment.microsecond / 1e6), True
    except (ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"core:datetime {text!r} is not an ISO 8601 time") from error
