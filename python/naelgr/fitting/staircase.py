"""Fit equal steps of frequency. Less the line that they follow, they repeat from step to step."""

import math

import numpy as np

from ..dsp import Floats, Samples, circular_peak, phasor, power
from ..fourier import fast_size, fft
from .correlate import span_of
from .frame import Frame, Match, Peak

FEWEST_STEPS, MOST_STEPS = 13, 256

_OVERSAMPLING = 2.5
_FEWEST_CYCLES = 0.7  # of the spacing in a step
_ALONG_A_LINE = 0.12  # of a lag product's amplitude, in one tone
_REPEATS, _CLEAR = (
    0.01,
    12.0,
)  # of the strongest line, in those beside it; and times the noise there
_STARTS, _REACH = 8, 2.0  # that are tried in a step, and for how many on each side


def sweep_of(frame: Frame) -> float | None:
    """In cycles a pulse, if the burst climbs or falls all the way.

    A staircase times itself one step earlier is a tone, at the step's frequency.
    """
    cycles = frame.bandwidth * frame.length
    most = min(MOST_STEPS, int(math.sqrt(1.3 * cycles / _FEWEST_CYCLES)))
    if most < FEWEST_STEPS:
        return None
    samples = _between(frame, frame.prior.start, frame.prior.end) / np.float32(frame.energy**0.5)
    share, sweep = _lag_tone(samples, len(samples) // FEWEST_STEPS)
    if share < _ALONG_A_LINE or not 0.4 < abs(sweep) / cycles < 2.5:
        return None
    lags = {round(len(samples) / count) for count in range(FEWEST_STEPS, most + 1)}
    return max(_lag_tone(samples, lag) for lag in lags)[1]


def _lag_tone(samples: Samples, lag: int) -> tuple[float, float]:
    """The strength of the strongest tone in the lag product, and the sweep that would give it."""
    tones = abs(fft(samples[lag:] * samples[:-lag].conj(), fast_size(4 * len(samples))))
    place, height = circular_peak(tones)
    return height * len(samples) / (len(samples) - lag), place * len(samples) ** 2 / lag


def fit_staircase(frame: Frame, sweep: float) -> tuple[int, Match] | None:
    """How many steps, and where they lie."""
    length, start = frame.length, frame.prior.start
    if abs(sweep) < _FEWEST_CYCLES * FEWEST_STEPS**2:
        return None
    if frame.is_periodic:  # it starts where its line leaves the band
        lines = _dechirped(_between(frame, start, start + length), sweep)
        start -= (
            circular_peak(lines)[0]
            * len(frame.zoomed(_OVERSAMPLING * frame.bandwidth))
            * length**2
            / sweep
        )
    count = _count(_between(frame, start, start + length), sweep)
    if not count:
        return None
    reach = _REACH if frame.is_periodic else min(frame.prior.edge_slack * count / length, 0.5)
    best = max(
        (
            _peak(frame, start + late * length / count / _STARTS, sweep, count)
            for late in range(-int(reach * _STARTS), int(reach * _STARTS) + 1)
        ),
        key=lambda peak: peak.energy,
    )
    # Each step has a phase and a level of its own, which would take some of any noise.
    best = best._replace(energy=best.energy - count - 3 * math.sqrt(count))
    return count, frame.match(best, count * math.log1p(best.score / count))


def _between(frame: Frame, start: float, end: float) -> Samples:
    """In a frame of two periods, the span is moved by whole ones to lie within it."""
    window = frame.zoomed(_OVERSAMPLING * frame.bandwidth)
    moved = start % frame.length - start if frame.is_periodic else 0.0
    first, after = span_of(len(window), start + moved, end + moved)
    return window[first:after]


def _dechirped(samples: Samples, sweep: float) -> Floats:
    """The spectrum with the sweep taken out, in noise densities."""
    u = (np.arange(len(samples)) + 0.5) / len(samples) - 0.5
    lines = power(fft(samples * phasor(-np.pi * sweep * u * u), fast_size(2 * len(samples))))
    return lines / np.float32(len(samples))


def _count(samples: Samples, sweep: float) -> int:
    """From the spacing of the lines that are left when the sweep is taken out."""
    lines = np.maximum(_dechirped(samples, sweep) - 1, 1e-9)
    alike = fft(power(fft(lines / lines.max())), inverse=True).real
    most = min(MOST_STEPS, int(math.sqrt(abs(sweep) / _FEWEST_CYCLES)))
    places = np.rint(np.arange(FEWEST_STEPS, most + 1) * len(lines) / len(samples)).astype(int)
    if not len(places):
        return 0
    heights = (alike[places] - np.median(alike[places[0] // 2 : 2 * places[-1]])) / alike[0]
    is_clear = heights.max() > max(_REPEATS, _CLEAR / lines.max())
    return FEWEST_STEPS + int(heights.argmax()) if is_clear else 0


def _peak(frame: Frame, start: float, sweep: float, count: int) -> Peak:
    samples = _between(frame, start, start + frame.length)
    n = np.arange(len(samples))
    step = n * count // len(samples)
    level = samples * phasor(-2 * np.pi * sweep / count * (step - (count - 1) / 2) * n / len(n))
    rows = np.zeros((count, len(n) // count + 1), np.complex64)
    rows[step, n - -(-step * len(n) // count)] = level
    spectra = fft(rows, fast_size(4 * rows.shape[1]))
    sums = power(spectra.ravel()).reshape(spectra.shape).sum(axis=0) * count / len(n)
    place, energy = circular_peak(sums)
    carrier = place * len(n) / frame.length
    return Peak(energy * frame.prior.trust, energy, start, start + frame.length, carrier)
