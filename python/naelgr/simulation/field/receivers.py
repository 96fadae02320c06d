"""Receivers that hear no signal, but whose noise is not white, steady or Gaussian."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from ...dsp import Floats, Samples, phasor
from ..channel import noise
from ..everyday import band_noise
from .scene import NOISE_DB, RATE, Scene, receiver_noise

GAIN_STEP_INTERVAL = round(0.03 * RATE)

_NOISE_AMPLITUDE = np.float32(10 ** (NOISE_DB / 20))
_SETTLING = 0.05 * RATE  # samples: within the 60 ms over which the tagger learns its floor
_CODES = 128  # of an 8-bit converter, to full scale


def _with_gain(samples: Samples, gain_db: Floats) -> Samples:
    return samples * (10 ** (gain_db / 20)).astype(np.float32)


def _dc_and_spurs(rng: Generator, length: int) -> Samples:
    samples, time = receiver_noise(rng, length), np.arange(length) / RATE
    lines = [(0.0, 20.0), *zip(rng.uniform(-0.45, 0.45, 3), rng.uniform(-10, 10, 3), strict=True)]
    for frequency, snr_db in lines:
        drift = rng.uniform(-100, 100) if frequency else 0.0  # Hz a second
        turns = rng.random() + (frequency * RATE + drift * time / 2) * time
        wander_db = np.sin(2 * np.pi * (rng.random() + rng.uniform(0.5, 2) * time))
        samples += _with_gain(phasor(2 * np.pi * turns), NOISE_DB + snr_db + wander_db)
    return samples


def _quiet_converter(rng: Generator, length: int, on_a_code: bool) -> Samples:
    rms = rng.uniform(0.1, 0.3)  # steps, in each of I and Q
    dc = 0.0 if on_a_code else rng.uniform(0.1, 0.5)
    rails = np.round(noise(rng, length, 2 * rms**2).view(np.float32) + np.float32(dc))
    return (rails / np.float32(_CODES)).view(np.complex64)


def _eighth_of_the_band(rng: Generator, length: int) -> Samples:
    return _NOISE_AMPLITUDE * band_noise(rng, length, 1 / 8)


def _settling_gain(rng: Generator, length: int, change_db: float) -> Samples:
    left = np.clip(1 - np.arange(length) / _SETTLING, 0, 1)
    return _with_gain(receiver_noise(rng, length), -change_db * left)


_FAULTS: dict[str, Callable[[Generator, int], Samples]] = {
    "drifting DC and spurs": _dc_and_spurs,
    "8 bits, DC on a code": partial(_quiet_converter, on_a_code=True),
    "8 bits, DC off a code": partial(_quiet_converter, on_a_code=False),
    "an eighth of the band": _eighth_of_the_band,
    "gain settling down": partial(_settling_gain, change_db=-3),
    "gain settling up": partial(_settling_gain, change_db=3),
}
RECEIVER_KINDS = tuple(_FAULTS)


def empty_receiver(rng: Generator, kind: str, length: int) -> Scene:
    """Noise alone, with one fault."""
    return Scene(_FAULTS[kind](rng, length))


def gain_steps(rng: Generator, steps: int) -> Scene:
    """Noise whose gain goes up and down by 3 dB in turn, every 30 ms."""
    gain_db = np.repeat(3.0 * (np.arange(steps + 1) % 2), GAIN_STEP_INTERVAL)
    return Scene(_with_gain(receiver_noise(rng, len(gain_db)), gain_db))
