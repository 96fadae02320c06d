"""Find the trains in the arrival times of pulses that look alike."""

import functools
import math
from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Integers

_STEADY = 0.02  # of the interval: less spread than this is one train, and no stagger
_LEAST_IN_A_STRAND = 6
_PLAINLY_FILLED = 0.72  # of its slots, in a strand that shows a new period
_LEAST_FILLED = 0.45  # in one whose period is known
_BEYOND_CHANCE = 20  # pulses in a strand
_LONGEST_SILENCE = 8  # slots
_MOST_LEVELS = 16
_MOST_JITTER = 0.4


class Rhythm(NamedTuple):
    """One train. Each of `strands` is the last time of a series that repeats every `frame`."""

    kind: str | None  # fixed, staggered or jittered; nothing if there is no pattern
    interval: float
    members: Integers
    frame: float = 0.0
    strands: tuple[float, ...] = ()

    @property
    def levels(self) -> list[float]:
        """A stagger's intervals in their order, from the shortest."""
        phases = sorted((time - self.strands[0]) % self.frame for time in self.strands)
        levels = np.diff([*phases, self.frame])
        return np.roll(levels, -int(levels.argmin())).tolist()

    @property
    def is_even(self) -> bool:
        """Whether its intervals are as alike as one radar's are."""
        return 2 * min(self.levels) > max(self.levels)


def find_rhythms(times: Floats, tolerance: float) -> list[Rhythm]:
    """Share ascending times out among trains. `tolerance` is how far off a time may be measured."""
    everything = np.arange(len(times))
    single = _one_train(times, everything, tolerance)
    if len(times) < 2 * _LEAST_IN_A_STRAND or _spread(times, single.interval)[0] < _STEADY:
        return [single]
    strand_of, frames = _strands(times, tolerance)
    lengths = np.bincount(strand_of + 1)[1:]
    if lengths.sum() < 0.3 * len(times) and lengths.max(initial=0) < _BEYOND_CHANCE:
        return [single]
    rhythms: list[Rhythm] = []
    for frame in np.unique(frames).tolist():
        members = np.flatnonzero(np.isin(strand_of, np.flatnonzero(frames == frame)))
        parts = [each for each in rhythms if _divides(each.frame, frame, times, tolerance)]
        joined = np.sort(np.concatenate([members, *(each.members for each in parts)]))
        whole = _strand_train(times, joined, frame, tolerance)
        if parts and not _is_one_stagger(whole, parts, times, tolerance):
            # Or it is one level of a stagger, which a radar in step with it hides now and then.
            whole = _strand_train(times, joined, parts[0].frame, tolerance)
            if not (parts[0].kind == "staggered" and whole.is_even):
                whole, parts = _strand_train(times, members, frame, tolerance), []
        rhythms = [each for each in rhythms if all(each is not part for part in parts)] + [whole]
    rest = everything[strand_of < 0]
    others = _one_train(times, rest, tolerance)
    if len(rest) >= max(2 * _LEAST_IN_A_STRAND, len(times) / 6) and others.kind:
        return [*rhythms, others]
    return rhythms


@functools.cache
def warm_up_tracking() -> None:
    """Have numba load the search now, and not on a live pulse."""
    find_rhythms(np.cumsum(np.resize([1.0, 1.3], 20)), 1e-3)
    count_slots(np.zeros(2), 1.0)


def _strand_train(times: Floats, members: Integers, frame: float, tolerance: float) -> Rhythm:
    lasts: list[float] = []  # at each place in the frame
    for time in times[members].tolist():
        errors = (abs(math.remainder(time - last, frame)) for last in lasts)
        place = next((n for n, error in enumerate(errors) if error < 3 * tolerance), len(lasts))
        lasts[place : place + 1] = [time]
    kind = "fixed" if len(lasts) == 1 else "staggered"
    return Rhythm(kind, frame / len(lasts), members, frame, tuple(lasts))


def _divides(shorter: float, frame: float, times: Floats, tolerance: float) -> bool:
    slip = abs(math.remainder(frame, shorter)) * (times[-1] - times[0]) / frame
    return bool(slip < 2 * tolerance)


def _is_one_stagger(whole: Rhythm, parts: list[Rhythm], times: Floats, tolerance: float) -> bool:
    """Levels that add up alike pass for a faster train within the stagger.

    Two radars in step would give far more uneven intervals, and would leave no regular holes.
    """
    return whole.is_even or any(
        _strand_train(times, part.members, whole.frame, tolerance).interval > 1.01 * part.interval
        for part in parts
    )


def _one_train(times: Floats, members: Integers, tolerance: float) -> Rhythm:
    own = times[members]
    if len(own) < 3:
        return Rhythm(None, 0.0, members)
    interval = _base_interval(own)
    spread, regular = _spread(own, interval)
    if spread * interval < tolerance:
        return Rhythm("fixed", interval, members, interval, (float(own[-1]),))
    is_jittered = regular > 0.85 and len(own) >= _LEAST_IN_A_STRAND
    return Rhythm("jittered" if is_jittered else None, interval, members)


@compiled
def _base_interval(times: Floats) -> float:
    """The interval of which the others are multiples, since pulses go missing."""
    gaps = np.sort(times[1:] - times[:-1])
    interval = max(gaps[gaps.size // 5], 1e-12)
    interval = np.mean(gaps[(gaps > 0.5 * interval) & (gaps < 1.65 * interval)]) or interval
    for _ in range(3):
        slots, elapsed = count_slots(times, interval)
        interval = elapsed / slots if slots else interval
    return float(interval)


@compiled
def count_slots(times: Floats, interval: float) -> tuple[int, float]:
    """How many intervals passed, and in what time, leaving out long silences."""
    slots, elapsed = 0, 0.0
    for n in range(1, times.size):
        gap = times[n] - times[n - 1]
        if gap < 6.5 * interval:
            slots, elapsed = slots + round(gap / interval), elapsed + gap
    return slots, elapsed


@compiled
def _spread(times: Floats, interval: float) -> tuple[float, float]:
    """How far most gaps are from a multiple of the interval, and the share that are near one."""
    gaps = (times[1:] - times[:-1]) / interval
    errors = np.abs(gaps - np.maximum(np.rint(gaps), 1))
    regular = (errors < _MOST_JITTER) & (gaps < 4.5)
    return float(np.sort(errors)[int(0.8 * (errors.size - 1) + 0.5)]), float(regular.mean())


@compiled
def _strands(times: Floats, tolerance: float) -> tuple[Integers, Floats]:
    """The strand of each time, or -1, and each strand's frame. Short frames are tried first."""
    strand_of = np.full(times.size, -1)
    frames = np.empty(times.size)
    chain, count = np.empty(times.size, np.int64), 0
    for reach in range(1, 2 * _MOST_LEVELS):
        for first in range(min(times.size - reach, times.size * 2 // 3)):
            if strand_of[first] >= 0 or strand_of[first + reach] >= 0:
                continue
            chain[0], gap = first, times[first + reach] - times[first]
            length, slots, period = _follow(times, strand_of, chain, gap, tolerance, False)
            if length >= _LEAST_IN_A_STRAND and length >= _PLAINLY_FILLED * (slots + 1):
                found = _take_frame(times, strand_of, chain, period, tolerance, count)
                frames[count : found[0]] = found[1]
                count = found[0]
    return strand_of, frames[:count]


@compiled
def _take_frame(
    times: Floats, strand_of: Integers, chain: Integers, period: float, tolerance: float, count: int
) -> tuple[int, float]:
    """Number `chain[0]`'s strand and all that keep step with it. Returns the count and the frame.

    With the frame known, a strand needs less to show itself: a stagger's are never all as full.
    """
    longest, _, frame = _follow(times, strand_of, chain, period, tolerance, True)
    for parts in (3, 2, 2):  # missed pulses can show a multiple of the frame first
        length, _, finer = _follow(times, strand_of, chain, frame / parts, tolerance, True)
        if length > (parts - 0.65) * longest:
            longest, frame = length, finer
    _follow(times, strand_of, chain, frame, tolerance, True)
    strand_of[chain[:longest]] = count
    count += 1
    for first in range(times.size):
        if strand_of[first] < 0:
            chain[0] = first
            length, slots, own = _follow(times, strand_of, chain, frame, tolerance, True)
            if length < max(3, 0.25 * longest) or abs(own - frame) * slots > 2 * tolerance:
                continue
            gaps = np.diff(np.sort(times[chain[:length]]))
            if (gaps < 1.5 * frame).mean() >= _LEAST_FILLED:  # not a train at twice the frame
                strand_of[chain[:length]] = count
                count += 1
    return count, frame


@compiled
def _follow(
    times: Floats, taken: Integers, chain: Integers, period: float, tolerance: float, patient: bool
) -> tuple[int, int, float]:
    """Extend `chain[0]` forward and then back. Returns its length, its slots and their period."""
    ends = np.full(2, times[chain[0]])  # smoothed, so that one mistimed pulse derails nothing
    length, slots = 1, 0
    if period < 8 * tolerance:
        return length, slots, period
    for end, direction in ((1, 1), (0, -1)):
        n, missed = chain[0], 0
        while missed < (_LONGEST_SILENCE if patient else min(2 + length // 3, 6)):
            due = ends[end] + direction * (missed + 1) * period
            while 0 <= n < times.size and direction * (times[n] - due) < -tolerance:
                n += direction
            if not 0 <= n < times.size:
                break
            if abs(times[n] - due) <= tolerance and taken[n] < 0:
                chain[length], length, slots, missed = n, length + 1, slots + missed + 1, 0
                ends[end] = (times[n] + due) / 2
                if slots >= _LEAST_IN_A_STRAND or not patient:
                    period = (ends[1] - ends[0]) / slots
            else:
                missed += 1
        if length < 4 and not patient:
            break
    return length, slots, period
