"""One self-contained page about recordings, whose size does not grow with their pulses."""

import base64
import io
from collections import Counter
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure

from .. import __version__
from ..errors import InputError
from ..recordings.emitters import COLUMNS, table_row
from ..recordings.fields import Fields
from ..recordings.logs import readable_line
from ..recordings.recording import Recording
from . import figures

# How many of each a page shows.
_RECORDINGS, _TABLE_ROWS, _PICTURED_EMITTERS, _LINES = 16, 1000, 24, 200

_COLUMNS = {
    "start_offset": ("start", "i8"),
    "end_offset": ("end", "i8"),
    "start_time": ("time", "f8"),
    "center_frequency": ("frequency", "f8"),
    "bandwidth": ("bandwidth", "f8"),
    "snr_db": ("snr", "f8"),
    "emitter_id": ("emitter", "i8"),
    "modulation": ("label", "O"),
}


class Report:
    """Gathers records, recording by recording."""

    def __init__(self) -> None:
        self._recordings: dict[str, tuple[Recording, list[tuple[Any, ...]]]] = {}
        self._counts: Counter[str] = Counter()
        self._lines: list[str] = []

    def begin(self, recording: Recording, source: str) -> None:
        """The records with this `source` are about this recording."""
        self._recordings[source] = recording, []

    def add(self, record: Fields) -> None:
        """Take in a record that has an `emitter_id`."""
        self._recordings[record["source"]][1].append(tuple(record[name] for name in _COLUMNS))
        self._counts[record["modulation"]] += 1
        if len(self._lines) < _LINES:
            self._lines.append(readable_line(record))

    def page(self, emitters: list[Fields]) -> str:
        """The HTML."""
        kinds = list(_COLUMNS.values())
        tables = {
            name: (each, np.array(rows, kinds)) for name, (each, rows) in self._recordings.items()
        }
        busiest = sorted(tables, key=lambda name: -len(tables[name][1]))[:_RECORDINGS]
        largest = sorted(emitters, key=lambda summary: -summary["pulses"])[:_TABLE_ROWS]
        pictures = {}
        for summary in largest[:_PICTURED_EMITTERS]:
            recording, bursts = tables[summary["source"]]
            if len(own := bursts[bursts["emitter"] == summary["emitter_id"]]):
                pictures[summary["emitter_id"]] = _drawn(figures.emitter, recording, own, summary)
        template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
        return jinja2.Template(template, autoescape=True, trim_blocks=True).render(
            version=__version__,
            sources=list(tables),
            counts=self._counts,
            spectrograms={
                name: _drawn(figures.spectrogram, *tables[name])
                for name in tables
                if name in busiest
            },
            columns=COLUMNS,
            emitter_count=len(emitters),
            emitters=[
                (summary, table_row(summary), pictures.get(summary["emitter_id"]))
                for summary in sorted(largest, key=lambda summary: summary["emitter_id"])
            ],
            lines=self._lines,
        )


def _drawn(draw: Any, *arguments: Any) -> str | None:
    """A picture as a data address; nothing if its samples cannot be read or are too few."""
    try:
        figure: Figure = draw(*arguments)
    except (InputError, OSError):
        return None
    picture = io.BytesIO()
    figure.savefig(picture, format="jpeg", pil_kwargs={"quality": 88, "subsampling": 0})
    return f"data:image/jpeg;base64,{base64.b64encode(picture.getvalue()).decode()}"
