"""Name a short plain pulse outright, with neither a network nor a search."""

import cmath
import math

from msgspec.structs import replace

from ..compiling import compiled
from ..dsp import Samples
from ..families.cw import CW
from ..imaging.region import Region
from ..pdw import UNKNOWN, Label, Pdw

_SHORT = 3, 255  # samples. Less is a click, and a longer one may hide another
_UNEXPLAINED = 0.15  # of its energy, which its edges and a droop take from a tone
_DEVIATIONS = 3.0  # of the noise in what is left
_LEAST_ENERGY = 30.0  # noise densities: in less, any waveform would pass for a tone
_RIVALS = 0.01  # how often so clean a tone is a part of some other signal


def plain_pulse(region: Region) -> Pdw | None:
    """The record as `CW`, if one tone explains all that is there."""
    pdw, step = region.pdw, region.pdw.decimation
    if not _SHORT[0] <= pdw.length <= _SHORT[1]:
        return None
    samples = region.samples[pdw.lead_in :][: max(round(pdw.length / step), 1)]
    carrier, explained, total = _best_tone(samples, pdw.noise_density / step)
    allowed = _UNEXPLAINED * explained + len(samples) + _DEVIATIONS * math.sqrt(len(samples))
    if explained < _LEAST_ENERGY or total - explained > allowed:
        return None
    center = (pdw.center + carrier / step + 0.5) % 1 - 0.5
    label = Label(CW, 1 - _RIVALS, {}, False, runners_up={UNKNOWN: _RIVALS})
    return replace(pdw, center=center, label=label)


@compiled
def _best_tone(samples: Samples, noise: float) -> tuple[float, float, float]:
    """The frequency of the tone near 0 Hz, its energy and that of the samples, over the noise."""
    count, frequency, whole = samples.size, 0.0, 0j
    for _ in range(4):  # Newton's method, on the phase's slope about the middle
        whole = moment = 0j
        turn, step = 1 + 0j, cmath.exp(-2j * math.pi * frequency)
        for n in range(count):
            whole += samples[n] * turn
            moment += samples[n] * turn * (n - (count - 1) / 2)
            turn *= step
        slope = (moment * whole.conjugate()).imag / (abs(whole) ** 2 + 1e-300)
        move = 12 * slope / (2 * math.pi * max(count * count - 1, 1))
        frequency += min(max(move, -0.4 / count), 0.4 / count)
    total = 0.0
    for sample in samples:
        total += float(sample.real) ** 2 + float(sample.imag) ** 2
    return frequency, abs(whole) ** 2 / count / noise, total / noise
