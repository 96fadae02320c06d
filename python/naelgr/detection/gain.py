"""Tell a change of the receiver's gain from a signal, and find where it happened."""

from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Integers
from .floor import LEVEL, NOISE, fill_stop_bands
from .grid import BINS, BLOCK_ROWS, CELL_MEDIAN, by_bin

# What `low_rows` gives in noise, before it is scaled. `naelgr calibrate` fits it again.
LOW_ROW = 0.84

_LOW_RANK = BLOCK_ROWS // 8  # bursts may fill the rest of a block's rows
_MEDIAN_BITS = 18  # of a float32: its exponent, and the level to 0.1%
_FILLED_IN = 0.5  # of the noise that a bin is given: with a lower level, it is in a stop band
_SLICES = 8  # of the band: a change of gain shows in all of them, and a signal in few

# Levels over the floor.
_SLIGHT_RISE = 1.02  # noise does not lift every slice so far
_STEP_UP = 1.1  # a smaller rise is followed, and a larger one learned afresh
_EVEN_RISE = 1.4  # a slice beyond it holds a signal, and not a slight rise
_STEP_DOWN = 0.75  # a smaller fall costs little sensitivity while the floor follows it
_USUAL_MEAN = 0.85, 1.06  # of a block: if one is usual, it was a burst that raised the other
_USUAL_GAIN = 0.78, 1.05  # the same, as the low rows show it
_EVEN_SLICES = 1.8  # the highest over the lowest, after a change of gain
_TONE_BINS = np.arange(-2, 3)  # about a tone, where what is left of it grows with the gain


class Step(NamedTuple):
    """A change of the whole band's level."""

    row: int
    gain: float


@compiled
def _telling_bins(floor: Floats) -> Integers:
    """Bins that show the gain, which those of a stop band do not. Repeats make up the number.

    There are none if the pass band is narrow: a signal that filled it would pass for a step.
    """
    live = np.flatnonzero(floor[LEVEL] > _FILLED_IN * floor[NOISE])
    return live[np.arange(BINS) * len(live) // BINS] if 2 * len(live) >= BINS else live[:0]


@compiled
def follow_gain(floor: Floats, rows: Floats) -> bool:
    """Follow a slight rise of the whole band at once. True if there may be a larger step."""
    bins = _telling_bins(floor)
    if not (len(bins) and rows[:, 0].all()):
        return False
    totals, ratios = by_bin(rows, 0, len(rows)), np.zeros(_SLICES)
    for n in range(BINS):
        ratios[n * _SLICES // BINS] += totals[bins[n]] / floor[LEVEL, bins[n]] * _SLICES / rows.size
    if _SLIGHT_RISE < ratios.min() <= _STEP_UP and ratios.max() < _EVEN_RISE:
        floor[LEVEL] *= np.float32(ratios.min())
        fill_stop_bands(floor, True)
        return False
    return bool(ratios.min() > _STEP_UP or 2 * (ratios < _STEP_DOWN).sum() > _SLICES)


def gain_step(floor: Floats, rows: Floats, tone_frequencies: Floats) -> Step | None:
    """Where in the first blocks the whole band changed its level, if it did."""
    bins = _telling_bins(floor)
    rows, floor = rows.take(bins, axis=1), floor.take(bins, axis=1)
    if _between(_quieter_block(rows, floor), _USUAL_MEAN):
        return None
    levels = row_levels(rows, floor)
    lowest = low_rows(levels[BLOCK_ROWS:]) / LOW_ROW
    gain = float(lowest.min() if lowest.min() > 1 else min(lowest.max(), 1.0))
    if _between(gain, _USUAL_GAIN):
        return None
    ratios = rows[BLOCK_ROWS:] / floor[LEVEL].astype(float)
    slices = np.median(ratios.reshape(-1, BLOCK_ROWS, _SLICES, BINS // _SLICES), axis=(1, 3))
    if (slices.max(axis=1) > _EVEN_SLICES * slices.min(axis=1)).any():
        return None
    # A long, strong burst can raise the whole band too, but then it outweighs its splatter.
    above = ratios.reshape(-1, BLOCK_ROWS, BINS).mean(axis=1) - gain
    tone_bins = np.rint((tone_frequencies[:, None] + 0.5) * BINS).astype(int) + _TONE_BINS
    above[:, np.isin(bins, tone_bins % BINS)] = 0
    if above.mean(axis=1).min() > 2 * (gain - 1) > 0:
        return None
    # A CUSUM in plain NumPy: steps are rare, so a compiled one would load in mid-stream.
    towards_new = np.clip(np.log(levels[: 2 * BLOCK_ROWS] + 1e-30) / np.log(gain), 0, 1) - 0.5
    level = min(float(np.median(slices)) / CELL_MEDIAN, _STEP_UP * gain)  # finer, where it is quiet
    return Step(int(np.argmin(np.r_[0, np.cumsum(towards_new)])), level)


def low_rows(levels: Floats) -> Floats:
    """A low one of each block's row levels. Bursts only ever raise rows, so it shows the gain."""
    return np.sort(levels.reshape(-1, BLOCK_ROWS))[:, _LOW_RANK]


@compiled
def row_levels(rows: Floats, floor: Floats) -> Floats:
    """Each row's level over the floor, from its median cell."""
    levels, ratios = np.empty(rows.shape[0]), np.empty(BINS, np.float32)
    bits = ratios.view(np.int32)
    for index in range(rows.shape[0]):
        for n in range(BINS):
            ratios[n] = rows[index, n] / floor[LEVEL, n]
        median = np.int32(0)
        # Settling the bits in turn vectorises, and a sort does not.
        for bit in range(30, 30 - _MEDIAN_BITS, -1):
            trial, below = np.int32(median | 1 << bit), np.int32(0)
            for n in range(BINS):
                below = np.int32(below + (bits[n] < trial))
            median = trial if below <= BINS // 2 else median
        levels[index] = np.int32(median).view(np.float32) / CELL_MEDIAN
    return levels


@compiled
def _quieter_block(rows: Floats, floor: Floats) -> float:
    """The lower mean over the floor, of the blocks after the first."""
    starts = range(BLOCK_ROWS, len(rows), BLOCK_ROWS)
    sums = [(by_bin(rows, start, start + BLOCK_ROWS) / floor[LEVEL]).sum() for start in starts]
    return float(min(sums)) / (BLOCK_ROWS * BINS)


def _between(value: float, limits: tuple[float, float]) -> bool:
    lowest, highest = limits
    return lowest < value < highest
