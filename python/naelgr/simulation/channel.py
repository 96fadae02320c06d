"""What happens to a pulse between the transmitter and the samples."""

import numpy as np
from numpy.random import Generator

from ..chance import log_uniform
from ..dsp import Samples, phasor, power, shift, unit_power
from ..fourier import fast_size, filtered


def noise(rng: Generator, count: int, level: float = 1.0) -> Samples:
    """White noise of power `level`."""
    parts = rng.standard_normal(2 * count, dtype=np.float32) * np.float32(np.sqrt(level / 2))
    return parts.view(np.complex64)


def echoes(samples: Samples, rng: Generator, longest_delay: float, edge: float) -> Samples:
    """Add echoes of amplitude 0.5 and 0.25, and remove all beyond ±`edge` cycles a sample."""
    size = fast_size(len(samples) + longest_delay + 32)
    frequency = np.fft.fftfreq(size, 1.0)
    response = np.ones(size, np.complex64)
    for amplitude in (0.5, 0.25):
        turns = rng.random() - frequency * rng.uniform(0, longest_delay)
        response += amplitude * phasor(2 * np.pi * turns)
    response[abs(frequency) > edge] = 0
    return filtered(samples, response)


def oscillator(samples: Samples, rng: Generator, phase_noise: float = 0.002) -> Samples:
    """Apply a random phase, a carrier error within 0.1% of the rate, and a random walk."""
    walk = np.cumsum(rng.standard_normal(len(samples))) * phase_noise
    return shift(samples * phasor(walk), rng.uniform(-0.001, 0.001), rng.uniform(0, 2 * np.pi))


def paper_channel(samples: Samples, rng: Generator) -> Samples:
    """The channel of the cued and stream protocols. The result has unit power."""
    return unit_power(oscillator(echoes(samples, rng, 2.0, 0.42), rng))


def any_channel(samples: Samples, rng: Generator, bandwidth: float) -> Samples:
    """A random mix of real impairments, or none. The result has unit power."""
    count = len(samples)
    u = ((np.arange(count) + 0.5) / count).astype(np.float32)
    if rng.random() < 0.2:  # droop
        samples = samples * (1 - rng.uniform(0, 0.5) * u)
    if rng.random() < 0.2:  # rise and fall
        ramp = np.minimum(np.minimum(u, 1 - u) / log_uniform(rng, 0.005, 0.15), 1)
        samples = samples * np.sin(np.pi / 2 * ramp)
    if rng.random() < 0.6:
        far = min(rng.uniform(0.3, 3) / bandwidth, 0.05 * count)
        delay = far if rng.random() < 0.3 else 2.0
        filtered = min(0.5, bandwidth * rng.uniform(0.7, 2)) if bandwidth * count > 15 else 0.5
        samples = echoes(samples, rng, delay, filtered if rng.random() < 0.3 else 0.5)
    return unit_power(oscillator(samples, rng, rng.uniform(0, 0.003)))


def front_end(samples: Samples, rng: Generator) -> Samples:
    """Now and then, a receiver's IQ imbalance or clipping."""
    if rng.random() < 0.1:
        image = np.complex64(rng.uniform(0, 0.12) * np.exp(2j * np.pi * rng.random()))
        samples = samples + image * samples.conj()
    if rng.random() < 0.08:
        limit = rng.uniform(0.4, 1.2) * float(np.sqrt(power(samples).mean()))
        samples = np.clip(samples.view(np.float32), -limit, limit).view(np.complex64)
    return samples


def in_noise(samples: Samples, rng: Generator, snr_db: float, before: int, after: int) -> Samples:
    """Unit-power samples in white noise, with noise alone before and after."""
    window = noise(rng, before + len(samples) + after, 10 ** (-snr_db / 10))
    window[before : before + len(samples)] += samples
    return window
