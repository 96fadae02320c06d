"""Find radars that hop: clusters of one width and waveform whose pulses keep one rhythm."""

import math
from collections import Counter, defaultdict, deque
from operator import itemgetter

import numpy as np

from .cluster import Channel, Cluster
from .deinterleaving import deinterleave
from .index import shelf_of
from .observation import DURATION_SPREAD, Observation
from .pri import PriPattern, one_train

_REMEMBERED = 256  # pulses on a shelf
_SEARCHED = 128  # pulses, of those that are alike
_FEWEST = 6  # pulses
_LIKE = 3  # standard errors of the duration
# Searches that find nothing come ever more seldom, down to one in so many unexplained pulses.
_WAIT_DIVISOR, _LONGEST_WAIT = 4, 32
_YOUNG = 64  # pulses: until then, a cluster with a full pattern may be one dwell of many
_FILLED = 0.7  # of its slots: a train with fewer may be sending the rest elsewhere
_EVIDENCE = 16.0  # nats: chance gives this less than once in a million searches
_REVISITED = 0.75  # clusters for each pulse; with more, they may be many radars that take turns
_EXPLAINED, _MEMBERS = 0.5, 0.2  # of a cluster's pulses, in any rhythm and in this: radars share
_ALONE = 0.8  # of the pulses: one frequency that has more keeps the rhythm by itself
_REGULAR = 0.4  # of the pulses, in clusters with a fixed PRI: each is then a radar of its own


class HopFinder:
    """Deinterleaves the pulses of each width over all frequencies."""

    def __init__(self) -> None:
        self._shelves: dict[int, deque[tuple[Observation, Channel]]] = defaultdict(
            lambda: deque(maxlen=_REMEMBERED)
        )
        self._waits: dict[int, tuple[int, int]] = {}  # unexplained pulses, and the next search

    def add(
        self, pulse: Observation, channel: Channel, pattern: PriPattern | None
    ) -> list[list[Channel]]:
        """Take in a pulse and its train's pattern, and return any channels that one radar uses."""
        cluster = channel.cluster
        is_explained = pattern is not None and pattern.filled > _FILLED
        is_agile = len(cluster.channels) > 1
        if is_explained and not is_agile and cluster.count > _YOUNG:
            return []
        shelf = shelf_of(pulse.log_duration)
        self._shelves[shelf].append((pulse, channel))
        if is_explained and is_agile:
            return []
        # Each width waits for itself, so that a crowd does not hold up a radar that is new.
        width = round(pulse.log_duration / (_LIKE * DURATION_SPREAD))
        count, due = self._waits.get(width, (0, _FEWEST))
        if count + 1 < due:
            self._waits[width] = count + 1, due
            return []
        found = self._search(pulse, cluster)
        wait = min(count // _WAIT_DIVISOR, _LONGEST_WAIT)
        self._waits[width] = (0, _FEWEST) if found else (count + 1, count + 2 + wait)
        return found

    def _search(self, pulse: Observation, cluster: Cluster) -> list[list[Channel]]:
        centroid, reach = cluster.centroid, _LIKE * (pulse.duration_error + DURATION_SPREAD)
        mean = centroid.log_duration.mean
        alike = [
            (each.time, each.level, each.time_error, channel.cluster)
            for shelf in range(shelf_of(mean - reach), shelf_of(mean + reach) + 1)
            for each, channel in self._shelves.get(shelf, ())
            if abs(each.log_duration - mean) < reach
            and channel.cluster.trains
            and not centroid.contradicts(each)
        ]
        alike = sorted(alike, key=itemgetter(0))[-_SEARCHED:]
        clusters = [each[3] for each in alike]
        counts = Counter(clusters)
        if len(alike) < _FEWEST or not 1 < len(counts) < len(alike):
            return []
        times, levels, errors = np.array([each[:3] for each in alike]).T.copy()
        patterns = deinterleave(times, levels, float(errors.mean()))
        kept = [each.members[each.in_step(times[each.members])].tolist() for each in patterns]
        explained = Counter(clusters[n] for members in kept for n in members)
        found = []
        for pattern, members in zip(patterns, kept, strict=True):
            own = Counter(clusters[n] for n in members)
            # Chance often gives one pulse a place in a rhythm that cannot be foretold.
            fewest = 0 if pattern.strands else 1
            parts = [
                each
                for each, count in own.items()
                if explained[each] > _EXPLAINED * counts[each]
                and count > max(_MEMBERS * counts[each], fewest)
            ]
            if len(parts) > 1 and len(own) <= _REVISITED * len(members) and _is_shared(own, parts):
                sequences = [[times[n] for n in members if clusters[n] is each] for each in parts]
                channels = [each.channels[0] for each in parts]
                span = np.ptp([each.frequency.mean for each in channels])
                if _is_one_radar(pattern, sequences, span < centroid.bandwidth / 2):
                    found.append(channels)
        return found


def _is_shared(own: Counter[Cluster], parts: list[Cluster]) -> bool:
    """Whether the rhythm needs them all, and is not one fixed radar's with strays beside it."""
    largest = max(own, key=own.__getitem__)
    is_agile = len(largest.channels) > 1
    return largest in parts and (is_agile or own[largest] < _ALONE * own.total())


def _is_one_radar(pattern: PriPattern, sequences: list[list[float]], is_one_band: bool) -> bool:
    """Radars that share a PRI add up to a stagger or a group; those that nearly do, to jitter."""
    if pattern.evidence < _EVIDENCE + math.log(len(pattern.members)):
        return False
    if pattern.echo_delays and is_one_band:  # an echo that was measured or named otherwise
        return True
    is_ambiguous = pattern.group_offsets or pattern.echo_delays
    if not is_ambiguous and pattern.kind not in ("staggered", "jittered"):
        return True
    if sum(max(len(times) - 2, 0) for times in sequences) < _FEWEST:
        return False
    own = [one_train(np.array(each), np.arange(len(each)), pattern.tolerance) for each in sequences]
    regular = sum(len(each.members) for each in own if each.kind == "fixed")
    is_even = pattern.is_even or pattern.kind != "staggered"
    return is_even and regular < _REGULAR * sum(map(len, sequences))
