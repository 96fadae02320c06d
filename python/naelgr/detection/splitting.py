"""Place a region's edges to the sample, and cut it where power alone tells its pulses apart."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples, mean, power
from ..fourier import fast_size, fft, zoom
from ..measurement.edges import EDGE_REACH, find_edge
from ..measurement.envelope import Pulse, find_pulses
from ..measurement.noise import censored_level
from ..measurement.scan import Box
from .events import Detection, Surroundings
from .grid import BINS, CELL_MEDIAN, ROW, band_of, by_bin, by_row, spanned
from .view import Area, View

_FILLED = 2.0  # times the noise: a row so strong holds some of the burst
_FILLED_SHARE = 1e-3  # of the box's level, if that is less: a weak burst keeps every row
_LOUD_NEIGHBOUR = 30.0  # times the noise under a burst: a steady signal that is best filtered out
_SHOWS_GAPS = 3.0  # a region's mean over the noise in its band, below which no gap can be seen
_NEEDS_NO_FILTER = 10.0  # the same in the whole band
_FILTER_MARGIN = 1.5  # times the box's band, so that edges stay sharp
_HIDDEN_MARGIN = 4  # rows of noise that show where a hidden signal ends
_HIDDEN_SHARE = 0.1
_ALL_OF_IT = 0.7  # of a region's energy: pulses that hold less are only the peaks of a weak signal
_LEAST_PIECE = 12.0  # nats: a piece with less is noise beside the others

_LEAST_HOST = 1024  # samples; fewer do not show a signal's own level
_LIKE_NOISE = 0.28  # the power's lowest twelfth over its lowest third: 0.21 in Gaussian noise
_CUTOFF = 3.0  # times its level, up to which powers count as its own
_OVER_ITS_HOST = 4.0  # times: a pulse inside another signal, and not one of that signal's peaks
_MOST_OF_HOST = 0.2  # of its length: a longer pulse leaves too little to judge the host by
_STEADY, _SHARP = 0.5, 0.7  # such a pulse's variance of power, and the share of it that is top


class _Envelope(NamedTuple):
    """A region's power in its own band, from sample `first` on, `step` samples apart."""

    powers: Floats
    first: int
    step: float
    noise: float
    cells_a_value: float

    def offset(self, index: int) -> int:
        return self.first + math.ceil((index - 0.5) * self.step)


def bursts_in(view: View, region: Area, regions: list[Area]) -> list[Detection]:
    """The region as one burst, or as the pulses that it holds."""
    box = region.box
    start = min(_edge(view, each, True) for each in region.fragments if each.first <= box.first + 1)
    end = max(_edge(view, each, False) for each in region.fragments if each.after >= box.after - 1)
    start = min(start, len(view.samples) - 1)
    end = max(end, start + 1)
    others = [each for each in regions if each is not region and _meet(each.box, box)]
    guard_band = _guard_band(view.around, box, [each.box for each in others])
    blanks = [
        (view.offset(each.box.first - 1) - start, view.offset(each.box.after + 1) - start)
        for each in others
        if _lies_inside(each, region)
    ]
    early = max((box.first - each.first for each in region.hidden), default=0)
    late = max((each.after - box.after for each in region.hidden), default=0)
    early, late = ((rows + _HIDDEN_MARGIN) * ROW * (rows > 2) for rows in (early, late))
    around = view.around._replace(guard_band=guard_band, blanks=tuple(blanks), hides=(early, late))
    if any(each.peak > _LOUD_NEIGHBOUR * region.peak for each in others):
        around = around._replace(noise=around.noise * _splatter(view, box, guard_band))
    for host in (each.box for each in others if _lies_inside(region, each)):
        around = around._replace(noise=_with_host(view, host.first, host.after))
    # Rows at the edges are only partly filled, so a short burst's energy is spread too thin.
    level = region.power * max(1.0, (box.after - box.first) * ROW / (end - start))
    whole = Detection(start, end, *band_of(box.low, box.high), level, around)
    envelope = _envelope(view, whole, box)
    if envelope is None:
        return [whole]
    pieces = _pieces(view, whole, envelope)
    return [each for piece in pieces for each in _with_guests(view, piece, envelope)]


@compiled
def pulse_band(samples: Samples, snr: float) -> tuple[float, float]:
    """A short pulse's rough centre, and a band that its own and the centre's error lie within."""
    turn = 0j
    for n in range(1, samples.size):
        turn += samples[n] * samples[n - 1].conjugate()
    width = min(2 / samples.size + 1 / (snr * math.sqrt(samples.size)), 1.0)
    return cmath.phase(turn) / (2 * math.pi), width


def _meet(one: Box, other: Box) -> bool:
    return one.first <= other.after and other.first <= one.after


def _lies_inside(guest: Area, host: Area) -> bool:
    a, b = guest.box, host.box
    is_within = b.first <= a.first and a.after <= b.after and b.low < a.high and a.low < b.high
    return is_within and guest.power > host.power and 2 * (a.after - a.first) < b.after - b.first


def _edge(view: View, box: Box, rising: bool) -> int:
    row = _edge_row(view.cells, box, rising)
    near = view.offset(row)
    if not rising and row >= len(view.cells) - 1:
        near = max(near, len(view.samples) - EDGE_REACH)
    first = max(near - 2 * EDGE_REACH, 0)
    around = view.samples[first : near + 2 * EDGE_REACH]
    noise = float(view.around.noise[(box.low + box.high) // 2])
    return first + find_edge(around, near - first, rising, *band_of(box.low, box.high), noise)


@compiled
def _edge_row(cells: Floats, box: Box, rising: bool) -> int:
    """The box's first row, or the one after it, less the noise that a burst's splatter drew in."""
    levels = by_row(cells[box.first : box.after], box.low, box.high)
    filled = np.flatnonzero(levels > min(_FILLED, _FILLED_SHARE * levels.mean()))
    if not filled.size:
        return box.first if rising else box.after
    return int(box.first + (filled[0] if rising else filled[-1] + 1))


def _guard_band(around: Surroundings, box: Box, others: list[Box]) -> tuple[float, float]:
    """Halfway to the nearest burst or loud steady signal on each side."""
    bands = [(other.low, other.high) for other in others]
    levels = around.noise.tolist()
    loud = _LOUD_NEIGHBOUR * max(levels[n % BINS] for n in range(box.low, box.high))
    if max(levels) > loud:
        bands += [(n, n + 1) for n, level in enumerate(levels) if level > loud]
    lowest, highest = around.guard_band
    if box.high > BINS:  # the band's ends meet within it
        middle = (box.low + box.high - 1) / 2 / BINS - 0.5
        lowest, highest = middle - 0.5, middle + 0.5
        bands += [(low + BINS, high + BINS) for low, high in bands]
    for low, high in bands:
        if high <= box.low + 1:
            lowest = max(lowest, (min(high, box.low) + box.low - 1) / 2 / BINS - 0.5)
        elif low >= box.high - 1:
            highest = min(highest, (max(low, box.high) + box.high - 1) / 2 / BINS - 0.5)
    return lowest, highest


def _splatter(view: View, box: Box, guard_band: tuple[float, float]) -> np.float32:
    """How far the edges of a stronger neighbour raise the noise about a box."""
    levels = by_bin(view.cells, box.first, box.after) / (box.after - box.first)
    low, high = (round((edge + 0.5) * BINS) for edge in guard_band)
    beside = np.concatenate([spanned(levels, low, box.low), spanned(levels, box.high, high)])
    return np.float32(max(beside.mean(), 1) if len(beside) else 1)


def _envelope(view: View, whole: Detection, box: Box) -> _Envelope | None:
    """Nothing if the region is too faint to show its gaps."""
    around, (low, high) = whole.surroundings, whole.surroundings.guard_band
    first = max(0, whole.start - ROW)
    samples = view.samples[first : whole.end + ROW]
    if around.blanks:
        samples, late = samples.copy(), whole.start - first
        for start, end in around.blanks:  # filled in from before, lest they pass for gaps
            start, end = max(late + start, 0), min(late + end, len(samples))
            samples[start:end] = np.resize(samples[max(2 * start - end, 0) : start], end - start)
    if high - low == 1 and whole.power > _NEEDS_NO_FILTER * around.noise_power:
        cells_a_value = around.noise_power**2 / mean(around.noise.astype(float) ** 2)
        return _Envelope(power(samples), first, 1.0, around.noise_power, cells_a_value)
    width = _FILTER_MARGIN * (box.high - box.low) / BINS
    low, high = max(low, whole.center - width / 2), min(high, whole.center + width / 2)
    noise = mean(spanned(around.noise, box.low, box.high)) * (high - low)
    if whole.power < _SHOWS_GAPS * noise or high <= low:
        return None
    size = fast_size(len(samples) + ROW)
    kept = max(round((high - low) * size), 1)
    count = fast_size(min(2 * kept, size))
    band = zoom(fft(samples, size), round((low + high) / 2 * size), kept, count)
    powers = power(band[: max(1, len(samples) * count // size)])
    return _Envelope(powers, first, size / count, noise, min(kept / count, 1.0))


def _pieces(view: View, whole: Detection, envelope: _Envelope) -> list[Detection]:
    pulses = find_pulses(envelope.powers, envelope.noise, envelope.cells_a_value)
    pulses = [each for each in pulses if each.evidence(envelope.cells_a_value) > _LEAST_PIECE]
    if any(whole.surroundings.hides):  # what is far fainter than the rest is the hidden signal
        top = max((each.level for each in pulses), default=0.0)
        pulses = [each for each in pulses if each.level > _HIDDEN_SHARE * top]
    held = sum(each.level * (each.end - each.start) for each in pulses)
    if len(pulses) < 2 or held < _ALL_OF_IT * (mean(envelope.powers) / envelope.noise - 1) * len(
        envelope.powers
    ):
        return [whole]
    pieces, around = [], whole.surroundings
    for pulse in pulses:
        start, end = _span(pulse, envelope)
        blanks = tuple((a + whole.start - start, b + whole.start - start) for a, b in around.blanks)
        own, level = around._replace(blanks=blanks, hides=(0, 0)), pulse.level * envelope.noise
        pieces.append(whole._replace(start=start, end=end, power=level, surroundings=own))
    return pieces


def _span(pulse: Pulse, envelope: _Envelope) -> tuple[int, int]:
    """Its half-amplitude points, unless what lies beyond them is too long for a ramp."""
    ramp = (pulse.end - pulse.start) // 4 + 8
    first = pulse.start if pulse.start - pulse.first < ramp else pulse.first
    after = pulse.end if pulse.after - pulse.end < ramp else pulse.after
    start = max(envelope.offset(first), 0)
    return start, max(envelope.offset(after), start + 1)


def _with_guests(view: View, host: Detection, envelope: _Envelope) -> list[Detection]:
    """A signal that is like noise is the noise for the pulses that stand out inside it."""
    if host.end - host.start < _LEAST_HOST:
        return [host]
    first, after = (round((edge - envelope.first) / envelope.step) for edge in host[:2])
    powers = envelope.powers[max(first, 0) : after]
    level = _level_if_like_noise(powers)
    if not level:
        return [host]
    noise = _with_host(view, *((edge - view.origin) // ROW for edge in host[:2]))
    cells_a_value = min(mean(noise) / float(noise.max()) * envelope.step, 1.0)
    guests, blanks = [], list(host.surroundings.blanks)
    for pulse in find_pulses(powers, level, cells_a_value):
        top = powers[pulse.start : pulse.end] / np.float32(level * (1 + pulse.level))
        if (
            pulse.level > _OVER_ITS_HOST * pulse.background
            and pulse.evidence(cells_a_value) > view.threshold
            and len(top) < _MOST_OF_HOST * len(powers)
            and float(top.var()) < _STEADY
            and len(top) > _SHARP * (pulse.after - pulse.first)
        ):
            start, end = (envelope.offset(max(first, 0) + n) for n in (pulse.start, pulse.end))
            around = host.surroundings._replace(noise=noise, blanks=())
            guests.append(
                host._replace(start=start, end=end, power=pulse.level * level, surroundings=around)
            )
            blanks.append((start - host.start - 2, end - host.start + 2))
    if not guests:
        return [host]
    around = host.surroundings._replace(blanks=tuple(blanks))
    return [host._replace(power=max(level - envelope.noise, 1e-35), surroundings=around), *guests]


def _with_host(view: View, first: int, after: int) -> Floats:
    """The noise under a pulse, inside a signal that is on between these rows."""
    cells = view.cells[first : after : (after - first) // 256 + 1]
    return view.around.noise * np.maximum(np.median(cells, axis=0) / np.float32(CELL_MEDIAN), 1)


def _level_if_like_noise(powers: Floats) -> float:
    """The mean of exponential powers that have these lower quantiles; 0 if they are steadier."""
    some = np.sort(powers[:: powers.size // 1024 + 1])
    if some.size < 32 or some[some.size // 12] >= _LIKE_NOISE * some[some.size // 3]:
        return 0.0
    return censored_level(some, float(some[some.size // 3]) / math.log(1.5), _CUTOFF)
