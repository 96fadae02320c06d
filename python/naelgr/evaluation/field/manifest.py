"""Score a folder of third-party recordings against its manifest."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...errors import InputError
from ...families.registry import registry
from ...pdw import UNKNOWN
from ...simulation.field.radars import CONTINUOUS_LABELS
from ...simulation.field.traffic import EVERYDAY
from ..statistics import rate, share
from ..study import progress
from .chain import Chain
from .scoring import Record, is_claim

_LABELS = {*registry().radar, *registry().keyed, *CONTINUOUS_LABELS, *EVERYDAY, UNKNOWN}
_SILENT = "no detection"
_ASSUMED_RATE = 1e6  # where the manifest has words in place of a rate


class _Listed(msgspec.Struct):
    file: str
    expected: str
    sample_rate: float | str


class Entry(NamedTuple):
    """A recording, and the labels that its records may have: none, if it should give no record."""

    file: Path
    sample_rate: float
    accepted: list[str]


def read_manifest(folder: Path) -> list[Entry]:
    """The recordings whose `expected` names a label, or says that there is nothing to detect."""
    path = folder / "manifest.json"
    try:
        listed = msgspec.json.decode(path.read_bytes(), type=list[_Listed])
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a list of recordings: {error}") from error
    entries = []
    for each in listed:
        accepted = [w for w in dict.fromkeys(re.findall(r"\w+", each.expected)) if w in _LABELS]
        if accepted or _SILENT in each.expected.lower():
            sample_rate = _ASSUMED_RATE if isinstance(each.sample_rate, str) else each.sample_rate
            if not (folder / each.file).is_file():
                raise InputError(f"{path} lists {each.file}, which is not in {folder}")
            entries.append(Entry(folder / each.file, sample_rate, accepted))
    if not entries:
        raise InputError(f"no `expected` in {path} names a label or says {_SILENT!r}")
    return entries


def judge(accepted: Sequence[str], records: Sequence[Record]) -> dict[str, Any]:
    """Most records must have an accepted label. Where no label is, there must be no record."""
    wrong = [record for record in records if record.get("modulation") not in accepted]
    return {
        "accepted": list(accepted),
        "labels": dict(Counter(r.get("modulation", UNKNOWN) for r in records).most_common()),
        "met": 2 * len(wrong) < len(records) if accepted else not records,
        "false_claims": sum(map(is_claim, wrong)),
    }


def _result(chain: Chain, entry: Entry) -> dict[str, Any]:
    try:
        return judge(entry.accepted, chain.records_in_file(entry.file, entry.sample_rate))
    except InputError as error:  # reading the file is part of the test
        logging.getLogger("naelgr").warning("%s", error)
        return judge(entry.accepted, []) | {"met": False, "unreadable": True}


def study_manifest(chain: Chain, entries: Sequence[Entry]) -> dict[str, Any]:
    """Each recording's result, and the figures over all."""
    files = {
        entry.file.name: _result(chain, entry)
        for entry in progress(entries, "recordings", len(entries))
    }
    rows = files.values()
    records = sum(sum(row["labels"].values()) for row in rows)
    figures = {
        "Recordings of signals that are named": share([r["met"] for r in rows if r["accepted"]]),
        "Recordings whose `expected` is met": share([row["met"] for row in rows]),
        "False claims, of records": rate(sum(row["false_claims"] for row in rows), records),
    }
    return {"through": chain.name, "files": files, "figures": figures}
