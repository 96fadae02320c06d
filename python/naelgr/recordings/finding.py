"""Find the recordings that folders and patterns stand for."""

import glob
from pathlib import Path

from ..errors import InputError
from .file_meta import header_file
from .opening import WAV_ENDINGS
from .raw import GQRX_NAME, datatype_named
from .sigmf_files import ARCHIVE_ENDINGS, DATA, META, partner

_BARE_ENDINGS = (".raw", ".bin", ".dat", ".iq")  # surely samples, of a format that must be given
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

    return sorted(
        path
        for path in folder.rglob("*")
        if is_in_view(path) and path.is_file() and _is_recording(path)
    )


def _is_recording(path: Path) -> bool:
    name = path.name.lower()
    if name.endswith(DATA):
        return not partner(path, META).exists()
    if name.endswith((META, *ARCHIVE_ENDINGS, *WAV_ENDINGS, *_BARE_ENDINGS)):
        return True
    is_raw = datatype_named(path.suffix) or (GQRX_NAME.search(name) and not path.suffix)
    return bool(is_raw or (path.suffix != ".hdr" and header_file(path)))
