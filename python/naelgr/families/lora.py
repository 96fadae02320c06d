"""LoRa: chirps that carry data in their cyclic shifts."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..chance import pick
from ..dsp import Floats, Integers, Samples, phasor
from ..symbols.chirps import find_chirps
from ..symbols.coding import WHITE_COST
from ..symbols.excerpt import Excerpt
from ..symbols.shaping import at_frequency
from ..units import COUNT, HERTZ
from .waveform import KeyedFit, KeyedWaveform

_PREAMBLE = (0,) * 8 + (8, 16)  # plain chirps, then the sync word
_DOWN_CHIRPS = 2.25


@dataclass(frozen=True, eq=False)
class Lora(KeyedWaveform):
    """A chirp for each of the `shifts`, which are shares of the sweep. It rises if `sign` is 1."""

    shifts: Floats
    spreading_factor: int
    sign: float

    labels = rivals_radar = ("LoRa",)
    units = {"spreading_factor": COUNT, "sweep": HERTZ}
    is_demodulated = False

    @classmethod
    def draw(cls, label: str, rng: Generator, longest: int) -> "Lora":
        factor = pick(rng, [f for f in range(7, 13) if f == 7 or 64 * 2**f < longest])
        symbols = np.r_[_PREAMBLE, rng.integers(2**factor, size=rng.integers(8, 33))]
        burst = cls(label, 1, symbols / 2**factor, factor, pick(rng, (1, -1)))
        return burst.at_any_length(rng, longest, widest=0.5)

    @classmethod
    def explain(cls, excerpt: Excerpt) -> KeyedFit | None:
        """The waveform starts with the burst. Its symbols are not timed."""
        found = find_chirps(excerpt)
        if found is None:
            return None
        length = len(found.shifts) * 2**found.factor / abs(found.sweep)
        waveform = cls("LoRa", length, found.shifts, found.factor, np.sign(found.sweep))
        cost = len(excerpt) * (WHITE_COST - found.gain)
        return KeyedFit.of(waveform, excerpt, cost, 0.0, -excerpt.start / excerpt.step)

    @property
    def sweep(self) -> float:
        """Signed, in cycles a pulse."""
        return float(self.sign) * self.time_bandwidth

    @property
    def time_bandwidth(self) -> float:
        return len(self.shifts) * 2**self.spreading_factor

    def synthesize(self, u: Floats) -> Samples:
        symbol, time = np.divmod(u * len(self.shifts), 1)
        shift = self.shifts.take(symbol.astype(np.intp), mode="clip")
        turns = ((time + shift) % 1 - 0.5) ** 2 - (shift - 0.5) ** 2
        return phasor(self.sign * np.pi * 2**self.spreading_factor * turns)


def lora(payload: Integers, spreading_factor: int, bandwidth: float) -> Samples:
    """A LoRa frame: preamble, sync word, down-chirps, and a shifted chirp for each symbol."""
    chips = 2**spreading_factor
    shifts = np.concatenate([_PREAMBLE, payload]) / chips
    symbol_length = chips / bandwidth
    time = np.arange(int((len(shifts) + _DOWN_CHIRPS) * symbol_length)) / symbol_length
    in_payload = time >= len(_PREAMBLE) + _DOWN_CHIRPS
    falling = (time >= len(_PREAMBLE)) & ~in_payload
    time -= _DOWN_CHIRPS * in_payload
    rising = (time + shifts.take(time.astype(np.intp), mode="clip")) % 1 - 0.5
    return at_frequency(bandwidth * np.where(falling, 0.5 - time % 1, rising))
