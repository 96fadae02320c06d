"""Scenes of pulses that are short, close, overlapping or too strong."""

import numpy as np
from numpy.random import Generator

from ...chance import log_uniform, pick
from ...families.registry import PAPER_LABELS
from . import traffic
from .radars import paper_waveform
from .scene import NOISE_DB, RATE, Scene, SceneBuilder, anywhere, plain

DWELL = 128
PULSES_A_BURST = 8

_EDGE = 4.0
_LEAST_LFM = 8  # time-bandwidth product
_TRAFFIC_BAND = 0.4


def after_a_gap(builder: SceneBuilder, rng: Generator) -> float:
    """A start that is clear of everything so far, as in the stream protocol."""
    return builder.end + rng.uniform(8000, 24_000)


def short_pulses(rng: Generator, count: int) -> Scene:
    """Plain pulses of 3 to 60 samples, with gaps of 10 to 3,000."""
    builder = SceneBuilder(rng)
    for _ in range(count):
        start, length = builder.end + log_uniform(rng, 10, 3000), log_uniform(rng, 3, 60)
        builder.add_pulse(plain(start, length, rng.uniform(-0.25, 0.25), rng.uniform(15, 40)))
    return builder.scene()


def fast_trains(rng: Generator, count: int) -> Scene:
    """`count` dwells of evenly spaced plain pulses, on for 10 to 35% of the time."""
    builder = SceneBuilder(rng)
    for dwell in range(count):
        first, center = after_a_gap(builder, rng), rng.uniform(-0.25, 0.25)
        length = log_uniform(rng, 8, 64)
        for start in first + np.arange(DWELL) * length / log_uniform(rng, 0.1, 0.35):
            builder.add_pulse(plain(start, length, center, 10, dwell))
    return builder.scene()


def dense(rng: Generator, count: int) -> Scene:
    """Plain pulses of 30 samples, one in every 200."""
    builder, center = SceneBuilder(rng), rng.uniform(-0.25, 0.25)
    for start in builder.end + rng.random() + 200 * np.arange(count):
        builder.add_pulse(plain(start, 30, center, 30, 0))
    return builder.scene()


def descriptors(rng: Generator, count: int) -> Scene:
    """Lone plain pulses at 30 dB, whose edges take 4 samples."""
    builder, rise = SceneBuilder(rng), {"rise_time": 0.8 * _EDGE / RATE}
    for _ in range(count):
        start, length = after_a_gap(builder, rng), log_uniform(rng, 20, 400)
        pulse = plain(start, length, rng.uniform(-0.25, 0.25), 30)
        builder.add_pulse(pulse._replace(parameters=rise), edge=_EDGE)
    return builder.scene()


def pairs(rng: Generator, count: int, snrs_db: tuple[float, float], apart: bool) -> Scene:
    """`count` pairs of overlapping paper pulses. The two of a pair are listed together."""
    builder = SceneBuilder(rng)
    for _ in range(count):
        labels = rng.choice(PAPER_LABELS, 2, replace=False)
        first, second = (paper_waveform(str(label), rng) for label in labels)
        middle = 0.0 if apart else rng.uniform(-0.2, 0.2)
        half = (0.45 * pick(rng, (-1, 1)) if apart else rng.uniform(-0.02, 0.02)) / 2
        start, (first_db, second_db) = after_a_gap(builder, rng), rng.permutation(snrs_db)
        builder.add(first, start, middle - half, first_db)
        delay = rng.uniform(0, 0.6) * len(first.samples)
        builder.add(second, start + delay, middle + half, second_db)
    return builder.scene()


def under_traffic(rng: Generator, count: int) -> Scene:
    """`count` OFDM bursts at 15 dB, each over plain and LFM pulses at 25 dB."""
    builder = SceneBuilder(rng)
    for _ in range(count):
        # As much silence as traffic, so that the traffic is not the noise floor.
        waveform = traffic.ofdm(rng, 40, 512, _TRAFFIC_BAND)
        start = after_a_gap(builder, rng) + len(waveform.samples)
        burst = builder.add(waveform, start, anywhere(_TRAFFIC_BAND, rng), 15)
        slot = len(waveform.samples) / PULSES_A_BURST
        for index in range(PULSES_A_BURST):
            length = log_uniform(rng, 25, 2000)
            start = burst.start + slot * (index + rng.uniform(0.1, 0.5))
            sweep = log_uniform(rng, _LEAST_LFM / length, _TRAFFIC_BAND) if index % 2 else 0.0
            center = burst.center + rng.uniform(-0.5, 0.5) * (_TRAFFIC_BAND - sweep)
            pulse = plain(start, length, center, 25)
            if sweep:
                pulse = pulse._replace(label="LFM", bandwidth=sweep)
            builder.add_pulse(pulse, sweep=sweep * pick(rng, (-1, 1)))
    return builder.scene()


def narrow_channels(rng: Generator) -> Scene:
    """Three 4-FSK transmissions in neighbouring channels, all on together for a while."""
    builder, middle = SceneBuilder(rng), rng.uniform(-0.3, 0.3)
    tones, index, earliest = 4, 0.5, 3 * builder.end
    rate = 1 / 300 / (1 + index * (tones - 1))
    for channel in (-1, 0, 1):
        symbols = round(rate * log_uniform(rng, 200_000, 400_000))
        waveform = traffic.fsk(rng, symbols, rate, tones, index, shaped=True)
        start = earliest + rng.uniform(0, 150_000)
        builder.add(waveform, start, middle + channel / 190, rng.uniform(-5, 5))
    return builder.scene()


def overdriven(rng: Generator, count: int) -> Scene:
    """Paper pulses 10 dB over full scale, with an IQ image 25 dB down, clipped in I and Q."""
    builder = SceneBuilder(rng)
    for _ in range(count):
        waveform = paper_waveform(pick(rng, PAPER_LABELS), rng)
        builder.add(waveform, after_a_gap(builder, rng), rng.uniform(-0.2, 0.2), 10 - NOISE_DB)
    scene = builder.scene()
    image = np.complex64(10 ** (-25 / 20) * np.exp(2j * np.pi * rng.random()))
    rails = (scene.samples + image * scene.samples.conj()).view(np.float32)
    return scene._replace(samples=np.clip(rails, -1, 1).view(np.complex64))
