"""The user's emitter library: names, and the ranges that an emitter must lie in to have them."""

import difflib
import logging
import math
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from .. import units
from ..errors import InputError
from ..families.registry import registry
from ..pdw import UNKNOWN
from ..yaml_files import LOADER, bounded_yaml
from .summary import Summary

EXAMPLE_LIBRARY = Path(__file__).parents[1] / "models" / "example-library.yml"

_log = logging.getLogger("naelgr")
_LARGEST_FILE = 8  # megabytes
_LONE_VALUE = 0.03  # how far from a value with no range a match may be


_Reader = Callable[[str], float]
_Words = dict[str, tuple[str, ...]]
_MEASURED: dict[str, _Reader] = {
    **dict.fromkeys(("center_frequency", "bandwidth", "prf"), units.hertz),
    **dict.fromkeys(("duration", "pri"), units.seconds),
}
_PRI_KINDS = ("fixed", "staggered", "jittered")
_ALIASES = {"frequency": "center_frequency", "pulse_width": "duration", "width": "duration"}
_NOTES = ("name", "notes", "description")
_RANGE = re.compile(r"\s*\.{2,3}\s*|\s+to\s+|\s*[\u2013\u2014]\s*|(?<=[\dA-DF-Za-df-z])\s*-\s*")
_WHOLE_SECONDS = re.compile(r"[1-9][\d.]*(\s*(to|-)\s*[\d.]+)?")
_PLUS_OR_MINUS = re.compile(r"±|\+/?-")


class Entry(NamedTuple):
    """A name, the words that some fields must be among, and the ranges of others."""

    name: str
    choices: dict[str, set[str]]
    ranges: dict[str, tuple[float, float]]
    levels: list[tuple[float, float]]  # a range for each of a stagger's, from the shortest

    def matches(self, emitter: Summary) -> bool:
        """Whether the emitter meets every condition. One on what is not known is not met."""
        known = emitter["parameters"] | emitter | {"prf": emitter["pri"] and 1 / emitter["pri"]}
        heard = sorted(emitter["pri_levels"]) if self.levels else []
        pairs = zip(self.levels, heard, strict=False)
        if len(heard) != len(self.levels) or not all(a <= level <= b for (a, b), level in pairs):
            return False
        if any(str(known[name]).casefold() not in words for name, words in self.choices.items()):
            return False
        for name, (low, high) in self.ranges.items():
            value = known.get(name)
            if name in emitter["parameters"] and value and low >= 0:  # such as a sweep either way
                value = abs(value)
            # A lone frequency has to lie in the emitter's band.
            slack = emitter["bandwidth"] / 2 if name == "center_frequency" and low == high else 0
            if value is None or not low - slack <= value <= high + slack:
                return False
        return True


class Library(NamedTuple):
    """Entries, in the order of their file."""

    entries: list[Entry]

    def identify(self, emitter: Summary) -> Summary:
        """`name` is the one entry that matches. If several do, they are listed as `ambiguous`."""
        names = list(dict.fromkeys(entry.name for entry in self.entries if entry.matches(emitter)))
        return {
            "name": names[0] if len(names) == 1 else None,
            "ambiguous": names * (len(names) > 1),
        }


def _quantities() -> dict[str, _Reader]:
    """How to read each number that an entry can bound."""
    return _MEASURED | {name: unit.read for name, unit in registry().units.items() if unit.read}


def read_library(path: str | os.PathLike[str] | None, classes: Iterable[str] = ()) -> Library:
    """Read a library file; an empty library for no file. `classes` are the model's own."""
    if not path:
        return Library([])
    file = Path(path).expanduser()
    # Nodes keep every value as text, with its line, and show repeated keys.
    root = yaml.compose(bounded_yaml(file, _LARGEST_FILE), LOADER)
    if isinstance(root, yaml.MappingNode) and [key.value for key, _ in root.value] == ["emitters"]:
        root = root.value[0][1]
    labels = tuple(dict.fromkeys([*registry().labels, UNKNOWN, *classes]))
    words = {"modulation": labels, "pri_kind": _PRI_KINDS}
    if isinstance(root, yaml.MappingNode):
        return Library([_entry(file, node, str(key.value), words) for key, node in root.value])
    if not isinstance(root, yaml.SequenceNode):
        raise InputError(f"{file} must hold a list of entries, each starting with '- name:'")
    return Library([_entry(file, node, None, words) for node in root.value])


def _entry(file: Path, node: yaml.Node, name: str | None, words: _Words) -> Entry:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    name = next((value.value for key, value in pairs if str(key.value).lower() == "name"), name)
    if not (name and isinstance(name, str) and pairs):
        raise InputError(
            f"{file}, line {node.start_mark.line + 1}: an entry needs a name and fields"
        )
    entry = Entry(name, {}, {}, [])
    for key, value in pairs:
        field = re.sub(r"[ -]", "_", str(key.value).lower())
        if field in _NOTES:
            continue
        field = _ALIASES.get(field, field)
        place = f"{file}, line {key.start_mark.line + 1}: entry {name!r}, field {key.value!r}"
        try:
            texts = _texts(value)
            _add_condition(entry, field, texts, words)
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
        if _quantities().get(field) is units.seconds and _WHOLE_SECONDS.fullmatch(texts[-1]):
            _log.warning("%s: with no unit, %s is in seconds", place, texts[-1])
    if not (entry.choices or entry.ranges or entry.levels):
        raise InputError(f"{file}: entry {name!r} has no conditions, so it would match anything")
    return entry


def _texts(node: yaml.Node) -> list[str]:
    items: Any = node.value if isinstance(node, yaml.SequenceNode) else [node]
    if isinstance(node, yaml.MappingNode):
        limits = {str(key.value): value for key, value in node.value}
        items = [limits["min"], limits["max"]] if set(limits) == {"min", "max"} else []
    if not items or not all(isinstance(item, yaml.ScalarNode) and item.value for item in items):
        raise InputError("it needs a value, a range such as 10 to 20 us, or a list")
    return [item.value for item in items]


def _add_condition(entry: Entry, field: str, texts: list[str], words: _Words) -> None:
    if field in entry.choices or field in entry.ranges or (field == "pri_levels" and entry.levels):
        raise InputError("it is given twice")
    if field == "pri_levels":
        levels = [level for text in texts for level in text.split(",")]
        entry.levels.extend(sorted(_limits("pri", [_with_unit_of(levels[-1], t)]) for t in levels))
        return
    if field in _quantities():
        entry.ranges[field] = _limits(field, texts)
        return
    if field not in words:
        known = [*_quantities(), "pri_levels", *words, *_ALIASES]
        raise InputError(f"there is no such field{_hint(field, known)}")
    allowed = {word.casefold() for word in words[field]}
    # A class from fine-tuning may have a space in its name.
    given = [
        word
        for text in texts
        for word in ([text] if text.casefold() in allowed else text.replace(",", " ").split())
    ]
    for word in given:
        if word.casefold() not in allowed:
            raise InputError(f"{word!r} is not one of {', '.join(words[field])}")
    entry.choices[field] = {word.casefold() for word in given}


def _hint(word: str, known: list[str]) -> str:
    close = difflib.get_close_matches(word, known, 1)
    return f"; did you mean {close[0]}?" if close else f"; there are {', '.join(known)}"


def _limits(field: str, texts: list[str]) -> tuple[float, float]:
    read = _quantities()[field]
    if len(texts) == 1 and len(parts := _PLUS_OR_MINUS.split(texts[0])) == 2:
        if parts[1].strip().endswith("%"):
            middle = read(parts[0])
            margin = abs(middle) * units.seconds(parts[1].strip()[:-1]) / 100
        else:
            middle, margin = read(_with_unit_of(parts[1], parts[0])), read(_with_unit_of(*parts))
        return middle - margin, middle + margin
    texts = _RANGE.split(texts[0], 1) if len(texts) == 1 else texts
    if len(texts) == 1:
        value = read(texts[0])
        margin = (
            0
            if read is units.whole_number or field == "center_frequency"
            else _LONE_VALUE * abs(value)
        )
        return value - margin, value + margin
    if len(texts) > 2:
        raise InputError("a range has two ends" + "; a stagger has pri_levels" * (field == "pri"))
    low, high = read(_with_unit_of(texts[1], texts[0])), read(texts[1])
    if low > high or not math.isfinite(high - low):
        raise InputError(f"its range runs backwards, from {texts[0]} to {texts[1]}")
    return low, high


def _with_unit_of(other: str, text: str) -> str:
    """In `9.3 to 9.5 GHz`, one unit serves both numbers."""
    unit = re.search(r"[^\d\s.]+\s*$", other)
    return text + unit[0] if unit and re.fullmatch(r"\s*[-+]?[\d.]+\s*", text) else text
