"""The long spectrum of a window, clear of the bursts that pass through it."""

import numpy as np

from ..compiling import compiled_unlocked
from ..dsp import Floats, Samples, power
from ..fourier import fast_size, plan

CELL = 32  # samples whose power is judged together

_LOUD = 2.0  # times the usual power: noise reaches it in three cells in a million
_TORN = 8  # cells of gap within one burst
_SWEEP_CELLS, _WHITE = 4, 0.45  # the least length, and most correlation, of a pass across the band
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


def usual_power(samples: Samples) -> float:
    """The median power of their cells."""
    cells = samples[: len(samples) // CELL * CELL].reshape(-1, CELL)
    return usual(cell_powers(cells[:: len(cells) // 1021 | 1].ravel())) if len(cells) else 0.0


def long_spectrum(samples: Samples, one_sided: bool) -> Floats:
    """From -1/2 upward, as power a sample. It is zero below 0 Hz if it is `one_sided`."""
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
    spectrum[: one_sided * len(spectrum) // 2] = 0
    return spectrum


@compiled_unlocked
def _mute_bursts(samples: Samples, powers: Floats, level: float) -> None:
    """What fills the band may be the pass of a wider sweep, and is only turned down."""
    loud, first = np.flatnonzero(powers > _LOUD * level), 0
    for last in range(loud.size):
        if last + 1 < loud.size and loud[last + 1] - loud[last] <= _TORN:
            continue
        cells, first = loud[first : last + 1], last + 1
        burst = samples[cells[0] * CELL : (cells[-1] + 1) * CELL]
        energy, turn = powers[cells[0] : cells[-1] + 1].sum() * CELL, np.complex64(0)
        for n in range(1, burst.size):
            turn += burst[n] * burst[n - 1].conjugate()
        is_solid = 4 * cells.size * CELL > burst.size >= _SWEEP_CELLS * CELL
        if is_solid and abs(turn) < _WHITE * (energy - level * burst.size):
            burst *= np.float32(min(np.sqrt(_LOUD * level * burst.size / energy), 1.0))
        else:
            for cell in cells:
                samples[max(cell - 1, 0) * CELL : min(cell + 2, powers.size) * CELL] = 0
