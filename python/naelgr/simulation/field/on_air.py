"""Scenes of everyday transmissions, echoes, packets, and signals that have no label."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from ...chance import log_uniform
from ...dsp import Floats, Samples, decibels, phasor, unit_power
from ...fourier import fast_size, filtered
from . import traffic
from .crowded import after_a_gap
from .radars import paper_waveform
from .scene import Emission, Scene, SceneBuilder, anywhere, window

PACKET_LABELS = ("BPSK", "QPSK", "8PSK", "16QAM")


def _one_by_one(rng: Generator, waveforms: Iterable[Emission], own_band_db: float) -> Scene:
    """With as much silence as traffic, so that the traffic is not the noise floor."""
    builder = SceneBuilder(rng)
    for waveform in waveforms:
        start = after_a_gap(builder, rng) + len(waveform.samples)
        snr_db = own_band_db + decibels(waveform.bandwidth)
        builder.add(waveform, start, anywhere(waveform.bandwidth, rng), snr_db)
    return builder.scene()


def _with_echoes(samples: Samples, rng: Generator, amplitudes: Floats, delays: Floats) -> Samples:
    longer = np.pad(samples, (0, int(delays.max())))
    frequency = np.fft.fftfreq(fast_size(len(longer) + 32), 1.0)
    turns = rng.random((len(delays), 1)) - np.outer(delays, frequency)
    echoed = filtered(longer, 1 + amplitudes @ phasor(2 * np.pi * turns))
    return echoed / np.float32(np.linalg.norm(echoed) / np.sqrt(len(samples)))


def everyday(rng: Generator, count: int, label: str) -> Scene:
    """Transmissions of one kind, at 15 dB in their own band."""
    return _one_by_one(rng, (traffic.EVERYDAY[label](rng) for _ in range(count)), 15)


def no_family(rng: Generator, count: int, kind: str) -> Scene:
    """Signals of one kind that must stay `unknown`, at 20 dB in their own band."""
    return _one_by_one(rng, (traffic.no_family(kind, rng) for _ in range(count)), 20)


def echoes(rng: Generator, label: str) -> Scene:
    """A window with a paper pulse and five more echoes, at 10 dB together."""
    pulse = paper_waveform(label, rng)
    amplitudes, delays = 10.0 ** (rng.uniform(-20, 0, 5) / 20), rng.uniform(3, 100, 5)
    echoed = pulse._replace(samples=_with_echoes(pulse.samples, rng, amplitudes, delays))
    return window(echoed, rng, rng.uniform(-0.2, 0.2), 10)


def packet(rng: Generator, label: str) -> Scene:
    """A window with a short packet, an echo and a drifting carrier, at an Es/N0 of 20 dB."""
    samples_a_symbol = log_uniform(rng, 2, 16)
    sent = traffic.linear(label, traffic.packet_symbols(label, rng), rng, samples_a_symbol)
    echoed = _with_echoes(sent.samples, rng, np.array([0.3]), rng.uniform(0, samples_a_symbol, 1))
    symbols = np.arange(len(echoed)) / samples_a_symbol
    drifted = unit_power(echoed * phasor(np.pi * rng.uniform(-2e-5, 2e-5) * symbols**2))
    center = anywhere(1.5 * sent.bandwidth, rng)
    return window(sent._replace(samples=drifted), rng, center, 20 + decibels(sent.bandwidth))
