"""On-off keying: pulses of one carrier, whose widths and gaps carry data."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..chance import log_uniform, pick
from ..dsp import Floats, Integers, Samples, unit_power
from ..symbols.coding import carries_data, data_cost, real_cost
from ..symbols.excerpt import Excerpt
from ..symbols.levels import SHAPING_COST, unexplained
from ..symbols.runs import FEWEST_PULSES, LONGEST_RUN, find_pulses
from ..symbols.shaping import held
from ..units import BAUD
from .waveform import KeyedFit, KeyedWaveform, nearest

_KEYED_ENVELOPE = 1.25  # the kurtosis of a carrier that is on for four fifths of the time
_ON_A_LATTICE = 10.0  # nats, which lengths of any value do not reach
_ONE_CARRIER = 0.7  # coherence from each cell of a pulse to the next
_EDGE_COST = 1.0  # nats for each edge's place within its unit


@dataclass(frozen=True, eq=False)
class Ook(KeyedWaveform):
    """The carrier is on for each of the `keying` that is 1. It has `symbol_rate` units a pulse."""

    keying: Integers
    symbol_rate: float

    labels = rivals_radar = ("OOK",)
    units = {"symbol_rate": BAUD}

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "Ook":
        bits = rng.integers(2, size=round(log_uniform(rng, 48, 200)))
        coded = manchester(bits), pulse_width_coded(bits, 2), pulse_width_coded(bits, 3)
        keying = np.trim_zeros(pick(rng, coded))
        return cls(label, 1, keying, len(keying)).at_any_length(rng, longest, widest=0.25)

    @classmethod
    def explain(cls, excerpt: Excerpt) -> KeyedFit | None:
        """Its clock may wander, and each pulse may start at any phase."""
        pulses = find_pulses(abs(excerpt.fine)) if excerpt.kurtosis > _KEYED_ENVELOPE else None
        if pulses is None or pulses.evidence < _ON_A_LATTICE:
            return None
        runs = np.minimum(pulses.multiples, LONGEST_RUN + 1) - 1
        if not carries_data(runs):
            return None
        edges = np.r_[0, (pulses.edges + 0.5) / 2]
        phase_cost = _phase_cost(
            excerpt, np.searchsorted(edges, np.arange(len(excerpt)) + 0.5) % 2 == 0
        )
        left = unexplained(excerpt.envelope, np.arange(len(edges)) % 2.0, edges, pulses.unit / 2)
        cost = excerpt.polar_cost + real_cost(left) + phase_cost + SHAPING_COST
        cost += sum(data_cost(runs[n::2].copy(), int(runs.max()) + 1) for n in (0, 1))
        cost += _EDGE_COST * len(runs)
        if math.isinf(cost):
            return None
        keying = np.repeat(1 - np.arange(len(runs)) % 2, pulses.multiples)
        span = float(pulses.edges[-1] - pulses.edges[0])
        waveform = cls("OOK", span * excerpt.step / 2, keying, span / pulses.unit)
        return KeyedFit.of(waveform, excerpt, cost, excerpt.line[0], edges[1] - 0.5)

    @property
    def time_bandwidth(self) -> float:
        return 2 * self.symbol_rate

    def synthesize(self, u: Floats) -> Samples:
        return unit_power(nearest(self.keying.astype(np.complex64), u))


def _phase_cost(excerpt: Excerpt, is_on: Integers) -> float:
    """It is anything in the gaps, and steady in the pulses; without end if it is not."""
    (on,) = np.nonzero(is_on)
    cells = excerpt.at_the_line()[on]
    steps, within = cells[1:] * cells[:-1].conj(), np.diff(on) == 1
    if abs(steps[within].sum()) < _ONE_CARRIER * abs(steps[within]).sum():
        return math.inf
    choices = [each for each in (steps, steps[within]) if len(each) >= FEWEST_PULSES]
    return min(
        (
            real_cost(np.angle(each)) + (len(excerpt) - len(each)) * math.log(2 * np.pi)
            for each in choices
        ),
        default=math.inf,
    )


def manchester(bits: Integers) -> Integers:
    """Two units a bit, with a change between them."""
    return np.column_stack([bits, 1 - bits]).ravel()


def pulse_width_coded(bits: Integers, long: int) -> Integers:
    """A one is on for `long` units and off for one; a zero is the other way round."""
    return np.column_stack([np.ones_like(bits), *[bits] * (long - 1), np.zeros_like(bits)]).ravel()


def ook(units: Integers, rate: float) -> Samples:
    """A carrier that is on for the units that are 1, from the first such to the last."""
    keyed = np.trim_zeros(units)
    return held(keyed, int(len(keyed) / rate), rate)
