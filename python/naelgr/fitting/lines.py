"""Straight lines in time and frequency, from one dechirp-and-FFT bank.

LFM is one line, and so, nearly, are P1, P2 and P4. Frank and P3 are two parallel lines. T3, T4 and
TriLFM are mirrored pairs. Lines only seed the search: each family then fits its own waveform.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Integers, Samples, largest, vertex
from ..fourier import fast_size, plan
from .correlate import cis, span_of
from .frame import Frame

_LARGEST_FULL_BANK = 2048  # samples; a longer burst that was detected shows in its lag products
_MANY_CELLS = 500  # so does a line in a burst this large, if it is above the noise
_RATE_STEP = 3.0  # in time-bandwidth product; half a step costs a third of a dB
_CLEAR_RATE = 45.0  # of the lag products' noise
_LAGS = (1 / 8, 1 / 4, 3 / 8)  # of the pulse
_BATCH = 8
_LARGE = 6000  # samples
_MOST_PEAKS = 1000
_WIDEST_FAINT = 0.25  # of the input rate: the band to search when the energy does not show one


PEAK_ENERGY, PEAK_ROW, PEAK_FREQUENCY = range(3)


class Lines(NamedTuple):
    """Energy by rate and frequency. Row n of the second half mirrors row n of the first."""

    rates: Floats
    energies: Floats
    bin_width: float
    peaks: Floats  # a row for each, with the columns above


def find_lines(frame: Frame, complete: bool, steepest: float) -> Lines:
    """Try the one rate that stands out, or every rate up to `steepest` bandwidths a pulse."""
    prior, width = frame.prior, frame.bandwidth
    span = 1.35 * width + 16
    if frame.is_faint:
        usual = min(_WIDEST_FAINT * prior.input_samples, frame.size)
        span = min(max(usual + prior.carrier_slack, span * frame.shows_band), frame.size)
        width = max(usual / 2, width * frame.shows_band)
    samples = frame.zoomed(span)
    first, after = span_of(
        len(samples), prior.start - prior.edge_slack, prior.end + prior.edge_slack
    )
    step = _RATE_STEP / frame.length**2

    rate, clarity = (0.0, 0.0) if frame.is_faint else _likeliest_rate(samples, frame)
    cells = width * frame.length
    must_show = len(samples) > _LARGEST_FULL_BANK or frame.energy > 2 * cells > 2 * _MANY_CELLS
    complete = (complete or clarity < _CLEAR_RATE) and not must_show
    # So many samples give the rate outright, and leave energy to spare between the bins.
    is_large = len(samples) > _LARGE and not frame.is_faint
    if complete:
        rates = np.arange(step, 1.15 * steepest * width / frame.length + 3 * step, step)
    else:
        steps = np.array([0] if is_large else [-1.2, -0.4, 0.4, 1.2])
        rates = np.abs(abs(rate) + step * steps) + 1e-3
    rates = np.concatenate([rates, -rates])

    size = fast_size(max(len(samples), (0 if is_large else 1.7) * frame.length * len(samples)))
    batch = min(_BATCH, max(1, (1 << 15) // size))
    transform, energies = plan((batch, size)), np.empty((len(rates), size), np.float32)
    middle, gain = (prior.start + prior.end) / 2, 1 / max(after - first, 1)
    for row in range(0, len(rates), batch):
        _dechirp(samples, first, after, middle, rates[row : row + batch], transform.input_array)
        transform.execute()
        _powers(transform.output_array, gain, energies[row : row + batch])
    bin_width = len(samples) / size
    return Lines(rates, energies, bin_width, _peaks(energies, bin_width))


def _likeliest_rate(samples: Samples, frame: Frame) -> tuple[float, float]:
    """A line times itself a little earlier is a tone, at its rate times the lag."""
    first, after = span_of(len(samples), frame.prior.start, frame.prior.end)
    if frame.is_periodic:
        first, after = 0, len(samples)
    lags = np.array([max(1, round(lag * frame.length * len(samples))) for lag in _LAGS])
    padding = 1 if len(samples) > _LARGE else 2
    transform = plan((len(lags), fast_size(max(padding * (after - first), 16))))
    _lag_products(samples[first:after], lags, transform.input_array)
    transform.execute()
    rate, clarity = _strongest_slope(transform.output_array, lags)
    return rate * len(samples) ** 2, clarity


@compiled
def _lag_products(samples: Samples, lags: Floats, out: Samples) -> None:
    out[:] = 0
    for row in range(len(lags)):
        later, products = samples[lags[row] :], out[row]
        for n in range(later.size):
            products[n] = later[n] * samples[n].conjugate()


@compiled
def _strongest_slope(spectra: Samples, lags: Floats) -> tuple[float, float]:
    size = spectra.shape[1]
    powers = np.empty(spectra.shape, np.float32)
    _powers(spectra, 1e-12, powers)
    for row in range(len(lags)):
        powers[row] *= np.float32(1 / (powers[row].mean() + 1e-30))
    # Each slope lands on one bin of the longest lag, so only its strong bins can win.
    others = sum([largest(powers[row]) for row in range(len(lags) - 1)])
    best, slope = largest(powers[-1]), 0.0
    for bins in range(1 - size, size - 1):
        if powers[-1, bins] + others <= best:
            continue
        for half_bins in range(2 * bins - 1, 2 * bins + 1):
            total = 0.0
            for row in range(len(lags)):
                total += powers[row, math.floor(half_bins / 2 * lags[row] / lags[-1] + 0.5)]
            if total > best:
                best, slope = total, half_bins / 2 / size / lags[-1]
    return slope, best


@compiled
def _dechirp(
    samples: Samples, first: int, after: int, middle: float, rates: Floats, out: Samples
) -> None:
    part, tick = samples[first:after], 1 / samples.size
    origin = first * tick - middle
    for row in range(len(rates)):
        parts, half_rate = out[row].view(np.float32), rates[row] / 2
        for n in range(part.size):
            cos, sin = cis(half_rate * (origin + n * tick) ** 2)
            parts[2 * n] = part[n].real * cos + part[n].imag * sin
            parts[2 * n + 1] = part[n].imag * cos - part[n].real * sin
        parts[2 * part.size :] = 0
    out[len(rates) :] = 0


@compiled
def _powers(spectra: Samples, gain: float, out: Floats) -> None:
    for row in range(out.shape[0]):
        spectrum, powers = spectra[row], out[row]
        for n in range(powers.size):
            powers[n] = (spectrum[n].real ** 2 + spectrum[n].imag ** 2) * np.float32(gain)


def _peaks(energies: Floats, bin_width: float) -> Floats:
    top = largest(energies.ravel())
    # Within reach of the top, and no lower than noise alone would put some 900 cells over.
    threshold = np.float32(min(0.6 * top, max(0.2 * top, math.log(energies.size) - 6.8)))
    peaks = _summits(energies, np.flatnonzero(energies > threshold), bin_width)
    if len(peaks) > _MOST_PEAKS:  # as in a signal that is like noise
        peaks = peaks[np.argpartition(-peaks[:, PEAK_ENERGY], _MOST_PEAKS)[:_MOST_PEAKS]]
    return peaks


@compiled
def _summits(energies: Floats, places: Integers, bin_width: float) -> Floats:
    """Those of the places that are higher than their four neighbours."""
    rows, size = energies.shape
    peaks, count = np.empty((places.size, 3)), 0
    for place in places:
        row, n = divmod(place, size)
        left, energy, right = energies[row, n - 1], energies[row, n], energies[row, n + 1 - size]
        if energy > right and energy >= max(
            left, energies[row - 1, n], energies[row + 1 - rows, n]
        ):
            nudge, peaks[count, PEAK_ENERGY] = vertex(left, energy, right)
            signed = n if n < size - size // 2 else n - size
            peaks[count, PEAK_ROW], peaks[count, PEAK_FREQUENCY] = row, (signed + nudge) * bin_width
            count += 1
    return peaks[:count]
