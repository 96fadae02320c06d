"""NAEL's decision: accept PRN's answer, or run ARN."""

from collections.abc import Sequence
from typing import NamedTuple

from ..burst import Burst, Fields
from ..dsp import Floats, softmax
from ..errors import one_of
from ..networks.model_file import SHIPPED_SCFNET, ModelPath, model_path, read_card
from ..networks.runtime import Opinion, open_runtime
from .comms import CommsClassifier, is_unnamed
from .evidence import weigh
from .measurements import baseband_of, fitted_fields

MODES = ("adaptive", "never", "always")
LEAST_TRUST = 0.97  # of NAN: a wrong label costs more than the deep branch does


class Classifier:
    """Labels imaged bursts. `comms`, if given, takes those that are not radar."""

    def __init__(
        self,
        model: ModelPath = None,
        device: str = "cpu",
        mode: str = "adaptive",
        comms: CommsClassifier | None = None,
    ):
        self.card = read_card(model)
        self.set_mode(mode)
        self.runtime = open_runtime(model, device)
        self.comms = comms

    def set_mode(self, mode: str) -> None:
        """Choose when ARN runs: when NAN says so (`adaptive`), `never` or `always`."""
        self.mode = one_of("mode", mode, MODES)

    def label(self, bursts: Sequence[Burst]) -> list[Fields]:
        """The fields that name each burst."""
        opinions = self.runtime.propose([b.image for b in bursts if b.image is not None])
        doubted = [n for n, opinion in enumerate(opinions) if self.distrusts(opinion)]
        refined = dict(
            zip(doubted, self.runtime.refine([opinions[n] for n in doubted]), strict=True)
        )
        return [
            self.with_comms(burst, self.decide(burst, opinion, refined.get(n)))
            for n, (burst, opinion) in enumerate(zip(bursts, opinions, strict=True))
        ]

    def with_comms(self, burst: Burst, label: Fields) -> Fields:
        """The radar stage's label, or the next stage's where it has a better one."""
        if not (self.comms and is_unnamed(label)):
            return label
        return label | self.comms.label([burst.labelled(label)])[0]

    def distrusts(self, opinion: Opinion) -> bool:
        """Whether ARN is to run."""
        return self.mode == "always" or (self.mode == "adaptive" and opinion.trust < LEAST_TRUST)

    def shares(self, opinion: Opinion, arn_scores: Floats | None) -> dict[str, float]:
        """The networks' probability for each class."""
        scores = opinion.scores if arn_scores is None else (opinion.scores + arn_scores) / 2
        return dict(zip(self.card.classes, softmax(scores).tolist(), strict=True))

    def decide(self, burst: Burst, opinion: Opinion, arn_scores: Floats | None) -> Fields:
        """Fit waveforms to the burst: PRN's class and its twins, or all that ARN leaves open."""
        baseband = baseband_of(burst)
        verdict = weigh(baseband, self.shares(opinion, arn_scores), trusted=arn_scores is None)
        return {
            "modulation": verdict.label,
            "confidence": verdict.confidence,
            "arn_ran": arn_scores is not None,
            **fitted_fields(burst, baseband, verdict),
        }


class Stages(NamedTuple):
    """A classifier's settings, which can travel to another process."""

    model: ModelPath = None
    device: str = "cpu"
    mode: str = "adaptive"
    scf_model: ModelPath = None
    radar_only: bool = False

    def classifier(self) -> Classifier:
        """For radar and, unless `radar_only`, for communication signals."""
        comms = None if self.radar_only else CommsClassifier(self.scf_model, self.device)
        return Classifier(self.model, self.device, self.mode, comms)

    def portable(self) -> "Stages":
        """For a process with a working folder of its own."""
        model, scf_model = (m and model_path(m).absolute() for m in (self.model, self.scf_model))
        return self._replace(model=model, scf_model=scf_model)

    def version(self) -> tuple[int, ...]:
        """Changes when a model file does."""
        files = model_path(self.model), model_path(self.scf_model, SHIPPED_SCFNET)
        return tuple(file.stat().st_mtime_ns for file in files if file.exists())
