"""The list of emitters, as a JSON file and as a table."""

import json
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError
from ..files import replacing
from ..units import megahertz, with_prefix
from .fields import Fields

COLUMNS = (
    "Emitter",
    "Name",
    "Modulation",
    "Sure",
    "Frequency",
    "Bandwidth",
    "Duration",
    "Interval",
    "Pulses",
)

_MOST_KEPT = 10_000  # summaries in a live list; the longest silent go first


def table_row(emitter: Fields) -> tuple[str, ...]:
    """An emitter under `COLUMNS`."""
    name = emitter.get("name") or ""
    if emitter.get("ambiguous"):
        name = f"ambiguous: {' or '.join(emitter['ambiguous'])}"
    interval = ""
    if emitter.get("pri"):
        levels = ", ".join(with_prefix(level, "s") for level in emitter.get("pri_levels") or ())
        interval = (
            f"{with_prefix(emitter['pri'], 's')} {emitter['pri_kind']}"
            + f" ({levels})" * bool(levels)
        )
    return (
        str(emitter["emitter_id"]),
        name,
        emitter["modulation"],
        f"{emitter['confidence']:.0%}",
        megahertz(emitter["center_frequency"]),
        with_prefix(emitter["bandwidth"], "Hz"),
        with_prefix(emitter["duration"], "s"),
        interval,
        str(emitter["pulses"]),
    )


def table_text(emitters: Iterable[Fields]) -> str:
    """The emitters in aligned columns, for a terminal."""
    rows = [COLUMNS, *map(table_row, emitters)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def write_emitters(path: Path, emitters: list[Fields]) -> None:
    """Replace the file with a JSON list, in one step."""
    with replacing(path) as partial:
        partial.write_text(json.dumps(emitters, indent=1, allow_nan=False) + "\n")


class EmitterList:
    """The latest summary of each emitter, mirrored in a file if there is a `path`.

    The emitters of a list that is already there stay in it.
    """

    def __init__(self, path: Path | None) -> None:
        self._path, self._latest = path, dict[int, Fields]()
        self._earlier: list[Fields] = []
        if path and path.exists() and path.stat().st_size:
            try:
                self._earlier = [
                    each for each in json.loads(path.read_bytes()) if each["emitter_id"] >= 0
                ]
            except (ValueError, TypeError, KeyError) as error:
                raise InputError(
                    f"{path} exists and is no list of emitters; choose a new name"
                ) from error
        if path:
            write_emitters(path, self._earlier)

    def summaries(self) -> list[Fields]:
        """In the order of their ids."""
        return sorted(self._latest.values(), key=lambda summary: summary["emitter_id"])

    def update(self, summaries: list[Fields]) -> None:
        """Take in newer summaries."""
        for summary in summaries:
            self._latest.pop(summary["emitter_id"], None)
            self._latest[summary["emitter_id"]] = summary
        while len(self._latest) > _MOST_KEPT:
            del self._latest[next(iter(self._latest))]
        if summaries and self._path:
            write_emitters(self._path, self._earlier + self.summaries())
