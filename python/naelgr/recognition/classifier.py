"""NAEL's decision: accept PRN's answer, or run ARN."""

import functools
from collections.abc import Sequence

import numpy as np

from ..burst import Burst, Fields
from ..dsp import Floats
from ..errors import one_of
from ..networks.model_file import ModelPath, model_path, read_card
from ..networks.runtime import Opinion, Runtime, open_runtime
from .evidence import weigh
from .measurements import fitted_fields, sighting_of

MODES = ("adaptive", "never", "always")
LEAST_TRUST = 0.97  # of NAN: a wrong label costs more than the deep branch does


def softmax(scores: Floats) -> Floats:
    """Probabilities from log odds."""
    shares: Floats = np.exp(scores - scores.max())
    return shares / float(shares.sum())


@functools.lru_cache(maxsize=4)
def _shared_runtime(model: ModelPath, _modified: int, device: str) -> Runtime:
    return open_runtime(model, device)


class Classifier:
    """Labels imaged bursts."""

    def __init__(self, model: ModelPath = None, device: str = "cpu", mode: str = "adaptive"):
        self.card = read_card(model)
        self.set_mode(mode)
        file = model_path(model).resolve()
        self.runtime = _shared_runtime(file, file.stat().st_mtime_ns, device)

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
            self.decide(burst, opinion, refined.get(n))
            for n, (burst, opinion) in enumerate(zip(bursts, opinions, strict=True))
        ]

    def distrusts(self, opinion: Opinion) -> bool:
        """Whether ARN is to run."""
        return self.mode == "always" or (self.mode == "adaptive" and opinion.trust < LEAST_TRUST)

    def shares(self, opinion: Opinion, arn_scores: Floats | None) -> dict[str, float]:
        """The networks' probability for each class."""
        scores = opinion.scores if arn_scores is None else (opinion.scores + arn_scores) / 2
        return dict(zip(self.card.classes, softmax(scores).tolist(), strict=True))

    def decide(self, burst: Burst, opinion: Opinion, arn_scores: Floats | None) -> Fields:
        """Fit waveforms to the burst: PRN's class and its twins, or all that ARN leaves open."""
        sighting = sighting_of(burst)
        verdict = weigh(sighting, self.shares(opinion, arn_scores), trusted=arn_scores is None)
        return {
            "modulation": verdict.label,
            "confidence": verdict.confidence,
            "arn_ran": arn_scores is not None,
            **fitted_fields(burst, sighting, verdict),
        }
