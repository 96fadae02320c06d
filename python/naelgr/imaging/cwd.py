"""The Choi-Williams distribution, equation 2 of the NAEL paper."""

import functools

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples
from ..fourier import plan


def choi_williams(samples: Samples, rows: int, columns: int, sigma: float) -> Floats:
    """The distribution, averaged over `columns` equal spans of time.

    The sample count must be a multiple of `columns`. Rows run from -1/4 cycle a sample up to
    +1/4: a lag moves by two samples at a time, so a wider signal would alias.
    """
    lags = rows // 2
    # Twice the columns, so that the kernel does not carry the end round to the start.
    to_doppler = plan((lags, 2 * columns))
    _lag_products(samples, to_doppler.input_array)
    to_doppler.execute()

    to_time = plan((lags, 2 * columns), inverse=True)
    kernel = _kernel(lags, columns, len(samples) // columns, sigma)
    np.multiply(to_doppler.output_array, kernel, out=to_time.input_array)
    to_time.execute()

    to_frequency = plan((columns, rows))
    _one_sided_lags(to_time.output_array, to_frequency.input_array)
    to_frequency.execute()
    return np.ascontiguousarray(to_frequency.output_array.real.T)


@functools.lru_cache(maxsize=128)
def _kernel(lags: int, columns: int, samples_a_column: int, sigma: float) -> Samples:
    """exp(-(μ - t)² σ / 4τ²) with unit area, carried into the ambiguity plane."""
    tau = np.maximum(2 * np.arange(lags)[:, None], 1e-9)
    distance = np.fft.fftfreq(2 * columns, 1 / (2 * columns * samples_a_column))
    weights = np.exp(-(distance**2) * sigma / (4 * tau**2))
    weights /= weights.sum(axis=1, keepdims=True)
    return (np.fft.fft(weights).real / (2 * columns * samples_a_column)).astype(np.complex64)


@compiled
def _lag_products(samples: Samples, out: Samples) -> None:
    """y(μ + τ/2) y*(μ - τ/2), summed within each column."""
    lags, columns = out.shape[0], out.shape[1] // 2
    per_column = samples.size // columns
    # Split parts, and unsigned offsets, make the innermost loop a plain vector product.
    real = np.zeros(samples.size + 2 * lags, np.float32)
    imag = np.zeros_like(real)
    for n in range(samples.size):
        real[lags + n], imag[lags + n] = samples[n].real, samples[n].imag
    out[:, columns:] = 0
    for column in range(columns):
        for lag in range(lags):
            first = lags + column * per_column
            later, earlier = np.uint64(first + lag), np.uint64(first - lag)
            along = across = np.float32(0)
            for n in range(np.uint64(per_column)):
                a, b, c, d = real[later + n], imag[later + n], real[earlier + n], imag[earlier + n]
                along, across = along + a * c + b * d, across + b * c - a * d
            out[lag, column] = complex(along, across)


@compiled
def _one_sided_lags(smoothed: Samples, out: Samples) -> None:
    """Negative lags mirror the positive ones, so these count twice; signs centre 0 Hz."""
    out[:] = 0
    for lag in range(smoothed.shape[0]):
        weight = np.float32(1 if lag == 0 else 2 - 4 * (lag % 2))
        for column in range(out.shape[0]):
            out[column, lag] = weight * smoothed[lag, column]
