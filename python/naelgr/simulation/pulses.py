"""Random radar pulses: the NAEL paper's Table V, and the whole operating range."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from ..dsp import Floats, Integers, Samples, phasor
from . import phases

SHORTEST = 64
WIDEST = 0.9


@dataclass(frozen=True)
class Pulse:
    """A waveform centred on 0 Hz. Rates in `parameters` are in cycles or chips a pulse."""

    label: str
    length: int
    phase: Callable[[Floats], Floats]
    time_bandwidth: float
    parameters: dict[str, Any] = field(default_factory=dict)

    @property
    def bandwidth(self) -> float:
        """In cycles a sample."""
        return self.time_bandwidth / self.length

    def stretched(self, factor: float) -> "Pulse":
        """The same waveform, sampled `factor` times as fast."""
        return replace(self, length=round(self.length * factor))

    def samples(self, periods: float = 1.0, start: float = 0.0) -> Samples:
        """Unit-power samples of `periods` gapless repeats, from `start` periods in."""
        n = np.arange(round(self.length * periods)) + 0.5 + round(start * self.length)
        return phasor(self.phase(n % self.length / self.length))


def coded(label: str, length: int, code: Floats) -> Pulse:
    """A pulse of rectangular chips."""
    count = len(code)
    parameters = {"code_length": count, "chip_rate": count}
    return Pulse(label, length, lambda u: phases.chips(u, code), count, parameters)


def hopped(length: int, order: Integers, spacing: float, restart: bool = False) -> Pulse:
    """A Costas pulse."""
    parameters = {"hops": order.tolist(), "hop_spacing": spacing}
    span = spacing * (len(order) - 1) + len(order)
    return Pulse(
        "Costas", length, lambda u: phases.hops(u, order, spacing, restart), span, parameters
    )


def stepped(label: str, length: int, segments: int) -> Pulse:
    """A T1 or T2 pulse."""
    span = segments * (segments - 1) * (2 if label == "T1" else 1) + segments
    parameters = {"segments": segments}
    return Pulse(
        label, length, lambda u: phases.stepped_polytime(u, label, segments), span, parameters
    )


def swept(label: str, length: int, sweep: float, course: Floats | None = None) -> Pulse:
    """An LFM, TriLFM, T3 or T4 pulse, or an NLFM pulse along `course`."""
    laws: dict[str, Callable[[Floats], Floats]] = {
        "LFM": lambda u: phases.lfm(u, sweep),
        "TriLFM": lambda u: phases.triangular_lfm(u, sweep),
        "NLFM": lambda u: phases.curved_sweep(u, sweep, np.asarray(course)),
        "T3": lambda u: phases.swept_polytime(u, label, sweep),
        "T4": lambda u: phases.swept_polytime(u, label, sweep),
    }
    span = abs(sweep) * (2 if label == "T3" else 1)
    return Pulse(label, length, laws[label], span, {"sweep": sweep})


def unmodulated(length: int) -> Pulse:
    """A CW pulse."""
    return Pulse("CW", length, np.zeros_like, 1)


def pick(rng: Generator, choices: Sequence[Any]) -> Any:
    """One of the choices, each as likely as the others."""
    return choices[rng.integers(len(choices))]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """A number whose logarithm is uniform between the limits."""
    return low * (high / low) ** rng.random()


PAPER_CODE_LENGTHS = dict.fromkeys(phases.CODE_LENGTHS, (36, 49, 64)) | {
    "Barker": (7, 11, 13),
    "P2": (36, 64),
}
PAPER_SEGMENT_COUNTS = (5, 6, 7)
PAPER_HOP_COUNTS = (4, 6)


def paper_pulse(label: str, rng: Generator) -> Pulse:
    """A pulse from Table V. CW, NLFM and TriLFM, which it lacks, take LFM's ranges."""
    if label in PAPER_CODE_LENGTHS:
        count = pick(rng, PAPER_CODE_LENGTHS[label])
        carrier_cycles = pick(rng, (20, 24, 28, 32) if label == "Barker" else (5, 6, 7))
        length = round(count * carrier_cycles / rng.uniform(1 / 8, 1 / 4))
        return coded(label, length, phases.chip_code(label, count))
    length = int(rng.integers(560, 3585))
    if label == "CW":
        return unmodulated(length)
    if label == "Costas":
        order = np.array(pick(rng, phases.costas_arrays(pick(rng, PAPER_HOP_COUNTS))))
        return hopped(length, order, length * rng.uniform(1 / 40, 3 / 40))
    if label in ("T1", "T2"):
        return stepped(label, length, pick(rng, PAPER_SEGMENT_COUNTS))
    if label in ("T3", "T4"):
        return swept(label, length, length * rng.uniform(1 / 20, 1 / 10))
    sweep = length * rng.uniform(1 / 20, 1 / 8)
    if label != "LFM":
        sweep = max(sweep, 32)
    return swept(label, length, sweep * pick(rng, (-1, 1)), _nlfm_course(label, rng))


def any_pulse(label: str, rng: Generator, longest: int = 16_384) -> Pulse:
    """A pulse from the whole operating range, in any of the conventions met in the wild."""
    shape = _any_shape(label, rng)
    narrowest = 0.5 if label in phases.CODE_LENGTHS or label in ("T1", "T2") else WIDEST
    shortest = max(SHORTEST, shape.time_bandwidth / narrowest)
    if label in ("LFM", "NLFM") and rng.random() < 0.3:  # real chirps fill most of the band
        longest = math.ceil(shortest * 1.7)
    length = math.ceil(log_uniform(rng, shortest, max(longest, 2 * shortest)))
    return replace(shape, length=length)


def _any_shape(label: str, rng: Generator) -> Pulse:
    if label == "CW":
        return unmodulated(1)
    if label in phases.CODE_LENGTHS:
        return coded(label, 1, _any_code(label, rng))
    if label == "Costas":
        count = pick(rng, phases.HOP_COUNTS)
        order = rng.permutation(count)
        while abs(np.diff(order)).max() == 1:  # a staircase is too like a sweep to have one label
            order = rng.permutation(count)
        cycles_a_hop = 1.0 if rng.random() < 0.25 else log_uniform(rng, 1, 50)
        return hopped(1, order, count * cycles_a_hop, restart=rng.random() < 0.4)
    if label in ("T1", "T2"):
        return _sometimes_held(stepped(label, 1, pick(rng, phases.SEGMENT_COUNTS)), rng)
    if label in ("T3", "T4"):
        return _sometimes_held(swept(label, 1, log_uniform(rng, 8, 1000)), rng)
    sweep = log_uniform(rng, 8 if label == "LFM" else 32, 4000) * pick(rng, (-1, 1))
    return swept(label, 1, sweep, _nlfm_course(label, rng))


def _any_code(label: str, rng: Generator) -> Floats:
    count = pick(rng, phases.CODE_LENGTHS[label])
    if label in ("P3", "P4") and rng.random() < 0.7:
        count = round(log_uniform(rng, 16, 256))
    code = phases.chip_code(label, count)
    if label == "Barker" and rng.random() < 0.5:
        code = code[::-1]
    if label in ("Frank", "P3", "P4") and rng.random() < 0.4:
        code = -code
    if rng.random() < 0.25:  # each chip restarts a carrier that it holds no whole number of
        code = code + 2 * np.pi * rng.uniform(-0.22, 0.22) * np.arange(count)
    return code


def _sometimes_held(pulse: Pulse, rng: Generator) -> Pulse:
    if rng.random() < 0.8:
        return pulse
    steps = math.ceil(pulse.time_bandwidth * rng.uniform(1.5, 5))
    return replace(pulse, phase=lambda u: pulse.phase(np.floor(u * steps) / steps))


def _nlfm_course(label: str, rng: Generator) -> Floats | None:
    if label != "NLFM":
        return None
    v = np.linspace(-1, 1, 257)
    family = rng.integers(6)
    if family == 0:
        return np.tan(rng.uniform(0.9, 1.45) * v)
    if family == 1:  # stationary phase: the spectrum is a cosine on a pedestal, such as Hamming
        return np.interp(v, v + rng.uniform(0.4, 0.95) * np.sin(np.pi * v) / np.pi, v)
    if family == 2:
        return v + log_uniform(rng, 0.6, 8) * v ** pick(rng, (3, 5))
    if family == 3:
        return v - rng.uniform(0.4, 1) * np.sin(np.pi * v * pick(rng, (1, 1, -1))) / np.pi
    v = v * pick(rng, (-1, 1))
    if family == 4:
        return (v + 1) ** rng.uniform(1.6, 3)
    return 1 / (v + rng.uniform(1.3, 3))  # hyperbolic
