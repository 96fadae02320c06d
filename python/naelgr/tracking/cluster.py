"""Pulses with like PDWs, and the one or more trains that deinterleaving finds among them."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..dsp import Floats
from .centroid import Centroid, Estimate
from .deinterleaving import deinterleave
from .observation import Clock, Observation
from .pri import PriPattern
from .summary import Summary
from .train import COLUMNS, LEVEL, TIME, Train

SETTLED = 12  # pulses, at which a cluster is first deinterleaved

_REMEMBERED = 192  # pulses whose times are deinterleaved
# Deinterleaving is costly, so it waits until the cluster has grown by a third, or by this many.
_WAIT_DIVISOR, _LONGEST_WAIT = 3, 128
_AVERAGED = 32  # pulses, over which the error of their times is averaged
_MOST_ADOPTED = 4  # in a row; more are a change of waveform
_COVERING = 0.8  # of the duration: a collision is no shorter, but for its error
_DISTORTED = 0.4  # of the log duration: what noise, clipping or an echo can do to a pulse
_SAME_TRAIN = 0.8  # of a train's recent pulses: if another takes so many, it takes them all
_RESOLUTION = 3  # spreads, by which two channels of an agile radar differ


class Channel:
    """One frequency of a cluster. An agile radar's has many."""

    __slots__ = ("cluster", "count", "frequency", "spread")

    def __init__(self, cluster: "Cluster", first: Observation) -> None:
        self.cluster, self.frequency, self.count = cluster, Estimate(), 0
        self.spread = first.frequency_spread
        cluster.channels.append(self)


class Cluster:
    """Hands each pulse to a train, and from time to time deinterleaves them afresh."""

    def __init__(self, first: Observation, ids: Iterator[int]) -> None:
        self.centroid = Centroid(first)
        self.channels: list[Channel] = []
        self.trains: list[Train] = []
        self.first = self.last = first.time
        self.count = 0
        self.has_news = False
        self._ids, self._has_power = ids, first.has_power
        self._recent: list[tuple[float, ...]] = []  # rows of a table of pulses
        self._owners: list[Train] = []
        self._founders: list[tuple[Observation, Train]] | None = []  # until it is deinterleaved
        self._is_stale, self._next_deinterleaving = False, SETTLED
        self._time_error, self._adopted = 0.0, 0

    def add(self, pulse: Observation, channel: Channel) -> Train:
        """Take in a pulse on one of its channels, and return its train."""
        self.centroid.add(pulse)
        channel.frequency.add(pulse.frequency, pulse.frequency_error, pulse.frequency_spread)
        channel.count += 1
        self.count, self._adopted = self.count + 1, 0
        averaged = self.count if self.count < _AVERAGED else _AVERAGED
        self._time_error += (pulse.time_error - self._time_error) / averaged
        if self._founders is not None:
            train = self._train_like(pulse, self._founders)
        else:
            train = self.trains[0] if len(self.trains) == 1 else self._train_at(pulse.time)
        self._note(train, pulse.time, pulse.level, pulse.frequency, pulse.duration)
        if self.count > SETTLED and not train.pattern:  # the patterns are missing something
            self._next_deinterleaving -= (self._next_deinterleaving - self.count) // 2
        if self.count >= self._next_deinterleaving:
            return self.deinterleave()
        return train

    def is_due(self, time: float) -> bool:
        """Whether one of its trains expects a pulse."""
        return any(train.is_due(time) for train in self.trains)

    def is_due_next(self, time: float) -> bool:
        """Whether one expects it so soon and so sharply that the time alone says whose it is."""
        return any(train.is_due_next(time) for train in self.trains)

    def could_send(self, time: float) -> bool:
        """Whether a pulse is due, or its trains cannot tell."""
        return any(not train.strands or train.is_due(time) for train in self.trains)

    def train_of(self, time: float) -> Train | None:
        """The owner of the recent pulse that came at this time."""
        pairs = zip(self._recent, self._owners, strict=True)
        return next((owner for row, owner in pairs if row[TIME] == time), None)

    def is_distorted(self, pulse: Observation, channel: Channel) -> bool:
        """Whether it could be one of these, fainter or stronger than they have been so far."""
        centroid = self.centroid
        return (
            abs(pulse.log_duration - centroid.log_duration.mean) < _DISTORTED
            and abs(pulse.frequency - channel.frequency.mean) < centroid.bandwidth / 2
            and not centroid.contradicts(pulse)
        )

    def adopt(self, pulse: Observation, channel: Channel, is_stray: bool) -> Train | None:
        """The train that was due at a misshapen pulse's start or end, as after a collision.

        A jittered train is due only roughly, so it takes only strays that could hide its pulse.
        """
        if self._adopted >= _MOST_ADOPTED:
            return None
        duration, in_band = self.centroid.duration, abs(pulse.frequency - channel.frequency.mean)
        is_covered = in_band < pulse.bandwidth / 2 and pulse.duration > _COVERING * duration
        for time in (pulse.time, pulse.time + pulse.duration - duration):
            for train in self.trains:
                if train.is_due(time, roughly=is_stray and is_covered):
                    # Nothing but its time can be trusted.
                    self._note(train, time, self._recent[-1][LEVEL] if self._recent else 0.0)
                    self._adopted += 1
                    return train
        return None

    def absorb(self, others: list["Cluster"]) -> None:
        """Take over clusters that have turned out to be this one's."""
        for other in others:
            for channel in other.channels:
                channel.cluster = self
            self.channels += other.channels
            self.centroid.absorb(other.centroid)
            self.count += other.count
            self.first, self.last = min(self.first, other.first), max(self.last, other.last)
            self.trains += other.trains
            self._recent += other._recent
            self._owners += other._owners
            other.channels, other.trains = [], []
        self._is_stale = True
        self.deinterleave()

    def drop(self, train: Train) -> None:
        """Forget a train that has fallen silent."""
        self.trains.remove(train)
        self._founders = self._founders and [
            each for each in self._founders if each[1] is not train
        ]
        self._recent = [
            row for row, owner in zip(self._recent, self._owners, strict=True) if owner is not train
        ]
        self._owners = [owner for owner in self._owners if owner is not train]

    def _note(
        self,
        train: Train,
        time: float,
        level: float,
        frequency: float = math.nan,
        duration: float = math.nan,
    ) -> None:
        train.pulses += 1
        train.last = self.last = time
        self._recent.append((time, level, frequency, duration))
        self._owners.append(train)
        self._is_stale = self.has_news = True

    def _train_like(self, pulse: Observation, founders: list[tuple[Observation, Train]]) -> Train:
        """A young cluster's gate is wide, and may hold strays. Only twins share an id as yet."""
        twins = [train for other, train in founders if pulse.is_twin(other)]
        train = max(twins, key=lambda each: each.pulses) if twins else self._new_train(pulse.time)
        founders.append((pulse, train))
        return train

    def _train_at(self, time: float) -> Train:
        if self.trains:
            train = min(self.trains, key=lambda each: each.lateness(time))
            error, strand = train.lateness(time)
            if train.pattern and error < train.pattern.tolerance:
                train.strands[strand] = time
                return train
        follows = (train for train in self.trains if train.follows(time))
        loose = (train for train in self.trains if not train.strands)
        return next(follows, None) or next(loose, None) or self._new_train(time)

    def _new_train(self, time: float) -> Train:
        self.trains.append(Train(next(self._ids), time, time))
        return self.trains[-1]

    def refresh(self) -> None:
        """Deinterleave, if there are pulses that have yet to be."""
        if self._is_stale and self._recent:
            self.deinterleave()

    def deinterleave(self) -> Train:
        """Move the recent pulses to the trains that they fit, and return the newest one's."""
        self._is_stale, self._founders = False, None
        self._next_deinterleaving = self.count + min(self.count // _WAIT_DIVISOR, _LONGEST_WAIT)
        table = np.array(self._recent)
        order = np.argsort(table[:, TIME], kind="stable")
        places = {train: n for n, train in enumerate(self.trains)}
        owners = np.array([places[train] for train in self._owners])
        old, order = order[:-_REMEMBERED], order[-_REMEMBERED:]
        for n, train in enumerate(self.trains if len(old) else ()):
            train.keep(table[old[owners[old] == n]])
        times, levels, *_ = table[order].T.copy()
        owners[order] = self._share_out(times, levels, owners[order])
        newest = self.trains[owners[-1]]
        self._recent = [self._recent[n] for n in order.tolist()]
        self._owners = [self.trains[n] for n in owners[order].tolist()]
        self.trains = [train for train in self.trains if train.pulses]
        return newest if newest.pulses else self._owners[-1]

    def _share_out(self, times: Floats, levels: Floats, was: Floats) -> Floats:
        """The place in `trains` of each pulse's owner, which `was` another or the same."""
        owners, taken, sizes = was.copy(), list[int](), np.bincount(was)
        for pattern in deinterleave(times, levels, self._time_error):
            members = pattern.members
            votes = Counter(was[members].tolist()).most_common()
            free = [(n, count) for n, count in votes if n not in taken]
            # Of the trains that it mostly takes over, the longest keeps its id.
            mostly = [n for n, count in free if 2 * count > sizes[n]]
            likeliest = free[0][0] if free else len(self.trains)
            place = max(mostly, key=lambda n: self.trains[n].pulses, default=likeliest)
            if place == len(self.trains):
                self._new_train(float(times[members[0]]))
            train, owners[members] = self.trains[place], place
            taken.append(place)
            for n, count in votes:
                self.trains[n].pulses -= count
            train.pulses += len(members)
            train.first = min(train.first, float(times[members[0]]))
            train.last = float(times[members[-1]])
            train.set_pattern(pattern)
        for n in set(np.unique(was).tolist()) - set(taken):
            self.trains[n].set_pattern(None)
            heir, count = Counter(owners[was == n].tolist()).most_common(1)[0]
            if heir != n and count >= _SAME_TRAIN * np.sum(was == n):
                self.trains[heir].absorb(self.trains[n])
                owners[owners == n] = heir
        return owners

    def pattern_of(self, train: Train) -> PriPattern | None:
        """Over all of its pulses that are remembered."""
        pattern = train.overall_pattern(self._recent_of(train), self._time_error)
        would_overlap = pattern and pattern.kind and pattern.interval < self.centroid.duration
        return None if would_overlap else pattern

    def summary(self, train: Train, pattern: PriPattern | None, clock: Clock) -> Summary:
        """What is known of one train."""
        recent, busiest = self._recent_of(train), max(self.channels, key=lambda each: each.count)
        measured = {
            "center_frequency": busiest.frequency.mean,
            "frequencies": [],
            "bandwidth": self.centroid.bandwidth,
            "duration": self.centroid.duration,
        }
        if len(self.channels) > 1:  # its trains need not use the same
            measured |= train.measured(recent, _RESOLUTION * busiest.spread)
        timed = pattern if pattern and pattern.kind else None
        pooled = self.centroid.pooled()
        return {
            "emitter_id": train.emitter_id,
            "pulses": train.pulses,
            **pooled,
            **measured,
            "continuous": False,
            "period": pooled["parameters"].get("period"),
            "pri": timed and timed.interval,
            "pri_kind": timed and timed.kind,
            "pri_levels": list(timed.levels) if timed else [],
            "pri_min": timed and timed.shortest,
            "pri_max": timed and timed.longest,
            "group_offsets": list(pattern.group_offsets) if pattern else [],
            "echo_delays": list(pattern.echo_delays) if pattern else [],
            **train.antenna(recent, pattern),
            **({} if self._has_power else {"peak_db": None}),
            "first_seen": clock.epoch + train.first,
            "last_seen": clock.epoch + train.last,
            "merged_ids": sorted(train.merged_ids),
        }

    def _recent_of(self, train: Train) -> Floats:
        pairs = zip(self._recent, self._owners, strict=True)
        return np.array([row for row, owner in pairs if owner is train]).reshape(-1, COLUMNS)
