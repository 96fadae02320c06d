"""A part of the input that holds one signal or more, as it travels from the imager on."""

from typing import NamedTuple

from ..continuous.steady import Portrait
from ..dsp import Floats, Samples, shift
from ..pdw import Pdw
from .cutout import Channel, cut

LONGEST_SEARCH = 1 << 17  # samples: to subtract signals from a longer region takes too long

_PASSED = 0.75  # of a separated signal's bandwidth on each side, since its neighbours are close


class Excerpt(NamedTuple):
    """Samples about a region's centre, `step` input samples apart from the offset `first` on."""

    samples: Samples
    first: int
    step: float


class Region(NamedTuple):
    """Its record, its centred samples, and its image unless it came from elsewhere.

    One that could hide another signal has a `context`, with more of the band.
    """

    pdw: Pdw
    samples: Samples
    image: Floats | None = None
    center_known: bool = False  # to 0.1% of the input rate, from the caller
    is_from_stream: bool = False  # a window that a caller has cut is one signal
    context: Excerpt | None = None
    portrait: Portrait | None = None  # of a signal that stays on, which it is named by

    @property
    def widest(self) -> Excerpt:
        """Its context, or else its own samples."""
        pdw = self.pdw
        own = self.samples, round(pdw.start - pdw.lead_in * pdw.decimation), pdw.decimation
        return self.context or Excerpt(*own)

    def around(self, signal: Pdw) -> "Region":
        """As the region of one of its signals, with the samples centred on that."""
        pdw, moved = self.pdw, signal.center - self.pdw.center
        if signal.signal_index is None:
            samples = shift(self.samples, -moved * pdw.decimation) if moved else self.samples
            return Region(signal, samples, self.image, self.center_known, portrait=self.portrait)
        source, origin, step = self.widest
        decimation = round(signal.decimation / step)
        reach = min(_PASSED * max(signal.bandwidth, 8 / signal.length) * step, 0.4 / decimation)
        lead = signal.lead_in * decimation
        first = max(round((signal.start - origin) / step) - lead, 0)
        after = min(round((signal.end - origin) / step) + lead, len(source))
        channel = Channel(moved * step, reach, reach, decimation)
        return Region(signal, cut(source, first, after, channel, 0), self.image)
