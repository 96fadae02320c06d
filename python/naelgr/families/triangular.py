"""Triangular frequency modulation."""

import numpy as np
from numpy.random import Generator

from ..dsp import Floats
from ..fitting import patterns, templates
from ..fitting.frame import Frame
from ..fitting.patterns import LinePatterns
from ..fitting.sweeps import Quadratic, fit_sweep
from .chirp import USUAL_SWEEP, Chirp, any_sweep, usual_sweep
from .waveform import Fit

_NARROWEST = 32  # cycles a pulse
_SEARCH = Quadratic(templates.TRIANGLE, patterns.APEX, band=0.6, narrowest=22.0, usual=USUAL_SWEEP)


class Triangular(Chirp):
    """A linear sweep in the first half of the pulse, and its reverse in the second."""

    labels = ("TriLFM",)
    adjustable = ("sweep",)
    corrections = {"TriLFM": -1.5}
    is_costly = True
    steepest = 2.0

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "Triangular":
        return cls(label, 1, any_sweep(rng, _NARROWEST)).at_any_length(rng, longest)

    @classmethod
    def draw_usual(cls, label: str, rng: Generator) -> "Triangular":
        return cls(label, *usual_sweep(rng, _NARROWEST))

    @classmethod
    def fit(cls, label: str, frame: Frame, lines: LinePatterns) -> Fit | None:
        best = fit_sweep(frame, lines, _SEARCH)
        return Fit(cls(label, best.match.length, best.cycles), best.match) if best else None

    def phase(self, u: Floats) -> Floats:
        v = u - 0.5
        return np.pi * self.sweep * v * (1 - 2 * np.abs(v))
