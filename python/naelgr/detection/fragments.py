"""Take a window of the spectrogram apart into bursts, the strongest first."""

from typing import NamedTuple

import numpy as np

from ..compiling import compiled, compiled_unlocked
from ..dsp import Floats, Integers
from ..measurement.scan import Box, Hit, box_evidence, find_hit
from .floor import NOISE, rows_seen, whiten
from .grid import BINS
from .growth import box_sum, grow, narrowed
from .joining import DOUBTFUL, NOT_A_BURST, OWNER, box_of, join, overlap

# Nats below the threshold at which a hit is worth growing, and a fragment worth a second look:
# the most that growth and a coherent sum can be hoped to add.
_HIT_DISCOUNT, _SECOND_LOOK_DISCOUNT = 15.5, 14.0
_LOWEST_HIT = 10.5  # nats; below it, noise would keep the search busy
_PLAIN_HIT = 60.0  # nats; beyond this the smallest box is the best start, since it holds one burst
_MOST_FRAGMENTS = 160  # in a window, which bounds its time
_OWN = 2.5  # times a skirt: a cell so strong belongs to another burst
_CLICK = 3  # rows: what is no longer may be a neighbour's edge, and is not grown under skirts
_CLAIMED = np.float32(1e25)  # a skirt that hides any cell

# A row splatters its power times a tenth of its width in bins, and a narrow one as if 7 wide.
_SPLATTER_BINS, _LEAST_SPLATTER = 10, 0.7
_FAR = 4  # bins from a box, beyond the taper's own spread
_SPLATTER_MARGIN = 10  # times what shows far away, since splatter is uneven


class Fragment(NamedTuple):
    """One row of a table of fragments."""

    box: Box
    owner: int


class View(NamedTuple):
    """One window, as `find_fragments` left it."""

    origin: int  # the stream offset of its first block
    cells: Floats
    fragments: Integers
    noise: Floats
    skirts: Floats
    final: bool  # no rows follow

    def listed(self) -> list[Fragment]:
        """The fragments, for code that is not compiled."""
        return [Fragment(Box(*row[:OWNER]), row[OWNER]) for row in self.fragments.tolist()]


@compiled
def next_hit(cells: Floats, first_row: int, floor: Floats, threshold: float) -> Hit:
    """The box that is most worth growing, where a burst needs `threshold` nats."""
    needed = max(threshold - _HIT_DISCOUNT, _LOWEST_HIT)
    return find_hit(cells, first_row, rows_seen(floor), needed, _PLAIN_HIT)


@compiled_unlocked
def find_fragments(
    rows: Floats, floor: Floats, skirts: Floats, carried: Integers, threshold: float
) -> tuple[Integers, Floats]:
    """The table of fragments, and the whitened cells. Bursts `carried` from before come first."""
    raised = skirts.copy()
    untouched = np.empty_like(rows)
    whiten(rows, floor, skirts, untouched, _OWN)
    # Hits must stand clear of the skirts, but a burst that has one keeps its level under them.
    cells, wary = untouched.copy(), np.empty_like(rows)
    whiten(rows, floor, skirts, wary, np.inf)
    fragments = np.empty((len(carried) + _MOST_FRAGMENTS, OWNER + 1), np.int64)
    count = 0
    while count < len(fragments):
        if count < len(carried):
            box, _, _ = grow(cells, narrowed(cells, box_of(carried[count])), False)
            owner = count
        else:
            hit, found = next_hit(wary, 0, floor, threshold)
            if not found:
                break
            box, core, gained = grow(wary, hit, True)
            if count and box.after - box.first > _CLICK and _evidence(wary, box, floor) > threshold:
                bolder, bolder_core, bolder_gain = grow(cells, narrowed(wary, box), False)
                if not _swallows(bolder, fragments[:count]):
                    box, core, gained = bolder, bolder_core, bolder_gain
            evidence = max(_evidence(wary, box, floor), _evidence(wary, core, floor) + gained)
            promising = evidence > threshold - _SECOND_LOOK_DISCOUNT
            owner = count if evidence > threshold else DOUBTFUL if promising else NOT_A_BURST
            if overlap(box.first, box.after, hit.first, hit.after) <= 0 or owner < 0:
                raised[hit.first : hit.after, hit.low : hit.high] = _CLAIMED
                _whiten_again(rows, floor, raised, cells, wary, hit)
        fragments[count, :OWNER] = box
        fragments[count, OWNER] = owner
        count += 1
        if owner >= 0:
            join(untouched, floor[NOISE], fragments[:count], len(carried))
            _raise_skirts(untouched, floor[NOISE], box, raised)
            _whiten_again(rows, floor, raised, cells, wary, box)
    return fragments[:count], untouched


@compiled
def _swallows(box: Box, fragments: Integers) -> bool:
    """Whether the box has grown over a burst, as one that follows its splatter does."""
    for fragment in fragments:
        other = box_of(fragment)
        rows = overlap(box.first, box.after, other.first, other.after)
        bins = overlap(box.low, box.high, other.low, other.high)
        if fragment[OWNER] >= 0 and rows > 0 and 2 * bins > other.high - other.low:
            return True
    return False


@compiled
def _whiten_again(
    rows: Floats, floor: Floats, skirts: Floats, cells: Floats, wary: Floats, box: Box
) -> None:
    first, after = max(0, box.first - 1), box.after + 1
    whiten(rows[first:after], floor, skirts[first:after], cells[first:after], _OWN)
    whiten(rows[first:after], floor, skirts[first:after], wary[first:after], np.inf)


@compiled
def claim(cells: Floats, noise: Floats, fragments: Integers, owner: int, skirts: Floats) -> None:
    """Keep a burst and its side effects out of later searches and out of the noise floor."""
    for fragment in fragments:
        if fragment[OWNER] == owner:
            _raise_skirts(cells, noise, box_of(fragment), skirts)


@compiled
def _raise_skirts(cells: Floats, noise: Floats, box: Box, skirts: Floats) -> None:
    """Sharp edges and chips splatter as the inverse square of the distance in frequency."""
    first, after, low, high = box
    falloff, far = np.empty(BINS, np.float32), np.zeros(BINS, np.float32)
    for n in range(BINS):
        distance = 1 + min((low - n) % BINS, (n - high + 1) % BINS)
        falloff[n] = (np.pi / BINS / np.sin(np.pi * min(distance / BINS, 0.5))) ** 2 / noise[n]
        if distance > _FAR and not low <= n < high:
            far[n] = noise[n] * (distance + (high - low) / 2) ** 2
    for index in range(max(0, first - 1), min(after + 1, cells.shape[0])):
        row, skirt = cells[index], skirts[index]
        strength = 0.0
        for n in range(low, high):
            strength += (
                (row[n] - 1) * noise[n] * max(_LEAST_SPLATTER, (high - low) / _SPLATTER_BINS)
            )
        # A smooth burst splatters less than it might, which shows far from it.
        for n in range(0, BINS, 4):
            if far[n] and far[n + 3]:
                seen = (row[n] + row[n + 1] + row[n + 2] + row[n + 3]) / 4
                strength = min(
                    strength, _SPLATTER_MARGIN * max(seen, 1.0) * max(far[n], far[n + 3])
                )
        for n in range(row.size):
            skirt[n] = max(skirt[n], np.float32(strength) * falloff[n])
        skirt[max(0, low - 1) : high + 1] = _CLAIMED


@compiled
def _evidence(cells: Floats, box: Box, floor: Floats) -> float:
    rows, bins = box.after - box.first, box.high - box.low
    return box_evidence(box_sum(cells, box), rows, bins, rows_seen(floor))
