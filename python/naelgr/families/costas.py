"""Costas pulses: evenly spaced tones, each used once, in any order."""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..chance import log_uniform, pick
from ..dsp import Floats
from ..fitting.frame import Frame
from ..fitting.hopping import Orders, fit_hops
from ..fitting.patterns import LinePatterns
from ..fitting.prior import USUAL_SHARE
from ..units import HERTZ, NO_UNIT
from .waveform import Fit, RadarWaveform, paper_length

_COUNTS = tuple(range(3, 13))
_USUAL_COUNTS = (4, 6)
_USUAL_SPACING = (1 / 40, 3 / 40)  # cycles a sample


@dataclass(frozen=True, eq=False)
class Costas(RadarWaveform):
    """The tones in the order of `hops`, with continuous phase unless each one `restarts`."""

    hops: list[int]
    hop_spacing: float
    restarts: bool = False

    labels = ("Costas",)
    units = {"hops": NO_UNIT, "hop_spacing": HERTZ, "costas": NO_UNIT}
    adjustable = ("hop_spacing",)
    has_steps = True
    corrections = {"Costas": -1.1}
    freedom = 1.2

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "Costas":
        count = pick(rng, _COUNTS)
        hops = rng.permutation(count)
        while abs(np.diff(hops)).max() == 1:  # a staircase is too like a sweep to have one label
            hops = rng.permutation(count)
        cycles_a_hop = 1.0 if rng.random() < 0.25 else log_uniform(rng, 1, 50)
        pulse = cls(label, 1, hops.tolist(), count * cycles_a_hop, restarts=rng.random() < 0.4)
        return pulse.at_any_length(rng, longest)

    @classmethod
    def draw_usual(cls, label: str, rng: Generator) -> "Costas":
        length, hops = paper_length(rng), pick(rng, costas_arrays(pick(rng, _USUAL_COUNTS)))
        return cls(label, length, list(hops), length * rng.uniform(*_USUAL_SPACING))

    @classmethod
    def fit(cls, label: str, frame: Frame, lines: LinePatterns) -> Fit | None:
        best = fit_hops(frame, _orders(), _USUAL_SPACING)
        if best is None:
            return None
        return Fit(cls(label, best.match.length, best.hops, best.spacing), best.match)

    def phase(self, u: Floats) -> Floats:
        count = len(self.hops)
        turns = (np.array(self.hops) - (count - 1) / 2) * self.hop_spacing / count
        hop = (u * count).astype(np.intp).clip(0, count - 1)
        before = np.zeros(count) if self.restarts else np.cumsum(turns) - turns
        return 2 * np.pi * (before[hop] + turns[hop] * (u * count - hop))

    @property
    def costas(self) -> bool:
        """Whether the order is a true Costas array."""
        return is_costas(self.hops)

    @property
    def parts(self) -> int:
        return len(self.hops)

    @property
    def time_bandwidth(self) -> float:
        return self.hop_spacing * (len(self.hops) - 1) + len(self.hops)


def is_costas(hops: Sequence[int]) -> bool:
    """Whether no two pairs of hops lie the same way apart in time and frequency."""
    pairs = itertools.combinations(enumerate(hops), 2)
    moves = [(later - earlier, to - start) for (earlier, start), (later, to) in pairs]
    return len(set(moves)) == len(moves)


@functools.cache
def costas_arrays(count: int) -> list[tuple[int, ...]]:
    """Every Costas array of a small order."""
    return [hops for hops in itertools.permutations(range(count)) if is_costas(hops)]


@functools.cache
def _orders() -> list[Orders]:
    """The usual counts come first, since the search stops once one explains the pulse."""
    orders = []
    for count in dict.fromkeys((*reversed(_USUAL_COUNTS), *_COUNTS)):
        usual = costas_arrays(count) if count in _USUAL_COUNTS else []
        any_cost = math.lgamma(count + 1) - math.log((1 - USUAL_SHARE) / len(_COUNTS))
        usual_cost = math.log(len(usual) * len(_USUAL_COUNTS) / USUAL_SHARE) if usual else any_cost
        orders.append(Orders(np.array(usual, np.int64).reshape(-1, count), usual_cost, any_cost))
    return orders
