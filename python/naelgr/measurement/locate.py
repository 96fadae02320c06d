"""Find the one burst in a window of samples, with nothing known of the noise."""

import math
from dataclasses import dataclass

import numpy as np

from ..dsp import Floats, Samples, power
from ..fourier import fast_size, fft, zoom
from .band import measure_band
from .edges import find_edges
from .noise import window_noise
from .scan import find_hit
from .spectrogram import Spectrogram, sine_taper

# By the window's shortest length: frames so brief that even a sweep across the whole band leaves
# most cells to noise.
_FRAMES = {768: 64, 128: 32, 0: 16}
_SPECTROGRAMS = {frame: Spectrogram(sine_taper(frame), frame) for frame in _FRAMES.values()}

_FEWEST_SCANNED = 128  # frames; in fewer, a burst shows in the spectrum of the whole window
_CLEAR_EVIDENCE = 35.0  # nats, which noise does not reach in the longest window
_PART_SHARE = 1 / 6  # of the best hit's evidence: a weaker hit is not taken for the same burst
_MARGIN = 2  # times the length of the hits, on each side, for what is too faint to be a hit

_ROUNDS = 3  # of measuring the band and the edges in turn
_SETTLED = 0.6  # of the samples searched: with so many kept, the band would come out the same
_SHORTEST_SEARCH = 32  # samples; fewer show no band
_WRAP_GUARD = 16  # this part of the length is added as zeros, so the ends do not filter together
_EDGE_ENERGY = 8.0  # noise densities that each filtered sample needs to show an edge alone
_FEWEST_BINS = 16  # a narrower filter would smear the edges over the whole window
_SHARPEST = 1 << 17  # parts of the window, to which an edge is placed
_EDGE_DOUBT = 2.5  # nats: edges are set wide, since cutting a burst loses more than noise adds
# Noise densities, and deviations of the noise in the band, that overrule the caller's own cut.
_CLEAR_ENERGY, _CLEAR_DEVIATIONS = 60.0, 3.0


@dataclass(frozen=True)
class Place:
    """Where a burst lies in a window. Frequencies are in cycles a sample."""

    start: int
    end: int
    noise: Floats  # density in equal bands from -1/2 upward, as power a sample
    guard_band: tuple[float, float] = (-0.5, 0.5)  # the frequencies that no other burst occupies
    center: float | None = None  # where it is known
    noise_power: float | None = None  # in the whole band, where `noise` is not flat


def locate(
    window: Samples,
    center: float | None = None,
    guard_band: tuple[float, float] = (-0.5, 0.5),
    one_sided: bool = False,
    least_noise: float = 0.0,
) -> Place:
    """The edges of the burst in `window`, set wide where the noise leaves them in doubt."""
    frame = next(frame for shortest, frame in _FRAMES.items() if len(window) >= shortest)
    cells = _SPECTROGRAMS[frame].rows(window, max(1, len(window) // frame))
    noise = np.array([max(window_noise(window, cells, one_sided), least_noise)])
    first, after = 0, len(cells)
    if guard_band == (-0.5, 0.5) and len(cells) >= _FEWEST_SCANNED:
        cells /= np.float32(noise[0])
        first, after = _stretch_with_signal(cells)
    start, end = first * frame, len(window) if after == len(cells) else after * frame
    for _ in range(_ROUNDS):
        searched = end - start
        first, after = _edges(window[start:end], noise, center, guard_band)
        start, end = start + first, start + after
        if end - start > _SETTLED * searched or end - start < _SHORTEST_SEARCH:
            break
    return Place(start, end, noise, guard_band, center)


def _edges(
    window: Samples, noise: Floats, center: float | None, guard_band: tuple[float, float]
) -> tuple[int, int]:
    length = len(window)
    spectrum = fft(window, fast_size(length + length // _WRAP_GUARD))
    size = len(spectrum)
    band = measure_band(spectrum, length, noise, guard_band, center)
    # A strong burst can spare SNR for a wider filter, which keeps its edges sharp.
    clear = size * (guard_band[1] - guard_band[0])
    affordable = min(band.energy / _EDGE_ENERGY, clear, _SHARPEST)
    kept = min(size, round(max(band.width * size, affordable, _FEWEST_BINS)))
    count = fast_size(min(2 * kept, size))
    powers = power(zoom(spectrum, round(band.center * size), kept, count))
    inside = powers[: max(1, round(length * count / size))]
    first, after = find_edges(
        inside / np.float32(noise[0] * kept / size), kept / count, _EDGE_DOUBT, clear < size / 2
    )
    if band.energy < _CLEAR_ENERGY + _CLEAR_DEVIATIONS * np.sqrt(kept):
        return 0, length
    end = length if after == len(inside) else round(after * size / count)
    start = min(round(first * size / count), length - 1)
    return start, max(end, start + 1)


def _stretch_with_signal(cells: Floats) -> tuple[int, int]:
    """The rows around a burst that fills little of a whitened spectrogram; otherwise all."""
    best = find_hit(cells, 0, math.inf, _CLEAR_EVIDENCE, math.inf)
    if not best.evidence:
        return 0, len(cells)
    threshold = max(_CLEAR_EVIDENCE, _PART_SHARE * best.evidence)
    first, after = best.box.first, best.box.after
    while first and (hit := find_hit(cells[:first], 0, math.inf, threshold, math.inf)).evidence:
        first = hit.box.first
    while after < len(cells):
        hit = find_hit(cells[after:], 0, math.inf, threshold, math.inf)
        if not hit.evidence:
            break
        after += hit.box.after
    margin = _MARGIN * (after - first)
    return max(0, first - margin), min(len(cells), after + margin)
