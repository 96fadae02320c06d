"""Noise-like sources for everyday signals. Bands are in cycles a sample."""

import numpy as np
from numpy.random import Generator

from ..dsp import Floats, Samples
from ..fourier import filtered
from ..symbols.shaping import filter_bins
from .channel import noise


def band_noise(rng: Generator, length: int, bandwidth: float) -> Samples:
    """Unit white noise, with all outside the band removed."""
    return filtered(noise(rng, length), 1.0 * (abs(filter_bins(length)) <= bandwidth / 2))


def programme(rng: Generator, length: int, bandwidth: float) -> Floats:
    """Real band-limited noise whose level swells and fades, as speech does. Its peak is 1."""
    knots = np.linspace(0, length, 2 + int(length * bandwidth / 100))
    level = np.interp(np.arange(length), knots, rng.uniform(0.2, 1, len(knots)))
    audio = band_noise(rng, length, bandwidth).real * level
    return audio / abs(audio).max()


def ssb(audio: Floats) -> Samples:
    """The upper sideband alone, which lies above 0 Hz."""
    return filtered(audio.astype(np.complex64), 1.0 * (filter_bins(len(audio)) > 0))
