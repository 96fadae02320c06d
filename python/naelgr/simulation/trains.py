"""Interleaved pulse trains, for measuring the tracker."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..dsp import Floats, Samples, shift
from ..labels import PAPER_LABELS
from . import channel
from .pulses import Pulse, paper_pulse, pick


class Emitter(NamedTuple):
    """A radar. `intervals`, in samples, are taken in turn, each within `jitter` of itself."""

    pulse: Pulse
    center: float
    intervals: tuple[float, ...]
    jitter: float = 0.0

    def starts(self, rng: Generator, length: int) -> Floats:
        """When its pulses leave."""
        gaps = np.resize(self.intervals, int(1.5 * length / min(self.intervals)))
        times = np.cumsum(gaps * (1 + self.jitter * rng.uniform(-1, 1, len(gaps))))
        times -= rng.uniform(0, 0.9) * self.intervals[0]
        return times[times < length - 4000]


def interleaved(
    emitters: list[Emitter],
    rng: Generator,
    length: int,
    snr_db: float,
    missing: float,
    strays: float,
) -> tuple[Samples, list[tuple[int, int, int]]]:
    """Unit noise with the trains in it, and each pulse's start, end and emitter; -1 for a stray."""
    samples, sent = channel.noise(rng, length), []

    def add(pulse: Pulse, center: float, start: int, index: int) -> None:
        received = shift(channel.paper_channel(pulse.samples(), rng), center)
        samples[start : start + pulse.length] += np.float32(10 ** (snr_db / 20)) * received
        sent.append((start, start + pulse.length, index))

    for index, emitter in enumerate(emitters):
        for start in emitter.starts(rng, length):
            if rng.random() >= missing:
                add(emitter.pulse, emitter.center, round(start), index)
    for _ in range(round(strays * len(sent))):
        stray = paper_pulse(pick(rng, PAPER_LABELS), rng)
        add(stray, rng.uniform(-0.3, 0.3), int(rng.integers(length - 4000)), -1)
    return samples, sent
