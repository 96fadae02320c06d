"""Fit equal steps of frequency, each with a phase of its own."""

import math
from typing import NamedTuple

import numpy as np
import scipy.fft

from ..dsp import Floats, Samples, circular_peak, phasor, power
from ..fourier import fast_size, fft
from .correlate import span_of
from .frame import Frame, Match, Peak

FEWEST_STEPS, MOST_STEPS = 13, 256

_OVERSAMPLING = 2.0
_FEWEST_CYCLES = 0.7  # of the spacing in a step
_A_MOVE = 0.3  # of a thirteenth of the band: two parts may well share a step
_MOST_TURNS = 2  # against the trend, from one thirteenth of a staircase to the next
_REPEATS, _CLEAR = 0.01, 12.0  # of the strongest line, in those beside it; and times the noise
_A_STEP = 0.008  # of the energy, that one more must gain: shorter parts of any sweep are purer
_TRIALS = 256  # starts in a period. With few steps, a rough one would favour twice as many
_STARTS = 12  # that are tried in a step


class Staircase(NamedTuple):
    """`sweep` is all its steps together, in cycles a pulse. `start` is good to `doubt` steps."""

    steps: int
    sweep: float
    start: float
    doubt: float


def by_its_tones(frame: Frame) -> Staircase | None:
    """For steps that are long enough to be told apart: the count whose parts are the purest."""
    most = min(MOST_STEPS, int(math.sqrt(1.3 * frame.bandwidth * frame.length / _FEWEST_CYCLES)))
    if most < FEWEST_STEPS:
        return None
    start, length = frame.prior.start, frame.length
    moves = (
        np.diff(_tones(frame, start, FEWEST_STEPS)[1]) * FEWEST_STEPS / (frame.bandwidth * length)
    )
    fewer, more = sorted(int((way * moves > _A_MOVE).sum()) for way in (1, -1))
    if fewer > _MOST_TURNS or more < FEWEST_STEPS // 2:
        return None
    trials = [
        (count, start + late * length / count)
        for count in range(FEWEST_STEPS, most + 1)
        for late in np.arange(0, 1, min(count / _TRIALS, 0.25) if frame.is_periodic else 1).tolist()
    ]
    count, start = max(trials, key=lambda trial: _tones(frame, trial[1], trial[0])[0])
    tones = _tones(frame, start, count)[1]
    step, places = float(np.median(np.diff(tones))), np.arange(count)
    if frame.is_periodic:
        misfits = [
            np.std(np.clip(_off_line(np.roll(tones, -n), step), -abs(step), abs(step)))
            for n in places
        ]
        first = int(np.argmin(misfits))
        tones, start = np.roll(tones, -first), start + first * length / count
    is_near = abs(_off_line(tones, step)) < 2 * abs(step)
    if is_near.sum() < count / 2:
        return None
    return Staircase(count, np.polyfit(places[is_near], tones[is_near], 1)[0] * count, start, 0.25)


def by_its_line(frame: Frame, sweep: float) -> Staircase | None:
    """For one that passes for this sweep. Less the sweep, it repeats from step to step."""
    start, length = frame.prior.start, frame.length
    if abs(sweep) < _FEWEST_CYCLES * FEWEST_STEPS**2:
        return None
    if frame.is_periodic:  # it starts where its line leaves the band
        samples = _between(frame, start)
        start -= circular_peak(_dechirped(samples, sweep))[0] * len(samples) * length / sweep
    samples = _between(frame, start)
    lines = np.maximum(_dechirped(samples, sweep) - 1, 1e-9)
    alike = fft(power(fft(lines / lines.max())), inverse=True).real
    counts = np.arange(
        FEWEST_STEPS, min(MOST_STEPS, math.isqrt(int(abs(sweep) / _FEWEST_CYCLES))) + 1
    )
    places = np.rint(counts * len(lines) / len(samples)).astype(int)
    heights = (alike[places] - np.median(alike[places[0] // 2 : 2 * places[-1]])) / alike[0]
    if heights.max() < max(_REPEATS, _CLEAR / lines.max()):
        return None
    return Staircase(int(counts[heights.argmax()]), sweep, start, 2.0)


def fit_staircase(frame: Frame, staircase: Staircase) -> Match:
    """Where its steps lie."""
    count, sweep, start, doubt = staircase
    step = frame.length / count
    reach = round(
        _STARTS * (doubt if frame.is_periodic else min(frame.prior.edge_slack / step, 0.5))
    )
    starts = start + np.arange(-reach, reach + 1) * step / _STARTS
    best = max((_peak(frame, each, sweep, count) for each in starts), key=lambda peak: peak.energy)
    # Each step has a phase and a level of its own, which would take some of any noise.
    best = best._replace(energy=best.energy - count - 3 * math.sqrt(count))
    return frame.match(best, count * math.log1p(best.score / count))


def _between(frame: Frame, start: float) -> Samples:
    """A pulse's length of samples. In a frame of two periods, they are moved to lie within it."""
    window = frame.zoomed(_OVERSAMPLING * frame.bandwidth)
    start = start % frame.length if frame.is_periodic else start
    first, after = span_of(len(window), start, start + frame.length)
    return window[first:after]


def _spectra(samples: Samples, count: int, padding: int) -> Floats:
    """Of equal parts, in noise densities."""
    n = np.arange(len(samples))
    part = n * count // len(n)
    rows = np.zeros((count, len(n) // count + 1), np.complex64)
    rows[part, n - -(-part * len(n) // count)] = samples
    spectra = scipy.fft.fft(rows, fast_size(padding * rows.shape[1]))
    return power(spectra.ravel()).reshape(spectra.shape) * np.float32(count / len(n))


def _tones(frame: Frame, start: float, count: int) -> tuple[float, Floats]:
    """The energy, beyond chance, in each part's strongest tone; and those in cycles a pulse."""
    samples = _between(frame, start)
    spectra = _spectra(samples, count, 4)
    chance = count * (math.log(spectra.shape[1]) + _A_STEP * frame.energy)
    tones = np.fft.fftfreq(spectra.shape[1], 1.0)[spectra.argmax(axis=1)] * len(samples)
    return float(spectra.max(axis=1).sum()) - chance, tones


def _off_line(tones: Floats, step: float) -> Floats:
    errors = tones - step * np.arange(len(tones))
    return errors - float(np.median(errors))


def _dechirped(samples: Samples, sweep: float) -> Floats:
    """The spectrum with the sweep taken out, in noise densities."""
    u = (np.arange(len(samples)) + 0.5) / len(samples) - 0.5
    lines = power(fft(samples * phasor(-np.pi * sweep * u * u), fast_size(2 * len(samples))))
    return lines / np.float32(len(samples))


def _peak(frame: Frame, start: float, sweep: float, count: int) -> Peak:
    samples = _between(frame, start)
    n = np.arange(len(samples))
    tones = sweep / count * (n * count // len(n) - (count - 1) / 2)
    level = samples * phasor(-2 * np.pi * tones * n / len(n))
    place, energy = circular_peak(_spectra(level, count, 4).sum(axis=0))
    carrier = place * len(n) / frame.length
    return Peak(energy * frame.prior.trust, energy, start, start + frame.length, carrier)
