"""SigMF's JSON, checked once, with its numbers as numbers however they were written."""

import contextlib
import json
from typing import Any

from .. import units
from ..errors import InputError, in_range

Section = dict[str, Any]

_LARGEST_INDEX = 1 << 62
_INDICES = dict.fromkeys(
    (
        "core:offset",
        "core:trailing_bytes",
        "core:header_bytes",
        "core:sample_start",
        "core:sample_count",
        "core:global_index",
        "core:length",
    ),
    (0, _LARGEST_INDEX),
)
_WHOLE = _INDICES | {"core:num_channels": (1, 1 << 16), "sdrangel:rx_bits": (1, 32)}
_HERTZ = (
    "core:sample_rate",
    "core:frequency",
    "core:freq_lower_edge",
    "core:freq_upper_edge",
    "sdrangel:sample_rate",
)


def decode(text: bytes) -> Section:
    """The object in a JSON file."""
    try:
        document = json.loads(text)
    except UnicodeDecodeError as error:
        raise InputError(f"it is not valid SigMF: byte {error.start} is not UTF-8") from error
    except json.JSONDecodeError as error:
        near = error.doc[max(error.pos - 10, 0) : error.pos + 20]
        raise InputError(f"it is not valid SigMF: faulty JSON near {near!r}: {error}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid SigMF: {error}") from error
    return _section(document, "the file")


def read_metadata(text: bytes) -> Section:
    """A meta file. A faulty annotation is left as it is, since the samples can do without it."""
    document = decode(text)
    metadata: Section = {"global": with_numbers(_section(document.get("global"), "global"))}
    metadata["captures"] = list(map(with_numbers, _sections(document, "captures")))
    metadata["annotations"] = annotations = _sections(document, "annotations")
    for index, entry in enumerate(annotations):
        with contextlib.suppress(InputError):
            annotations[index] = with_numbers(entry)
    return metadata


def _section(value: object, name: str) -> Section:
    if not isinstance(value, dict):
        raise InputError(f"it is not valid SigMF: {name} must be a JSON object")
    return value


def _sections(document: Section, name: str) -> list[Section]:
    entries = document.get(name) or []
    entries = entries if isinstance(entries, list) else [entries]
    return [_section(entry, f"each of the {name}") for entry in entries]


def with_numbers(section: Section) -> Section:
    """Null, and a number left blank, count as absent."""
    known = (*_WHOLE, *_HERTZ)
    return {
        key: _number(key, value) if key in known else value
        for key, value in section.items()
        if value is not None and not (key in known and value == "")
    }


def _number(key: str, value: Any) -> float:
    if isinstance(value, str):
        try:
            number = units.hertz(value)
        except InputError as error:
            raise InputError(f"{key} must be a number, not {value[:40]!r}") from error
        value = int(value) if value.isdecimal() else number  # a double cannot hold every index
    if isinstance(value, bool) or (isinstance(value, int) and abs(value) > _LARGEST_INDEX):
        raise InputError(f"{key} cannot be {str(value)[:40]}")
    if key not in _WHOLE:
        return in_range(key, value)
    if in_range(key, value, *_WHOLE[key]) % 1:
        raise InputError(f"{key} must be a whole number, not {value}")
    return int(value)
