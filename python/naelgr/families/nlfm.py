"""Non-linear frequency modulation: any smooth sweep that only rises or only falls."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..chance import log_uniform, pick
from ..dsp import Floats
from ..fitting.curved import fit_curve
from ..fitting.frame import Frame
from ..fitting.patterns import LinePatterns
from .chirp import Chirp, any_sweep, usual_sweep
from .waveform import Fit

_NARROWEST = 32  # cycles a pulse
_STRAIGHT = 0.011  # a curve with no more bend than this is an LFM with phase errors


@dataclass(frozen=True, eq=False)
class Nlfm(Chirp):
    """`course` is the frequency at even times from the pulse's start to its end."""

    course: Floats

    labels = ("NLFM",)
    twins = {"NLFM": ("LFM",)}
    is_costly = True

    @classmethod
    def along(cls, length: float, sweep: float, shape: Floats) -> "Nlfm":
        """One whose frequency follows `shape`, which may be in any unit."""
        return cls("NLFM", length, sweep, sweep * ((shape - shape.min()) / np.ptp(shape) - 0.5))

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "Nlfm":
        return cls.along(1, any_sweep(rng, _NARROWEST), _any_shape(rng)).often_wide(rng, longest)

    @classmethod
    def draw_usual(cls, label: str, rng: Generator) -> "Nlfm":
        return cls.along(*usual_sweep(rng, _NARROWEST), _any_shape(rng))

    @classmethod
    def fit(cls, label: str, frame: Frame, lines: LinePatterns) -> Fit | None:
        best = fit_curve(frame)
        if best is None:
            return None
        label = label if best.bend > _STRAIGHT else "LFM"
        return Fit(cls(label, best.match.length, best.cycles, best.course), best.match)

    def phase(self, u: Floats) -> Floats:
        course, step = self.course, 1 / (len(self.course) - 1)
        at_knots = np.concatenate([[0], np.cumsum(course[1:] + course[:-1]) * step / 2])
        knot = (u / step).astype(np.intp).clip(0, len(course) - 2)
        since, slope = u - knot * step, np.diff(course)[knot] / step
        return 2 * np.pi * (at_knots[knot] + since * (course[knot] + slope * since / 2))


def _any_shape(rng: Generator) -> Floats:
    v = np.linspace(-1, 1, 257)
    kind = rng.integers(6)
    if kind == 0:
        return np.tan(rng.uniform(0.9, 1.45) * v)
    if kind == 1:  # stationary phase: the spectrum is a cosine on a pedestal, such as Hamming
        return np.interp(v, v + rng.uniform(0.4, 0.95) * np.sin(np.pi * v) / np.pi, v)
    if kind == 2:
        return v + log_uniform(rng, 0.6, 8) * v ** pick(rng, (3, 5))
    if kind == 3:
        return v - rng.uniform(0.4, 1) * np.sin(np.pi * v * pick(rng, (1, 1, -1))) / np.pi
    v = v * pick(rng, (-1, 1))
    if kind == 4:
        return (v + 1) ** rng.uniform(1.6, 3)
    return 1 / (v + rng.uniform(1.3, 3))  # hyperbolic
