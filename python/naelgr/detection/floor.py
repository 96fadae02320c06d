"""The noise floor at each frequency: learned with no quiet lead-in, then followed.

Dividing the cells by it is what keeps the rate of false alarms constant.
"""

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples, power
from ..measurement.noise import cell_quantile, censored_level
from .grid import BINS, BLOCK_ROWS, FRAMES_A_ROW

# A floor is a table with a column for each bin, and these rows. NOISE is LEVEL with the stop bands
# filled in, since what shows there is leakage and rounding.
# LEAST is what the converter's steps allow, and LOWEST that or the stop bands' level.
# HELD is what remains of the signals that stay on.
LEVEL, ROWS_SEEN, NOISE, LOWEST, LEAST, HELD = range(6)

_MEMORY = 64 * BLOCK_ROWS  # rows, which give each bin's level to about 1%
_LARGEST_CELL = np.float32(1e20)  # times the noise: sums of such cells still fit a float32

_STRETCH = 32  # samples that are all zero only in a gap: a coarse converter gives single zeros too
_UNBROKEN = 0.98  # of the stretches: with so few gaps, the samples are noise with dropouts
_MOST_STRETCHES, _FEWEST_SAMPLES = 1024, 16  # that are needed to tell pulses from noise
_CONSTANT = 1e-6  # of the power: samples that vary less are one level, rounded
_FADE, _RARELY = 0.1, 0.02  # noise is below this share of its median power 7% of the time

_PASS_BAND_RANK = 5 * BINS // 8  # a bin in the pass band, even if half of them are stopped
_STOP_BAND = 0.04  # of the level in the pass band
_LEAKS_ONE_BIN, _LEAKS_TWO_BINS = 0.15, 0.01  # of a bin's level, through the Hann taper
# And from further away, with a wide margin: leakage comes and goes with a frame's ends.
_APART = np.tile(np.minimum(np.arange(BINS), BINS - np.arange(BINS)), 2)
_LEAKS = np.where(_APART > 2, 1 / np.maximum(_APART, 1) ** 6.0, 0).astype(np.float32)
_AFTER_A_STEP = 8 * BLOCK_ROWS  # rows that a floor is trusted for, once the gain has changed

_QUIET_PART = 40  # this part of a bin's cells is taken to be noise, however busy the band
_QUIET_CELL = cell_quantile(1 / _QUIET_PART, FRAMES_A_ROW)
_CUTOFF = 2.5  # times the level: keeps 96% of the cells of noise

_CLEAR_SKIRT = np.float32(0.05)  # of the noise: a cell under less may count towards the floor
_FALLEN = 0.45  # of a bin's level: noise does not stay so low for a block
_RESTART = 1.1  # times the fallen level, since starting high is the safe side
_MOST_RISE = 2  # times the level that one block may count, so that a missed burst moves it little


def is_noise_free(samples: Samples) -> bool:
    """Whether these are simulated pulses between exact zeros, and not noise with dropouts."""
    stretches = samples[: len(samples) // _STRETCH * _STRETCH].reshape(-1, _STRETCH)
    live = stretches.any(axis=1)
    if live.sum() >= _UNBROKEN * len(live):
        return False
    present = stretches[live][:: live.sum() // _MOST_STRETCHES + 1].ravel()
    present = present[present != 0]
    if len(present) < _FEWEST_SAMPLES:
        return True
    powers = power(present - present.mean())
    steady = powers.mean() < _CONSTANT * power(present).mean()
    return bool(steady or np.mean(powers < _FADE * np.median(powers)) < _RARELY)


def flat_floor(level: float) -> Floats:
    """A floor that is the same at every frequency."""
    return _floor_at(np.full(BINS, level), np.full(BINS, _MEMORY))


def amplified_floor(floor: Floats, gain: float) -> Floats:
    """The floor after a step in gain."""
    stepped = floor.copy()
    stepped[LEVEL] *= gain
    stepped[ROWS_SEEN] = np.minimum(floor[ROWS_SEEN], _AFTER_A_STEP)
    fill_stop_bands(stepped, True)
    return stepped


def hold(floor: Floats, remains: Floats) -> None:
    """Count what is left of the signals that stay on as noise."""
    floor[HELD] = remains
    fill_stop_bands(floor, False)


def _floor_at(levels: Floats, rows_seen: Floats) -> Floats:
    floor = np.zeros((HELD + 1, BINS), np.float32)
    floor[LEVEL], floor[ROWS_SEEN] = np.maximum(levels, 1e-30), rows_seen
    fill_stop_bands(floor, True)
    return floor


@compiled
def fill_stop_bands(floor: Floats, afresh: bool) -> None:
    """Bring NOISE up to date with LEVEL; `afresh` also measures the pass band again."""
    if afresh:
        lowest = _STOP_BAND * np.sort(floor[LEVEL])[_PASS_BAND_RANK]
        for n in range(BINS):
            floor[LOWEST, n] = max(
                lowest, floor[LEAST, n], (floor[LEVEL] * _LEAKS[BINS - n :][:BINS]).sum()
            )
    level = floor[LEVEL]
    for n in range(BINS):
        beside = max(level[n - 1], level[(n + 1) % BINS])
        further = max(level[n - 2], level[(n + 2) % BINS])
        leaked = max(_LEAKS_ONE_BIN * beside, _LEAKS_TWO_BINS * further)
        floor[NOISE, n] = max(level[n], floor[LOWEST, n], floor[HELD, n], leaked)


def learn_floor(rows: Floats) -> Floats:
    """The quietest level that each bin settles at, even if signal fills most of the rows."""
    rows = rows[:: len(rows) // _MEMORY + 1]
    live = rows.any(axis=1)
    whole = live & np.r_[True, live[:-1]] & np.r_[live[1:], True]
    cells = np.ascontiguousarray(rows[whole if whole.any() else slice(None)].T)
    rank = cells.shape[1] // _QUIET_PART
    starts = np.partition(cells, rank, axis=1)[:, rank] / _QUIET_CELL
    guessed = zip(cells, starts.tolist(), strict=True)
    levels = np.array([censored_level(*pair, _CUTOFF, FRAMES_A_ROW) for pair in guessed])
    seen = np.maximum((cells < _CUTOFF * levels[:, None]).sum(axis=1), 1)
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
                clear = np.float32(skirt[n] < _CLEAR_SKIRT)
                totals[n] += clear * row[n]
                counts[n] += clear
                everything[n] += row[n]
    fell = False
    for n in range(BINS):
        if live == BLOCK_ROWS and everything[n] < _FALLEN * live * floor[LEVEL, n]:
            # What was learned as noise has stopped.
            floor[LEVEL, n] = max(_RESTART * everything[n] / live, 1e-30)
            floor[ROWS_SEEN, n] = live
            fell = True
        elif counts[n]:
            seen = min(floor[ROWS_SEEN, n] + counts[n], _MEMORY)
            total = min(totals[n], _MOST_RISE * counts[n] * floor[LEVEL, n])
            floor[LEVEL, n] += (total - counts[n] * floor[LEVEL, n]) / seen
            floor[ROWS_SEEN, n] = seen
    fill_stop_bands(floor, fell)


@compiled
def follow_blocks(floor: Floats, rows: Floats, skirts: Floats) -> int:
    """The same for each whole block of the rows. Returns how many rows that is."""
    count = len(rows) // BLOCK_ROWS * BLOCK_ROWS
    for first in range(0, count, BLOCK_ROWS):
        follow_floor(floor, rows[first : first + BLOCK_ROWS], skirts[first : first + BLOCK_ROWS])
    return count


@compiled
def rows_seen(floor: Floats) -> float:
    """How many rows the floor rests on, in a typical bin."""
    return float(floor[ROWS_SEEN].mean())


@compiled
def whiten(rows: Floats, floor: Floats, skirts: Floats, out: Floats, own: float) -> None:
    """Cells over the noise floor, less what the skirts of known bursts may account for.

    A cell more than `own` times the skirt is left whole, as belonging to another burst.
    """
    gains, one = np.float32(1) / floor[NOISE], np.float32(1)
    for index in range(rows.shape[0]):
        row, skirt, cells = rows[index], skirts[index], out[index]
        for n in range(row.size):
            cell = row[n] * gains[n]
            cell = cell if cell < _LARGEST_CELL else _LARGEST_CELL
            lowered, capped = cell / (one + skirt[n]), cell if cell < one else one
            lowered = cell if lowered > np.float32(own) else lowered
            cells[n] = lowered if lowered > capped else capped
