"""Files of bare samples."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..errors import InputError
from .names import GQRX, Facts, facts_in_name
from .recording import Recording
from .storage import Encoding, encoding_named, file_reader

_PORTAPACK_ENDINGS = (".c16", ".c8")
_NOTE_LINE = re.compile(rb"^(sample_rate|center_frequency)=(\d{1,12})\s*$", re.MULTILINE)
_LONGEST_NOTE = 4096  # bytes


def raw_encoding(path: Path, given: Encoding | None, channel: int) -> Encoding:
    """The encoding that was given, or else the one that the name tells."""
    encoding = given or encoding_named("cf32" if _is_gqrx(path) else path.suffix)
    if not encoding:
        raise InputError(
            f"{path}: its name does not tell its format; give --format cf32, ci16, ci8 or cu8"
        )
    return replace(encoding, channel=channel)


def _is_gqrx(path: Path) -> bool:
    return bool(GQRX.search(path.name)) and not encoding_named(path.suffix)


def note_beside(path: Path) -> Path | None:
    """The text file in which a PortaPack gives a recording's rate and tuning."""
    endings = (".TXT", ".txt") if path.suffix.lower() in _PORTAPACK_ENDINGS else ()
    return next(filter(Path.is_file, map(path.with_suffix, endings)), None)


def _with_note(facts: Facts, note: Path) -> Facts:
    with note.open("rb") as file:
        stated = dict(_NOTE_LINE.findall(file.read(_LONGEST_NOTE)))
    return facts._replace(
        rate=float(stated.get(b"sample_rate", facts.rate)),
        tuning=float(stated.get(b"center_frequency", facts.tuning)),
    )


def open_raw(path: Path, given: Encoding | None, channel: int) -> Recording:
    """A raw file, with whatever its name tells."""
    encoding, facts = raw_encoding(path, given, channel), facts_in_name(path)
    if note := note_beside(path):
        facts = _with_note(facts, note)
    count = encoding.count(path.stat().st_size, path)
    capture = facts.capture(count, partial(encoding.load, file_reader(path), 0))
    plain = None if encoding.bits else (path, encoding.datatype)  # SigMF cannot state `bits`
    return Recording(path, [capture], encoding.is_real, plain=plain)
