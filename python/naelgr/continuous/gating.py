"""Find the part of a period in which a signal is on."""

from typing import NamedTuple

import numpy as np

from ..dsp import Floats, Samples, power
from ..fourier import fft
from ..measurement.band import measure_band
from ..measurement.edges import find_edges, max_subarray
from ..measurement.excess import excess_evidence

_DOUBT = 2.5  # nats, by which the edges are set wide


class Gate(NamedTuple):
    """A run of samples, which may wrap round the period's end."""

    first: int
    length: int
    inside: float  # the signal's energy, in noise densities
    outside: float  # the least that there is in the rest of the period


def strongest_gate(samples: Samples, noise: float) -> Gate:
    """Sought in the band that stands out and in the whole, since that may be one tone of many."""
    count, spectrum = len(samples), fft(samples)
    band = measure_band(spectrum, count, np.array([noise]))
    is_in = (
        abs((np.fft.fftfreq(count, 1.0) - band.center + 0.5) % 1 - 0.5)
        <= 0.6 * band.width + 2 / count
    )
    narrow = fft(spectrum * is_in / np.float32(count), inverse=True)
    views = (narrow, float(is_in.mean())), (samples, 1.0)
    return max(_gate(power(each) / np.float32(noise * share), share) for each, share in views)[1]


def _gate(powers: Floats, share: float) -> tuple[float, Gate]:
    count = len(powers)
    first, after = max_subarray(np.tile(powers, 2), 1.001 * float(powers.mean()))
    turn = (count - first - after) // 2
    powers = np.roll(powers, turn)
    first, after = find_edges(powers, share, _DOUBT)
    cells, rest = (after - first) * share, (count - after + first) * share
    total = float(powers[first:after].sum()) * share
    outside = float(powers.sum()) * share - total - 1.03 * rest - 4 * rest**0.5
    gate = Gate((first - turn) % count, after - first, total - cells, outside)
    return excess_evidence(total, cells), gate
