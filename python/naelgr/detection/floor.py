"""The noise floor at each frequency: learned with no quiet lead-in, then followed."""

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples, power
from ..measurement.excess import truncated_level
from .spectrogram import BINS, BLOCK_ROWS, by_bin

# A floor is a table with a column for each bin, and these rows. NOISE is LEVEL with the stop bands
# filled in, since what shows there is leakage and rounding.
LEVEL, ROWS_SEEN, NOISE, LOWEST = range(4)

_MEMORY = 64 * BLOCK_ROWS  # rows
_LEAST_STEP = 1.1  # a smaller rise is followed, and a larger one learned afresh
_SLICES = 8  # of the band, for telling a change of gain from a signal
_STOP_BAND = 0.04  # of the level in the pass band
_CELL_MEDIAN = 0.84  # in noise of level 1
_LOW_ROW = 0.84  # an eighth of the rows have a median this far below it


def is_noise_free(samples: Samples) -> bool:
    """Whether these are simulated pulses between exact zeros, and not noise with dropouts."""
    stretches = samples[: len(samples) // 32 * 32].reshape(-1, 32)
    live = stretches.any(axis=1)  # a coarse converter gives single zeros too
    if live.sum() >= 0.98 * len(live):
        return False
    present = stretches[live][:: live.sum() // 1024 + 1].ravel()
    present = present[present != 0]
    if len(present) < 16:
        return True
    powers = power(present - present.mean())
    steady = powers.mean() < 1e-6 * power(present).mean()
    return bool(steady or np.mean(powers < 0.1 * np.median(powers)) < 0.02)


def flat_floor(level: float) -> Floats:
    """A floor that is the same at every frequency."""
    return _floor_at(np.full(BINS, level), np.full(BINS, _MEMORY))


def _floor_at(levels: Floats, rows_seen: Floats) -> Floats:
    floor = np.array([np.maximum(levels, 1e-30), rows_seen, levels, levels], np.float32)
    _fill_stop_bands(floor, True)
    return floor


@compiled
def _fill_stop_bands(floor: Floats, afresh: bool) -> None:
    if afresh:
        floor[LOWEST] = _STOP_BAND * np.sort(floor[LEVEL])[5 * BINS // 8]
    level = floor[LEVEL]
    for n in range(BINS):
        beside = max(level[n - 1], level[(n + 1) % BINS])
        further = max(level[n - 2], level[(n + 2) % BINS])
        floor[NOISE, n] = max(level[n], floor[LOWEST, n], 0.15 * beside, 0.01 * further)


def learn_floor(rows: Floats) -> Floats:
    """The quietest level that each bin settles at, even if signal fills most of the rows."""
    rows = rows[:: len(rows) // _MEMORY + 1]
    live = rows.any(axis=1)
    whole = live & np.r_[True, live[:-1]] & np.r_[live[1:], True]
    cells = np.ascontiguousarray(rows[whole if whole.any() else slice(None)].T)
    rank = cells.shape[1] // 40
    starts = np.partition(cells, rank, axis=1)[:, rank] / 0.12
    levels = np.array(
        [truncated_level(*pair, 2.5, 0.914) for pair in zip(cells, starts.tolist(), strict=True)]
    )
    seen = np.maximum((cells < 2.5 * levels[:, None]).sum(axis=1), 1)
    return _floor_at(levels, seen)


@compiled
def follow_floor(floor: Floats, rows: Floats, skirts: Floats) -> None:
    """Update from a block of rows, leaving out the cells that bursts have raised."""
    totals, counts = np.zeros(BINS, np.float32), np.zeros(BINS, np.float32)
    everything, live = np.zeros(BINS, np.float32), 0
    for index in range(rows.shape[0]):
        row, skirt = rows[index], skirts[index]
        if row[0] > 0:
            live += 1
            for n in range(row.size):
                clear = np.float32(skirt[n] < np.float32(0.05))
                totals[n] += clear * row[n]
                counts[n] += clear
                everything[n] += row[n]
    fell = False
    for n in range(BINS):
        if live == BLOCK_ROWS and everything[n] < 0.45 * live * floor[LEVEL, n]:
            # What was learned as noise has stopped. Starting high is the safe side.
            floor[LEVEL, n], floor[ROWS_SEEN, n] = max(1.1 * everything[n] / live, 1e-30), live
            fell = True
        elif counts[n]:
            seen = min(floor[ROWS_SEEN, n] + counts[n], _MEMORY)
            total = min(totals[n], 2 * counts[n] * floor[LEVEL, n])
            floor[LEVEL, n] += (total - counts[n] * floor[LEVEL, n]) / seen
            floor[ROWS_SEEN, n] = seen
    _fill_stop_bands(floor, fell)


@compiled
def follow_gain(floor: Floats, rows: Floats) -> bool:
    """Follow a slight rise of the whole band at once. True if there may be a larger step."""
    if not rows[:, 0].all():
        return False
    totals, ratios = by_bin(rows, 0, len(rows)), np.zeros(_SLICES)
    for n in range(BINS):
        ratios[n * _SLICES // BINS] += totals[n] / floor[LEVEL, n] * _SLICES / rows.size
    if 1.02 < ratios.min() <= _LEAST_STEP and ratios.max() < 1.4:
        floor[LEVEL] *= np.float32(ratios.min())
        _fill_stop_bands(floor, True)
        return False
    return bool(ratios.min() > _LEAST_STEP or 2 * (ratios < 0.75).sum() > _SLICES)


@compiled
def _quieter_block(rows: Floats, floor: Floats) -> float:
    """The lower mean over the floor, of the blocks after the first."""
    starts = range(BLOCK_ROWS, len(rows), BLOCK_ROWS)
    sums = [(by_bin(rows, start, start + BLOCK_ROWS) / floor[LEVEL]).sum() for start in starts]
    return float(min(sums)) / (BLOCK_ROWS * BINS)


@compiled
def _row_medians(rows: Floats, floor: Floats) -> Floats:
    """Of the cells over the floor. Settling the bits in turn vectorises, and a sort does not."""
    medians, ratios = np.empty(rows.shape[0]), np.empty(BINS, np.float32)
    bits = ratios.view(np.int32)
    for index in range(rows.shape[0]):
        for n in range(BINS):
            ratios[n] = rows[index, n] / floor[LEVEL, n]
        median = np.int32(0)
        for bit in range(30, 12, -1):
            trial, below = np.int32(median | 1 << bit), np.int32(0)
            for n in range(BINS):
                below = np.int32(below + (bits[n] < trial))
            median = trial if below <= BINS // 2 else median
        medians[index] = np.int32(median).view(np.float32)
    return medians


def gain_step(floor: Floats, rows: Floats, tone_frequencies: Floats) -> int | None:
    """The row of the first block at which the whole band changed its level, if it did."""
    if 0.85 < _quieter_block(rows, floor) < 1.06:  # then it was a burst that raised the other
        return None
    by_row = _row_medians(rows, floor) / _CELL_MEDIAN
    # Bursts only ever raise rows, so the lowest show the gain.
    lowest = np.sort(by_row[BLOCK_ROWS:].reshape(-1, BLOCK_ROWS))[:, BLOCK_ROWS // 8] / _LOW_ROW
    gain = float(lowest.min() if lowest.min() > 1 else min(lowest.max(), 1.0))
    if 0.78 < gain < 1.05:
        return None
    ratios = rows / floor[LEVEL].astype(float)
    slices = ratios[BLOCK_ROWS:].reshape(-1, BLOCK_ROWS, _SLICES, BINS // _SLICES)
    levels = np.median(slices, axis=(1, 3))
    if (levels.max(axis=1) > 1.8 * levels.min(axis=1)).any():
        return None
    # A long, strong burst can raise the whole band too, but then it outweighs its splatter.
    above = ratios[BLOCK_ROWS:].reshape(-1, BLOCK_ROWS, BINS).mean(axis=1) - gain
    tone_bins = np.rint((tone_frequencies[:, None] + 0.5) * BINS).astype(int) + np.arange(-2, 3)
    above[:, tone_bins % BINS] = 0
    if above.mean(axis=1).min() > 2 * (gain - 1) > 0:
        return None
    towards_new = np.clip(np.log(by_row[: 2 * BLOCK_ROWS] + 1e-30) / np.log(gain), 0, 1) - 0.5
    return int(np.argmin(np.r_[0, np.cumsum(towards_new)]))
