"""Radar waveforms for the scenes: paper pulses, and waveforms that never stop."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.signal import max_len_seq

from ...chance import log_uniform, pick
from ...families.binary import BinaryCode
from ...families.costas import Costas
from ...families.lfm import Lfm
from ...families.triangular import Triangular
from ...families.waveform import Waveform
from .. import channel
from ..pulses import paper_pulse
from .scene import RATE, Emission

CARRIER_SPREAD = 0.002  # the oscillator's error, either way, widens the band where a centre may lie

_TWINS = {"Frank": "P1", "P4": "P3"}  # when repeated from an unknown start
_FEWEST_STEPS, _MOST_STEPS = 13, 256


def paper_waveform(label: str, rng: Generator) -> Emission:
    """A paper pulse, through the paper's channel."""
    pulse = paper_pulse(label, rng)
    samples = channel.paper_channel(pulse.samples(), rng)
    return Emission(label, samples, pulse.bandwidth + CARRIER_SPREAD)


def _span(rng: Generator, period: float, least: float) -> float:
    """A time-bandwidth product, for a band of 0.02 to 0.4 of the rate."""
    return log_uniform(rng, max(0.02 * period, least), 0.4 * period)


def _fmcw(label: str, rng: Generator, period: float) -> Waveform:
    return (Lfm if label == "LFM" else Triangular)(
        label, 1, _span(rng, period, 32) * pick(rng, (-1, 1))
    )


def _polyphase(label: str, rng: Generator, period: float) -> Waveform:
    return paper_pulse(label, rng)


def _m_sequence(label: str, rng: Generator, period: float) -> Waveform:
    return BinaryCode(label, 1, np.pi * max_len_seq(pick(rng, (5, 6, 7)))[0].astype(float))


def _costas(label: str, rng: Generator, period: float) -> Waveform:
    order = paper_pulse(label, rng).parameters["hops"]
    return Costas(label, 1, order, _span(rng, period, len(order) ** 2) / len(order))


def _stepped(label: str, rng: Generator, period: float) -> Waveform:
    span = _span(rng, period, _FEWEST_STEPS**2)
    # With under one cycle of the spacing in each step, a staircase is a sweep.
    steps = int(log_uniform(rng, _FEWEST_STEPS, min(math.sqrt(span), _MOST_STEPS)))
    return Costas(label, 1, list(range(steps))[:: pick(rng, (-1, 1))], span / steps)


_PERIODS: dict[str, Callable[[str, Generator, float], Waveform]] = {
    "LFM": _fmcw,
    "TriLFM": _fmcw,
    "Frank": _polyphase,
    "P4": _polyphase,
    "BPSK": _m_sequence,
    "Costas": _costas,
    "Stepped": _stepped,
}
CONTINUOUS_LABELS = tuple(_PERIODS)


def continuous_period(label: str, rng: Generator) -> tuple[Waveform, float]:
    """One period of a continuous-wave radar, and its length: no whole number of samples."""
    period = log_uniform(rng, 600, 20_000)
    return _PERIODS[label](label, rng, period), period


def continuous_waveform(label: str, rng: Generator, length: int) -> Emission:
    """Gapless periods of no whole number of samples, from anywhere in one, with phase noise."""
    shape, period = continuous_period(label, rng)
    samples = shape.synthesize((np.arange(length) / period + rng.random()) % 1)
    return Emission(
        label,
        channel.oscillator(samples, rng),
        shape.time_bandwidth / period + CARRIER_SPREAD,
        {"period": period / RATE},
        _TWINS.get(label),
    )
