"""What the families that sweep their frequency share."""

import math
from dataclasses import dataclass
from typing import TypeVar

from numpy.random import Generator

from ..chance import log_uniform, pick
from ..units import HERTZ
from .waveform import RadarWaveform, paper_length

USUAL_SWEEP = (1 / 20, 1 / 8)  # cycles a sample: the NAEL paper's LFM

_WIDEST_SWEEP = 4000  # cycles a pulse

Same = TypeVar("Same", bound="Chirp")


@dataclass(frozen=True, eq=False)
class Chirp(RadarWaveform):
    """A pulse whose frequency covers `sweep`: downward first, if that is negative."""

    sweep: float

    units = {"sweep": HERTZ}

    @property
    def time_bandwidth(self) -> float:
        return abs(self.sweep)

    def often_wide(self: Same, rng: Generator, longest: int) -> Same:
        """As `at_any_length`, but real chirps often fill most of the band."""
        is_wide = rng.random() < 0.3
        return self.at_any_length(rng, math.ceil(self.shortest() * 1.7) if is_wide else longest)


def any_sweep(rng: Generator, narrowest: float) -> float:
    """Cycles a pulse, up or down."""
    return log_uniform(rng, narrowest, _WIDEST_SWEEP) * pick(rng, (-1, 1))


def usual_sweep(rng: Generator, narrowest: float) -> tuple[int, float]:
    """A length and a sweep from the paper's ranges."""
    length = paper_length(rng)
    return length, max(length * rng.uniform(*USUAL_SWEEP), narrowest) * pick(rng, (-1, 1))
