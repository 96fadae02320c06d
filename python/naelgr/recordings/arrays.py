"""Samples that were saved as an array, by NumPy or by MATLAB."""

import functools
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from .names import Facts, facts_in_name
from .recording import Recording
from .storage import at_full_scale, check_channel

_MOST_CHANNELS = 64  # a wider array is a table of examples, or a picture
_FEWEST_SAMPLES = 16  # a shorter variable is a setting
_FIRST_ELEMENT, _COMPRESSED = 128, b"\x0f"  # where a MATLAB file's first type code is, and one
_RATES = ("fs", "sample_rate", "samplerate", "samp_rate")
_TUNINGS = ("center_frequency", "centerfrequency", "center_freq")


def in_memory(samples: ArrayLike, channel: int | None) -> Recording:
    """Its records' `source` is `array`."""
    try:
        array = np.asarray(samples)
    except ValueError as error:
        raise InputError(f"the samples are no array of numbers: {error}") from error
    return _recording(Path("array"), lambda: array, channel, Facts())


def open_npy(path: Path, channel: int | None) -> Recording:
    """It is mapped anew for each read, so that what was read does not stay in memory."""

    def mapped() -> NDArray[Any]:
        try:
            return np.asarray(np.lib.format.open_memmap(path, "r"))
        except OSError:
            raise
        except Exception as error:  # NumPy evaluates the header, which can fail in any way
            raise InputError(f"{path} is not a whole NumPy array of numbers: {error}") from error

    return _recording(path, mapped, channel, facts_in_name(path))


def open_mat(path: Path, channel: int | None) -> Recording:
    """The file's one array, or its one complex array, or its `I` and `Q`."""
    _, settings = _read_mat(path, path.stat().st_mtime_ns)
    facts = facts_in_name(path)
    rate = next((settings[name] for name in _RATES if name in settings), facts.rate)
    tuning = next((settings[name] for name in _TUNINGS if name in settings), facts.tuning)
    facts = facts._replace(rate=rate, tuning=tuning)
    return _recording(path, lambda: _read_mat(path, path.stat().st_mtime_ns)[0], channel, facts)


@functools.lru_cache(maxsize=1)  # SciPy reads a file whole, so a folder's are held in turn
def _read_mat(path: Path, version: int) -> tuple[NDArray[Any], dict[str, float]]:
    import scipy.io

    if _crashes_scipy(path, version):
        raise InputError(f"{path} is not a readable MATLAB file: it is damaged")
    with path.open("rb") as file:
        try:
            variables = scipy.io.loadmat(file)
        except NotImplementedError as error:
            raise InputError(f"{path} is a MATLAB 7.3 file; save it again with -v7") from error
        except Exception as error:  # SciPy names damage in many ways
            raise InputError(f"{path} is not a readable MATLAB file: {error}") from error
    numbers = {
        name: value
        for name, value in variables.items()
        if isinstance(value, np.ndarray) and value.dtype.kind in "cfiu" and name[:2] != "__"
    }
    settings = {name.lower(): float(v.real.item()) for name, v in numbers.items() if v.size == 1}
    arrays = {name: value for name, value in numbers.items() if value.size >= _FEWEST_SAMPLES}
    return _samples_among(path, arrays), settings


@functools.cache
def _crashes_scipy(path: Path, version: int) -> bool:
    """Its reader trusts the type codes in a file. Only a compressed one has a checksum."""
    with path.open("rb") as file:
        if file.read(_FIRST_ELEMENT + 1)[_FIRST_ELEMENT:] == _COMPRESSED:
            return False
    # With -c, Python would import from the working folder first, which may be anybody's data.
    code = "import sys; del sys.path[0]; import scipy.io; scipy.io.loadmat(sys.argv[1])"
    trial = [sys.executable, "-c", code, str(path)]
    return subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True).returncode < 0


def _samples_among(path: Path, arrays: dict[str, NDArray[Any]]) -> NDArray[Any]:
    candidates = [each for each in arrays.values() if each.dtype.kind == "c"]
    for i, q in ("IQ", "iq"):
        is_pair = i in arrays and q in arrays and arrays[i].shape == arrays[q].shape
        if is_pair and not candidates and arrays[i].squeeze().ndim == 1:
            return np.stack([arrays[i].ravel(), arrays[q].ravel()], axis=1)
    candidates = candidates or list(arrays.values())
    if len(candidates) != 1:
        held = f"the arrays {', '.join(arrays)}" if arrays else "no array outside structs and cells"
        raise InputError(f"{path} holds {held}; save the samples as the only array in a file")
    return candidates[0]


def _recording(
    path: Path, array: Callable[[], NDArray[Any]], channel: int | None, facts: Facts
) -> Recording:
    """Time runs along the longer side. Two real channels are I and Q, as in a WAV file."""

    def frames() -> NDArray[Any]:
        table = np.atleast_2d(array().squeeze())
        return table.T if table.shape[0] <= table.shape[1] else table

    shape, kind = frames().shape, array().dtype
    if kind.kind not in "cfiu":
        raise InputError(f"{path} holds values of type {kind}, which are not samples")
    if len(shape) > 2 or shape[1] > _MOST_CHANNELS:
        raise InputError(f"{path} has the shape {array().shape}; save one signal to a file")
    is_pair = kind.kind != "c" and shape[1] == 2 and channel is None
    if shape[1] > 1 and channel is None and not is_pair:
        raise InputError(f"{path} holds {shape[1]} signals; choose one with --channel")
    check_channel(channel or 0, shape[1] or 1)
    # Python's own whole numbers, which NumPy saves in 64 bits, have no full scale.
    bits = 1 if kind.kind == "i" and kind.itemsize == 8 else None

    def load(first: int, count: int) -> NDArray[Any]:
        stored = np.array(frames()[first : first + count, slice(2) if is_pair else channel or 0])
        if kind.kind == "c":
            stored = np.stack([stored.real, stored.imag], axis=1)
        values = at_full_scale(stored, bits)
        return values if values.ndim == 1 else values.view(np.complex64)[:, 0]

    count = shape[0] if shape[1] else 0
    return Recording(path, [facts.capture(count, load)], kind.kind != "c" and not is_pair)
