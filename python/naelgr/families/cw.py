"""The unmodulated pulse."""

import numpy as np
from numpy.random import Generator

from ..dsp import Floats
from ..fitting.frame import Frame
from ..fitting.patterns import LinePatterns
from ..fitting.sweeps import fit_tone
from .waveform import Fit, RadarWaveform, paper_length

CW = "CW"


class Cw(RadarWaveform):
    """A bare carrier, switched on and off."""

    labels = (CW,)
    fewest_samples = 0
    corrections = {CW: -0.6}

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "Cw":
        return cls(label, 1).at_any_length(rng, longest)

    @classmethod
    def draw_usual(cls, label: str, rng: Generator) -> "Cw":
        return cls(label, paper_length(rng))

    @classmethod
    def fit(cls, label: str, frame: Frame, lines: LinePatterns) -> Fit:
        match = fit_tone(frame)
        return Fit(cls(label, match.length), match)

    def phase(self, u: Floats) -> Floats:
        return np.zeros_like(u)

    @property
    def time_bandwidth(self) -> float:
        return 1
