"""Fit the waveforms whose phase is quadratic, and a tone as one with a rate of zero."""

import math
from typing import NamedTuple

import numpy as np

from ..compiling import compiled, compiled_unlocked
from ..dsp import Floats, Samples, power
from ..fourier import fast_size, fft
from . import templates
from .frame import Frame, Match
from .patterns import FREQUENCY, PARTNER, SEED_RATE, LinePatterns
from .prior import Prior, carrier_cost, search_cost, sweep_cost
from .templates import CARRIER, END, ENERGY, NO_TABLE, PHASE, RATE, SCORE, START, VERTEX


class Quadratic(NamedTuple):
    """How to search for one family of them."""

    kind: int  # of `templates`
    pattern: int  # of `patterns`
    band: float  # that it fills, over what its steepest line would sweep in the whole pulse
    narrowest: float  # sweep that still tells it from a tone, in cycles a pulse
    usual: tuple[float, float]  # sweeps, in cycles an input sample


class Sweep(NamedTuple):
    """The best waveform of a search."""

    match: Match
    cycles: float  # that it sweeps in the pulse, with the sign of its first slope
    phase: float  # at its vertex, in cycles


def fit_sweep(frame: Frame, lines: LinePatterns, search: Quadratic) -> Sweep | None:
    """The best waveform that grows from the lines, if any does."""
    prior, kind, sweeps = frame.prior, search.kind, []
    for seed in lines.best(search.pattern, 4 if frame.is_faint else 2):
        trial = _from_seed(kind, seed, prior)
        reach = abs(trial[RATE]) * (frame.length + 2 * min(prior.edge_slack, prior.length_slack))
        span = search.band * reach
        center = templates.band_center(kind, trial, trial[START], trial[END])
        if frame.is_periodic and kind == templates.LINE:
            center, span = 0.0, span + prior.carrier_slack
        samples = frame.zoomed(max(256, min(span + 2 * abs(center), 2 * frame.size)))
        _polish(kind, samples, trial, prior)
        peak, rate = templates.peak_of(trial), float(trial[RATE])
        length = peak.end - peak.start
        cycles = rate * length**2 * (-0.5 if kind == templates.TRIANGLE else 1)
        if not math.isfinite(peak.score) or abs(cycles) < search.narrowest:
            continue
        sharpness = frame.sharpness(peak.energy)
        cost = sweep_cost(prior, abs(cycles), length, search.usual) + math.log(sharpness / 7)
        edge = frame.edges_cost(4 / sharpness**2)
        if kind == templates.LINE:
            # The line may lie anywhere that its centre or its edges allow.
            cost += (
                edge + math.log(2) + search_cost(abs(rate) * prior.edge_slack, prior.carrier_slack)
            )
        else:  # one edge gives way to the vertex, which the two lines fix sharply
            vertex = search_cost(2.5 * prior.edge_slack, 1 / (abs(rate) * frame.length * sharpness))
            cost += edge / 2 + vertex + math.log(2 if kind == templates.TRIANGLE else sharpness)
        peak = peak._replace(carrier=templates.band_center(kind, trial, peak.start, peak.end))
        sweeps.append(Sweep(frame.match(peak, cost), cycles, float(trial[PHASE])))
    return max(sweeps, key=lambda sweep: sweep.match.evidence, default=None)


def fit_tone(frame: Frame) -> Match:
    """The best unmodulated pulse."""
    prior = frame.prior
    samples = frame.zoomed(max(256, min(4 * prior.carrier_slack, frame.size)))
    size = fast_size(2 * len(samples))
    carrier = _strongest_tone(power(fft(samples, size)), len(samples), prior)
    trial = templates.candidate(prior.start, prior.end, carrier, 0.0, 0.5, 0.0)
    templates.climb(templates.LINE, samples, NO_TABLE, trial, np.zeros((0, 8)), 3, prior)
    cost = frame.edges_cost(4 / frame.sharpness(trial[ENERGY]) ** 2)
    return frame.match(templates.peak_of(trial), cost)


@compiled
def _strongest_tone(powers: Floats, count: int, prior: Prior) -> float:
    best, carrier = -np.inf, 0.0
    for n in range(-(powers.size // 2), powers.size // 2):
        value = prior.trust * powers[n] / count - carrier_cost(prior, n * count / powers.size)
        if value > best:
            best, carrier = value, n * count / powers.size
    return carrier


@compiled
def _from_seed(kind: int, seed: Floats, prior: Prior) -> Floats:
    middle, rate = (prior.start + prior.end) / 2, seed[SEED_RATE]
    length = prior.end - prior.start
    if kind == templates.LINE:
        # A pulse with no known start lies where its line crosses the burst's centre.
        late = -seed[FREQUENCY] / rate if prior.length_slack < 1 else 0.0
        late = min(max(late, -length / 2), length / 2)
        carrier = seed[FREQUENCY] + rate * late
        return templates.candidate(
            prior.start + late, prior.end + late, carrier, rate, middle + late, 0.0
        )
    crossing = (seed[FREQUENCY] + seed[PARTNER]) / 2
    vertex = middle - (seed[FREQUENCY] - seed[PARTNER]) / (2 * rate)
    rate = abs(rate) * (-1 if kind == templates.TRIANGLE and crossing > 0 else 1)
    if kind == templates.BINARY_FROM_VERTEX:
        end = vertex + length if prior.length_slack < 1 else prior.end
        return templates.candidate(vertex, end, crossing, rate, vertex, 0.0)
    return templates.candidate(prior.start, prior.end, crossing, rate, vertex, 0.0)


@compiled_unlocked
def _polish(kind: int, samples: Samples, best: Floats, prior: Prior) -> None:
    length = prior.end - prior.start
    rate, moves = best[RATE], np.zeros((3, 8))
    moves[0, RATE] = step = 1.2 / length**2
    if kind == templates.LINE:
        templates.climb(kind, samples, NO_TABLE, best, moves[:1], 3, prior)
        return
    moves[1, VERTEX] = 0.25 / (length * rate)
    if kind == templates.TRIANGLE:
        moves[0, RATE], moves[0, CARRIER], moves[1, VERTEX] = (
            4 * step,
            -step * length,
            0.5 / (length * rate),
        )
        templates.climb(kind, samples, NO_TABLE, best, moves[:2], 4, prior)
        return
    # Each move leaves the others' effect on the middle of the pulse alone.
    ahead = length / 2 if kind == templates.BINARY_FROM_VERTEX else 0.0
    moves[0, VERTEX], moves[0, PHASE] = ahead * step / rate, step * (ahead**2 / 2 - length**2 / 24)
    moves[1, PHASE] = ahead * rate * moves[1, VERTEX]
    moves[2, PHASE] = 0.05
    space = templates.workspace(samples)
    seed = best.copy()
    for phase in (0.0, 0.125, 0.25, 0.375):
        trial = seed.copy()
        trial[PHASE] = phase
        templates.score(kind, samples, NO_TABLE, trial, prior, space, best[SCORE])
        if trial[SCORE] > best[SCORE]:
            best[:] = trial
    templates.climb(kind, samples, NO_TABLE, best, moves, 3, prior)
