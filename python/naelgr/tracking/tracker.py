"""Deinterleave pulses as they arrive: into clusters by their PDWs, then into trains by PRI."""

import bisect
import itertools
import math
from collections import OrderedDict
from collections.abc import Iterator
from operator import attrgetter

from ..pdw import Pdw
from .cluster import SETTLED, Cluster, Train
from .library import Library
from .observation import Observation, observe
from .summary import Summary

DEFAULT_TIMEOUT = 60.0  # seconds: longer than a search radar's turn
MOST_CLUSTERS = 2000  # bounds the memory that strays take

_FEW = 3  # pulses: a smaller cluster is taken for strays
_GATE = 9.0  # nats, which chance exceeds for one pulse in 8,000
_MOST_PRIOR = 2  # nats by which a large cluster's gate is wider
_SEARCHED = 7  # frequency errors to each side, which covers the widest gate
_SPLINTER = 0.05  # of a train's pulses: so few, beside it and with no pattern, are its misreadings
_HANDFUL, _HANDFUL_SPLINTER = 8, 3 * _SPLINTER  # so few pulses are suspect beside a shorter train
# The pulses that put each kind of PRI pattern beyond chance.
_TRUE_PATTERN = {"fixed": 7, "staggered": 7, "jittered": 16, None: math.inf}
_by_frequency = attrgetter("filed_under")


class Tracker:
    """Follows the emitters of one source. Time is that of the pulses, not the clock's."""

    def __init__(
        self,
        library: Library | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        min_pulses: int = 3,
        source: str = "",
        ids: Iterator[int] | None = None,
    ) -> None:
        self.library = library or Library([])
        self.timeout = timeout
        self._min_pulses = min_pulses
        self._source, self._ids = source, ids or itertools.count()
        self._sorted: list[Cluster] = []
        self._by_age: OrderedDict[Cluster, None] = OrderedDict()
        self._forgotten: list[Summary] = []
        self._widest = 0.0

    def add(self, pdw: Pdw) -> int:
        """The `emitter_id` of a burst. A stray gets one of its own, which never has a summary."""
        pulse = observe(pdw)
        self._widest = max(self._widest, pulse.bandwidth)
        self._forget(pulse.time)
        cluster = self._nearest(pulse)
        # A small cluster beside a large one may hold no more than its misreadings.
        count = cluster.count if cluster else 0
        threshold = max(2 * count + 1, SETTLED)
        larger = [c for c in self._around(pulse.frequency, pulse.bandwidth) if c.count >= threshold]
        for other in sorted(larger, key=lambda each: each.centroid.unlikeness(pulse)):
            if train := other.adopt(pulse, is_stray=count < _FEW):
                return train.emitter_id
        if cluster is None:
            cluster = Cluster(pulse, self._ids)
            bisect.insort(self._sorted, cluster, key=_by_frequency)
        elif abs(cluster.centroid.frequency - cluster.filed_under) > pulse.frequency_error:
            self._sorted.remove(cluster)
            cluster.filed_under = cluster.centroid.frequency
            bisect.insort(self._sorted, cluster, key=_by_frequency)
        self._by_age[cluster] = None
        self._by_age.move_to_end(cluster)
        return cluster.add(pulse).emitter_id

    def news(self, final: bool = False) -> list[Summary]:
        """Summaries of the emitters that were heard or forgotten since the last call.

        With `final`, every emitter's last summary, after which all are forgotten.
        """
        heard = [
            s for cluster in self._sorted for s in self._summaries(cluster, is_active=not final)
        ]
        news, self._forgotten = self._forgotten + heard, []
        if final:
            self._sorted.clear()
            self._by_age.clear()
        return sorted(news, key=lambda summary: summary["emitter_id"])

    def _around(self, frequency: float, reach: float) -> list[Cluster]:
        first = bisect.bisect_left(self._sorted, frequency - reach, key=_by_frequency)
        return self._sorted[
            first : bisect.bisect(self._sorted, frequency + reach, key=_by_frequency)
        ]

    def _nearest(self, pulse: Observation) -> Cluster | None:
        best, nearest = math.inf, None
        for cluster in self._around(pulse.frequency, _SEARCHED * pulse.frequency_error):
            # A pulse is likelier one more of a long train than the second of a stray.
            distance, prior = cluster.centroid.distance(pulse), math.log(cluster.count)
            if distance - min(prior, _MOST_PRIOR) < _GATE and distance - prior < best:
                best, nearest = distance - prior, cluster
        return nearest

    def _forget(self, now: float) -> None:
        while self._by_age:
            oldest = next(iter(self._by_age))
            if abs(now - oldest.last) <= self.timeout and len(self._by_age) < MOST_CLUSTERS:
                return
            self._forgotten += self._summaries(oldest, is_active=False)
            del self._by_age[oldest]
            self._sorted.remove(oldest)

    def _summaries(self, cluster: Cluster, is_active: bool) -> list[Summary]:
        def is_due(train: Train) -> bool:
            return train.pulses >= self._min_pulses and not (
                is_active and train.reported == train.pulses
            )

        if not any(map(is_due, cluster.trains)):
            return []
        if not is_active or cluster.trains[0].pattern is None:
            cluster.deinterleave()
        summaries = []
        for train in filter(is_due, cluster.trains):
            train.reported = train.pulses
            if not self._is_splinter(cluster, train):
                summary = {"source": self._source, **cluster.summary(train), "active": is_active}
                summaries.append(summary | self.library.identify(summary))
        if is_active:  # a cluster that lives on must not keep every train that it ever had
            cluster.trains = [
                t for t in cluster.trains if cluster.last - t.last <= self.timeout
            ] or cluster.trains
        return summaries

    def _is_splinter(self, cluster: Cluster, train: Train) -> bool:
        if train.pattern and train.pulses >= _TRUE_PATTERN[train.pattern.kind]:
            return False
        threshold = train.pulses / (_SPLINTER if train.pulses > _HANDFUL else _HANDFUL_SPLINTER)
        return any(
            other.pulses > threshold and other.last >= train.first
            for each in self._around(cluster.centroid.frequency, 2 * self._widest)
            if each.centroid.lies_over(cluster.centroid)
            for other in each.trains
        )
