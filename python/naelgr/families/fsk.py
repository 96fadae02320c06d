"""Frequency-shift keying, shaped or not. MSK and half-sine O-QPSK are of it too."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..chance import log_uniform, pick
from ..dsp import Floats, Samples
from ..fourier import filtered
from ..symbols.coding import real_cost
from ..symbols.excerpt import STEADY_ENVELOPE, Excerpt
from ..symbols.levels import SHAPING_COST, Levels, find_levels, unexplained
from ..symbols.shaping import at_frequency, filter_bins, held
from ..units import BAUD, COUNT, HERTZ
from .waveform import KeyedFit, KeyedWaveform, nearest

_MOST_TONES = 8
_CLOCKS_TRIED = 4  # the levels, not the line, are what proves a clock
_WIDEST = 1.1  # cycles a cell, with room for error
_SHAPED = 0.04  # of a symbol that leaks into the next; BT = 0.5 gives 0.1


@dataclass(frozen=True, eq=False)
class Fsk(KeyedWaveform):
    """A symbol for each of `levels`, which are one apart. The tones are `index` rates apart."""

    levels: Floats
    tones: int
    index: float
    is_shaped: bool

    labels = rivals_radar = ("FSK",)
    units = {"tones": COUNT, "symbol_rate": BAUD, "deviation": HERTZ}

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "Fsk":
        tones, count = pick(rng, (2, 2, 4, 8)), round(log_uniform(rng, 64, 500))
        levels, index = tone_levels(rng, count, tones), log_uniform(rng, 0.5, 4)
        burst = cls(label, 1, levels, tones, index, rng.random() < 0.5)
        return burst.at_any_length(rng, longest, widest=0.5)

    @classmethod
    def explain(cls, excerpt: Excerpt) -> KeyedFit | None:
        """Its tones must explain the frequency better than a Gaussian process does."""
        if excerpt.kurtosis > STEADY_ENVELOPE:
            return None
        clocks = excerpt.frequency_clocks[:_CLOCKS_TRIED]
        tried = (find_levels(excerpt.fine_frequency, clock, _MOST_TONES) for clock in clocks)
        costs = [(_cost(excerpt, each), each) for each in tried if each and _is_in_band(each)]
        cost, found = min(costs, key=lambda each: each[0], default=(math.inf, None))
        if found is None or cost > excerpt.free_phase_cost:
            return None
        start, end, half = found.edges[0], found.edges[-1], (found.alphabet - 1) / 2
        index = found.spacing * (end - start) / len(found.symbols) / (2 * np.pi)
        length = (end - start) * excerpt.step / 2
        levels = found.symbols - half
        waveform = cls("FSK", length, levels, found.alphabet, index, found.leak > _SHAPED)
        carrier = (found.lowest + half * found.spacing) / np.pi
        return KeyedFit.of(waveform, excerpt, cost, carrier, (start - 1) / 2)

    @property
    def symbol_rate(self) -> float:
        """In symbols a pulse."""
        return len(self.levels)

    @property
    def deviation(self) -> float:
        """Of the outer tones from the centre."""
        return self.index * self.symbol_rate * (self.tones - 1) / 2

    @property
    def time_bandwidth(self) -> float:
        return 2 * self.deviation + self.symbol_rate

    def synthesize(self, u: Floats) -> Samples:
        length = round(self.length)
        return nearest(
            fsk(self.levels, length, self.symbol_rate / length, self.index, self.is_shaped), u
        )


def _is_in_band(found: Levels) -> bool:
    """Whether the excerpt's band could hold the tones and their main lobes."""
    rate = 2 / (found.edges[1] - found.edges[0])
    return bool((found.alphabet - 1) * found.spacing / np.pi + rate / 2 < _WIDEST)


def _cost(excerpt: Excerpt, found: Levels) -> float:
    edges = (found.edges + 1) / 2  # a cell's step is the sum of two fine ones
    left = unexplained(excerpt.frequency, found.symbols.astype(float), edges, edges[1] - edges[0])
    left -= np.float32(2 * np.pi) * np.rint(left / np.float32(2 * np.pi))
    left[: math.ceil(edges[1])] = left[int(edges[-2]) :] = 0  # the outer symbols are cut
    parameters = SHAPING_COST + 4 * math.log(len(excerpt))  # the clock, and those two symbols
    return excerpt.envelope_cost + real_cost(left) + found.data + parameters


def tone_levels(rng: Generator, count: int, tones: int) -> Floats:
    """Equally likely levels, one apart and centred on zero."""
    return rng.integers(tones, size=count) - (tones - 1) / 2


def fsk(levels: Floats, length: int, rate: float, index: float, shaped: bool) -> Samples:
    """Continuous-phase FSK. If `shaped`, through a Gaussian filter with BT = 0.5."""
    frequency = held(levels * index * rate, length, rate)
    if shaped:
        frequency = filtered(frequency, 0.5 ** (2 * (filter_bins(length) / rate) ** 2))
    return at_frequency(frequency.real)
