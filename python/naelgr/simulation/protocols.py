"""The test signals behind every published figure. docs/measurements.md defines them."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..dsp import Samples, shift
from ..families.registry import PAPER_LABELS
from ..families.waveform import Waveform
from . import channel
from .pulses import paper_pulse


class Sent(NamedTuple):
    """A pulse as it was put into a stream. `center` is in cycles a sample."""

    label: str
    start: int
    end: int
    center: float


def cued_window(pulse: Waveform, rng: Generator, snr_db: float, center: float = 0.0) -> Samples:
    """One pulse through the paper's channel, with noise for up to a tenth of it on each side."""
    samples = shift(channel.paper_channel(pulse.samples(), rng), center)
    before, after = (rng.uniform(0, 0.1, 2) * len(samples)).astype(int)
    return channel.in_noise(samples, rng, snr_db, before, after)


def stream(rng: Generator, count: int, snr_db: float) -> tuple[Samples, list[Sent]]:
    """Unit noise, and after 200,000 samples `count` paper pulses with gaps of 8,000 to 24,000."""
    parts, sent, offset = [channel.noise(rng, 200_000)], [], 200_000
    amplitude = np.float32(10 ** (snr_db / 20))
    for index in range(count):
        pulse = paper_pulse(PAPER_LABELS[index % len(PAPER_LABELS)], rng)
        center = rng.uniform(-0.2, 0.2)
        part = channel.noise(rng, round(pulse.length) + int(rng.integers(8000, 24_001)))
        received = shift(channel.paper_channel(pulse.samples(), rng), center)
        part[: len(received)] += amplitude * received
        parts.append(part)
        sent.append(Sent(pulse.label, offset, offset + len(received), center))
        offset += len(part)
    return np.concatenate(parts), sent
