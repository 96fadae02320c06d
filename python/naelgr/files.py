"""Replace a file in one step."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which then takes the place of `path`. A failure leaves `path` alone.

    A link stays a link, and the file keeps its permissions. A device or a pipe is written as it is.
    """
    target = path.resolve()
    is_special = path.exists() and not path.is_file()
    partial = path if is_special else target.with_name(target.name + ".partial")
    try:
        if target.is_file():
            _begin_like(partial, target.stat())
        yield partial
        if not is_special:
            partial.replace(target)
    except OSError as error:
        if str(error.filename) == str(partial) or (not error.filename and error.errno in NO_ROOM):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        if not is_special:
            with suppress(OSError):
                partial.unlink()


def _begin_like(partial: Path, status: os.stat_result) -> None:
    partial.write_bytes(b"")
    with suppress(OSError):  # as far as the user and the file system allow
        partial.chmod(status.st_mode | 0o200)
        os.chown(partial, status.st_uid, status.st_gid)


def write_text(path: Path, text: str) -> None:
    """Replace a file with UTF-8 text."""
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")
