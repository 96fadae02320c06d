"""Pulses with like PDWs, and the one or more trains that deinterleaving finds among them."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import itemgetter

import numpy as np

from ..dsp import Floats
from .centroid import Centroid
from .deinterleaving import PriPattern, count_slots, deinterleave
from .observation import WORST_ERROR, Observation
from .summary import Summary

SETTLED = 12  # pulses, at which a cluster is first deinterleaved

_REMEMBERED = 192  # pulses whose times are deinterleaved
# Deinterleaving is costly, so it waits until the cluster has grown by a third, or by this many.
_WAIT_DIVISOR, _LONGEST_WAIT = 3, 128
_ROUGHLY = 0.15  # of an interval: how near its slot a jittered train's pulse is expected
_SLOTS_AHEAD = 2  # beyond these, jitter has added up too far to predict a pulse
_MOST_ADOPTED = 4  # in a row; more are a change of waveform
_NEW_INTERVAL = 0.1  # of the interval: a larger change is another mode, which is averaged afresh

# The tolerance of a time of arrival.
_AVERAGED = 32  # pulses, over which their error is averaged
_STANDARD_ERRORS = 1.5
_PRI_WANDER = 0.001  # of the mean gap, which even a fixed PRI is allowed
_WIDEST_TOLERANCE = 0.1  # of the mean gap: with more, chance alone would fill slots
_TIME_RESOLUTION = 5e-7  # seconds: two steps of a float64 time since 1970


@dataclass(eq=False)
class Train:
    """One emitter's pulses."""

    emitter_id: int
    first: float
    last: float
    pulses: int = 0
    pattern: PriPattern | None = None
    strands: list[float] = field(default_factory=list)  # each one's latest time
    slots: int = 0
    elapsed: float = 0.0
    counted_until: float = -np.inf
    reported: int = 0  # pulses at its last summary

    def is_due(self, time: float, tolerance: float, roughly: bool) -> bool:
        """Whether a slot that is still empty falls at this time."""
        if roughly and self.pattern and self.pattern.kind == "jittered":
            slots = (time - self.last) / self.pattern.interval
            return 0.5 < slots < _SLOTS_AHEAD + 0.5 and abs(slots - round(slots)) < _ROUGHLY
        return time > self.last + tolerance and self.lateness(time)[0] < tolerance

    def lateness(self, time: float) -> tuple[float, int]:
        """How far the time is from the nearest that a strand predicts, and which strand."""
        if not (self.pattern and self.strands):
            return np.inf, 0
        frame = self.pattern.frame
        errors = (abs((time - last + frame / 2) % frame - frame / 2) for last in self.strands)
        return min((error, index) for index, error in enumerate(errors))


class Cluster:
    """Hands each pulse to a train, and from time to time deinterleaves them afresh."""

    def __init__(self, first: Observation, ids: Iterator[int]) -> None:
        self.centroid = Centroid(first)
        self.filed_under = first.frequency
        self.last = first.time
        self.trains: list[Train] = []
        self._ids = ids
        self._recent: deque[tuple[float, Train]] = deque(maxlen=_REMEMBERED)
        self.count, self._deinterleaved_at, self._next_deinterleaving = 0, 0, SETTLED
        self._time_error = self._tolerance = 0.0
        self._adopted = 0

    def add(self, pulse: Observation) -> Train:
        """Take in a pulse, and return its train."""
        time = self.last = pulse.time
        self.centroid.add(pulse)
        self.count, self._adopted = self.count + 1, 0
        self._time_error += (
            min(pulse.duration_error, WORST_ERROR) * pulse.duration - self._time_error
        ) / min(self.count, _AVERAGED)
        train = self.trains[0] if len(self.trains) == 1 else self._train_at(time)
        train.pulses += 1
        train.last = max(train.last, time)
        self._recent.append((time, train))
        if len(self.trains) > 1 and not train.pattern:  # the patterns are missing something
            self._next_deinterleaving -= (self._next_deinterleaving - self.count) // 2
        if self.count >= self._next_deinterleaving:
            self.deinterleave()
            self._next_deinterleaving = self.count + min(self.count // _WAIT_DIVISOR, _LONGEST_WAIT)
        return self._recent[-1][1]

    def adopt(self, pulse: Observation, is_stray: bool) -> Train | None:
        """The train that was due at a misshapen pulse's start or end, as after a collision.

        A jittered train is due only roughly, so it takes only strays that could hide its pulse.
        """
        if self._adopted >= _MOST_ADOPTED:
            return None
        is_covered = is_stray and self.centroid.fits_in(pulse)
        for time in (pulse.time, pulse.time + pulse.duration - self.centroid.duration):
            for train in self.trains:
                if train.is_due(time, self._tolerance, roughly=is_covered):
                    train.pulses, train.last = train.pulses + 1, time
                    self._recent.append((time, train))
                    self._adopted += 1
                    return train
        return None

    def _train_at(self, time: float) -> Train:
        if self.trains:
            train = min(self.trains, key=lambda each: each.lateness(time))
            error, strand = train.lateness(time)
            if error < self._tolerance:
                train.strands[strand] = time
                return train
        loose = next((train for train in self.trains if not train.strands), None)
        return loose or self._new_train(time)

    def _new_train(self, time: float) -> Train:
        self.trains.append(Train(next(self._ids), time, time))
        return self.trains[-1]

    def deinterleave(self) -> None:
        """Find the recent pulses' PRI patterns, and move pulses to the trains that they fit."""
        if self._deinterleaved_at == self.count:
            return
        self._deinterleaved_at = self.count
        recent = sorted(self._recent, key=itemgetter(0))
        times, owners = np.array([time for time, _ in recent]), [train for _, train in recent]
        typical = float(times[-1] - times[0]) / len(times)
        error = _STANDARD_ERRORS * self._time_error + _PRI_WANDER * typical
        self._tolerance = min(error, _WIDEST_TOLERANCE * typical) + _TIME_RESOLUTION
        patterns = sorted(deinterleave(times, self._tolerance), key=lambda p: -len(p.members))
        taken: list[Train] = []
        for pattern in patterns:
            members = pattern.members.tolist()
            votes = Counter(owners[n] for n in members).most_common()
            train = next((each for each, _ in votes if each not in taken), None)
            train = train or self._new_train(float(times[members[0]]))
            taken.append(train)
            if len(votes) > 1 or votes[0][0] is not train:
                for n in members:
                    owners[n].pulses -= 1
                    train.pulses += 1
                    owners[n] = train
            self._set_pattern(train, pattern, times[pattern.members])
        for train in self.trains:
            if train not in taken and train in owners:
                train.pattern, train.strands = None, []
        self._recent = deque(zip(times.tolist(), owners, strict=True), _REMEMBERED)
        self.trains = [train for train in self.trains if train.pulses]

    def _set_pattern(self, train: Train, pattern: PriPattern, times: Floats) -> None:
        old = train.pattern
        if not old or abs(old.interval - pattern.interval) > _NEW_INTERVAL * pattern.interval:
            train.slots, train.elapsed, train.counted_until = 0, 0.0, -np.inf
        train.pattern, train.strands = pattern, list(pattern.strands)
        train.first, train.last = min(train.first, float(times[0])), float(times[-1])
        if pattern.interval:
            slots, elapsed = count_slots(times[times >= train.counted_until], pattern.interval)
            train.slots, train.elapsed = train.slots + slots, train.elapsed + elapsed
            train.counted_until = float(times[-1])

    def summary(self, train: Train) -> Summary:
        """What is known of one train."""
        pattern = train.pattern
        kind = pattern.kind if pattern else None
        interval = pattern.interval if pattern and kind else None
        if kind == "jittered" and train.slots:  # only the whole train pins its mean down
            interval = train.elapsed / train.slots
        return {
            "emitter_id": train.emitter_id,
            "pulses": train.pulses,
            **self.centroid.pooled(),
            "center_frequency": self.centroid.frequency,
            "bandwidth": self.centroid.bandwidth,
            "duration": self.centroid.duration,
            "pri": interval,
            "pri_kind": kind,
            "pri_levels": pattern.levels if pattern and kind == "staggered" else [],
            "first_seen": train.first,
            "last_seen": train.last,
        }
