"""Deinterleave pulses by sequence search: find the PRI patterns in their times of arrival.

A strand is a series of pulses that repeats every frame. A fixed PRI has one, and a stagger has
one for each level. A slot is a time at which a pulse is due.
"""

import math

import numpy as np

from ..compiling import compiled, inlined
from ..dsp import Floats, Integers
from .groups import fold
from .pri import PriPattern, fixed_evidence, one_train, repeating, tolerance_of

# Following a strand.
_SHORTEST_STRAND = 6  # pulses: fewer fall in step by chance
_SHORTEST_PERIOD = 8  # tolerances: with less, chance alone would fill slots
_PROMISING = 4  # pulses forward, without which a trial period is given up
_LONGEST_SILENCE = 8  # slots, once the period is known
# On trial, the slots that may be missed in a row grow with the strand, up to a limit.
_FIRST_MISSES, _PULSES_PER_MISS, _MOST_MISSES = 2, 3, 6
_PLAINLY_FILLED = 0.72  # of its slots, in a strand that shows a new period
_FILLED = 0.45  # in one whose period is known

# Strands into trains.
_MOST_LEVELS = 16  # of a stagger, which bounds the search
_FRAME_DIVISORS = (3, 2, 2)  # missed pulses can show a multiple of the frame first
_DIVISION_SLACK = 0.65  # a frame that is n times finer must hold n less this times the pulses
_FEWEST_IN_STEP, _SHARE_IN_STEP = 3, 0.25  # a further strand's pulses, and share of the first's
_SLIP = 2  # tolerances over the whole train, within which two frames keep step
_SAME_PLACE = 3  # tolerances: both times are in error, and so is the frame
_HOLES = 1.01  # a mean interval that grows by more than rounding shows empty places in the frame
# Strands that hold less than this share of the pulses, and are all shorter, are chance in jitter.
_SHARE_IN_STRANDS, _BEYOND_CHANCE = 0.3, 20
_OCCUPIED = 0.55  # of the places that a shorter frame would have
_HANDOVER = 4  # pulses from the end of one mode to the start of the next
_LEFTOVER_DIVISOR = 6  # under a sixth of the pulses, left over, are strays and no train


def deinterleave(times: Floats, levels: Floats, time_error: float) -> list[PriPattern]:
    """Share ascending times out among trains, the largest first. `levels` are in dB."""
    folded = fold(times, levels, tolerance_of(times, time_error))
    leaders = times[folded.leaders]
    patterns = _patterns(leaders, tolerance_of(leaders, time_error))
    return sorted(map(folded.unfold, patterns), key=lambda pattern: -len(pattern.members))


def _patterns(times: Floats, tolerance: float) -> list[PriPattern]:
    everything = np.arange(len(times))
    single = one_train(times, everything, tolerance)
    if len(times) < 2 * _SHORTEST_STRAND or single.kind not in (None, "jittered"):
        return [single]
    strand_of, frames = _strands(times, tolerance)
    lengths = np.bincount(strand_of + 1)[1:]
    if lengths.sum() < _SHARE_IN_STRANDS * len(times) and lengths.max(initial=0) < _BEYOND_CHANCE:
        return [single]
    patterns: list[PriPattern] = []
    for frame in np.unique(frames).tolist():
        members = np.flatnonzero(np.isin(strand_of, np.flatnonzero(frames == frame)))
        parts = [each for each in patterns if _divides(each.frame, frame, times, tolerance)]
        joined = np.sort(np.concatenate([members, *(each.members for each in parts)]))
        whole = _strand_train(times, joined, frame, tolerance)
        if parts and not _is_one_stagger(whole, parts, times, tolerance):
            # Or it is one level of a stagger, which a radar in step with it hides now and then.
            whole = _strand_train(times, joined, parts[0].frame, tolerance)
            if not (parts[0].kind == "staggered" and whole.is_even):
                whole, parts = _strand_train(times, members, frame, tolerance), []
        patterns = [each for each in patterns if all(each is not part for part in parts)] + [whole]
    patterns = _through_changes([_simplest(times, each) for each in patterns])
    rest = everything[strand_of < 0]
    others = one_train(times, rest, tolerance)
    if len(rest) >= max(2 * _SHORTEST_STRAND, len(times) / _LEFTOVER_DIVISOR) and others.kind:
        return [*patterns, others]
    return patterns


def _through_changes(patterns: list[PriPattern]) -> list[PriPattern]:
    """A pattern that starts where another has ended is the same radar in a new mode."""
    joined: list[PriPattern] = []
    for pattern in sorted(patterns, key=lambda each: each.members[0]):
        start = pattern.members[0]
        ended = [n for n, each in enumerate(joined) if 0 < start - each.members[-1] <= _HANDOVER]
        members = [joined.pop(ended[0]).members] if ended else []
        joined.append(pattern._replace(members=np.concatenate([*members, pattern.members])))
    return joined


def _places(times: list[float], frame: float, tolerance: float) -> list[float]:
    """The latest of the times at each place in the frame."""
    lasts: list[float] = []
    for time in times:
        errors = (abs(math.remainder(time - last, frame)) for last in lasts)
        place = next(
            (n for n, error in enumerate(errors) if error < _SAME_PLACE * tolerance), len(lasts)
        )
        lasts[place : place + 1] = [time]
    return lasts


def _simplest(times: Floats, pattern: PriPattern) -> PriPattern:
    """Pulses that are lost in a rhythm, as in an antenna's nulls, show a multiple of the frame."""
    strands, tolerance = sorted(pattern.strands), pattern.tolerance
    for parts in range(min(len(strands), _MOST_LEVELS), 1, -1):
        places = len(_places(strands, pattern.frame / parts, tolerance))
        # Otherwise the holes are the stagger's own: a level is a multiple or a sum of others.
        may_have_holes = places > 1 and parts > 2
        if len(strands) >= (_OCCUPIED if may_have_holes else 1) * places * parts:
            return _strand_train(times, pattern.members, pattern.frame / parts, tolerance)
    return pattern


def _strand_train(times: Floats, members: Integers, frame: float, tolerance: float) -> PriPattern:
    lasts = _places(times[members].tolist(), frame, tolerance)
    pattern = repeating(members, frame, lasts, tolerance)
    slots = float(times[members[-1]] - times[members[0]]) / pattern.interval + 1
    gap = float(times[-1] - times[0]) / len(times)
    evidence = fixed_evidence(len(members) - len(lasts) - 1, slots, gap, tolerance)
    return pattern._replace(evidence=evidence, filled=len(members) / slots)


def _divides(shorter: float, frame: float, times: Floats, tolerance: float) -> bool:
    slip = abs(math.remainder(frame, shorter)) * (times[-1] - times[0]) / frame
    return bool(slip < _SLIP * tolerance)


def _is_one_stagger(
    whole: PriPattern, parts: list[PriPattern], times: Floats, tolerance: float
) -> bool:
    """Levels that add up alike pass for a faster train within the stagger.

    So does one level that is the sum of the others. Two radars in step would give far more uneven
    intervals, and would leave no regular holes.
    """
    if whole.is_even or abs(whole.longest - whole.frame / 2) < _SAME_PLACE * tolerance:
        return True
    return any(
        _strand_train(times, part.members, whole.frame, tolerance).interval > _HOLES * part.interval
        for part in parts
    )


@compiled
def _strands(times: Floats, tolerance: float) -> tuple[Integers, Floats]:
    """The strand of each time, or -1, and each strand's frame. Short frames are tried first."""
    strand_of = np.full(times.size, -1)
    frames = np.empty(times.size)
    chain, count = np.empty(times.size, np.int64), 0
    early = times.size * 2 // 3  # a strand that starts later is too short to judge
    for reach in range(1, 2 * _MOST_LEVELS):
        for first in range(min(times.size - reach, early)):
            if strand_of[first] >= 0 or strand_of[first + reach] >= 0:
                continue
            chain[0], gap = first, times[first + reach] - times[first]
            length, slots, period = _follow(times, strand_of, chain, gap, tolerance, False)
            if length >= _SHORTEST_STRAND and length >= _PLAINLY_FILLED * (slots + 1):
                total, frame = _take_frame(times, strand_of, chain, period, tolerance, count)
                frames[count:total] = frame
                count = total
    return strand_of, frames[:count]


@compiled
def _take_frame(
    times: Floats, strand_of: Integers, chain: Integers, period: float, tolerance: float, count: int
) -> tuple[int, float]:
    """Number `chain[0]`'s strand and all that keep step with it. Returns the count and the frame.

    With the frame known, a strand needs less to show itself: a stagger's are never all as full.
    """
    longest, _, frame = _follow(times, strand_of, chain, period, tolerance, True)
    for parts in _FRAME_DIVISORS:
        length, _, finer = _follow(times, strand_of, chain, frame / parts, tolerance, True)
        if length > (parts - _DIVISION_SLACK) * longest:
            longest, frame = length, finer
    _follow(times, strand_of, chain, frame, tolerance, True)
    strand_of[chain[:longest]] = count
    count += 1
    for first in range(times.size):
        if strand_of[first] < 0:
            chain[0] = first
            length, slots, own = _follow(times, strand_of, chain, frame, tolerance, True)
            threshold = max(_FEWEST_IN_STEP, _SHARE_IN_STEP * longest)
            if length < threshold or abs(own - frame) * slots > _SLIP * tolerance:
                continue
            gaps = np.diff(np.sort(times[chain[:length]]))
            if (gaps < 1.5 * frame).mean() >= _FILLED:  # not a train at twice the frame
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
    if period < _SHORTEST_PERIOD * tolerance:
        return length, slots, period
    for end, direction in ((1, 1), (0, -1)):
        n, missed = chain[0], 0
        while missed < (_LONGEST_SILENCE if patient else _misses_allowed(length)):
            due = ends[end] + direction * (missed + 1) * period
            while 0 <= n < times.size and direction * (times[n] - due) < -tolerance:
                n += direction
            if not 0 <= n < times.size:
                break
            if abs(times[n] - due) <= tolerance and taken[n] < 0:
                chain[length], length, slots, missed = n, length + 1, slots + missed + 1, 0
                ends[end] = (times[n] + due) / 2
                if slots >= _SHORTEST_STRAND or not patient:
                    period = (ends[1] - ends[0]) / slots
            else:
                missed += 1
        if length < _PROMISING and not patient:
            break
    return length, slots, period


@inlined
def _misses_allowed(length: int) -> int:
    return min(_FIRST_MISSES + length // _PULSES_PER_MISS, _MOST_MISSES)
