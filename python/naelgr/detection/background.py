"""What is always there: the noise floor and the steady tones."""

from typing import NamedTuple

import numpy as np

from ..dsp import Floats, Samples, power
from ..measurement.noise import quantisation_noise
from . import tones as steady
from .floor import (
    LEAST,
    LEVEL,
    amplified_floor,
    fill_stop_bands,
    flat_floor,
    is_noise_free,
    learn_floor,
)
from .grid import BINS, BLOCK, BLOCK_ROWS, ROW, fill_rows

_NOISE_FREE_DEPTH = 1e-7  # of the peak: the floor given to simulated pulses, above their rounding


class Background(NamedTuple):
    """Both tables are updated in place as a run goes on."""

    floor: Floats
    tones: Floats
    one_sided: bool = False  # the samples were real, and hold nothing below 0 Hz

    def amplified(self, gain: float, tones: Floats) -> "Background":
        """After a step in the receiver's gain, before which the tones stood as given."""
        tones = steady.amplified_tones(tones, gain)
        return self._replace(floor=amplified_floor(self.floor, gain), tones=tones)


def learn_background(samples: Samples, one_sided: bool = False) -> Background:
    """Learn the tones and the noise floor from samples that may be busy with bursts.

    They must be finite. The tones are cancelled in them.
    """
    quantisation = quantisation_noise(samples)

    def learned() -> Floats:
        rows = np.empty((-(-len(samples) // BLOCK) * BLOCK_ROWS, BINS), np.float32)
        fill_rows(rows, samples, 0)
        return learn_floor(rows[: max(1, len(samples) // ROW)])

    if not quantisation and is_noise_free(samples):
        floor = flat_floor(_NOISE_FREE_DEPTH * float(power(samples).max()))
        return Background(floor, steady.NO_TONES, one_sided)
    floor = learned()
    tones = steady.find_tones(samples, np.maximum(floor[LEVEL], quantisation))
    if len(tones):
        after = tones.copy()
        steady.cancel_tones(samples, after)
        tones[:, steady.FREQUENCY] = after[:, steady.FREQUENCY]
        floor = learned()
    floor[LEAST] = quantisation
    fill_stop_bands(floor, True)
    return Background(floor, tones, one_sided)
