"""Outlive bad input and our own faults: an exception would end a block's thread and hang `wait`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..errors import InputError, is_worth_logging, traceback_of


class Guarded:
    """Logs and counts what goes wrong in a block."""

    logger: Any
    malformed = 0  # messages and tags that were refused
    failures = 0  # exceptions that are this module's fault

    @contextmanager
    def surviving(self, what: str) -> Iterator[None]:
        """Go on after whatever is raised inside."""
        try:
            yield
        except Exception as error:
            self.report(error, what)

    def report(self, error: Exception, what: str) -> None:
        """Bad input gets a line, and anything else its traceback."""
        if isinstance(error, InputError):
            self.malformed += 1
            if is_worth_logging(self.malformed):
                self.logger.warn(f"ignored malformed {what} ({self.malformed} so far): {error}")
        else:
            self.failures += 1
            if is_worth_logging(self.failures):
                self.logger.error(
                    f"internal error on this {what} ({self.failures} so far)\n{traceback_of(error)}"
                )


@contextmanager
def reading_input() -> Iterator[None]:
    """For taking apart what other blocks made: a value of the wrong kind is the input's fault."""
    try:
        yield
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        RuntimeError,
        OverflowError,
    ) as error:
        raise InputError(str(error)) from error
