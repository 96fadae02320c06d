"""The polytime codes: a stepped or a swept frequency, quantised to two phase states."""

import functools
import math
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from ..chance import log_uniform, pick
from ..dsp import Floats, Samples
from ..fitting import patterns, templates
from ..fitting.codes import Code, Strides, fit_binary
from ..fitting.correlate import as_steps
from ..fitting.frame import Frame
from ..fitting.patterns import LinePatterns
from ..fitting.prior import choice_cost
from ..fitting.sweeps import Quadratic, fit_sweep
from ..units import COUNT, HERTZ
from .waveform import Fit, RadarWaveform, paper_length

_SEGMENTS, _USUAL_SEGMENTS = tuple(range(4, 9)), (5, 6, 7)
_USUAL_SWEEP = (1 / 20, 1 / 10)  # cycles a sample
_SEARCHES = {
    "T3": Quadratic(templates.BINARY_FROM_VERTEX, patterns.MEET_AT_START, 4.5, 5.0, _USUAL_SWEEP),
    "T4": Quadratic(templates.BINARY_ABOUT_VERTEX, patterns.MEET_IN_MIDDLE, 3.2, 5.0, _USUAL_SWEEP),
}

Same = TypeVar("Same", bound="_Polytime")


@dataclass(frozen=True, eq=False)
class _Polytime(RadarWaveform):
    held: int = field(default=0, kw_only=True)  # times a pulse that a coarse clock samples it

    has_steps = True

    def synthesize(self, u: Floats) -> Samples:
        return super().synthesize(np.floor(u * self.held) / self.held if self.held else u)

    def sometimes_held(self: Same, rng: Generator) -> Same:
        """Now and then, sampled coarsely."""
        if rng.random() < 0.8:
            return self
        return replace(self, held=math.ceil(self.time_bandwidth * rng.uniform(1.5, 5)))


@dataclass(frozen=True, eq=False)
class SteppedPolytime(_Polytime):
    """T1 steps up from the carrier, and T2 through it."""

    segments: int

    labels = ("T1", "T2")
    units = {"segments": COUNT}
    corrections = {"T2": -0.6}

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "SteppedPolytime":
        pulse = cls(label, 1, pick(rng, _SEGMENTS)).sometimes_held(rng)
        return pulse.at_any_length(rng, longest, widest=0.5)

    @classmethod
    def draw_usual(cls, label: str, rng: Generator) -> "SteppedPolytime":
        return cls(label, paper_length(rng), pick(rng, _USUAL_SEGMENTS))

    @classmethod
    def fit(cls, label: str, frame: Frame, lines: LinePatterns) -> Fit | None:
        strides = Strides(start=0.9 if label == "T1" else 0.5, end=0.5)  # T1 opens with no flips
        return Fit.of(fit_binary(frame, _stepped_codes(label), strides))

    def phase(self, u: Floats) -> Floats:
        j = np.floor(self.segments * u)
        steps = 2 * j if self.label == "T1" else 2 * j - self.segments + 1
        return np.pi * np.floor((self.segments * u - j) * steps)

    @property
    def time_bandwidth(self) -> float:
        count = self.segments
        return count * (count - 1) * (2 if self.label == "T1" else 1) + count


@dataclass(frozen=True, eq=False)
class SweptPolytime(_Polytime):
    """T3 sweeps up from the carrier, and T4 through it.

    `offset` is the phase where the sweep meets the carrier, in half turns, before it is quantised.
    """

    sweep: float
    offset: float

    labels = ("T3", "T4")
    units = {"sweep": HERTZ}
    adjustable = ("sweep", "offset")
    corrections = {"T3": -1.3, "T4": -1.0}

    @classmethod
    def of(cls, label: str, length: float, sweep: float) -> "SweptPolytime":
        """The textbook's, whose phase starts from zero."""
        return cls(label, length, sweep, 0.0 if label == "T3" else -sweep / 4)

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "SweptPolytime":
        pulse = cls.of(label, 1, log_uniform(rng, 8, 1000))
        return pulse.sometimes_held(rng).at_any_length(rng, longest)

    @classmethod
    def draw_usual(cls, label: str, rng: Generator) -> "SweptPolytime":
        length = paper_length(rng)
        return cls.of(label, length, length * rng.uniform(*_USUAL_SWEEP))

    @classmethod
    def fit(cls, label: str, frame: Frame, lines: LinePatterns) -> Fit | None:
        best = fit_sweep(frame, lines, _SEARCHES[label])
        if best is None:
            return None
        return Fit(cls(label, best.match.length, abs(best.cycles), 2 * best.phase), best.match)

    def phase(self, u: Floats) -> Floats:
        since = u if self.label == "T3" else u - 0.5
        return np.pi * np.floor(self.sweep * since * since + self.offset)

    @property
    def time_bandwidth(self) -> float:
        return self.sweep * (2 if self.label == "T3" else 1)


@functools.cache
def _stepped_codes(label: str) -> list[Code[SteppedPolytime]]:
    u, codes = (np.arange(1 << 14) + 0.5) / (1 << 14), []
    for count in _SEGMENTS:
        pulse = SteppedPolytime(label, 1, count)
        held = pulse.phase(u) % (2 * np.pi)
        last = np.flatnonzero(np.r_[np.cos(np.diff(held)) < 0, True])
        chips = count * (count - 1) * (1.4 if label == "T1" else 0.7)  # of its typical run
        cost = choice_cost(count, _USUAL_SEGMENTS, _SEGMENTS)
        codes.append(Code(pulse, as_steps((last + 1) / len(u), held[last]), chips, cost))
    return codes
