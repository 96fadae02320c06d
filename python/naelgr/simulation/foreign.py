"""Bursts that are not radar: noise, FSK, FM, OFDM, PSK and QAM."""

import math

import numpy as np
from numpy.random import Generator

from ..chance import pick
from ..dsp import Samples, phasor, unit_power
from ..families.fm import fm
from ..families.fsk import fsk, tone_levels
from ..families.ofdm import ofdm, square_symbols
from ..fourier import fast_size
from ..symbols.shaping import modulated
from .everyday import band_noise

FOREIGN_KINDS = ("noise", "FSK", "FM", "OFDM", "PSK", "QAM")


def foreign_burst(kind: str, rng: Generator, length: int, bandwidth: float) -> Samples:
    """A unit-power burst centred on 0 Hz, roughly `bandwidth` cycles a sample wide."""
    makers = {
        "noise": band_noise,
        "FSK": _fsk,
        "FM": _fm,
        "OFDM": _ofdm,
        "PSK": _psk,
        "QAM": _qam,
    }
    return unit_power(makers[kind](rng, length, bandwidth)[:length].astype(np.complex64))


def _fsk(rng: Generator, length: int, bandwidth: float) -> Samples:
    tones, index = pick(rng, (2, 2, 4)), pick(rng, (0.5, 1.0, rng.uniform(0.3, 3)))
    rate = max(bandwidth / (1 + index * (tones - 1)), 24 / length)
    levels = tone_levels(rng, int(length * rate) + 1, tones)
    return fsk(levels, length, rate, index, shaped=rng.random() < 0.4)


def _fm(rng: Generator, length: int, bandwidth: float) -> Samples:
    audio_band = max(bandwidth * rng.uniform(0.05, 0.6), 12 / length)
    audio = band_noise(rng, length, audio_band).real
    if rng.random() < 0.2:
        audio = np.sin(np.pi * audio_band * np.arange(length) + rng.uniform(0, 2 * np.pi))
    return fm(audio, bandwidth / 4)


def _ofdm(rng: Generator, length: int, bandwidth: float) -> Samples:
    carriers = pick(rng, (12, 26, 52, 52, 200))
    size = fast_size(carriers / bandwidth)
    symbols = square_symbols(rng, (length // size + 1) * carriers, pick(rng, (2, 4)))
    return ofdm(symbols, carriers, size, math.ceil(size / pick(rng, (4, 8))))


def _psk(rng: Generator, length: int, bandwidth: float) -> Samples:
    order = pick(rng, (2, 2, 4, 8))
    return _shaped(phasor(2 * np.pi * rng.integers(order, size=length) / order), rng, bandwidth)


def _qam(rng: Generator, length: int, bandwidth: float) -> Samples:
    return _shaped(square_symbols(rng, length, pick(rng, (4, 8))), rng, bandwidth)


def _shaped(symbols: Samples, rng: Generator, bandwidth: float) -> Samples:
    length = len(symbols)
    rate = min(max(bandwidth / 1.3, 24 / length), 0.5)
    roll_off = None if rng.random() < 0.35 else rng.uniform(0.2, 0.5)
    return modulated(symbols[: int(length * rate) + 2], 1 / rate, roll_off)
