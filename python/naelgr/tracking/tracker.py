"""Sort interleaved pulses into trains as they arrive."""

import bisect
import itertools
import math
from collections import OrderedDict
from collections.abc import Iterator
from operator import attrgetter

from ..burst import Fields
from .group import SETTLED, Group, Train
from .library import Library
from .looks import Sight, sight_of

DEFAULT_TIMEOUT = 60.0  # seconds: longer than a search radar's turn
MOST_GROUPS = 2000

_FEW = 3  # pulses in a group
_GATE = 9.0  # nats
_SPLINTER = 0.05  # of a train's pulses: so few, beside it and with no rhythm, are its misreadings
# The pulses that put each kind beyond chance.
_TRUE_RHYTHM = {"fixed": 7, "staggered": 7, "jittered": 16, None: math.inf}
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
        self._sorted: list[Group] = []
        self._by_age: OrderedDict[Group, None] = OrderedDict()
        self._forgotten: list[Fields] = []
        self._widest = 0.0

    def add(self, fields: Fields) -> int:
        """The `emitter_id` of a burst. A stray gets one of its own, which never has a summary."""
        sight = sight_of(fields)
        self._widest = max(self._widest, sight.bandwidth)
        self._forget(sight.time)
        group = self._nearest(sight)
        # A small group beside a large one may hold no more than its misreadings.
        count = group.count if group else 0
        least = max(2 * count + 1, SETTLED)
        larger = [g for g in self._around(sight.frequency, sight.bandwidth) if g.count >= least]
        for other in sorted(larger, key=lambda each: each.looks.unlikeness(sight)):
            if train := other.adopt(sight, is_stray=count < _FEW):
                return train.emitter_id
        if group is None:
            group = Group(sight, self._ids)
            bisect.insort(self._sorted, group, key=_by_frequency)
        elif abs(group.looks.frequency - group.filed_under) > sight.frequency_error:
            self._sorted.remove(group)
            group.filed_under = group.looks.frequency
            bisect.insort(self._sorted, group, key=_by_frequency)
        self._by_age[group] = None
        self._by_age.move_to_end(group)
        return group.add(sight).emitter_id

    def news(self, final: bool = False) -> list[Fields]:
        """Summaries of the emitters that were heard or forgotten since the last call.

        With `final`, every emitter's last summary, after which all are forgotten.
        """
        heard = [s for group in self._sorted for s in self._summaries(group, is_active=not final)]
        news, self._forgotten = self._forgotten + heard, []
        if final:
            self._sorted.clear()
            self._by_age.clear()
        return sorted(news, key=lambda summary: summary["emitter_id"])

    def _around(self, frequency: float, reach: float) -> list[Group]:
        first = bisect.bisect_left(self._sorted, frequency - reach, key=_by_frequency)
        return self._sorted[
            first : bisect.bisect(self._sorted, frequency + reach, key=_by_frequency)
        ]

    def _nearest(self, sight: Sight) -> Group | None:
        best, nearest = math.inf, None
        for group in self._around(sight.frequency, 7 * sight.frequency_error):
            # A pulse is likelier one more of a long train than the second of a stray.
            distance, prior = group.looks.distance(sight), math.log(group.count)
            if distance - min(prior, 2) < _GATE and distance - prior < best:
                best, nearest = distance - prior, group
        return nearest

    def _forget(self, now: float) -> None:
        while self._by_age:
            oldest = next(iter(self._by_age))
            if abs(now - oldest.last) <= self.timeout and len(self._by_age) < MOST_GROUPS:
                return
            self._forgotten += self._summaries(oldest, is_active=False)
            del self._by_age[oldest]
            self._sorted.remove(oldest)

    def _summaries(self, group: Group, is_active: bool) -> list[Fields]:
        def is_due(train: Train) -> bool:
            return train.pulses >= self._min_pulses and not (
                is_active and train.reported == train.pulses
            )

        if not any(map(is_due, group.trains)):
            return []
        if not is_active or group.trains[0].rhythm is None:
            group.study()
        summaries = []
        for train in filter(is_due, group.trains):
            train.reported = train.pulses
            if not self._is_splinter(group, train):
                summary = {"source": self._source, **group.summary(train), "active": is_active}
                summaries.append(summary | self.library.identify(summary))
        if is_active:  # a group that lives on must not keep every train that it ever had
            group.trains = [
                t for t in group.trains if group.last - t.last <= self.timeout
            ] or group.trains
        return summaries

    def _is_splinter(self, group: Group, train: Train) -> bool:
        if train.rhythm and train.pulses >= _TRUE_RHYTHM[train.rhythm.kind]:
            return False
        least = train.pulses / (_SPLINTER if train.pulses > 8 else 3 * _SPLINTER)
        return any(
            other.pulses > least and other.last >= train.first
            for each in self._around(group.looks.frequency, 2 * self._widest)
            if each.looks.lies_over(group.looks)
            for other in each.trains
        )
