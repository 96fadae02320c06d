"""Amplitude modulation: a carrier with both sidebands of a programme."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ..chance import log_uniform
from ..dsp import Floats, Samples, unit_power
from ..pdw import UNKNOWN
from ..symbols.audio import find_audio, low_passed, random_audio
from ..symbols.coding import FLOOR
from ..symbols.excerpt import Excerpt, moving_mean
from ..symbols.levels import find_clocks
from ..units import NO_UNIT
from .waveform import KeyedFit, KeyedWaveform, nearest

_CARRIER = 0.2  # of the power, that stays in one line even if the carrier drifts
_TRACKED = 16  # the carrier's phase is the mean over this part of the burst, on each side
_IN_PHASE = 1.05  # times as far as the carrier wanders in quadrature
_IN_THE_ENVELOPE = 0.5  # of the variance in phase: about a sideband of FM, none is
_SHALLOWEST = 0.03  # rms depth: any amplifier ripples by less
_DEEPEST = 0.45  # rms depth: only a tone, or keying, goes deeper without losing the carrier


@dataclass(frozen=True, eq=False)
class Am(KeyedWaveform):
    """The `audio` peaks at 1, and has `cycles` of bandwidth a pulse on each side."""

    audio: Floats
    depth: float
    cycles: float

    labels = rivals_radar = ("AM",)
    units = {"depth": NO_UNIT}
    most_in_a_line = math.inf

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "Am":
        length, bandwidth = max(longest, 4000), log_uniform(rng, 0.05, 0.3)
        audio = random_audio(rng, length, bandwidth)
        return cls(label, length, audio, rng.uniform(0.5, 1), length * bandwidth / 2)

    @classmethod
    def explain(cls, excerpt: Excerpt) -> KeyedFit | None:
        """Its sidebands mirror each other, so that all of the programme is in phase."""
        if excerpt.line[1] < _CARRIER:
            return None
        cells, reach = excerpt.at_the_line(), len(excerpt) // _TRACKED + 4
        carrier = moving_mean(cells.real.copy(), reach) + 1j * moving_mean(cells.imag.copy(), reach)
        level = abs(carrier) + np.float32(FLOOR)
        sidebands = ((cells - carrier) * carrier.conj() / level).astype(np.complex64)
        in_phase, quadrature = sidebands.real.copy(), sidebands.imag.copy()
        # Medians, since a plain pulse's edges are in phase too.
        if np.median(abs(in_phase)) < _IN_PHASE * np.median(abs(quadrature)):
            return None
        if excerpt.envelope.var() < _IN_THE_ENVELOPE * in_phase.var():
            return None
        audio = find_audio(in_phase, float(quadrature.var()) + FLOOR / 100)
        if audio is None:
            return None
        depths = audio.values / level.mean()
        if depths.std() < _SHALLOWEST or not audio.swings_often:
            return None
        # In the programme's band, two variances where a Gaussian signal has one.
        ratio = audio.values.var() / (low_passed(quadrature, audio.bandwidth).var() + FLOOR / 100)
        gain = math.log((1 + ratio) / (2 * math.sqrt(ratio))) * 2 * audio.bandwidth * len(excerpt)
        gain -= math.log(len(excerpt))
        peak, count = float(abs(depths).max()), len(excerpt)
        depth = round(min(peak, 1.0), 2)
        waveform = cls("AM", count * excerpt.step, depths / peak, depth, audio.bandwidth * count)
        is_too_deep = depths.std() > _DEEPEST and not audio.is_tone
        if is_too_deep or audio.is_keyed(find_clocks(abs(excerpt.fine))):  # but no bare carrier
            waveform, gain = replace(waveform, label=UNKNOWN), 0.0
        return KeyedFit.of(waveform, excerpt, excerpt.gaussian_cost - gain, excerpt.line[0])

    @property
    def time_bandwidth(self) -> float:
        return 2 * self.cycles

    def synthesize(self, u: Floats) -> Samples:
        return unit_power(nearest(am(self.audio, self.depth), u))


def am(audio: Floats, depth: float) -> Samples:
    """A carrier with both sidebands."""
    return (1 + depth * audio).astype(np.complex64)
