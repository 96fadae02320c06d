"""Gather the fragments that could be one signal into one region.

It only has to keep a signal's parts together. Whether they are hops, keyed tones or several
signals is for the waveform fits to say.
"""

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Integers
from ..measurement.scan import Box
from .fragments import box_of
from .grid import BINS, by_row, overlap

_DYNAMIC_RANGE = 100.0  # between the parts of one signal, which echoes can fade by 20 dB
_TORN = 4.0  # rows of gap that noise tears in a burst whose cells hold twice the noise
_SAME_ROWS = 2  # that an edge is spread over
_TOGETHER = 0.35  # of the overlap that two unrelated signals have: with less, they take turns
_OPPOSED, _BY_CHANCE = 0.4, 3.2  # the correlation that shows the same, and in deviations
_MOST_HOPS = 16  # times its own length, that the rest of a pulse can last beside one hop


@compiled
def group(cells: Floats, fragments: Integers, powers: Floats) -> Integers:
    """For each fragment, the first that is in its region. They come the strongest first."""
    count = len(fragments)
    owners = np.arange(count)
    for late in range(count):
        for early in range(late):
            one, other = box_of(fragments[early]), box_of(fragments[late])
            if overlap(one.first, one.after, other.first, other.after) < -cells.shape[1]:
                continue
            ratio = powers[early] / powers[late]
            if not 1 / _DYNAMIC_RANGE < ratio < _DYNAMIC_RANGE or stands_inside(one, other):
                continue
            if owners[early] != owners[late] and _are_linked(cells, one, other):
                kept, merged = min(owners[early], owners[late]), max(owners[early], owners[late])
                owners[owners == merged] = kept
    return owners


@compiled
def stands_inside(guest: Box, host: Box) -> bool:
    """Whether the host is on in the guest's band for far longer, before it and after."""
    rows = guest.after - guest.first
    is_within = host.first < guest.first - _SAME_ROWS and guest.after + _SAME_ROWS < host.after
    return (
        is_within and host.after - host.first > _MOST_HOPS * rows and shared_bins(guest, host) > 0
    )


@compiled
def shared_bins(one: Box, other: Box) -> int:
    """As `overlap`, round the circle of frequencies."""
    return max(
        [overlap(one.low, one.high, other.low + n, other.high + n) for n in (-BINS, 0, BINS)]
    )


@compiled
def _are_linked(cells: Floats, one: Box, other: Box) -> bool:
    """Whether they touch, or take turns with no gap."""
    rows = overlap(one.first, one.after, other.first, other.after)
    if shared_bins(one, other) >= -1:
        level = min(_profile(cells, one, one).mean(), _profile(cells, other, other).mean())
        return bool(rows >= -1 - int(_TORN / max(level, 0.1)))
    lengths = one.after - one.first, other.after - other.first
    if rows < -1 or max(lengths) > _MOST_HOPS * min(lengths) > 2 * _MOST_HOPS * rows:
        return False
    if rows <= _SAME_ROWS:
        return min(lengths) >= _SAME_ROWS
    guest, host = (one, other) if lengths[0] < lengths[1] else (other, one)
    span = Box(max(one.first, other.first), min(one.after, other.after), 0, BINS)
    a, b = _profile(cells, guest, span), _profile(cells, host, span)
    # Were they unrelated, the host would be as strong during the guest as at any time.
    own = _profile(cells, host, host)
    if (a * b).sum() * own.sum() < _TOGETHER * a.sum() * (own * own).sum():
        return True
    # Turns that are shorter than a row only show as one rising when the other falls.
    a, b = a[1:-1] - a[1:-1].mean(), b[1:-1] - b[1:-1].mean()
    correlation = (a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum() + 1e-30)
    return bool(correlation < -max(_OPPOSED, _BY_CHANCE / np.sqrt(a.size)))


@compiled
def _profile(cells: Floats, band: Box, span: Box) -> Floats:
    """The excess over the noise in one box's bins, in each of another's rows."""
    return by_row(cells[span.first : span.after], band.low, band.high).astype(np.float64) - 1
