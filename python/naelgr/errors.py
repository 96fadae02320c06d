"""The one error type for mistakes that a user can put right, and the checks that raise it."""

import math
import traceback
from collections.abc import Collection
from numbers import Real

_NUMBERS = (float, int, Real)  # the first two are tested far faster


class InputError(ValueError):
    """A bad parameter, file or model. The message names the cause in one line."""


def in_range(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """Return `value` as a float if it is a finite number within the limits."""
    if not isinstance(value, _NUMBERS) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    number = float(value)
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
