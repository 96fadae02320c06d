"""The loops that lay a table of one period along the samples, and fold the samples into one."""

import math
from typing import NamedTuple

import numpy as np

from ..compiling import compiled_unlocked
from ..dsp import Floats, Samples, power, shift
from .spectrum import CELL, usual

# The columns of `cell_sums`: products of the samples, the replica and its slope.
MATCH, SLOPE_MATCH, SLOPE_OVERLAP, NORM, SLOPE_NORM, ENERGY = range(6)

OVERRUN = 8 * CELL  # entries: a cell's worth at the most oversampling

_A_BIT = np.float32(2**-24)
_OUTLIER = np.float32(8)  # times the level at its phase: such a sample is some other signal's
_CLEARLY = 6.0  # nepers over the root of the periods, which is nearly five deviations
PHASE_NOISE = 8e-6  # rad² a sample, which errs on the side of a poor oscillator
_LOG_BIAS = 0.83 + 0.057  # bits by which the mean of a float's bits understates noise's power


class Clock(NamedTuple):
    """Where in its period a signal is, in turns: at the first sample, and more at each."""

    turn: float
    rate: float


@compiled_unlocked
def cell_sums(
    samples: Samples, table: Samples, clock: Clock, carrier: float
) -> tuple[Samples, Samples]:
    """The replica, and a row of sums for each cell.

    The table goes on for `OVERRUN` entries into its next period.
    """
    size, replica = table.size - OVERRUN, np.empty(samples.size, np.complex64)
    sums = np.zeros((-(-samples.size // CELL), 6), np.complex128)
    step, slopes = np.uint64(clock.rate * size * 2**32), np.empty(CELL, np.complex64)
    turns = shift(np.ones(CELL, np.complex64), carrier)
    turn, stride = 1 + 0j, np.exp(2j * np.pi * carrier * CELL)
    for cell in range(len(sums)):
        seen, made = samples[cell * CELL :][:CELL], replica[cell * CELL :][:CELL]
        place = np.uint64((clock.turn + cell * CELL * clock.rate) % 1 * size * 2**32)
        for n in range(np.uint64(seen.size)):
            index = (place + n * step) >> np.uint64(32)
            made[n], slopes[n] = table[index], table[index + np.uint64(1)]
        first_turn, turn = np.complex64(turn), turn * stride
        for n in range(np.uint64(seen.size)):
            share = np.float32(np.int32(np.uint32(place + n * step) >> np.uint32(8))) * _A_BIT
            low, rise, phase = made[n], slopes[n] - made[n], turns[n] * first_turn
            between = np.complex64(
                complex(low.real + share * rise.real, low.imag + share * rise.imag)
            )
            made[n], slopes[n] = between * phase, rise * phase
        a = b = c = d = e = f = norm = slope_norm = energy = np.float32(0)
        for n in range(seen.size):
            x, t, s = seen[n], made[n], slopes[n]
            a, b = a + x.real * t.real + x.imag * t.imag, b + x.imag * t.real - x.real * t.imag
            c, d = c + x.real * s.real + x.imag * s.imag, d + x.imag * s.real - x.real * s.imag
            e, f = e + t.real * s.real + t.imag * s.imag, f + t.imag * s.real - t.real * s.imag
            norm += t.real * t.real + t.imag * t.imag
            slope_norm += s.real * s.real + s.imag * s.imag
            energy += x.real * x.real + x.imag * x.imag
        if energy:  # a gap in the samples says nothing
            row = sums[cell]
            row[MATCH], row[SLOPE_MATCH] = complex(a, b), complex(c, d) * size
            row[SLOPE_OVERLAP], row[NORM] = complex(e, f) * size, norm
            row[SLOPE_NORM], row[ENERGY] = slope_norm * float(size) ** 2, energy
    return replica, sums  # type: ignore[return-value]


@compiled_unlocked
def smoothed_gains(
    sums: Samples, noise: float, usual: float, level: float
) -> tuple[Samples, Floats]:
    """The replica's gain in each cell, by a Kalman smoother, and the weight that each cell had.

    `noise` is the density in its band, `usual` the power that it leaves, and `level` its last
    squared gain. A cell that holds more than that is some other signal's, and is coasted through.
    """
    count, wander = len(sums), PHASE_NOISE * CELL * level
    gains, weights = np.zeros(count, np.complex128), np.empty(count)
    ahead, sureness = np.empty(count, np.complex128), np.empty(count)
    for round_ in range(3):
        known, sure = 0j, 0.0
        for n in range(count):
            match, norm, energy = sums[n, MATCH], sums[n, NORM].real, sums[n, ENERGY].real
            squared = gains[n].real ** 2 + gains[n].imag ** 2
            left = energy - 2 * (match * gains[n].conjugate()).real + squared * norm
            left -= 0.0 if round_ else 1.5 * level * norm
            weights[n] = 1 / (noise + max(left - 2 * usual * CELL, 0.0))
            ahead[n] = known = known + match * weights[n]
            sureness[n] = sure = sure + norm * weights[n]
            fade = 1 / (1 + wander * sure)
            known, sure = known * fade, sure * fade
        known, sure = 0j, 1e-300
        for n in range(count - 1, -1, -1):
            gains[n] = (ahead[n] + known) * (1 / (sureness[n] + sure))
            sure += sums[n, NORM].real * weights[n]
            fade = 1 / (1 + wander * sure)
            known, sure = (known + sums[n, MATCH] * weights[n]) * fade, sure * fade
    return gains.astype(np.complex64), weights


@compiled_unlocked
def subtract(samples: Samples, replica: Samples, gains: Samples) -> None:
    """In place, with the gain drawn straight from one cell's middle to the next. Zeros stay."""
    for cell in range(-1, gains.size):
        gain = gains[max(cell, 0)]
        slope = (gains[min(cell + 1, gains.size - 1)] - gain) * np.float32(1 / CELL)
        first, after = max(cell * CELL + CELL // 2, 0), (cell + 1) * CELL + CELL // 2
        seen, made = samples[first:after], replica[first:after]
        for n in range(seen.size):
            x, t, late = seen[n], made[n], np.float32(n + 0.5)
            is_there = np.float32((x.real != 0) | (x.imag != 0))
            a = (gain.real + slope.real * late) * is_there
            b = (gain.imag + slope.imag * late) * is_there
            seen[n] = complex(x.real - a * t.real + b * t.imag, x.imag - a * t.imag - b * t.real)


def raised_levels(samples: Samples, clock: Clock, size: int) -> tuple[Floats, float]:
    """The power at each phase where that is clearly above the usual, which it is elsewhere."""
    levels = _levels_by_phase(samples, clock, size)
    noise, doubt = usual(levels), _CLEARLY / math.sqrt(len(samples) * clock.rate)
    return np.where(levels > noise * math.exp(doubt), levels, noise), noise


@compiled_unlocked
def _levels_by_phase(samples: Samples, clock: Clock, size: int) -> Floats:
    """The power at each phase of the period, as a geometric mean, which outliers hardly move."""
    bits, totals, counts = power(samples).view(np.int32), np.zeros(size), np.zeros(size)
    place, step = clock.turn % 1 * size, clock.rate * size
    for value in bits:
        place -= size * (place >= size)
        totals[np.uint32(place)] += value
        counts[np.uint32(place)] += value > 0
        place += step
    return 2 ** (totals / np.maximum(counts, 1) / 2**23 - 127 + _LOG_BIAS)  # type: ignore[no-any-return]


@compiled_unlocked
def clicks(samples: Samples, clock: Clock, size: int, noise: float) -> Floats:
    """At each phase where samples stand out far more often than elsewhere, their typical size."""
    counts, logs = np.zeros(size), np.zeros(size)
    for n in np.flatnonzero(power(samples) > _OUTLIER * noise):
        place = int((clock.turn + n * clock.rate) % 1 * size)
        counts[place] += 1
        logs[place] += np.log(abs(samples[n]))
    by_chance = counts.mean() + 6 * np.sqrt(counts.mean()) + 3
    return np.where(counts > by_chance, np.exp(logs / np.maximum(counts, 1)), 0.0)


@compiled_unlocked
def fold(samples: Samples, gains: Samples, clock: Clock, levels: Floats, out: Samples) -> None:
    """Add the samples over their gains into the rows of `out` in turn, a period to a row."""
    rows, size = out.shape[0], out.shape[1] - 1
    place, step, row = clock.turn % 1 * size, clock.rate * size, int(clock.turn % rows)
    to_level, table = levels.size / size, out[row]
    for n in range(samples.size):
        if place >= size:
            place, row = place - size, (row + 1) % rows
            table = out[row]
        x, index = samples[n], np.uint32(place)
        if x.real**2 + x.imag**2 < _OUTLIER * levels[np.uint32(place * to_level)]:
            value, share = x * gains[n // CELL].conjugate(), np.float32(place - index)
            late = np.complex64(complex(value.real * share, value.imag * share))
            table[index] += value - late
            table[index + np.uint32(1)] += late
        place += step


@compiled_unlocked
def declick(samples: Samples, clock: Clock, margins: Floats, noise: float) -> None:
    """Bring down to those about it a sample that stands out by no more than its phase's margin."""
    place, step, powers = clock.turn % 1 * margins.size, clock.rate * margins.size, power(samples)
    for n in range(samples.size):
        place -= margins.size * (place >= margins.size)
        margin = margins[np.uint32(place)]
        if margin and powers[n] > 2 * noise:
            about = np.inf
            for apart in (-5, -2, 2, 5):
                about = min(about, powers[min(max(n + apart, 0), samples.size - 1)])
            about = 2 * (about if about > _OUTLIER * noise else noise)
            if about < powers[n] < (margin + np.sqrt(about)) ** 2:
                samples[n] *= np.float32(np.sqrt(about / powers[n]))
        place += step
