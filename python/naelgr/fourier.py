"""FFTs with their plans kept, and the filters made of them."""

import bisect
import functools
import math
import os
import threading
from typing import Any, cast

import numpy as np
import pyfftw
from numpy.typing import NDArray

from .compiling import compiled
from .dsp import Samples

ANALYTIC_REACH = 256  # samples on each side that `analytic` draws on

# Few distinct sizes, so that nearly every transform finds its plan already made. Beyond the
# fastest cache, strides that are powers of two take twice as long as others.
_FAST_SIZES = sorted(
    [m << shift for m in (16, 18, 20, 21, 24, 25, 28, 30) for shift in range(10)]
    + [m << shift for m in (125, 135, 147, 160, 175, 189, 210, 225) for shift in range(7, 26)]
)
_LARGE_PLAN = 1 << 15  # points
_SHARED_PLAN = 1 << 18  # from which a second core repays its waking
_THREADS_WORK_IN = os.getpid()  # a forked child would wait for ever on its parent's threads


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
        threads=2 if points > _SHARED_PLAN and os.getpid() == _THREADS_WORK_IN else 1,
    )


def _plan_of(thread: int, shape: tuple[int, ...], inverse: bool) -> pyfftw.FFTW:
    return new_plan(shape, inverse)


# Keyed by thread, since `threading.local` forgets between one call from GNU Radio and the next.
_small_plan, _large_plan = (functools.lru_cache(kept)(_plan_of) for kept in (1024, 16))
os.register_at_fork(after_in_child=_large_plan.cache_clear)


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


@functools.lru_cache(6)
def _real_plan(thread: int, shape: tuple[int, ...]) -> pyfftw.FFTW:
    spectra = pyfftw.empty_aligned((*shape[:-1], shape[-1] // 2 + 1), np.complex64)
    return pyfftw.FFTW(pyfftw.empty_aligned(shape, np.float32), spectra, flags=["FFTW_ESTIMATE"])


def real_fft(rows: NDArray[Any]) -> Samples:
    """Along the last axis, up to half the rate. It holds until the next one of that shape."""
    transform = _real_plan(threading.get_ident(), rows.shape)
    transform.input_array[:] = rows
    transform.execute()
    return cast(Samples, transform.output_array)


def filtered(samples: NDArray[Any], response: NDArray[Any]) -> Samples:
    """Pass samples through a frequency response, given at the bins of a longer FFT."""
    spectrum = fft(samples, len(response)) * response
    return fft(spectrum, inverse=True)[: len(samples)] / np.float32(len(response))


def zoom(spectrum: Samples, center_bin: int, kept: int, size: int, gain: float = 1.0) -> Samples:
    """`size` samples over the FFT's whole span, from its `kept` bins about `center_bin`."""
    transform = plan((size,), inverse=True)
    _select(spectrum, center_bin, min(kept, size, len(spectrum)), gain, transform.input_array)
    transform.execute()
    zoomed: Samples = transform.output_array.copy()
    return zoomed


@compiled
def _select(spectrum: Samples, center_bin: int, kept: int, gain: float, out: Samples) -> None:
    below, above = kept // 2, kept - kept // 2
    _copy_around(spectrum, center_bin, gain, out[:above])
    out[above : out.size - below] = 0
    _copy_around(spectrum, center_bin - below, gain, out[out.size - below :])


@compiled
def _copy_around(spectrum: Samples, first: int, gain: float, out: Samples) -> None:
    """Bins from `first` on, round the end of the spectrum."""
    head, scale = spectrum[first % spectrum.size :], np.float32(gain / spectrum.size)
    tail = out[min(head.size, out.size) :]
    for n in range(out.size - tail.size):
        out[n] = complex(head[n].real * scale, head[n].imag * scale)
    for n in range(tail.size):
        tail[n] = complex(spectrum[n].real * scale, spectrum[n].imag * scale)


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
