"""The settings with which numba compiles the signal path."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numba.core.event

from .code_cache import CodeCache

Function = TypeVar("Function", bound=Callable[..., Any])

# NaN and infinity keep their meaning; the rest lets loops vectorise.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
_OPTIONS: dict[str, Any] = {"fastmath": _FAST_MATH, "error_model": "numpy"}
_MANY = 12


class _FirstRunNotice(numba.core.event.Listener):
    """Explains the wait, once it is plain that more than a stray function is being compiled."""

    count = 0

    def on_start(self, event: Any) -> None:
        self.count += str(event.data["dispatcher"].py_func.__module__).startswith(__package__)
        if self.count == _MANY:
            self.count += 1
            print("naelgr: compiling, this once, which takes a minute or two", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


numba.core.event.register("numba:compile", _FirstRunNotice())


def _cached(function: Function, **options: Any) -> Function:
    dispatcher: Any = numba.njit(**_OPTIONS, **options)(function)
    dispatcher._cache = CodeCache(dispatcher)
    return cast(Function, dispatcher)


def compiled(function: Function) -> Function:
    """Compile with numba, and cache on disk."""
    return _cached(function)


def inlined(function: Function) -> Function:
    """As `compiled`, for the innermost calls: it spares counting references to their arrays."""
    return _cached(function, forceinline=True)


def compiled_unlocked(function: Function) -> Function:
    """As `compiled`, and run without the GIL. Handing that over costs more than a short call."""
    return _cached(function, nogil=True)
