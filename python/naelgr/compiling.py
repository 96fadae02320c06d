"""The settings with which numba compiles the signal path."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# NaN and infinity keep their meaning; the rest lets loops vectorise.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
_OPTIONS: dict[str, Any] = {"cache": True, "fastmath": _FAST_MATH, "error_model": "numpy"}


def compiled(function: Function) -> Function:
    """Compile with numba, and cache on disk."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """As `compiled`, for the innermost calls: it spares counting references to their arrays."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def compiled_unlocked(function: Function) -> Function:
    """As `compiled`, and run without the GIL. Handing that over costs more than a short call."""
    return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))
