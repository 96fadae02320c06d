"""Tell an emitter from strays that fell together by chance, and from another's misreadings."""

import functools
import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy.special import gammainc

from ..dsp import Floats
from .cluster import Cluster
from .pri import PriPattern
from .train import Train

_SURE = 20.0  # nats of its PRI pattern, which no crowd gives by chance
_MARGIN = 2.0  # nats, beyond the logarithm of the number of clusters that had the chance
# A gate's area, in the product of its standard errors, and the band of those around it.
_GATE_AREA = 18 * math.pi
_NEAR_IN_SPREADS, _NEAR_IN_LOG_DURATION = 40, 0.7
_UNEVEN = 3.0  # strays may be so much denser at one place than on average around it

_SPLINTER = 0.05  # of a train's pulses: so few, beside it and with no pattern, are its misreadings
_HANDFUL, _HANDFUL_SPLINTER = 8, 3 * _SPLINTER  # so few pulses are suspect beside a shorter train
# A misreading is centred within this many of its own bandwidths, or about within the true band.
_MISREAD_REACH, _BAND_REACH = 2, 0.6
# The pulses that put each kind of PRI pattern beyond a busier train's misreadings.
_TRUE_PATTERN, _TRUE_JITTER = 7, 16


class _Channels(NamedTuple):
    """A column for each thing that is known of every channel."""

    frequencies: Floats
    log_durations: Floats
    bandwidths: Floats
    firsts: Floats
    lasts: Floats
    strays: Floats  # its pulses, unless a PRI pattern explains them
    busiest: Floats  # the pulses of its cluster's largest train
    clusters: Floats  # their identities


class Crowd:
    """All that a tracker holds at one moment."""

    def __init__(self, clusters: Collection[Cluster]) -> None:
        self._clusters = clusters

    @functools.cached_property
    def _all(self) -> _Channels:
        rows = [
            (
                channel.frequency.mean,
                cluster.centroid.log_duration.mean,
                cluster.centroid.bandwidth,
                cluster.first,
                cluster.last,
                channel.count * (not any(_is_sure(train.pattern) for train in cluster.trains)),
                max((train.pulses for train in cluster.trains), default=0),
                id(cluster),
            )
            for cluster in self._clusters
            for channel in cluster.channels
        ]
        return _Channels(*np.array(rows).T.copy())

    def is_emitter(self, cluster: Cluster, train: Train, pattern: PriPattern | None) -> bool:
        """Whether its rhythm, or else its numbers, set a train apart from all around it."""
        kind = pattern.kind if pattern else None
        is_true = kind and train.pulses >= (_TRUE_JITTER if kind == "jittered" else _TRUE_PATTERN)
        if is_true and _is_sure(pattern):
            return True
        if not is_true and self._is_splinter(cluster, train):
            return False
        rhythm = max(pattern.evidence, 0.0) if pattern else 0.0
        threshold = math.log(len(self._clusters)) + _MARGIN
        return rhythm + self._evidence_of_numbers(cluster, train) > threshold

    def _evidence_of_numbers(self, cluster: Cluster, train: Train) -> float:
        """Nats against the strays around it having put so many pulses into its gates."""
        channel = max(cluster.channels, key=lambda each: each.count)
        width, reach = cluster.centroid.log_duration, _NEAR_IN_SPREADS * channel.spread
        is_near = np.abs(self._all.frequencies - channel.frequency.mean) < reach
        is_near &= np.abs(self._all.log_durations - width.mean) < _NEAR_IN_LOG_DURATION
        is_near &= self._all.clusters != id(cluster)
        # Only what was heard in its time counts, and another emitter for no more than itself.
        margin = train.last - train.first
        is_near &= (self._all.lasts >= train.first - margin) & (
            self._all.firsts <= train.last + margin
        )
        strays = np.minimum(self._all.strays[is_near], train.pulses).sum()
        if not strays:
            return math.inf
        errors = math.sqrt(width.variance * channel.frequency.variance)
        gates = _GATE_AREA * len(cluster.channels) * errors
        expected = _UNEVEN * strays * gates / (4 * reach * _NEAR_IN_LOG_DURATION)
        return -math.log(max(gammainc(max(train.pulses - 1, 1), expected), 1e-300))

    def _is_splinter(self, cluster: Cluster, train: Train) -> bool:
        threshold = train.pulses / (_SPLINTER if train.pulses > _HANDFUL else _HANDFUL_SPLINTER)
        busier = np.flatnonzero((self._all.busiest > threshold) & (self._all.lasts >= train.first))
        reach = np.maximum(
            _MISREAD_REACH * cluster.centroid.bandwidth, _BAND_REACH * self._all.bandwidths[busier]
        )
        frequency = cluster.channels[0].frequency.mean
        return bool(np.any(np.abs(self._all.frequencies[busier] - frequency) < reach))


def _is_sure(pattern: PriPattern | None) -> bool:
    return pattern is not None and pattern.evidence > _SURE
