"""Linear frequency modulation."""

import numpy as np
from numpy.random import Generator

from ..dsp import Floats
from ..fitting import patterns, templates
from ..fitting.frame import Frame
from ..fitting.patterns import LinePatterns
from ..fitting.sweeps import Quadratic, fit_sweep
from .chirp import USUAL_SWEEP, Chirp, any_sweep, usual_sweep
from .waveform import Fit

_NARROWEST = 8  # cycles a pulse
_SEARCH = Quadratic(templates.LINE, patterns.SINGLE, band=1.15, narrowest=4.0, usual=USUAL_SWEEP)


class Lfm(Chirp):
    """A linear sweep through zero frequency."""

    labels = ("LFM",)
    adjustable = ("sweep",)
    corrections = {"LFM": -1.0}
    fewest_samples = 2 * _NARROWEST

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "Lfm":
        return cls(label, 1, any_sweep(rng, _NARROWEST)).often_wide(rng, longest)

    @classmethod
    def draw_usual(cls, label: str, rng: Generator) -> "Lfm":
        return cls(label, *usual_sweep(rng, _NARROWEST))

    @classmethod
    def fit(cls, label: str, frame: Frame, lines: LinePatterns) -> Fit | None:
        best = fit_sweep(frame, lines, _SEARCH)
        return Fit(cls(label, best.match.length, best.cycles), best.match) if best else None

    def phase(self, u: Floats) -> Floats:
        return np.pi * self.sweep * (u - 0.5) ** 2
