"""Where power rises and falls: the CUSUM change-point estimator, and the edges made of it."""

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples, power, running_sum, shift
from .excess import DYNAMIC_RANGE, power_test

EDGE_REACH = 96  # samples by which `find_edge` may move a guess

_ROUNDS = 3  # of estimating level and edges in turn; they seldom move after that
_TAPS_A_CYCLE = 0.7  # of the bandwidth: the smoothing filter then passes the burst
_MOST_TAPS = 8  # more would blur the edge
_LEVEL_SPAN = 48  # samples: enough to average the noise, and few enough to fit in a short pulse
_WEAK = 8.0  # times the noise: below it, a burst's strongest stretch flatters it
_RAMP_RANGE = 10.0  # the threshold is then a quarter of the top's power: half its amplitude
_GAP = 12.0  # floors a tap: a sum that falls so far has crossed a gap, and not a dip


@compiled
def cusum(values: Floats, threshold: float, start_by: int, give_up: float) -> tuple[int, int]:
    """The run with the largest summed excess over `threshold`; (0, 0) if none has any.

    It starts at `start_by` or before. From there on, the search ends as soon as the sum has
    fallen `give_up` below its best.
    """
    best, first, after = 0.0, 0, 0
    total, began = 0.0, 0
    for n in range(values.size):
        if total <= 0 and n <= start_by:
            total, began = 0.0, n
        total += values[n] - threshold
        if total > best:
            best, first, after = total, began, n + 1
        elif n >= start_by and total < best - give_up:
            break
    return first, after


@compiled
def max_subarray(values: Floats, threshold: float) -> tuple[int, int]:
    """The run, anywhere and never empty, with the largest summed excess over `threshold`."""
    first, after = cusum(values, threshold, values.size, np.inf)
    if after == 0:
        first = int(values.argmax())
        after = first + 1
    return first, after


@compiled
def find_edges(
    powers: Floats, cells_a_value: float, doubt: float, has_neighbours: bool = False
) -> tuple[int, int]:
    """Where a burst starts and ends among powers whose noise has unit mean.

    Each edge moves outward for as long as that costs under `doubt` nats of likelihood.
    """
    sums = running_sum(powers)
    first, after = 0, powers.size
    depth = _RAMP_RANGE if has_neighbours else DYNAMIC_RANGE  # whose skirts reach into its band
    for _ in range(_ROUNDS):
        test = power_test((sums[after] - sums[first]) / (after - first), depth)
        first, after = max_subarray(powers, test.threshold)
    allowed = doubt / (cells_a_value * test.nats)
    start, end = first, after
    for n in range(first):
        if test.threshold * (first - n) - (sums[first] - sums[n]) < allowed:
            start = n
            break
    for n in range(powers.size, after, -1):
        if test.threshold * (n - after) - (sums[n] - sums[after]) < allowed:
            end = n
            break
    return start, end


@compiled
def find_edge(
    samples: Samples, near: int, rising: bool, center: float, width: float, noise: float
) -> int:
    """The sample near `near` at which the power in a band rises or falls.

    Unlike `find_edges` it needs only one end, as a stream must tag a start before the end comes.
    """
    inward, outward = 2 * EDGE_REACH, EDGE_REACH
    first = max(0, near - (outward if rising else inward))
    after = min(samples.size, near + (inward if rising else outward))
    if after - first < 2:
        return min(max(near, 0), samples.size)
    taps = max(1, min(int(_TAPS_A_CYCLE / width), _MOST_TAPS))
    powers = _smoothed_power(shift(samples[first:after], -center), taps)
    if not rising:
        powers = powers[::-1].copy()
    floor = noise * (2 * taps * taps + 1) / (3 * taps**3)  # what the triangular filter passes
    test = power_test(_level_after_rise(powers, floor) / floor, _RAMP_RANGE)

    # Walk out from inside the burst, so that a neighbour across a gap is not taken for its start.
    guess = near - first if rising else after - near
    inside = max(0, min(powers.size - 1, guess + EDGE_REACH))
    walk, gap = powers[:inside][::-1].copy(), _GAP * taps * test.floor * floor
    _, taken = cusum(walk, test.threshold * floor, inside - guess, gap)
    edge = inside - taken if taken else guess
    edge = 0 if edge < taps else edge  # the filter dims the samples at the very end
    return first + edge if rising else after - edge


@compiled
def _level_after_rise(powers: Floats, floor: float) -> float:
    sums, span, half = running_sum(powers), min(powers.size, _LEVEL_SPAN), powers.size // 2
    level = (sums[span:] - sums[:-span]).max() / span
    if level < _WEAK * floor:
        level = max(sums[-1] - sums[half], 0.0) / (powers.size - half)
    return float(level)


@compiled
def _smoothed_power(samples: Samples, taps: int) -> Floats:
    """Power after a triangular filter."""
    smoothed = np.zeros_like(samples)
    for lag in range(1 - taps, taps):
        weight = np.float32((taps - abs(lag)) / taps**2)
        source, target = samples[max(lag, 0) :], smoothed[max(-lag, 0) :]
        for n in range(min(source.size, target.size)):
            target[n] += weight * source[n]
    return power(smoothed)
