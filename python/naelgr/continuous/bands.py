"""Find the bands that are occupied all the while, by something that is not noise."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.ndimage

from ..dsp import Floats, Samples, running_sum
from ..fourier import fast_size, fft, zoom
from .steady import Kind, Portrait
from .structure import KEPT, Presence, presence, undisturbed

_AVERAGED, _SMOOTHED = 32, 3  # bins of the long spectrum to one here, and those to a level
_BASELINES = 0.5, 0.12  # quantiles of the levels, for a band that is mostly free and mostly taken
_ABOVE = 2.0  # times the baseline
_SIDE, _OVER_A_SIDE = 32, 1.9  # the fewest levels that show it, and the factor
_NOTCH = 0.25  # of the narrower run: a smaller gap is a notch in one signal
_LOPSIDED = 0.5  # of a band, by which one of a carrier's sides may be wider
_OUTSIDE = 0.005  # of its power, on each side of its band
_LEAST_BESIDE = 0.002  # of the noise's power, beside a carrier that is not quite bare
_DRIFT, _WANDER, _MOST_REACH = 100.0, 6e-5, 0.002  # Hz/s of a spur; and in cycles a sample
_SPARE, _LONGEST = 3.0, 1 << 17  # the rate that it is looked at, over its band; and the samples
_DRIFTED = 0.07  # of its width, from the first quarter of a portrait to the last
_DRIFTING_BAND, _NARROW = 1 / 64, 4 / 64
_FEWEST = 1024
_MOST_BANDS = 24


class Occupied(NamedTuple):
    """A band, in cycles a sample."""

    center: float
    width: float
    power: float
    noise: float  # density
    carrier: float | None  # its frequency, if it has one
    portrait: Portrait | None  # nothing if it shows no structure
    drifts: bool = False  # its width is then the band that it is expected to stay in

    def overlaps(self, center: float, width: float) -> bool:
        """Whether it shares any frequency with that band."""
        return abs(self.center - center) < (self.width + width) / 2


class Survey(NamedTuple):
    """What a window's bands hold."""

    bands: list[Occupied]  # with structure, with narrow noise, or with a carrier that wanders
    is_unsettled: bool  # another band has gaps, as it has where a signal has only just begun


def survey(samples: Samples, spectrum: Floats, rate: float) -> Survey:
    """`spectrum` is their long one."""
    coarse = spectrum.reshape(-1, _AVERAGED).mean(axis=1)
    levels = scipy.ndimage.uniform_filter1d(coarse.astype(float), _SMOOTHED)
    reach = min(max(_DRIFT * (1 + len(samples) / rate) / rate, _WANDER), _MOST_REACH)
    transform, found, wanted = None, list[Occupied](), list[Occupied]()
    is_unsettled = False
    live = levels[coarse > 0]
    for noise in np.quantile(live[::5], _BASELINES).tolist() if len(live) else ():
        for low, high in _runs(levels, noise):
            band = _measured(spectrum, low * _AVERAGED, high * _AVERAGED, noise, reach)
            is_known = band and any(band.overlaps(*each[:2]) for each in wanted)
            if band is None or is_known or any(_is_side_effect(band, e, levels) for e in found):
                continue
            if transform is None:
                transform = fft(samples, len(spectrum))
            portrait = portrayed(transform, len(samples), band)
            held = presence(portrait, band.width, band.power)
            portrait = undisturbed(portrait, band.width)
            if held is Presence.STRUCTURE and not _drifts(portrait, band.width):
                band = band._replace(portrait=portrait)
            elif held is Presence.STRUCTURE and band.width < _DRIFTING_BAND / 2:
                band = band._replace(portrait=portrait, width=_DRIFTING_BAND, drifts=True)
            found.append(band)
            is_unsettled |= held is Presence.BURSTS
            # Narrow noise is too slow to be the detector's floor, and such a carrier to be a tone.
            is_narrow = held is Presence.NOISE and band.width < _NARROW and band.carrier is None
            is_restless = held is Presence.CARRIER and band.carrier is not None
            wanted += [band] * bool(band.portrait or is_narrow or is_restless)
    return Survey(sorted(wanted, key=lambda each: -each.power), is_unsettled)


def portrayed(transform: Samples, length: int, band: Occupied) -> Portrait:
    """The band's last samples, from the FFT of `length`."""
    size = len(transform)
    count = min(fast_size(max(_SPARE * band.width * size, _FEWEST)), size)
    kept = round(min(max(KEPT * band.width * size, 0.1 * count), count))
    samples = zoom(transform, round(band.center * size), kept, count)[: length * count // size]
    return Portrait(samples[-_LONGEST:], band.noise * count / size, size / count, Kind.EXCERPT)


def _drifts(portrait: Portrait, width: float) -> bool:
    early, *_, late = (np.vdot(part[:-1], part[1:]) for part in np.array_split(portrait.samples, 4))
    return bool(abs(np.angle(late / early)) / (2 * np.pi) > _DRIFTED * width * portrait.step)


def _runs(levels: Floats, noise: float) -> Iterator[tuple[int, int]]:
    """The strongest first."""
    edges = np.flatnonzero(np.diff(levels > _ABOVE * noise, prepend=False, append=False))
    runs: list[tuple[int, int]] = []
    for low, high in edges.reshape(-1, 2).tolist():
        while runs and low - runs[-1][1] <= max(_NOTCH * min(high - low, np.ptp(runs[-1])), 2):
            low = runs.pop()[0]
        runs.append((low, high))
    sums = running_sum(levels)

    def stands_out(low: int, high: int) -> bool:
        """From one of its sides at least: where noise is at the threshold, it makes many runs."""
        reach = max(high - low, _SIDE)
        sides = (max(low - reach, 0), low), (high, min(high + reach, len(levels)))
        beside = min(((sums[b] - sums[a]) / (b - a) for a, b in sides if b > a), default=noise)
        return bool(sums[high] - sums[low] > _OVER_A_SIDE * max(beside, noise) * (high - low))

    runs = [run for run in runs if run[1] - run[0] > _SMOOTHED and stands_out(*run)]
    yield from sorted(runs, key=lambda run: sums[run[0]] - sums[run[1]])[:_MOST_BANDS]


def _measured(spectrum: Floats, low: int, high: int, noise: float, reach: float) -> Occupied | None:
    size = len(spectrum)
    excess = spectrum[low:high] - np.float32(noise)
    peak, near = int(excess.argmax()), math.ceil(reach * size) + 2
    total, line = float(excess.sum()), float(excess[max(peak - near, 0) : peak + near + 1].sum())
    if total - line < noise * (
        _LEAST_BESIDE * size * (line > total / 2) + 6 * math.sqrt(high - low)
    ):
        return None
    carrier = (low + peak) / size - 0.5
    has_carrier = line > total / 2 and high - low > 8 * near
    if has_carrier:  # its band is that of its sidebands
        excess = excess.copy()
        excess[max(peak - near, 0) : peak + near + 1] = 0
    sums = np.maximum.accumulate(running_sum(excess))
    first, after = np.searchsorted(sums, np.array([_OUTSIDE, 1 - _OUTSIDE]) * sums[-1]).tolist()
    if has_carrier and abs(first + after - 2 * peak) > _LOPSIDED * (after - first):
        has_carrier = False  # a spur, that something else lies about
    if has_carrier:
        first = min(first, 2 * peak - after)
        after = 2 * peak - first
    center, width = round(low + (first + after) / 2) / size - 0.5, max(after - first, 1) / size
    return Occupied(center, width, total / size, noise, carrier if has_carrier else None, None)


def _is_side_effect(band: Occupied, host: Occupied, levels: Floats) -> bool:
    """One far weaker that is its IQ image, or a sidelobe, with its like on the other side."""
    here, there = (
        levels[int((center + 0.5) % 1 * len(levels))]
        for center in (band.center, 2 * host.center - band.center)
    )
    is_image = abs(band.center + host.center) < host.width / 4
    # A receiver's roll-off can hide its like, but not the stronger sidelobes further in.
    first, last = sorted(host.center + share * (band.center - host.center) for share in (0.5, 0.8))
    between = levels[int((first + 0.5) * len(levels)) : int((last + 0.5) * len(levels)) + 1]
    is_far = abs(band.center - host.center) > 2 * host.width
    is_a_tail = is_far and np.median(between) > here / _ABOVE and between.max() > here
    is_mirrored = here / _ABOVE < there < here * _ABOVE
    return band.power < 0.05 * host.power and bool(is_image or is_mirrored or is_a_tail)
