"""Cut a region in frequency, at its own resolution, where the parts have nothing in common."""

import itertools
import math

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples, power, running_sum
from ..fourier import fast_size, fft
from ..measurement.spectrogram import Spectrogram, hann_taper

Band = tuple[float, float]  # its lowest and highest frequency, in cycles a sample

_FEWEST_BINS, _MOST_BINS, _MOST_ROWS = 32, 4096, 256
_CLEAR_PEAK = 6.0  # deviations of the averaged noise
_DYNAMIC_RANGE = 300.0  # under the strongest: a lower peak is taken for its skirts
_VALLEY = 20.0  # times below the weaker peak beside it, unless it reaches the noise
_LEAST_GAP = 0.1  # of the narrower part: a notch, as in the middle of OFDM, is narrower
_LONGEST = 1 << 15  # samples that are enough to judge dependence by
_DEPENDENT = 0.3  # correlation between the parts' beat and their own powers
_TAKING_TURNS, _SPANS = 0.15, 16  # and between their powers, within such parts of the time
_A_CARRIER = 0.3  # of a signal's power: the least in its carrier, and the most in a sideband
_MIRRORED = 0.4  # of one sideband, that the other holds at least
_LINE, _LINE_BINS = 0.9, 2  # the share of a part within so many bins of its peak, in a bare carrier


def separate_bands(samples: Samples, noise: float) -> list[Band]:
    """The band of each signal, up to halfway to the next. `noise` is their density."""
    bins = min(max(1 << round(math.log2(2 * len(samples) ** 0.5)), _FEWEST_BINS), _MOST_BINS)
    count = min(2 * len(samples) // bins - 1, _MOST_ROWS)
    if count < 8:
        return [(-0.5, 0.5)]
    rows = Spectrogram(hann_taper(bins), (len(samples) - bins) / count).rows(samples, count)
    spectrum = rows.mean(axis=0) / np.float32(noise)
    clear = 1 + _CLEAR_PEAK / math.sqrt(count / 2)
    valleys = _valleys(spectrum, clear)
    if not len(valleys):
        return [(-0.5, 0.5)]
    middle = samples[max(0, len(samples) - _LONGEST) // 2 :][:_LONGEST]
    transform = np.fft.fftshift(fft(middle, fast_size(len(middle), 2)))
    is_signal = np.convolve(spectrum > clear, np.ones(3), "same") > 0
    transform *= is_signal[np.arange(len(transform)) * bins // len(transform)]
    edges = [0, *_cuts(transform, spectrum, valleys.tolist(), 0, bins), bins]
    edges = _with_sidebands(spectrum - 1, power(transform), edges)
    places = [max(edge - 0.5, 0) / bins - 0.5 for edge in edges[:-1]]
    return list(zip(places, [*places[1:], 0.5], strict=True))


def _cuts(
    transform: Samples, spectrum: Floats, valleys: list[list[int]], low: int, high: int
) -> list[int]:
    """The widest valley is tried first. If its two sides are one signal, so is all between."""
    inside = [valley for valley in valleys if low < valley[0] and valley[1] < high]
    if not inside:
        return []
    cut = sum(max(inside, key=lambda valley: valley[1] - valley[0])) // 2
    # Three evenly spaced carriers can pass for one modulated, which matters only if they are all.
    edges = [low, *(sum(valley) // 2 for valley in inside), high]
    is_part = high - low < len(spectrum)
    if is_part and all(_is_line(spectrum[a:b]) for a, b in itertools.pairwise(edges)):
        return edges[1:-1]
    if _are_one_signal(transform, *(n * len(transform) // len(spectrum) for n in (low, cut, high))):
        return []
    return [
        *_cuts(transform, spectrum, valleys, low, cut),
        cut,
        *_cuts(transform, spectrum, valleys, cut, high),
    ]


def _with_sidebands(excess: Floats, fine: Floats, edges: list[int]) -> list[int]:
    """The edges without those between a carrier and its sidebands, which mirror each other."""
    peak, parts = int(excess.argmax()), list(itertools.pairwise(edges))
    low, high = next(part for part in parts if peak < part[1])
    own = excess[low:high].sum()
    # Only the whole region's resolution tells a carrier from a channel a few bins wide.
    a_bin = len(fine) // len(excess)
    sums = running_sum(fine[low * len(fine) // len(excess) : high * len(fine) // len(excess)])
    if (sums[a_bin:] - sums[:-a_bin]).max() < _A_CARRIER * sums[-1]:
        return edges
    for a, b in parts:
        bins = a + np.flatnonzero(excess[a:b] > excess[a:b].max() / 4)
        mirror = np.unique(2 * peak - bins[:, None] + (-1, 0, 1))
        mirror = mirror[(mirror >= 0) & (mirror < len(excess))]
        level = excess[bins].sum()
        if level < _A_CARRIER * own and _MIRRORED < excess[mirror].sum() / level < 2 / _MIRRORED:
            low, high = min(low, a), max(high, b)
    return [edge for edge in edges if not low < edge < high]


def _is_line(spectrum: Floats) -> bool:
    peak, excess = int(spectrum.argmax()), spectrum - 1
    return bool(
        excess[max(0, peak - _LINE_BINS) : peak + _LINE_BINS + 1].sum() > _LINE * excess.sum()
    )


def _are_one_signal(transform: Samples, low: int, cut: int, high: int) -> bool:
    """In a constant envelope two parts take turns, or their beat cancels their changes of power."""
    sides = np.zeros((2, fast_size(2 * (high - low))), np.complex64)
    sides[0, : cut - low], sides[1, cut - low : high - low] = (
        transform[low:cut],
        transform[cut:high],
    )
    sides /= np.float32(abs(sides).max() + 1e-30)
    one, other = fft(sides, inverse=True)
    beat, powers = (one * other.conj()).real, np.stack([power(one), power(other)])
    if abs(_correlation(beat, powers.sum(axis=0))) > _DEPENDENT:
        return True
    # Only quick changes count: one transmission may well end about when another begins.
    spans = powers[:, : len(one) // _SPANS * _SPANS].reshape(2, _SPANS, -1)
    quick = (spans - spans.mean(axis=2, keepdims=True)).reshape(2, -1)
    return _correlation(*quick) < -_TAKING_TURNS


def _correlation(one: Floats, other: Floats) -> float:
    a, b = (each - each.mean(dtype=float) for each in (one.astype(float), other.astype(float)))
    return float((a * b).sum() / math.sqrt((a * a).sum() * (b * b).sum() + 1e-300))


@compiled
def _valleys(spectrum: Floats, clear: float) -> Floats:
    """The first bin of each valley between two peaks, and the first after it."""
    lowest_peak = max(clear * clear, spectrum.max() / _DYNAMIC_RANGE)
    peaks, peak, valley = [0][:0], 0, np.inf
    for n in range(spectrum.size):
        valley = min(valley, spectrum[n])
        weaker = min(spectrum[peak], spectrum[n])
        if weaker > lowest_peak and valley < max(weaker / _VALLEY, clear):
            peaks.append(peak)
            peak, valley = n, np.inf
        elif spectrum[n] > spectrum[peak]:
            peak, valley = n, np.inf
    peaks.append(peak)
    found, count = np.empty((len(peaks) - 1, 2), np.int64), 0
    for index in range(len(peaks) - 1):
        left, right = peaks[index], peaks[index + 1]
        level = min(spectrum[left], spectrum[right])
        deep = left + np.flatnonzero(spectrum[left:right] < max(level / 4, clear))
        below = (spectrum[peaks[index - 1] if index else 0 : deep[0]] > spectrum[left] / 4).sum()
        above = (
            spectrum[deep[-1] : peaks[index + 2] if index + 2 < len(peaks) else spectrum.size]
            > spectrum[right] / 4
        ).sum()
        if len(deep) > _LEAST_GAP * min(below, above):
            found[count], count = (deep[0], deep[-1] + 1), count + 1
    return found[:count]  # type: ignore[return-value]
