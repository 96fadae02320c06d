"""What the steps that parse an episode share."""

from typing import NamedTuple

from ..dsp import Floats, Samples
from ..measurement.scan import Box
from .events import Surroundings
from .grid import ROW


class View(NamedTuple):
    """An episode without its short pulses."""

    samples: Samples
    cells: Floats
    origin: int
    around: Surroundings
    threshold: float

    def offset(self, row: int) -> int:
        """The sample at which a row starts."""
        return min(max(self.origin + row * ROW, 0), len(self.samples))


class Area(NamedTuple):
    """A region of the spectrogram. Its box may reach past the last bin, and round to the first."""

    box: Box
    power: float
    peak: float  # of its strongest fragment
    fragments: list[Box]
    hidden: list[Box]  # weaker ones that cannot be told from its splatter until it is subtracted
