"""Deinterleave pulses as they arrive: into clusters by their PDWs, then into trains by PRI."""

import functools
import itertools
import logging
import math
from collections.abc import Iterator

import numpy as np

from ..pdw import Pdw
from .agility import HopFinder
from .centroid import OUTLIER
from .cluster import SETTLED, Channel, Cluster
from .continuous import ContinuousEmitters
from .crowd import Crowd
from .deinterleaving import deinterleave
from .index import ChannelIndex
from .library import Library
from .observation import DURATION_SPREAD, Clock, Observation, observe
from .summary import Summary
from .train import Train

DEFAULT_TIMEOUT = 60.0  # seconds: longer than a search radar's turn
MOST_CHANNELS = 20_000  # bounds the memory. An emitter takes one a frequency, and so does a stray

_log = logging.getLogger("naelgr")
_FEW = 3  # pulses: a smaller cluster or channel is taken for strays
_UNCONTESTED = 64  # pulses: a cluster that has grown so far is no other's misreadings
_GATE = 9.0  # nats, which chance exceeds for one pulse in 8,000
_MOST_PRIOR = 2  # nats by which a large cluster's gate is wider
_OUT_OF_STEP = 6.0  # nats, for an outlier that comes when none is due
_SEARCHED = 7  # standard errors to each side, which covers the widest gate
_STEP = 4  # standard errors: a smaller step in frequency is no new emitter
_MOST_ALIKE, _MOST_CHANNELS_ALIKE = 16, 512  # among more clusters, one is always due by chance
_REFILING = 16  # pulses, in which a long-known channel cannot drift far
_SWEEPS = 16  # in a timeout, for the silent
_EVICTED = 0.1  # of the clusters at once, since choosing them takes a look at all


class Tracker:
    """Follows the emitters of one source. Time is that of the pulses, not the clock's.

    `crowded_out` counts the clusters, strays among them, that were forgotten for want of room.
    """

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
        self.crowded_out = 0
        self._min_pulses = min_pulses
        self._source, self._ids = source, ids or itertools.count()
        self._news: list[Summary] = []
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._clock, self._hops = Clock(), HopFinder()
        self._continuous = ContinuousEmitters(self._ids)
        self._clusters: dict[Cluster, None] = {}
        self._channels, self._settled = ChannelIndex(), ChannelIndex()
        self._published: dict[Train, Summary] = {}  # of those that are still active
        self._now = self._swept = 0.0

    def add(self, pdw: Pdw) -> int:
        """The `emitter_id` of a burst. A stray gets one of its own, which never has a summary."""
        if pdw.is_piece:
            time = self._clock.time_of(pdw)
            self._now = time + pdw.duration
            return self._continuous.add(pdw, time)
        pulse = observe(pdw, self._clock)
        self._now = pulse.time
        if abs(pulse.time - self._swept) > self.timeout / _SWEEPS:
            self._forget_the_silent()
        if len(self._channels) >= MOST_CHANNELS:
            self._make_room()
        channel = self._nearest(pulse)
        count = channel.cluster.count if channel else 0
        if count < _UNCONTESTED:
            # A small cluster beside a large one may hold no more than its misreadings.
            for other in self._larger(pulse, max(2 * count + 1, SETTLED)):
                cluster = other.cluster
                if cluster.is_due(pulse.time) and cluster.is_distorted(pulse, other):
                    return self._take(pulse, other).emitter_id
                if train := cluster.adopt(pulse, other, is_stray=count < _FEW):
                    return train.emitter_id
                if channel and count >= _FEW and _has_stepped(other, channel, pulse):
                    self._join([other, channel])
                    break
        if channel is None or channel.count < _FEW:
            channel = self._by_timing(pulse, channel)
        return self._take(pulse, channel).emitter_id

    def news(self, final: bool = False) -> list[Summary]:
        """Summaries of the emitters that were heard or forgotten since the last call.

        With `final`, every emitter's last summary, after which all are forgotten.
        """
        self._forget_the_silent()
        due = [
            cluster
            for cluster in self._clusters
            if cluster.count >= self._min_pulses and (final or cluster.has_news)
        ]
        for cluster in due:
            cluster.has_news = False
            if final or cluster.count < _UNCONTESTED:
                cluster.refresh()
        trains = [(c, t) for c in due for t in c.trains if final or t.pulses != t.judged_at]
        self._report(trains, is_active=not final)
        for train in [each for each in self._published if not each.pulses]:  # merged into another
            self._news.append(self._published.pop(train) | {"active": False})
        silent_before = math.inf if final else self._now - self.timeout
        for each in self._continuous.news(self._clock.epoch, silent_before):
            summary = {"source": self._source, **each}
            self._news.append(summary | self.library.identify(summary))
        news, self._news = self._news, []
        if final:
            self._start_afresh()
        return sorted(news, key=lambda summary: summary["emitter_id"])

    def _nearest(self, pulse: Observation) -> Channel | None:
        best, nearest = math.inf, None
        for channel in self._channels.around(
            pulse.frequency,
            _SEARCHED * (pulse.frequency_error + pulse.frequency_spread),
            pulse.log_duration,
            _SEARCHED * (pulse.duration_error + DURATION_SPREAD),
        ):
            distance = channel.frequency.misfit(pulse.frequency, pulse.frequency_error)
            if distance < _GATE + _MOST_PRIOR:
                # A pulse is likelier one more of a long train than the second of a stray.
                distance += channel.cluster.centroid.distance(pulse)
                if distance > OUTLIER and not channel.cluster.could_send(pulse.time):
                    distance += _OUT_OF_STEP
                prior = math.log(channel.count)
                if distance - min(prior, _MOST_PRIOR) < _GATE and distance - prior < best:
                    best, nearest = distance - prior, channel
        return nearest

    def _larger(self, pulse: Observation, count: int) -> list[Channel]:
        """Channels in the pulse's band, of clusters with so many pulses, the likest first."""

        def unlikeness(channel: Channel) -> float:
            """Rough, since a misshapen pulse's errors mean little."""
            off = abs(pulse.frequency - channel.frequency.mean) / (pulse.bandwidth or 1.0)
            return off + abs(1 - pulse.duration / channel.cluster.centroid.duration)

        around = self._settled.around(pulse.frequency, pulse.bandwidth, pulse.log_duration)
        return sorted((each for each in around if each.cluster.count >= count), key=unlikeness)

    def _by_timing(self, pulse: Observation, nearest: Channel | None) -> Channel:
        """For a pulse on a frequency that has yet to prove itself: it may be a hop."""
        if nearest and len(nearest.cluster.channels) > 1:
            if nearest.cluster.could_send(pulse.time):
                return nearest
            nearest.cluster.channels.remove(nearest)
            self._unfile([nearest])
            nearest = None
        reach = _STEP * (pulse.duration_error + DURATION_SPREAD)
        around = self._settled.around(0.0, math.inf, pulse.log_duration, reach)
        if len(around) <= _MOST_CHANNELS_ALIKE:
            clusters = dict.fromkeys(each.cluster for each in around)
            alike = [each for each in clusters if each.centroid.is_like(pulse)]
            for cluster in alike if len(alike) <= _MOST_ALIKE else ():
                if cluster.is_due_next(pulse.time):
                    return Channel(cluster, pulse)
        if nearest is None:
            nearest = Channel(Cluster(pulse, self._ids), pulse)
            self._clusters[nearest.cluster] = None
        return nearest

    def _take(self, pulse: Observation, channel: Channel) -> Train:
        train = channel.cluster.add(pulse, channel)
        if channel.count < _UNCONTESTED or not channel.count % _REFILING:
            self._file(channel)
        for channels in self._hops.add(pulse, channel, train.pattern):
            self._join(channels)
            train = channel.cluster.train_of(pulse.time) or train
        return train

    def _join(self, channels: list[Channel]) -> None:
        clusters = dict.fromkeys(channel.cluster for channel in channels)
        host, *others = sorted(clusters, key=lambda cluster: -cluster.count)
        host.absorb(others)
        for other in others:
            del self._clusters[other]
        for channel in host.channels:
            self._file(channel)

    def _file(self, channel: Channel) -> None:
        self._channels.file(channel)
        if channel.cluster.count >= SETTLED or len(channel.cluster.channels) > 1:
            self._settled.file(channel)

    def _unfile(self, channels: list[Channel]) -> None:
        for channel in channels:
            self._channels.discard(channel)
            self._settled.discard(channel)

    def _forget_the_silent(self) -> None:
        def silent() -> list[tuple[Cluster, Train]]:
            return [
                (cluster, train)
                for cluster in self._clusters
                for train in cluster.trains
                if abs(self._now - train.last) > self.timeout
            ]

        self._swept = self._now
        if trains := silent():
            for cluster, _ in trains:
                if cluster.count >= self._min_pulses:
                    cluster.refresh()
            self._forget(silent())

    def _make_room(self) -> None:
        """The smallest go first, and of those the longest silent."""
        clusters = sorted(self._clusters, key=lambda each: (min(each.count, SETTLED), each.last))
        evicted = clusters[: math.ceil(_EVICTED * len(clusters))]
        if not self.crowded_out:
            _log.warning(
                "the tracker is full, with %s emitters, channels and strays; "
                "it is forgetting those with the fewest pulses",
                f"{MOST_CHANNELS:,}",
            )
        self.crowded_out += len(evicted)
        for cluster in evicted:
            if cluster.count >= self._min_pulses:
                cluster.refresh()
        self._forget([(cluster, train) for cluster in evicted for train in cluster.trains])

    def _forget(self, trains: list[tuple[Cluster, Train]]) -> None:
        self._report(trains, is_active=False)
        for cluster, train in trains:
            cluster.drop(train)
            if not cluster.trains:
                self._unfile(cluster.channels)
                del self._clusters[cluster]

    def _report(self, trains: list[tuple[Cluster, Train]], is_active: bool) -> None:
        crowd = Crowd(self._clusters)
        for cluster, train in trains:
            train.judged_at = train.pulses
            if train.pulses < self._min_pulses and train not in self._published:
                continue
            pattern = cluster.pattern_of(train)
            # One that has been published is followed to its end, and not left active.
            if train in self._published or crowd.is_emitter(cluster, train, pattern):
                summary = {"source": self._source, **cluster.summary(train, pattern, self._clock)}
                summary["active"] = is_active
                self._published[train] = summary | self.library.identify(summary)
                self._news.append(self._published[train])
                if not is_active:
                    del self._published[train]


def _has_stepped(old: Channel, new: Channel, pulse: Observation) -> bool:
    """Whether a young cluster took up where one fell silent, only just outside its gate."""
    step = abs(new.frequency.mean - old.frequency.mean)
    return (
        old.cluster.last < new.cluster.first
        and step < _STEP * (pulse.frequency_error + pulse.frequency_spread)
        and old.cluster.centroid.is_like(pulse)
    )


@functools.cache
def warm_up_tracking() -> None:
    """Have numba load the searches now, and not on a live pulse."""
    for intervals in ([1.0, 1.3], [1.0, 2.0], [1.0] * 10 + [1.3] * 10):
        deinterleave(np.cumsum(np.resize(intervals, 40)), np.zeros(40), 1e-3)
