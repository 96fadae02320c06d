"""Communication waveforms for the scenes, and signals that belong to no family."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from ...chance import log_uniform, pick
from ...dsp import Samples, phasor, shift, unit_power
from ...families.am import am as modulate_am
from ...families.fm import fm
from ...families.fsk import fsk as modulate_fsk
from ...families.fsk import tone_levels
from ...families.linear import constellation
from ...families.lora import lora
from ...families.ofdm import ofdm as modulate_ofdm
from ...families.ofdm import square_symbols
from ...families.ook import manchester, ook, pulse_width_coded
from ...pdw import UNKNOWN
from ...symbols.shaping import modulated
from .. import everyday
from ..channel import noise
from .scene import RATE, Emission

_OCCUPIED = 52 / 64  # of an OFDM symbol's points, as in 802.11a
_PREAMBLE = 16
_TEXT = (
    b"Wind 240 at 12 knots, visibility 9 km, pressure 1013 hPa, battery good, next report 14:30. "
)


def _count(rng: Generator, low: int, high: int) -> int:
    return round(log_uniform(rng, low, high))


def fsk(
    rng: Generator, symbols: int, rate: float, tones: int, index: float, shaped: bool
) -> Emission:
    """Its band is the span of the tones plus the symbol rate."""
    levels = tone_levels(rng, symbols, tones)
    samples = modulate_fsk(levels, int(symbols / rate), rate, index, shaped)
    return Emission("FSK", samples, rate * (1 + index * (tones - 1)), {"symbol_rate": rate * RATE})


def ofdm(rng: Generator, symbols: int, points: int, bandwidth: float) -> Emission:
    """QPSK or 16QAM on each subcarrier, with a prefix of a quarter or an eighth."""
    carriers = round(_OCCUPIED * points)
    size = round(carriers / bandwidth)
    data = square_symbols(rng, symbols * carriers, pick(rng, (2, 4)))
    samples = unit_power(modulate_ofdm(data, carriers, size, size // pick(rng, (4, 8))))
    return Emission("OFDM", samples, carriers / size, {"subcarrier_spacing": RATE / size})


def am(rng: Generator, length: int) -> Emission:
    """Its peaks reach a depth of 50 to 100%."""
    bandwidth = log_uniform(rng, 0.01, 0.1)
    audio = everyday.programme(rng, length, bandwidth)
    return Emission("AM", unit_power(modulate_am(audio, rng.uniform(0.5, 1))), bandwidth)


def linear(label: str, symbols: Samples, rng: Generator, samples_a_symbol: float) -> Emission:
    """Root-raised-cosine symbols. Its band is the symbol rate, so that SNR there is Es/N0."""
    samples = modulated(symbols, samples_a_symbol, rng.uniform(0.2, 0.5), rng.random())
    return Emission(label, samples, 1 / samples_a_symbol)


def packet_symbols(label: str, rng: Generator) -> Samples:
    """Two opposite points in turn, then 120 to 400 symbols of ASCII text as it stands."""
    points, count = constellation(label).points, _count(rng, 120, 400)
    width = round(math.log2(len(points)))
    text = np.roll(np.frombuffer(_TEXT, np.uint8), rng.integers(len(_TEXT)))
    bits = np.resize(np.unpackbits(text), (count, width))
    preamble = points[0] * np.resize(np.array([1, -1], np.float32), _PREAMBLE)
    return np.concatenate([preamble, points[bits @ (1 << np.arange(width)[::-1])]])


def _any_fsk(rng: Generator) -> Emission:
    tones, index = pick(rng, (2, 4)), rng.uniform(0.5, 2)
    rate = log_uniform(rng, 0.02, 0.4) / (1 + index * (tones - 1))
    return fsk(rng, _count(rng, 64, 500), rate, tones, index, rng.random() < 0.5)


def _any_ook(rng: Generator) -> Emission:
    bits, rate = rng.integers(2, size=_count(rng, 32, 120)), 1 / log_uniform(rng, 8, 60)
    is_manchester = rng.random() < 0.5
    units = manchester(bits) if is_manchester else pulse_width_coded(bits, pick(rng, (2, 3)))
    return Emission("OOK", ook(units, rate), rate, {"symbol_rate": rate * RATE})


def _any_ofdm(rng: Generator) -> Emission:
    return ofdm(rng, _count(rng, 12, 40), 2 ** int(rng.integers(6, 11)), log_uniform(rng, 0.2, 0.8))


def _any_lora(rng: Generator) -> Emission:
    factor, bandwidth = int(rng.integers(7, 13)), log_uniform(rng, 0.2, 0.5)
    samples = lora(rng.integers(2**factor, size=_count(rng, 8, 32)), factor, bandwidth)
    return Emission("LoRa", samples, bandwidth, {"spreading_factor": factor})


def _any_am(rng: Generator) -> Emission:
    return am(rng, _count(rng, 10_000, 60_000))


def _any_fm(rng: Generator) -> Emission:
    audio_band, index = log_uniform(rng, 0.005, 0.05), rng.uniform(1, 5)
    audio = everyday.programme(rng, _count(rng, 10_000, 60_000), audio_band)
    samples = fm(audio, index * audio_band / 2 * float(audio.std()))
    return Emission("FM", samples, (1 + index) * audio_band)  # Carson's rule


EVERYDAY: dict[str, Callable[[Generator], Emission]] = {
    "FSK": _any_fsk,
    "OOK": _any_ook,
    "OFDM": _any_ofdm,
    "LoRa": _any_lora,
    "AM": _any_am,
    "FM": _any_fm,
}


def _ring(count: int) -> Samples:
    return phasor(2 * np.pi * (np.arange(count) + 0.5) / count)


def _keyed(points: Samples, rng: Generator, symbols: int, samples_a_symbol: float) -> Emission:
    return linear(UNKNOWN, rng.choice(points, symbols), rng, samples_a_symbol)


def _ssb(rng: Generator, symbols: int, samples_a_symbol: float) -> Emission:
    bandwidth = 1 / samples_a_symbol
    audio = everyday.programme(rng, round(symbols * samples_a_symbol), 2 * bandwidth)
    return Emission(UNKNOWN, unit_power(shift(everyday.ssb(audio), -bandwidth / 2)), bandwidth)


def _noise_burst(rng: Generator, symbols: int, samples_a_symbol: float) -> Emission:
    samples = everyday.band_noise(rng, round(symbols * samples_a_symbol), 1 / samples_a_symbol)
    return Emission(UNKNOWN, unit_power(samples), 1 / samples_a_symbol)


def _click(rng: Generator, symbols: int, samples_a_symbol: float) -> Emission:
    """A spark fills the band, so that a sample is its symbol. It dies away by 40 dB."""
    decay = np.geomspace(1, 0.01, symbols, dtype=np.float32)
    return Emission(UNKNOWN, unit_power(noise(rng, symbols) * decay), 1.0)


_NO_FAMILY: dict[str, Callable[[Generator, int, float], Emission]] = {
    "16PSK": partial(_keyed, _ring(16)),
    "256QAM": partial(_keyed, constellation("256QAM").points),
    "APSK": partial(_keyed, np.concatenate([_ring(4), 2.75 * _ring(12)])),  # as in DVB-S2
    "8ASK": partial(_keyed, np.arange(8).astype(np.complex64)),
    "SSB": _ssb,
    "noise bursts": _noise_burst,
    "clicks": _click,
}
NO_FAMILY_KINDS = tuple(_NO_FAMILY)


def no_family(kind: str, rng: Generator) -> Emission:
    """30 to 1,500 symbols, or as many independent values, of a signal that has no label."""
    return _NO_FAMILY[kind](rng, _count(rng, 30, 1500), log_uniform(rng, 2, 16))
