"""Open a recording of any supported format."""

import os
from dataclasses import replace
from pathlib import Path

from ..errors import InputError, in_range, positive
from .file_meta import header_file, open_file_meta
from .raw import datatype_named, open_raw
from .recording import Capture, Recording
from .sigmf_files import ARCHIVE_ENDINGS, DATA, META, open_sigmf, partner

WAV_ENDINGS = (".wav", ".wave", ".rf64", ".w64")


def open_recording(
    path: str | os.PathLike[str],
    *,
    sample_rate: float | None = None,
    center_frequency: float | None = None,
    format: str | None = None,
    channel: int | None = None,
    invert_spectrum: bool = False,
) -> Recording:
    """The keywords describe a raw file, and override what another says of itself."""
    recording = _open(Path(path).expanduser(), format, channel)
    recording.inverted = invert_spectrum
    if not recording.length:
        raise InputError(f"{recording.path} holds no samples")
    captures: list[Capture] = []
    for capture in recording.captures:
        if sample_rate is None and not capture.sample_rate:
            raise InputError(f"{recording.path} does not state its sample rate; give --rate")
        rate = capture.sample_rate if sample_rate is None else sample_rate
        tuning = capture.frequency if center_frequency is None else center_frequency
        rate = positive(f"the sample rate of {recording.path}", rate)
        capture = replace(capture, sample_rate=rate, frequency=in_range("center_frequency", tuning))
        if captures and (not capture.has_time or _clock_overridden(recording, sample_rate)):
            last = captures[-1]
            elapsed = (last.end - last.start + capture.lost) / last.sample_rate
            capture = replace(capture, time=(last.time[0], last.time[1] + elapsed))
        captures.append(capture)
    recording.captures = captures
    return recording


def _clock_overridden(recording: Recording, sample_rate: float | None) -> bool:
    """A File Meta Sink works out its times from its rate, so a wrong rate spoils them too."""
    stated = recording.captures[0].sample_rate
    return not recording.metadata and sample_rate not in (None, stated)


def _open(path: Path, format: str | None, channel: int | None) -> Recording:
    if not path.exists() and path.with_name(path.name + META).is_file():
        path = path.with_name(path.name + META)
    if not path.is_file():
        raise InputError(f"{path} is not a file" if path.exists() else f"{path}: no such file")
    name, format = path.name.lower(), (format or "").lower()
    if format == "wav" or (not format and name.endswith(WAV_ENDINGS)):
        from .wav import open_wav

        return open_wav(path, channel)
    datatype = datatype_named(format) if format else None
    if format and not datatype:
        raise InputError(
            f"unknown format {format!r}: use cf32, ci16, ci8, cu8, wav or a SigMF datatype"
        )
    bare_data = name.endswith(DATA) and datatype and not partner(path, META).exists()
    if name.endswith((META, DATA, *ARCHIVE_ENDINGS)) and not bare_data:
        return open_sigmf(path, datatype, channel or 0)
    if headers := header_file(path):
        return open_file_meta(path, headers, channel or 0)
    return open_raw(path, datatype, channel or 0)
