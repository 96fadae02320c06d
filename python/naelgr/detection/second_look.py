"""A coherent second look at what was nearly strong enough to be a burst.

Most radar waveforms put their energy on one or two straight lines in time and frequency. Summed
along a line in phase, a pulse stands out about 2 dB sooner than it does by its power.
"""

import numpy as np

from ..dsp import shift
from ..fitting import patterns
from ..fitting.frame import Baseband, Frame
from ..measurement.scan import Box
from .grid import BLOCK_ROWS, ROW, band_of, box_power, spanned
from .view import View

# Nats that each pattern needs above the threshold, for the many ways noise could draw it.
# `naelgr calibrate` fits them again.
PATTERN_COSTS = {
    patterns.SINGLE: 4.0,
    patterns.PARALLEL: 8.5,
    patterns.MEET_AT_START: 9.5,
    patterns.MEET_IN_MIDDLE: 9.5,
}
ROWS = range(4, BLOCK_ROWS + 1)  # shorter fragments gain nothing, and longer ones cost too much

_REACH = 10  # bins beyond the box to which a line may run
_SMOOTHING = 4  # bins of the floor that are averaged, so that its own error does not pick the peak


def stands_out(view: View, box: Box) -> bool:
    """Whether a doubtful fragment is a pulse."""
    if box.after - box.first not in ROWS:
        return False
    merits = pattern_merits(view, box)
    return any(merits[pattern] - cost > view.threshold for pattern, cost in PATTERN_COSTS.items())


def pattern_merits(view: View, box: Box) -> dict[int, float]:
    """The coherent GLRT, in nats, for the best line or pair of lines of each pattern in a box."""
    start, length = view.offset(box.first), (box.after - box.first) * ROW
    first = max(start - length // 2, 0)
    center, width = band_of(box.low, box.high)
    window = shift(view.samples[first : start + length + length // 2], -center)
    # The lines reach beyond the box, and must not be flattered by louder noise there.
    around = spanned(view.around.noise, box.low - _REACH, box.high + _REACH)
    noise = float(np.convolve(around, np.full(_SMOOTHING, 1 / _SMOOTHING), "valid").max())
    energy = max(box_power(view.cells, view.around.noise, box) * length / noise, 1.0)
    start = max(start - first, 0)
    frame = Frame(
        Baseband(window, noise, start, min(start + length, len(window)), width, energy, 1.0)
    )
    found = patterns.LinePatterns(frame, thorough=True)
    return {each: float(found.best(each, 1)[:, patterns.MERIT].sum()) for each in PATTERN_COSTS}
