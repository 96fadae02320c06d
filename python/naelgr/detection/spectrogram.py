"""The time-frequency grid that detection works on.

A row sums two half-overlapping Hann frames. Its cells are then as good as independent: a box of
noise sums like that many exponential variables.
"""

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples
from ..fourier import new_plan

BINS = 64  # from -1/2 cycle a sample upward
ROW = 64  # samples
ROW_LAG = 16  # row r is centred on the samples from r * ROW - ROW_LAG
BLOCK_ROWS = 64
BLOCK = BLOCK_ROWS * ROW  # every decision is taken on this grid, however the samples arrive

_HANN = np.sin(np.pi * (np.arange(BINS) + 0.5) / BINS) ** 2
# Alternating signs put 0 Hz in the middle. Noise of power 1 a sample gives cells of mean 1.
_TAPER = np.repeat(_HANN * (-1.0) ** np.arange(BINS) / np.sqrt(2 * _HANN @ _HANN), 2).astype("f4")
_BATCHES = (4 * BLOCK_ROWS, BLOCK_ROWS)  # rows; the larger still fits a core's own cache


def bin_edge(index: int) -> float:
    """The lower edge of a bin, in cycles a sample."""
    return max(-0.5, (index - 0.5) / BINS - 0.5) if index < BINS else 0.5


@compiled
def by_row(cells: Floats, low: int, high: int) -> Floats:
    """Each row's mean between two bins."""
    means = np.empty(cells.shape[0], np.float32)
    for row in range(cells.shape[0]):
        total = np.float32(0)
        for cell in cells[row, low:high]:
            total += cell
        means[row] = total / (high - low)
    return means


@compiled
def by_bin(cells: Floats, first: int, after: int) -> Floats:
    """Each bin's sum between two rows."""
    totals = np.zeros(BINS, np.float32)
    for index in range(first, after):
        row = cells[index]
        for n in range(row.size):
            totals[n] += row[n]
    return totals


class Spectrogram:
    """Turns samples into rows of power."""

    def __init__(self) -> None:
        self._plans = {rows: new_plan((2 * rows, BINS)) for rows in _BATCHES}

    def fill(self, rows: Floats, samples: Samples, first: int) -> None:
        """Fill whole blocks of rows from `samples[first:]`; frames stop at the samples' ends."""
        done = 0
        for count, transform in self._plans.items():
            frames = transform.input_array.view(np.float32)
            spectra = transform.output_array.view(np.float32).reshape(count, -1)
            while len(rows) - done >= count:
                _frame(samples.view(np.float32), first + done * ROW, _TAPER, frames)
                transform.execute()
                _add_powers(spectra, rows[done : done + count])
                done += count


@compiled
def _frame(parts: Floats, first: int, taper: Floats, frames: Floats) -> None:
    for index in range(frames.shape[0]):
        start = 2 * max(0, min(first + (index - 1) * (ROW // 2), parts.size // 2 - BINS))
        source, frame = parts[start : start + 2 * BINS], frames[index]
        for n in range(source.size):
            frame[n] = source[n] * taper[n]
        frame[source.size :] = 0


@compiled
def _add_powers(spectra: Floats, rows: Floats) -> None:
    for index in range(rows.shape[0]):
        early, late, row = spectra[index, : 2 * BINS], spectra[index, 2 * BINS :], rows[index]
        for n in range(row.size):
            a, b, c, d = early[2 * n], early[2 * n + 1], late[2 * n], late[2 * n + 1]
            row[n] = a * a + b * b + c * c + d * d
