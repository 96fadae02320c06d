"""The window that slides over the spectrogram a block at a time, and its quiet path."""

import numpy as np

from ..compiling import compiled, compiled_unlocked
from ..dsp import Floats, Integers
from .floor import follow_floor, whiten
from .fragments import next_hit
from .gain import follow_gain
from .grid import BINS, BLOCK_ROWS
from .joining import AFTER, DOUBTFUL, FIRST, OWNER

WINDOW_BLOCKS = 3  # a burst is judged once two blocks have followed its start
WINDOW_ROWS = WINDOW_BLOCKS * BLOCK_ROWS
ENDED_BY = WINDOW_ROWS - BLOCK_ROWS - 2  # the row by which a burst must stop, to be closed

# Why `slide` came back.
OUT_OF_ROWS, SIGNAL, LEVEL_CHANGE = range(3)


@compiled
def mark_unfinished(fragments: Integers, hot: Integers) -> None:
    """Leave hot only the blocks with a fragment that a later window has yet to decide."""
    hot[:] = 0
    for fragment in fragments:
        owner = fragment[OWNER]
        if owner == DOUBTFUL or (fragments[owner] if owner >= 0 else fragment)[AFTER] > ENDED_BY:
            hot[fragment[FIRST] // BLOCK_ROWS : (fragment[AFTER] - 1) // BLOCK_ROWS + 1] = 1


@compiled
def settle(rows: Floats, floor: Floats, skirts: Floats, hot: Integers) -> None:
    """Learn from the window's first block, and move the window on by it."""
    follow_floor(floor, rows[:BLOCK_ROWS], skirts[:BLOCK_ROWS])
    flat = skirts.reshape(-1)
    later = flat[flat.size // WINDOW_BLOCKS :]
    for n in range(later.size):
        flat[n] = later[n]
    flat[later.size :] = 0
    for n in range(WINDOW_BLOCKS - 1):
        hot[n] = hot[n + 1]
    hot[-1] = 0


@compiled_unlocked
def slide(
    rows: Floats, floor: Floats, skirts: Floats, hot: Integers, threshold: float, busy: bool
) -> tuple[int, int]:
    """Settle blocks while they hold only noise. Returns how many, and the reason for stopping.

    `hot` marks the window's blocks that may hold a burst.
    """
    cells = np.empty((2 * BLOCK_ROWS, BINS), np.float32)
    settled = 0
    while len(rows) >= settled * BLOCK_ROWS + WINDOW_ROWS:
        window = rows[settled * BLOCK_ROWS :][:WINDOW_ROWS]
        level_changed = follow_gain(floor, window[BLOCK_ROWS:])
        whiten(window[BLOCK_ROWS:], floor, skirts[BLOCK_ROWS:], cells, np.inf)
        hot[-1] = next_hit(cells, BLOCK_ROWS, floor, threshold).evidence > 0
        if level_changed:
            return settled, LEVEL_CHANGE
        if busy or hot[0] or hot[1]:
            return settled, SIGNAL
        settle(window, floor, skirts, hot)
        settled += 1
    return settled, OUT_OF_ROWS
