"""Score a waveform against a window, and climb to the best one nearby."""

from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples
from .carrier import GROUPS, PARTIAL_SIZE, best_tone
from .correlate import accumulate, cis, correlate_steps, integrate, span_of
from .frame import Peak
from .prior import Prior, carrier_cost, edge_cost

# Kinds of waveform. The quadratic ones have the phase PHASE + RATE / 2 * (t - VERTEX)², in cycles.
STEPS, HOPS, LINE, TRIANGLE, BINARY_FROM_VERTEX, BINARY_ABOUT_VERTEX = range(6)

# A candidate is a row of these. For HOPS, RATE is the spacing of the tones.
SCORE, ENERGY, START, END, CARRIER, RATE, VERTEX, PHASE = range(8)

NO_TABLE = np.zeros((0, 4))

_SHORTEST = 0.02  # of the window: a candidate any shorter is not the burst that was measured


class Workspace(NamedTuple):
    """The arrays in which `score` works."""

    sums: Floats
    partial: Floats


@compiled
def candidate(
    start: float, end: float, carrier: float, rate: float, vertex: float, phase: float
) -> Floats:
    """A candidate that has yet to be scored."""
    return np.array([-np.inf, 0.0, start, end, carrier, rate, vertex, phase])


def peak_of(trial: Floats) -> Peak:
    """What a scored candidate found."""
    return Peak(*trial[:RATE].tolist())


@compiled
def band_center(kind: int, trial: Floats, start: float, end: float) -> float:
    """The middle of the frequencies that a candidate covers between these edges."""
    if kind == LINE:
        return trial[CARRIER] + trial[RATE] * ((start + end) / 2 - trial[VERTEX])
    if kind == TRIANGLE:
        return trial[CARRIER] + trial[RATE] * (end - start) / 4
    return trial[CARRIER]


@compiled
def _demodulate(
    kind: int, samples: Samples, trial: Floats, first: int, after: int, out: Floats
) -> None:
    """Samples times a quadratic waveform's conjugate, and its power, each one place on in `out`."""
    tick = 1 / samples.size
    origin = first * tick - trial[VERTEX]
    carrier, half_rate, phase = trial[CARRIER], trial[RATE] / 2, trial[PHASE]
    part = samples[first:after]
    real, imag, power = out[0, first + 1 :], out[1, first + 1 :], out[2, first + 1 :]
    if kind in (LINE, TRIANGLE):
        fold = 1.0 if kind == LINE else -1.0
        for n in range(part.size):
            t = origin + n * tick
            cos, sin = cis(t * (carrier + half_rate * (t if t > 0 else fold * t)))
            real[n] = part[n].real * cos + part[n].imag * sin
            imag[n] = part[n].imag * cos - part[n].real * sin
            power[n] = 1.0
        return
    for n in range(part.size):
        t = origin + n * tick
        turns = phase + half_rate * t * t - 0.25
        # The square wave's mean over one sample, from the distance to its nearest flip.
        level = np.float32(0.25 - abs(turns - np.floor(turns + 0.5)))
        level /= np.float32(abs(half_rate * t) * tick + 1e-9)
        level = np.float32(1) if level > 1 else np.float32(-1) if level < -1 else level
        cos, sin = cis(t * carrier)
        real[n] = level * (part[n].real * cos + part[n].imag * sin)
        imag[n] = level * (part[n].imag * cos - part[n].real * sin)
        power[n] = level * level


@compiled
def _hop_energy(samples: Samples, order: Floats, trial: Floats) -> float:
    """Each hop has its own phase and level: hops may restart, and echoes favour some tones."""
    count, energy = len(order), 0.0
    length = (trial[END] - trial[START]) / count
    for hop in range(count):
        start = trial[START] + hop * length
        first, after = span_of(samples.size, start, start + length)
        step = (trial[CARRIER] + trial[RATE] * (order[hop] - (count - 1) / 2)) / samples.size
        part, real, imag = samples[first:after], np.float32(0), np.float32(0)
        for n in range(part.size):
            cos, sin = cis(step * n)
            real += part[n].real * cos + part[n].imag * sin
            imag += part[n].imag * cos - part[n].real * sin
        energy += (float(real) ** 2 + float(imag) ** 2) / max(part.size, 1)
    return energy


@compiled
def score(
    kind: int,
    samples: Samples,
    table: Floats,
    trial: Floats,
    prior: Prior,
    space: Workspace,
    to_beat: float,
) -> None:
    """Fill in a candidate's score and energy, and move it to the best carrier nearby.

    One that cannot reach `to_beat` may be left unscored. For STEPS, `space` must hold
    `integrate`'s sums at the candidate's carrier.
    """
    work, partial = space
    if kind == BINARY_FROM_VERTEX:
        trial[START] = trial[VERTEX]
    elif kind in (TRIANGLE, BINARY_ABOUT_VERTEX):
        half = (trial[END] - trial[START]) / 2
        trial[START], trial[END] = trial[VERTEX] - half, trial[VERTEX] + half
    start, end = trial[START], trial[END]
    if end - start < _SHORTEST:
        trial[SCORE] = -np.inf
        return
    if kind == HOPS:
        trial[ENERGY] = _hop_energy(samples, table[:, 0], trial)
        value = prior.trust * trial[ENERGY] - carrier_cost(prior, trial[CARRIER])
        trial[SCORE] = value - edge_cost(prior, start, end)
        return
    if kind == STEPS:
        norm = correlate_steps(work, table, start, end, partial)
    else:
        first, after = span_of(samples.size, start, end)
        _demodulate(kind, samples, trial, first, after, work)
        norm = work[2, first + 1 : after + 1].sum()
        for group in range(GROUPS):
            stop = span_of(samples.size, start, start + (end - start) * (group + 1) / GROUPS)[1]
            real = imag = 0.0
            for n in range(first + 1, min(stop, after) + 1):
                real, imag = real + work[0, np.uint32(n)], imag + work[1, np.uint32(n)]
            partial[group], partial[GROUPS + group], first = real, imag, stop
    center = band_center(kind, trial, start, end)
    cost = edge_cost(prior, start, end)
    value, trial[ENERGY], move = best_tone(
        partial, norm, end - start, center, prior, to_beat + cost
    )
    trial[SCORE] = value - cost
    trial[CARRIER] += move


@compiled
def workspace(samples: Samples) -> Workspace:
    """Enough for these samples."""
    return Workspace(np.empty((3, samples.size + 1)), np.empty(PARTIAL_SIZE, np.float32))


@compiled
def climb(
    kind: int,
    samples: Samples,
    table: Floats,
    best: Floats,
    moves: Floats,
    rounds: int,
    prior: Prior,
) -> None:
    """Improve `best` along each row of `moves` in turn, with steps that halve every round."""
    space = workspace(samples)
    trial, stride = best.copy(), 1.0
    for round_ in range(rounds):
        base = best[CARRIER]
        if kind == STEPS:
            integrate(samples, base, space.sums)
        score(kind, samples, table, best, prior, space, -np.inf)
        for move in moves:
            for direction in (stride, -stride):
                taken = 0
                while taken < 4:
                    for n in range(trial.size):
                        trial[n] = best[n] + direction * move[n]
                    if kind == STEPS:
                        trial[CARRIER] = base
                    score(kind, samples, table, trial, prior, space, best[SCORE])
                    if trial[SCORE] <= best[SCORE]:
                        break
                    best[:], taken = trial, taken + 1
                if taken:
                    break
        if kind >= LINE and round_ < 2:
            move_edges(kind, samples, best, prior, space.sums)
        stride /= 2


@compiled
def move_edges(kind: int, samples: Samples, best: Floats, prior: Prior, work: Floats) -> None:
    """Put a quadratic waveform's edges where it best explains the samples. It needs rescoring."""
    count = samples.size
    _demodulate(kind, samples, best, 0, count, work)
    accumulate(work)
    for n in range(count):
        work[2, n + 1] += work[2, n]
    first, after = span_of(count, best[START], best[END])
    reach = int(4 * prior.edge_slack * count) + 1
    for early, late in ((0, 1), (1, 0), (1, 1), (-1, 1)):
        symmetric = kind in (TRIANGLE, BINARY_ABOUT_VERTEX)
        if (early == -1) != symmetric or (early == 1 and kind == BINARY_FROM_VERTEX):
            continue
        most, chosen = -np.inf, 0
        for step in range(-min(reach, count), min(reach, count) + 1):
            a, b = first + early * step, after + late * step
            if a < 0 or b > count or b - a < 0.05 * count:
                continue
            squares = (work[0, b] - work[0, a]) ** 2 + (work[1, b] - work[1, a]) ** 2
            value = prior.trust * squares / (work[2, b] - work[2, a] + 1e-9)
            if value > most:
                start, end = (a - 0.5) / count, (b - 0.5) / count
                value -= edge_cost(prior, start, end)
                value -= carrier_cost(prior, band_center(kind, best, start, end))
                if value > most:
                    most, chosen = value, step
        first, after = first + early * chosen, after + late * chosen
    best[START], best[END] = (first - 0.5) / count, (after - 0.5) / count
