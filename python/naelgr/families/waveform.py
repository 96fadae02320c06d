"""What a family is: a class, whose instances are its waveforms."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator

from ..chance import log_uniform
from ..dsp import Floats, Samples, phasor
from ..fitting.frame import Frame, Match
from ..fitting.patterns import LinePatterns
from ..symbols.excerpt import Excerpt, excerpt_of
from ..units import Unit

SHORTEST = 64  # samples in a pulse that is drawn
WIDEST = 0.9  # of the band
PAPER_LENGTHS = 560, 3584  # samples

Same = TypeVar("Same", bound="Waveform")


@dataclass(frozen=True, eq=False)
class Waveform(ABC):
    """A waveform centred on 0 Hz, `length` samples long.

    Its rates are in cycles or chips a pulse, so that it can be sampled at any rate.
    """

    label: str
    length: float

    labels: ClassVar[tuple[str, ...]] = ()
    units: ClassVar[Mapping[str, Unit]] = {}  # the attributes that a record reports
    adjustable: ClassVar[tuple[str, ...]] = ()  # the attributes that `replica` may refine
    has_steps: ClassVar[bool] = False  # whether it jumps, so that its timing matters sharply

    @classmethod
    @abstractmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "Waveform":
        """One from the whole operating range, in any of the conventions met in the wild."""

    @classmethod
    def draw_usual(cls, label: str, rng: Generator) -> "Waveform":
        """One from the ranges of the papers."""
        return cls.draw(label, rng, PAPER_LENGTHS[1])

    @abstractmethod
    def synthesize(self, u: Floats) -> Samples:
        """Its values at times `u`, which run from 0 to 1 over the pulse."""

    @property
    @abstractmethod
    def time_bandwidth(self) -> float:
        """Its bandwidth in cycles a pulse."""

    @property
    def parts(self) -> int:
        """How many equal parts of it may each arrive with a phase and a level of their own."""
        return 1

    @property
    def bandwidth(self) -> float:
        """In cycles a sample."""
        return self.time_bandwidth / self.length

    @property
    def parameters(self) -> dict[str, Any]:
        """What a record reports of it, in samples and cycles a sample."""
        rate = 1 / self.length
        return {name: unit.scaled(getattr(self, name), rate) for name, unit in self.units.items()}

    def samples(self, periods: float = 1.0, start: float = 0.0) -> Samples:
        """Unit-power samples of `periods` gapless repeats, from `start` periods in."""
        n = np.arange(round(self.length * periods)) + 0.5 + round(start * self.length)
        return self.synthesize(n % self.length / self.length)

    def stretched(self: Same, factor: float) -> Same:
        """The same waveform, sampled `factor` times as fast."""
        return replace(self, length=round(self.length * factor))

    def shortest(self, widest: float = WIDEST) -> float:
        """The fewest samples in which it takes no more than that share of the band."""
        return max(SHORTEST, self.time_bandwidth / widest)

    def at_any_length(self: Same, rng: Generator, longest: int, widest: float = WIDEST) -> Same:
        """The same waveform, with a random number of samples."""
        shortest = self.shortest(widest)
        length = log_uniform(rng, shortest, max(longest, 2 * shortest))
        return replace(self, length=math.ceil(length))


class Fit(NamedTuple):
    """The best waveform of one label, and where it lies."""

    waveform: Waveform
    match: Match

    @classmethod
    def of(cls, found: tuple[Waveform, Match] | None) -> "Fit | None":
        """What a search among waveforms of no particular length found, if anything."""
        if found is None:
            return None
        waveform, match = found
        return cls(replace(waveform, length=match.length), match)


class RadarWaveform(Waveform):
    """A pulse that the radar stage names, by fitting it coherently."""

    # Labels so alike that the energy left unexplained by one does not point to the other.
    twins: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    # Nats that each label's Occam factor is out by. `naelgr calibrate` fits them.
    corrections: ClassVar[Mapping[str, float]] = {}
    is_costly: ClassVar[bool] = False  # to fit, so that the networks must make a case for it
    is_rare: ClassVar[bool] = False  # fitted only where the others leave room, and not trained on
    steepest: ClassVar[float] = 1.0  # of its lines, in bandwidths a pulse
    # How much more what it leaves unexplained counts, if its freedom absorbs a channel's bends.
    freedom: ClassVar[float] = 0.0
    fewest_samples: ClassVar[int] = 40  # among fewer, some code or other matches anything

    @classmethod
    @abstractmethod
    def fit(cls, label: str, frame: Frame, lines: LinePatterns) -> Fit | None:
        """The waveform with this label that best explains the frame, if any does."""

    @abstractmethod
    def phase(self, u: Floats) -> Floats:
        """In radians."""

    def synthesize(self, u: Floats) -> Samples:
        return phasor(self.phase(u))


class KeyedFit(NamedTuple):
    """A keyed burst's best waveform, and the evidence for each label of its family.

    `unknown` may be among them, for the family's relatives that have no label.
    """

    fit: Fit
    evidence: dict[str, float]
    symbols: Samples | None = None  # as received, where they are a constellation's

    @classmethod
    def of(
        cls, waveform: Waveform, excerpt: Excerpt, cost: float, carrier: float, first: float = 0.0
    ) -> "KeyedFit":
        """From the excerpt's code length. `carrier` and `first` are counted in its cells."""
        evidence, energy = excerpt.evidence(cost), len(excerpt) * max(1 / excerpt.noise - 1, 0)
        center = excerpt.center + carrier / excerpt.step
        match = Match(
            energy, evidence, excerpt.start + first * excerpt.step + 0.5, waveform.length, center
        )
        return cls(Fit(waveform, match), {waveform.label: evidence})


class KeyedWaveform(Waveform):
    """A burst that carries data or a programme, which the communications stage names.

    Every family's evidence is for the same `Excerpt`, so they can be compared.
    """

    # The labels that may overrule a radar's. PSK may not, since a phase code is PSK too.
    rivals_radar: ClassVar[tuple[str, ...]] = ()
    most_in_a_line: ClassVar[float] = 0.9  # of its power; so a plain pulse need not try it
    is_demodulated: ClassVar[bool] = True  # by its fit, which can then be laid over the samples

    @classmethod
    def fit(cls, samples: Samples, noise_density: float | None) -> KeyedFit | None:
        """Nothing unless the samples are of this family."""
        excerpt = excerpt_of(samples, noise_density)
        return cls.explain(excerpt) if excerpt else None

    @classmethod
    @abstractmethod
    def explain(cls, excerpt: Excerpt) -> KeyedFit | None:
        """As `fit`, for an excerpt that the families share. Cheap screens come first."""

    @classmethod
    def prepare(cls) -> None:
        """Work out ahead of time whatever a first fit would have to."""


def nearest(samples: Samples, u: Floats) -> Samples:
    """A modulator's samples at times `u`, which run from 0 to 1 over them."""
    return samples.take((u * len(samples)).astype(np.intp), mode="clip")


def paper_length(rng: Generator) -> int:
    """Samples in a pulse of the NAEL paper that has no chips."""
    return int(rng.integers(PAPER_LENGTHS[0], PAPER_LENGTHS[1] + 1))
