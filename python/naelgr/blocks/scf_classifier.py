"""The block that names PSK, QAM and ASK."""

from collections.abc import Iterator

import pmt

from ..burst import Burst, Fields
from ..errors import in_range, positive
from ..fields import PIECE
from ..imaging.window import checked_samples
from ..labels import UNKNOWN
from ..networks.model_file import ModelPath
from ..recognition.comms import CommsClassifier, is_unnamed
from ..recognition.warm_up import warm_up_comms
from .ledger import PDUS
from .pmts import Pmt, array, chosen_fields, to_pmt, with_fields
from .scheduler import Pdu, PduBlock

_NUMBERS = ("lead_in", "duration", "noise_density", "center_frequency")


class scf_classifier(PduBlock):
    """Labels PDUs that are bare, `unknown`, unsure, or ASK taken for CW. The rest pass untouched.

    `model` is an SCFNet file, by default the shipped one. `device` is `cpu`, `cuda` or another of
    torch's. `sample_rate` is assumed for PDUs from stock blocks that do not state theirs.
    """

    def __init__(
        self, *, model: ModelPath = None, device: str = "cpu", sample_rate: float = 1.0
    ) -> None:
        self._classifier = CommsClassifier(model, device)
        self._sample_rate = positive("sample_rate", sample_rate)
        warm_up_comms(self._classifier)
        super().__init__("scf_classifier")
        self.message_port_register_out(PDUS)

    def set_sample_rate(self, sample_rate: float) -> None:
        """Set the rate assumed for PDUs that do not state theirs."""
        self._sample_rate = positive("sample_rate", sample_rate)

    def process(self, pdus: Iterator[Pdu]) -> None:
        for meta, data, _ in pdus:
            with self.surviving("PDU"):
                fields = chosen_fields(meta, ("modulation", "confidence", "dropped"))
                if is_unnamed(fields) and not fields.get("dropped"):
                    meta, data = self._labelled(meta, data, fields)
                self.message_port_pub(PDUS, pmt.cons(meta, data))

    def _labelled(self, meta: Pmt, data: Pmt, known: Fields) -> tuple[Pmt, Pmt]:
        fields = known | chosen_fields(meta, (*_NUMBERS, "sample_rate", PIECE))
        for name in _NUMBERS:
            in_range(name, fields.get(name, 0))
        rate = positive("sample_rate", fields.setdefault("sample_rate", self._sample_rate))
        burst = Burst(fields, checked_samples(array(data)))
        label = self._classifier.label(burst)
        blank: Fields = {"modulation": UNKNOWN, "confidence": 0.5, "parameters": {}}
        if "modulation" not in known:
            label = blank | {"sample_rate": rate} | label
        if "center_frequency" in label:
            data = to_pmt(burst.labelled(label).samples)
        return with_fields(meta, label), data
