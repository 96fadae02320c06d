"""Text in any locale. In an ASCII one, Python escapes names' bytes and cannot print `µ`."""

import codecs
import io
import os
import sys

_PLAIN = {"µ": "u", "±": "+/-", "×": "x"}
_RESPELL = "naelgr.respell"


def _respell(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return _PLAIN.get(error.object[error.start], "?"), error.start + 1


codecs.register_error(_RESPELL, _respell)


def print_in_any_locale() -> None:
    """From now on, what the terminal's encoding lacks is respelled."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_RESPELL)


def printable(text: str) -> str:
    """The same for one line, within someone else's program."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, _RESPELL).decode(encoding)


def as_unicode(text: str) -> str:
    """A file's name or an argument, with the bytes that the locale could not read as UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def as_file_name(text: str) -> str:
    """A name from inside a file, as the file system is asked for it."""
    return os.fsdecode(text.encode(errors="replace").replace(b"\0", b"?"))
