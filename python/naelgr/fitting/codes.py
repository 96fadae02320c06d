"""Fit the waveforms that hold a phase in steps: along a line, or at every pair of edges."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ..compiling import compiled, compiled_unlocked
from ..dsp import Floats, Samples, power
from ..fourier import fast_size, fft
from . import templates
from .carrier import TONE_REACH
from .correlate import integrate, span_of
from .frame import Frame, Match
from .prior import Prior, carrier_cost, edge_cost
from .templates import CARRIER, END, RATE, SCORE, START, STEPS

_WORTH_TRYING = 5.0  # nats that the prior may charge a trial
_WORTH_POLISHING = 0.7  # of the best score so far: polishing gains less than that lacks
_CLOSE_NATS, _CLOSE_SHARE = 2.0, 0.08  # of the leader's score: what sidelobes can add to a twin's
_FINEST = 3.5  # chips, over the time-bandwidth product: a finer code would have shown a wider band
_ONE_CARRIER = 500.0  # noise densities: with this much, squaring shows the carrier outright
_MAY_MISS_CARRIER = 200.0  # and with less than this it may show none

Waveform = TypeVar("Waveform")


@dataclass(frozen=True)
class Code(Generic[Waveform]):
    """A waveform to search for."""

    waveform: Waveform
    steps: Floats  # as `as_steps` gives them
    chips: float  # about how many it has
    cost: float  # nats for choosing it


class Trial(NamedTuple):
    """Where a code may lie on a line: `carrier` is its own, were it in the middle of the frame."""

    length: float
    spread: int  # other lengths to try on either side
    rate: float
    carrier: float


class Strides(NamedTuple):
    """How far apart the edges that are tried lie, in chips."""

    start: float
    end: float


class LineSearch(Generic[Waveform]):
    """Slides codes that sample a sweep along its line."""

    def __init__(self, frame: Frame) -> None:
        self._frame, self._most = frame, 0.0
        self._placed: list[tuple[Code[Waveform], Floats]] = []

    def add(self, code: Code[Waveform], trial: Trial) -> None:
        """Try one code on one line."""
        frame, threshold = self._frame, _WORTH_POLISHING * self._most
        span = 6 * code.chips / frame.length + 2 * frame.prior.carrier_slack
        samples = frame.zoomed(max(256, span))
        best = _along_line(samples, code.steps, code.chips, trial, threshold, frame.prior)
        if best[SCORE] > threshold:
            self._most = max(self._most, best[SCORE])
            self._placed.append((code, best))

    def best(self) -> tuple[Waveform, Match] | None:
        """The best of those tried."""
        return _sharpest(self._frame, self._placed)


def _sharpest(
    frame: Frame, placed: list[tuple[Code[Waveform], Floats]]
) -> tuple[Waveform, Match] | None:
    """Refit the leaders with their sidelobes, which do much to part a code from its twin."""
    merits = [best[SCORE] - code.cost for code, best in placed]
    found = []
    for index in sorted(range(len(placed)), key=lambda n: -merits[n])[:2]:
        code, best = placed[index]
        if merits[index] < max(merits) - _CLOSE_NATS - _CLOSE_SHARE * best[SCORE]:
            break
        samples = frame.zoomed(max(512, 18 * code.chips / frame.length + 2 * abs(best[CARRIER])))
        _sharpen(samples, code.steps, best, frame.length / code.chips, frame.prior)
        peak = templates.peak_of(best)
        cost = code.cost + frame.edges_cost(0.7 / (code.chips * frame.sharpness(peak.energy)))
        found.append((code.waveform, frame.match(peak, cost)))
    return max(found, key=lambda each: each[1].evidence, default=None)


@compiled_unlocked
def _sharpen(samples: Samples, steps: Floats, best: Floats, chip: float, prior: Prior) -> None:
    space = templates.workspace(samples)
    origin, trial = best.copy(), best.copy()
    integrate(samples, origin[CARRIER], space.sums)
    best[SCORE] = -np.inf
    for early in range(-2, 3):
        for late in range(-2, 3):
            trial[START], trial[END] = (
                origin[START] + 0.2 * early * chip,
                origin[END] + 0.2 * late * chip,
            )
            trial[CARRIER] = origin[CARRIER]
            templates.score(STEPS, samples, steps, trial, prior, space, best[SCORE])
            if trial[SCORE] > best[SCORE]:
                best[:] = trial
    moves = np.zeros((2, 8))
    moves[0, START] = moves[1, END] = 0.1 * chip
    templates.climb(STEPS, samples, steps, best, moves, 2, prior)


@compiled_unlocked
def _along_line(
    samples: Samples, steps: Floats, count: float, trial: Trial, threshold: float, prior: Prior
) -> Floats:
    """Slide a code along a line: later in time, and so higher or lower in frequency."""
    length, spread, rate, carrier = trial
    chip, middle = length / count, (prior.start + prior.end) / 2
    best = templates.candidate(middle - length / 2, middle + length / 2, carrier, rate, 0.0, 0.0)
    _slide(samples, steps, best, 0.37 * chip, 0.6 * chip * spread, chip, prior)
    if best[SCORE] < threshold:
        return best
    _polish(samples, steps, best, 0.2 * chip, prior)
    # Only with the chips in step can one whole chip's shift be told from the next.
    chip = (best[END] - best[START]) / count
    _slide(samples, steps, best, chip, 0.0, chip, prior)
    return best


@compiled
def _slide(
    samples: Samples,
    steps: Floats,
    best: Floats,
    stride: float,
    stretch: float,
    chip: float,
    prior: Prior,
) -> None:
    """Try `best` at each multiple of `stride` along its line, also `stretch` longer and shorter."""
    space = templates.workspace(samples)
    origin, trial, base = best.copy(), best.copy(), np.inf
    length, rate = origin[END] - origin[START], origin[RATE]
    reach, centring = 3 * prior.edge_slack + chip, prior.start - origin[START]
    allowed = _WORTH_TRYING + 4 * chip / min(prior.edge_slack, prior.length_slack)
    for index in range(
        math.ceil((centring - reach) / stride), int((centring + reach) / stride) + 1
    ):
        late = index * stride
        carrier = origin[CARRIER] + rate * late
        if carrier_cost(prior, max(0.0, abs(carrier) - 0.7 / length)) > _WORTH_TRYING:
            continue
        for longer in range(-1 if stretch else 0, 2 if stretch else 1):
            start = origin[START] + late - longer * stretch / 2
            end = origin[END] + late + longer * stretch / 2
            if edge_cost(prior, start, end) > allowed:
                continue
            if abs(carrier - base) * length > TONE_REACH - 1.2:
                base = carrier + math.copysign(2 / length, rate)
                integrate(samples, base, space.sums)
            trial[START], trial[END], trial[CARRIER] = start, end, base
            templates.score(STEPS, samples, steps, trial, prior, space, best[SCORE])
            if trial[SCORE] > best[SCORE]:
                best[:] = trial


@compiled
def _polish(samples: Samples, steps: Floats, best: Floats, stride: float, prior: Prior) -> None:
    if best[SCORE] > -np.inf:
        moves = np.zeros((2, 8))
        moves[0, START], moves[0, END] = -stride, stride
        moves[1, START] = moves[1, END] = stride
        templates.climb(STEPS, samples, steps, best, moves, 2, prior)


def fit_binary(
    frame: Frame, codes: Iterable[Code[Waveform]], strides: Strides
) -> tuple[Waveform, Match] | None:
    """The best of some codes of two phase states. They have few chips, so every edge is tried."""
    carriers, placed = _binary_carriers(frame), []
    farthest = max(map(abs, carriers.tolist()))
    for code in codes:
        if not frame.is_faint and code.chips > _FINEST * frame.bandwidth * frame.length:
            continue
        samples = frame.zoomed(max(256, 7 * code.chips / frame.length + 2 * farthest))
        chip = frame.length / code.chips
        early, late = strides.start * chip, strides.end * chip
        best = _every_edge(samples, code.steps, carriers, early, late, frame.prior)
        if best[SCORE] > -np.inf:
            placed.append((code, best))
    return _sharpest(frame, placed)


def _binary_carriers(frame: Frame) -> Floats:
    """Squaring strips two phase states, and leaves a tone at twice the carrier."""
    prior = frame.prior
    if prior.carrier_slack * frame.length < TONE_REACH + 0.2:
        return np.zeros(1)
    cycles = math.ceil(1.2 * frame.bandwidth + 6)
    samples = frame.filtered(cycles, fast_size(2 * cycles))
    first, after = span_of(
        len(samples), prior.start - prior.edge_slack, prior.end + prior.edge_slack
    )
    part = samples[first:after] * np.float32(1 / math.sqrt(frame.energy))
    powers = power(fft(part * part, fast_size(2 * len(samples))))
    # Echoes fade the carrier's tone, and raise others where the code's own frequencies meet.
    count = 1 if frame.energy > _ONE_CARRIER and not frame.is_doubtful else 2
    carriers = _tones(powers, len(samples) / len(powers) / 2, prior, count)
    is_off_center = abs(carriers).min() * frame.length > TONE_REACH - 1
    is_in_doubt = is_off_center and frame.energy < _MAY_MISS_CARRIER
    return np.append(carriers, 0.0) if is_in_doubt else carriers


@compiled
def _tones(powers: Floats, carrier_a_bin: float, prior: Prior, count: int) -> Floats:
    carriers, level = np.zeros(count), powers.mean()
    for taken in range(count):
        best = -np.inf
        for n in range(-(powers.size // 2), powers.size // 2):
            carrier = n * carrier_a_bin
            value = powers[n] / level - carrier_cost(prior, carrier)
            if value > best and not (taken and abs(carrier - carriers[0]) < TONE_REACH):
                best, carriers[taken] = value, carrier
    return carriers


@compiled_unlocked
def _every_edge(
    samples: Samples, steps: Floats, carriers: Floats, early: float, late: float, prior: Prior
) -> Floats:
    """Try starts `early` apart and ends `late` apart."""
    space = templates.workspace(samples)
    best = templates.candidate(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    trial = best.copy()
    is_periodic = prior.length_slack < 1
    early = late if is_periodic else early
    reach = (1.0 if is_periodic else 2.2) * prior.edge_slack
    starts, ends = int(reach / early + 0.5), 0 if is_periodic else int(reach / late + 0.5)
    for carrier in carriers:
        integrate(samples, carrier, space.sums)
        for first in range(-starts, starts + 1):
            for last in range(-ends, ends + 1):
                start = prior.start + first * early
                end = prior.end + (first * early if is_periodic else last * late)
                if (first or last) and edge_cost(
                    prior, start, end
                ) > 3 + 2 * late / prior.edge_slack:
                    continue
                trial[START], trial[END], trial[CARRIER] = start, end, carrier
                templates.score(STEPS, samples, steps, trial, prior, space, best[SCORE])
                if trial[SCORE] > best[SCORE]:
                    best[:] = trial
    _polish(samples, steps, best, late / 2, prior)
    return best
