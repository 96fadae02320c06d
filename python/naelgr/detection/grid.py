"""The time-frequency grid that detection works on.

A row sums two half-overlapping Hann frames. Its cells are then as good as independent: a box of
noise sums like that many exponential variables.
"""

import functools

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples
from ..measurement.noise import cell_quantile
from ..measurement.scan import Box
from ..measurement.spectrogram import Spectrogram, hann_taper

BINS = 64  # from -1/2 cycle a sample upward
ROW = 64  # samples
ROW_LAG = 16  # row r is centred on the samples from r * ROW - ROW_LAG
BLOCK_ROWS = 64
BLOCK = BLOCK_ROWS * ROW  # every decision is taken on this grid, however the samples arrive
FRAMES_A_ROW = 2
HOP = ROW // FRAMES_A_ROW
CELL_MEDIAN = cell_quantile(0.5, FRAMES_A_ROW)  # in unit noise

_SPECTROGRAM = Spectrogram(hann_taper(BINS), HOP, frames_a_row=FRAMES_A_ROW)


def fill_rows(rows: Floats, samples: Samples, first: int) -> None:
    """Fill rows of the grid, which starts at `samples[first]`."""
    _SPECTROGRAM.fill(rows, samples, first - HOP)


def bin_edge(index: int) -> float:
    """The lower edge of a bin, in cycles a sample. Bins past the last count on above 1/2."""
    return max(-0.5, (index - 0.5) / BINS - 0.5) if index != BINS else 0.5


@functools.cache
def band_of(low: int, high: int) -> tuple[float, float]:
    """The centre and width of a run of bins, less the taper's own spread.

    It is all that is known as a burst opens; `measure_band` is finer, but needs the whole burst.
    """
    lowest, highest = bin_edge(low), bin_edge(high)
    return (lowest + highest) / 2, max(highest - lowest - 1 / BINS, 1 / BINS)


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


@compiled
def overlap(first: int, after: int, other_first: int, other_after: int) -> int:
    """What two ranges share; minus the gap if they are apart."""
    return min(after, other_after) - max(first, other_first)


@compiled
def box_power(cells: Floats, noise: Floats, box: Box) -> float:
    """The power a sample above the noise: from cells, since `measure_band` needs a whole burst."""
    totals, excess = by_bin(cells, box.first, box.after), 0.0
    for n in range(box.low, box.high):
        excess += (totals[n % BINS] / (box.after - box.first) - 1) * noise[n % BINS] / BINS
    return max(excess, 1e-35)


def spanned(values: Floats, low: int, high: int) -> Floats:
    """The values of some bins, which may reach round the ends of the band."""
    return values.take(range(low, high), mode="wrap")
