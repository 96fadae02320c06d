"""Stepped frequency: a staircase of equal steps, in one direction."""

import math

from numpy.random import Generator

from ..chance import log_uniform, pick
from ..fitting.frame import Frame
from ..fitting.patterns import LinePatterns
from ..fitting.staircase import (
    FEWEST_STEPS,
    MOST_STEPS,
    Staircase,
    by_its_line,
    by_its_tones,
    fit_staircase,
)
from ..units import COUNT, HERTZ
from .costas import Costas
from .waveform import Fit


class Stepped(Costas):
    """With under one cycle of the spacing in each step, it is a sweep."""

    labels = ("Stepped",)
    units = {"steps": COUNT, "step": HERTZ}
    is_rare = True

    @classmethod
    def of(cls, steps: int, step: float, length: float = 1) -> "Stepped":
        """`step` is in cycles a pulse, and negative for a falling staircase."""
        return cls("Stepped", length, list(range(steps))[:: 1 if step > 0 else -1], abs(step))

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "Stepped":
        steps = round(log_uniform(rng, FEWEST_STEPS, min(max(math.sqrt(longest), 14), MOST_STEPS)))
        pulse = cls.of(steps, steps * log_uniform(rng, 1, 6) * pick(rng, (-1, 1)))
        return pulse.at_any_length(rng, longest)

    @classmethod
    def draw_usual(cls, label: str, rng: Generator) -> "Stepped":
        steps = int(rng.integers(FEWEST_STEPS, 17))
        return cls.of(steps, 2 * steps * pick(rng, (-1, 1)), int(rng.integers(2500, 3585)))

    @classmethod
    def fit(cls, label: str, frame: Frame, lines: LinePatterns) -> Fit | None:
        return cls._fitted(frame, by_its_tones(frame))

    @classmethod
    def along(cls, frame: Frame, sweep: float) -> Fit | None:
        """On a line of `sweep` cycles a pulse."""
        return cls._fitted(frame, by_its_line(frame, sweep))

    @classmethod
    def _fitted(cls, frame: Frame, found: Staircase | None) -> Fit | None:
        if found is None:
            return None
        match = fit_staircase(frame, found)
        return Fit(cls.of(found.steps, found.sweep / found.steps, match.length), match)

    @property
    def steps(self) -> int:
        """How many."""
        return len(self.hops)

    @property
    def step(self) -> float:
        """From one to the next, in cycles a pulse."""
        return self.hop_spacing * (self.hops[1] - self.hops[0])
