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
_GATE = 3.8  # standard errors to each side, of a box as large as a cluster's gate
_NEAR_IN_SPREADS, _NEAR_IN_LOG_DURATION = 40, 0.7  # ten gates to each side
_A_CROWD = 4  # clusters of one width; fewer may be emitters of one type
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
        width, others = cluster.centroid.log_duration, self._all
        # Only what was heard in its time counts, and another emitter for no more than itself.
        reach, margin = _NEAR_IN_SPREADS * channel.spread, train.last - train.first
        near = np.flatnonzero(np.abs(others.frequencies - channel.frequency.mean) < reach)
        near = near[(others.clusters[near] != id(cluster)) & (others.strays[near] > 0)]
        near = near[others.lasts[near] >= train.first - margin]
        near = near[others.firsts[near] <= train.last + margin]
        longer = np.abs(others.log_durations[near] - width.mean)
        gate = _GATE * math.sqrt(width.variance)
        in_band = len(cluster.channels) * _GATE * math.sqrt(channel.frequency.variance) / reach
        expected = 0.0
        # Strays may be of every width, or all of one.
        for log_reach, fewest in ((_NEAR_IN_LOG_DURATION, 1), (gate, _A_CROWD)):
            if len(strays := others.strays[near[longer < log_reach]]) >= fewest:
                count = np.minimum(strays, train.pulses).sum()
                expected = max(expected, _UNEVEN * count * in_band * gate / log_reach)
        chance = gammainc(max(train.pulses - 1, 1), expected)
        return -math.log(chance) if chance else math.inf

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
