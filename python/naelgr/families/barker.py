"""Barker codes."""

import functools

import numpy as np
from numpy.random import Generator

from ..chance import pick
from ..fitting.codes import Code, Strides, fit_binary
from ..fitting.frame import Frame
from ..fitting.patterns import LinePatterns
from ..fitting.prior import choice_cost
from .chips import FLIPPED_COST, TEXTBOOK_COST, ChipCode
from .waveform import Fit

_SIGNS = {5: "+++-+", 7: "+++--+-", 11: "+++---+--+-", 13: "+++++--++-+-+"}
_LENGTHS, _USUAL_LENGTHS = tuple(_SIGNS), (7, 11, 13)


class Barker(ChipCode):
    """The binary codes whose sidelobes are all of one chip, forward or reversed."""

    labels = ("Barker",)
    corrections = {"Barker": -0.6}

    @classmethod
    def of(cls, count: int, length: float = 1, flipped: bool = False) -> "Barker":
        """The code of `count` chips."""
        signs = _SIGNS[count][::-1] if flipped else _SIGNS[count]
        return cls("Barker", length, np.array([np.pi * (sign == "-") for sign in signs]))

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "Barker":
        return cls.of(pick(rng, _LENGTHS), flipped=rng.random() < 0.5).as_in_the_wild(rng, longest)

    @classmethod
    def draw_usual(cls, label: str, rng: Generator) -> "Barker":
        return cls.of(pick(rng, _USUAL_LENGTHS)).as_in_the_paper(rng, (20, 24, 28, 32))

    @classmethod
    def fit(cls, label: str, frame: Frame, lines: LinePatterns) -> Fit | None:
        return Fit.of(fit_binary(frame, _codes(), Strides(start=0.5, end=0.5)))


@functools.cache
def _codes() -> list[Code[Barker]]:
    return [
        Barker.of(count, 1, flipped).to_search(cost + choice_cost(count, _USUAL_LENGTHS, _LENGTHS))
        for count in _LENGTHS
        for flipped, cost in ((False, TEXTBOOK_COST), (True, FLIPPED_COST))
    ]
