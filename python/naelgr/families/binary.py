"""Binary phase codes other than Barker's, such as m-sequences."""

from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.signal import max_len_seq

from ..chance import pick
from ..fitting.frame import Frame
from ..fitting.patterns import LinePatterns
from ..fitting.signs import fit_signs
from .chips import ChipCode
from .waveform import Fit, paper_length

_LEAST_MERIT = 2.0  # merit factor: about 1 for random signs, and 3 for an m-sequence


class BinaryCode(ChipCode):
    """Any chips of two opposite phases. It shares its label with the keyed signal."""

    labels = ("BPSK",)
    is_rare = True

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "BinaryCode":
        return cls.draw_usual(label, rng).at_any_length(rng, longest, 0.25)

    @classmethod
    def draw_usual(cls, label: str, rng: Generator) -> "BinaryCode":
        chips = max_len_seq(pick(rng, (5, 6, 7)))[0]
        return cls(label, paper_length(rng), np.pi * chips.astype(float))

    @classmethod
    def fit(cls, label: str, frame: Frame, lines: LinePatterns) -> Fit | None:
        found = fit_signs(frame)
        if found is None:
            return None
        signs, match = found
        sidelobes = np.correlate(signs, signs, "full")[len(signs) :]
        is_data = (
            len(signs) ** 2 < _LEAST_MERIT * 2 * (sidelobes**2).sum() and not frame.is_periodic
        )
        return None if is_data else Fit(cls(label, match.length, np.pi * (signs < 0)), match)

    @property
    def parameters(self) -> dict[str, Any]:
        """A demodulator takes its chips for symbols."""
        signs = np.where(self.code == self.code[0], 1, -1).tolist()
        return super().parameters | {"symbol_rate": self.chip_rate / self.length, "code": signs}
