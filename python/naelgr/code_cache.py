"""Keep compiled functions on disk, each under a digest of all that went into it.

numba's own cache looks only at a function's file, so it goes stale when a callee or a constant
changes in another. It also refuses to run where it cannot write.
"""

import contextlib
import hashlib
import pickle
import sys
from collections.abc import Iterator
from enum import Enum
from functools import cached_property
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import caching, compiler, serialize

from .caches import cache_folders, keep, recall

_CONSTANTS = Number, str, bytes, Enum, np.generic, np.dtype, type(None)


class CodeCache(caching.NullCache):
    """The cache of one of numba's dispatchers."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher, function = dispatcher, dispatcher.py_func
        self._home = Path(function.__code__.co_filename).parent
        module = function.__module__.rpartition(".")[2]
        self._stem = f"{module}.{function.__qualname__}.{sys.implementation.cache_tag}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        payload = recall(self._folders(), self._name(sig, target_context.codegen()), pickle.loads)
        return payload and compiler.CompileResult._rebuild(target_context, *payload)

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # it holds addresses in this process
            return
        data = serialize.dumps(cres._reduce())
        if file := keep(self._folders(), self._name(sig, cres.codegen), data):
            for other in file.parent.glob(f"{self._stem}.*.nbc"):
                if not other.name.startswith(self._version):
                    with contextlib.suppress(OSError):
                        other.unlink()

    @cached_property
    def _version(self) -> str:
        """Made on first use, when the callees further down its module exist too."""
        parts = _ingredients(self._dispatcher, set())
        return f"{self._stem}.{_digest(numba.__version__, np.__version__, *parts)}"

    def _name(self, sig: Any, codegen: Any) -> str:
        return f"{self._version}.{_digest(sig, *_field_names(sig), codegen.magic_tuple())}.nbc"

    def _folders(self) -> Iterator[Path]:
        own = f"{self._home.name}-{_digest(self._home)}"  # apart from other installations'
        if chosen := numba.config.CACHE_DIR:  # type: ignore[attr-defined]
            yield Path(chosen, own)
        yield self._home / "__pycache__"
        yield from (folder / "compiled" / own for folder in cache_folders())


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _field_names(types: Any) -> Iterator[object]:
    """Compiled code reads a named tuple by position, and its type does not show the order."""
    for each in types:
        yield getattr(each, "fields", None)
        if isinstance(each, numba.types.BaseTuple):
            yield from _field_names(each)


def _ingredients(value: Any, seen: set[object]) -> Iterator[object]:
    """Plain values that fix what numba makes of `value`, and that are the same in every run."""
    if hasattr(value, "py_func"):
        yield from _ingredients((value.targetoptions, value.py_func), seen)
    elif isinstance(value, FunctionType) and _is_ours(value.__module__):
        yield value.__module__, value.__qualname__
        if value not in seen:
            seen.add(value)
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            used = list(_named(value.__globals__, list(_names(value.__code__))))
            yield from _ingredients((value.__code__, value.__defaults__, cells, used), seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _ingredients(value.co_consts, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, dict):
        yield from _ingredients(sorted(value.items()), seen)
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, tuple | list):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _ingredients(item, seen)
    elif callable(value) or isinstance(value, ModuleType):
        yield getattr(value, "__name__", None) or str(value)
        if isinstance(value, type):  # what named tuples and enumerations hold
            yield [vars(value).get(part) for part in ("_fields", "_field_defaults", "_member_map_")]
    else:  # any other is a namesake of some attribute, and would show its address
        yield value if isinstance(value, _CONSTANTS) else type(value).__name__


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _named(namespace: dict[str, Any], names: list[str]) -> Iterator[object]:
    """The globals of these names, and the same attributes of our modules among them."""
    for value in (namespace[name] for name in names if name in namespace):
        yield value
        if isinstance(value, ModuleType) and _is_ours(value.__name__):
            yield [vars(value).get(name) for name in names]


def _is_ours(module: str) -> bool:
    return module.startswith(f"{__package__}.")
