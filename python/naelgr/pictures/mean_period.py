"""Average the periods of a signal whose record gives its period."""

import math
from typing import NamedTuple

import numpy as np
import scipy.ndimage
import soxr

from ..dsp import Samples, phasor
from ..fourier import fast_size, fft

_CLEAR = 50.0  # noise densities, from which a stretch shows its own phase


class MeanPeriod(NamedTuple):
    """A whole number of samples, which may be a little closer than those that they came from."""

    samples: Samples
    turn: complex  # from each period to the next
    periods: int


def mean_period(samples: Samples, period: float, snr: float) -> MeanPeriod | None:
    """Nothing if there are fewer than two. `snr` is that of one sample."""
    size = max(math.ceil(period), 2)
    pairs = soxr.resample(samples.view(np.float32).reshape(-1, 2), period, size, "HQ")
    count = len(pairs) // size
    if count < 2:
        return None
    rows = np.ascontiguousarray(pairs[: count * size]).view(np.complex64).reshape(count, size)
    # A steady turn comes first, since it can be found where no single period shows.
    powers = (abs(fft(rows.T, fast_size(3 * count))).astype(float) ** 2).sum(axis=0)
    angle = 2 * np.pi * int(powers.argmax()) / len(powers)
    rows = rows * phasor(-angle * np.arange(count))[:, None]
    matches = ((rows.sum(axis=0) - rows).conj() * rows).sum(axis=1, dtype=complex)
    span = min(math.ceil(_CLEAR / max(snr * period, 1e-9)), count)
    drift = np.angle(scipy.ndimage.uniform_filter1d(matches, span | 1))
    mean = (rows * phasor(-drift)[:, None]).mean(axis=0, dtype=complex).astype(np.complex64)
    return MeanPeriod(mean, complex(np.exp(1j * angle)), count)
