"""Pulses that look alike, and the one or more trains that their timing shows."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ..burst import Fields
from ..dsp import Floats
from .looks import Looks, Sight
from .timing import Rhythm, count_slots, find_rhythms

_REMEMBERED = 192  # pulses whose times are studied
_ROUGHLY = 0.15  # of an interval
_MOST_ADOPTED = 4  # in a row; more are a change of waveform
SETTLED = 12  # pulses, at which the timing is first studied
_LONGEST_WAIT = 128  # pulses between studies


@dataclass(eq=False)
class Train:
    """One emitter's pulses."""

    emitter_id: int
    first: float
    last: float
    pulses: int = 0
    rhythm: Rhythm | None = None
    strands: list[float] = field(default_factory=list)  # each one's latest time
    slots: int = 0
    elapsed: float = 0.0
    counted_until: float = -np.inf
    reported: int = 0  # pulses at its last summary

    def is_due(self, time: float, tolerance: float, roughly: bool) -> bool:
        """Whether a slot that is still empty falls at this time."""
        if roughly and self.rhythm and self.rhythm.kind == "jittered":
            slots = (time - self.last) / self.rhythm.interval
            return 0.5 < slots < 2.5 and abs(slots - round(slots)) < _ROUGHLY
        return time > self.last + tolerance and self.lateness(time)[0] < tolerance

    def lateness(self, time: float) -> tuple[float, int]:
        """How far the time is from the nearest that a strand predicts, and which strand."""
        if not (self.rhythm and self.strands):
            return np.inf, 0
        frame = self.rhythm.frame
        errors = (abs((time - last + frame / 2) % frame - frame / 2) for last in self.strands)
        return min((error, index) for index, error in enumerate(errors))


class Group:
    """Hands each pulse to a train, and from time to time studies their timing afresh."""

    def __init__(self, first: Sight, ids: Iterator[int]) -> None:
        self.looks = Looks(first)
        self.filed_under = first.frequency
        self.last = first.time
        self.trains: list[Train] = []
        self._ids = ids
        self._recent: deque[tuple[float, Train]] = deque(maxlen=_REMEMBERED)
        self.count, self._studied, self._next_study = 0, 0, SETTLED
        self._time_error = self._tolerance = 0.0
        self._adopted = 0

    def add(self, sight: Sight) -> Train:
        """Take in a pulse, and return its train."""
        time = self.last = sight.time
        self.looks.add(sight)
        self.count, self._adopted = self.count + 1, 0
        self._time_error += (
            min(sight.duration_error, 0.3) * sight.duration - self._time_error
        ) / min(self.count, 32)
        train = self.trains[0] if len(self.trains) == 1 else self._train_at(time)
        train.pulses += 1
        train.last = max(train.last, time)
        self._recent.append((time, train))
        if len(self.trains) > 1 and not train.rhythm:  # the rhythms are missing something
            self._next_study -= (self._next_study - self.count) // 2
        if self.count >= self._next_study:
            self.study()
            self._next_study = self.count + min(self.count // 3, _LONGEST_WAIT)
        return self._recent[-1][1]

    def adopt(self, sight: Sight, is_stray: bool) -> Train | None:
        """The train that was due at a misshapen pulse's start or end, as after a collision.

        A jittered train is due only roughly, so it takes nothing but strays that cover its looks.
        """
        if self._adopted >= _MOST_ADOPTED:
            return None
        is_covered = is_stray and self.looks.fits_in(sight)
        for time in (sight.time, sight.time + sight.duration - self.looks.duration):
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

    def study(self) -> None:
        """Find the rhythms of the recent pulses, and move pulses to the trains that they fit."""
        if self._studied == self.count:
            return
        self._studied = self.count
        recent = sorted(self._recent, key=lambda pulse: pulse[0])
        times, owners = np.array([time for time, _ in recent]), [train for _, train in recent]
        typical = float(times[-1] - times[0]) / len(times)
        self._tolerance = min(1.5 * self._time_error + 0.001 * typical, 0.1 * typical) + 5e-7
        rhythms = sorted(find_rhythms(times, self._tolerance), key=lambda r: -len(r.members))
        taken: list[Train] = []
        for rhythm in rhythms:
            members = rhythm.members.tolist()
            votes = Counter(owners[n] for n in members).most_common()
            train = next((each for each, _ in votes if each not in taken), None)
            train = train or self._new_train(float(times[members[0]]))
            taken.append(train)
            if len(votes) > 1 or votes[0][0] is not train:
                for n in members:
                    owners[n].pulses -= 1
                    train.pulses += 1
                    owners[n] = train
            self._set_rhythm(train, rhythm, times[rhythm.members])
        for train in self.trains:
            if train not in taken and train in owners:
                train.rhythm, train.strands = None, []
        self._recent = deque(zip(times.tolist(), owners, strict=True), _REMEMBERED)
        self.trains = [train for train in self.trains if train.pulses]

    def _set_rhythm(self, train: Train, rhythm: Rhythm, times: Floats) -> None:
        if not train.rhythm or abs(train.rhythm.interval - rhythm.interval) > 0.1 * rhythm.interval:
            train.slots, train.elapsed, train.counted_until = 0, 0.0, -np.inf
        train.rhythm, train.strands = rhythm, list(rhythm.strands)
        train.first, train.last = min(train.first, float(times[0])), float(times[-1])
        if rhythm.interval:
            slots, elapsed = count_slots(times[times >= train.counted_until], rhythm.interval)
            train.slots, train.elapsed = train.slots + slots, train.elapsed + elapsed
            train.counted_until = float(times[-1])

    def summary(self, train: Train) -> Fields:
        """What is known of one train."""
        rhythm = train.rhythm
        kind = rhythm.kind if rhythm else None
        interval = rhythm.interval if rhythm and kind else None
        if kind == "jittered" and train.slots:  # only the whole train pins its mean down
            interval = train.elapsed / train.slots
        return {
            "emitter_id": train.emitter_id,
            "pulses": train.pulses,
            **self.looks.pooled(),
            "center_frequency": self.looks.frequency,
            "bandwidth": self.looks.bandwidth,
            "duration": self.looks.duration,
            "pri": interval,
            "pri_kind": kind,
            "pri_levels": rhythm.levels if rhythm and kind == "staggered" else [],
            "first_seen": train.first,
            "last_seen": train.last,
        }
