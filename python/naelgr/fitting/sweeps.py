"""Fit the waveforms whose phase is quadratic: LFM, TriLFM, T3 and T4, and CW at a rate of zero."""

import math

import numpy as np

from ..compiling import compiled, compiled_unlocked
from ..dsp import Floats, Samples, power
from ..fourier import fast_size, fft
from . import seeds, templates
from .frame import Fit, Frame
from .prior import Prior, carrier_cost, search_cost, sweep_cost
from .seeds import FREQUENCY, PARTNER, SEED_RATE, Seeds
from .templates import CARRIER, END, ENERGY, NO_TABLE, PHASE, RATE, SCORE, START, VERTEX

_LEAST_SWEEP = {"LFM": 4.0, "TriLFM": 22.0, "T3": 5.0, "T4": 5.0}  # cycles a pulse
# Each class's kind of waveform, its pattern of lines, and its usual sweep in cycles a sample.
_CLASSES = {
    "LFM": (templates.LINE, seeds.SINGLE, (1 / 20, 1 / 8)),
    "TriLFM": (templates.TRIANGLE, seeds.APEX, (1 / 20, 1 / 8)),
    "T3": (templates.BINARY_FROM_VERTEX, seeds.MEET_AT_START, (1 / 20, 1 / 10)),
    "T4": (templates.BINARY_ABOUT_VERTEX, seeds.MEET_IN_MIDDLE, (1 / 20, 1 / 10)),
}


def fit_sweep(frame: Frame, lines: Seeds, label: str) -> Fit | None:
    """The best waveform of the class that grows from the lines, if any does."""
    kind, pattern, usual = _CLASSES[label]
    prior, fits = frame.prior, []
    for seed in lines.best(pattern, 4 if frame.is_faint else 2):
        trial = _from_seed(kind, seed, prior)
        reach = abs(trial[RATE]) * (frame.length + 2 * min(prior.edge_slack, prior.length_slack))
        span = {"LFM": 1.15, "TriLFM": 0.6, "T3": 4.5, "T4": 3.2}[label] * reach
        center = templates.band_center(kind, trial, trial[START], trial[END])
        if frame.is_periodic and label == "LFM":
            center, span = 0.0, span + prior.carrier_slack
        samples = frame.zoomed(max(256, min(span + 2 * abs(center), 2 * frame.size)))
        _polish(kind, samples, trial, prior)
        score, energy, start, end, _, rate = trial[:VERTEX].tolist()
        sweep = rate * (end - start) * (-0.5 if label == "TriLFM" else 1)
        cycles = abs(sweep) * (end - start)
        if not math.isfinite(score) or cycles < _LEAST_SWEEP[label]:
            continue
        sharpness = frame.sharpness(energy)
        cost = sweep_cost(prior, cycles, end - start, usual) + math.log(sharpness / 7)
        edge = frame.edges_cost(4 / sharpness**2)
        if label == "LFM":
            # The line may lie anywhere that its centre or its edges allow.
            cost += (
                edge + math.log(2) + search_cost(abs(rate) * prior.edge_slack, prior.carrier_slack)
            )
        else:  # one edge gives way to the vertex, which the two lines fix sharply
            vertex = search_cost(2.5 * prior.edge_slack, 1 / (abs(rate) * frame.length * sharpness))
            cost += edge / 2 + vertex + math.log(2 if label == "TriLFM" else sharpness)
        found = score, energy, start, end, templates.band_center(kind, trial, start, end)
        fits.append(
            frame.fit(label, found, cost, {"sweep": abs(sweep) if label in ("T3", "T4") else sweep})
        )
    return max(fits, key=lambda fit: fit.evidence, default=None)


def fit_unmodulated(frame: Frame) -> Fit:
    """The best CW pulse."""
    prior = frame.prior
    samples = frame.zoomed(max(256, min(4 * prior.carrier_slack, frame.size)))
    size = fast_size(2 * len(samples))
    carrier = _strongest_tone(power(fft(samples, size)), len(samples), prior)
    trial = templates.candidate(prior.start, prior.end, carrier, 0.0, 0.5, 0.0)
    templates.climb(templates.LINE, samples, NO_TABLE, trial, np.zeros((0, 8)), 3, prior)
    cost = frame.edges_cost(4 / frame.sharpness(trial[ENERGY]) ** 2)
    return frame.fit("CW", tuple(trial.tolist()), cost, {})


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
    work, partial = templates.workspace(samples)
    seed = best.copy()
    for phase in (0.0, 0.125, 0.25, 0.375):
        trial = seed.copy()
        trial[PHASE] = phase
        templates.score(kind, samples, NO_TABLE, trial, prior, work, partial, best[SCORE])
        if trial[SCORE] > best[SCORE]:
            best[:] = trial
    templates.climb(kind, samples, NO_TABLE, best, moves, 3, prior)
