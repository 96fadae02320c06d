"""Find pulses at the scale of samples, as runs of power with true gaps between them."""

import math
from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, largest, running_sum
from .edges import max_subarray
from .excess import excess_evidence

# A sample's log likelihood ratio of a pulse to noise, in its amplitude over the noise's. It is
# near that of a steady pulse 7 dB up, which is about the weakest that shows its gaps.
_NATS, _BREAK_EVEN = 4.0, 1.7
_TWO_EDGES = 10.0  # nats that a run or a gap must gain
_QUICK_SPAN, _QUICK_LEVEL = 8, 36.0  # samples, and their sum: with none so strong, there is no run
_QUICK_MARGIN = 300  # samples about those, which hold its ramps and what it stands on
# A filter rings after an edge, with this share of the power over the square of the distance.
_RINGING, _MOST_RINGING = 0.1, 0.01

# A fade passes through zero, and leaves 1/12 of the level under its half-amplitude points. A gap
# leaves less than the first of these, or than the second if it is longer than any fade.
_GAP_LEVEL, _LONG_GAP_LEVEL = 1 / 20, 1 / 6
_LONG_GAP = 1.5  # times the longer pulse beside it
_GAP_OF_WEAKER = 1 / 8  # of the weaker pulse: with more, the gap is that signal going on
_GAP_EVIDENCE = 30.0  # nats against noise having hidden the weaker pulse for so long
_SHORTEST_GAP = 5  # independent samples: a filter makes as much of a flip of phase
_FADES, _BEYOND_FADES = (
    3,
    6.0,
)  # in a signal with so many fades, a gap is this much longer than they
_STEADY = 0.07  # variance of a pulse's power over its square: with more, it fades by itself
_OF_A_FADING = 1 / 8  # of such a signal's length: a shorter gap is left to the spectrogram,
_MANY_CHANGES = 20  # unless the signal's power would have changed afresh so often within it
_NOISY_STEPS = 1.5  # times what noise adds to the steps of power, which is taken off them
_BESIDE = 128  # samples at least, on each side of a pulse, that show what it stands on

# A table of pulses has a row for each. FIRST and AFTER bound all of it that is above the noise, and
# START and END its half-amplitude points. LEVEL is its power over the noise between them.
FIRST, AFTER, START, END, LEVEL, BACKGROUND, _ON, _FADE_COUNT, _FADED, _COLUMNS = range(10)


class Pulse(NamedTuple):
    """One row of a table of pulses."""

    first: int
    after: int
    start: int
    end: int
    level: float
    background: float  # the power beside it, noise included

    def evidence(self, cells_a_sample: float) -> float:
        """The GLRT for it against its background, in nats."""
        cells = (self.end - self.start) * cells_a_sample
        return excess_evidence(cells * (1 + self.level) / self.background, cells)


class _Totals(NamedTuple):
    """Running sums of the powers, of their squares, and of their excess over the floor."""

    powers: Floats
    squares: Floats
    above: Floats


def find_pulses(powers: Floats, noise: float, cells_a_sample: float = 1.0) -> list[Pulse]:
    """The pulses in a row of powers. A signal that fades, however deeply, is one pulse."""
    table = _pulses(powers, np.float32(noise), float(cells_a_sample))
    edges, levels = table[:, :LEVEL].astype(int).tolist(), table[:, LEVEL:_ON].tolist()
    return [Pulse._make(a + b) for a, b in zip(edges, levels, strict=True)]


@compiled
def _pulses(raw: Floats, noise: np.float32, cells_a_sample: float) -> Floats:
    tables = [np.empty((0, _COLUMNS))]
    for first, after in _active_spans(raw, noise * np.float32(_QUICK_LEVEL), cells_a_sample):
        tables.append(_pulses_in(raw[first:after] * (np.float32(1) / noise), cells_a_sample))
        tables[-1][:, :LEVEL] += first
    table, count = np.empty((sum([len(each) for each in tables]), _COLUMNS)), 0
    for each in tables:
        table[count : count + len(each)] = each
        count += len(each)
    return table


@compiled
def _pulses_in(powers: Floats, cells_a_sample: float) -> Floats:
    floor, amplitudes = _with_ringing(powers, cells_a_sample), np.sqrt(powers)
    sums, above = running_sum(powers), running_sum(powers - floor)
    totals = _Totals(sums, running_sum(powers.astype(np.float64) ** 2), above)
    runs = _runs(amplitudes / np.sqrt(floor), _TWO_EDGES / (_NATS * cells_a_sample))
    table, count = np.zeros((len(runs), _COLUMNS)), 0
    for first, after in runs:
        start, end = first, after
        for _ in range(2):
            ramp = (end - start) // 4
            half = 0.5 * math.sqrt(
                (sums[end - ramp] - sums[start + ramp]) / (end - start - 2 * ramp)
            )
            start, end = max_subarray(amplitudes[first:after], half)
            start, end = first + start, first + end
        level = (sums[end] - sums[start]) / (end - start) - 1
        table[count, :LEVEL] = first, after, start, end
        table[count, LEVEL:] = level, 1.0, float(end - start), 0.0, 0.0
        while count and not _is_gap(table[count - 1], table[count], totals, cells_a_sample):
            _merge(table[count - 1], table[count])
            count -= 1
        count += 1
    for n in range(count):
        first, after = int(table[n, FIRST]), int(table[n, AFTER])
        start, end = int(table[n, START]), int(table[n, END])
        table[n, LEVEL] = (sums[end] - sums[start]) / (end - start) - 1  # with its fades
        reach = max(2 * (end - start), int(_BESIDE / cells_a_sample))
        before = max(first - reach, int(table[n - 1, AFTER]) if n else 0)
        beyond = min(after + reach, int(table[n + 1, FIRST]) if n + 1 < count else powers.size)
        beside = above[first] - above[before] + above[beyond] - above[after]
        table[n, BACKGROUND] = 1 + max(beside, 0.0) / max(first - before + beyond - after, 1)
    return table[:count]


@compiled
def _active_spans(powers: Floats, threshold: np.float32, cells: float) -> list[tuple[int, int]]:
    """The stretches about anything strong enough to be a run. The rest needs no closer look."""
    half, margin = _QUICK_SPAN // 2, int(_QUICK_MARGIN / cells)
    sums = np.empty(powers.size // half, np.float32)
    for n in range(np.uint64(sums.size)):
        sums[n] = powers[4 * n] + powers[4 * n + 1] + powers[4 * n + 2] + powers[4 * n + 3]
    spans = [(0, 0)][:0]
    for n in range(sums.size - 1):
        if sums[n] + sums[n + 1] > threshold:
            first, after = max(n * half - margin, 0), min((n + 2) * half + margin, powers.size)
            if spans and first <= spans[-1][1]:
                first = spans.pop()[0]
            spans.append((first, after))
    return spans


@compiled
def _with_ringing(powers: Floats, cells_a_sample: float) -> Floats:
    """The noise, with what the strongest nearby sample may leave at each."""
    floor = np.ones(powers.size, np.float32)
    if largest(powers) * _MOST_RINGING < 2:
        return floor
    reach = _RINGING / cells_a_sample**2
    for forward in (True, False):
        source, distance = 0.0, 1.0
        for step in range(powers.size):
            n = step if forward else powers.size - 1 - step
            ringing = source * min(_MOST_RINGING, reach / (distance * distance))
            distance += 1
            if powers[n] * _MOST_RINGING >= 0.5 * ringing:
                source, distance = powers[n], 1.0
            floor[n] = max(floor[n], np.float32(1 + ringing))
    return floor


@compiled
def _runs(amplitudes: Floats, cost: float) -> list[tuple[int, int]]:
    """The likeliest runs, by a CUSUM in each direction. That is the Viterbi path of two states."""
    runs = []
    is_on, first, turn, since = False, 0, 0, 0.0
    for n in range(amplitudes.size):
        since += _BREAK_EVEN - amplitudes[n] if is_on else amplitudes[n] - _BREAK_EVEN
        if since <= 0:
            turn, since = n + 1, 0.0
        elif since > cost:
            if is_on:
                runs.append((first, turn))
            is_on, first, turn, since = not is_on, turn, n + 1, 0.0
    if is_on:
        runs.append((first, turn))
    return runs


@compiled
def _is_gap(one: Floats, other: Floats, totals: _Totals, cells_a_sample: float) -> bool:
    """Whether the signal stops between two runs, and does not just fade or sink into the noise."""
    above = totals.above
    silent, dim = other[FIRST] - one[AFTER], other[START] - one[END]
    left = max((above[int(other[FIRST])] - above[int(one[AFTER])]) / silent, 0.0)
    weaker = min(one[LEVEL], other[LEVEL])
    nats = silent * cells_a_sample * (math.sqrt(1 + weaker) - math.sqrt(1 + left)) ** 2
    is_brief = dim * cells_a_sample < _SHORTEST_GAP
    if is_brief or left > _GAP_OF_WEAKER * weaker or nats < _GAP_EVIDENCE:
        return False
    fades = one[_FADE_COUNT] + other[_FADE_COUNT]
    if fades >= _FADES and dim * fades < _BEYOND_FADES * (one[_FADED] + other[_FADED]):
        return False
    longer = one if one[END] - one[START] > other[END] - other[START] else other
    start, end = int(longer[START]), int(longer[END])
    level = (totals.powers[end] - totals.powers[start]) / (end - start) - 1
    variance = (totals.squares[end] - totals.squares[start]) / (end - start) - (level + 1) ** 2
    own = variance - 2 * level - 1  # the rest is the noise's
    if own > _STEADY * level * level and dim < _OF_A_FADING * (end - start):
        steps = np.diff(np.diff(totals.powers[start : end + 1]))
        change = (steps * steps).mean() / 2 - _NOISY_STEPS * (2 * level + 1)
        if dim * change < _MANY_CHANGES * own:
            return False
    is_long = dim > _LONG_GAP * (end - start)
    allowed = (_LONG_GAP_LEVEL if is_long else _GAP_LEVEL) * (one[LEVEL] + other[LEVEL]) / 2
    return bool(above[int(other[START])] - above[int(one[END])] < allowed * dim)


@compiled
def _merge(one: Floats, other: Floats) -> None:
    on = one[_ON] + other[_ON]
    one[LEVEL] = (one[LEVEL] * one[_ON] + other[LEVEL] * other[_ON]) / on
    one[_FADED] += other[_FADED] + other[START] - one[END]
    one[_FADE_COUNT] += other[_FADE_COUNT] + 1
    one[AFTER], one[END], one[_ON] = other[AFTER], other[END], on
