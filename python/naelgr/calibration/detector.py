"""Fit the detector's constants again, from white noise."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..detection import cfar, gain, second_look
from ..detection.detector import Detector
from ..detection.events import Surroundings
from ..detection.floor import NOISE, flat_floor
from ..detection.fragments import DOUBTFUL, VERDICT, box_of, find_fragments
from ..detection.grid import BINS, ROW, ROW_LAG, fill_rows
from ..detection.tones import NO_TONES
from ..detection.view import View
from ..dsp import Floats, Samples
from ..fitting import patterns
from ..simulation import channel

Constant = tuple[str, float, float]  # its name, the value in use and the value fitted now

_CHUNK = 1 << 16  # samples
_LAW_SAMPLES, _SECOND_LOOK_SAMPLES, _ROW_SAMPLES = 1 << 29, 1 << 29, 1 << 24  # at an effort of 1
_SAMPLE_RATE = 10e6  # sets only how long the floor is learned
# Nats. Much lower, the hits' own threshold limits the count; much higher, there is none.
_LOW, _HIGH = 15.0, 18.0
_PATTERN_SHARE = 0.05  # of the false alarms at the lowest threshold, allowed to each pattern
_TAIL = 10  # the fewest merits from which a quantile is extrapolated
_PATTERNS = {
    patterns.SINGLE: "SINGLE",
    patterns.PARALLEL: "PARALLEL",
    patterns.MEET_AT_START: "MEET_AT_START",
    patterns.MEET_IN_MIDDLE: "MEET_IN_MIDDLE",
}


def fit(rng: np.random.Generator, effort: float = 1.0) -> list[Constant]:
    """Each constant's name, its value in use and its value fitted now; NaN for too little data.

    The samples drawn, and the time taken, are in proportion to `effort`.
    """
    return [
        *_false_alarm_law(rng, _whole_chunks(effort * _LAW_SAMPLES)),
        *_pattern_costs(rng, _whole_chunks(effort * _SECOND_LOOK_SAMPLES)),
        _low_row(rng, _whole_chunks(effort * _ROW_SAMPLES)),
    ]


def count_false_alarms(
    rng: np.random.Generator, samples: int, thresholds: Sequence[float]
) -> list[int]:
    """How many bursts the detector finds in the same white noise, at each threshold in nats."""
    detectors, counts = [Detector(_SAMPLE_RATE) for _ in thresholds], [0] * len(thresholds)
    for detector, threshold in zip(detectors, thresholds, strict=True):
        detector.threshold = float(threshold)
    for chunk in _noise(rng, samples):
        for n, detector in enumerate(detectors):
            counts[n] += len(detector.feed(chunk))
            detector.release(detector.releasable)
    return [count + len(each.flush()) for count, each in zip(counts, detectors, strict=True)]


def _false_alarm_law(rng: np.random.Generator, samples: int) -> list[Constant]:
    """TRIALS is fitted with the slope in use, as the errors of the two would else cancel."""
    low, high = count_false_alarms(rng, samples, (_LOW, _HIGH))
    trials = low / samples * math.exp(cfar.SLOPE * _LOW) if low else math.nan
    slope = math.log(low / high) / (_HIGH - _LOW) if low and high else math.nan
    return [
        ("detection.cfar.TRIALS", cfar.TRIALS, trials),
        ("detection.cfar.SLOPE", cfar.SLOPE, slope),
    ]


def _pattern_costs(rng: np.random.Generator, samples: int) -> list[Constant]:
    merits = [found for chunk in _noise(rng, samples) for found in _doubtful_merits(chunk)]
    allowed = _PATTERN_SHARE * samples * cfar.false_alarms_a_sample(cfar.LOWEST_THRESHOLD)
    return [
        (
            f"detection.second_look.PATTERN_COSTS[{_PATTERNS[pattern]}]",
            cost,
            _passed_by([each[pattern] for each in merits], allowed) - cfar.LOWEST_THRESHOLD,
        )
        for pattern, cost in second_look.PATTERN_COSTS.items()
    ]


def _doubtful_merits(chunk: Samples) -> Iterator[dict[int, float]]:
    """What the second look makes of each fragment of unit noise that would be given one."""
    rows, floor = _rows(chunk), flat_floor(1.0)
    fragments, _, cells, _ = find_fragments(rows, floor, cfar.LOWEST_THRESHOLD)
    around = Surroundings(floor[NOISE], 1.0, (-0.5, 0.5), NO_TONES, 0, 0)
    view = View(chunk, cells, -ROW_LAG, around, cfar.LOWEST_THRESHOLD)
    for box in map(box_of, fragments[fragments[:, VERDICT] == DOUBTFUL]):
        if box.after - box.first in second_look.ROWS:
            yield second_look.pattern_merits(view, box)


def _passed_by(values: list[float], count: float) -> float:
    """The level that `count` of the values would pass, if their tail is exponential."""
    size = max(_TAIL, math.ceil(2 * count))
    if len(values) <= size:
        return math.nan
    base, *tail = sorted(values)[-size - 1 :]
    return base + (sum(tail) / size - base) * math.log(size / count)


def _low_row(rng: np.random.Generator, samples: int) -> Constant:
    floor = flat_floor(1.0)
    lows = [gain.low_rows(gain.row_levels(_rows(chunk), floor)) for chunk in _noise(rng, samples)]
    return "detection.gain.LOW_ROW", gain.LOW_ROW, float(np.mean(lows))


def _whole_chunks(samples: float) -> int:
    return max(1, round(samples / _CHUNK)) * _CHUNK


def _noise(rng: np.random.Generator, samples: int) -> Iterator[Samples]:
    return (channel.noise(rng, min(_CHUNK, left)) for left in range(samples, 0, -_CHUNK))


def _rows(chunk: Samples) -> Floats:
    rows = np.empty((len(chunk) // ROW, BINS), np.float32)
    fill_rows(rows, chunk, 0)
    return rows
