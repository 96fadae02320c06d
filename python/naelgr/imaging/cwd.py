"""The Choi-Williams distribution, equation 2 of the NAEL paper."""

import functools

import numpy as np

from ..dsp import Floats, Samples, compiled, compiled_unlocked, plan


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


@compiled_unlocked
def _lag_products(samples: Samples, out: Samples) -> None:
    """y(μ + τ/2) y*(μ - τ/2), summed within each column."""
    lags, columns = out.shape[0], out.shape[1] // 2
    count = samples.size
    per_column = count // columns
    # Split parts, and a reversed copy, make the loop over lags a plain vector product.
    ahead = np.zeros((2, count + lags), np.float32)
    behind = np.zeros((2, count + lags), np.float32)
    for n in range(count):
        ahead[0, n] = behind[0, count - 1 - n] = samples[n].real
        ahead[1, n] = behind[1, count - 1 - n] = samples[n].imag
    out[:] = 0
    real, imag = np.empty(lags, np.float32), np.empty(lags, np.float32)
    for column in range(columns):
        real[:] = 0
        imag[:] = 0
        for n in range(column * per_column, (column + 1) * per_column):
            a, b = ahead[0, n:], ahead[1, n:]
            c, d = behind[0, count - 1 - n :], behind[1, count - 1 - n :]
            for lag in range(lags):
                real[lag] += a[lag] * c[lag] + b[lag] * d[lag]
                imag[lag] += b[lag] * c[lag] - a[lag] * d[lag]
        for lag in range(lags):
            out[lag, column] = complex(real[lag], imag[lag])


@compiled
def _one_sided_lags(smoothed: Samples, out: Samples) -> None:
    """Negative lags mirror the positive ones, so these count twice; signs centre 0 Hz."""
    out[:] = 0
    for lag in range(smoothed.shape[0]):
        weight = np.float32(1 if lag == 0 else 2 - 4 * (lag % 2))
        for column in range(out.shape[0]):
            out[column, lag] = weight * smoothed[lag, column]
