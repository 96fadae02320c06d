"""The block that names communication signals."""

import pmt
from msgspec.structs import replace

from ..imaging.region import Region
from ..imaging.window import checked_samples
from ..networks.model_file import ModelPath
from ..pdw import UNKNOWN, Label
from ..recognition.classifier import Stages
from ..recognition.comms import CommsClassifier, is_unnamed
from ..recognition.warm_up import warm_up_comms
from ..workers.labelling import Labeller
from .labelling import LabellingBlock, Reading
from .pdus import changed, pdw_of, portrait_in
from .pmts import Pmt, array
from .scheduler import Pdu


class scf_classifier(LabellingBlock):
    """Labels PDUs that are bare, `unknown`, unsure, badly fitted or CW. The rest pass untouched.

    `model` is an SCFNet file, by default the shipped one. `device`, `sample_rate` and `workers`
    are as for `nael_classifier`, whose workers it shares.
    """

    def __init__(
        self,
        *,
        model: ModelPath = None,
        device: str = "cpu",
        sample_rate: float = 1.0,
        workers: int | None = None,
    ) -> None:
        classifier = CommsClassifier(model, device)
        labeller = Labeller(classifier, Stages(device=device, scf_model=model), workers)
        warm_up_comms(classifier)
        super().__init__("scf_classifier", labeller, sample_rate)

    def unlabelled(self, reading: Reading) -> Pmt:
        pdu, region, was, _ = reading
        return pmt.cons(changed(pdu.meta, was, region.pdw) if region else pdu.meta, pdu.data)

    def read(self, pdu: Pdu) -> Reading:
        was = pdw = pdw_of(pdu.meta, self._sample_rate)
        if pdw.dropped or not is_unnamed(pdw):
            return Reading(pdu)
        if not pdw.label:  # a bare PDU leaves with a label, and with the rate that was assumed
            was, pdw = replace(pdw, decimation=0), replace(pdw, label=Label(UNKNOWN, 0.5))
        portrait = portrait_in(pdu.meta) if pdw.is_piece else None
        return Reading(pdu, Region(pdw, checked_samples(array(pdu.data)), portrait=portrait), was)
