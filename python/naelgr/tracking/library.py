"""The user's emitter library: names, and the ranges that an emitter must lie in to have them."""

import difflib
import logging
import math
import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from .. import units
from ..errors import InputError
from ..families.registry import registry
from ..pdw import UNKNOWN
from ..yaml_files import LOADER, bounded_yaml
from .pri import PRI_KINDS
from .summary import Summary

EXAMPLE_LIBRARY = Path(__file__).parents[1] / "models" / "example-library.yml"

_log = logging.getLogger("naelgr")
_LARGEST_FILE = 8  # megabytes
_LONE_VALUE = 0.03  # how far from a value with no range a match may be


def _number_of(unit: str, text: str) -> float:
    if not (match := re.fullmatch(rf"\s*([-+]?\d*\.?\d+)\s*(?:{unit})?\s*", text, re.IGNORECASE)):
        raise InputError(f"{text!r} is not a number of {unit.split('|')[-1]}")
    return float(match[1])


_Reader = Callable[[str], float]
_Words = dict[str, tuple[str, ...]]
_MEASURED: dict[str, _Reader] = {
    **dict.fromkeys(("center_frequency", "bandwidth", "prf"), units.hertz),
    **dict.fromkeys(("duration", "pri", "pri_min", "pri_max", "scan_period"), units.seconds),
    "beamwidth": partial(_number_of, "°|deg|degrees"),
    "peak_db": partial(_number_of, "dB|dBFS"),
}
# Conditions that list values, and the quantity that each is.
_LISTS = {"pri_levels": "pri", "group_offsets": "pri", "frequencies": "center_frequency"}
_LOWEST_LIKELY = 1e5  # Hz: a radio frequency under it, with no unit, was meant in MHz or GHz
_LOWEST_LIKELY_RATE = 1e3  # likewise for a band, a sweep or a rate of chips or symbols
_ALIASES = {"frequency": "center_frequency", "pulse_width": "duration", "width": "duration"}
_NOTES = ("name", "notes", "description")
_RANGE = re.compile(r"\s*\.{2,3}\s*|\s+to\s+|\s*[\u2013\u2014]\s*|(?<=[\dA-DF-Za-df-z])\s*-\s*")
_WHOLE_SECONDS = re.compile(r"[1-9][\d.]*(\s*(to|-)\s*[\d.]+)?")
_BARE = re.compile(r"(?:[-+\d\s.,\u2013\u2014/±%]|to)+")
_PLUS_OR_MINUS = re.compile(r"±|\+/?-")


class Entry(NamedTuple):
    """A name, the words that some fields must be among, and the ranges of others."""

    name: str
    choices: dict[str, set[str]]
    ranges: dict[str, tuple[float, float]]
    lists: dict[str, list[tuple[float, float]]]  # a range for each value, from the lowest

    def matches(self, emitter: Summary) -> bool:
        """Whether the emitter meets every condition. One on what is not known is not met."""
        known = emitter["parameters"] | emitter | {"prf": emitter["pri"] and 1 / emitter["pri"]}
        if not all(_has_all(emitter, name, ranges) for name, ranges in self.lists.items()):
            return False
        if any(str(known[name]).casefold() not in words for name, words in self.choices.items()):
            return False
        for name, (low, high) in self.ranges.items():
            value = known.get(name)
            if name in emitter["parameters"] and value and low >= 0:  # such as a sweep either way
                value = abs(value)
            if name == "center_frequency":
                heard = [value, *emitter.get("frequencies", ())]
                if not any(_is_tuned(emitter, each, low, high) for each in heard):
                    return False
            elif value is None or not low <= value <= high:
                return False
        return True


def _is_tuned(emitter: Summary, frequency: float, low: float, high: float) -> bool:
    """A lone frequency has to lie in the emitter's band."""
    slack = emitter["bandwidth"] / 2 if low == high else 0
    return bool(low - slack <= frequency <= high + slack)


def _has_all(emitter: Summary, name: str, ranges: list[tuple[float, float]]) -> bool:
    """Times match one for one. Of an agile radar's channels, some may not have been heard."""
    heard = sorted(emitter.get(name, ()))
    if name == "frequencies":
        return bool(heard) and all(any(_is_tuned(emitter, f, *r) for r in ranges) for f in heard)
    pairs = zip(ranges, heard, strict=False)
    return len(heard) == len(ranges) and all(low <= each <= high for (low, high), each in pairs)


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
    words = {"modulation": labels, "pri_kind": PRI_KINDS}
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
    entry = Entry(name, {}, {}, {})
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
        if unit := _forgotten_unit(_LISTS.get(field, field), texts[-1]):
            _log.warning("%s: with no unit, %s is in %s", place, texts[-1], unit)
    if not (entry.choices or entry.ranges or entry.lists):
        raise InputError(f"{file}: entry {name!r} has no conditions, so it would match anything")
    return entry


def _forgotten_unit(field: str, text: str) -> str | None:
    """The unit that a bare number is taken in, where another was surely meant."""
    read = _quantities().get(field)
    if read is units.seconds and field != "scan_period" and _WHOLE_SECONDS.fullmatch(text):
        return "seconds"
    if read is units.hertz and field != "prf" and _BARE.fullmatch(text):
        highest = max(map(float, re.findall(r"\d*\.?\d+", text)), default=0)
        lowest = _LOWEST_LIKELY if field == "center_frequency" else _LOWEST_LIKELY_RATE
        return "Hz" if 0 < highest < lowest else None
    return None


def _texts(node: yaml.Node) -> list[str]:
    items: Any = node.value if isinstance(node, yaml.SequenceNode) else [node]
    if isinstance(node, yaml.MappingNode):
        limits = {str(key.value): value for key, value in node.value}
        items = [limits["min"], limits["max"]] if set(limits) == {"min", "max"} else []
    if not items or not all(isinstance(item, yaml.ScalarNode) and item.value for item in items):
        raise InputError("it needs a value, a range such as 10 to 20 us, or a list")
    return [item.value for item in items]


def _add_condition(entry: Entry, field: str, texts: list[str], words: _Words) -> None:
    if field in entry.choices or field in entry.ranges or field in entry.lists:
        raise InputError("it is given twice")
    if field in _LISTS:
        values = [value for text in texts for value in text.split(",")]
        values = [_with_unit_of(values[-1], value) for value in values]
        entry.lists[field] = sorted(_limits(_LISTS[field], [value]) for value in values)
        return
    if field in _quantities():
        entry.ranges[field] = _limits(field, texts)
        return
    if field not in words:
        known = [*_quantities(), *_LISTS, *words, *_ALIASES]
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
