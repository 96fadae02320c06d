"""Find an antenna's turn and beam in the levels of its pulses."""

from typing import NamedTuple

import numpy as np

from ..dsp import Flags, Floats

_MAIN_LOBE = 11.0  # dB under the strongest pulse: an untapered aperture's sidelobes are 13 down
_HALF_POWER = 3.01  # dB
_AWAY = 0.1  # of the longest absence: a shorter one is pulses lost within a pass
_FEWEST_IN_BEAM = 3  # pulses, for a parabola
_ROUGHEST = 1.5  # dB rms, about that parabola
_WIDEST_BEAM = 0.2  # of the turn: slow fading looks like a wider one
_WIDEST_BLUNT = 0.04  # and where the shape cannot tell the two apart
_ONE_TURN = 0.25  # the gap so far up is taken to span no missed pass
_UNEVEN = 0.03  # of the turn, by which passes may stray; a sector scan's are less even
_UNLIKE = 1.5  # times the usual width, which one beam keeps to


class Scan(NamedTuple):
    """In seconds and degrees."""

    period: float
    beamwidth: float | None  # unless its shape is spoiled


def in_main_lobe(levels: Floats) -> Flags:
    """Which of the levels, in dB, could be."""
    return levels > levels.max() - _MAIN_LOBE


def find_scan(times: Floats, levels: Floats) -> Scan | None:
    """The circular scan that two or more passes of a beam show."""
    if len(times) < 2 * _FEWEST_IN_BEAM or np.ptp(levels) < _HALF_POWER:
        return None
    is_strong = in_main_lobe(levels)
    times, levels = times[is_strong], levels[is_strong]
    gaps = np.diff(times)
    breaks = np.flatnonzero(gaps > _AWAY * gaps.max(initial=0)) + 1
    if not 0 < len(breaks) < len(times) / 2:
        return None
    passes = list(zip(np.split(times, breaks), np.split(levels, breaks), strict=True))
    beams = [beam for each in passes if (beam := _beam(*each))]
    is_shaped = len(beams) >= max(2, len(passes) / 2)
    if not is_shaped:
        beams = [beam for each in passes if (beam := _blunt_beam(*each))]
    if len(beams) < max(2, len(passes) / 2):
        return None
    peaks, widths = np.array(beams).T
    # A pass that lost its shape still tells how many turns lie between the others.
    seen = np.diff([own.mean() for own, _ in passes])
    turns = np.maximum(np.rint(np.diff(peaks) / np.quantile(seen, _ONE_TURN, method="lower")), 1)
    period, width = (peaks[-1] - peaks[0]) / turns.sum(), float(np.median(widths))
    is_even = np.abs(np.diff(peaks) - period * turns).max() < _UNEVEN * period
    is_one_beam = np.median(np.abs(np.log(widths / width))) < np.log(_UNLIKE) / 2
    if is_even and is_one_beam and width < (_WIDEST_BEAM if is_shaped else _WIDEST_BLUNT) * period:
        return Scan(float(period), float(360 * width / period) if is_shaped else None)
    return None


def _blunt_beam(times: Floats, levels: Floats) -> tuple[float, float] | None:
    """The middle and length of a pass whose top is clipped. It still fades in and out."""
    top = times[levels > levels.max() - _HALF_POWER]
    is_tapered = times[0] < top[0] < top[-1] < times[-1]
    return ((top[0] + top[-1]) / 2, top[-1] - top[0]) if is_tapered else None


def _beam(times: Floats, levels: Floats) -> tuple[float, float] | None:
    """When a pass peaked, and how long it was within half power. In dB a lobe is a parabola."""
    span = times[-1] - times[0]
    if len(np.unique(times)) < _FEWEST_IN_BEAM or np.ptp(levels) < _HALF_POWER / 2:
        return None
    place, amplitude = (times - times[0]) / span, 10 ** ((levels - levels.max()) / 20)
    curve = np.polyfit(place, levels, 2, w=amplitude)
    if curve[0] >= 0 or np.std(levels - np.polyval(curve, place)) > _ROUGHEST:
        return None
    peak, width = -curve[1] / (2 * curve[0]), 2 * np.sqrt(-_HALF_POWER / curve[0])
    return (times[0] + peak * span, width * span) if -0.5 < peak < 1.5 else None
