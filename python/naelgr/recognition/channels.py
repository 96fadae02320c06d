"""Cut a region in frequency, at its own resolution, where the parts have nothing in common."""

import itertools
import math

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples, power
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
_LINE, _LINE_BINS = 0.9, 2  # the share of a part within so many bins of its peak, in a bare carrier


def separate_bands(samples: Samples, noise: float) -> list[Band]:
    """The band of each signal, up to halfway to the next. `noise` is their density."""
    bins = min(max(1 << round(math.log2(2 * len(samples) ** 0.5)), _FEWEST_BINS), _MOST_BINS)
    count = min(2 * len(samples) // bins - 1, _MOST_ROWS)
    if count < 8:
        return [(-0.5, 0.5)]
    rows = Spectrogram(hann_taper(bins), (len(samples) - bins) / count).rows(samples, count)
    spectrum = rows.mean(axis=0) / np.float32(noise)
    valleys = _valleys(spectrum, 1 + _CLEAR_PEAK / math.sqrt(count / 2))
    if not len(valleys):
        return [(-0.5, 0.5)]
    middle = samples[max(0, len(samples) - _LONGEST) // 2 :][:_LONGEST]
    transform = np.fft.fftshift(fft(middle, fast_size(len(middle), 2)))
    edges = [0, *_cuts(transform, spectrum, valleys.tolist(), 0, bins), bins]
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
    scaled = (n * len(transform) // len(spectrum) for n in (low, cut, high))
    if abs(_dependence(transform, *scaled)) > _DEPENDENT:
        return []
    return [
        *_cuts(transform, spectrum, valleys, low, cut),
        cut,
        *_cuts(transform, spectrum, valleys, cut, high),
    ]


def _is_line(spectrum: Floats) -> bool:
    peak, excess = int(spectrum.argmax()), spectrum - 1
    return bool(
        excess[max(0, peak - _LINE_BINS) : peak + _LINE_BINS + 1].sum() > _LINE * excess.sum()
    )


def _dependence(transform: Samples, low: int, cut: int, high: int) -> float:
    """In a constant envelope the beat between two parts cancels their own changes of power."""
    sides = np.zeros((2, fast_size(2 * (high - low))), np.complex64)
    sides[0, : cut - low], sides[1, cut - low : high - low] = (
        transform[low:cut],
        transform[cut:high],
    )
    sides /= np.float32(abs(sides).max() + 1e-30)
    one, other = fft(sides, inverse=True)
    beat, own = (one * other.conj()).real.astype(float), (power(one) + power(other)).astype(float)
    own -= own.mean()
    return float((beat * own).sum() / math.sqrt((beat * beat).sum() * (own * own).sum() + 1e-30))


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
