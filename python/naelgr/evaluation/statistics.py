"""Shares with their intervals, and the tests that compare classifiers and gates."""

from typing import Any, NamedTuple

import numpy as np
import scipy.stats
from numpy.typing import ArrayLike, NDArray

from ..dsp import Floats

Flags = NDArray[np.bool_]

_CALIBRATION_BINS = 10


class Share(NamedTuple):
    """A proportion with its 95% interval."""

    value: float
    low: float
    high: float
    trials: int

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.low:.1%} to {self.high:.1%})" if self.trials else "none"


def share(outcomes: ArrayLike) -> Share:
    """The share of true outcomes, with Wilson's interval."""
    flags = np.asarray(outcomes, bool)
    if not flags.size:
        return Share(0.0, 0.0, 1.0, 0)
    interval = scipy.stats.binomtest(int(flags.sum()), flags.size).proportion_ci(method="wilson")
    return Share(float(flags.mean()), float(interval.low), float(interval.high), flags.size)


def paired_p_value(one: Flags, other: Flags) -> float:
    """McNemar's exact test that two classifiers are equally often right on the same trials."""
    disagreements = int((one != other).sum())
    if not disagreements:
        return 1.0
    return float(scipy.stats.binomtest(int((one & ~other).sum()), disagreements).pvalue)


def area_under_roc(scores: Floats, positive: Flags) -> Share:
    """The chance that a positive outscores a negative, with DeLong's interval."""
    hits, misses = scores[positive], scores[~positive]
    if min(len(hits), len(misses)) < 2:
        return Share(0.5, 0.0, 1.0, 0)
    ranks = scipy.stats.rankdata(scores)
    beaten = (ranks[positive] - scipy.stats.rankdata(hits)) / len(misses)
    beating = (ranks[~positive] - scipy.stats.rankdata(misses)) / len(hits)
    area = float(beaten.mean())
    margin = 1.96 * float(np.sqrt(beaten.var() / len(hits) + beating.var() / len(misses)))
    return Share(area, max(area - margin, 0.0), min(area + margin, 1.0), len(scores))


def calibration(confidence: Floats, right: Flags) -> list[tuple[float, Share]]:
    """For each tenth of confidence that occurs: its mean, and the share of right answers."""
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return [(float(confidence[bins == n].mean()), share(right[bins == n])) for n in np.unique(bins)]


def calibration_error(confidence: Floats, right: Flags) -> float:
    """The expected calibration error."""
    gaps = (abs(mean - got.value) * got.trials for mean, got in calibration(confidence, right))
    return sum(gaps) / len(right)


def confusion(truth: NDArray[Any], answers: NDArray[Any]) -> dict[str, dict[str, int]]:
    """For each true label, how often each answer was given."""
    return {
        str(label): {
            str(a): int(n)
            for a, n in zip(*np.unique(answers[truth == label], return_counts=True), strict=True)
        }
        for label in dict.fromkeys(truth.tolist())
    }
