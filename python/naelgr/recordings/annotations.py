"""Write records as SigMF annotations, in a new meta file beside a link to the samples."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import sigmf

from .. import __version__
from ..dsp import Samples
from ..errors import InputError, about
from ..files import replacing
from ..pdw import Pdw, Stream
from .fields import Fields
from .logs import is_date, record
from .recording import Capture, Recording
from .sigmf_files import DATA, META
from .sigmf_metadata import with_numbers
from .spool import Spool

_EXTENSION = {"name": "naelgr", "version": "1.0.0", "optional": True}
_IN_CORE_FIELDS = ("start_offset", "end_offset")
# Fields of the input that describe its file, or that SigMF no longer has.
_NOT_CARRIED = ("dataset", "trailing_bytes", "num_channels", "metadata_only", "extensions")
_COPY_CHUNK = 1 << 20
_ANY_CAPTURE = json.dumps({"core:sample_start": 0})  # viewers need one, even with no tuning
_CLOCK_SLACK = 1e-5  # seconds by which a new time may differ without starting a capture


def annotation(
    fields: Fields, start: int, count: int, mirror: float | None = None
) -> dict[str, Any]:
    """A record as an annotation. `mirror` is the tuning of a file whose spectrum is inverted."""
    center = (
        fields["center_frequency"] if mirror is None else 2 * mirror - fields["center_frequency"]
    )
    comment = f"SNR {fields['snr_db']:.1f} dB"
    if "modulation" in fields:
        comment = f"{fields['modulation']}, confidence {fields['confidence']:.2f}, {comment}"
    own = {name: value for name, value in record(fields).items() if name not in _IN_CORE_FIELDS}
    return {
        "core:sample_start": start,
        "core:sample_count": count,
        "core:freq_lower_edge": center - fields["bandwidth"] / 2,
        "core:freq_upper_edge": center + fields["bandwidth"] / 2,
        "core:label": fields.get("modulation", "unlabelled"),
        "core:comment": comment,
        "core:generator": f"gr-naelgr {__version__}",
        **{f"naelgr:{name}": value for name, value in own.items()},
    }


def _header(datatype: str, sample_rate: float) -> dict[str, Any]:
    return {
        "core:datatype": datatype,
        "core:sample_rate": sample_rate,
        "core:version": sigmf.__specification__,
        "core:extensions": [_EXTENSION],
    }


def _datetime(seconds: int, fraction: float) -> str:
    moment = datetime.fromtimestamp(seconds, timezone.utc) + timedelta(seconds=fraction)
    return moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ")


class AnnotationLog:
    """A new SigMF meta file, rewritten whole from time to time and on closing.

    With no `recording`, it describes cf32 samples that someone else writes beside it.
    """

    def __init__(self, path: Path, recording: Recording | None) -> None:
        self.path, self._recording = path, recording
        self._data = path.with_suffix(DATA)
        self._annotations, self._captures = Spool(), Spool(unique=True)
        self._header: dict[str, Any] | None = None
        self._stream: Stream | None = None
        self._due = 0.0
        if recording:
            with _undoing(self._data):
                self._header = self._carried_over(recording)
                self._save()

    def place(self, pdw: Pdw) -> None:
        """A log with no recording learns its captures from the streams of its bursts."""
        # A record that was rebuilt from fields has a stream that starts at, and is tuned to, it.
        stream = pdw.stream
        is_rebuilt = abs(pdw.start - stream.offset) < pdw.length and abs(pdw.center) < pdw.bandwidth
        if self._recording or is_rebuilt or (self._stream and _runs_on(self._stream, stream)):
            return
        self._stream = stream
        entry: dict[str, Any] = {
            "core:sample_start": stream.offset,
            "core:frequency": stream.tuning,
        }
        if is_date(sum(stream.time)):
            entry["core:datetime"] = _datetime(*stream.time)
        self._captures.add(stream.offset, entry)

    def write(self, fields: Fields) -> None:
        """Add a record."""
        start, recording = fields["start_offset"], self._recording
        self._header = self._header or _header("cf32_le", fields["input_rate"])
        mirror = recording.capture_at(start).frequency if recording and recording.inverted else None
        first = recording.first_index if recording else 0
        entry = annotation(fields, first + start, fields["end_offset"] - start, mirror)
        self._annotations.add(first + start, entry)
        if time.monotonic() > self._due:
            self._save()

    def flush(self) -> None:
        """Bring the file up to date."""
        if self._header is not None:
            self._save()

    close = flush

    def _save(self) -> None:
        began = time.monotonic()
        captures = self._captures if self._recording or self._stream else [_ANY_CAPTURE]
        try:
            with replacing(self.path) as partial, partial.open("w", encoding="utf-8") as file:
                file.write(json.dumps({"global": self._header}, indent=2)[:-2])
                for name, entries in (("captures", captures), ("annotations", self._annotations)):
                    file.write(f',\n  "{name}": [')
                    for index, text in enumerate(entries):
                        file.write(f"{',' if index else ''}\n    {text}")
                    file.write("\n  ]")
                file.write("\n}\n")
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from error
        finally:
            self._due = time.monotonic() + max(1.0, 50 * (time.monotonic() - began))

    def _carried_over(self, recording: Recording) -> dict[str, Any]:
        """Take in the input's own captures and annotations. Its header, in today's SigMF."""
        old = recording.metadata.get("global", {})
        dropped = _NOT_CARRIED if recording.plain else (*_NOT_CARRIED, "sha512")
        header = {
            key: value for key, value in old.items() if key.removeprefix("core:") not in dropped
        }
        header |= _header(self._provide_samples(recording), recording.captures[0].sample_rate)
        entries = recording.metadata.get("captures") or []
        by_start = {entry.get("core:sample_start", 0): entry for entry in entries}
        captures = [
            _capture(capture, recording.first_index, by_start) for capture in recording.captures
        ]
        annotations = recording.metadata.get("annotations", [])
        for entry in captures:
            self._captures.add(entry["core:sample_start"], entry)
        for number, entry in enumerate(annotations):
            with about(f"{recording.path}: annotation {number}"):
                self._annotations.add(with_numbers(entry).get("core:sample_start", 0), entry)
        listed = old.get("core:extensions")
        listed = listed if isinstance(listed, list) else []
        extensions = {str(each.get("name")): each for each in listed if isinstance(each, dict)}
        for section in (header, *captures, *annotations):
            used = {key.partition(":")[0] for key in section}
            for name in used - {"core", "naelgr", *extensions}:
                extensions[name] = {"name": name, "version": "0.0.0", "optional": True}
        header["core:extensions"] = [*(extensions | {"naelgr": _EXTENSION}).values()]
        return header

    def _provide_samples(self, recording: Recording) -> str:
        """Link to the samples, or copy them where they share their file with other things."""
        if recording.plain and self._data.exists() and self._data.samefile(recording.plain[0]):
            return recording.plain[1]
        if os.path.lexists(self._data):
            raise InputError(f"{self._data} exists and holds other samples; choose a new name")
        if recording.plain:
            file, datatype = recording.plain
            self._data.symlink_to(os.path.relpath(file.resolve(), self._data.parent.resolve()))
            return datatype
        with self._data.open("xb") as copy:
            for capture in recording.captures:
                count = capture.end - capture.start
                for first in range(0, count, _COPY_CHUNK):
                    copy.write(capture.load(first, min(_COPY_CHUNK, count - first)).tobytes())
        return "rf32_le" if recording.is_real else "cf32_le"


@contextmanager
def _undoing(*files: Path) -> Iterator[None]:
    """A failure removes those of the files that are new: a part of one would block a retry."""
    new = [file for file in files if not os.path.lexists(file)]
    try:
        yield
    except BaseException as error:
        for file in filter(os.path.lexists, new):
            file.unlink()
        if isinstance(error, OSError) and not error.filename:
            raise OSError(error.errno, error.strerror, str(files[0])) from error
        raise


def _runs_on(last: Stream, stream: Stream) -> bool:
    late = sum(stream.time) - sum(last.time_at(stream.offset))
    return stream.tuning == last.tuning and abs(late) < _CLOCK_SLACK


def _capture(capture: Capture, first_index: int, entries: dict[int, Any]) -> dict[str, Any]:
    start = first_index + capture.start
    entry = dict(entries.get(start, {}))
    entry.pop("core:header_bytes", None)
    entry |= {"core:sample_start": start, "core:frequency": capture.frequency}
    return entry | ({"core:datetime": _datetime(*capture.time)} if capture.has_time else {})


def keep_samples(folder: Path, number: int, fields: Fields, samples: Samples) -> Path:
    """Store a burst as a SigMF recording of its own, and return the meta file."""
    rate = fields["sample_rate"]
    meta = folder / f"{number:08d}{META}"
    count = min(round(fields["duration"] * rate), len(samples) - fields["lead_in"])
    metadata = {
        "global": _header("cf32_le", rate),
        "captures": [{"core:sample_start": 0, "core:frequency": fields["center_frequency"]}],
        "annotations": [annotation(fields, fields["lead_in"], count)],
    }
    with _undoing(meta.with_suffix(DATA), meta):
        with meta.with_suffix(DATA).open("xb") as file:
            file.write(samples.tobytes())
        meta.write_text(json.dumps(metadata, indent=2), encoding="utf-8")
    return meta
