"""Find a cyclic prefix: a part of each symbol that recurs one FFT length later."""

import math
from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples, mean, power, running_sum, vertex
from ..fourier import fast_size, fft

_SHORTEST = 12  # cells in an FFT: a pulse's own shape correlates over fewer
_FEWEST_SYMBOLS = 4
_PREFIXES = 1 / 36, 0.3  # of the FFT's length
_LAGS_TRIED = 5  # a training sequence repeats at lags of its own
_WORTH_TRYING = 3.5  # times chance, for a lag's correlation and then for its line at the period
_SEARCH_COST = 10.0  # nats for the start and the correlation, beside those for lag and period
_PERIODS_TRIED = np.linspace(-0.3, 0.3, 13)  # symbols of drift over the burst, at the most


class Prefix(NamedTuple):
    """In cells."""

    gain: float  # nats over a Gaussian signal with no prefix
    size: float  # of the FFT
    length: float
    correlation: float  # with what it copies


def find_prefix(fine: Samples, least_correlation: float) -> Prefix | None:
    """The likeliest one, in unit-power samples at two a cell."""
    count = len(fine) // 2
    longest = 2 * count // _FEWEST_SYMBOLS
    if longest < 4 * _SHORTEST:
        return None
    # Its signs alone, so that a strong stretch cannot pass for a correlation.
    signs = fine / (abs(fine) + np.float32(0.5))
    echoes = fft(power(fft(signs, fast_size(len(fine) + longest))), inverse=True)[:longest]
    strengths = power(echoes)
    strengths /= np.float32(np.median(strengths[::4]) / math.log(2) + 1e-30)
    found = []
    for _ in range(_LAGS_TRIED):
        lag = 2 * _SHORTEST + int(strengths[2 * _SHORTEST : -1].argmax())
        if strengths[lag] < _WORTH_TRYING:
            break
        strengths[lag - 2 : lag + 3] = 0
        size = (lag + vertex(*abs(echoes[lag - 1 : lag + 2]).tolist())[0]) / 2
        turn = np.complex64(echoes[lag].conjugate() / abs(echoes[lag]))
        prefix = _at_lag(fine[:-lag:2], fine[lag::2] * turn, size)
        if prefix and prefix.correlation > least_correlation:
            found.append(prefix)
    return max(found, default=None)


def _at_lag(early: Samples, late: Samples, size: float) -> Prefix | None:
    products, powers = (late * early.conj()).real, (power(early) + power(late)) / 2
    likeness = products / (powers + np.float32(0.1))
    lines = power(fft(likeness - np.float32(mean(likeness)), fast_size(4 * len(likeness))))
    low, high = (len(lines) / size / (1 + share) for share in _PREFIXES[::-1])
    peak = int(low) + int(lines[int(low) : int(high) + 2].argmax())
    if lines[peak] < _WORTH_TRYING * len(likeness) * likeness.var():
        return None
    period = len(lines) / (peak + vertex(*lines[peak - 1 : peak + 2].tolist())[0])
    periods = period * (1 + _PERIODS_TRIED * period / len(likeness))
    periods = periods.clip(size * (1 + _PREFIXES[0]), size * (1 + _PREFIXES[1]))
    sums = running_sum(products), running_sum(powers)
    gain, correlation, period = max(
        (*_best_window(*sums, each, each - size), each) for each in periods
    )
    cost = math.log(len(early)) + math.log(len(early) / size) + _SEARCH_COST
    return Prefix(gain - cost, size, period - size, correlation)


@compiled
def _best_window(
    products: Floats, powers: Floats, period: float, length: float
) -> tuple[float, float]:
    """What correlation within the prefixes gains over the same everywhere, and its size."""
    count, best, correlation = products.size - 1, 0.0, 0.0
    everywhere = products[count] / powers[count]
    for start in np.arange(0, period, max(length / 6, 0.5)):
        product = level = cells = 0.0
        for symbol in range(math.ceil((count - start) / period)):
            first = min(int(start + symbol * period + 0.5), count)
            after = min(int(start + symbol * period + length + 0.5), count)
            product += products[after] - products[first]
            level += powers[after] - powers[first]
            cells += after - first
        inside = min(product / (level + 1e-9), 0.999)
        outside = (products[count] - product) / (powers[count] - level)
        gain = count * math.log(1 - everywhere**2 + 1e-9) - cells * math.log(1 - inside**2)
        gain -= (count - cells) * math.log(1 - outside**2 + 1e-9)
        if gain > best and inside > 2 * abs(outside):
            best, correlation = gain, inside
    return best, correlation
