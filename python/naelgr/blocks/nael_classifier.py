"""The block that names radar modulations."""

from collections.abc import Iterator

import numpy as np
import pmt

from ..dsp import mean
from ..errors import in_range, positive
from ..imaging.region import Excerpt, Region
from ..imaging.window import checked_samples, region_in_window
from ..networks.model_file import ModelPath
from ..recognition.classifier import Stages
from ..recognition.warm_up import warm_up_classifier
from ..recordings.fields import CONTEXT, CONTEXT_PLACE, IMAGE, IMAGE_RECIPE, MEASURED_FIELDS
from ..workers.labelling import Labeller
from .labelling import LabellingBlock, Reading
from .pdus import NO_SAMPLES, own_stream, pdw_of, portrait_in
from .pmts import Pmt, array, array_field, chosen_fields, with_fields
from .scheduler import Pdu
from .status import StatusPort


class nael_classifier(LabellingBlock):
    """Adds `modulation`, `confidence`, `arn_ran` and `parameters` to each PDU.

    `model` is a model file, by default the shipped one. `device` is `cpu`, `cuda` or another of
    torch's. `mode` says when ARN runs: `adaptive`, `never` or `always`. `sample_rate` is assumed
    for PDUs from stock blocks that do not state theirs. `workers` is how many other processes
    share the labelling: by default one, if there is a second core.
    """

    def __init__(
        self,
        *,
        model: ModelPath = None,
        device: str = "cpu",
        mode: str = "adaptive",
        sample_rate: float = 1.0,
        workers: int | None = None,
    ) -> None:
        stages = Stages(model, device, mode, radar_only=True)
        self._classifier = stages.classifier()
        self._recipe_name = str(self._classifier.card.image)
        labeller = Labeller(self._classifier, stages, workers)
        warm_up_classifier(self._classifier)
        super().__init__("nael_classifier", labeller, sample_rate)
        self._status = StatusPort(self)
        self._labelled = 0

    def set_mode(self, mode: str) -> None:
        """Choose when ARN runs."""
        self._classifier.set_mode(mode)

    def counts(self) -> dict[str, int]:
        """What the `status` port gives."""
        stream = self.stream.counts() if self.stream else {"labelled": self._labelled}
        return stream | {"malformed": self.malformed}

    def note_labelled(self, pdu: Pdu, signals: int) -> None:
        self._labelled += signals
        if pdu.stream:
            pdu.stream.labelled += signals
            pdu.stream.separated += signals - 1

    def unlabelled(self, reading: Reading) -> Pmt:
        if reading.pdu.stream:
            reading.pdu.stream.dropped += 1
        return pmt.cons(with_fields(reading.pdu.meta, {"dropped": True}), NO_SAMPLES)

    def process(self, pdus: Iterator[Pdu]) -> None:
        super().process(pdus)
        self._status.report(self.counts())

    def conclude(self) -> None:
        self._status.report(self.counts(), final=True)

    def read(self, pdu: Pdu) -> Reading:
        pdw = pdw_of(pdu.meta, self._sample_rate)
        if pdw.dropped:
            return Reading(pdu)
        samples, recipe = checked_samples(array(pdu.data)), self._classifier.card.image
        fields = chosen_fields(pdu.meta, (*MEASURED_FIELDS, IMAGE_RECIPE))
        if not all(name in fields for name in MEASURED_FIELDS):
            return Reading(pdu, region_in_window(samples, own_stream(pdw), recipe))
        for name in ("duration", "bandwidth"):
            positive(name, fields[name])
        in_range("lead_in", pdw.lead_in, 0, len(samples) - 1)
        image = array_field(pdu.meta, IMAGE)
        if image is None or fields.get(IMAGE_RECIPE) != self._recipe_name:
            image = region_in_window(samples, own_stream(pdw), recipe).image
        pixels = np.ascontiguousarray(image, np.float32).ravel()
        in_range("the image's size", pixels.size, recipe.size**2, recipe.size**2)
        in_range("the image's mean", mean(pixels))
        region = Region(pdw, samples, pixels.reshape(recipe.size, recipe.size), is_from_stream=True)
        context, place = (array_field(pdu.meta, name) for name in (CONTEXT, CONTEXT_PLACE))
        if context is not None and place is not None:
            region = region._replace(context=Excerpt(context, *map(int, place)))
        if pdw.is_piece:
            region = region._replace(portrait=portrait_in(pdu.meta))
        return Reading(pdu, region, pdw)
