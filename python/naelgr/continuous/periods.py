"""Find what repeats: it makes a comb of the long spectrum, and peaks at each multiple of a lag."""

import math
from typing import NamedTuple

import numpy as np

from ..compiling import compiled, compiled_unlocked
from ..dsp import Floats, Samples, circular_peak, largest, power
from ..fourier import real_fft
from ..measurement.excess import excess_evidence

EVIDENCE = 36.0  # nats, which noise reaches in no more than one look in a million

_SPLITS = (
    1,
    8,
    64,
)  # parts of the band that are searched: a narrow signal shows best in a narrow one
_LEAST_PART = 1024  # bins
_GROUPS, _LEAST_GROUP = 256, 256  # of bins that are whitened together
_SPURS, _NOISE_PEAK = 10, 12.0  # lines that may be no comb's, and the height that all may keep
_SEED = 6.0  # times the noise: a peak whose multiples are worth adding up
_SEEDS_AN_OCTAVE, _SHORTEST_LAG, _LONGEST_LAG = 48, 4, 0.4  # the last is a share of the window
_MULTIPLES, _FINEST_PROFILE = 12, 2048
_WIDEST_PEAK = 8.0  # lags. A narrower signal shows better in a narrower part of the band
_PREFER_SHORT = 1.25  # times the evidence that a longer lag needs
_BY_CHANCE = 1.5  # times the noise, that a few values of it may seem to be
_FACTORS = 2, 2, 2, 2, 3, 3, 3, 5, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47
_AS_HIGH = 0.4  # of the peaks at a lag's multiples, that those of its part must reach
_MOST_TRIED = 8
_COHERENT = 0.55  # how steadily the phase turns from one multiple to the next


class Comb(NamedTuple):
    """Lines one over `period` apart. One is at `line`, amid the band that shows them."""

    period: float
    line: float
    width: float
    evidence: float


def combs_in(spectrum: Floats) -> list[Comb]:
    """The likeliest of each part of the band, the best first."""
    excess, found = _excess(spectrum, min(_GROUPS, len(spectrum) // _LEAST_GROUP)), []
    for parts in _SPLITS:
        if (size := len(excess) // parts) >= _LEAST_PART:
            first = size // 2 * (parts > 1)  # so that one is centred on 0 Hz
            lags = real_fft(excess[first : len(excess) - first].reshape(-1, size))
            for part, (evidence, lag) in enumerate(_best_lags(lags).tolist()):
                if evidence > EVIDENCE:
                    found.append((evidence, lag * len(excess) / size, first + part * size, size))
    combs: list[Comb] = []
    # A wider part measures the period better, if it shows it nearly as well.
    found.sort(key=lambda each: -each[0] * each[3] ** 0.5)
    for evidence, period, first, size in found[:_MOST_TRIED]:
        is_new = all(abs(period / each.period - 1) > 0.01 for each in combs)
        if is_new and (comb := _comb(excess, first, size, period, evidence)):
            combs.append(comb)
    return combs


def _comb(excess: Floats, first: int, size: int, period: float, evidence: float) -> Comb | None:
    """Nothing if the lines are smeared, as those of pulses with random phases are."""
    band, total = excess[first : first + size], len(excess)
    count = min(max(round(total / period / 2), 8), _FINEST_PROFILE)
    profile = _profile(band, period / total, count)
    peaks = np.fft.rfft(profile)[1 : min(_MULTIPLES, count // 2) + 1]
    if abs(np.vdot(peaks[:-1], peaks[1:])) < _COHERENT * np.vdot(peaks, peaks).real * (
        1 - 1 / len(peaks)
    ):
        return None
    if profile.max() + profile.min() < 2 * profile.mean():  # the notches that a subtraction left
        return None
    line = (first + size // 2) / total - 0.5 + (circular_peak(profile)[0] + 0.5 / count) / period
    return Comb(period, line, size / total, evidence)


@compiled_unlocked
def _profile(band: Floats, turns_a_bin: float, count: int) -> Floats:
    """The mean line: the spectrum folded at the lines' spacing, from the band's middle."""
    profile, step = np.zeros(count), turns_a_bin * count
    place = (-(band.size // 2) * step) % count
    for value in band:
        profile[min(int(place), count - 1)] += value
        place += step
        place -= count * (place >= count)
    return profile


@compiled_unlocked
def _excess(spectrum: Floats, groups: int) -> Floats:
    """Whitened, with the few strongest lines cut down, and of zero mean."""
    size, excess = spectrum.size // groups, np.zeros_like(spectrum)
    levels, peaks = np.empty(groups, np.float32), np.zeros(groups, np.float32)
    for group in range(groups):
        part, total = spectrum[group * size :][:size], np.float32(0)
        for n in range(size):
            total += part[n]
        levels[group] = total / size + np.float32(1e-35)
        peaks[group] = largest(part) / levels[group]
    most = np.float32(max(np.sort(peaks)[-min(_SPURS, groups)], _NOISE_PEAK))
    for group in range(groups):
        part, out = spectrum[group * size :][:size], excess[group * size :][:size]
        gain, total = np.float32(1) / levels[group], np.float32(0)
        for n in range(size):
            out[n] = min(part[n] * gain, most)
            total += out[n]
        # A slope within each group would repeat from one to the next, and so make a comb.
        moment, middle = np.float32(0), np.float32((size - 1) / 2)
        for n in range(size):
            moment += out[n] * (np.float32(n) - middle)
        mean, slope = total / np.float32(size), moment * np.float32(12 / size**3)
        for n in range(size):
            out[n] -= mean + slope * (np.float32(n) - middle)
    return excess


@compiled_unlocked
def _best_lags(correlations: Samples) -> Floats:
    """For each row, the evidence for its best lag, and that lag's shortest part that repeats."""
    found = np.zeros((len(correlations), 2))
    for row in range(len(correlations)):
        peaks = power(correlations[row, : int(2 * _LONGEST_LAG * correlations.shape[1])])
        peaks /= np.float32(np.median(peaks[:: peaks.size // 509 + 1]) / math.log(2) + 1e-30)
        best, best_lag, first = 0.0, 0.0, _SHORTEST_LAG
        while first < peaks.size // 2 - 1:
            after = min(first + first // _SEEDS_AN_OCTAVE + 1, peaks.size // 2 - 1)
            if largest(peaks[first:after]) > _SEED:
                seed = first + int(peaks[first:after].argmax())
                count = min(_MULTIPLES, (peaks.size - 1) // (seed + 1))
                lag = _fitted(peaks, seed, 0.6, count)
                is_worth = _heights(peaks, lag, count).sum() > max(EVIDENCE, _PREFER_SHORT * best)
                evidence = _evidence(peaks, lag, count) if is_worth else 0.0
                if evidence > _PREFER_SHORT * best:
                    best, best_lag = evidence, lag
            first = after
        if best > EVIDENCE:
            found[row] = best, _fundamental(peaks, best_lag)
    return found


@compiled
def _fitted(peaks: Floats, lag: float, reach: float, count: int) -> float:
    """The lag within reach whose first multiples hold the most."""
    best, low, high = -1.0, lag, lag
    for index in range(-int(3 * reach * count), int(3 * reach * count) + 1):
        trial = lag + index / (3 * count)
        total = _heights(peaks, trial, count).sum()
        if total >= best:
            best, low, high = total, low if total == best else trial, trial
    return (low + high) / 2


@compiled
def _heights(peaks: Floats, lag: float, count: int) -> Floats:
    heights = np.empty(count)
    for multiple in range(count):
        heights[multiple] = peaks[min(int((multiple + 1) * lag + 0.5), peaks.size - 1)]
    return heights


@compiled
def _evidence(peaks: Floats, lag: float, count: int) -> float:
    """No one multiple counts for much more than the rest: an echo or a prefix makes only one."""
    heights = np.sort(_heights(peaks, lag, count))
    # A signal that swells and fades, or has a rough spectrum, is more like itself at short lags.
    between = np.concatenate(
        (_heights(peaks, 0.87 * lag, count), _heights(peaks, 0.61 * lag, count))
    )
    heights /= max(np.median(between) / math.log(2) / _BY_CHANCE, 1.0)
    return excess_evidence(np.minimum(heights, 3 * heights[(count - 1) // 2] + _SEED).sum(), count)


@compiled
def _fundamental(peaks: Floats, lag: float) -> float:
    count = min(_MULTIPLES, int((peaks.size - 1) / lag))
    for parts in _FACTORS:
        # The two values about each multiple, since one alone misses a peak that lies between.
        places = (np.arange(1, count * parts + 1) * (lag / parts)).astype(np.int64)
        heights = peaks[places] + peaks[np.minimum(places + 1, peaks.size - 1)] - 2
        own = heights[parts - 1 :: parts].sum()
        if lag / parts > _SHORTEST_LAG and heights.sum() - own > _AS_HIGH * own * (parts - 1):
            lag, count = lag / parts, count * parts
    most = int(0.6 * peaks.size / lag)
    lag = _fitted(peaks, lag, min(_WIDEST_PEAK, lag / 32), min(count, _MULTIPLES))
    while count < most:
        lag = _fitted(peaks, lag, min(_WIDEST_PEAK, lag / 32 + 1) / count, min(4 * count, most))
        count *= 4
    return lag
