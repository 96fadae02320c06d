"""Find the rows in which a burst's edges lie, and part bursts that a row cannot."""

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Integers, Samples, power, running_sum
from ..measurement.scan import Box
from .grid import by_row

_FILLED = 2.0  # times the noise: a row so strong holds some of the burst
_FILLED_SHARE = 1e-3  # of the box's level, if that is less: a weak burst keeps every row

_GAP_CYCLES = 16  # of its bandwidth: a silence longer than any run of zeros in keyed data
_SHORTEST_GAP = 20  # samples; the widest signals fade for less
_PLAIN_GAP = 150  # samples: a silence that parts bursts however narrow they are
_SHORTEST_PART = 24  # samples; less between two gaps is a spike of noise
_SILENT = 0.08  # of the burst's power: under what echoes and filters leave of a constant envelope
_HALF_SPAN = 4  # samples on each side that are averaged, which hides one fewer of a gap at each end


@compiled
def edge_row(cells: Floats, box: Box, rising: bool) -> int:
    """The box's first row, or the one after it, less the noise that a burst's splatter drew in."""
    levels = by_row(cells[box.first : box.after], box.low, box.high)
    filled = np.flatnonzero(levels > min(_FILLED, _FILLED_SHARE * levels.mean()))
    if not filled.size:
        return box.first if rising else box.after
    return int(box.first + (filled[0] if rising else filled[-1] + 1))


@compiled
def silences(samples: Samples, level: float, width: float) -> Integers:
    """The starts and ends of the gaps in a strong burst, in turn.

    A plain threshold serves here, as CUSUM finds one run and the gaps may be any number.
    """
    shortest = int(min(max(_GAP_CYCLES / width, _SHORTEST_GAP), _PLAIN_GAP))
    sums, threshold, hidden = running_sum(power(samples)), _SILENT * level, _HALF_SPAN - 1
    edges = np.empty(2 * (samples.size // shortest + 1), np.int64)
    count, began = 0, -1
    for n in range(_SHORTEST_PART, samples.size - _SHORTEST_PART):
        quiet = sums[n + _HALF_SPAN] - sums[n - _HALF_SPAN] < 2 * _HALF_SPAN * threshold
        if quiet and began < 0:
            began = n
        elif not quiet and began >= 0:
            if n - began + 2 * hidden >= shortest and began > _SHORTEST_PART:
                if count and began - edges[count - 1] < _SHORTEST_PART:
                    count -= 2
                else:
                    edges[count] = began - hidden
                edges[count + 1] = n + hidden
                count += 2
            began = -1
    return edges[:count]
