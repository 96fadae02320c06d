"""Figures with their intervals, and the tests that compare classifiers and gates."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.stats
from numpy.typing import ArrayLike, NDArray

from ..dsp import Floats

Flags = NDArray[np.bool_]

_CALIBRATION_BINS = 10
_RESAMPLES = 500


class Share(NamedTuple):
    """A proportion with its 95% interval."""

    value: float
    low: float
    high: float
    trials: int

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.low:.1%} to {self.high:.1%})" if self.trials else "none"


class Estimate(NamedTuple):
    """Any other figure with its 95% interval. `style` is the format of its numbers."""

    value: float
    low: float
    high: float
    trials: int
    style: str = ".3g"

    def __str__(self) -> str:
        value, low, high = (format(n, self.style) for n in (self.value, self.low, self.high))
        return f"{value} ({low} to {high})" if self.trials else "none"


_NO_ESTIMATE = Estimate(0.0, 0.0, 0.0, 0)


def share(outcomes: ArrayLike) -> Share:
    """The share of true outcomes, with Wilson's interval."""
    flags = np.asarray(outcomes, bool)
    if not flags.size:
        return Share(0.0, 0.0, 1.0, 0)
    interval = scipy.stats.binomtest(int(flags.sum()), flags.size).proportion_ci(method="wilson")
    return Share(float(flags.mean()), float(interval.low), float(interval.high), flags.size)


def rate(events: int, trials: int, per: float = 1.0, style: str = ".1%") -> Estimate:
    """Events in `per` trials, where one trial can have many, with Poisson's exact interval."""
    if not trials:
        return _NO_ESTIMATE
    low = scipy.stats.gamma.ppf(0.025, events) if events else 0.0
    counts = events, low, scipy.stats.gamma.ppf(0.975, events + 1)
    value, low, high = (float(count * per / trials) for count in counts)
    return Estimate(value, low, high, trials, style)


def bootstrapped(statistic: Callable[[Floats], Any], values: ArrayLike) -> Estimate:
    """A statistic of the values, with its percentile interval."""
    sample, rng = np.asarray(values, float), np.random.default_rng(0)
    if not len(sample):
        return _NO_ESTIMATE
    draws = [statistic(rng.choice(sample, len(sample))) for _ in range(_RESAMPLES)]
    low, high = np.percentile(draws, [2.5, 97.5])
    return Estimate(float(statistic(sample)), float(low), float(high), len(sample))


def rms(errors: Floats) -> float:
    """The root of the mean square."""
    return float(np.sqrt(np.mean(errors**2)))


def v_measure(classes: ArrayLike, clusters: ArrayLike) -> float:
    """The harmonic mean of homogeneity and completeness; 1 where the two partitions agree."""

    def entropy(*labels: ArrayLike) -> float:
        counts = np.unique(np.column_stack(labels), axis=0, return_counts=True)[1]
        return float(scipy.stats.entropy(counts))

    apart = entropy(classes) + entropy(clusters)
    return 2 * (1 - entropy(classes, clusters) / apart) if apart else 1.0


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
