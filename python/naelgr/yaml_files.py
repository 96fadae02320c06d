"""Check a YAML file's size and shape, before anything is built from it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import yaml

from .errors import InputError

LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

_DEEPEST = 20  # libyaml's composer recurses, and overflows the stack
_LONGEST_VALUE = 10_000  # characters
_LEAST_COST = 4  # bytes that a value counts for, however short


@dataclass
class _Open:
    """A list or a mapping that has yet to end."""

    anchor: str | None
    size_before: int
    is_mapping: bool
    count: int = 0  # of the keys and values that it holds
    depth: int = 0  # of the deepest


def bounded_yaml(file: Path, megabytes: int) -> bytes:
    """A valid file's bytes, if it stays within `megabytes` with its aliases written out."""
    with file.open("rb") as stream:
        text = stream.read((megabytes << 20) + 1)
    if len(text) > megabytes << 20:
        raise InputError(f"{file} is larger than it can be, {megabytes} MB")
    try:
        _check_shape(file, text, megabytes)
    except yaml.reader.ReaderError as error:
        line = text.count(b"\n", 0, error.position) + 1
        raise InputError(f"{file}, line {line}: this is not UTF-8 text; save it as such") from error
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{file} is not valid YAML: {_fault(text, error)}") from error
    return text


def _fault(text: bytes, error: yaml.MarkedYAMLError) -> str:
    """With the lines concerned, quoted so that tabs and no-break spaces show."""
    last = error.problem_mark.line if error.problem_mark else 0
    first = error.context_mark.line if error.context_mark else max(last - 1, 0)
    lines = text.decode(errors="replace").split("\n")
    quoted = [f"line {n + 1} is {lines[n][:40]!r}" for n in sorted({first, last}) if n < len(lines)]
    return "; ".join([str(error.problem), *quoted])


def _check_shape(file: Path, text: bytes, megabytes: int) -> None:
    size = 0
    anchored: dict[str | None, tuple[int, int]] = {}  # the size and depth that an alias stands for
    anchors: set[str] = set()
    nested: list[_Open] = []

    def refuse(reason: str) -> NoReturn:
        raise InputError(f"{file}, line {event.start_mark.line + 1}: {reason}")

    for event in yaml.parse(text, LOADER):
        if isinstance(event, yaml.DocumentStartEvent) and size:
            refuse("a second document starts here; remove the ---")
        if isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent) and event.anchor:
            if event.anchor in anchors:
                refuse(f"the anchor &{event.anchor} is given twice")
            anchors.add(event.anchor)
        if isinstance(event, yaml.CollectionStartEvent):
            nested.append(_Open(event.anchor, size, isinstance(event, yaml.MappingStartEvent)))
            cost, depth = _LEAST_COST, 0
        elif isinstance(event, yaml.CollectionEndEvent):
            closed = nested.pop()
            cost, depth = 0, closed.depth + 1
            anchored[closed.anchor] = size - closed.size_before, depth
        elif isinstance(event, yaml.ScalarEvent):
            if len(event.value) > _LONGEST_VALUE:
                refuse(f"a value can have up to {_LONGEST_VALUE:,} characters")
            cost, depth = anchored[event.anchor] = max(len(event.value), _LEAST_COST), 0
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                refuse(f"the alias *{event.anchor} must follow the whole of its anchor")
            cost, depth = anchored[event.anchor]
        else:
            continue
        size += cost
        if nested and not isinstance(event, yaml.CollectionStartEvent):
            holder = nested[-1]
            if depth and holder.is_mapping and not holder.count % 2:
                refuse("a field's name must be text")
            holder.count, holder.depth = holder.count + 1, max(holder.depth, depth)
        if len(nested) + depth > _DEEPEST:
            refuse(f"lists and fields can be nested up to {_DEEPEST} deep")
        if size > megabytes << 20:
            refuse(f"with its aliases written out, it is larger than it can be, {megabytes} MB")
