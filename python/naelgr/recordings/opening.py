"""Open a recording of any supported format."""

import os
from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

from ..errors import InputError, in_range
from .arrays import in_memory, open_mat, open_npy
from .file_meta import header_file, open_file_meta
from .formats import container
from .names import facts_in_name
from .pipes import Pipe, is_pipe
from .raw import open_raw, raw_encoding
from .recording import Capture, Recording
from .sigmf_files import DATA, META, archive_of, members, open_archived, open_sigmf, partner
from .storage import Encoding, encoding_named
from .wav import open_wav

_CONTAINERS = {"wav": open_wav, "npy": open_npy, "mat": open_mat}
_SLOWEST, _HIGHEST = 1e-3, 1e15  # Hz
_LATEST = 2e11  # seconds either side of 1970, within which a time can be written as a date


def open_recording(
    path: str | os.PathLike[str],
    *,
    sample_rate: float | None = None,
    center_frequency: float | None = None,
    format: str | None = None,
    channel: int | None = None,
    invert_spectrum: bool = False,
    may_be_pipe: bool = False,
) -> Recording:
    """The keywords describe a raw file, and override what another says of itself."""
    file, format = Path(path).expanduser(), (format or "").lower()
    if not is_pipe(file):
        recording = _open(file, format, channel)
    elif may_be_pipe:
        recording = _open_pipe(file, format, channel or 0)
    else:
        raise InputError(f"{file} is a pipe, which only `naelgr analyze` reads, as its one input")
    return _described(recording, sample_rate, center_frequency, invert_spectrum)


def open_array(
    samples: ArrayLike,
    *,
    sample_rate: float | None,
    center_frequency: float | None = None,
    channel: int | None = None,
    invert_spectrum: bool = False,
) -> Recording:
    """An array, read as its `.npy` file would be. It is not copied."""
    if sample_rate is None:
        raise InputError("an array needs its sample_rate")
    recording = in_memory(samples, channel)
    return _described(recording, sample_rate, center_frequency, invert_spectrum)


def _described(
    recording: Recording,
    sample_rate: float | None,
    center_frequency: float | None,
    invert_spectrum: bool,
) -> Recording:
    recording.inverted = invert_spectrum
    if not (recording.length or recording.is_live):
        raise InputError(f"{recording.path} holds no samples")
    captures: list[Capture] = []
    for capture in recording.captures:
        if sample_rate is None and not capture.sample_rate:
            raise InputError(
                f"{recording.path} does not state its sample rate; give --rate, or sample_rate"
            )
        rate = capture.sample_rate if sample_rate is None else sample_rate
        tuning = capture.frequency if center_frequency is None else center_frequency
        rate = in_range(f"the sample rate of {recording.path}", rate, _SLOWEST, _HIGHEST)
        tuning = in_range(f"the center_frequency of {recording.path}", tuning, -_HIGHEST, _HIGHEST)
        capture = replace(capture, sample_rate=rate, frequency=tuning)
        if captures and (not capture.has_time or _clock_overridden(recording, sample_rate)):
            last = captures[-1]
            elapsed = (last.end - last.start + capture.lost) / last.sample_rate
            capture = replace(capture, time=(last.time[0], last.time[1] + elapsed))
        in_range(f"a time in {recording.path}", sum(capture.time), -_LATEST, _LATEST)
        captures.append(capture)
    recording.captures = captures
    return recording


def _clock_overridden(recording: Recording, sample_rate: float | None) -> bool:
    """A File Meta Sink works out its times from its rate, so a wrong rate spoils them too."""
    stated = recording.captures[0].sample_rate
    return not recording.metadata and sample_rate not in (None, stated)


def _encoding(format: str) -> Encoding | None:
    encoding = encoding_named(format)
    if format and not encoding:
        raise InputError(
            f"unknown format {format!r}: use cf32, ci16, ci8, cu8, wav or a SigMF datatype"
        )
    return encoding


def _open_pipe(path: Path, format: str, channel: int) -> Pipe:
    if format in _CONTAINERS:
        raise InputError("a pipe must carry bare samples, such as cf32, ci16, ci8 or cu8")
    return Pipe(path, raw_encoding(path, _encoding(format), channel), facts_in_name(path))


def _open(path: Path, format: str, channel: int | None) -> Recording:
    if len(held := members(path)) > 1:
        raise InputError(f"{path} holds {len(held)} recordings; name one, such as {held[0]}")
    path, given = held[0], None if format in _CONTAINERS else _encoding(format)
    if archive := archive_of(path):
        return open_archived(path, archive, given, channel or 0)
    if not path.exists() and path.with_name(path.name + META).is_file():
        path = path.with_name(path.name + META)
    if not path.is_file():
        raise InputError(f"{path} is not a file" if path.exists() else f"{path}: no such file")
    if format in _CONTAINERS:
        return _CONTAINERS[format](path, channel)
    suffix = path.suffix.lower()
    if suffix == META or (suffix == DATA and (not given or partner(path, META).exists())):
        return open_sigmf(path, given, channel or 0)
    if headers := header_file(path):
        return open_file_meta(path, headers, channel or 0)
    if kind := container(path, bool(given)):
        return _CONTAINERS[kind](path, channel)
    return open_raw(path, given, channel or 0)
