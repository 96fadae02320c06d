"""Bursts that are not radar: noise, FSK, FM, OFDM, PSK and QAM."""

import numpy as np
from numpy.random import Generator

from ..chance import pick
from ..dsp import Floats, Samples, phasor, unit_power
from ..fourier import fast_size, fft, filtered
from ..symbols.shaping import modulated
from .channel import noise

FOREIGN_KINDS = ("noise", "FSK", "FM", "OFDM", "PSK", "QAM")


def foreign_burst(kind: str, rng: Generator, length: int, bandwidth: float) -> Samples:
    """A unit-power burst centred on 0 Hz, roughly `bandwidth` cycles a sample wide."""
    makers = {
        "noise": _band_noise,
        "FSK": _fsk,
        "FM": _fm,
        "OFDM": _ofdm,
        "PSK": _psk,
        "QAM": _qam,
    }
    return unit_power(makers[kind](rng, length, bandwidth)[:length].astype(np.complex64))


def _frequencies(length: int) -> Floats:
    return abs(np.fft.fftfreq(fast_size(length + 16), 1.0))


def _held(symbols: Samples | Floats, length: int, rate: float) -> Samples:
    return symbols[(np.arange(length) * rate).astype(np.intp)].astype(np.complex64)


def _band_noise(rng: Generator, length: int, bandwidth: float) -> Samples:
    return filtered(noise(rng, length), 1.0 * (_frequencies(length) <= bandwidth / 2))


def _fsk(rng: Generator, length: int, bandwidth: float) -> Samples:
    tones, index = pick(rng, (2, 2, 4)), pick(rng, (0.5, 1.0, rng.uniform(0.3, 3)))
    rate = max(bandwidth / (1 + index * (tones - 1)), 24 / length)
    levels = rng.integers(tones, size=int(length * rate) + 1) - (tones - 1) / 2
    frequency = _held(levels * index * rate, length, rate)
    if rng.random() < 0.4:
        frequency = filtered(frequency, 0.5 ** (2 * (_frequencies(length) / rate) ** 2))
    return phasor(2 * np.pi * np.cumsum(frequency.real, dtype=float))


def _fm(rng: Generator, length: int, bandwidth: float) -> Samples:
    audio_band = max(bandwidth * rng.uniform(0.05, 0.6), 12 / length)
    audio = _band_noise(rng, length, audio_band).real
    if rng.random() < 0.2:
        audio = np.sin(np.pi * audio_band * np.arange(length) + rng.uniform(0, 2 * np.pi))
    return phasor(2 * np.pi * np.cumsum(audio / audio.std() * bandwidth / 4, dtype=float))


def _ofdm(rng: Generator, length: int, bandwidth: float) -> Samples:
    carriers = pick(rng, (12, 26, 52, 52, 200))
    size = fast_size(carriers / bandwidth)
    grid = np.zeros((length // size + 1, size), np.complex64)
    symbols = _square(rng, len(grid) * carriers, pick(rng, (2, 4)))
    grid[:, np.arange(carriers) - carriers // 2] = symbols.reshape(-1, carriers)
    bodies = fft(grid, inverse=True)
    return np.hstack([bodies[:, -size // pick(rng, (4, 8)) :], bodies]).ravel()


def _square(rng: Generator, count: int, side: int) -> Samples:
    levels = rng.integers(side, size=2 * count) - (side - 1) / 2
    return levels.astype(np.float32).view(np.complex64)


def _psk(rng: Generator, length: int, bandwidth: float) -> Samples:
    order = pick(rng, (2, 2, 4, 8))
    return _shaped(phasor(2 * np.pi * rng.integers(order, size=length) / order), rng, bandwidth)


def _qam(rng: Generator, length: int, bandwidth: float) -> Samples:
    return _shaped(_square(rng, length, pick(rng, (4, 8))), rng, bandwidth)


def _shaped(symbols: Samples, rng: Generator, bandwidth: float) -> Samples:
    length = len(symbols)
    rate = min(max(bandwidth / 1.3, 24 / length), 0.5)
    roll_off = None if rng.random() < 0.35 else rng.uniform(0.2, 0.5)
    return modulated(symbols[: int(length * rate) + 2], 1 / rate, roll_off)
