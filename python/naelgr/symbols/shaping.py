"""The pulses that carry symbols."""

import numpy as np

from ..dsp import Floats, Integers, Samples, phasor, unit_power
from ..fourier import fast_size, fft

_FINE = 16  # samples a symbol, from which straight lines interpolate to within -55 dB


def root_raised_cosine(frequency: Floats, roll_off: float) -> Floats:
    """The pulse's spectrum, at frequencies in units of the symbol rate."""
    return np.cos(np.pi / 2 * np.clip((abs(frequency) - 0.5) / roll_off + 0.5, 0, 1))


def shaped(symbols: Samples, times: Floats, roll_off: float | None) -> Samples:
    """Unit-power values at `times`, in symbols. With no `roll_off` the pulses are rectangular."""
    if roll_off is None:
        return unit_power(symbols[np.clip(times + 0.5, 0, len(symbols) - 1).astype(np.intp)])
    count = fast_size(len(symbols) + 16)
    response = root_raised_cosine(np.fft.fftfreq(_FINE * count, 1 / _FINE), roll_off)
    fine = fft(np.tile(fft(symbols, count), _FINE) * response, inverse=True)
    whole, part = np.divmod(times * _FINE, 1)
    before, after = (fine.take(whole.astype(np.intp) + n, mode="wrap") for n in (0, 1))
    return unit_power((before + part * (after - before)).astype(np.complex64))


def modulated(
    symbols: Samples, samples_a_symbol: float, roll_off: float | None, delay: float = 0.0
) -> Samples:
    """A whole burst of them, `delay` symbols late."""
    times = np.arange(int(len(symbols) * samples_a_symbol)) / samples_a_symbol - delay
    return shaped(symbols, times, roll_off)


def held(symbols: Floats | Integers, length: int, rate: float) -> Samples:
    """`length` samples of rectangular pulses, at `rate` symbols a sample."""
    return symbols[(np.arange(length) * rate).astype(np.intp)].astype(np.complex64)


def at_frequency(frequency: Floats) -> Samples:
    """A carrier of continuous phase that has each frequency in turn, in cycles a sample."""
    return phasor(2 * np.pi * np.cumsum(frequency, dtype=float))


def filter_bins(length: int) -> Floats:
    """The frequencies at which to give a filter's response, for so many samples."""
    return np.fft.fftfreq(fast_size(length + 16), 1.0)
