"""Scenes with a signal that is on from the first sample to the last. It is listed first."""

import numpy as np
from numpy.random import Generator

from ...chance import log_uniform, pick
from ...families.linear import random_symbols
from .. import channel
from . import traffic
from .radars import CARRIER_SPREAD, CONTINUOUS_LABELS, continuous_waveform, paper_waveform
from .scene import LEAD_IN, RATE, Emission, Scene, SceneBuilder, Signal, Train, anywhere, plain

RUN = 10_000_000  # samples

_PULSE_INTERVAL = 20_000
_PULSE_DB = 20


def _begun(waveform: Emission, rng: Generator, snr_db: float) -> tuple[SceneBuilder, Signal]:
    builder = SceneBuilder(rng)
    return builder, builder.add(waveform, 0, anywhere(waveform.bandwidth, rng), snr_db, True)


def _outside(signal: Signal, rng: Generator) -> float:
    """A centre within ±0.4 of the rate, clear of the signal's band."""
    while True:
        center = rng.uniform(-0.4, 0.4)
        if abs(center - signal.center) > signal.bandwidth / 2 + 0.05:
            return center


def always_on(rng: Generator, label: str, snr_db: float, length: int = RUN) -> Scene:
    """A continuous-wave radar."""
    return _begun(continuous_waveform(label, rng, length), rng, snr_db)[0].scene(length)


def beside(rng: Generator, count: int, is_radar: bool) -> Scene:
    """Plain pulses in and beside, by turns, a radar or an AM station at -10 to 10 dB."""
    length = LEAD_IN + count * _PULSE_INTERVAL
    if is_radar:
        waveform = continuous_waveform(pick(rng, CONTINUOUS_LABELS), rng, length)
    else:
        waveform = traffic.am(rng, length)
    builder, other = _begun(waveform, rng, rng.uniform(-10, 10))
    for index in range(count):
        start = LEAD_IN + (index + rng.uniform(0, 0.5)) * _PULSE_INTERVAL
        inside = other.center + rng.uniform(-0.5, 0.5) * other.bandwidth
        center = _outside(other, rng) if index % 2 else inside
        builder.add_pulse(plain(start, log_uniform(rng, 20, 400), center, _PULSE_DB))
    return builder.scene(length)


def faint_train(rng: Generator, label: str, snr_db: float, length: int = RUN) -> Scene:
    """One paper pulse, repeated on one carrier and on for a tenth of the time."""
    pulse = paper_waveform(label, rng)
    period = np.pad(pulse.samples, (0, 9 * len(pulse.samples)))
    samples = np.resize(np.roll(period, rng.integers(len(period))), length)
    train = Emission(label, channel.oscillator(samples, rng), pulse.bandwidth + CARRIER_SPREAD)
    builder, _ = _begun(train, rng, snr_db)
    return builder.scene(length, [Train(label, "fixed", len(period) / RATE)])


def qpsk_and_train(rng: Generator, length: int = RUN) -> Scene:
    """QPSK at 10 dB, and a train of plain pulses at another frequency."""
    samples_a_symbol = log_uniform(rng, 8, 32)
    symbols = random_symbols("QPSK", rng, int(length / samples_a_symbol))
    builder, qpsk = _begun(traffic.linear("QPSK", symbols, rng, samples_a_symbol), rng, 10)
    center, width = _outside(qpsk, rng), log_uniform(rng, 20, 400)
    interval = log_uniform(rng, 20_000, 50_000)
    for start in np.arange(rng.uniform(0.1, 1) * interval, length - interval, interval):
        builder.add_pulse(plain(start, width, center, _PULSE_DB, 0))
    return builder.scene(length)
