"""Between Python values and PMTs, faster than `pmt.to_pmt` and open to NumPy's types."""

import functools
import math
import struct
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pmt
from numpy.typing import NDArray

Pmt = Any

_UNIFORM_VECTOR = 0x0A
_VECTOR_CODES = {"float32": 0x08, "float64": 0x09, "complex64": 0x0A}
_VECTOR_TYPES = {code: np.dtype(name) for name, code in _VECTOR_CODES.items()}
_VECTOR_HEADER = struct.Struct(">BBIB")  # tag, item type, length, bytes of padding

symbol = functools.lru_cache(maxsize=1024)(pmt.intern)


def vector(array: NDArray[Any]) -> Pmt:
    """A uniform vector, made from its serialised form: the bindings copy item by item."""
    header = _VECTOR_HEADER.pack(_UNIFORM_VECTOR, _VECTOR_CODES[array.dtype.name], array.size, 0)
    return pmt.deserialize_str(header + array.astype(array.dtype.newbyteorder(">")).tobytes())


def array(value: Pmt) -> NDArray[Any]:
    """The items of a uniform vector."""
    data = pmt.serialize_str(value)
    _, code, count, padding = _VECTOR_HEADER.unpack_from(data)
    if code not in _VECTOR_TYPES:
        return np.asarray(pmt.to_python(value))
    kind = _VECTOR_TYPES[code]
    items = np.frombuffer(data, kind.newbyteorder(">"), count, _VECTOR_HEADER.size + padding)
    return items.astype(kind)


def with_fields(meta: Pmt, fields: Mapping[str, Any]) -> Pmt:
    """The dictionary `meta` with these entries added or replaced."""
    for name, value in fields.items():
        meta = pmt.dict_add(meta, symbol(name), to_pmt(value))
    return meta


_MAKERS = {
    bool: pmt.from_bool,
    int: pmt.from_long,
    float: pmt.from_double,
    str: symbol,
    dict: functools.partial(with_fields, pmt.make_dict()),
    np.ndarray: vector,
}


def to_pmt(value: Any) -> Pmt:
    """A PMT for a value, a NumPy scalar or array, or a dictionary of them."""
    if isinstance(value, np.generic):
        value = value.item()
    return _MAKERS.get(type(value), pmt.to_pmt)(value)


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
    entries = []
    while not pmt.is_null(meta):
        entry, meta = pmt.car(meta), pmt.cdr(meta)
        name = str(to_plain(pmt.car(entry)))
        if name not in leave_out:
            entries.append((name, to_plain(pmt.cdr(entry))))
    return dict(reversed(entries))


def lookup(meta: Pmt, name: str) -> Pmt | None:
    """One entry of a dictionary."""
    value = pmt.dict_ref(meta, symbol(name), pmt.PMT_NIL)
    return None if value is pmt.PMT_NIL else value


def chosen_fields(meta: Pmt, names: Iterable[str]) -> dict[str, Any]:
    """Those of the named entries that a dictionary has."""
    return {name: to_plain(value) for name in names if (value := lookup(meta, name)) is not None}
