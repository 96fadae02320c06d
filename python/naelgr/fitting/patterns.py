"""Pick the lines, or pairs of lines, from which a family's search starts."""

import math

import numpy as np

from ..compiling import compiled, inlined
from ..dsp import Floats
from .frame import Frame
from .lines import PEAK_ENERGY, PEAK_FREQUENCY, PEAK_ROW, Lines, find_lines
from .prior import Prior, beyond

SINGLE, CODED, PARALLEL, MEET_AT_START, MEET_IN_MIDDLE, APEX = range(6)

# A seed is a row of these. Frequencies are those of a line at the middle of the expected pulse.
# A CODED line's PARTNER is the chip rate.
MERIT, SEED_RATE, FREQUENCY, PARTNER, _ROW = range(5)

_WORTH_TRYING = 7.0  # nats below the best seed
# A code's line sweeps a cycle for each chip: 16 to 256, usually 36 to 64, with a margin for error.
_CODE_CYCLES, _USUAL_CYCLES = (9, 350), (28, 85)
_USUAL_MERIT = 1.5  # nats
_SAME_SWEEP, _SAME_PLACE = 3.6, 1.5  # cycles a pulse: a step of the bank's rates, and a main lobe


class LinePatterns:
    """The lines in a frame, found once, on first use, for all the families that start from them.

    `thorough` tries every chirp rate, up to `steepest` bandwidths a pulse.
    """

    def __init__(self, frame: Frame, thorough: bool = False, steepest: float = 1.0) -> None:
        self._frame, self._settings = frame, (thorough, steepest)
        self._lines: Lines | None = None
        self._found: dict[int, Floats] = {}

    def best(self, pattern: int, count: int) -> Floats:
        """The best few distinct seeds for a pulse of this pattern."""
        if pattern not in self._found:
            self._lines = self._lines or find_lines(self._frame, *self._settings)
            self._found[pattern] = _seeds(self._lines, pattern, self._frame.prior, count)
        return self._found[pattern]


@compiled
def _seeds(lines: Lines, pattern: int, prior: Prior, count: int) -> Floats:
    rates, energies, bin_width, peaks = lines
    length = prior.end - prior.start
    is_code, is_pair = pattern in (CODED, PARALLEL), pattern > CODED
    found, filled = np.empty((2 * len(peaks), 5)), 0
    threshold = -np.inf  # to be worth trying, beside the best so far
    for index in range(len(peaks)):
        row, frequency = int(peaks[index, PEAK_ROW]), peaks[index, PEAK_FREQUENCY]
        rate = rates[row]
        cycles = abs(rate) * length**2
        if is_code and not _CODE_CYCLES[0] < cycles < _CODE_CYCLES[1]:
            continue
        is_usual = is_code and _USUAL_CYCLES[0] < cycles < _USUAL_CYCLES[1]
        merit = prior.trust * peaks[index, PEAK_ENERGY] + _USUAL_MERIT * is_usual
        if not is_pair and merit < threshold:
            continue
        for side in range(1, -2 if pattern in (PARALLEL, APEX) else 0, -2):
            slack = prior.carrier_slack + abs(rate) * prior.edge_slack + 0.5
            gain, partner = -beyond(frequency, slack, 0.3 * slack), 0.0
            if is_pair:
                gain, partner = _partner(lines, index, pattern, prior, side, threshold - merit)
                if gain > 0 and pattern != PARALLEL:  # a nearly level line is its own mirror image
                    gain *= min(1.0, cycles / 20)
            if gain > max(-_WORTH_TRYING, threshold - merit):
                found[filled] = merit + gain, rate, frequency, partner, float(row)
                filled, threshold = filled + 1, max(threshold, merit + gain - _WORTH_TRYING)

    chosen = np.empty((min(count, filled), 5))
    for taken in range(len(chosen)):
        chosen[taken] = found[found[:filled, MERIT].argmax()]
        merit, rate, frequency, partner, _ = chosen[taken]
        if merit < chosen[0, MERIT] - _WORTH_TRYING:
            return chosen[:taken, :_ROW]
        for n in range(filled):
            same = abs(found[n, FREQUENCY] - frequency) + abs(found[n, PARTNER] - partner)
            swapped = abs(found[n, FREQUENCY] - partner) + abs(found[n, PARTNER] - frequency)
            other_rate = found[n, SEED_RATE]
            if abs(other_rate - rate) * length**2 < _SAME_SWEEP and same * length < _SAME_PLACE:
                found[n, MERIT] = -np.inf
            if (
                is_pair
                and abs(abs(other_rate) - abs(rate)) * length**2 < _SAME_SWEEP
                and swapped * length < _SAME_PLACE
            ):
                found[n, MERIT] = -np.inf
        if pattern == CODED:
            line = energies[int(chosen[taken, _ROW])]
            chosen[taken, PARTNER] = _alias_offset(line, bin_width, rate, frequency, prior)
    return chosen[:, :_ROW]


@compiled
def _alias_offset(
    energies: Floats, bin_width: float, rate: float, frequency: float, prior: Prior
) -> float:
    """Chips repeat a line one chip rate above and below it."""
    expected = abs(rate) * (prior.end - prior.start)
    reach = abs(rate) * min(3 * prior.edge_slack, 2 * prior.length_slack) + 1.5
    split = 0.9 / (prior.end - prior.start)  # each repeat changes sign halfway, which splits it
    best, offset = -1.0, expected
    for trial in np.arange(max(expected - reach, 3.0), expected + reach, bin_width / 2):
        total = 0.0
        for alias in (frequency - trial, frequency + trial):
            for lobe in (alias - split, alias + split):
                total += energies[math.floor(lobe / bin_width + 0.5) % energies.size]
        if total > best:
            best, offset = total, trial
    return offset


@inlined
def _partner(
    lines: Lines, peak: int, pattern: int, prior: Prior, side: int, threshold: float
) -> tuple[float, float]:
    """The best second line: what it adds to the merit, if over `threshold`, and its frequency."""
    rates, energies, bin_width, peaks = lines
    row, frequency = int(peaks[peak, PEAK_ROW]), peaks[peak, PEAK_FREQUENCY]
    rate = rates[row]
    if pattern != PARALLEL:
        row = (row + len(rates) // 2) % len(rates)
    length, steepness = prior.end - prior.start, abs(rate)
    center, center_slack = 0.0, prior.carrier_slack + 0.5
    gap, gap_slack = 0.0, 2 * steepness * prior.edge_slack + 1
    if pattern == PARALLEL:
        gap = side * rate * length
        gap_slack = steepness * min(1.5 * prior.edge_slack, prior.length_slack) + 1
        center_slack += steepness * prior.edge_slack + 0.6 * math.sqrt(steepness)
    elif pattern == MEET_AT_START:
        gap = -rate * length
    elif pattern == APEX:
        center = side * rate * length / 4
        center_slack += steepness * prior.edge_slack / 2

    low = max(frequency + gap - 3 * gap_slack, 2 * (center - 2.5 * center_slack) - frequency)
    high = min(frequency + gap + 3 * gap_slack, 2 * (center + 2.5 * center_slack) - frequency)
    edge = energies.shape[1] // 2 - 1
    best, partner = threshold, 0.0
    for n in range(
        max(math.ceil(low / bin_width), -edge), min(math.floor(high / bin_width), edge) + 1
    ):
        gain, trial = prior.trust * energies[row, n], n * bin_width
        if gain > best:
            gain -= beyond(trial - frequency - gap, gap_slack, 0.5 * gap_slack)
            gain -= beyond((trial + frequency) / 2 - center, center_slack, 0.25 * center_slack)
            if gain > best:
                best, partner = gain, trial
    return best if best > threshold else -np.inf, partner
