"""Pass over the blocks of the spectrogram until the band falls busy, or quiet again."""

import numpy as np

from ..compiling import compiled_unlocked
from ..dsp import Floats
from .floor import follow_floor, whiten
from .fragments import next_hit
from .gain import follow_gain
from .grid import BINS, BLOCK_ROWS

WINDOW_BLOCKS = 3  # the newest is scanned, and the floor learns from the oldest
WINDOW_ROWS = WINDOW_BLOCKS * BLOCK_ROWS

# Why `slide` came back.
OUT_OF_ROWS, TURNED, LEVEL_CHANGE = range(3)


@compiled_unlocked
def slide(
    rows: Floats,
    floor: Floats,
    threshold: float,
    is_busy: bool,
    learned: int,
    gain_is_checked: bool,
) -> tuple[int, int]:
    """Move the window on while its newest block is as busy as before.

    Returns by how many blocks, and why it stopped. The first `learned` rows do not count again.
    """
    cells = np.empty((2 * BLOCK_ROWS, BINS), np.float32)
    clear = np.zeros_like(cells)
    moved = 0
    while len(rows) >= moved * BLOCK_ROWS + WINDOW_ROWS:
        window = rows[moved * BLOCK_ROWS :][:WINDOW_ROWS]
        if (moved or not gain_is_checked) and follow_gain(floor, window[BLOCK_ROWS:]):
            return moved, LEVEL_CHANGE
        if not is_busy and moved * BLOCK_ROWS >= learned:
            follow_floor(floor, window[:BLOCK_ROWS], clear)
        whiten(window[BLOCK_ROWS:], floor, clear, cells, np.inf)
        if (next_hit(cells, BLOCK_ROWS, floor, threshold).evidence > 0) != is_busy:
            return moved, TURNED
        moved += 1
    return moved, OUT_OF_ROWS
