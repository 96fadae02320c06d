"""Take a window of the spectrogram apart into bursts, the strongest first."""

import numpy as np

from ..dsp import Floats, Integers, compiled
from .growth import box_sum, by_bin, by_row, grow, narrowed
from .scan import Box, box_evidence, find_seed, whiten
from .spectrogram import BINS

# A table of pieces has a row for each. A burst is a piece that is its own owner, and its box
# takes in the pieces merged into it. An owner of -1 marks noise.
FIRST, AFTER, LOW, HIGH, OWNER = range(5)

SEED_DISCOUNT = 11.0  # nats below the threshold at which a seed is worth growing
_MOST_PIECES = 160
_SIDE_EFFECT = 0.08  # of a burst's power: the most that its harmonics and images carry
_CLAIMED = np.float32(1e25)


@compiled
def find_pieces(
    rows: Floats, floor: Floats, skirts: Floats, going: Integers, rows_seen: float, least: float
) -> tuple[Integers, Floats]:
    """The table of pieces, and the skirts of each. Bursts `going` on from before come first."""
    raised = skirts.copy()
    untouched = np.empty_like(rows)
    whiten(rows, floor, skirts, untouched)
    cells = untouched.copy()
    pieces = np.empty((len(going) + _MOST_PIECES, 5), np.int64)
    count = 0
    while count < len(pieces):
        if count < len(going):
            box, _, _ = grow(cells, narrowed(cells, _box(going[count])), False)
            owner = count
        else:
            seed = find_seed(cells, 0, rows_seen, least - SEED_DISCOUNT)
            if seed[1] == 0:
                break
            box, core, gained = grow(cells, seed, True)
            evidence = max(_evidence(cells, box, rows_seen), _evidence(cells, core, rows_seen) + gained)
            owner = count if evidence > least else -1
            if _overlap(box[0], box[1], seed[0], seed[1]) <= 0 or owner < 0:
                raised[seed[0] : seed[1], seed[2] : seed[3]] = _CLAIMED
                whiten(rows, floor, raised, cells)
        pieces[count, :OWNER] = box
        pieces[count, OWNER] = owner
        count += 1
        if owner >= 0:
            _join(untouched, pieces[:count], len(going))
            first, after = max(0, box[0] - 1), box[1] + 1
            _raise_skirts(untouched, box, raised)
            whiten(rows[first:after], floor, raised[first:after], cells[first:after])
    return pieces[:count], untouched


@compiled
def claim(cells: Floats, pieces: Integers, owner: int, skirts: Floats) -> None:
    """Keep a burst and its side effects out of later searches and out of the noise floor."""
    for piece in pieces:
        if piece[OWNER] == owner:
            _raise_skirts(cells, _box(piece), skirts)


@compiled
def _box(piece: Integers) -> Box:
    return piece[FIRST], piece[AFTER], piece[LOW], piece[HIGH]


@compiled
def _overlap(first: int, after: int, other_first: int, other_after: int) -> int:
    return min(after, other_after) - max(first, other_first)


@compiled
def _evidence(cells: Floats, box: Box, rows_seen: float) -> float:
    return box_evidence(box_sum(cells, box), box[1] - box[0], box[3] - box[2], rows_seen)


@compiled
def row_power(cells: Floats, box: Box) -> float:
    """A burst's power above the noise, in cells a row."""
    return max(box_sum(cells, box) / (box[1] - box[0]) - (box[3] - box[2]), 1e-3)


@compiled
def _raise_skirts(cells: Floats, box: Box, skirts: Floats) -> None:
    """Sharp edges and chips splatter as the inverse square of the distance in frequency."""
    first, after, low, high = box
    falloff, far = np.empty(BINS, np.float32), np.zeros(BINS, np.float32)
    for n in range(BINS):
        distance = min((low - n) % BINS, (n - high + 1) % BINS)
        falloff[n] = _CLAIMED if low - 1 <= n <= high else 1 / (distance + 1) ** 2
        far[n] = 0 if low - 4 <= n < high + 4 else (distance + 1 + (high - low) / 2) ** 2
    for index in range(max(0, first - 1), min(after + 1, cells.shape[0])):
        row, skirt = cells[index], skirts[index]
        strength = max(row[low:high].sum() - (high - low), 0.0) * max(0.5, (high - low) / 12)
        # A smooth burst splatters less than it might, which shows far from it.
        for n in range(0, BINS, 4):
            if far[n] and far[n + 3]:
                seen = (row[n] + row[n + 1] + row[n + 2] + row[n + 3]) / 4
                strength = min(strength, 8 * max(seen, 1.0) * max(far[n], far[n + 3]))
        strength = np.float32(min(max(strength, 1e-3), 1e12))
        for n in range(row.size):
            skirt[n] = max(skirt[n], strength * falloff[n])


@compiled
def _join(cells: Floats, pieces: Integers, going: int) -> None:
    """Give the last piece to an earlier burst if it is a part or a side effect of that one."""
    joining = len(pieces) - 1
    index = 0
    while index < len(pieces):
        if index != joining and pieces[index, OWNER] == index:
            host, guest = min(index, joining), max(index, joining)
            side_effect = _is_side_effect(cells, _box(pieces[guest]), _box(pieces[host]))
            if not side_effect and _is_side_effect(cells, _box(pieces[host]), _box(pieces[guest])):
                side_effect = True
                pieces[host, :OWNER], pieces[guest, :OWNER] = _box(pieces[guest]), _box(pieces[host])
            if side_effect or _are_parts(cells, _box(pieces[host]), _box(pieces[guest]), guest < going):
                if not side_effect:
                    for least, most in ((FIRST, AFTER), (LOW, HIGH)):
                        pieces[host, least] = min(pieces[host, least], pieces[guest, least])
                        pieces[host, most] = max(pieces[host, most], pieces[guest, most])
                for piece in pieces:
                    if piece[OWNER] == guest:
                        piece[OWNER] = host
                joining, index = host, -1
        index += 1


@compiled
def _is_side_effect(cells: Floats, box: Box, host: Box) -> bool:
    """A sidelobe, a harmonic, an IQ image or a spur: faint, and only while the host is on."""
    slack = 2 + (box[1] - box[0]) // 4
    if box[0] < host[0] - slack or box[1] > host[1] + slack:
        return False
    near = -_overlap(box[2], box[3], host[2], host[3]) < 2 + 2.5 * (host[3] - host[2])
    mirrored = _overlap(box[2], box[3], BINS - host[3], BINS + 2 - host[2]) > 0
    in_step = abs(box[0] - host[0]) <= 2 and abs(box[1] - host[1]) <= 2
    share = row_power(cells, box) / row_power(cells, host)
    return share < _SIDE_EFFECT and (near or mirrored or in_step or share < 1e-3)


@compiled
def _are_parts(cells: Floats, one: Box, other: Box, both_going: bool) -> bool:
    rows = _overlap(one[0], one[1], other[0], other[1])
    bins = _overlap(one[2], one[3], other[2], other[3])
    powers = row_power(cells, one), row_power(cells, other)
    if bins >= -1:
        level = min(powers) / max(one[3] - one[2], other[3] - other[2])
        bridged = 1 + min(4 / level, max(one[1] - one[0], other[1] - other[0]) / 2)
        touching = rows >= -int(bridged) and min(powers) > 0.02 * max(powers)
        return touching or rows > 1
    if both_going and bins >= -2:
        return True
    first, after = max(one[0], other[0]), min(one[1], other[1])
    if rows < 0.6 * min(one[1] - one[0], other[1] - other[0]):
        return False
    if -bins <= 2 + 10 / rows and rows >= 0.7 * max(one[1] - one[0], other[1] - other[0]):
        return True
    # The tones of one keyed transmitter take turns.
    a = by_row(cells[first + 1 : after - 1], one[2], one[3])
    b = by_row(cells[first + 1 : after - 1], other[2], other[3])
    if a.size < 4:
        return False
    a, b = a - a.mean(), b - b.mean()
    correlation = (a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum() + 1e-30)
    return bool(correlation < -min(0.9, max(0.4, 3.2 / np.sqrt(a.size))))


@compiled
def measure(cells: Floats, floor_level: Floats, box: Box) -> tuple[float, float]:
    """A burst's power a sample, and the bin at its centre."""
    first, after, low, high = box
    excess = (by_bin(cells, first, after) / (after - first) - 1) * floor_level
    total = moment = 1e-35
    for n in range(max(0, low - 1), min(BINS, high + 1)):
        total += max(excess[n], 0.0)
        moment += max(excess[n], 0.0) * n
    return total / BINS, moment / total
