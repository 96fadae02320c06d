"""The noise floor at each frequency: learned with no quiet lead-in, then followed."""

import numpy as np

from ..dsp import Floats, Samples, compiled, power
from ..excess import truncated_level
from .spectrogram import BINS, BLOCK_ROWS

# A floor is a table with a column for each bin, and these rows.
LEVEL, ROWS_SEEN = range(2)

_MEMORY = 64 * BLOCK_ROWS  # rows
_SLICES = 8  # of the band, for telling a change of gain from a signal
_DEEPEST = 1e-12  # of the strongest bin
_CELL_MEDIAN = 0.84


def is_noise_free(samples: Samples) -> bool:
    """Whether these are simulated pulses between exact zeros, and not noise with dropouts."""
    present = samples[samples != 0]
    if len(present) > 0.98 * len(samples):
        return False
    if len(present) < 16:
        return True
    powers = power(present - present.mean())
    steady = powers.mean() < 1e-6 * power(present).mean()
    return bool(steady or np.mean(powers < 0.1 * np.median(powers)) < 0.02)


def flat_floor(level: float) -> Floats:
    """A floor that is the same at every frequency."""
    return np.array([[max(level, 1e-30)] * BINS, [_MEMORY] * BINS], np.float32)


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
    return np.array([np.maximum(levels, max(_DEEPEST * levels.max(), 1e-30)), seen], np.float32)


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
    deepest = max(_DEEPEST * floor[LEVEL].max(), 1e-30)
    for n in range(BINS):
        if live == BLOCK_ROWS and everything[n] < 0.45 * live * floor[LEVEL, n]:
            # What was learned as noise has stopped. Starting high is the safe side.
            floor[LEVEL, n], floor[ROWS_SEEN, n] = max(1.1 * everything[n] / live, deepest), live
        elif counts[n]:
            seen = min(floor[ROWS_SEEN, n] + counts[n], _MEMORY)
            total = min(totals[n], 2 * counts[n] * floor[LEVEL, n])
            floor[LEVEL, n] += (total - counts[n] * floor[LEVEL, n]) / seen
            floor[ROWS_SEEN, n] = seen


@compiled
def follow_gain(floor: Floats, rows: Floats) -> bool:
    """Follow a slight rise of the whole band at once. True if there may be a larger step."""
    totals = np.zeros(BINS, np.float32)
    for index in range(rows.shape[0]):
        row = rows[index]
        if row[0] == 0:
            return False
        for n in range(row.size):
            totals[n] += row[n]
    ratios = np.zeros(_SLICES)
    for n in range(BINS):
        ratios[n * _SLICES // BINS] += totals[n] / floor[LEVEL, n] * _SLICES / rows.size
    if ratios.min() > 1.02 and ratios.max() < 1.4:
        floor[LEVEL] *= np.float32(ratios.min())
        return False
    return bool(ratios.min() > 1.15 or 2 * (ratios < 0.75).sum() > _SLICES)


def gain_step(floor: Floats, rows: Floats) -> int | None:
    """The row of the first block at which the whole band changed its level, if it did."""
    ratios = rows / floor[LEVEL]
    later = ratios[BLOCK_ROWS:].reshape(-1, BLOCK_ROWS, _SLICES, BINS // _SLICES)
    levels = np.median(later, axis=(1, 3)) / _CELL_MEDIAN
    gain = float(np.median(levels))
    if levels.max() > 1.8 * levels.min() or 0.78 < gain < 1.15:
        return None
    by_row = np.log(np.median(ratios[: 2 * BLOCK_ROWS], axis=1) / _CELL_MEDIAN + 1e-30)
    towards_new = np.clip(by_row / np.log(gain), 0, 1) - 0.5
    return int(np.argmin(np.r_[0, np.cumsum(towards_new)]))
