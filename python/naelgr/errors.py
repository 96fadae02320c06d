"""The one error type for mistakes that a user can put right, and the checks that raise it."""

import math
import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Real

_NUMBERS = (float, int, Real)  # the first two are tested far faster


class InputError(ValueError):
    """A bad parameter, file or model. The message names the cause in one line."""


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Put a file's name before the message of an `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from error


def in_range(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """Return `value` as a float if it is a finite number within the limits."""
    try:
        number = float(value) if isinstance(value, _NUMBERS) else math.nan
    except OverflowError:  # a whole number of hundreds of digits
        value = number = math.inf
    if not math.isfinite(number):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    if not low <= number <= high:
        limits = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be {limits}, not {number:g}")
    return number


def positive(name: str, value: object) -> float:
    """Return `value` as a float if it is a finite number above zero."""
    number = in_range(name, value)
    if number <= 0:
        raise InputError(f"{name} must be above 0, not {number:g}")
    return number


def one_of(name: str, value: str, choices: Collection[str]) -> str:
    """Return `value` if it is among the choices."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def is_worth_logging(count: int) -> bool:
    """For a fault that may come with every burst: the first few times, and then seldom."""
    return count <= 10 or count % 1000 == 0


def traceback_of(error: BaseException) -> str:
    """As Python would print it."""
    return "".join(traceback.format_exception(error)).rstrip()
