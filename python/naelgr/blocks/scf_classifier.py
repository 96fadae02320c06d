"""The block that names PSK, QAM and ASK."""

from ..burst import Burst
from ..errors import in_range, positive
from ..fields import PIECE
from ..imaging.window import checked_samples
from ..labels import UNKNOWN
from ..networks.model_file import ModelPath
from ..recognition.classifier import Stages
from ..recognition.comms import CommsClassifier, is_unnamed
from ..recognition.team import Team
from ..recognition.warm_up import warm_up_comms
from .labelling import LabellingBlock, Reading
from .pmts import array, chosen_fields
from .scheduler import Pdu

_NUMBERS = ("lead_in", "duration", "noise_density", "center_frequency")


class scf_classifier(LabellingBlock):
    """Labels PDUs that are bare, `unknown`, unsure, or ASK taken for CW. The rest pass untouched.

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
        team = Team(classifier)
        team.hire(Stages(device=device, scf_model=model), workers)
        warm_up_comms(classifier)
        super().__init__("scf_classifier", team, sample_rate)

    def read(self, pdu: Pdu) -> Reading:
        known = chosen_fields(pdu.meta, ("modulation", "confidence", "dropped"))
        if known.get("dropped") or not is_unnamed(known):
            return Reading(pdu, None, {})
        fields = known | chosen_fields(pdu.meta, (*_NUMBERS, "sample_rate", PIECE))
        for name in _NUMBERS:
            in_range(name, fields.get(name, 0))
        rate = positive("sample_rate", fields.setdefault("sample_rate", self._sample_rate))
        blank = {"modulation": UNKNOWN, "confidence": 0.5, "parameters": {}, "sample_rate": rate}
        burst = Burst(fields, checked_samples(array(pdu.data)))
        return Reading(pdu, burst, {} if "modulation" in known else blank)
