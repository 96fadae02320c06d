"""Code lengths: minus the log likelihood plus the Occam cost, in nats.

Two models of the same samples differ in evidence by the difference of their code lengths.
"""

import math

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Integers, Samples, mean, power
from ..fourier import fast_size, fft

FLOOR = 1e-3  # of a burst's power: no transmitter or channel follows a model more closely
WHITE_COST = math.log(math.pi * math.e)  # of each value of white noise, at unit power
_FEWEST_BINS, _MOST_BANDS = 4, 256  # so that a spectrum cannot spell out a repeated payload
_BAND_COST = 1.5  # nats for each band's level and place, before its precision is paid for
_STRETCHES = 16  # of a burst, each with a level of its own
_CONTEXTS = 16  # the most that the symbols before one are sorted into
_LONGEST_PATTERN = 16  # symbols: a radar's hops or stagger, or a preamble
_SURPRISES, _FEWEST_SURPRISES = 0.08, 6  # more than a radar's lost pulses or a wrong decision give


def complex_cost(values: Samples) -> float:
    """As a circular Gaussian process, in a burst of unit power."""
    spectrum = np.fft.fftshift(_periodogram(values))
    return len(values) * (math.log(math.pi) + _whittle(spectrum, FLOOR))


def real_cost(values: Floats) -> float:
    """As a real Gaussian process of any mean."""
    spectrum = _periodogram(values - mean(values))
    half = spectrum[1 : len(spectrum) // 2 + 1]
    return len(values) / 2 * (math.log(2 * math.pi) + _whittle(half, FLOOR / 2))


def gaussian_cost(values: Samples) -> float:
    """As a circular Gaussian process whose level may swell and fade."""
    stretch = np.arange(len(values)) * _STRETCHES // len(values)
    level = np.bincount(stretch, power(values)) / np.maximum(np.bincount(stretch), 1) + FLOOR
    steadied = values * (level**-0.5).astype(np.float32)[stretch]
    levels = _STRETCHES * math.log(1 + len(values) / _STRETCHES) / 2
    varying = complex_cost(steadied) + float(np.log(level)[stretch].sum()) + levels
    return min(complex_cost(values), varying)


def _periodogram(values: Floats | Samples) -> Floats:
    return power(fft(values, fast_size(len(values)))) / np.float32(len(values))


@compiled
def _whittle(spectrum: Floats, floor: float) -> float:
    """Whittle's likelihood a bin, under the best division of the spectrum into flat bands."""
    bands = 1
    while bands < _MOST_BANDS and 2 * bands * _FEWEST_BINS <= spectrum.size:
        bands *= 2
    totals, counts, costs = np.zeros(bands), np.zeros(bands), np.full(bands, np.inf)
    for n in range(bands):
        band = spectrum[n * spectrum.size // bands : (n + 1) * spectrum.size // bands]
        totals[n], counts[n] = band.sum(), band.size
    while bands:
        for n in range(bands):
            level = max(totals[n] / counts[n], floor)
            flat = counts[n] * math.log(level) + totals[n] / level
            costs[n] = min(costs[n], flat + _BAND_COST + math.log(counts[n]) / 2)
        bands //= 2
        for n in range(bands):
            totals[n] = totals[2 * n] + totals[2 * n + 1]
            counts[n] = counts[2 * n] + counts[2 * n + 1]
            costs[n] = costs[2 * n] + costs[2 * n + 1]
    return float(costs[0] / spectrum.size)


@compiled
def data_cost(symbols: Integers, alphabet: int) -> float:
    """Of symbols that need be neither equally likely nor independent (Krichevsky-Trofimov)."""
    least, contexts = symbols.size * math.log(alphabet), 1
    while contexts <= _CONTEXTS and alphabet > 1:
        counts, totals = np.full((contexts, alphabet), 0.5), np.full(contexts, alphabet / 2)
        cost, context = 0.0, 0
        for symbol in symbols:
            cost -= math.log(counts[context, symbol] / totals[context])
            counts[context, symbol] += 1
            totals[context] += 1
            context = (context * alphabet + symbol) % contexts
        least, contexts = min(least, cost), contexts * alphabet
    return least


@compiled
def carries_data(symbols: Integers) -> bool:
    """Whether no short pattern, repeated, predicts them."""
    for period in range(1, min(_LONGEST_PATTERN, symbols.size // 2) + 1):
        surprises = (symbols[period:] != symbols[:-period]).sum()
        if surprises < max(_SURPRISES * (symbols.size - period), _FEWEST_SURPRISES):
            return False
    return True
