"""The long spectrum of a window, clear of the bursts that pass through it."""

import numpy as np

from ..compiling import compiled_unlocked
from ..dsp import Floats, Samples, power
from ..fourier import fast_size, plan

CELL = 32  # samples whose power is judged together

_LOUD = 2.0  # times the usual power: noise reaches it in three cells in a million
_SWEEP_CELLS, _WHITE = 4, 0.3  # the least length, and most correlation, of a pass across the band
_TAPER = 32  # this part of the window at each end, which keeps a strong carrier's skirts narrow


@compiled_unlocked
def cell_powers(samples: Samples) -> Floats:
    """The mean power in each whole cell."""
    parts, powers = samples.view(np.float32), np.empty(samples.size // CELL, np.float32)
    for cell in range(powers.size):
        total, first = np.float32(0), np.uint64(2 * CELL * cell)
        for n in range(np.uint64(2 * CELL)):
            total += parts[first + n] * parts[first + n]
        powers[cell] = total / CELL
    return powers


def usual(powers: Floats) -> float:
    """Their median, from a few of them."""
    return float(np.median(powers[:: powers.size // 1021 | 1]))


def long_spectrum(samples: Samples) -> Floats:
    """From -1/2 upward, as power a sample."""
    transform = plan((fast_size(len(samples), 1024),))
    quiet, powers = transform.input_array, cell_powers(samples)
    count = len(powers) * CELL
    quiet[:count], quiet[count:] = samples[:count], 0
    _mute_bursts(quiet, powers, usual(powers))
    ramp = np.linspace(0, 1, count // _TAPER, dtype=np.float32)
    ramp = ramp * ramp * (3 - 2 * ramp)
    quiet[: len(ramp)] *= ramp
    quiet[count - len(ramp) : count] *= ramp[::-1]
    quiet[1::2] *= -1
    transform.execute()
    spectrum = power(transform.output_array)
    spectrum /= np.float32(count - 1.25 * len(ramp))
    return spectrum


@compiled_unlocked
def _mute_bursts(samples: Samples, powers: Floats, level: float) -> None:
    """What fills the band may be the pass of a wider sweep, and is only turned down."""
    first = 0
    while first < powers.size:
        after = first
        while after < powers.size and powers[after] > _LOUD * level:
            after += 1
        if after > first:
            burst, energy = samples[first * CELL : after * CELL], powers[first:after].sum() * CELL
            turn = np.complex64(0)
            for n in range(1, burst.size):
                turn += burst[n] * burst[n - 1].conjugate()
            if after - first >= _SWEEP_CELLS and abs(turn) < _WHITE * energy:
                burst *= np.float32(np.sqrt(_LOUD * level * burst.size / energy))
            else:
                samples[max(first - 1, 0) * CELL : min(after + 1, powers.size) * CELL] = 0
        first = after + 1
