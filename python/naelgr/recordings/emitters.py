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

_MOST_LISTED = 24  # carriers
_MOST_KEPT = 20_000  # summaries in a live list; the longest silent go first


def table_row(emitter: Fields) -> tuple[str, ...]:
    """An emitter under `COLUMNS`."""
    name = emitter.get("name") or ""
    if emitter.get("ambiguous"):
        name = f"ambiguous: {' or '.join(emitter['ambiguous'])}"
    channels = len(emitter.get("frequencies") or ())
    return (
        str(emitter["emitter_id"]),
        name,
        emitter["modulation"],
        f"{emitter['confidence']:.0%}",
        megahertz(emitter["center_frequency"]) + f" ({channels} channels)" * bool(channels),
        with_prefix(emitter["bandwidth"], "Hz"),
        with_prefix(emitter["duration"], "s"),
        _timing(emitter),
        str(emitter["pulses"]),
    )


def _timing(emitter: Fields) -> str:
    def times(values: Iterable[float], joint: str = ", ") -> str:
        return joint.join(with_prefix(value, "s") for value in values)

    notes = []
    if emitter.get("continuous"):
        notes.append(
            "continuous" + (f", period {times([emitter['period']])}" if emitter["period"] else "")
        )
    if emitter.get("pri"):
        levels = times(emitter.get("pri_levels") or ())
        if emitter["pri_kind"] == "sliding":
            levels = times((emitter["pri_min"], emitter["pri_max"]), " to ")
        notes.append(
            f"{times([emitter['pri']])} {emitter['pri_kind']}" + f" ({levels})" * bool(levels)
        )
    for name, words in (("group_offsets", "again after"), ("echo_delays", "echo after")):
        if emitter.get(name):
            notes.append(f"{words} {times(emitter[name])}")
    if emitter.get("scan_period"):
        notes.append(f"turns in {times([emitter['scan_period']])}")
    return "; ".join(notes)


def table_text(emitters: Iterable[Fields]) -> str:
    """The emitters in aligned columns, for a terminal."""
    rows = [COLUMNS, *map(table_row, emitters)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def background_text(carriers: Iterable[float]) -> str:
    """The frequencies that got no records, for a terminal."""
    names = list(dict.fromkeys(map(megahertz, sorted(carriers))))
    more = f" and {len(names) - _MOST_LISTED} more" * (len(names) > _MOST_LISTED)
    return f"Steady carriers, taken as background: {', '.join(names[:_MOST_LISTED])}{more}"


def write_emitters(path: Path, emitters: list[Fields]) -> None:
    """Replace the file with a JSON list, in one step."""
    with replacing(path) as partial:
        partial.write_text(json.dumps(emitters, indent=1, allow_nan=False) + "\n")


class EmitterList:
    """The latest summary of each emitter, mirrored in a file if there is a `path`.

    The emitters of a list that is already there stay in it, and new ids follow theirs.
    """

    def __init__(self, path: Path | None) -> None:
        self._path, self._latest = path, dict[int, Fields]()
        self._earlier: list[Fields] = []
        self.first_free_id = 0
        if path and path.exists() and path.stat().st_size:
            try:
                self._earlier = [
                    each for each in json.loads(path.read_bytes()) if each["emitter_id"] >= 0
                ]
                json.dumps(self._earlier, allow_nan=False)  # as it will be written back
                ids = [each["emitter_id"] for each in self._earlier]
                self.first_free_id = int(max(ids, default=-1)) + 1
            except (ValueError, TypeError, KeyError, OverflowError) as error:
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
        for summary in summaries:
            for merged in summary["merged_ids"]:
                self._latest.pop(merged, None)
        while len(self._latest) > _MOST_KEPT:
            del self._latest[next(iter(self._latest))]
        if summaries and self._path:
            write_emitters(self._path, self._earlier + self.summaries())
