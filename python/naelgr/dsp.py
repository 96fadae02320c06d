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

# Few distinct sizes, so that nearly every transform finds its plan already made.
_FAST_SIZES = sorted(m << shift for m in (16, 18, 20, 21, 24, 25, 28, 30) for shift in range(28))
_LARGEST_KEPT_PLAN = 1 << 15
# NaN and infinity keep their meaning; the rest lets loops vectorise.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
_OPTIONS: dict[str, Any] = {"cache": True, "fastmath": _FAST_MATH, "error_model": "numpy"}


def compiled(function: Function) -> Function:
    """Compile with numba, and cache on disk."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def compiled_unlocked(function: Function) -> Function:
    """As `compiled`, and run without the GIL. Handing that over costs more than a short call."""
    return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))


def fast_size(least: float) -> int:
    """The smallest quick FFT size that holds `least` points."""
    return _FAST_SIZES[bisect.bisect_left(_FAST_SIZES, least)]


def new_plan(shape: tuple[int, ...], inverse: bool = False) -> pyfftw.FFTW:
    """An unscaled FFT along the last axis, with buffers of its own."""
    return pyfftw.FFTW(
        pyfftw.empty_aligned(shape, np.complex64),
        pyfftw.empty_aligned(shape, np.complex64),
        direction="FFTW_BACKWARD" if inverse else "FFTW_FORWARD",
        flags=["FFTW_ESTIMATE"],  # measured plans would round differently from run to run
    )


# Keyed by thread, since `threading.local` forgets between one call from GNU Radio and the next.
@functools.lru_cache(maxsize=1024)
def _kept_plan(thread: int, shape: tuple[int, ...], inverse: bool) -> pyfftw.FFTW:
    return new_plan(shape, inverse)


def plan(shape: tuple[int, ...], inverse: bool = False) -> pyfftw.FFTW:
    """This thread's plan for `shape`. Its buffers hold only until the plan's next use."""
    if math.prod(shape) > _LARGEST_KEPT_PLAN:
        return new_plan(shape, inverse)
    return _kept_plan(threading.get_ident(), shape, inverse)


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
    moved = np.empty_like(samples)
    step = np.exp(2j * np.pi * frequency)
    turn = np.exp(1j * phase)
    for n in range(samples.size):
        moved[n] = samples[n] * turn
        turn *= step
    return moved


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
