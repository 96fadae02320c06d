"""Write records as SigMF annotations, in a new meta file beside a link to the samples."""

import json
import os
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import sigmf

from .. import __version__
from ..dsp import Samples
from ..errors import InputError
from ..files import replacing
from .fields import Fields
from .logs import record
from .recording import Capture, Recording
from .sigmf_files import DATA, META

_EXTENSION = {"name": "naelgr", "version": "1.0.0", "optional": True}
_IN_CORE_FIELDS = ("start_offset", "end_offset")
# Fields of the input that describe its file, or that SigMF no longer has.
_NOT_CARRIED = ("dataset", "trailing_bytes", "num_channels", "metadata_only", "extensions")
_COPY_CHUNK = 1 << 20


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
        self._annotations: list[tuple[int, str]] = []
        self._metadata = self._carried_over(recording) if recording else None
        self._due = 0.0
        if recording:
            self._save()

    def write(self, fields: Fields) -> None:
        """Add a record."""
        start, recording = fields["start_offset"], self._recording
        if self._metadata is None:
            self._metadata = {"global": _header("cf32_le", fields["input_rate"]), "captures": []}
        mirror = recording.capture_at(start).frequency if recording and recording.inverted else None
        first = recording.first_index if recording else 0
        self._add(annotation(fields, first + start, fields["end_offset"] - start, mirror))
        if time.monotonic() > self._due:
            self._save()

    def flush(self) -> None:
        """Bring the file up to date."""
        if self._metadata is not None:
            self._save()

    close = flush

    def _add(self, entry: dict[str, Any]) -> None:
        self._annotations.append((entry.get("core:sample_start", 0), json.dumps(entry)))

    def _save(self) -> None:
        began = time.monotonic()
        self._annotations.sort(key=lambda pair: pair[0])
        try:
            with replacing(self.path) as partial, partial.open("w", encoding="utf-8") as file:
                file.write(json.dumps(self._metadata, indent=2)[:-2] + ',\n  "annotations": [')
                for index, (_, text) in enumerate(self._annotations):
                    file.write(f"{',' if index else ''}\n    {text}")
                file.write("\n  ]\n}\n")
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from error
        self._due = time.monotonic() + max(1.0, 50 * (time.monotonic() - began))

    def _carried_over(self, recording: Recording) -> dict[str, Any]:
        """The input's own metadata and annotations, brought up to today's SigMF."""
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
        for entry in annotations:
            self._add(entry)
        listed = old.get("core:extensions")
        extensions = {each["name"]: each for each in listed} if isinstance(listed, list) else {}
        for section in (header, *captures, *annotations):
            used = {key.partition(":")[0] for key in section}
            for name in used - {"core", "naelgr", *extensions}:
                extensions[name] = {"name": name, "version": "0.0.0", "optional": True}
        header["core:extensions"] = [*(extensions | {"naelgr": _EXTENSION}).values()]
        return {"global": header, "captures": captures}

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
    with meta.with_suffix(DATA).open("xb") as file:
        file.write(samples.tobytes())
    count = min(round(fields["duration"] * rate), len(samples) - fields["lead_in"])
    metadata = {
        "global": _header("cf32_le", rate),
        "captures": [{"core:sample_start": 0, "core:frequency": fields["center_frequency"]}],
        "annotations": [annotation(fields, fields["lead_in"], count)],
    }
    meta.write_text(json.dumps(metadata, indent=2))
    return meta
