"""Search a whitened spectrogram, at every scale, for the box that stands out most."""

import math

import numpy as np

from ..dsp import Floats, compiled
from ..excess import excess_evidence
from .floor import NOISE
from .spectrogram import BINS

# A box is its first row, the row after it, its first bin and the bin after it.
Box = tuple[int, int, int, int]

_FLOOR_WANDER = 0.015  # real noise is no steadier than this, however long it is watched
_PLAIN = 60.0  # nats; beyond this the smallest box is the best start, since it holds one burst


@compiled
def whiten(rows: Floats, floor: Floats, skirts: Floats, out: Floats) -> None:
    """Cells over the noise floor, less what the skirts of known bursts may account for."""
    gains = np.float32(1) / floor[NOISE]
    one, most = np.float32(1), np.float32(1e20)
    for index in range(rows.shape[0]):
        row, skirt, cells = rows[index], skirts[index], out[index]
        for n in range(row.size):
            cell = row[n] * gains[n]
            cell = cell if cell < most else most
            lowered, capped = cell / (one + skirt[n]), cell if cell < one else one
            cells[n] = lowered if lowered > capped else capped


@compiled
def box_evidence(total: float, rows: int, bins: int, rows_seen: float) -> float:
    """Nats for signal in a box, allowing for the floor's own error."""
    cells = 1 / (1 / (rows * bins) + 1 / (rows_seen * bins) + _FLOOR_WANDER**2)
    return excess_evidence(total * cells / (rows * bins), cells)


@compiled
def find_seed(cells: Floats, first_row: int, rows_seen: float, least: float) -> Box:
    """The best box of over `least` nats that reaches `first_row` or later; else an empty one."""
    count = cells.shape[0]
    level = cells.reshape(-1)
    work = np.empty((3, level.size + 1), np.float32)
    best, seed, span = -np.inf, (0, 0, 0, 0), 1
    while count >= 2 or span == 1:
        first = max(0, min(first_row // span, count - 1) - 1)
        depth = min(count, 2)
        boxes = count - depth + 1 - first
        sums, pairs = work[0], work[1]
        early, late = level[first * BINS :], level[(first + depth - 1) * BINS :]
        for n in range(boxes * BINS):
            sums[n] = early[n] + late[n] * np.float32(depth - 1)
        across, plain = BINS, False
        while across >= 2:
            width = 2 * BINS // across
            most = _pair_up(sums[: boxes * across], pairs[: boxes * across], across)
            evidence = box_evidence(most, depth * span, width, rows_seen)
            score = min(evidence, _PLAIN) - 2 * math.log(span * width)
            if evidence > least and score > best:
                row, column = divmod(pairs[: boxes * across].argmax(), across)
                row, column = (first + row) * span, column * width // 2
                best, seed = score, (row, row + depth * span, column, column + width)
            plain |= evidence > _PLAIN
            across //= 2
            for n in range(boxes * across):
                sums[n] = pairs[2 * n]
        if plain:
            break
        count, span = count // 2, 2 * span
        for row in range(count):
            early, late = level[2 * row * BINS :], level[(2 * row + 1) * BINS :]
            merged = pairs[row * BINS : (row + 1) * BINS]
            for n in range(merged.size):
                merged[n] = early[n] + late[n]
        level = work[2, : count * BINS]
        for n in range(level.size):
            level[n] = pairs[n]
    return seed


@compiled
def _pair_up(sums: Floats, pairs: Floats, across: int) -> float:
    """Sum neighbours in frequency, and return the largest sum."""
    following = sums[1:]
    for n in range(following.size):
        pairs[n] = sums[n] + following[n]
    pairs[across - 1 :: across] = 0
    # Positive floats order as their bits do, and an integer maximum vectorises.
    most = np.int32(0)
    for bits in pairs.view(np.int32):
        most = np.int32(max(most, bits))
    return float(np.int32(most).view(np.float32))
