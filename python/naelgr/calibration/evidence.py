"""Fit the weight of a waveform's evidence, and each label's correction to it."""

import numpy as np
import scipy.optimize
import scipy.special
from numpy.random import Generator

from ..families.registry import registry
from ..fitting.frame import Frame
from ..imaging.image import ImageRecipe
from ..imaging.window import region_in_window
from ..pdw import Stream
from ..recognition.evidence import FIT_WEIGHT, best_of_each, fit_labels
from ..recognition.sharpening import baseband_of
from ..simulation.protocols import cued_window
from ..simulation.pulses import paper_pulse

_PULSES = 3000
_SNR_DB = -20, -12  # where labels are confused, and the corrections matter
_FARTHEST = 25.0  # nats behind the leader: a search that lost its pulse says nothing of the odds


def fit(rng: Generator, effort: float = 1.0) -> list[tuple[str, float, float]]:
    """A multinomial logistic regression of the true label on each label's evidence."""
    radar = registry().radar
    labels = list(radar)
    truth = np.arange(max(round(effort * _PULSES), len(labels))) % len(labels)
    evidence = np.array([_evidence(labels[index], labels, rng) for index in truth])
    evidence = np.maximum(evidence - evidence.max(axis=1, keepdims=True), -_FARTHEST)
    found = evidence[np.arange(len(truth)), truth] > -_FARTHEST

    def loss(values: np.ndarray) -> float:  # type: ignore[type-arg]
        odds = scipy.special.log_softmax(values[0] * (evidence[found] + values[1:]), axis=1)
        return float(-odds[np.arange(len(odds)), truth[found]].sum() + (values[1:] ** 2).sum() / 8)

    weight, *corrections = scipy.optimize.minimize(loss, np.r_[1.0, np.zeros(len(labels))]).x
    return [
        ("recognition.evidence.FIT_WEIGHT", FIT_WEIGHT, weight),
        *(
            (f"{family.__name__}.corrections[{label}]", family.corrections.get(label, 0.0), value)
            for (label, family), value in zip(radar.items(), corrections, strict=True)
        ),
    ]


def _evidence(sent: str, labels: list[str], rng: Generator) -> list[float]:
    window = cued_window(paper_pulse(sent, rng), rng, rng.uniform(*_SNR_DB))
    frame = Frame(baseband_of(region_in_window(window, Stream(), ImageRecipe(), 0.0)))
    fits = best_of_each(fit_labels(frame, labels))
    return [fits[label].match.evidence if label in fits else -np.inf for label in labels]
