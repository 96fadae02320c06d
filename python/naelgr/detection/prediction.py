"""Tell a stronger signal's side effects from other signals, by predicting them from its samples."""

import numpy as np

from ..dsp import Samples, power
from ..fourier import fast_size, fft
from ..measurement.scan import Box
from .grid import BINS

# The powers of a signal's phase that a receiver makes: its IQ image, and those of clipping.
HARMONICS = (-1, 3, -3, 5, -5, -7, 9, -11, 13)
_LONGEST = 1 << 13  # samples that are enough to judge by
_MIRRORED = 3.0  # times what the product reaches at one frequency in a hundred
_BY_CHANCE = 4.0  # cells: what the best of the predictions explains of an unrelated signal


def predicted_share(samples: Samples, host: Box, guest: Box) -> float:
    """The share of the power in the guest's bins that follows from the host, beyond chance.

    Sidelobes are what keeps a signal's envelope constant, so a limiter brings them back.
    """
    samples = samples[max(0, len(samples) - _LONGEST) // 2 :][:_LONGEST]
    size = fast_size(max(len(samples), BINS), BINS)
    spectrum = fft(samples, size)
    in_guest, in_host = (_bins(size, box) for box in (guest, host))
    in_host &= ~in_guest
    rest, main = _limited(fft(spectrum * np.stack([~in_guest, in_host]), inverse=True))
    phases = np.stack([rest, *(main**k if k > 0 else main.conj() ** -k for k in HARMONICS)])
    predictions, seen = fft(phases[:, : len(samples)], size)[:, in_guest], spectrum[in_guest]
    norms = power(predictions.ravel()).reshape(predictions.shape).sum(axis=1, dtype=float)
    explained = abs((predictions.conj() * seen).sum(axis=1, dtype=complex)) ** 2 / (norms + 1e-30)
    cells = len(seen) * len(samples) / size
    return float(explained.max() / (power(seen).sum(dtype=float) + 1e-30)) - _BY_CHANCE / cells


def is_mirrored(samples: Samples, guest: Box) -> bool:
    """Whether the guest is one sideband of a signal in the samples that has two opposite phases.

    Such a signal's square is a tone, and so is the product of its sidebands.
    """
    size = fast_size(max(2 * len(samples), BINS), BINS)
    spectrum, in_guest = fft(samples, size), _bins(size, guest)
    spectrum /= abs(spectrum).max() + np.float32(1e-30)
    own, other = fft(spectrum * np.stack([~in_guest, in_guest]), inverse=True)
    tone = int(power(fft(own * own)).argmax())
    products = power(fft(own * other))
    return bool(products[tone] > _MIRRORED * np.quantile(products, 0.99))


def _bins(size: int, box: Box) -> np.ndarray:  # type: ignore[type-arg]
    """Which bins of an FFT lie in the box."""
    place = np.arange(size) * BINS / size + BINS // 2 + 0.5
    return (place - box.low) % BINS < box.high - box.low


def _limited(samples: Samples) -> Samples:
    return samples / (abs(samples) + np.float32(1e-30))
