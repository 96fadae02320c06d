"""Pass a pulse through the matched filter of its fit, and measure the sidelobes."""

import math
from typing import NamedTuple

import numpy as np

from ..dsp import Floats
from ..families.waveform import RadarWaveform
from ..fourier import fast_size, fft, zoom
from .refit import Explained

_A_LOBE = 8  # points, at least, in the inverse of the bandwidth
_MOST_POINTS = 1 << 20  # beyond which there are fewer
_LOBES = 24  # on each side that are shown, unless the highest lies beyond them
_LOBES_UNMATCHED = 200  # which reach the cyclic prefix of small OFDM symbols
_LONGEST_UNMATCHED = 1 << 16  # samples
_A_NULL = -6.0  # dB: a dip above this is a ripple of the main lobe


class Compressed(NamedTuple):
    """Lags are in the burst's samples, and levels in dB from the peak."""

    lags: Floats
    levels: list[Floats]  # of the samples, and of the fit itself if it is the filter
    reach: float  # of the lags that are worth showing
    sidelobe: float | None = None  # the highest outside the fit's main lobe

    @property
    def is_matched(self) -> bool:
        """Or else the samples were their own filter."""
        return len(self.levels) > 1


def compress(burst: Explained) -> Compressed:
    """One period of a signal that repeats is correlated circularly, as its radar would."""
    length = burst.end - burst.start
    if isinstance(burst.waveform, RadarWaveform):
        signals = burst.signals
    else:
        signals = [burst.samples[round(burst.start) : math.ceil(burst.end)][:_LONGEST_UNMATCHED]]
    size = (
        len(signals[0])
        if burst.periods and length == len(burst.samples)
        else fast_size(2 * len(signals[0]))
    )
    cycles = burst.bandwidth * size
    count = fast_size(max(min(_A_LOBE * cycles, _MOST_POINTS), 2 * cycles, 512), 2)
    spectra = [fft(each / np.float32(abs(each).max() + 1e-30), size) for each in signals]
    outputs = [abs(zoom(each * spectra[-1].conj(), 0, size, count)) + 1e-30 for each in spectra]
    levels = [20 * np.log10(np.fft.fftshift(each / each.max())) for each in outputs]
    lags = (np.arange(count) - count // 2) * size / count
    furthest = min(length, float(lags[-1]))
    if len(levels) == 1:
        return Compressed(lags, levels, min(_LOBES_UNMATCHED / burst.bandwidth, furthest))

    ideal = levels[1][count // 2 :]
    nulls = np.flatnonzero((np.diff(ideal) > 0) & (ideal[:-1] < _A_NULL))
    main_lobe = nulls[0] * size / count if len(nulls) else furthest
    if main_lobe > 0.6 * furthest:  # a plain pulse's triangle
        return Compressed(lags, levels, min(1.2 * length, float(lags[-1])))
    outside = np.flatnonzero((abs(lags) > main_lobe) & (abs(lags) <= furthest))
    highest = outside[levels[0][outside].argmax()]
    reach = min(max(_LOBES * main_lobe, 1.2 * abs(lags[highest])), furthest)
    return Compressed(lags, levels, reach, float(levels[0][highest]))
