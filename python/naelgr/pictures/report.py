"""One self-contained page about recordings. Its script is `report.js`, which draws with BokehJS."""

import base64
import contextlib
import hashlib
import itertools
import json
import shlex
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
from bokeh.util.paths import static_path

from .. import __version__
from ..errors import InputError, traceback_of
from ..pdw import Pdw
from ..recordings.emitters import COLUMNS, table_row
from ..recordings.fields import Fields
from ..recordings.logs import parameter_words
from ..recordings.recording import Recording, log
from ..tracking.summary import final_ids
from . import colours, drawing
from .overview import spectrogram
from .pulse_table import SHOWN, Records, Table, table_of, worth_picturing
from .recut import picture_in

_HERE = Path(__file__).parent
# The most of each that a page holds.
MOST_PULSES, MOST_PICTURES, _SPECTROGRAMS, _TABLE_ROWS = 200_000, 120, 16, 1000
_PICTURED_SAMPLES = 1 << 25  # in all of its pictures, which bounds the time that they take
_CELLS, _FEWEST_CELLS = 1 << 21, 1 << 18  # in all spectrograms, and in each
_STEPS = 1000  # that a curve's values are rounded to, between its plot's limits
# What sorts each of the table's columns, where its text would not.
_SORTED_BY = {
    "Emitter": "emitter_id",
    "Sure": "confidence",
    "Frequency": "center_frequency",
    "Bandwidth": "bandwidth",
    "Duration": "duration",
    "Interval": "pri",
    "Pulses": "pulses",
}


class _Part(NamedTuple):
    recording: Recording
    source: str
    inspect: Sequence[str]
    first: int  # the place of its records


class Report:
    """Gathers records, recording by recording, for one `page`."""

    def __init__(self) -> None:
        self._parts: list[_Part] = []
        self._records, self._counts = Records(), Counter[str]()

    def begin(self, recording: Recording, source: str, inspect: Sequence[str] = ()) -> None:
        """The next records are of this recording. `inspect` are the arguments that find them."""
        self._parts.append(_Part(recording, source, inspect, self._records.end))

    def add(self, pdw: Pdw) -> None:
        """Take in a record that has an `emitter_id`."""
        self._records.add(pdw)
        self._counts[pdw.modulation] += 1

    def page(self, emitters: list[Fields]) -> str:
        """The HTML. It can be made only once."""
        labels = [label for label, _ in self._counts.most_common()]
        every = max(-(-self._counts.total() // MOST_PULSES), 1)
        with contextlib.closing(self._records):
            recordings = self._recordings(labels, final_ids(emitters), every)
        largest = sorted(emitters, key=lambda summary: -summary["pulses"])[:_TABLE_ROWS]
        colour_of, page = colours.LabelColours(), (_HERE / "report.html").read_text("utf-8")
        template = jinja2.Template(page, autoescape=True, trim_blocks=True)
        return template.render(
            version=__version__,
            sources=[part.source for part in self._parts],
            counts=self._counts,
            every=every,
            columns=COLUMNS,
            emitter_count=len(emitters),
            emitters=[_row(each) for each in sorted(largest, key=lambda each: each["emitter_id"])],
            key=drawing.KEY,
            scripts=_scripts(),
            data={
                "recordings": recordings,
                "busiest": max(range(len(recordings)), key=lambda n: recordings[n]["count"]),
                "labels": labels,
                "labelColours": [colour_of[label] for label in labels],
                "palette": colours.PALETTE,
                "nameless": colours.NAMELESS,
                "imageColours": drawing.IMAGE_COLOURS,
                "steps": _STEPS,
            },
        )

    def _recordings(self, labels: list[str], ids: dict[int, int], every: int) -> list[Fields]:
        places = itertools.pairwise([*(part.first for part in self._parts), self._records.end])
        tables = [
            table_of(
                self._records.between(*own), part.recording.captures[0].sample_rate, labels, ids
            )
            for part, own in zip(self._parts, places, strict=True)
        ]
        busiest = sorted(range(len(tables)), key=lambda index: -len(tables[index]))[:_SPECTROGRAMS]
        cells, pictures = max(_CELLS // max(len(busiest), 1), _FEWEST_CELLS), self._pictures(tables)
        return [
            _recording(part, table, pictures[index], every, cells * (index in busiest))
            for index, (part, table) in enumerate(zip(self._parts, tables, strict=True))
        ]

    def _pictures(self, tables: list[Table]) -> list[dict[int, str]]:
        """For each recording, by row: of all pulses if they are few, or else of a sample."""
        ranked = sorted(
            (round_, rank, index, row)
            for index, table in enumerate(tables)
            for round_, rows in enumerate(worth_picturing(table))
            for rank, row in enumerate(rows[:MOST_PICTURES].tolist())
        )
        chosen = dict.fromkeys(each[2:] for each in ranked)
        if self._counts.total() <= MOST_PICTURES:
            chosen |= {
                (n, row): None for n, table in enumerate(tables) for row in range(len(table))
            }
        pictures, left = [dict[int, str]() for _ in tables], _PICTURED_SAMPLES
        for index, row in list(chosen)[:MOST_PICTURES]:
            table, recording = tables[index], self._parts[index].recording
            burst, signal, samples = table[row][["burst", "signal", "samples"]].tolist()
            if samples <= left:
                left -= samples
                places = table["kept_at"][table["burst"] == burst].tolist()
                records = self._records.between(min(places), max(places) + 1)
                with _if_it_can_be_drawn(f"burst {burst} of {recording.name}"):
                    picture = picture_in(
                        recording, (pdw for _, pdw in records), burst, max(signal, 0)
                    )
                    pictures[index][row] = _picture(picture)
        return pictures


@contextlib.contextmanager
def _if_it_can_be_drawn(what: str) -> Iterator[None]:
    """One picture is not worth the report of a long run."""
    try:
        yield
    except (InputError, OSError):
        pass  # its samples are gone, as the page then says
    except Exception as error:
        log.warning("internal error in the picture of %s\n%s", what, traceback_of(error))


def _scripts() -> dict[str, str]:
    """By their digests, since the page allows no other script to run."""
    library = (static_path() / "js" / name for name in ("bokeh.min.js", "bokeh-api.min.js"))
    files = *library, _HERE / "picture.js", _HERE / "report.js"
    texts = (file.read_text("utf-8") for file in files)
    return {_base64(hashlib.sha256(text.encode()).digest()): text for text in texts}


def _row(emitter: Fields) -> Fields:
    keys = [(emitter[_SORTED_BY[name]] or 0) if name in _SORTED_BY else None for name in COLUMNS]
    return emitter | {
        "cells": list(zip(table_row(emitter), keys, strict=True)),
        "words": "  ".join(parameter_words(emitter)),
    }


def _recording(
    part: _Part, table: Table, pictures: dict[int, str], every: int, cells: int
) -> Fields:
    # Thinned at random, since a stride would leave out whole emitters or channels that take turns.
    spread = np.random.default_rng(0).permutation(len(table))[::every]
    recording, kept = part.recording, np.union1d(spread, [*pictures])
    rows, first, image = table[kept.astype(np.intp)], recording.captures[0], None
    if cells and recording.length:
        with _if_it_can_be_drawn(recording.name):
            usual = float(np.median(table["samples"])) if len(table) else 0.0
            image = _image(spectrogram(recording, usual, cells))
    is_retuned = len({capture.frequency for capture in recording.captures}) > 1
    return {
        "count": len(table),
        "inspect": " ".join(map(_quoted, part.inspect)),
        "seconds": recording.length / first.sample_rate,
        "rate": first.sample_rate,
        "tuning": None if is_retuned else first.frequency,
        "isOneSided": recording.one_sided,
        "spectrogram": image,
        "columns": {name: [rows[name].dtype.name, _packed(rows[name].tobytes())] for name in SHOWN},
        "pictures": {int(np.searchsorted(kept, row)): each for row, each in pictures.items()},
    }


def _quoted(word: str) -> str:
    """For a shell. What a page cannot show, or a clipboard keep, is spelled out by its bytes."""
    if word.isprintable():
        return shlex.quote(word)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in word.encode(errors="surrogateescape")) + "'"


def _picture(picture: drawing.Picture) -> str:
    def steps(values: Any, limits: drawing.Limits) -> list[int | None]:
        shares = (values - limits[0]) / (limits[1] - limits[0])
        return [None if np.isnan(v) else int(v) for v in np.rint(_STEPS * shares.clip(-1, 2))]

    def plain(plot: drawing.Plot) -> Fields:
        curves = [
            each._asdict() | {"x": steps(each.x, plot.x_limits), "y": steps(each.y, plot.y_limits)}
            for each in plot.curves
        ]
        image = None if plot.image is None else _image(plot.image)
        return plot._asdict() | {"curves": curves, "image": image}

    content = picture._asdict() | {"plots": [plain(plot) for plot in picture.plots]}
    return _packed(json.dumps(content, separators=(",", ":"), default=float).encode())


def _image(pixels: Any) -> Fields:
    return {"shape": pixels.shape, "pixels": _packed(pixels.tobytes())}


def _packed(data: bytes) -> str:
    return _base64(zlib.compress(data, 4))


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
