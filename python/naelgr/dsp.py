"""Array types, FFTs and the compiler settings that every stage shares."""

import bisect
import functools
import math
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
import pyfftw
from numpy.typing import NDArray

Samples = NDArray[np.complex64]
Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Function = TypeVar("Function", bound=Callable[..., Any])

# Few distinct sizes, so that nearly every transform finds its plan already made. Beyond the
# fastest cache, strides that are powers of two take twice as long as others.
_FAST_SIZES = sorted(
    [m << shift for m in (16, 18, 20, 21, 24, 25, 28, 30) for shift in range(10)]
    + [m << shift for m in (125, 135, 147, 160, 175, 189, 210, 225) for shift in range(7, 26)]
)
_LARGE_PLAN = 1 << 15  # points
_SHARED_PLAN = 1 << 18  # from which a second core repays its waking
_SHIFT_STRIDE = 32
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


def fast_size(least: float, multiple: int = 1) -> int:
    """The smallest quick FFT size that holds `least` points, and that `multiple` divides."""
    index = bisect.bisect_left(_FAST_SIZES, least)
    while _FAST_SIZES[index] % multiple:
        index += 1
    return _FAST_SIZES[index]


def new_plan(shape: tuple[int, ...], inverse: bool = False) -> pyfftw.FFTW:
    """An unscaled FFT along the last axis, with buffers of its own. A large one works in place."""
    points, source = math.prod(shape), pyfftw.empty_aligned(shape, np.complex64)
    return pyfftw.FFTW(
        source,
        source if points > _LARGE_PLAN else pyfftw.empty_aligned(shape, np.complex64),
        direction="FFTW_BACKWARD" if inverse else "FFTW_FORWARD",
        flags=["FFTW_ESTIMATE"],  # measured plans would round differently from run to run
        threads=2 if points > _SHARED_PLAN else 1,
    )


def _plan_of(thread: int, shape: tuple[int, ...], inverse: bool) -> pyfftw.FFTW:
    return new_plan(shape, inverse)


# Keyed by thread, since `threading.local` forgets between one call from GNU Radio and the next.
_small_plan, _large_plan = (functools.lru_cache(kept)(_plan_of) for kept in (1024, 16))


def plan(shape: tuple[int, ...], inverse: bool = False) -> pyfftw.FFTW:
    """This thread's plan for `shape`. Its buffers hold only until the plan's next use."""
    kept = _large_plan if math.prod(shape) > _LARGE_PLAN else _small_plan
    return kept(threading.get_ident(), shape, inverse)


def fft(values: NDArray[Any], size: int | None = None, inverse: bool = False) -> Samples:
    """Unscaled FFT along the last axis, padded with zeros to `size`."""
    count = values.shape[-1]
    transform = plan((*values.shape[:-1], size or count), inverse)
    buffer = transform.input_array
    buffer[..., :count] = values
    buffer[..., count:] = 0
    transform.execute()
    return cast(Samples, transform.output_array.copy())


def filtered(samples: NDArray[Any], response: NDArray[Any]) -> Samples:
    """Pass samples through a frequency response, given at the bins of a longer FFT."""
    spectrum = fft(samples, len(response)) * response
    return fft(spectrum, inverse=True)[: len(samples)] / np.float32(len(response))


ANALYTIC_REACH = 256  # samples on each side that `analytic` draws on


@functools.cache
def _analytic_taps() -> Samples:
    """A half-band low-pass filter, moved up to pass the positive frequencies alone."""
    n = np.arange(-ANALYTIC_REACH, ANALYTIC_REACH + 1)
    return (np.sinc(n / 2) * np.kaiser(len(n), 9) * 1j**n).astype(np.complex64)


def analytic(real: NDArray[Any]) -> Samples:
    """The analytic signal, by a filter of limited reach so that chunks join."""
    padded = np.concatenate([real, np.zeros(ANALYTIC_REACH)], dtype=np.float32)
    response = fft(_analytic_taps(), fast_size(len(real) + 2 * ANALYTIC_REACH))
    return filtered(padded, response)[ANALYTIC_REACH:]


@compiled
def power(samples: Samples) -> Floats:
    """|x|² of each sample."""
    squares = np.empty(samples.size, np.float32)
    for n in range(samples.size):
        squares[n] = samples[n].real ** 2 + samples[n].imag ** 2
    return squares


@compiled
def mean(values: Floats) -> float:
    """For short arrays, on which NumPy's takes ten times as long."""
    return float(values.mean())


@compiled
def running_sum(values: Floats) -> Floats:
    """Sums such that `values[a:b].sum()` is `sums[b] - sums[a]`."""
    sums = np.zeros(values.size + 1)
    total = 0.0
    for n in range(values.size):
        total += values[n]
        sums[n + 1] = total
    return sums


@compiled
def shift(samples: Samples, frequency: float, phase: float = 0.0) -> Samples:
    """Move samples up by `frequency` cycles a sample, from a first phase in radians."""
    moved = np.empty(samples.size, np.complex64)
    source, target = np.ascontiguousarray(samples).view(np.float32), moved.view(np.float32)
    cos, sin = np.empty(_SHIFT_STRIDE, np.float32), np.empty(_SHIFT_STRIDE, np.float32)
    step, stride = np.exp(2j * np.pi * frequency), 1 + 0j
    for n in range(_SHIFT_STRIDE):
        cos[n], sin[n] = stride.real, stride.imag
        stride *= step
    turn = np.exp(1j * phase)
    for first in range(0, samples.size, _SHIFT_STRIDE):
        a, b = np.float32(turn.real), np.float32(turn.imag)
        for n in range(min(_SHIFT_STRIDE, samples.size - first)):
            real, imag = a * cos[n] - b * sin[n], a * sin[n] + b * cos[n]
            i, q = np.uint64(2 * (first + n)), np.uint64(2 * (first + n) + 1)
            target[i] = source[i] * real - source[q] * imag
            target[q] = source[i] * imag + source[q] * real
        turn *= stride
    return moved


@compiled
def vertex(before: float, peak: float, after: float) -> tuple[float, float]:
    """Where the parabola through three values is highest, from the middle one, and its height."""
    curvature = 2 * peak - before - after
    if curvature <= 0:
        return 0.0, peak
    nudge = min(max(0.5 * (after - before) / curvature, -0.5), 0.5)
    return nudge, peak + 0.25 * (after - before) * nudge


@compiled
def largest(values: Floats) -> float:
    """The greatest magnitude among single-precision values; NaN if one is."""
    bits, most = values.view(np.int32), np.int32(0)
    # Magnitudes order as their bits do, and only an integer maximum vectorises.
    for n in range(bits.size):
        most = np.int32(max(most, bits[n] & np.int32(0x7FFFFFFF)))
    return float(np.int32(most).view(np.float32))


def phasor(phase: Floats) -> Samples:
    """exp(j·phase), several times as fast as NumPy's complex exponential."""
    turns = phase / (2 * np.pi)
    angle = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
    result = np.empty(angle.shape, np.complex64)
    result.real, result.imag = np.cos(angle), np.sin(angle)
    return result


def softmax(scores: Floats) -> Floats:
    """Probabilities from log odds."""
    shares: Floats = np.exp(scores - scores.max())
    return shares / float(shares.sum())


def decibels(ratio: float) -> float:
    """A power ratio in dB, finite even at zero."""
    return 10 * math.log10(max(ratio, 1e-30))
