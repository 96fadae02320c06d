"""Measure a pulse's envelope, by the definitions of IEEE 181.

The top is a straight line through the plateau, or the peak of a pulse that has none. Arrival and
width are taken where the amplitude is half of the top's, and the edges from 10 to 90% of it.
"""

import math

import numpy as np

from ..compiling import compiled, inlined
from ..dsp import Floats, Samples, largest, running_sum
from ..pdw import Envelope
from .band import Band

_SNR_FOR_WIDTH = 60.0  # after smoothing: noise then reaches half amplitude once in 10^6 samples
_SNR_FOR_EDGES = 200.0  # and here it stays under a tenth
_LONGEST_SMOOTHING = 15  # samples; a pulse that needs more is timed better by a waveform's fit
_COHERENT = 0.5  # cycles of the bandwidth, over which samples add with little loss
_MARGIN, _MARGIN_SHARE = 8, 0.25  # samples, and of the length: how far out an edge may lie
_PEAK_SHARE = 1 / 8  # of the length, over which the peak is averaged: overshoot is no part of it
_LOWER, _UPPER = 0.3, 0.7  # levels that give an edge's slope even where the top droops
_SETTLING = 0.75  # of an edge's whole time, from its middle to the plateau
_SHORTEST_PLATEAU = 4  # samples
_MOST_RIPPLE = 0.25  # rms, of the top: a code's dips are less, and keying or a beat is more
_BEAT = 0.05  # rms, of the top: more may be a signal on another frequency
_ENERGY_SLACK = 1.6  # an envelope with this much more or less than the band's is another signal's
_RESOLVED = 1.5  # times the smoothing's own edge
_DROOP_DOUBT = 0.06  # standard error, of the top: half a dB
# A converter's limit is full scale, less a code, and moved by any DC that was cancelled.
_LOWEST_RAIL, _HIGHEST_RAIL, _ON_RAIL = 0.98, 1.05, 0.005

_Measures = tuple[float, float, float, float, float, float]
_NOTHING = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


def measure_envelope(
    window: Samples, start: int, end: int, band: Band, noise: float, origin: int
) -> Envelope | None:
    """The envelope of the pulse that lies roughly from `start` to `end`, if noise lets it show.

    `noise` is the density under it, and `origin` is the window's offset in the input.
    """
    arrival, width, rise, fall, droop, peak = _measure(
        window, start, end, band.center, band.width, band.energy * noise, noise
    )
    return Envelope(origin + arrival, width, rise, fall, droop, peak) if width else None


@compiled
def is_clipped(samples: Samples) -> bool:
    """Whether I or Q stays at full scale. Floats that go well beyond it met no converter."""
    if largest(samples.view(np.float32)) < _LOWEST_RAIL:
        return False
    for parts in (samples.real, samples.imag):
        most = np.abs(parts).max()
        if _LOWEST_RAIL < most < _HIGHEST_RAIL and (np.abs(parts) > most - _ON_RAIL).sum() > 1:
            return True
    return False


@compiled
def _measure(
    window: Samples, start: int, end: int, center: float, width: float, energy: float, noise: float
) -> _Measures:
    """With the least smoothing that noise allows, or with the most if that removes a beat."""
    length = end - start
    most = int(min(_COHERENT / width, length / 3, _LONGEST_SMOOTHING))
    least = _SNR_FOR_WIDTH * noise * length / max(energy, 1e-30)
    reach, widest = math.ceil(min(least - 1, 1e6) / 2), max((most - 1) // 2, 0)
    if reach > widest:
        return _NOTHING
    first = max(start - _MARGIN - widest - int(_MARGIN_SHARE * length), 0)
    samples = window[first : end + start - first + _MARGIN]
    best, roughest = _NOTHING, _MOST_RIPPLE
    for each in (reach, widest):
        span, amplitude = 2 * each + 1, _amplitude(samples, center, each)
        measures, ripple = _shape(amplitude, start - first, end - first, noise / span, span)
        arrival, duration, rise, fall, droop, peak = measures
        if ripple < roughest and 1 / _ENERGY_SLACK < peak * duration / energy < _ENERGY_SLACK:
            best, roughest = (first + arrival, duration, rise, fall, droop, peak), ripple / 2
            if ripple**2 < _BEAT**2 + noise / span / peak:
                break
        if reach == widest:
            break
    return best


@compiled
def _amplitude(samples: Samples, center: float, reach: int) -> Floats:
    """The magnitude of the mean of the centred samples, over `reach` to each side."""
    amplitude = np.empty(samples.size)
    if not reach:
        for n in range(samples.size):
            amplitude[n] = math.sqrt(samples[n].real ** 2 + samples[n].imag ** 2)
        return amplitude
    sums = np.zeros(samples.size + 1, np.complex128)
    turn, step = 1 + 0j, np.exp(-2j * np.pi * center)
    for n in range(samples.size):
        sums[n + 1] = sums[n] + samples[n] * turn
        turn *= step
    for n in range(samples.size):
        total = sums[min(n + reach + 1, samples.size)] - sums[max(n - reach, 0)]
        amplitude[n] = math.sqrt(total.real**2 + total.imag**2) / (2 * reach + 1)
    return amplitude


@compiled
def _shape(
    amplitude: Floats, start: int, end: int, noise: float, span: int
) -> tuple[_Measures, float]:
    """The envelope's fields in their order, and its ripple. `span` samples were averaged."""
    sums, run = running_sum(amplitude[start:end]), max(int(_PEAK_SHARE * (end - start)), 1)
    peak = (sums[run:] - sums[:-run]).max() / run
    lead = _crossing(amplitude, start, peak / 2, 1)
    trail = _crossing(amplitude, end - 1, peak / 2, -1)
    if not trail > lead:
        return _NOTHING, math.inf
    first = lead + _SETTLING * _edge(amplitude, lead, peak, _LOWER, _UPPER, 1) / (_UPPER - _LOWER)
    last = trail - _SETTLING * _edge(amplitude, trail, peak, _LOWER, _UPPER, -1) / (_UPPER - _LOWER)
    if not last - first > _SHORTEST_PLATEAU:  # rounded, or an edge does not stand clear
        first, last = (3 * lead + trail) / 4, (lead + 3 * trail) / 4
        if amplitude[int(first + 0.5) : int(last + 0.5) + 1].min() < peak / 2:
            return _NOTHING, math.inf
        before, after, droop, ripple = peak, peak, 0.0, 0.0
    else:
        plateau = amplitude[math.ceil(first) : int(last) + 1]
        level, slope, ripple = _line(plateau)
        middle = (math.ceil(first) + int(last)) / 2
        before, after = level + slope * (lead - middle), level + slope * (trail - middle)
        if min(before, after) < level / 2:
            return _NOTHING, math.inf
        ripple /= level
        doubt = ripple * math.sqrt(12 * span / plateau.size) * (trail - lead) / plateau.size
        droop, peak = (before / after) ** 2, max(before, after)
        if doubt > _DROOP_DOUBT:
            before, after, droop, peak = level, level, 0.0, level
        lead = _crossing(amplitude, int(lead), before / 2, 1)
        trail = _crossing(amplitude, int(trail), after / 2, -1)
        if not trail > lead:
            return _NOTHING, math.inf
    rise = _edge_time(amplitude, lead, before, noise, span, 1)
    fall = _edge_time(amplitude, trail, after, noise, span, -1)
    return (lead, trail - lead, rise, fall, droop, peak**2 - noise / 2), ripple


@compiled
def _line(values: Floats) -> tuple[float, float, float]:
    """The least-squares line's middle value and slope, and the rms of what it leaves."""
    total = moment = squares = 0.0
    for n in range(values.size):
        total += values[n]
        moment += values[n] * (n - (values.size - 1) / 2)
        squares += values[n] ** 2
    mean, slope = total / values.size, 12 * moment / (values.size * (values.size**2 - 1.0))
    return mean, slope, math.sqrt(max((squares - slope * moment) / values.size - mean**2, 0.0))


@inlined
def _crossing(amplitude: Floats, n: int, level: float, inward: int) -> float:
    """Where the edge nearest to sample `n` passes the level; NaN if it never does."""
    while 0 <= n < amplitude.size and amplitude[n] < level:
        n += inward
    while 0 <= n < amplitude.size and amplitude[n] >= level:
        n -= inward
    if not (0 <= n < amplitude.size and 0 <= n + inward < amplitude.size):
        return math.nan
    return n + inward * (level - amplitude[n]) / (amplitude[n + inward] - amplitude[n])


@compiled
def _edge(amplitude: Floats, at: float, top: float, low: float, high: float, inward: int) -> float:
    """The time between two shares of the top."""
    upper = _crossing(amplitude, int(at), high * top, inward)
    return abs(upper - _crossing(amplitude, int(at), low * top, inward))


@compiled
def _edge_time(
    amplitude: Floats, at: float, top: float, noise: float, span: int, inward: int
) -> float:
    """From 10 to 90%, less what smoothing added; 0 where that or the noise hides it."""
    time, own = _edge(amplitude, at, top, 0.1, 0.9, inward), 0.8 * (span - 1)
    is_clear = top**2 > _SNR_FOR_EDGES * noise and time > _RESOLVED * own
    return math.sqrt(time**2 - own**2) if is_clear else 0.0
