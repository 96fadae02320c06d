"""Make a first template: fold segments of a window, and bring their phases and timing to agree."""

import itertools
import math
from typing import NamedTuple

import numpy as np
import scipy.fft

from ..dsp import Floats, Samples, circular_peak, power, shift, vertex
from ..fourier import fft
from . import folding
from .folding import Clock
from .periods import Comb
from .spectrum import CELL
from .template import Template

_SEGMENTS = 16  # each too short for an oscillator to wander far in
_ALIGNMENTS = 3  # of their timing
_UNSEEN = 0.15  # the weight of harmonics in which nothing has shown yet
_MOST_DRIFT, _IN_STEP = 1024, 0.5  # samples over the window
_TURNS = 64  # phases from one segment to the next that are tried
_FADED = 0.3  # of its amplitude, that a signal keeps in each of a window's last three quarters


class Acquired(NamedTuple):
    """The template counts its harmonics from `carrier`, and starts at the first sample."""

    template: Template
    period: float
    carrier: float
    width: float


def acquire(samples: Samples, comb: Comb) -> Acquired | None:
    """Nothing unless the comb is of a signal that is on to the window's end, and for most of it."""
    template, rate, line = Template(comb.period, comb.line), 1 / comb.period, comb.line
    weights: Floats = (abs(template.orders) <= comb.width * comb.period / 2 + 1).astype(float)
    for rounds_left in range(_ALIGNMENTS, -1, -1):
        folds, edges = _segment_folds(shift(samples, -line), template, rate)
        count, length, scale = len(folds), int(edges[-1]), abs(folds).max() + np.float32(1e-30)
        seen = folds / scale
        if not template.power:
            weights = weights / (power(seen.ravel()).reshape(seen.shape).mean(axis=0) + 1e-12)
        gram = (seen * weights.astype(np.float32)) @ seen.conj().T
        np.fill_diagonal(gram, 0)
        gains = np.linalg.eigh(gram)[1][:, -1]
        turned = seen * gains.conj()[:, None]
        halves = np.stack([turned[n::2].sum(axis=0) for n in (0, 1)])
        template.replace(halves * np.float32(scale * length / math.sqrt(count)), length)
        sizes = [abs(part).mean() for part in np.array_split(gains, min(count, 4))]
        if not template.power or min(sizes[1:]) < _FADED * max(sizes):
            return None
        weights = template.weights(0.0)
        line += float(np.angle(np.vdot(gains[:-1], gains[1:]))) * count / length / (2 * math.pi)
        drift, turn = _slip(turned, template) if rounds_left else (0.0, 0.0)
        rate, line = rate + drift * count / length, line + turn * count / length
        if abs(drift) * count * comb.period < _IN_STEP:
            break
    order, band = template.band()
    template.count_from(order)
    return Acquired(template, 1 / rate, line + order * rate, band.width)


def _segment_folds(centred: Samples, template: Template, rate: float) -> tuple[Samples, Floats]:
    """The harmonics of an even number of segments, of whole periods each, and their edges."""
    periods = int(len(centred) * rate)
    levels, _ = folding.raised_levels(centred, Clock(0.0, rate), len(template.orders))
    count = min(_SEGMENTS, periods // 2 * 2)
    edges = np.rint(np.linspace(0, periods, count + 1).round() / rate).astype(int)
    tables, ones = template.empty_tables(count), np.ones(len(centred) // CELL + 1, np.complex64)
    for index, (first, after) in enumerate(itertools.pairwise(edges.tolist())):
        clock = Clock(first * rate, rate)
        folding.fold(centred[first:after], ones, clock, levels, tables[index : index + 1])
    return template.harmonics(tables) / np.diff(edges)[:, None].astype(np.float32), edges


def _slip(turned: Samples, template: Template) -> tuple[float, float]:
    """The turns by which each segment leads the last: of its timing, and of its zeroth harmonic."""
    count, size, lines = len(turned), template.size, power(template.trusted).astype(float)
    pivot = round(float(template.orders @ lines / lines.sum()))
    most = min(_MOST_DRIFT, len(template.orders) // 4)
    drifts = np.arange(-most, most + 1) / (count * len(template.orders))
    weighted, products = turned.conj() * template.weights(_UNSEEN), np.zeros(size, np.complex64)
    matches = np.zeros((len(drifts), _TURNS), np.complex64)
    places = np.arange(-(reach := math.ceil(drifts[-1] * count * size)), reach + 1)
    for apart in range(1, count):
        products[template.orders - pivot] = np.einsum("ij,ij->j", turned[apart:], weighted[:-apart])
        matches[:, apart] = np.interp(drifts * apart * size, places, fft(products)[places])
    scores = scipy.fft.fft(matches).real
    top = int(scores[1:-1].max(axis=1).argmax()) + 1
    nudge = vertex(*(circular_peak(row)[1] for row in scores[top - 1 : top + 2]))[0]
    drift = float(drifts[top] + nudge * (drifts[1] - drifts[0]))
    return drift, circular_peak(scores[top])[0] - pivot * drift
