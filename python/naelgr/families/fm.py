"""Frequency modulation by a programme."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..chance import log_uniform
from ..dsp import Floats, Samples, mean, phasor
from ..symbols.audio import find_audio, random_audio
from ..symbols.coding import FLOOR
from ..symbols.excerpt import STEADY_ENVELOPE, Excerpt
from ..symbols.shaping import at_frequency
from ..units import HERTZ
from .waveform import KeyedFit, KeyedWaveform

_BARE_CARRIER = 0.75  # of the power in one line: phase noise spreads as much as the rest
_PROGRAMME = 2.1  # the least kurtosis: sweeps have 1.8, and evenly used tones less
_FEWEST_CELLS = 100  # in fewer, a phase code looks as random as a programme
_IMAGES = 0.08  # clarity a sample that an interpolated programme keeps; keying gives more
_RIPPLE = 0.01  # variance of the envelope that filters may add to the noise's


@dataclass(frozen=True, eq=False)
class Fm(KeyedWaveform):
    """The `audio` peaks at 1, and has `cycles` of bandwidth a pulse on each side."""

    audio: Floats
    deviation: float
    cycles: float

    labels = rivals_radar = ("FM",)
    units = {"deviation": HERTZ}

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "Fm":
        length, bandwidth = max(longest, 4000), log_uniform(rng, 0.03, 0.08)
        cycles = length * bandwidth / 2
        return cls(
            label, length, random_audio(rng, length, bandwidth), rng.uniform(1, 5) * cycles, cycles
        )

    @classmethod
    def explain(cls, excerpt: Excerpt) -> KeyedFit | None:
        """Anything of steady envelope would fit, so its frequency must be like a programme."""
        if excerpt.kurtosis > STEADY_ENVELOPE or excerpt.line[1] > _BARE_CARRIER:
            return None
        if len(excerpt) < _FEWEST_CELLS:
            return None
        noise = float(excerpt.envelope.var())
        if noise > excerpt.noise + _RIPPLE:
            return None
        audio = find_audio(excerpt.frequency, noise + FLOOR / 100, is_rate=True)
        if not (audio and (audio.is_tone or audio.kurtosis > _PROGRAMME) and audio.swings_often):
            return None
        if audio.is_keyed(excerpt.frequency_clocks, _IMAGES):
            return None
        peak, count = float(abs(audio.values).max()), len(excerpt)
        rates = peak * count / (2 * np.pi), audio.bandwidth * count
        waveform = cls("FM", count * excerpt.step, audio.values / peak, *rates)
        carrier = mean(excerpt.frequency) / (2 * np.pi)
        return KeyedFit.of(waveform, excerpt, excerpt.free_phase_cost, carrier)

    @property
    def time_bandwidth(self) -> float:
        return 2 * (self.deviation + self.cycles)  # Carson's rule

    def synthesize(self, u: Floats) -> Samples:
        turns = np.cumsum(self.audio, dtype=float) * self.deviation / len(self.audio)
        return phasor(2 * np.pi * np.interp(u * len(turns) - 0.5, np.arange(len(turns)), turns))


def fm(audio: Floats, rms_deviation: float) -> Samples:
    """A carrier whose frequency follows the audio."""
    return at_frequency(audio / audio.std() * rms_deviation)
