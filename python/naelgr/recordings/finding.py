"""Find the recordings that folders and patterns stand for."""

import glob
from pathlib import Path

from ..errors import InputError
from .file_meta import header_file
from .formats import ENDINGS
from .names import GQRX
from .raw import note_beside
from .recording import log
from .sigmf_files import ARCHIVE_ENDINGS, COLLECTION, DATA, META, partner
from .storage import encoding_named

_BARE_ENDINGS = (".raw", ".bin", ".dat", ".iq")  # surely samples, of a format that must be given
_COMPANION_ENDINGS = (DATA, COLLECTION, ".hdr")  # of recordings that are found by another file
_MOST_NAMED = 5  # of the files that a folder's warning counts
KEPT_BURSTS = "-bursts"  # the end of the name of a folder that the logger fills


def files_named(name: Path) -> list[Path]:
    """A file itself, the recordings at any depth in a folder, or those that match a pattern."""
    path = name.expanduser()
    if path.is_dir():
        found = _recordings_in(path)
    elif not path.exists() and glob.escape(str(path)) != str(path):
        matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
        found = [file for file in matches if file.is_file()]
        found += [f for each in matches if each.is_dir() for f in _recordings_in(each)]
    else:
        return [path]
    if not found:
        raise InputError(f"{name}: no recordings found")
    return found


def _recordings_in(folder: Path) -> list[Path]:
    def is_in_view(path: Path) -> bool:
        parts = path.relative_to(folder).parts
        return not any(part.startswith(".") or part.endswith(KEPT_BURSTS) for part in parts)

    files = sorted(path for path in folder.rglob("*") if is_in_view(path) and path.is_file())
    found = list(filter(_is_recording, files))
    used = {*found, *map(note_beside, found)}
    skipped = [
        str(file.relative_to(folder))
        for file in files
        if file not in used and file.suffix.lower() not in _COMPANION_ENDINGS
    ]
    if skipped:
        more = f" and {len(skipped) - _MOST_NAMED} more" * (len(skipped) > _MOST_NAMED)
        names = ", ".join(skipped[:_MOST_NAMED])
        log.warning("%s: skipped %s%s, as not named like recordings", folder, names, more)
    return found


def _is_recording(path: Path) -> bool:
    name = path.name.lower()
    if name.endswith(DATA):
        return not partner(path, META).exists()
    if name.endswith((META, *ARCHIVE_ENDINGS, *ENDINGS, *_BARE_ENDINGS)):
        return True
    is_raw = encoding_named(path.suffix) or (GQRX.search(name) and not path.suffix)
    return bool(is_raw or (path.suffix != ".hdr" and header_file(path)))
