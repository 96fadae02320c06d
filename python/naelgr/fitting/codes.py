"""Fit the waveforms that hold a phase in steps: Barker, Frank, P1 to P4, T1 and T2."""

import functools
import math
from typing import NamedTuple

import numpy as np

from ..compiling import compiled, compiled_unlocked
from ..dsp import Floats, Samples, power
from ..fourier import fast_size, fft
from ..simulation import phases, pulses
from . import seeds, templates
from .carrier import TONE_REACH
from .correlate import as_steps, integrate, span_of
from .frame import Fit, Frame
from .prior import Prior, carrier_cost, choice_cost, edge_cost
from .seeds import Seeds
from .templates import CARRIER, END, ENERGY, RATE, SCORE, START, STEPS

_FLIPPED_COST = 1.2  # nats: the textbook's sign and order are the commoner
_STRIDES = {"Barker": (0.5, 0.5), "T1": (0.9, 0.5), "T2": (0.5, 0.5)}  # of start and end, in chips
_WORTH_TRYING = 5.0  # nats that the prior may charge a trial
_RESOLVES_ANY_LENGTH = 40.0  # a line's merit, below which only square code lengths are tried


@functools.cache
def _chip_steps(label: str, count: int, flipped: bool) -> Floats:
    """`flipped` reverses a Barker code and conjugates the others."""
    code = phases.chip_code(label, count)
    code = code if not flipped else code[::-1] if label == "Barker" else -code
    return as_steps(np.arange(1, count + 1) / count, code)


@functools.cache
def _segment_steps(label: str, segments: int) -> Floats:
    u = (np.arange(1 << 14) + 0.5) / (1 << 14)
    held = phases.stepped_polytime(u, label, segments) % (2 * np.pi)
    last = np.flatnonzero(np.r_[np.cos(np.diff(held)) < 0, True])
    return as_steps((last + 1) / len(u), held[last])


class _Rough(NamedTuple):
    """A code that a coarse search has placed."""

    merit: float  # its score less its cost
    best: Floats
    steps: Floats
    length: int  # in chips or segments
    detail: float  # about how many chips it has
    cost: float


def _sharpest(frame: Frame, label: str, found: list[_Rough]) -> Fit | None:
    """Refit the leaders with their sidelobes, which do much to part a code from its twin."""
    found.sort(key=lambda rough: -rough.merit)
    fits = []
    for merit, best, steps, count, detail, cost in found[:2]:
        if merit < found[0].merit - 2 - 0.08 * best[SCORE]:
            break
        samples = frame.zoomed(max(512, 18 * detail / frame.length + 2 * abs(best[CARRIER])))
        _sharpen(samples, steps, best, frame.length / detail, frame.prior)
        values = tuple(best.tolist())
        cost += frame.edges_cost(0.7 / (detail * frame.sharpness(values[ENERGY])))
        parameters = {"code_length": count, "chip_rate": count / (values[END] - values[START])}
        if label in ("T1", "T2"):
            parameters = {"segments": count}
        fits.append(frame.fit(label, values, cost, parameters))
    return max(fits, key=lambda fit: fit.evidence, default=None)


@compiled_unlocked
def _sharpen(samples: Samples, steps: Floats, best: Floats, chip: float, prior: Prior) -> None:
    work, partial = templates.workspace(samples)
    origin, trial = best.copy(), best.copy()
    integrate(samples, origin[CARRIER], work)
    best[SCORE] = -np.inf
    for early in range(-2, 3):
        for late in range(-2, 3):
            trial[START], trial[END] = (
                origin[START] + 0.2 * early * chip,
                origin[END] + 0.2 * late * chip,
            )
            trial[CARRIER] = origin[CARRIER]
            templates.score(STEPS, samples, steps, trial, prior, work, partial, best[SCORE])
            if trial[SCORE] > best[SCORE]:
                best[:] = trial
    moves = np.zeros((2, 8))
    moves[0, START] = moves[1, END] = 0.1 * chip
    templates.climb(STEPS, samples, steps, best, moves, 2, prior)


@functools.cache
def _length_cost(label: str, count: int) -> float:
    usual = pulses.PAPER_CODE_LENGTHS[label]
    cost = choice_cost(count, usual, phases.CODE_LENGTHS[label])
    if label in ("P3", "P4") and count in phases.CODE_LENGTHS["Frank"]:  # squares are common
        cost = min(cost, choice_cost(count, usual, phases.CODE_LENGTHS["Frank"]) + 0.5)
    return cost


def fit_polyphase(frame: Frame, lines: Seeds, label: str) -> Fit | None:
    """The best Frank, P1, P2, P3 or P4 code along one of the lines."""
    prior, rough, most = frame.prior, [], 0.0
    is_pair = label in ("Frank", "P3")
    found = lines.best(seeds.PARALLEL if is_pair else seeds.CODED, 5 if frame.is_faint else 3)
    for merit, rate, frequency, partner in found.tolist():
        if label in ("P1", "P2") and (rate < 0) != (label == "P2"):
            continue
        flipped = rate < 0 and label != "P2"
        chip_rate = abs(partner - frequency) if is_pair else partner
        if is_pair and (partner > frequency) == (rate > 0):
            frequency = partner  # of the line that starts the pulse
        for count, length, spread in _lengths(label, frame, abs(rate), chip_rate, merit):
            # Where the line crosses the carrier, as a share of the pulse.
            crossing = {"Frank": 0.5 / math.sqrt(count), "P3": 0.5 / count}.get(label, 0.5)
            samples = frame.zoomed(max(256, 6 * count / frame.length + 2 * prior.carrier_slack))
            steps = _chip_steps(label, count, flipped)
            best = _along_line(
                samples, steps, count, length, spread, rate, frequency, crossing, 0.7 * most, prior
            )
            if best[SCORE] > 0.7 * most:
                most = max(most, best[SCORE])
                cost = _FLIPPED_COST if flipped else 0.0 if label in ("P1", "P2") else 0.35
                cost += _length_cost(label, count)
                rough.append(_Rough(best[SCORE] - cost, best, steps, count, count, cost))
    return _sharpest(frame, label, rough)


def _lengths(
    label: str, frame: Frame, rate: float, chip_rate: float, merit: float
) -> list[tuple[int, float, int]]:
    """Code lengths to try, each with its duration and how many other durations on either side."""
    reach = min(5 * frame.prior.edge_slack, 3 * frame.prior.length_slack)
    trials = []
    is_pair = label in ("Frank", "P3")
    for count in phases.CODE_LENGTHS["P2" if label == "P2" else "Frank"]:
        length = count / chip_rate if is_pair else math.sqrt(count / rate)
        excess, allowed = length - frame.length, reach + 1.5 * length / count
        if excess >= allowed:
            break
        if excess > -allowed and abs(count - rate * length * length) < 8 + 0.04 * count:
            trials.append((count, length, 1))
    if label in ("P3", "P4") and merit > _RESOLVES_ANY_LENGTH:
        by_rate, by_edges = round(chip_rate**2 / rate), round(chip_rate * frame.length)
        counts = set(range(by_edges - 1, by_edges + 2))
        if frame.prior.edge_slack * chip_rate > 0.8:  # the edges do not show how many chips
            counts.update(range(by_rate - 2, by_rate + 3))
        for count in sorted(counts):
            plausible = abs(count / chip_rate - frame.length) < reach + 1 / chip_rate
            if 16 <= count <= 256 and plausible and math.isqrt(count) ** 2 != count:
                trials.append((count, count / chip_rate, 0))
    return trials


@compiled_unlocked
def _along_line(
    samples: Samples,
    steps: Floats,
    count: int,
    length: float,
    spread: int,
    rate: float,
    frequency: float,
    crossing: float,
    least: float,
    prior: Prior,
) -> Floats:
    """Slide a code along a line: later in time, and so higher or lower in frequency."""
    chip, middle = length / count, (prior.start + prior.end) / 2
    carrier = frequency + rate * (crossing - 0.5) * length
    best = templates.candidate(middle - length / 2, middle + length / 2, carrier, rate, 0.0, 0.0)
    _slide(samples, steps, best, 0.37 * chip, 0.6 * chip * spread, chip, prior)
    if best[SCORE] < least:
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
    work, partial = templates.workspace(samples)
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
                integrate(samples, base, work)
            trial[START], trial[END], trial[CARRIER] = start, end, base
            templates.score(STEPS, samples, steps, trial, prior, work, partial, best[SCORE])
            if trial[SCORE] > best[SCORE]:
                best[:] = trial


@compiled
def _polish(samples: Samples, steps: Floats, best: Floats, stride: float, prior: Prior) -> None:
    if best[SCORE] > -np.inf:
        moves = np.zeros((2, 8))
        moves[0, START], moves[0, END] = -stride, stride
        moves[1, START] = moves[1, END] = stride
        templates.climb(STEPS, samples, steps, best, moves, 2, prior)


def fit_binary(frame: Frame, label: str) -> Fit | None:
    """The best Barker, T1 or T2 code. They have few chips, so every edge can be tried."""
    carriers, rough = _binary_carriers(frame), []
    farthest = max(map(abs, carriers.tolist()))
    early, late = _STRIDES[label]
    for count, detail, steps, cost in _binary_codes(label):
        if not frame.is_faint and detail > 3.5 * frame.bandwidth * frame.length:
            continue
        samples = frame.zoomed(max(256, 7 * detail / frame.length + 2 * farthest))
        chip = frame.length / detail
        best = _every_edge(samples, steps, carriers, early * chip, late * chip, frame.prior)
        if best[SCORE] > -np.inf:
            rough.append(_Rough(best[SCORE] - cost, best, steps, count, detail, cost))
    return _sharpest(frame, label, rough)


@functools.cache
def _binary_codes(label: str) -> list[tuple[int, float, Floats, float]]:
    """Each code's count, detail, steps and cost."""
    if label == "Barker":
        return [
            (count, count, _chip_steps(label, count, flipped), cost + _length_cost(label, count))
            for count in phases.BARKER_SIGNS
            for flipped, cost in ((False, 0.35), (True, _FLIPPED_COST))
        ]
    return [
        (
            count,
            count * (count - 1) * (1.4 if label == "T1" else 0.7),
            _segment_steps(label, count),
            choice_cost(count, pulses.PAPER_SEGMENT_COUNTS, phases.SEGMENT_COUNTS),
        )
        for count in phases.SEGMENT_COUNTS
    ]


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
    carriers = _tones(powers, len(samples) / len(powers) / 2, prior, 1 if frame.energy > 500 else 2)
    missed_center = frame.energy < 200 and abs(carriers).min() * frame.length > TONE_REACH - 1
    return np.append(carriers, 0.0) if missed_center else carriers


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
    work, partial = templates.workspace(samples)
    best = templates.candidate(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    trial = best.copy()
    is_periodic = prior.length_slack < 1
    early = late if is_periodic else early
    reach = (1.0 if is_periodic else 2.2) * prior.edge_slack
    starts, ends = int(reach / early + 0.5), 0 if is_periodic else int(reach / late + 0.5)
    for carrier in carriers:
        integrate(samples, carrier, work)
        for first in range(-starts, starts + 1):
            for last in range(-ends, ends + 1):
                start = prior.start + first * early
                end = prior.end + (first * early if is_periodic else last * late)
                if (first or last) and edge_cost(
                    prior, start, end
                ) > 3 + 2 * late / prior.edge_slack:
                    continue
                trial[START], trial[END], trial[CARRIER] = start, end, carrier
                templates.score(STEPS, samples, steps, trial, prior, work, partial, best[SCORE])
                if trial[SCORE] > best[SCORE]:
                    best[:] = trial
    _polish(samples, steps, best, late / 2, prior)
    return best
