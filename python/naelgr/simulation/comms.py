"""Linearly modulated bursts: the constellations, and the pulses that carry them."""

import functools
import math

import numpy as np
from numpy.random import Generator

from ..dsp import Floats, Samples, phasor
from ..fourier import fast_size, fft
from .channel import unit_power
from .pulses import log_uniform

# How many turns of the plane map each constellation onto itself.
SYMMETRY = {"4ASK": 1, "BPSK": 2, "8PSK": 8} | dict.fromkeys(
    ("QPSK", "16QAM", "32QAM", "64QAM", "128QAM"), 4
)


@functools.cache
def constellation(label: str) -> Samples:
    """The points, at unit mean power. 32QAM and 128QAM are crosses."""
    if label == "4ASK":
        return unit_power(np.arange(4).astype(np.complex64))
    if label.endswith("PSK"):
        return phasor(2 * np.pi * np.arange(SYMMETRY[label]) / SYMMETRY[label])
    count = int(label.removesuffix("QAM"))
    side = {32: 6, 128: 12}.get(count, math.isqrt(count))
    i, q = np.mgrid[:side, :side].reshape(2, -1) - (side - 1) / 2
    inside = (np.minimum(abs(i), abs(q)) < side / 3) | (side * side == count)
    return unit_power((i + 1j * q)[inside].astype(np.complex64))


def random_symbols(label: str, rng: Generator, count: int) -> Samples:
    """Equally likely points of the constellation."""
    points = constellation(label)
    return points[rng.integers(len(points), size=count)]


def root_raised_cosine(frequency: Floats, roll_off: float) -> Floats:
    """The pulse's spectrum, at frequencies in units of the symbol rate."""
    return np.cos(np.pi / 2 * np.clip((abs(frequency) - 0.5) / roll_off + 0.5, 0, 1))


def modulated(
    symbols: Samples, samples_a_symbol: float, roll_off: float | None, delay: float = 0.0
) -> Samples:
    """Unit-power samples, `delay` symbols late. With no `roll_off` the pulses are rectangular."""
    times = np.arange(int(len(symbols) * samples_a_symbol)) / samples_a_symbol - delay
    if roll_off is None:
        return unit_power(symbols[np.clip(times + 0.5, 0, len(symbols) - 1).astype(np.intp)])
    # Shaped at a whole, high rate, from which straight lines interpolate to within -55 dB.
    fine, count = 16, fast_size(len(symbols) + 16)
    response = root_raised_cosine(np.fft.fftfreq(fine * count, 1 / fine), roll_off)
    shaped = fft(np.tile(fft(symbols, count), fine) * response, inverse=True)
    whole, part = np.divmod(times * fine, 1)
    before, after = shaped[whole.astype(np.intp)], shaped[whole.astype(np.intp) + 1]
    return unit_power((before + part * (after - before)).astype(np.complex64))


def any_comms_burst(label: str, rng: Generator, longest: int = 200_000) -> tuple[Samples, float]:
    """A burst from the whole operating range, with a drifting carrier, and its samples a symbol."""
    is_rectangular = rng.random() < 0.3
    samples_a_symbol = log_uniform(rng, 4 if is_rectangular else 2, 200)
    count = round(log_uniform(rng, 128, min(8000, max(256, longest / samples_a_symbol))))
    roll_off = None if is_rectangular else rng.uniform(0.2, 0.5)
    burst = modulated(random_symbols(label, rng, count), samples_a_symbol, roll_off, rng.random())
    symbols = np.arange(len(burst)) / samples_a_symbol
    drift = rng.uniform(-2e-7, 2e-7)  # cycles a symbol, each symbol
    return burst * phasor(2 * np.pi * (rng.random() + drift * symbols**2 / 2)), samples_a_symbol
