"""Between Python values and PMTs, by way of their serialised form.

`pmt.to_pmt` refuses NumPy's scalars, and the bindings build dictionaries and vectors item by item.
"""

import ctypes
import enum
import functools
import math
import struct
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pmt
from numpy.typing import NDArray

from ..pdw import Pdw
from ..recordings.fields import CONTEXT, IMAGE, PORTRAIT, TAKEN

Pmt = Any


class _Tag(enum.IntEnum):
    """The first byte of each kind of serialised PMT."""

    SYMBOL = 0x02
    DOUBLE = 0x04
    PAIR = 0x07
    DICT = 0x09
    UNIFORM_VECTOR = 0x0A
    INT64 = 0x0D


_END = b"\x06"
_VECTOR_HEADER = struct.Struct(">BBIB")  # tag, item type, length, bytes of padding
_VECTOR_CODES = {np.dtype("float32"): 0x08, np.dtype("float64"): 0x09, np.dtype("complex64"): 0x0A}


class _Made(NamedTuple):
    meta: Pmt
    fields: dict[str, Any]
    pdw: Pdw | None


_REMEMBERED = 256  # dictionaries: more than our blocks' queues hold
_recent: OrderedDict[int, _Made] = OrderedDict()

_MAY_BE_LARGE = IMAGE, CONTEXT, PORTRAIT, TAKEN  # entries of a dictionary
_LARGE_BYTES, _KEPT_VECTORS = 1 << 12, 32
_shared: OrderedDict[int, tuple[NDArray[Any], Pmt]] = OrderedDict()
_VECTORS: dict[np.dtype[Any], tuple[Callable[[Pmt], bool], Callable[[int, int], Pmt]]] = {
    np.dtype("complex64"): (pmt.is_c32vector, pmt.make_c32vector),
    np.dtype("float32"): (pmt.is_f32vector, pmt.make_f32vector),
    np.dtype("float64"): (pmt.is_f64vector, pmt.make_f64vector),
}
_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_memory_at = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t, ctypes.c_int)(
    ("PyMemoryView_FromMemory", ctypes.pythonapi)
)
_WRITABLE = 0x200  # PyBUF_WRITE

symbol = functools.lru_cache(maxsize=1024)(pmt.intern)


def array(value: Pmt) -> NDArray[Any]:
    """The items of a uniform vector."""
    for kind, (is_kind, _) in _VECTORS.items():
        if is_kind(value):
            return _view(value, kind).copy() if pmt.length(value) else np.empty(0, kind)
    return np.asarray(pmt.to_python(value))


def to_pmt(value: Any) -> Pmt:
    """A PMT for a value, a NumPy scalar or array, or a dictionary of them."""
    if _is_large(value):
        return _vector(value)
    large = [name for name in _MAY_BE_LARGE if name in value] if type(value) is dict else ()
    if not (large := [name for name in large if _is_large(value[name])]):
        return pmt.deserialize_str(_serialised(value))
    small = value.copy()
    vectors = [(_shared_vector if n == PORTRAIT else _vector)(small.pop(n)) for n in large]
    made = pmt.deserialize_str(_serialised(small))
    for name, vector in zip(large, vectors, strict=True):
        made = pmt.dcons(pmt.cons(symbol(name), vector), made)
    return made


def _is_large(value: Any) -> bool:
    return type(value) is np.ndarray and value.nbytes > _LARGE_BYTES and value.dtype in _VECTORS


def _vector(items: NDArray[Any]) -> Pmt:
    """By one copy of its memory. The bindings' own way makes a Python object of each item."""
    vector = _VECTORS[items.dtype][1](items.size, 0)
    _view(vector, items.dtype)[:] = items.ravel()
    return vector


def _view(vector: Pmt, kind: np.dtype[Any]) -> NDArray[Any]:
    """Good for as long as the vector is."""
    memory = _memory_at(_address(pmt.blob_data(vector), None), pmt.blob_length(vector), _WRITABLE)
    return np.frombuffer(memory, kind)


def _shared_vector(items: NDArray[Any]) -> Pmt:
    """A portrait comes with each piece of its signal, and one copy serves them all."""
    known = _shared.pop(id(items), None) or (items, _vector(items))
    _shared[id(items)] = known
    if len(_shared) > _KEPT_VECTORS:
        _shared.popitem(last=False)
    return known[1]


def _serialised(value: Any) -> bytes:
    return _WRITERS.get(type(value), _serialised_other)(value)


def _serialised_dict(value: dict[str, Any]) -> bytes:
    parts = []
    for name, item in reversed(value.items()):  # newest first, as `dict_add` leaves them
        parts += [_entry_start(name), _WRITERS.get(type(item), _serialised_other)(item)]
    return b"".join([*parts, _END])


def _serialised_other(value: Any) -> bytes:
    if isinstance(value, np.ndarray) and value.dtype in _VECTOR_CODES:
        header = _VECTOR_HEADER.pack(_Tag.UNIFORM_VECTOR, _VECTOR_CODES[value.dtype], value.size, 0)
        return header + value.astype(value.dtype.newbyteorder(">")).tobytes()
    if isinstance(value, np.generic):
        return _serialised(value.item())
    return bytes(pmt.serialize_str(pmt.to_pmt(value)))


@functools.lru_cache(maxsize=1024)
def _serialised_symbol(text: str) -> bytes:
    data = text.encode()
    return struct.pack(">BH", _Tag.SYMBOL, len(data)) + data


@functools.lru_cache(maxsize=1024)
def _entry_start(name: str) -> bytes:
    return bytes([_Tag.DICT, _Tag.PAIR]) + _serialised_symbol(name)


_WRITERS: dict[type, Callable[[Any], bytes]] = {
    float: functools.partial(struct.Struct(">Bd").pack, _Tag.DOUBLE),
    int: functools.partial(struct.Struct(">Bq").pack, _Tag.INT64),
    bool: {True: b"\x00", False: b"\x01"}.__getitem__,
    str: _serialised_symbol,
    dict: _serialised_dict,
}


def with_fields(meta: Pmt, fields: Mapping[str, Any], pdw: Pdw | None = None) -> Pmt:
    """The dictionary `meta` with these entries added or replaced, which then stands for `pdw`."""
    updated = pmt.dict_update(meta, to_pmt(dict(reversed([*fields.items()]))))
    known = _recalled(meta)
    return updated if known is None else _remembered(updated, {**known, **fields}, pdw)


def to_record(fields: dict[str, Any], pdw: Pdw) -> Pmt:
    """A dictionary that our blocks downstream can read without taking it apart."""
    return _remembered(to_pmt(fields), fields, pdw)


def _remembered(meta: Pmt, fields: dict[str, Any], pdw: Pdw | None) -> Pmt:
    """PMTs never change, and one that Python still holds comes back as the same object."""
    _recent[id(meta)] = _Made(meta, fields, pdw)
    if len(_recent) > _REMEMBERED:
        _recent.popitem(last=False)
    return meta


def _recalled(meta: Pmt) -> dict[str, Any] | None:
    return made.fields if (made := _recent.get(id(meta))) else None


def recalled_pdw(meta: Pmt) -> Pdw | None:
    """The record from which one of our blocks has just made this dictionary."""
    return made.pdw if (made := _recent.get(id(meta))) else None


def to_plain(value: Pmt) -> Any:
    """A value that JSON can hold. What it cannot becomes text."""
    if pmt.is_real(value):
        number = pmt.to_double(value)
        return number if math.isfinite(number) else None
    if pmt.is_integer(value):
        return pmt.to_long(value)
    if pmt.is_symbol(value):
        return pmt.symbol_to_string(value)
    if pmt.is_bool(value):
        return pmt.to_bool(value)
    if pmt.is_uint64(value):
        return pmt.to_uint64(value)
    if pmt.is_dict(value):
        return fields_of(value)
    if pmt.is_vector(value) or pmt.is_tuple(value):
        item = pmt.vector_ref if pmt.is_vector(value) else pmt.tuple_ref
        return [to_plain(item(value, n)) for n in range(pmt.length(value))]
    return pmt.write_string(value)


def fields_of(meta: Pmt, leave_out: Iterable[str] = ()) -> dict[str, Any]:
    """Every entry of a dictionary, oldest first, but for those named."""
    if (known := _recalled(meta)) is not None:
        return {name: value for name, value in known.items() if name not in leave_out}
    entries = []
    while not pmt.is_null(meta):
        entry, meta = pmt.car(meta), pmt.cdr(meta)
        name = str(to_plain(pmt.car(entry)))
        if name not in leave_out:
            entries.append((name, to_plain(pmt.cdr(entry))))
    return dict(reversed(entries))


def _lookup(meta: Pmt, name: str) -> Pmt | None:
    value = pmt.dict_ref(meta, symbol(name), pmt.PMT_NIL)
    return None if value is pmt.PMT_NIL else value


def chosen_fields(meta: Pmt, names: Iterable[str]) -> dict[str, Any]:
    """Those of the named entries that a dictionary has."""
    if (known := _recalled(meta)) is not None:
        return {name: known[name] for name in names if name in known}
    return {name: to_plain(value) for name in names if (value := _lookup(meta, name)) is not None}


def array_field(meta: Pmt, name: str) -> NDArray[Any] | None:
    """An entry of a dictionary that is a uniform vector."""
    if (known := _recalled(meta)) is not None:
        return known.get(name)
    return None if (value := _lookup(meta, name)) is None else array(value)
