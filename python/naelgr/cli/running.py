"""What every command shares: argument types, and one clear line for each failure."""

import argparse
import atexit
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from .. import units
from ..caches import ensure_a_home
from ..errors import InputError
from ..text import as_unicode, print_in_any_locale

Arguments = argparse.Namespace


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, and takes `-1.5M` for a value."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        print_in_any_locale()
        self._negative_number_matcher = units.NEGATIVE

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def typed(read: Callable[[str], Any]) -> Callable[[str], Any]:
    """An argument type whose own message reaches the user."""

    def checked(text: str) -> Any:
        try:
            return read(as_unicode(text))
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    return checked


hertz, seconds = typed(units.hertz), typed(units.seconds)


def complain(error: Exception) -> None:
    """Print a failure as one line."""
    message = str(error)
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    print(f"naelgr: {' '.join(message.splitlines())}", file=sys.stderr)


def _give_up_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exiting fails again


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """Have SIGTERM end workers and close outputs, as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def run(command: Callable[[Arguments], int], arguments: Arguments) -> int:
    """Run a command, and return its exit status."""
    ensure_a_home()
    logging.basicConfig(format="naelgr: warning: %(message)s")
    # Collecting among all that numba imports, as it loads and at exit, is a quarter of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        status = command(arguments)
        print(end="", flush=True)  # a full disk may show only now
        return status
    except BrokenPipeError:
        _give_up_output()
        return 141
    except (InputError, OSError) as error:
        complain(error)
        try:
            print(end="", flush=True)
        except OSError:
            _give_up_output()
    except ModuleNotFoundError as error:
        complain(
            InputError(f"this command needs {error.name}, which {sys.executable} cannot import")
        )
    except KeyboardInterrupt:
        return 130
    return 1
