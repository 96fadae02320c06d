"""Take each cued pulse down every branch of the ensemble, so that any gate can be scored."""

import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..families.waveform import Waveform
from ..imaging.window import region_in_window
from ..pdw import Label, Stream
from ..recognition.classifier import Classifier
from .trials import Trial

Table = dict[str, NDArray[Any]]  # columns, with a row for each pulse
Result = TypeVar("Result")

_TOLERANCE = 0.02


def run_branches(classifier: Classifier, trials: Iterable[tuple[float, Trial]]) -> Table:
    """The answers and times of PRN and ARN, each with and without the fit, on trials by SNR."""
    rows = [_branches(classifier, trial) | {"snr_db": snr_db} for snr_db, trial in trials]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _timed(step: Callable[[], Result]) -> tuple[Result, float]:
    began = time.perf_counter()
    return step(), 1e3 * (time.perf_counter() - began)


def _branches(classifier: Classifier, trial: Trial) -> dict[str, Any]:
    recipe, runtime = classifier.card.image, classifier.runtime
    region, image_ms = _timed(
        lambda: region_in_window(trial.window, Stream(), recipe, trial.offset)
    )
    assert region.image is not None and trial.pulse is not None
    images = [region.image]
    (opinion,), prn_ms = _timed(lambda: runtime.propose(images))
    (arn_scores,), arn_ms = _timed(lambda: runtime.refine([opinion]))
    quick, quick_fit_ms = _timed(lambda: classifier.decide(region, opinion, None).pdw)
    deep, deep_fit_ms = _timed(lambda: classifier.decide(region, opinion, arn_scores).pdw)
    prn, arn = classifier.shares(opinion, None), classifier.shares(opinion, arn_scores)
    arn_ran = classifier.distrusts(opinion)
    answer = classifier.with_comms(region, deep if arn_ran else quick)[0].label
    assert answer is not None
    return {
        "truth": trial.pulse.label,
        "answer": answer.modulation,
        "confidence": answer.confidence,
        "arn_ran": arn_ran,
        "parameters_right": parameters_right(trial.pulse, answer),
        "trust": opinion.trust,
        "prn_confidence": max(prn.values()),
        "gradient_map": opinion.gradient_map,
        "quick": max(prn, key=prn.__getitem__),
        "deep": max(arn, key=arn.__getitem__),
        "quick_fit": quick.modulation,
        "deep_fit": deep.modulation,
        "quick_ms": image_ms + prn_ms,
        "deep_ms": image_ms + prn_ms + arn_ms,
        "quick_fit_ms": image_ms + prn_ms + quick_fit_ms,
        "deep_fit_ms": image_ms + prn_ms + arn_ms + deep_fit_ms,
    }


def parameters_right(pulse: Waveform, answer: Label) -> bool:
    """Whether the label and every count are right, and every rate within 2%."""
    for name, value in pulse.parameters.items():
        given = answer.parameters.get(name)
        if pulse.units[name].per_second:
            if given is None or abs(given / value - 1) > _TOLERANCE:
                return False
        elif given != value:
            return False
    return answer.modulation == pulse.label
