"""Take a window of the spectrogram apart into bursts, the strongest first."""

import numpy as np

from ..compiling import compiled, compiled_unlocked
from ..dsp import Floats, Integers
from .floor import NOISE
from .growth import box_sum, grow, narrowed
from .joining import DOUBTFUL, NOT_A_BURST, OWNER, box_of, join, overlap
from .scan import Box, box_evidence, find_seed, whiten
from .spectrogram import BINS

# Nats below the threshold at which a seed is worth growing, and a piece worth a second look.
_SEED_DISCOUNT, _SECOND_LOOK_DISCOUNT = 15.5, 14.0
_LEAST_SEED = 10.5  # below it, noise would keep the search busy
_MOST_PIECES = 160
_OWN = 2.5  # times a skirt
_CLICK = 3  # rows
_CLAIMED = np.float32(1e25)


@compiled
def seed_threshold(least: float) -> float:
    """The nats that a seed needs, where a burst needs `least`."""
    return max(least - _SEED_DISCOUNT, _LEAST_SEED)


@compiled_unlocked
def find_pieces(
    rows: Floats, floor: Floats, skirts: Floats, going: Integers, rows_seen: float, least: float
) -> tuple[Integers, Floats]:
    """The table of pieces, and the whitened cells. Bursts `going` on from before come first."""
    raised = skirts.copy()
    untouched = np.empty_like(rows)
    whiten(rows, floor, skirts, untouched, _OWN)
    # Seeds must stand clear of the skirts, but a burst that has one keeps its level under them.
    cells, wary = untouched.copy(), np.empty_like(rows)
    whiten(rows, floor, skirts, wary, np.inf)
    pieces = np.empty((len(going) + _MOST_PIECES, 5), np.int64)
    count = 0
    while count < len(pieces):
        if count < len(going):
            box, _, _ = grow(cells, narrowed(cells, box_of(going[count])), False)
            owner = count
        else:
            seed = find_seed(wary, 0, rows_seen, seed_threshold(least))
            if seed[1] == 0:
                break
            box, core, gained = grow(wary, seed, True)
            if count and box[1] - box[0] > _CLICK and _evidence(wary, box, rows_seen) > least:
                bolder = grow(cells, narrowed(wary, box), False)
                if not _swallows(bolder[0], pieces[:count]):
                    box, core, gained = bolder
            evidence = max(
                _evidence(wary, box, rows_seen), _evidence(wary, core, rows_seen) + gained
            )
            promising = evidence > least - _SECOND_LOOK_DISCOUNT
            owner = count if evidence > least else DOUBTFUL if promising else NOT_A_BURST
            if overlap(box[0], box[1], seed[0], seed[1]) <= 0 or owner < 0:
                raised[seed[0] : seed[1], seed[2] : seed[3]] = _CLAIMED
                _whiten_again(rows, floor, raised, cells, wary, seed)
        pieces[count, :OWNER] = box
        pieces[count, OWNER] = owner
        count += 1
        if owner >= 0:
            join(untouched, floor[NOISE], pieces[:count], len(going))
            _raise_skirts(untouched, floor[NOISE], box, raised)
            _whiten_again(rows, floor, raised, cells, wary, box)
    return pieces[:count], untouched


@compiled
def _swallows(box: Box, pieces: Integers) -> bool:
    """Whether the box has grown over a burst, as one that follows its splatter does."""
    for piece in pieces:
        rows = overlap(box[0], box[1], piece[0], piece[1])
        bins = overlap(box[2], box[3], piece[2], piece[3])
        if piece[OWNER] >= 0 and rows > 0 and 2 * bins > piece[3] - piece[2]:
            return True
    return False


@compiled
def _whiten_again(
    rows: Floats, floor: Floats, skirts: Floats, cells: Floats, wary: Floats, box: Box
) -> None:
    first, after = max(0, box[0] - 1), box[1] + 1
    whiten(rows[first:after], floor, skirts[first:after], cells[first:after], _OWN)
    whiten(rows[first:after], floor, skirts[first:after], wary[first:after], np.inf)


@compiled
def claim(cells: Floats, noise: Floats, pieces: Integers, owner: int, skirts: Floats) -> None:
    """Keep a burst and its side effects out of later searches and out of the noise floor."""
    for piece in pieces:
        if piece[OWNER] == owner:
            _raise_skirts(cells, noise, box_of(piece), skirts)


@compiled
def _raise_skirts(cells: Floats, noise: Floats, box: Box, skirts: Floats) -> None:
    """Sharp edges and chips splatter as the inverse square of the distance in frequency."""
    first, after, low, high = box
    falloff, far = np.empty(BINS, np.float32), np.zeros(BINS, np.float32)
    for n in range(BINS):
        distance = 1 + min((low - n) % BINS, (n - high + 1) % BINS)
        falloff[n] = (np.pi / BINS / np.sin(np.pi * min(distance / BINS, 0.5))) ** 2 / noise[n]
        if distance > 4 and not low <= n < high:
            far[n] = noise[n] * (distance + (high - low) / 2) ** 2
    for index in range(max(0, first - 1), min(after + 1, cells.shape[0])):
        row, skirt = cells[index], skirts[index]
        strength = 0.0
        for n in range(low, high):
            strength += (row[n] - 1) * noise[n] * max(0.7, (high - low) / 10)
        # A smooth burst splatters less than it might, which shows far from it.
        for n in range(0, BINS, 4):
            if far[n] and far[n + 3]:
                seen = (row[n] + row[n + 1] + row[n + 2] + row[n + 3]) / 4
                strength = min(strength, 10 * max(seen, 1.0) * max(far[n], far[n + 3]))
        for n in range(row.size):
            skirt[n] = max(skirt[n], np.float32(strength) * falloff[n])
        skirt[max(0, low - 1) : high + 1] = _CLAIMED


@compiled
def _evidence(cells: Floats, box: Box, rows_seen: float) -> float:
    return box_evidence(box_sum(cells, box), box[1] - box[0], box[3] - box[2], rows_seen)
