"""The training distribution: windows of samples, each with one burst or none."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..chance import log_uniform, pick
from ..dsp import Samples, decibels, shift, unit_power
from ..pdw import UNKNOWN
from ..simulation import channel
from ..simulation.foreign import FOREIGN_KINDS, foreign_burst
from ..simulation.pulses import any_pulse, paper_pulse

_PAPER_SHARE = 0.45
_REPEATED_SHARE = 0.05


class Example(NamedTuple):
    """A window, and the burst's centre in cycles a sample if the receiver is told it."""

    window: Samples
    center: float | None


def draw_example(label: str, rng: Generator) -> Example:
    """A burst of the class from anywhere in the operating range, the paper's ranges favoured."""
    if label == UNKNOWN:
        if rng.random() < 0.12:
            empty = channel.noise(rng, round(log_uniform(rng, 64, 8000)))
            return Example(empty, pick(rng, (None, 0.0)))
        length = round(log_uniform(rng, 256, 20_000))
        bandwidth = log_uniform(rng, max(0.004, 30 / length), 0.85)
        burst = foreign_burst(pick(rng, FOREIGN_KINDS), rng, length, bandwidth)
        snr_db = _any_snr(rng, length, bandwidth, least_energy=400)
        return _received(channel.any_channel(burst, rng, bandwidth), bandwidth, snr_db, rng)

    if rng.random() < _PAPER_SHARE:
        pulse = paper_pulse(label, rng)
        snr_db = rng.uniform(-17, 2) if rng.random() < 0.85 else rng.uniform(2, 40)
        burst = channel.paper_channel(pulse.samples(), rng)
        return _received(burst, pulse.bandwidth, snr_db, rng)

    if rng.random() < _REPEATED_SHARE / (1 - _PAPER_SHARE):
        pulse = any_pulse(label, rng, longest=2000)
        periods = min(log_uniform(rng, 2, 20), max(2, 30_000 / pulse.length))
        burst = pulse.samples(periods, start=rng.random())
    else:
        pulse = any_pulse(label, rng, longest=100_000 if rng.random() < 0.03 else 12_000)
        burst = pulse.samples()
    if rng.random() < 0.08:  # a detector's late start or early end
        lost = (rng.uniform(0, 0.08, 2) * len(burst)).astype(int)
        burst = burst[lost[0] : len(burst) - lost[1]]
    snr_db = _any_snr(rng, len(burst), pulse.bandwidth, least_energy=50)
    return _received(channel.any_channel(burst, rng, pulse.bandwidth), pulse.bandwidth, snr_db, rng)


def _any_snr(rng: Generator, length: int, bandwidth: float, least_energy: float) -> float:
    """From the weakest burst of this size that can be detected, up to no noise at all."""
    weakest = max(-20, decibels(max(least_energy, 7 * np.sqrt(length * bandwidth)) / length))
    return weakest + (rng.uniform(0, 22) if rng.random() < 0.75 else rng.uniform(22, 80))


def _received(burst: Samples, bandwidth: float, snr_db: float, rng: Generator) -> Example:
    told = rng.random() < 0.35
    center = 0.0 if told else rng.uniform(-1, 1) * max(0, 0.47 - bandwidth / 2)
    burst = unit_power(channel.front_end(shift(burst, center), rng))
    margin = 0.1 if told else pick(rng, (0.0, 0.1, 0.1, 0.3))
    before, after = (rng.uniform(0, margin, 2) * len(burst)).astype(int)
    return Example(channel.in_noise(burst, rng, snr_db, before, after), 0.0 if told else None)
