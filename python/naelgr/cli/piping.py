"""`naelgr analyze` on a pipe."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import InputError
from ..recordings.pipes import Pipe, is_pipe
from ..recordings.recording import Recording
from .running import Arguments


def is_piped(arguments: Arguments) -> bool:
    """Whether the one input is a pipe. Options that need a file are refused."""
    if len(arguments.files) > 1 or not is_pipe(arguments.files[0].expanduser()):
        return False
    for name in ("resume", "scheduler", "use_annotations"):
        if getattr(arguments, name):
            raise InputError(f"--{name.replace('_', '-')} needs files, and cannot work on a pipe")
    return True


@contextmanager
def listening(recording: Recording) -> Iterator[None]:
    """Read a pipe ahead. A first Ctrl-C or SIGTERM ends its input, so every output is written."""
    if not isinstance(recording, Pipe):
        yield
        return

    def finish(*_: object) -> None:
        recording.stop()
        for number, handler in usual.items():
            signal.signal(number, handler)

    is_main = threading.current_thread() is threading.main_thread()
    usual = {each: signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM) if is_main}
    for number in usual:
        signal.signal(number, finish)
    recording.start()
    try:
        yield
    finally:
        finish()
