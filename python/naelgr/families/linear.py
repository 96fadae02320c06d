"""Linear modulation: ASK, PSK and QAM."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..chance import log_uniform
from ..dsp import Floats, Samples, phasor, unit_power
from ..fitting.frame import Match
from ..pdw import UNKNOWN
from ..symbols.excerpt import Excerpt
from ..symbols.keying import find_keying
from ..symbols.likelihood import Constellation, fill_tables
from ..symbols.shaping import shaped
from ..units import BAUD
from .waveform import Fit, KeyedFit, KeyedWaveform

_ROLL_OFFS = 0.2, 0.5
# Constellations with no label, which must not be taken for their nearest neighbours that have.
_ON_OFF = "2ASK"  # which has a family of its own
_RELATIVES = _ON_OFF, "8ASK", "4PAM", "16PSK", "16APSK", "256QAM"
_RARER = 2.0  # nats: where the symbols cannot tell, the label stands, at under 90%
_NATS_A_CLARITY = 4.0  # what a true clock's line is worth, for each time it exceeds the noise
_SEEN = 10.0  # nats: the least, since symbols are recovered only where a clock shows
# The kurtosis that QAM with an echo stays under, at this share of noise, unless it has a carrier.
_GAUSSIAN, _CLEAN, _CARRIER = 1.85, 0.2, 0.15
_APSK_RADII = 2.75  # the outer ring over the inner, as in DVB-S2


@dataclass(frozen=True, eq=False)
class Linear(KeyedWaveform):
    """The constellation's points nearest to `symbols`, the first of them `delay` symbols in.

    With no `roll_off` the pulses are rectangular.
    """

    symbols: Samples
    symbol_rate: float
    roll_off: float | None
    delay: float

    labels = ("4ASK", "BPSK", "QPSK", "8PSK", "16QAM", "32QAM", "64QAM", "128QAM")
    units = {"symbol_rate": BAUD}
    rivals_radar = ("4ASK",)
    adjustable = ("symbol_rate", "delay")

    @classmethod
    def of(
        cls, label: str, symbols: Samples, each: float, roll_off: float | None, delay: float = 0.0
    ) -> "Linear":
        """With `each` samples a symbol, and the first symbol `delay` after the first sample."""
        length = int(len(symbols) * each)
        return cls(label, length, symbols, length / each, roll_off, delay + 0.5 / each)

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "Linear":
        is_rectangular = rng.random() < 0.3
        each = log_uniform(rng, 4 if is_rectangular else 2, 200)
        count = round(log_uniform(rng, 128, min(8000, max(256, longest / each))))
        roll_off = None if is_rectangular else rng.uniform(*_ROLL_OFFS)
        return cls.of(label, random_symbols(label, rng, count), each, roll_off, rng.random())

    @classmethod
    def draw_usual(cls, label: str, rng: Generator) -> "Linear":
        each, symbols = rng.uniform(2, 16), random_symbols(label, rng, 1024)
        return cls.of(label, symbols, each, rng.uniform(*_ROLL_OFFS), rng.random())

    @classmethod
    def explain(cls, excerpt: Excerpt) -> KeyedFit | None:
        """The waveform spans the symbols that were studied: the middle of a long burst."""
        if excerpt.kurtosis > _GAUSSIAN and excerpt.noise < _CLEAN and excerpt.line[1] < _CARRIER:
            return None
        candidates = [*map(constellation, cls.labels + _RELATIVES)]
        keying = find_keying(excerpt.samples, candidates, excerpt.noise_density)
        if keying is None or max(keying.evidence, key=keying.evidence.__getitem__) == _ON_OFF:
            return None
        symbols, count = keying.symbols, len(keying.aligned)
        gains = {name: keying.evidence.get(name, -math.inf) for name in cls.labels}
        label = max(gains, key=gains.__getitem__)
        gains[UNKNOWN] = max(keying.evidence.get(name, -math.inf) for name in _RELATIVES) - _RARER
        best = max(gains.values())
        # A clock that hardly shows is no proof of the band's edges.
        clock = min(keying.clock_gain * len(symbols.values), _NATS_A_CLARITY * symbols.clarity)
        covered = len(excerpt) * excerpt.step * symbols.rate / len(symbols.values)
        top = excerpt.evidence(excerpt.gaussian_cost - max(best + clock, _SEEN) * covered)
        evidence = {name: top + each - best for name, each in gains.items()}
        start, length = (
            symbols.first + 0.5 + (keying.skipped - 0.5) / symbols.rate,
            count / symbols.rate,
        )
        match = Match(count * keying.snr, top, start, length, keying.center)
        waveform = cls(label, length, keying.aligned, count, symbols.roll_off, 0.5)
        return KeyedFit(Fit(waveform, match), evidence, keying.aligned)

    @classmethod
    def prepare(cls) -> None:
        for label in cls.labels + _RELATIVES:
            fill_tables(constellation(label))

    def synthesize(self, u: Floats) -> Samples:
        points = constellation(self.label).points
        sent = points[abs(self.symbols[:, None] - points).argmin(axis=1)]
        return shaped(sent, u * self.symbol_rate - self.delay, self.roll_off)

    @property
    def time_bandwidth(self) -> float:
        return self.symbol_rate * (2 if self.roll_off is None else 1 + self.roll_off)


@functools.cache
def constellation(label: str) -> Constellation:
    """4ASK has the levels 0 to 3. 32QAM and 128QAM are crosses."""
    if label == "16APSK":
        rings = [phasor(2 * np.pi * (np.arange(count) + 0.5) / count) for count in (4, 12)]
        return Constellation(label, unit_power(np.r_[rings[0], _APSK_RADII * rings[1]]), 4)
    count = {"BPSK": 2, "QPSK": 4}.get(label) or int(label[:-3])
    if label.endswith("ASK"):
        return Constellation(label, unit_power(np.arange(count).astype(np.complex64)), 1)
    if label.endswith("PAM"):
        levels = np.arange(1 - count, count, 2).astype(np.complex64)
        return Constellation(label, unit_power(levels), 2)
    if label.endswith("PSK"):
        return Constellation(label, phasor(2 * np.pi * np.arange(count) / count), count)
    side = {32: 6, 128: 12}.get(count, math.isqrt(count))
    i, q = np.mgrid[:side, :side].reshape(2, -1) - (side - 1) / 2
    inside = (np.minimum(abs(i), abs(q)) < side / 3) | (side * side == count)
    return Constellation(label, unit_power((i + 1j * q)[inside].astype(np.complex64)), 4)


def random_symbols(label: str, rng: Generator, count: int) -> Samples:
    """Equally likely points of the constellation."""
    points = constellation(label).points
    return points[rng.integers(len(points), size=count)]
