"""Decide which fragments of a window belong to one burst."""

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Integers
from ..measurement.edges import max_subarray
from ..measurement.scan import Box
from .grid import BINS, by_bin, by_row

# A fragment is a hit, grown. A table of them has a row for each. A burst is a fragment that is its
# own owner, and its box takes in the fragments merged into it.
FIRST, AFTER, LOW, HIGH, OWNER = range(5)
NOT_A_BURST, DOUBTFUL = -1, -2  # in place of an owner

# Shares of a burst's power.
_HARMONIC_SHARE = 0.3
_IMAGE_SHARE = 0.03
FAINT_SHARE = 0.005  # ramps, tails and spurs


@compiled
def box_of(fragment: Integers) -> Box:
    """A fragment's box."""
    return Box(fragment[FIRST], fragment[AFTER], fragment[LOW], fragment[HIGH])


@compiled
def overlap(first: int, after: int, other_first: int, other_after: int) -> int:
    """What two ranges share; minus the gap if they are apart."""
    return min(after, other_after) - max(first, other_first)


@compiled
def _spectrum(cells: Floats, noise: Floats, first: int, after: int) -> Floats:
    """Power above the noise in each bin."""
    spectrum = by_bin(cells, first, after)
    for n in range(BINS):
        spectrum[n] = (spectrum[n] / (after - first) - 1) * noise[n] / BINS
    return spectrum


@compiled
def box_power(cells: Floats, noise: Floats, box: Box) -> float:
    """The power a sample above the noise: from cells, since `measure_band` needs a whole burst."""
    spectrum = _spectrum(cells, noise, box.first, box.after)
    return max(float(spectrum[max(0, box.low) : box.high].sum()), 1e-35)


@compiled
def join(cells: Floats, noise: Floats, fragments: Integers, carried: int) -> None:
    """Give the last fragment to an earlier burst if it is a part or a side effect of that one."""
    joining = len(fragments) - 1
    index = 0
    while index < len(fragments):
        if index != joining and fragments[index, OWNER] == index:
            host, guest = min(index, joining), max(index, joining)
            one, other = box_of(fragments[host]), box_of(fragments[guest])
            joined = _joined(cells, noise, one, other, guest < carried)
            if joined.after:
                fragments[host, :OWNER] = joined
                if joined == other:
                    fragments[guest, :OWNER] = one
                for fragment in fragments:
                    if fragment[OWNER] == guest:
                        fragment[OWNER] = host
                joining, index = host, -1
        index += 1


@compiled
def _joined(cells: Floats, noise: Floats, one: Box, other: Box, both_carried: bool) -> Box:
    """The box of the burst that two fragments make; an empty one if they are two bursts."""
    apart = -overlap(one.first, one.after, other.first, other.after)
    if apart > 2 + max(one.after - one.first, other.after - other.first) // 2:
        return Box(0, 0, 0, 0)
    share = box_power(cells, noise, other) / box_power(cells, noise, one)
    if share > 1:
        one, other, share = other, one, 1 / share
    if _is_side_effect(cells, noise, other, one, share):
        return one
    if share > 0.02 and _are_parts(cells, noise, one, other, both_carried):
        first, after = min(one.first, other.first), max(one.after, other.after)
        return Box(first, after, min(one.low, other.low), max(one.high, other.high))
    return Box(0, 0, 0, 0)


@compiled
def _is_side_effect(cells: Floats, noise: Floats, box: Box, host: Box, share: float) -> bool:
    """A sidelobe, harmonic, IQ image, spur, ramp or tail: faint, and tied to the host's time."""
    rows, host_rows = box.after - box.first, host.after - host.first
    in_band = overlap(box.low, box.high, host.low, host.high) >= -1
    touching = overlap(box.first, box.after, host.first, host.after) >= -2 - host_rows // 16
    if share < FAINT_SHARE and in_band and touching and rows <= 2 * host_rows + 16:
        return True
    slack = 2 + rows // 4
    first, after = max(box.first, host.first - slack), min(box.after, host.after + slack)
    # A short fragment's power is overstated, as it was picked for standing out.
    if share * max(min(1.0, 2 * rows / host_rows), 0.2) > _HARMONIC_SHARE or after <= first:
        return False
    during = box_power(cells, noise, Box(first, after, box.low, box.high)) * (after - first)
    if during < 0.9 * box_power(cells, noise, box) * rows:
        return False
    shared_edges = int(box.first <= host.first + 2) + int(box.after >= host.after - 2)
    if in_band or share < (2 * FAINT_SHARE if shared_edges else FAINT_SHARE / 50):
        return True
    mirrored = overlap(box.low, box.high, BINS - host.high, BINS + 2 - host.low) > 0
    if mirrored and share < (_IMAGE_SHARE if shared_edges == 2 else 1.5 * FAINT_SHARE):
        return True
    if share < _IMAGE_SHARE and rows <= 2:  # the click of one chip or hop
        return True
    spectrum = _spectrum(cells, noise, box.first, box.after)
    if _has_no_valley(spectrum, box, host, 0.02 if share < _IMAGE_SHARE else 0.15):
        return True
    across = 0.0  # harmonics come in pairs about the carrier
    for n in range(box.low - 1, box.high + 1):
        across += spectrum[(host.low + host.high - 1 - n) % BINS]
    return bool(across > 0.3 * spectrum[box.low : box.high].sum())


@compiled
def _has_no_valley(spectrum: Floats, one: Box, other: Box, depth: float) -> bool:
    """Whether power runs unbroken from one band to the other, either way round."""
    level = min(spectrum[one.low : one.high].mean(), spectrum[other.low : other.high].mean())
    for start, stop in ((one.high, other.low), (other.high, one.low)):
        lowest = np.inf
        for n in range((stop - start) % BINS):
            lowest = min(lowest, spectrum[(start + n) % BINS])
        if lowest > depth * level:
            return True
    return False


@compiled
def _are_parts(cells: Floats, noise: Floats, one: Box, other: Box, both_carried: bool) -> bool:
    rows = overlap(one.first, one.after, other.first, other.after)
    bins = overlap(one.low, one.high, other.low, other.high)
    if -1 <= rows <= 2 and _hop_on(cells, one, other):
        return True
    if bins >= -1 - both_carried:
        # The weaker a burst, the longer the gaps that noise tears in it.
        level = min(_level(cells, one), _level(cells, other))
        return rows >= -1 - int(4 / max(level - 1, 0.1))
    if rows < 0.6 * min(one.after - one.first, other.after - other.first):
        return False
    first, after = max(one.first, other.first), min(one.after, other.after)
    if -bins <= 6 and _has_no_valley(_spectrum(cells, noise, first, after), one, other, 0.2):
        return True
    if -bins <= 1 + 14 / rows and rows >= 0.7 * max(
        one.after - one.first, other.after - other.first
    ):
        return True
    return _take_turns(cells[first + 1 : after - 1], one, other)


@compiled
def _hop_on(cells: Floats, one: Box, other: Box) -> bool:
    """Whether the later fragment hops on where the earlier stops. Echoes can fade a hop deeply."""
    early, late = (one, other) if one.first < other.first else (other, one)
    before = _dwell(cells[early.first : early.after, early.low : early.high][::-1].copy())
    after = _dwell(cells[late.first : late.after, late.low : late.high].copy())
    longest = max(early.after - early.first, late.after - late.first)
    return min(before, after) > 0 and abs(before - after) <= 1 + after // 6 < longest - after


@compiled
def _dwell(cells: Floats) -> int:
    """For how many rows the fragment stays on its first tone; 0 if that is no tone."""
    if len(cells) < 4 or cells.shape[1] < 2:
        return 0
    excess = cells[1] + cells[2] - 2
    tone = (excess[1:] + excess[:-1]).argmax()
    strengths = cells[:, tone] + cells[:, tone + 1] - np.float32(2)
    level = (strengths[1] + strengths[2]) / 2
    if 2 * level < 0.6 * excess.sum():
        return 0
    first, after = max_subarray(strengths, 0.35 * level)
    middle = (first + after) // 2
    early = cells[first:middle, tone].sum() / cells[first:middle, tone : tone + 2].sum()
    late = cells[middle:after, tone].sum() / cells[middle:after, tone : tone + 2].sum()
    return after - first if first < 2 and abs(early - late) < 0.2 else 0  # a sweep moves across


@compiled
def _level(cells: Floats, box: Box) -> float:
    return float(by_row(cells[box.first : box.after], box.low, box.high).mean())


@compiled
def _take_turns(cells: Floats, one: Box, other: Box) -> bool:
    """As the tones of one keyed transmitter do."""
    if len(cells) < 4:
        return False
    a, b = by_row(cells, one.low, one.high), by_row(cells, other.low, other.high)
    mean_a, mean_b = a.mean(), b.mean()
    product = squares_a = squares_b = 1e-30
    for n in range(a.size):
        x, y = a[n] / mean_a - 1, b[n] / mean_b - 1
        product, squares_a, squares_b = product + x * y, squares_a + x * x, squares_b + y * y
    return bool(product / np.sqrt(squares_a * squares_b) < -min(0.9, max(0.4, 3.2 / a.size**0.5)))
