"""Find a sweep or a code that repeats without gaps, and fold it into one clean period."""

import math

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples, phasor, power, unit_power, vertex
from ..fourier import fast_size, fft
from .correlate import span_of
from .frame import Baseband, Frame

_OVERSAMPLING = 3.0  # over the bandwidth, so that straight lines interpolate well
_LEAST_MATCH = 0.5  # of a burst with itself some periods later
_LEAST_EVIDENCE = 20.0  # nats
_BY_CHANCE = 18.0  # nats
LEAST_ENERGY = 40.0  # noise densities: less shows no period
_LAGS = 0.3, 0.72  # of the burst: long enough to be precise, and leaving enough to overlap
_AS_GOOD = 0.7  # of the best match, that each multiple of a shorter period must reach
_MIRRORED = 0.5  # of the signal in two periods, in the match with its reverse
_LEAST_CYCLES = 4.0  # of the bandwidth in a period


def fold(frame: Frame) -> tuple[Baseband, float] | None:
    """Two periods, each the mean of all, and the period in input samples, if there is one."""
    window = frame.zoomed(_OVERSAMPLING * frame.bandwidth)
    first, after = span_of(len(window), frame.prior.start, frame.prior.end)
    samples = window[first:after]
    if len(samples) < 32 or frame.least_energy < LEAST_ENERGY:
        return None
    spectrum = power(fft(samples, fast_size(1.75 * len(samples))))
    total = float(spectrum.sum())
    matches = power(fft(spectrum / np.float32(total), inverse=True)[: len(samples)])
    share = frame.energy * len(spectrum) / total
    shortest = _LEAST_CYCLES * len(window) / frame.bandwidth
    period = _period(matches, min(share, 1.0), min(frame.size / len(window), 1.0), shortest)
    if not period:
        return None
    folded, count = _folded(samples, period)
    baseband = Baseband(
        folded,
        1 / count,
        period / 2,
        3 * period / 2,
        frame.bandwidth / len(window),
        frame.energy,
        frame.prior.input_samples / len(window),
        periodic=True,
    )
    return baseband, period * baseband.decimation


def about_turn(folded: Baseband) -> Baseband | None:
    """The one period of two that has in its middle the turn of a sweep, if there is one.

    The phase is odd about a turn, so that is where the samples best match their own reverse.
    """
    samples, period = unit_power(folded.samples), folded.end - folded.start
    spectrum = fft(samples, fast_size(2 * len(samples))) / np.float32(len(samples) ** 0.5)
    matches = abs(fft(spectrum * spectrum, inverse=True)) / len(spectrum)
    low, high = round(1.4 * period), round(2.6 * period)
    top = low + int(matches[low:high].argmax())
    if matches[top] < _MIRRORED * folded.energy / (folded.energy + period):
        return None
    first = max(round((top + 1 - period) / 2), 0)
    one = folded.samples[first : first + round(period)]
    return folded._replace(samples=one, start=0.0, end=len(one), periodic=False)


def fit_tone_modulation(frame: Frame) -> tuple[float, float]:
    """What a sinusoidal frequency explains of one period of two, and its peak deviation."""
    window = frame.zoomed(_OVERSAMPLING * frame.bandwidth)
    first, after = span_of(len(window), frame.prior.start, frame.prior.end)
    samples = window[first : after + 1]
    frequency = np.angle(samples[1:] * samples[:-1].conj())
    turn = phasor(2 * np.pi * np.arange(len(frequency)) / (frame.length * len(window)))
    tone = 2 * (np.mean(frequency * turn.conj()) * turn).real
    residual = samples[1:] * phasor(-np.cumsum(tone))
    energy = float(power(fft(residual, fast_size(4 * len(residual)))).max()) / len(residual)
    return energy, float(tone.max()) / (2 * np.pi) * len(window) / frame.prior.input_samples


@compiled
def _period(squares: Floats, signal_share: float, cells_a_sample: float, shortest: float) -> float:
    """From the squared autocorrelation: a long lag that matches, over the most periods that fit."""
    count = squares.size
    matches = np.sqrt(squares) * count / (count - np.arange(count)) / signal_share
    low, high = int(_LAGS[0] * count), int(_LAGS[1] * count)
    peak = low + np.argmax(matches[low:high] * (1 - 0.1 * np.arange(high - low) / (high - low)))
    best = matches[peak]
    evidence = (best * signal_share) ** 2 * (count - peak) * cells_a_sample
    if best < _LEAST_MATCH or evidence < _LEAST_EVIDENCE or matches[low:high].mean() > 0.5 * best:
        return 0.0
    # A short random signal matches itself by chance, however strong it is.
    if -math.log(1 - min(best, 0.97) ** 2) * (count - peak) * _LEAST_CYCLES / shortest < _BY_CHANCE:
        return 0.0
    lag = peak + vertex(matches[peak - 1], best, matches[peak + 1])[0]
    for parts in range(int(lag / shortest), 0, -1):
        multiple = 1
        while multiple < parts and matches[int(lag * multiple / parts + 0.5)] > _AS_GOOD * best:
            multiple += 1
        if multiple == parts:
            return float(lag / parts)
    return 0.0


@compiled
def _folded(samples: Samples, period: float) -> tuple[Samples, float]:
    """Periods are turned to agree before they are added, which follows a drifting carrier."""
    length = math.ceil(2 * period)
    total, counts = np.zeros(length, np.complex128), np.zeros(length)
    part = np.empty(length, np.complex128)
    repeats = math.ceil(samples.size / period)
    for index in range(repeats + 1):
        repeat = index if index < repeats else -1
        first = max(0, math.ceil(-repeat * period))
        after = min(length, int(samples.size - 1 - repeat * period))
        agreement = 0j
        for n in range(first, after):
            place = n + repeat * period
            whole = int(place)
            part[n] = samples[whole] + (place - whole) * (samples[whole + 1] - samples[whole])
            agreement += total[n] * part[n].conjugate()
        turn = agreement / abs(agreement) if abs(agreement) else 1 + 0j
        for n in range(first, after):
            total[n] += part[n] * turn
            counts[n] += 1
    return (total / np.maximum(counts, 1)).astype(np.complex64), max(counts.mean(), 1.0)
