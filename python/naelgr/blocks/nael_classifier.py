"""The block that names radar modulations."""

from collections.abc import Iterator

import numpy as np

from ..burst import Burst
from ..dsp import mean
from ..errors import in_range, positive
from ..fields import IMAGE, IMAGE_RECIPE, MEASURED_FIELDS, PIECE
from ..imaging.window import burst_in_window, checked_samples
from ..networks.model_file import ModelPath
from ..recognition.classifier import Stages
from ..recognition.team import Team
from ..recognition.warm_up import warm_up_classifier
from .labelling import LabellingBlock, Reading
from .ledger import StatusPort
from .pmts import array, array_field, chosen_fields
from .scheduler import Pdu

_READ = (*MEASURED_FIELDS, "cut_short", "dropped", PIECE, IMAGE_RECIPE)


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
        team = Team(self._classifier)
        team.hire(stages, workers)
        warm_up_classifier(self._classifier)
        super().__init__("nael_classifier", team, sample_rate)
        self._status = StatusPort(self)
        self._labelled = 0

    def set_mode(self, mode: str) -> None:
        """Choose when ARN runs."""
        self._classifier.set_mode(mode)

    def counts(self) -> dict[str, int]:
        """What the `status` port gives."""
        stream = self.ledger.counts() if self.ledger else {"labelled": self._labelled}
        return stream | {"malformed": self.malformed}

    def note_labelled(self, pdu: Pdu) -> None:
        self._labelled += 1
        if pdu.ledger:
            pdu.ledger.labelled += 1

    def process(self, pdus: Iterator[Pdu]) -> None:
        super().process(pdus)
        self._status.report(self.counts())

    def conclude(self) -> None:
        self._status.report(self.counts(), final=True)

    def read(self, pdu: Pdu) -> Reading:
        fields = chosen_fields(pdu.meta, _READ)
        if fields.get("dropped") is True:
            return Reading(pdu, None, {})
        samples, recipe = checked_samples(array(pdu.data)), self._classifier.card.image
        for name in MEASURED_FIELDS:
            in_range(name, fields.get(name, 0))
        rate = positive("sample_rate", fields.get("sample_rate", self._sample_rate))
        if not all(name in fields for name in MEASURED_FIELDS):
            burst = burst_in_window(samples, rate, recipe).placed_by(fields)
            return Reading(pdu, burst, dict(burst.fields))
        for name in ("duration", "bandwidth", "input_rate"):
            positive(name, fields[name])
        in_range("lead_in", fields["lead_in"], 0, len(samples) - 1)
        image = array_field(pdu.meta, IMAGE)
        if image is None or fields.get(IMAGE_RECIPE) != self._recipe_name:
            image = burst_in_window(samples, rate, recipe).image
        pixels = np.ascontiguousarray(image, np.float32).ravel()
        in_range("the image's mean", mean(pixels))
        return Reading(pdu, Burst(fields, samples, pixels.reshape(recipe.size, recipe.size)), {})
