"""Fit any smooth sweep that only rises or only falls."""

import functools
import math
from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.polynomial import legendre

from ..compiling import compiled
from ..dsp import Floats, Integers, Samples, phasor
from ..fourier import fast_size
from ..measurement.spectrogram import Spectrogram, hann_taper
from .correlate import span_of
from .frame import Frame, Match, Peak
from .prior import carrier_cost

_LEAST_SWEEP = 16.0  # cycles a pulse
_LEAST_ENERGY = 50.0  # a ridge cannot be followed in less
_MOST_WANDER = 1.6  # the frequency's whole path over its net change, in a sweep that goes one way
_KNOTS = 257


class Curve(NamedTuple):
    """The best waveform of a search. Frequencies are in cycles a pulse."""

    match: Match
    cycles: float  # that it sweeps, with the sign of its slope
    course: Floats  # its frequency about the carrier, at even times from its start to its end
    bend: float  # of the sweep, as the root mean square about a straight line


@functools.lru_cache(maxsize=128)
def _basis(points: int, degree: int, to_the_ends: bool = False) -> tuple[Floats, Floats]:
    """Legendre polynomials and their slopes, at the middles or the ends of equal spans."""
    v = np.linspace(-1, 1, points) * (1 if to_the_ends else 1 - 1 / points)
    slopes = legendre.legvander(v, degree - 1) @ legendre.legder(np.eye(degree + 1)) * 2
    return legendre.legvander(v, degree), slopes


def _solve(basis: Floats, values: Floats, weights: Floats) -> Floats:
    weighted = basis.T * weights
    normal = weighted @ basis
    normal.flat[:: len(normal) + 1] += 1e-7 * weights.sum() + 1e-30
    # NumPy's `solve` wakes BLAS's threads, which takes a hundred times as long as this does.
    return scipy.linalg.lapack.dposv(normal, weighted @ values)[1]


def fit_curve(frame: Frame) -> Curve | None:
    """The best smooth sweep."""
    prior, cycles = frame.prior, frame.bandwidth * frame.length
    if frame.energy < _LEAST_ENERGY or cycles < _LEAST_SWEEP / 4:
        return None
    window = frame.zoomed(max(256, min(2.5 * frame.bandwidth, 1.2 * frame.size)))
    spans = min(max(12, round(1.5 * math.sqrt(cycles))), round(frame.energy / 6), 600)
    first, after = span_of(len(window), prior.start, prior.end)
    if frame.is_periodic:
        first = _flyback(window, after - first, spans)
        after = first + round(frame.length * len(window))
    samples, length = window[first:after], (after - first) / len(window)
    if len(samples) < 4 * spans:
        return None
    degree = int(max(4, min(3 + 2 * cycles**0.3, frame.energy / 20, spans - 3, 28)))

    turns = _from_ridge(samples, spans, degree)
    for refinement in range(3):
        turns += _phase_error(
            _demodulated(samples, turns), 2 * spans, degree, unwrap=refinement < 2
        )
    energy = abs(complex(_demodulated(samples, turns).sum())) ** 2 / len(samples)

    course = _basis(64, degree)[1] @ turns
    # A polynomial strays at its very ends, where the edges are in doubt as well.
    inner = course[4:-4]
    if np.abs(np.diff(inner)).sum() > _MOST_WANDER * abs(inner[-1] - inner[0]):
        return None
    cycles = math.copysign(float(np.ptp(course)) * 64 / 63, inner[-1] - inner[0])
    if abs(cycles) < _LEAST_SWEEP:
        return None
    straight = _basis(64, degree)[0][:, :2]
    bend = float(np.std(course - straight @ _solve(straight, course, np.ones(64)))) / abs(cycles)
    carrier = float(course.max() + course.min()) / 2 / length
    # A lopsided sweep's centre is not the centre of its energy, which the imager measured.
    score = prior.trust * energy - min(carrier_cost(prior, carrier), 3)
    peak = Peak(score, energy, (first - 0.5) / len(window), (after - 0.5) / len(window), carrier)
    cost = (degree - 1) * math.log(1.5 * frame.sharpness(energy)) + math.log(abs(cycles)) + 2
    knots = _basis(_KNOTS, degree, to_the_ends=True)[1] @ turns - carrier * length
    return Curve(frame.match(peak, cost), cycles, knots, bend)


def _cells(samples: Samples, spans: int) -> Floats:
    """A spectrogram with a row for each span, from a frame of twice its length."""
    hop = len(samples) / spans
    reach = math.ceil(hop)
    padding = np.zeros(reach, np.complex64)
    spectrogram = Spectrogram(hann_taper(2 * reach), hop, 2 * fast_size(2 * reach))
    return spectrogram.rows(np.concatenate([padding, samples, padding]), spans, hop / 2)


def _flyback(window: Samples, period: int, spans: int) -> int:
    """Where a repeated sweep jumps back."""
    ridge = _cells(window[: 3 * period // 2], 3 * spans).argmax(axis=1)
    jumps = abs(ridge[2:] - ridge[:-2])[: 2 * spans]
    return int((jumps.argmax() + 1.5) * period / (2 * spans)) % period


def _from_ridge(samples: Samples, spans: int, degree: int) -> Floats:
    """The phase in cycles, as Legendre coefficients, from the best monotonic ridge."""
    cells = _cells(samples, spans)
    rising, falling = _rising_ridge(cells), _rising_ridge(cells[::-1].copy())[::-1]
    rows = np.arange(spans)
    ridge = rising if cells[rows, rising].sum() > cells[rows, falling].sum() else falling
    course = (ridge.astype(float) / cells.shape[1] - 0.5) * len(samples)
    strengths = cells[rows, ridge].astype(float)
    slopes, weights = _basis(spans, degree)[1], strengths
    for _ in range(2):
        turns = _solve(slopes, course, weights)
        weights = strengths / (1 + ((course - slopes @ turns) / (0.5 * spans)) ** 2)
    return turns


@compiled
def _rising_ridge(cells: Floats) -> Integers:
    rows, size = cells.shape
    totals = cells.astype(np.float64)
    for row in range(1, rows):
        best = 0.0
        for n in range(size):
            best = max(best, totals[row - 1, n])
            totals[row, n] += best
    ridge, reach = np.empty(rows, np.int64), size
    for row in range(rows - 1, -1, -1):
        ridge[row] = totals[row, :reach].argmax()
        reach = ridge[row] + 1
    return ridge


def _demodulated(samples: Samples, turns: Floats) -> Samples:
    return samples * phasor(-2 * np.pi * _series(turns, len(samples)))


@compiled
def _series(coefficients: Floats, points: int) -> Floats:
    """A Legendre series at many points, which NumPy's `legval` takes ten times as long over."""
    v = (np.arange(points) + 0.5) * 2 / points - 1
    lower, current = np.ones(points), v.copy()
    total = coefficients[0] + coefficients[1] * v
    for degree in range(2, coefficients.size):
        a, b = (2 * degree - 1) / degree, (degree - 1) / degree
        for n in range(points):
            lower[n], current[n] = current[n], a * v[n] * current[n] - b * lower[n]
            total[n] += coefficients[degree] * current[n]
    return total


def _phase_error(residual: Samples, points: int, degree: int, unwrap: bool) -> Floats:
    """What is left of the phase, as Legendre coefficients in cycles."""
    sums = np.add.reduceat(
        residual, (np.arange(points) * len(residual) / points + 0.5).astype(np.intp)
    )
    guide = np.convolve(sums, [0.5, 1, 0.5], "same") if unwrap else np.full(points, sums.sum())
    angles: Floats = (
        np.angle(guide[0]) + np.r_[0, np.cumsum(np.angle(guide[1:] * guide[:-1].conj()))]
    )
    angles += np.angle(sums * guide.conj())
    return _solve(_basis(points, degree)[0], angles / (2 * np.pi), abs(sums).astype(float))
