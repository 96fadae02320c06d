"""Pulse trains in noise, for trying the module without a radio."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from ..dsp import Samples, shift
from ..errors import InputError, in_range, one_of
from ..families.registry import registry
from . import channel
from .field.radars import CONTINUOUS_LABELS, continuous_period
from .field.scene import anywhere
from .protocols import Sent
from .pulses import paper_pulse


class Parade:
    """One emitter for each modulation, each with its own waveform and frequency, taking turns."""

    def __init__(
        self,
        modulations: Sequence[str],
        snr_db: float = 0.0,
        noise_db: float = -40.0,
        spacing: int = 16_000,
        seed: int = 0,
    ) -> None:
        self._labels = _names("a modulation", modulations, (*registry().radar, *registry().rare))
        if not self._labels:
            raise InputError("modulations must name at least one waveform")
        self._seed = int(in_range("seed", seed, 0))
        self.set_snr_db(snr_db)
        self.set_noise_db(noise_db)
        self.set_spacing(spacing)

    @property
    def noise_db(self) -> float:
        """The noise power in dBFS."""
        return self._noise_db

    def set_snr_db(self, snr_db: float) -> None:
        """Set the pulses' power over the noise in the whole band."""
        self._snr_db = in_range("snr_db", snr_db, -40, 100)

    def set_noise_db(self, noise_db: float) -> None:
        """Set the noise power in dBFS."""
        self._noise_db = in_range("noise_db", noise_db, -150, 20)

    def set_spacing(self, spacing: int) -> None:
        """Set the samples from one pulse's start to the next one's."""
        self._spacing = int(in_range("spacing", spacing, 4000, 10_000_000))

    def slots(self) -> Iterator[tuple[Samples, Sent]]:
        """Endless stretches of noise, each with the next pulse and its place in the stretch."""
        rng = np.random.default_rng(self._seed)
        emitters = []
        for label in self._labels:
            pulse = paper_pulse(label, rng)
            center = rng.uniform(-0.2, 0.2)
            emitters.append(
                (label, center, shift(channel.paper_channel(pulse.samples(), rng), center))
            )
        for label, center, samples in itertools.cycle(emitters):
            slot = channel.noise(rng, self._spacing, 10 ** (self._noise_db / 10))
            start = (len(slot) - 3600) // 2
            gain = 10 ** ((self._noise_db + self._snr_db) / 20) * np.exp(2j * np.pi * rng.random())
            slot[start : start + len(samples)] += np.complex64(gain) * samples
            yield slot, Sent(label, start, start + len(samples), center)


class ContinuousRadar:
    """One that is on from the first sample, with a waveform, a period and a frequency by chance."""

    def __init__(self, label: str, rng: Generator) -> None:
        self.label, (self._shape, self.period) = label, continuous_period(label, rng)
        self.center = anywhere(self._shape.time_bandwidth / self.period, rng)

    def samples(self, first: int, count: int) -> Samples:
        """At unit power."""
        turns = (first + np.arange(count)) / self.period % 1
        phase = 2 * np.pi * (self.center * first % 1)
        return shift(self._shape.synthesize(turns), self.center, phase)


def continuous_radars(labels: Sequence[str], seed: int) -> list[ContinuousRadar]:
    """One for each label."""
    rng = np.random.default_rng([seed, 1])
    names = _names("a continuous modulation", labels, CONTINUOUS_LABELS)
    return [ContinuousRadar(label, rng) for label in names]


def _names(what: str, given: Sequence[str], known: tuple[str, ...]) -> list[str]:
    names = given.replace(",", " ").split() if isinstance(given, str) else given
    return [one_of(what, name, known) for name in names]
