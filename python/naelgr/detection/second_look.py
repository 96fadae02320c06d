"""A coherent second look at what was nearly strong enough to be a burst.

Most radar waveforms put their energy on one or two straight lines in time and frequency. Summed
along a line in phase, a pulse stands out about 2 dB sooner than it does by its power.
"""

import numpy as np

from ..buffer import SlidingBuffer
from ..dsp import shift
from ..fitting import patterns
from ..fitting.frame import Baseband, Frame
from .joining import DOUBTFUL, OWNER, box_power
from .ledger import View, band_of
from .scan import Box
from .spectrogram import BLOCK_ROWS, ROW, ROW_LAG

_REACH = 10  # bins
_ROWS = range(4, BLOCK_ROWS + 1)  # shorter pieces gain nothing, and longer ones cost too much
# Nats that each pattern needs above the threshold, for the many ways noise could draw it.
_PATTERNS = {
    patterns.SINGLE: 4.0,
    patterns.PARALLEL: 8.5,
    patterns.MEET_AT_START: 9.5,
    patterns.MEET_IN_MIDDLE: 9.5,
}


def look_again(view: View, samples: SlidingBuffer, least: float) -> None:
    """Make bursts of the doubtful pieces that pass, when their last chance has come."""
    table = view.pieces.tolist()
    taken = [piece for piece in table if piece[OWNER] >= 0]
    for index, piece in enumerate(table):
        first, after, low, high, owner = piece
        due = owner == DOUBTFUL and (view.final or first < BLOCK_ROWS) and after - first in _ROWS
        if due and not any(other[0] < after + 4 and first - 4 < other[1] for other in taken):
            beside_a_burst = view.skirts[max(0, first - 4) : after + 4].any()
            if (
                not beside_a_burst
                and line_evidence(view, samples, (first, after, low, high)) > least
            ):
                view.pieces[index, OWNER] = index
            taken.append(piece)


def line_evidence(view: View, samples: SlidingBuffer, box: Box) -> float:
    """Nats for the best line, or pair of lines, through a box."""
    start, length = view.origin + box[0] * ROW - ROW_LAG, (box[1] - box[0]) * ROW
    first = max(start - length // 2, samples.first)
    center, width = band_of(box[2], box[3])
    window = shift(samples[first : start + length + length // 2], -center)
    # The lines reach beyond the box, and must not be flattered by louder noise there.
    around = np.take(view.noise, range(box[2] - _REACH, box[3] + _REACH), mode="wrap")
    noise = float(np.convolve(around, np.full(4, 0.25), "valid").max())
    energy = max(box_power(view.cells, view.noise, box) * length / noise, 1.0)
    start = max(start - first, 0)
    frame = Frame(
        Baseband(window, noise, start, min(start + length, len(window)), width, energy, 1.0)
    )
    found = patterns.LinePatterns(frame, thorough=True)
    merits = {pattern: found.best(pattern, 1)[:, patterns.MERIT].sum() for pattern in _PATTERNS}
    return float(max(merits[pattern] - cost for pattern, cost in _PATTERNS.items()))
