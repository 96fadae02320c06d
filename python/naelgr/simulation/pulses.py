"""Random waveforms by their labels: from the papers' ranges, or from the whole operating range."""

import numpy as np
from numpy.random import Generator

from ..dsp import Samples, phasor
from ..families.registry import registry
from ..families.waveform import Waveform

_MOST_DRIFT = 2e-7  # cycles a symbol, each symbol


def paper_pulse(label: str, rng: Generator) -> Waveform:
    """A pulse from the NAEL paper's Table V. CW, NLFM and TriLFM take LFM's ranges."""
    return registry().family(label).draw_usual(label, rng)


def any_pulse(label: str, rng: Generator, longest: int = 16_384) -> Waveform:
    """A pulse from the whole operating range, in any of the conventions met in the wild."""
    return registry().family(label).draw(label, rng, longest)


def any_comms_burst(label: str, rng: Generator, longest: int = 200_000) -> tuple[Samples, float]:
    """A burst from the whole operating range, with a drifting carrier, and its samples a symbol."""
    waveform = any_pulse(label, rng, longest)
    rate, drift = waveform.parameters["symbol_rate"], rng.uniform(-_MOST_DRIFT, _MOST_DRIFT)
    symbols = np.arange(waveform.length) * rate
    return waveform.samples() * phasor(
        2 * np.pi * (rng.random() + drift * symbols**2 / 2)
    ), 1 / rate
