"""What the families that are made of rectangular chips share."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from ..chance import pick
from ..dsp import Floats
from ..fitting.codes import Code
from ..fitting.correlate import as_steps
from ..units import COUNT, HERTZ
from .waveform import RadarWaveform

# Nats for a code's sense: the textbook's sign and order are the commoner.
TEXTBOOK_COST, FLIPPED_COST = 0.35, 1.2

_WIDEST = 0.5  # of the band: two samples a chip

Same = TypeVar("Same", bound="ChipCode")


@dataclass(frozen=True, eq=False)
class ChipCode(RadarWaveform):
    """Chips with the phases in `code`."""

    code: Floats

    units = {"code_length": COUNT, "chip_rate": HERTZ}
    has_steps = True

    def phase(self, u: Floats) -> Floats:
        return self.code[(u * len(self.code)).astype(np.intp).clip(0, len(self.code) - 1)]

    @property
    def code_length(self) -> int:
        """In chips."""
        return len(self.code)

    @property
    def chip_rate(self) -> float:
        """In chips a pulse."""
        return len(self.code)

    @property
    def time_bandwidth(self) -> float:
        return len(self.code)

    def to_search(self: Same, cost: float) -> Code[Same]:
        """As the search takes it, with the nats that choosing it costs."""
        count = len(self.code)
        return Code(self, as_steps(np.arange(1, count + 1) / count, self.code), count, cost)

    def as_in_the_paper(self: Same, rng: Generator, cycles_a_chip: tuple[int, ...]) -> Same:
        """With chips that last some cycles of a carrier between 1/8 and 1/4 of the rate."""
        cycles = len(self.code) * pick(rng, cycles_a_chip)
        return replace(self, length=round(cycles / rng.uniform(1 / 8, 1 / 4)))

    def as_in_the_wild(self: Same, rng: Generator, longest: int) -> Same:
        """At any length. Now and then each chip restarts a carrier of no whole number of cycles."""
        slip = rng.uniform(-0.22, 0.22) if rng.random() < 0.25 else 0.0
        slipped = replace(self, code=self.code + 2 * np.pi * slip * np.arange(len(self.code)))
        return slipped.at_any_length(rng, longest, _WIDEST)
