"""What every signal that stays on has. Frequencies are in cycles a sample."""

from abc import ABC, abstractmethod
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..dsp import Floats, Samples

BANDS = 64  # equal ones from -1/2 upward, as the detector's noise floor has


class Kind(IntEnum):
    """What a portrait shows. All but an excerpt are one period, the mean of many."""

    EXCERPT = 0
    PERIOD = 1  # that is on all through
    PULSE = 2
    PASSES = 3  # of a sweep that is wider than the band


class Portrait(NamedTuple):
    """The samples that a signal is named by, once for all its pieces."""

    samples: Samples
    noise: float  # density, as power a sample
    step: float  # input samples to each of these
    kind: Kind


class Steady(ABC):
    """A signal that is followed piece by piece."""

    center: float
    width: float
    power: float
    noise: float  # density in its band, as power a sample
    portrait: Portrait | None  # nothing if it is only noise, which is not reported
    shortest_piece = 0  # samples
    edge_doubt = 64  # samples by which its start and its end may be out
    is_subtracted = True  # or a part of it
    is_lost = False  # it is no longer what it was, though its band is not empty
    has_begun = False  # to be reported

    @abstractmethod
    def follow(self, samples: Samples, offset: int) -> tuple[int, int]:
        """The span of the samples in which it is on. It is taken out of them, if it can be."""

    def tidy(self, residual: Samples) -> None:  # noqa: B027
        """Take out what its subtraction has left, once all signals have been subtracted."""

    @abstractmethod
    def learn(self, residual: Samples) -> None:
        """Improve on what is known of it, from what all signals have left of those samples."""

    @property
    @abstractmethod
    def remains(self) -> Floats:
        """The most that is left of it in each band, as a density."""

    @property
    def power_when_on(self) -> float:
        """`power` is the mean over any gaps."""
        return self.power

    @property
    def floor(self) -> float:
        """The receiver's own noise, as power a sample."""
        return self.noise

    def overlaps(self, center: float, width: float) -> bool:
        """Whether it shares any frequency with that band."""
        return abs((self.center - center + 0.5) % 1 - 0.5) < (self.width + width) / 2

    def accounts_for(self, center: float, width: float, power: float) -> bool:
        """Whether so much power in that band may be its own."""
        return self.overlaps(center, width)

    @property
    def distances(self) -> Floats:
        """Of each band from its centre."""
        return abs((np.arange(BANDS) / BANDS - self.center) % 1 - 0.5)
