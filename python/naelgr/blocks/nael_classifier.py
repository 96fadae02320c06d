"""The block that names radar modulations."""

import pmt

from ..burst import Burst, Fields
from ..errors import in_range, positive
from ..fields import IMAGE, IMAGE_RECIPE, MEASURED_FIELDS, PIECE
from ..imaging.window import burst_in_window, checked_samples
from ..networks.model_file import ModelPath
from ..recognition.classifier import Classifier
from ..warm_up import warm_up_classifier
from .ledger import PDUS, StatusPort, StreamLedger
from .pmts import Pmt, array, chosen_fields, lookup, to_pmt, with_fields
from .scheduler import PduBlock

_READ = (*MEASURED_FIELDS, "cut_short", "dropped", PIECE, IMAGE_RECIPE)


class nael_classifier(PduBlock):
    """Adds `modulation`, `confidence`, `arn_ran` and `parameters` to each PDU.

    `model` is a model file, by default the shipped one. `device` is `cpu`, `cuda` or another of
    torch's. `mode` says when ARN runs: `adaptive`, `never` or `always`. `sample_rate` is assumed
    for PDUs from stock blocks that do not state theirs.
    """

    def __init__(
        self,
        *,
        model: ModelPath = None,
        device: str = "cpu",
        mode: str = "adaptive",
        sample_rate: float = 1.0,
    ) -> None:
        self._classifier = Classifier(model, device, mode)
        self._recipe_name = str(self._classifier.card.image)
        self._sample_rate = positive("sample_rate", sample_rate)
        warm_up_classifier(self._classifier)
        super().__init__("nael_classifier")
        self.message_port_register_out(PDUS)
        self._status = StatusPort(self)
        self._labelled = 0

    def set_mode(self, mode: str) -> None:
        """Choose when ARN runs."""
        self._classifier.set_mode(mode)

    def set_sample_rate(self, sample_rate: float) -> None:
        """Set the rate assumed for PDUs that do not state theirs."""
        self._sample_rate = positive("sample_rate", sample_rate)

    def counts(self) -> dict[str, int]:
        """What the `status` port gives."""
        stream = self.ledger.counts() if self.ledger else {"labelled": self._labelled}
        return stream | {"malformed": self.malformed}

    def process(self, pdus: list[tuple[Pmt, Pmt, StreamLedger | None]]) -> None:
        read: dict[int, tuple[Burst, Fields] | None] = {}
        for index, (meta, data, _) in enumerate(pdus):
            with self.surviving("PDU"):
                read[index] = self._burst(meta, data)
        labels = iter(self._classifier.label([each[0] for each in read.values() if each]))
        for index, each in read.items():
            meta, data, ledger = pdus[index]
            if each:
                (burst, added), label = each, next(labels)
                meta = with_fields(meta, added | label)
                if "center_frequency" in added | label:
                    data = to_pmt(burst.samples)
                self._labelled += 1
                if ledger:
                    ledger.labelled += 1
            self.message_port_pub(PDUS, pmt.cons(meta, data))
        self._status.report(self.counts())

    def conclude(self) -> None:
        self._status.report(self.counts(), final=True)

    def _burst(self, meta: Pmt, data: Pmt) -> tuple[Burst, Fields] | None:
        """The burst in a PDU, and the fields that it lacked. Nothing for one that was shed."""
        fields = chosen_fields(meta, _READ)
        if fields.get("dropped") is True:
            return None
        samples, recipe = checked_samples(array(data)), self._classifier.card.image
        for name in MEASURED_FIELDS:
            in_range(name, fields.get(name, 0))
        rate = positive("sample_rate", fields.get("sample_rate", self._sample_rate))
        if not all(name in fields for name in MEASURED_FIELDS):
            burst = burst_in_window(samples, rate, recipe).placed_by(fields)
            return burst, dict(burst.fields)
        for name in ("duration", "bandwidth", "input_rate"):
            positive(name, fields[name])
        in_range("lead_in", fields["lead_in"], 0, len(samples) - 1)
        image = lookup(meta, IMAGE)
        if image is None or fields.get(IMAGE_RECIPE) != self._recipe_name:
            return Burst(fields, samples, burst_in_window(samples, rate, recipe).image), {}
        pixels = array(image).astype("float32").reshape(recipe.size, recipe.size)
        in_range("the image's sum", float(pixels.sum()))
        return Burst(fields, samples, pixels), {}
