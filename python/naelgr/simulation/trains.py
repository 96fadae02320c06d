"""Interleaved pulse trains, for measuring the tracker."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..chance import pick
from ..dsp import Floats, Samples, shift
from ..families.registry import PAPER_LABELS
from ..families.waveform import Waveform
from . import channel
from .pulses import paper_pulse


class Radar(NamedTuple):
    """A radar. `intervals`, in samples, are taken in turn, each within `jitter` of itself."""

    pulse: Waveform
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
    radars: list[Radar],
    rng: Generator,
    length: int,
    snr_db: float,
    missing: float,
    strays: float,
) -> tuple[Samples, list[tuple[int, int, int]]]:
    """Unit noise with the trains in it, and each pulse's start, end and radar; -1 for a stray."""
    samples, sent = channel.noise(rng, length), []

    def add(pulse: Waveform, center: float, start: int, index: int) -> None:
        received = shift(channel.paper_channel(pulse.samples(), rng), center)
        samples[start : start + len(received)] += np.float32(10 ** (snr_db / 20)) * received
        sent.append((start, start + len(received), index))

    for index, radar in enumerate(radars):
        for start in radar.starts(rng, length):
            if rng.random() >= missing:
                add(radar.pulse, radar.center, round(start), index)
    for _ in range(round(strays * len(sent))):
        stray = paper_pulse(pick(rng, PAPER_LABELS), rng)
        add(stray, rng.uniform(-0.3, 0.3), int(rng.integers(length - 4000)), -1)
    return samples, sent
