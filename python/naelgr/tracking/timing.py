"""Find the trains in the arrival times of pulses that look alike."""

import math
from typing import NamedTuple

import numpy as np

from ..dsp import Floats, Integers, compiled

_STEADY = 0.02  # of the interval: less spread than this is one train, and no stagger
_LEAST_IN_A_STRAND = 6
_LEAST_FILLED = 0.72  # of a strand's slots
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


def find_rhythms(times: Floats, tolerance: float) -> list[Rhythm]:
    """Share ascending times out among trains. `tolerance` is how far off a time may be measured."""
    everything = np.arange(len(times))
    single = _one_train(times, everything, tolerance)
    if len(times) < 2 * _LEAST_IN_A_STRAND or _spread(times, single.interval)[0] < _STEADY:
        return [single]
    strand_of, periods = _strands(times, tolerance)
    if (strand_of >= 0).mean() < 0.3:
        return [single]
    rhythms, left = [], list(range(len(periods)))
    while left:
        # A stagger is several strands with one period.
        same = [n for n in left if abs(periods[n] - periods[left[0]]) < tolerance / 2]
        left = [n for n in left if n not in same]
        frame = float(periods[same].mean())
        lasts = _distinct([float(times[strand_of == n][-1]) for n in same], frame, tolerance)
        members = np.flatnonzero(np.isin(strand_of, same))
        kind = "fixed" if len(lasts) == 1 else "staggered"
        rhythms.append(Rhythm(kind, frame / len(lasts), members, frame, lasts))
    rest = everything[strand_of < 0]
    others = _one_train(times, rest, tolerance)
    if len(rest) >= max(8, len(times) / 6) and others.kind:
        return [*rhythms, others]
    return rhythms


def _distinct(lasts: list[float], frame: float, tolerance: float) -> tuple[float, ...]:
    """A silence breaks a strand in two, of which the later stands for both."""
    kept: list[float] = []
    for last in sorted(lasts, reverse=True):
        if all(abs(math.remainder(last - other, frame)) > 3 * tolerance for other in kept):
            kept.append(last)
    return tuple(kept)


def _one_train(times: Floats, members: Integers, tolerance: float) -> Rhythm:
    own = times[members]
    if len(own) < 3:
        return Rhythm(None, 0.0, members)
    interval = _base_interval(own)
    spread, regular = _spread(own, interval)
    if spread * interval < tolerance:
        return Rhythm("fixed", interval, members, interval, (float(own[-1]),))
    return Rhythm("jittered" if regular > 0.85 else None, interval, members)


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
    """The strand of each time, or -1, and each strand's period. Short periods are tried first."""
    strand_of = np.full(times.size, -1)
    periods = np.empty(times.size)
    chain, count = np.empty(times.size, np.int64), 0
    for reach in range(1, 2 * _MOST_LEVELS):
        for first in range(min(times.size - reach, times.size * 2 // 3)):
            if strand_of[first] < 0 and strand_of[first + reach] < 0:
                chain[0], gap = first, times[first + reach] - times[first]
                if _follow(times, strand_of, chain, gap, tolerance)[0]:
                    for parts in (3, 2, 1):  # missed pulses can show a multiple of the period first
                        length, period = _follow(times, strand_of, chain, gap / parts, tolerance)
                        if length:
                            break
                    strand_of[chain[:length]] = count
                    periods[count] = period
                    count += 1
    return strand_of, periods[:count]


@compiled
def _follow(
    times: Floats, taken: Integers, chain: Integers, period: float, tolerance: float
) -> tuple[int, float]:
    """Extend `chain[0]` into a strand, forward and then back. Its length is 0 if there is none."""
    first = last = chain[0]
    length, slots = 1, 0
    if period < 8 * tolerance:
        return 0, 0.0
    for direction in (1, -1):
        n, missed = last if direction > 0 else first, 0
        while missed < min(2 + length // 3, 6):
            due = times[last if direction > 0 else first] + direction * (missed + 1) * period
            while 0 <= n < times.size and direction * (times[n] - due) < -tolerance:
                n += direction
            if not 0 <= n < times.size:
                break
            if abs(times[n] - due) <= tolerance and taken[n] < 0:
                chain[length], length, slots, missed = n, length + 1, slots + missed + 1, 0
                first, last = min(first, n), max(last, n)
                period = (times[last] - times[first]) / slots
            else:
                missed += 1
        if length < 4:
            return 0, 0.0
    is_strand = length >= _LEAST_IN_A_STRAND and length >= _LEAST_FILLED * (slots + 1)
    return length * is_strand, period
