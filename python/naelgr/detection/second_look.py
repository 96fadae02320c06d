"""A coherent second look at what was nearly strong enough to be a burst.

Most radar waveforms put their energy on one or two straight lines in time and frequency. Summed
along a line in phase, a pulse stands out about 2 dB sooner than it does by its power.
"""

import numpy as np

from ..buffer import SlidingBuffer
from ..dsp import shift
from ..fitting import patterns
from ..fitting.frame import Baseband, Frame
from ..measurement.scan import Box
from .fragments import View
from .grid import BLOCK_ROWS, ROW, ROW_LAG, band_of
from .joining import DOUBTFUL, OWNER, box_power

# Nats that each pattern needs above the threshold, for the many ways noise could draw it.
# `naelgr calibrate` fits them again.
PATTERN_COSTS = {
    patterns.SINGLE: 4.0,
    patterns.PARALLEL: 8.5,
    patterns.MEET_AT_START: 9.5,
    patterns.MEET_IN_MIDDLE: 9.5,
}
ROWS = range(4, BLOCK_ROWS + 1)  # shorter fragments gain nothing, and longer ones cost too much

_CLEARANCE = 4  # rows from any burst, whose splatter would pass for a line
_REACH = 10  # bins beyond the box to which a line may run
_SMOOTHING = 4  # bins of the floor that are averaged, so that its own error does not pick the peak


def look_again(view: View, samples: SlidingBuffer, threshold: float) -> None:
    """Make bursts of the doubtful fragments that pass, when their last chance has come."""
    fragments = view.listed()
    taken = [box for box, owner in fragments if owner >= 0]
    for index, (box, owner) in enumerate(fragments):
        due = owner == DOUBTFUL and (view.final or box.first < BLOCK_ROWS)
        if not due or box.after - box.first not in ROWS:
            continue
        first, after = box.first - _CLEARANCE, box.after + _CLEARANCE
        if any(other.first < after and first < other.after for other in taken):
            continue
        taken.append(box)
        if not view.skirts[max(0, first) : after].any():
            merits = pattern_merits(view, samples, box)
            if any(merits[pattern] - cost > threshold for pattern, cost in PATTERN_COSTS.items()):
                view.fragments[index, OWNER] = index


def pattern_merits(view: View, samples: SlidingBuffer, box: Box) -> dict[int, float]:
    """The coherent GLRT, in nats, for the best line or pair of lines of each pattern in a box."""
    start, length = view.origin + box.first * ROW - ROW_LAG, (box.after - box.first) * ROW
    first = max(start - length // 2, samples.first)
    center, width = band_of(box.low, box.high)
    window = shift(samples[first : start + length + length // 2], -center)
    # The lines reach beyond the box, and must not be flattered by louder noise there.
    around = np.take(view.noise, range(box.low - _REACH, box.high + _REACH), mode="wrap")
    noise = float(np.convolve(around, np.full(_SMOOTHING, 1 / _SMOOTHING), "valid").max())
    energy = max(box_power(view.cells, view.noise, box) * length / noise, 1.0)
    start = max(start - first, 0)
    frame = Frame(
        Baseband(window, noise, start, min(start + length, len(window)), width, energy, 1.0)
    )
    found = patterns.LinePatterns(frame, thorough=True)
    return {each: float(found.best(each, 1)[:, patterns.MERIT].sum()) for each in PATTERN_COSTS}
