"""Keep what is slow to make between runs, wherever this user can. Without a place, runs go on."""

import contextlib
import os
import site
import stat
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import platformdirs

_GNURADIO_SETTINGS = ".gnuradio/prefs", ".config/gnuradio/prefs"

Kept = TypeVar("Kept")


def cache_folders() -> Iterator[Path]:
    """The user's cache, and then a temporary one for a service that has no home."""
    with contextlib.suppress(RuntimeError, KeyError):
        if (usual := platformdirs.user_cache_path("naelgr")).is_absolute():
            yield usual
    if temporary := _private_folder():
        yield temporary


def _private_folder() -> Path | None:
    with contextlib.suppress(OSError):
        folder = Path(tempfile.gettempdir(), f"naelgr-{os.getuid()}")
        folder.mkdir(0o700, exist_ok=True)
        found = folder.lstat()
        # What is kept here gets run, so no one else may have put it there.
        if found.st_uid == os.getuid() and found.st_mode & ~stat.S_ISGID == stat.S_IFDIR | 0o700:
            return folder
    return None


def ensure_a_home() -> None:
    """For commands: GNU Radio and matplotlib fail without a home to write their settings in."""
    with contextlib.suppress(RuntimeError, OSError):
        home = Path.home()
        is_set_up = any((home / each).is_dir() for each in _GNURADIO_SETTINGS)
        if is_set_up or (home.is_dir() and os.access(home, os.W_OK)):
            return
        if (home / ".cache" / "naelgr").is_dir():
            os.environ.setdefault("XDG_CACHE_HOME", str(home / ".cache"))
    if folder := _private_folder():
        os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())  # for the workers' imports
        os.environ["HOME"] = str(folder)


def recall(folders: Iterable[Path], name: str, load: Callable[[bytes], Kept]) -> Kept | None:
    """What `load` makes of the first sound file of that name."""
    for folder in folders:
        with contextlib.suppress(Exception):  # damage shows as any error, and is as good as absence
            return load((folder / name).read_bytes())
    return None


def keep(folders: Iterable[Path], name: str, data: bytes) -> Path | None:
    """Write a file in the first folder that takes it. Other processes see all of it or none."""
    for folder in folders:
        partial = folder / f"{uuid.uuid4().hex}.partial"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(data)
            return partial.replace(folder / name)
        except OSError:
            with contextlib.suppress(OSError):
                partial.unlink()
    return None
