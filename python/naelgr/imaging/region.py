"""A part of the input that holds one signal or more, as it travels from the imager on."""

from typing import NamedTuple

from ..dsp import Floats, Samples, shift
from ..pdw import Pdw


class Region(NamedTuple):
    """Its record, its centred samples, and its image unless it came from elsewhere."""

    pdw: Pdw
    samples: Samples
    image: Floats | None = None
    center_known: bool = False  # to 0.1% of the input rate, from the caller

    def around(self, signal: Pdw) -> "Region":
        """As the region of one of its signals, with the samples centred on that."""
        moved = (signal.center - self.pdw.center) * self.pdw.decimation
        samples = shift(self.samples, -moved) if moved else self.samples
        return Region(signal, samples, self.image, self.center_known)
