"""The polyphase codes, which sample the phase of a sweep: Frank and P1 to P4."""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..chance import log_uniform, pick
from ..fitting import patterns
from ..fitting.codes import Code, LineSearch, Trial
from ..fitting.frame import Frame
from ..fitting.patterns import LinePatterns
from ..fitting.prior import choice_cost
from .chips import FLIPPED_COST, TEXTBOOK_COST, ChipCode
from .waveform import Fit

_SQUARES = tuple(m * m for m in range(4, 17))
_ANY_LENGTH = tuple(range(16, 257))
_SQUARE_COST = 0.5  # nats: any length will do for P3 and P4, but squares are common
_RESOLVES_ANY_LENGTH = 40.0  # a line's merit, below which only square code lengths are tried
_EDGES_COUNT_CHIPS = 0.8  # chips: edges that are less sure than this do not show how many


class _Kind(NamedTuple):
    lengths: tuple[int, ...]
    usual_lengths: tuple[int, ...] = (36, 49, 64)
    is_two_lines: bool = False  # its sweep starts at the carrier, and so aliases halfway
    direction: int = 0  # of its sweep, where the other one is another code


_KINDS = {
    "Frank": _Kind(_SQUARES, is_two_lines=True),
    "P1": _Kind(_SQUARES, direction=1),
    "P2": _Kind(_SQUARES[::2], (36, 64), direction=-1),
    "P3": _Kind(_ANY_LENGTH, is_two_lines=True),
    "P4": _Kind(_ANY_LENGTH),
}


class Polyphase(ChipCode):
    """Frank, P3 and P4 keep their labels when conjugated. P1 and P2 then nearly swap."""

    labels = tuple(_KINDS)
    twins = {"P1": ("P4",), "P2": ("P4",), "P4": ("P1", "P2"), "Frank": ("P3",), "P3": ("Frank",)}
    corrections = {"Frank": 2.0, "P2": 0.8, "P3": 2.2, "P4": 0.6}

    @classmethod
    def of(cls, label: str, count: int, length: float = 1, flipped: bool = False) -> "Polyphase":
        """The code of `count` chips, or its conjugate."""
        n, m = np.arange(count), math.isqrt(count)
        j, i = np.divmod(n, m)
        half_turns = {
            "Frank": 2 * i * j / m,
            "P1": -(m - 2 * j - 1) * n / m,
            "P2": -(2 * i + 1 - m) * (2 * j + 1 - m) / (2 * m),
            "P3": n * n / count,
            "P4": n * n / count - n,
        }
        return cls(label, length, (-np.pi if flipped else np.pi) * half_turns[label])

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "Polyphase":
        kind = _KINDS[label]
        count = pick(rng, kind.lengths)
        if kind.lengths == _ANY_LENGTH and rng.random() < 0.7:
            count = round(log_uniform(rng, _ANY_LENGTH[0], _ANY_LENGTH[-1]))
        flipped = not kind.direction and rng.random() < 0.4
        return cls.of(label, count, flipped=flipped).as_in_the_wild(rng, longest)

    @classmethod
    def draw_usual(cls, label: str, rng: Generator) -> "Polyphase":
        return cls.of(label, pick(rng, _KINDS[label].usual_lengths)).as_in_the_paper(rng, (5, 6, 7))

    @classmethod
    def fit(cls, label: str, frame: Frame, lines: LinePatterns) -> Fit | None:
        kind, search = _KINDS[label], LineSearch[Polyphase](frame)
        pattern = patterns.PARALLEL if kind.is_two_lines else patterns.CODED
        found = lines.best(pattern, 5 if frame.is_faint else 3)
        for merit, rate, frequency, partner in found.tolist():
            if rate * kind.direction < 0:
                continue
            chip_rate = abs(partner - frequency) if kind.is_two_lines else partner
            if kind.is_two_lines and (partner > frequency) == (rate > 0):
                frequency = partner  # of the line that starts the pulse
            for count, length, spread in _lengths(kind, frame, abs(rate), chip_rate, merit):
                # Where the line crosses the carrier, as a share of the pulse.
                crossing = {"Frank": 0.5 / math.sqrt(count), "P3": 0.5 / count}.get(label, 0.5)
                carrier = frequency + rate * (crossing - 0.5) * length
                code = _code(label, count, rate < 0 and not kind.direction)
                search.add(code, Trial(length, spread, rate, carrier))
        return Fit.of(search.best())


@functools.cache
def _code(label: str, count: int, flipped: bool) -> Code[Polyphase]:
    kind = _KINDS[label]
    cost = choice_cost(count, kind.usual_lengths, kind.lengths)
    if kind.lengths == _ANY_LENGTH and count in _SQUARES:
        cost = min(cost, choice_cost(count, kind.usual_lengths, _SQUARES) + _SQUARE_COST)
    cost += FLIPPED_COST if flipped else 0.0 if kind.direction else TEXTBOOK_COST
    return Polyphase.of(label, count, 1, flipped).to_search(cost)


def _lengths(
    kind: _Kind, frame: Frame, rate: float, chip_rate: float, merit: float
) -> list[tuple[int, float, int]]:
    """Code lengths to try, each with its duration and how many other durations on either side."""
    reach = min(5 * frame.prior.edge_slack, 3 * frame.prior.length_slack)
    trials = []
    for count in _SQUARES if kind.lengths == _ANY_LENGTH else kind.lengths:
        length = count / chip_rate if kind.is_two_lines else math.sqrt(count / rate)
        excess, allowed = length - frame.length, reach + 1.5 * length / count
        if excess >= allowed:
            break
        if excess > -allowed and abs(count - rate * length * length) < 8 + 0.04 * count:
            trials.append((count, length, 1))
    if kind.lengths == _ANY_LENGTH and merit > _RESOLVES_ANY_LENGTH:
        by_rate, by_edges = round(chip_rate**2 / rate), round(chip_rate * frame.length)
        counts = set(range(by_edges - 1, by_edges + 2))
        if frame.prior.edge_slack * chip_rate > _EDGES_COUNT_CHIPS:
            counts.update(range(by_rate - 2, by_rate + 3))
        for count in sorted(counts):
            plausible = abs(count / chip_rate - frame.length) < reach + 1 / chip_rate
            if plausible and count in _ANY_LENGTH and count not in _SQUARES:
                trials.append((count, count / chip_rate, 0))
    return trials
