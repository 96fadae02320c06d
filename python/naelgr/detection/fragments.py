"""Take an episode's spectrogram apart into fragments, the strongest first.

Each one found is local noise to the rest: it claims its own cells, and raises skirts beside them.
"""

from typing import NamedTuple

import numpy as np

from ..compiling import compiled, compiled_unlocked
from ..dsp import Floats, Integers
from ..measurement.scan import Box, Hit, box_evidence, find_hit
from .floor import NOISE, rows_seen, whiten
from .grid import BINS, BLOCK_ROWS, box_power, overlap
from .growth import box_sum, grow, narrowed

# A fragment is a hit, grown. A table of them has a row for each.
FIRST, AFTER, LOW, HIGH, VERDICT = range(5)
SURE, DOUBTFUL, NOISE_ALONE = range(3)

# Nats below the threshold at which a hit is worth growing, and a fragment worth a second look:
# the most that growth and a coherent sum can be hoped to add.
_HIT_DISCOUNT, _SECOND_LOOK_DISCOUNT = 15.5, 14.0
_LOWEST_HIT = 10.5  # nats; below it, noise would keep the search busy
_PLAIN_HIT = 60.0  # nats; beyond this the smallest box is the best start, since it holds one burst
_MOST_A_BLOCK = 50  # fragments, which bounds the time
_OWN = 2.5  # times a skirt: a cell so strong belongs to another burst
_CLICK = 3  # rows: what is no longer may be a neighbour's edge, and is not grown under skirts
_CLAIMED = np.float32(1e25)  # a skirt that hides any cell

# A row splatters its power times a tenth of its width in bins, and a narrow one as if 7 wide.
_SPLATTER_BINS, _LEAST_SPLATTER = 10, 0.7
_FAR = 4  # bins from a box, beyond the taper's own spread
_SPLATTER_MARGIN = 10  # times what shows far away, since splatter is uneven


class Fragments(NamedTuple):
    """An episode's spectrogram, taken apart."""

    table: Integers
    powers: Floats  # of each, without the stronger ones within its box
    cells: Floats  # whitened
    skirts: Floats  # of the sure ones


class _Search(NamedTuple):
    rows: Floats
    floor: Floats
    skirts: Floats
    # Hits must stand clear of the skirts, but a burst that has one keeps its level under them.
    wary: Floats
    bold: Floats


@compiled
def box_of(fragment: Integers) -> Box:
    """A fragment's box."""
    return Box(fragment[FIRST], fragment[AFTER], fragment[LOW], fragment[HIGH])


@compiled
def next_hit(cells: Floats, first_row: int, floor: Floats, threshold: float) -> Hit:
    """The box that is most worth growing, where a burst needs `threshold` nats."""
    needed = max(threshold - _HIT_DISCOUNT, _LOWEST_HIT)
    return find_hit(cells, first_row, rows_seen(floor), needed, _PLAIN_HIT)


@compiled_unlocked
def find_fragments(rows: Floats, floor: Floats, threshold: float) -> Fragments:
    """All of them, with what a burst needs being `threshold` nats."""
    skirts, cells = np.zeros_like(rows), np.empty_like(rows)
    whiten(rows, floor, skirts, cells, np.inf)
    search = _Search(rows, floor, skirts, cells.copy(), cells.copy())
    blocks = -(-len(rows) // BLOCK_ROWS)
    hits, evidences = np.zeros((blocks, VERDICT), np.int64), np.ones(blocks)
    _scan(search, Box(0, len(rows), 0, BINS), threshold, hits, evidences)
    fragments = np.empty((_MOST_A_BLOCK * (blocks + 2), VERDICT + 1), np.int64)
    powers, count = np.empty(len(fragments)), 0
    while count < len(fragments) and evidences.max() > 0:
        hit = box_of(hits[evidences.argmax()])
        box, verdict = _grown(search, hit, fragments[:count], threshold)
        fragments[count, :VERDICT] = box
        fragments[count, VERDICT] = verdict
        powers[count] = box_power(search.bold, floor[NOISE], box)
        count += 1
        changed = hit
        if verdict == SURE:
            raise_skirts(cells, floor[NOISE], box, skirts)
            changed = Box(min(box.first, hit.first), max(box.after, hit.after), 0, BINS)
        if verdict != SURE or overlap(box.first, box.after, hit.first, hit.after) <= 0:
            skirts[hit.first : hit.after, hit.low : hit.high] = _CLAIMED
        first, after = max(0, changed.first - 1), changed.after + 1
        whiten(rows[first:after], floor, skirts[first:after], search.bold[first:after], _OWN)
        whiten(rows[first:after], floor, skirts[first:after], search.wary[first:after], np.inf)
        _scan(search, changed, threshold, hits, evidences)
    skirts[:] = 0  # leaving out the peaks of noise as well would lower the floor
    for fragment in fragments[:count]:
        if fragment[VERDICT] == SURE:
            raise_skirts(cells, floor[NOISE], box_of(fragment), skirts)
    return Fragments(fragments[:count], powers[:count], cells, skirts)


@compiled
def _scan(search: _Search, changed: Box, threshold: float, hits: Integers, out: Floats) -> None:
    """Find the best hit again in each block that a box may have changed."""
    last = min((changed.after + 1) // BLOCK_ROWS + 2, len(hits))
    for block in range(max(changed.first - 1, 0) // BLOCK_ROWS, last):
        if out[block] == 0:
            continue  # cells only ever fall
        first = max(block - 1, 0) * BLOCK_ROWS
        cells = search.wary[first : (block + 1) * BLOCK_ROWS]
        box, evidence = next_hit(cells, block * BLOCK_ROWS - first, search.floor, threshold)
        # By the evidence in a row, or a long box would win with bursts of the block before.
        out[block] = (
            evidence / max(box.after - box.first, 1)
            if evidence > _PLAIN_HIT
            else evidence / BLOCK_ROWS
        )
        hits[block] = first + box.first, first + box.after, box.low, box.high


@compiled
def _grown(search: _Search, hit: Box, earlier: Integers, threshold: float) -> tuple[Box, int]:
    """The hit's whole fragment, and the verdict on it."""
    wary, floor = search.wary, search.floor
    box, core, gained = grow(wary, hit, True)
    evidence = _evidence(wary, box, floor)
    if len(earlier) and box.after - box.first > _CLICK and evidence > threshold:
        bolder, bolder_core, bolder_gain = grow(search.bold, narrowed(wary, box), False)
        if not _swallows(bolder, earlier):
            box, core, gained = bolder, bolder_core, bolder_gain
    evidence = max(_evidence(wary, box, floor), _evidence(wary, core, floor) + gained)
    if evidence > threshold:
        return box, SURE
    return box, DOUBTFUL if evidence > threshold - _SECOND_LOOK_DISCOUNT else NOISE_ALONE


@compiled
def _swallows(box: Box, fragments: Integers) -> bool:
    """Whether the box has grown over a fragment, as one that follows its splatter does."""
    for fragment in fragments:
        other = box_of(fragment)
        rows = overlap(box.first, box.after, other.first, other.after)
        bins = overlap(box.low, box.high, other.low, other.high)
        if fragment[VERDICT] == SURE and rows > 0 and 2 * bins > other.high - other.low:
            return True
    return False


@compiled
def raise_skirts(cells: Floats, noise: Floats, box: Box, skirts: Floats) -> None:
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
