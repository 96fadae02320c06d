"""Name a region, or a part of some samples, as one signal."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ..dsp import Samples
from ..families.registry import registry
from ..families.waveform import Fit
from ..fitting.frame import Frame
from ..imaging.image import ImageRecipe
from ..imaging.region import Region
from ..imaging.window import WHOLE_BAND, region_at
from ..measurement.locate import Place, locate
from ..pdw import Pdw, Stream
from .evidence import best_of_each, fit_labels
from .sharpening import baseband_of, placed_in_input

MOST_OF_IT = 0.7  # of a region's energy: a fit that explains less may be of two signals at once

_SURE = 0.5  # the confidence from which a fit is worth subtracting


class Named(NamedTuple):
    """A labelled record, its fit counted as the record is, and the share that it explains."""

    pdw: Pdw
    fit: Fit | None = None
    explained: float = 0.0

    @property
    def is_sure(self) -> bool:
        """Whether it can be subtracted."""
        return bool(self.fit and self.pdw.label and self.pdw.label.confidence > _SURE)

    @property
    def is_explained(self) -> bool:
        """Whether it is all that its samples hold, or nearly."""
        return self.is_sure and self.explained > MOST_OF_IT


class Namer(NamedTuple):
    """What it finds in samples is counted in those."""

    name: Callable[[Region], Named]
    recipe: ImageRecipe

    def strongest(
        self, samples: Samples, noise: float, band: tuple[float, float] = WHOLE_BAND
    ) -> Named:
        """The strongest signal in a band."""
        return self.at(samples, locate(samples, None, band, least_noise=noise))

    def at(self, samples: Samples, place: Place, cut_short: bool = False) -> Named:
        """The signal in a place."""
        region = region_at(samples, place, Stream(), self.recipe)
        return self.name(region._replace(pdw=replace(region.pdw, cut_short=cut_short)))

    def fits(
        self, samples: Samples, noise: float, start: int, end: int, labels: Sequence[str] = ()
    ) -> list[Fit]:
        """Each label's best waveform near these edges, whatever else is there, best first."""
        region = region_at(samples, Place(start, end, np.array([noise])), Stream(), self.recipe)
        frame = Frame(baseband_of(region), doubtful=True)
        fits = best_of_each(
            fit_labels(frame, labels or list(registry().radar), thorough=True)
        ).values()
        ordered = sorted(fits, key=lambda fit: -fit.match.evidence)
        return [placed_in_input(fit, region.pdw) for fit in ordered]
