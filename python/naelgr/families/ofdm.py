"""OFDM with a cyclic prefix."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..chance import log_uniform, pick
from ..dsp import Floats, Samples, unit_power
from ..fourier import fft
from ..symbols.excerpt import STEADY_ENVELOPE, Excerpt
from ..symbols.prefix import find_prefix
from ..units import HERTZ, SECONDS
from .fsk import tone_levels
from .waveform import KeyedFit, KeyedWaveform, nearest

_PULSED = 2.6  # kurtosis: many subcarriers sum to a Gaussian's 2, at a steady level
_ONE_LINE = 0.1  # of the power, which no subcarrier has to itself
_A_COPY = 0.6  # of the correlation that the noise allows; echoes take some from a prefix


@dataclass(frozen=True, eq=False)
class Ofdm(KeyedWaveform):
    """Its subcarriers are not demodulated, so a fit's `baseband` is the excerpt as received."""

    baseband: Samples
    subcarrier_spacing: float
    cyclic_prefix: float  # as a share of the pulse
    subcarriers: float

    labels = rivals_radar = ("OFDM",)
    units = {"subcarrier_spacing": HERTZ, "cyclic_prefix": SECONDS}
    is_demodulated = False

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "Ofdm":
        carriers = pick(rng, (52, 52, 200, 600))
        size = round(carriers / log_uniform(rng, 0.2, 0.8))
        prefix, count = size // pick(rng, (4, 8)), min(max(longest // size, 16), 40)
        data = square_symbols(rng, count * carriers, pick(rng, (2, 4, 8)))
        samples = unit_power(ofdm(data, carriers, size, prefix))
        length = len(samples)
        return cls(label, length, samples, length / size, prefix / length, carriers)

    @classmethod
    def explain(cls, excerpt: Excerpt) -> KeyedFit | None:
        """It is a Gaussian signal but for its prefixes."""
        if not STEADY_ENVELOPE < excerpt.kurtosis < _PULSED or excerpt.line[1] > _ONE_LINE:
            return None
        prefix = find_prefix(excerpt.fine, _A_COPY * (1 - min(excerpt.noise, 1)))
        if prefix is None or prefix.gain < 0:
            return None
        cells, subcarriers = len(excerpt), excerpt.band.width * excerpt.step * prefix.size
        rates = cells / prefix.size, prefix.length / cells
        waveform = cls("OFDM", cells * excerpt.step, excerpt.fine, *rates, subcarriers)
        return KeyedFit.of(waveform, excerpt, excerpt.gaussian_cost - prefix.gain, 0.0)

    @property
    def time_bandwidth(self) -> float:
        return self.subcarriers * self.subcarrier_spacing

    def synthesize(self, u: Floats) -> Samples:
        return nearest(self.baseband, u)


def square_symbols(rng: Generator, count: int, side: int) -> Samples:
    """Equally likely points of a square constellation."""
    return tone_levels(rng, 2 * count, side).astype(np.float32).view(np.complex64)


def ofdm(symbols: Samples, carriers: int, size: int, prefix: int) -> Samples:
    """`carriers` symbols to each inverse FFT of `size` samples, with a cyclic prefix."""
    grid = np.zeros((len(symbols) // carriers, size), np.complex64)
    grid[:, np.arange(carriers) - carriers // 2] = symbols.reshape(-1, carriers)
    bodies = fft(grid, inverse=True)
    return np.hstack([bodies[:, -prefix:], bodies]).ravel()
