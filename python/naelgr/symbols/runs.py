"""The pulses and gaps of an envelope, and the unit of which their lengths are multiples."""

import math
from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Integers
from .excerpt import moving_mean

FEWEST_PULSES = 16
LONGEST_RUN = 8  # units; a longer one is a pause or a sync mark, of any length
_SMOOTHING = 0, 1, 2, 4, 8, 16, 32  # samples on each side
_TWO_LEVELS = 0.76  # of the variance lies between them; 0.64 of a Gaussian's does
_MOST_LEFT_ON = 0.5  # of the amplitude, in the gaps
_HYSTERESIS = 0.12  # of the distance between the levels
_MOST_BIAS = 0.35  # units by which slow edges or an amplifier lengthen pulses and shorten gaps
_LEAST_JITTER = 0.02  # units: closer timing is no further proof
_UNITS_TRIED = np.geomspace(0.4, 1.6, 24)  # times the length of a short run
_STUDIED = 256  # runs


class Pulses(NamedTuple):
    """Edges rise and fall in turn. Value n spans n to n + 1."""

    evidence: float  # nats, against runs of any length
    unit: float
    multiples: Integers  # of the unit, in each run
    edges: Floats


def find_pulses(envelope: Floats) -> Pulses | None:
    """Nothing unless the envelope keeps to two levels, once it is smoothed."""
    tried = list[tuple[tuple[float, float, float], Floats]]()
    for reach in _SMOOTHING:
        smooth = moving_mean(envelope, reach)
        tried = [*tried[-1:], (_two_means(smooth), smooth)]
        if tried[-1][0] < tried[0][0]:  # the levels begin to blur, but the edges may yet gain
            break
    found = []
    for (between, off, on), smooth in tried:
        if between > _TWO_LEVELS and off < _MOST_LEFT_ON * on:
            edges = _crossings(smooth, (off + on) / 2, _HYSTERESIS * (on - off))
            found += [_on_a_lattice(edges)] if len(edges) >= 2 * FEWEST_PULSES else []
    return max(found, key=lambda each: each.evidence, default=None)


@compiled
def _two_means(values: Floats) -> tuple[float, float, float]:
    """The share of the variance between two clusters, and their means."""
    total, variance = float(values.sum()), float(values.var()) + 1e-30
    threshold, low, high, share = total / values.size + 0.5 * math.sqrt(variance), 0.0, 0.0, 0.0
    for _ in range(4):
        count, above = np.float32(0), np.float32(0)
        for value in values:
            is_above = np.float32(value > threshold)
            count += is_above
            above += value * is_above
        share, upper = float(count) / values.size, float(above)
        high = upper / max(share * values.size, 1.0)
        low = (total - upper) / max((1 - share) * values.size, 1.0)
        threshold = (low + high) / 2
    return share * (1 - share) * (high - low) ** 2 / variance, low, high


@compiled
def _crossings(values: Floats, threshold: float, hysteresis: float) -> Floats:
    """From the first rise, which may be the first value, to the last fall."""
    edges, count, last = np.empty(values.size + 2), 0, 0.0
    for n in range(values.size):
        if n and (values[n] > threshold) != (values[n - 1] > threshold):
            last = n - 0.5 + (threshold - values[n - 1]) / (values[n] - values[n - 1])
        if (values[n] - threshold) * (1 - 2 * (count % 2)) > hysteresis:
            edges[count] = last
            count += 1
    edges[count] = values.size
    return edges[: count + count % 2]


def _on_a_lattice(edges: Floats) -> Pulses:
    """The unit that best fits the runs. The first and the last may be cut, and do not count."""
    runs = np.diff(edges)
    inner = runs[1:-1][:_STUDIED]
    short = float(np.mean([np.sort(inner[n::2])[len(inner) // 16] for n in (0, 1)]))
    _, evidence, unit, bias = max(_fitted(inner, short * each) for each in _UNITS_TRIED)
    biases = np.resize([-bias, bias], len(runs))
    multiples = np.maximum(np.rint((runs - biases) / unit), 1).astype(np.int64)
    is_short = multiples[1:-1] <= LONGEST_RUN  # in their sum, the errors of shared edges cancel
    unit = float((runs - biases)[1:-1] @ is_short / max(multiples[1:-1] @ is_short, 1)) or unit
    return Pulses(evidence * len(runs), unit, multiples, edges)


@compiled
def _fitted(runs: Floats, unit: float) -> tuple[float, float, float, float]:
    """Merit, evidence a run, unit, and what is added to the even runs and taken from the odd."""
    bias = 0.0
    for _ in range(3):
        count = mm = ms = mr = sr = rr = size = 0.0
        for n in range(runs.size):
            sign = 1 - 2 * (n % 2)
            multiple = max(np.rint((runs[n] - sign * bias) / unit), 1.0)
            if multiple <= LONGEST_RUN:
                count, size, rr = count + 1, size + multiple, rr + runs[n] ** 2
                mm, ms = mm + multiple**2, ms + multiple * sign
                mr, sr = mr + multiple * runs[n], sr + sign * runs[n]
        if count < 0.75 * runs.size:
            return -np.inf, 0.0, unit, 0.0
        bias = (sr * mm - mr * ms) / (count * mm - ms * ms + 1e-9)
        bias = min(max(bias, -_MOST_BIAS * unit), _MOST_BIAS * unit)
        unit = (mr - bias * ms) / mm
    left = rr - 2 * (unit * mr + bias * sr) + unit**2 * mm + 2 * unit * bias * ms + bias**2 * count
    jitter = math.sqrt(max(left / count, 0.0)) / unit + _LEAST_JITTER
    evidence = -math.log(jitter * math.sqrt(12))  # lengths of any value give 1/√12
    return evidence - 0.3 * math.log(size / count), evidence, unit, bias
