"""Name the pattern of one train's pulse repetition intervals (PRI), of which pulses are missing."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Flags, Floats, Integers

PRI_KINDS = ("fixed", "staggered", "jittered", "dwell", "sliding")

# The tolerance of a time of arrival.
_STANDARD_ERRORS = 1.5
_PRI_WANDER = 0.001  # of the usual gap, which even a fixed PRI is allowed
_WIDEST_TOLERANCE = 0.1  # of the usual gap: with more, chance alone would fill slots
_LEAST_TOLERANCE = 1e-12  # seconds, for pulses that all came at once

_FEWEST_FOR_A_PRI = 3  # pulses: two gaps, to compare
_SHORT_GAP_DIVISOR = 5  # the gap a fifth of the way up is taken to span no missed pulse
_SINGLE_GAP = 1.65  # intervals: between the longest jittered gap and the shortest double one
_MEAN_PASSES = 3  # the count of slots settles by then
_LONGEST_COUNTED = 6.5  # intervals: in a longer gap the slots might be miscounted
_SPREAD_QUANTILE, _SPREAD_DEVIATIONS = 0.8, 1.28  # leaves out the gaps that strays make
_EVEN = 2  # most radars' longest interval is under this many times their shortest

# A stagger whose levels are multiples of the shortest leaves regular holes in a fixed PRI.
_LONGEST_FRAME = 24  # slots
_FEWEST_HOLES = 0.25  # of the slots; fewer are a fixed PRI that is blanked now and then
_HOLES_EVIDENCE = 10.0  # nats, beyond those that the choice of holes costs

_FEWEST_JITTERED = 6  # pulses
_MOST_JITTER = 0.22  # rms, of the interval: with more, gaps and double gaps run together
_COUNTED_SHARE = 0.75  # of a jittered train's gaps
_STRAY_GAPS = 0.05
_DEAD_TIME = 0.4  # of the mean gap: random senders also rest after each pulse
_JITTER_EVIDENCE, _JITTER_EVIDENCE_A_GAP = 4.0, 0.15  # nats, over random arrivals

# In a run, each gap follows from the two before it. Dwells and slides are made of runs.
_BEND, _STEEPEST = 0.3, 0.2  # of the step from gap to gap; of the gap
_SHORTEST_RUN = 5  # gaps: pulses that are lost in turn give shorter ones
_SHORTEST_SLIDE = 8  # gaps: fewer that rise in order are a stagger's
_SHARE_IN_RUNS = 0.25  # of the gaps, which is what losing three pulses in ten leaves
_APART, _SLIDE = 0.01, 0.03  # of the interval: between two dwells' levels; along a slide
_FLAT = 4  # tolerances, within which a run keeps one level
_FLAT_SHARE = 0.8  # of a dwell's runs
_LOST = 0.05  # of the gaps in runs: fewer, at a multiple of a level, are pulses lost in turn
_ODD_SHARE = 0.01  # of the gaps in runs: where a slide starts again, a double gap can join one
_MOST_SLOTS = 4  # in one gap of a PRI that changes
_MISS_COST, _SWITCH_COST = 0.06, 0.25  # beside a change of the interval's logarithm


class PriPattern(NamedTuple):
    """A train's PRI pattern. Each of `strands` is the latest time of one strand."""

    kind: str | None  # one of `PRI_KINDS`; nothing if there is no pattern
    members: Integers
    tolerance: float
    interval: float = 0.0  # the mean
    shortest: float = 0.0
    longest: float = 0.0
    levels: Sequence[float] = ()  # in their order, from the shortest
    evidence: float = 0.0  # nats against random arrivals
    filled: float = 0.0  # the share of its slots
    frame: float = 0.0
    strands: Sequence[float] = ()
    group_offsets: Sequence[float] = ()
    echo_delays: Sequence[float] = ()

    @property
    def is_even(self) -> bool:
        """Whether its intervals are as alike as most radars' are."""
        return _EVEN * self.shortest > self.longest

    def in_step(self, times: Floats) -> Flags:
        """Which of its members' times keep the rhythm, and are not strays among them."""
        gaps = np.diff(times)[:, None]
        known = [*self.levels, *self.group_offsets, *self.echo_delays]
        if self.kind == "fixed":
            known += [self.interval * slots for slots in range(1, _MOST_SLOTS)]
        fits = (np.abs(gaps - known) < 2 * self.tolerance).any(axis=1)
        if self.kind == "sliding":
            fits |= _runs(np.diff(times), self.tolerance)[0]
        is_sharp = np.r_[fits, False] | np.r_[False, fits]
        if self.kind != "jittered":
            return is_sharp
        fits = gaps[:, 0] > self.shortest - self.tolerance
        return is_sharp | (np.r_[fits, True] & np.r_[True, fits])


@compiled
def tolerance_of(times: Floats, time_error: float) -> float:
    """How far from its slot a pulse may be."""
    usual = np.median(np.diff(times)) if times.size > 1 else 0.0
    error = _STANDARD_ERRORS * time_error + _PRI_WANDER * usual
    return float(max(min(error, _WIDEST_TOLERANCE * usual), _LEAST_TOLERANCE))


def fixed_evidence(hits: float, slots: float, gap: float, tolerance: float) -> float:
    """Nats against random pulses, `gap` apart, having filled so many of the slots."""
    share = min(max(hits, 1) / slots, 1.0)
    return hits * (math.log(share * gap / (2 * tolerance)) - (1 - share))


def repeating(
    members: Integers, frame: float, strands: Sequence[float], tolerance: float
) -> PriPattern:
    """The fixed or staggered pattern that has a pulse at each of the times, every frame."""
    phases = sorted((time - strands[0]) % frame for time in strands)
    levels = _from_shortest([b - a for a, b in zip(phases, [*phases[1:], frame], strict=True)])
    return PriPattern(
        "fixed" if len(strands) == 1 else "staggered",
        members,
        tolerance,
        frame / len(strands),
        levels[0],
        max(levels),
        levels if len(strands) > 1 else (),
        frame=frame,
        strands=strands,
    )


def one_train(times: Floats, members: Integers, tolerance: float) -> PriPattern:
    """The pattern of the `members`, if they are all one train's."""
    own = times[members]
    if len(own) < _FEWEST_FOR_A_PRI:
        return PriPattern(None, members, tolerance)
    gaps = own[1:] - own[:-1]
    if changing := _changing(gaps, members, tolerance):
        return changing
    interval, slots, counted = _base_interval(gaps)
    spread, evidence, shortest, longest = _jitter(gaps / interval)
    filled = counted / max(slots, 1)
    if spread * interval < tolerance and counted > 1:
        frame, strands = _holes(own, interval) if filled < 1 - _FEWEST_HOLES / 2 else (1, own[-1:])
        pattern = repeating(members, frame * interval, strands.tolist(), tolerance)
        evidence = fixed_evidence(counted - 1, slots - 1, interval / filled, tolerance)
        return pattern._replace(evidence=evidence, filled=filled * frame / len(strands))
    threshold = max(_JITTER_EVIDENCE, _JITTER_EVIDENCE_A_GAP * len(gaps))
    if len(own) < _FEWEST_JITTERED or evidence < threshold:
        return PriPattern(None, members, tolerance)
    limits = shortest * interval, longest * interval
    return PriPattern("jittered", members, tolerance, interval, *limits, (), evidence, filled)


def _from_shortest(levels: list[float]) -> list[float]:
    first = levels.index(min(levels))
    return levels[first:] + levels[:first]


def _changing(gaps: Floats, members: Integers, tolerance: float) -> PriPattern | None:
    """A PRI that dwells on levels, or slides."""
    in_run, means, ranges, lengths = _runs(gaps, tolerance)
    if not len(lengths) or lengths.sum() < _SHARE_IN_RUNS * len(gaps):
        return None
    known = gaps[in_run]
    shortest, longest = float(known.min()), float(known.max())
    if longest - shortest < max(_APART * shortest, _FLAT * tolerance):
        return None
    is_flat = ranges < _FLAT * tolerance
    levels = []
    if lengths[is_flat].sum() > _FLAT_SHARE * lengths.sum():
        levels = _dwells(means[is_flat], lengths[is_flat], tolerance)
    if len(levels) > 1:
        shortest, longest = min(levels), max(levels)
    elif levels or longest < (1 + _SLIDE) * shortest or lengths.max() < _SHORTEST_SLIDE:
        return None
    else:
        shortest, longest = np.quantile(known, [_ODD_SHARE, 1 - _ODD_SHARE]).tolist()
    interval, filled = _mean_interval(gaps, in_run, shortest, longest)
    evidence = fixed_evidence(len(known) - 2 * len(lengths), len(gaps), interval, 2 * tolerance)
    kind = "dwell" if levels else "sliding"
    return PriPattern(
        kind, members, tolerance, interval, shortest, longest, levels, evidence, filled
    )


def _dwells(means: Floats, lengths: Integers, tolerance: float) -> list[float]:
    """The levels that runs keep to, in the order of their first; none if they creep."""
    order = np.argsort(means)
    is_apart = np.diff(means[order]) > np.maximum(_APART * means[order[1:]], 2 * tolerance)
    levels: dict[int, float] = {}
    for runs in np.split(order, np.flatnonzero(is_apart) + 1):
        level = float(np.average(means[runs], weights=lengths[runs]))
        if np.ptp(means[runs]) > max(_SLIDE * level, _FLAT * tolerance):
            return []
        is_multiple = any(abs(math.remainder(level, each)) < tolerance for each in levels.values())
        if not is_multiple or lengths[runs].sum() > max(_LOST * lengths.sum(), 2 * _SHORTEST_RUN):
            levels[int(runs.min())] = level
    return _from_shortest([levels[first] for first in sorted(levels)])


@compiled
def _runs(gaps: Floats, tolerance: float) -> tuple[Flags, Floats, Floats, Integers]:
    """Which gaps are in a run, and each run's mean, range and length."""
    in_run, lengths = np.zeros(gaps.size, np.bool_), np.empty(gaps.size, np.int64)
    means, ranges = np.empty(gaps.size), np.empty(gaps.size)
    count = first = 0
    for n in range(1, gaps.size):
        if n + 1 < gaps.size:
            step, bend = abs(gaps[n + 1] - gaps[n - 1]) / 2, gaps[n + 1] - 2 * gaps[n] + gaps[n - 1]
            if abs(bend) < 2 * tolerance + _BEND * step and step < _STEEPEST * gaps[n]:
                continue
        run = gaps[first : n + 1]
        if run.size >= _SHORTEST_RUN and run.min() > 0:
            in_run[first : n + 1] = True
            means[count], ranges[count], lengths[count] = run.mean(), np.ptp(run), run.size
            count += 1
        first = n
    return in_run, means[:count], ranges[:count], lengths[:count]


@compiled
def _mean_interval(
    gaps: Floats, is_single: Flags, shortest: float, longest: float
) -> tuple[float, float]:
    """And the share of slots filled. Viterbi's search finds each gap's smoothest count."""
    costs, slots = np.zeros(_MOST_SLOTS), np.zeros(_MOST_SLOTS)
    logs = np.log(np.arange(1.0, _MOST_SLOTS + 1))
    elapsed, counted, before = 0.0, 0, 0.0
    for n in range(gaps.size):
        if not (1 - _STEEPEST) * shortest < gaps[n] < _MOST_SLOTS * longest:
            continue
        now, old_costs, old_slots = math.log(gaps[n]), costs.copy(), slots.copy()
        costs[:] = np.inf
        for k in range(1 if is_single[n] else _MOST_SLOTS):
            for j in range(_MOST_SLOTS):
                change = min(abs(now - logs[k] - before + logs[j]), _SWITCH_COST)
                change += _SWITCH_COST * (gaps[n] > (k + 1) * (1 + _STEEPEST) * longest)
                if old_costs[j] + change + _MISS_COST * k < costs[k]:
                    costs[k] = old_costs[j] + change + _MISS_COST * k
                    slots[k] = old_slots[j] + k + 1
        elapsed, counted, before = elapsed + gaps[n], counted + 1, now
    total = slots[costs.argmin()]
    return elapsed / total, counted / total


@compiled
def _base_interval(gaps: Floats) -> tuple[float, int, int]:
    """The interval of which the others are multiples; and the slots and gaps outside silences."""
    interval = max(np.sort(gaps)[gaps.size // _SHORT_GAP_DIVISOR], _LEAST_TOLERANCE)
    singles = gaps[(gaps > 0.5 * interval) & (gaps < _SINGLE_GAP * interval)]
    interval, slots, counted = singles.mean() if singles.size else interval, 0, 0
    for _ in range(_MEAN_PASSES):
        slots, counted, elapsed = 0, 0, 0.0
        for gap in gaps:
            if gap < _LONGEST_COUNTED * interval:
                slots, elapsed = slots + round(gap / interval), elapsed + gap
                counted += gap > interval / 2
        interval = elapsed / slots if slots else interval
    return float(interval), slots, counted


@compiled
def _jitter(gaps: Floats) -> tuple[float, float, float, float]:
    """For gaps in intervals: their spread about whole numbers, the evidence of a jittered PRI over
    random arrivals, and the shortest and longest single gap."""
    slots = np.maximum(np.rint(gaps), 1)
    errors = np.abs(gaps - slots)
    rank = int(_SPREAD_QUANTILE * (gaps.size - 1) + 0.5)
    spread, is_counted = np.sort(errors)[rank], gaps < _LONGEST_COUNTED
    jitter = np.sort(errors / np.sqrt(slots))[rank] / _SPREAD_DEVIATIONS
    singles = gaps[slots == 1]
    singles = singles[np.abs(singles - 1) <= 3 * jitter]
    if not (0 < jitter < _MOST_JITTER and is_counted.mean() > _COUNTED_SHARE and singles.size):
        return spread, 0.0, 1.0, 1.0
    gaps, slots, errors = gaps[is_counted], slots[is_counted], errors[is_counted]
    filled, rest = gaps.size / slots.sum(), min(gaps.min(), _DEAD_TIME * gaps.mean())
    at_random = np.exp((rest - gaps) / (gaps.mean() - rest)) / (gaps.mean() - rest)
    variance = jitter**2 * slots
    in_slot = np.exp(-(errors**2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)
    odds = filled * (1 - filled) ** (slots - 1) * in_slot / at_random
    evidence = np.log((1 - _STRAY_GAPS) * odds + _STRAY_GAPS).sum() - 1.5 * math.log(gaps.size)
    return spread, evidence, singles.min(), singles.max()


@compiled
def _holes(times: Floats, interval: float) -> tuple[int, Floats]:
    """The slots in a frame of which some are never filled, and the latest time in each other."""
    steps = np.diff(times) / interval
    slots = np.zeros(times.size, np.int64)
    slots[1:] = np.cumsum(np.rint(steps))
    best, found, strands = _HOLES_EVIDENCE, 1, times[-1:].copy()
    for frame in range(3, _LONGEST_FRAME + 1):
        counts = np.bincount(slots % frame, minlength=frame)
        is_used = 4 * counts > counts.max()  # a stray may fall in a hole
        share = is_used.mean()
        evidence = -times.size * math.log(share) - frame * math.log(2)
        is_full = 2 * counts[is_used].min() > slots[-1] / frame
        is_empty = counts[~is_used].sum() <= _STRAY_GAPS * times.size
        if share <= 1 - _FEWEST_HOLES and evidence > best and is_full and is_empty:
            latest = np.zeros(frame)
            for n in range(times.size):
                latest[slots[n] % frame] = times[n]
            best, found, strands = evidence, frame, latest[is_used]
    return found, strands
