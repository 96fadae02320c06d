"""Modulators of everyday signals, centred on 0 Hz. Rates and bands are in cycles a sample."""

import numpy as np
from numpy.random import Generator

from ..dsp import Floats, Integers, Samples, phasor
from ..fourier import fast_size, fft, filtered
from .channel import noise

_LORA_PREAMBLE = (0,) * 8 + (8, 16)  # plain chirps, then the sync word
_LORA_DOWN_CHIRPS = 2.25


def _frequencies(length: int) -> Floats:
    return np.fft.fftfreq(fast_size(length + 16), 1.0)


def _held(symbols: Floats | Integers, length: int, rate: float) -> Samples:
    return symbols[(np.arange(length) * rate).astype(np.intp)].astype(np.complex64)


def _at_frequency(frequency: Floats) -> Samples:
    return phasor(2 * np.pi * np.cumsum(frequency, dtype=float))


def band_noise(rng: Generator, length: int, bandwidth: float) -> Samples:
    """Unit white noise, with all outside the band removed."""
    return filtered(noise(rng, length), 1.0 * (abs(_frequencies(length)) <= bandwidth / 2))


def tone_levels(rng: Generator, count: int, tones: int) -> Floats:
    """Equally likely levels, one apart and centred on zero."""
    return rng.integers(tones, size=count) - (tones - 1) / 2


def square_symbols(rng: Generator, count: int, side: int) -> Samples:
    """Equally likely points of a square constellation."""
    return tone_levels(rng, 2 * count, side).astype(np.float32).view(np.complex64)


def fsk(levels: Floats, length: int, rate: float, index: float, shaped: bool) -> Samples:
    """Continuous-phase FSK. If `shaped`, through a Gaussian filter with BT = 0.5."""
    frequency = _held(levels * index * rate, length, rate)
    if shaped:
        frequency = filtered(frequency, 0.5 ** (2 * (_frequencies(length) / rate) ** 2))
    return _at_frequency(frequency.real)


def manchester(bits: Integers) -> Integers:
    """Two units a bit, with a change between them."""
    return np.column_stack([bits, 1 - bits]).ravel()


def pulse_width_coded(bits: Integers, long: int) -> Integers:
    """A one is on for `long` units and off for one; a zero is the other way round."""
    return np.column_stack([np.ones_like(bits), *[bits] * (long - 1), np.zeros_like(bits)]).ravel()


def ook(units: Integers, rate: float) -> Samples:
    """A carrier that is on for the units that are 1, from the first such to the last."""
    keyed = np.trim_zeros(units)
    return _held(keyed, int(len(keyed) / rate), rate)


def ofdm(symbols: Samples, carriers: int, size: int, prefix: int) -> Samples:
    """`carriers` symbols to each inverse FFT of `size` samples, with a cyclic prefix."""
    grid = np.zeros((len(symbols) // carriers, size), np.complex64)
    grid[:, np.arange(carriers) - carriers // 2] = symbols.reshape(-1, carriers)
    bodies = fft(grid, inverse=True)
    return np.hstack([bodies[:, -prefix:], bodies]).ravel()


def lora(payload: Integers, spreading_factor: int, bandwidth: float) -> Samples:
    """A LoRa frame: preamble, sync word, down-chirps, and a shifted chirp for each symbol."""
    chips = 2**spreading_factor
    shifts = np.concatenate([_LORA_PREAMBLE, payload]) / chips
    symbol_length = chips / bandwidth
    time = np.arange(int((len(shifts) + _LORA_DOWN_CHIRPS) * symbol_length)) / symbol_length
    in_payload = time >= len(_LORA_PREAMBLE) + _LORA_DOWN_CHIRPS
    falling = (time >= len(_LORA_PREAMBLE)) & ~in_payload
    time -= _LORA_DOWN_CHIRPS * in_payload
    rising = (time + shifts.take(time.astype(np.intp), mode="clip")) % 1 - 0.5
    return _at_frequency(bandwidth * np.where(falling, 0.5 - time % 1, rising))


def programme(rng: Generator, length: int, bandwidth: float) -> Floats:
    """Real band-limited noise whose level swells and fades, as speech does. Its peak is 1."""
    knots = np.linspace(0, length, 2 + int(length * bandwidth / 100))
    level = np.interp(np.arange(length), knots, rng.uniform(0.2, 1, len(knots)))
    audio = band_noise(rng, length, bandwidth).real * level
    return audio / abs(audio).max()


def am(audio: Floats, depth: float) -> Samples:
    """A carrier with both sidebands."""
    return (1 + depth * audio).astype(np.complex64)


def fm(audio: Floats, rms_deviation: float) -> Samples:
    """A carrier whose frequency follows the audio."""
    return _at_frequency(audio / audio.std() * rms_deviation)


def ssb(audio: Floats) -> Samples:
    """The upper sideband alone, which lies above 0 Hz."""
    return filtered(audio.astype(np.complex64), 1.0 * (_frequencies(len(audio)) > 0))
