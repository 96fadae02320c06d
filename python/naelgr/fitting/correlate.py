"""The compiled inner loops of the fit: correlate a window with one waveform.

A correlation is kept as partial sums over the pulse, so that the best carrier nearby comes almost
free. Energies are in noise densities: noise alone gives 1 on average.
"""

import math

import numpy as np

from ..compiling import compiled, inlined
from ..dsp import Floats, Samples
from .carrier import GROUPS

# Least-squares polynomials in the square of the turns, for the cosine and for the sine over them.
_TURNS = np.linspace(-0.5, 0.5, 1001)
_POWERS = _TURNS[:, None] ** np.arange(8)
_COS = tuple(np.linalg.lstsq(_POWERS[:, ::2], np.cos(2 * np.pi * _TURNS), None)[0].astype("f4"))
_SIN = tuple(np.linalg.lstsq(_POWERS[:, 1::2], np.sin(2 * np.pi * _TURNS), None)[0].astype("f4"))


@compiled
def cis(turns: float) -> tuple[np.float32, np.float32]:
    """Cosine and sine to 1e-3, as polynomials: numba's own do not vectorise."""
    x = np.float32(turns - math.floor(turns + 0.5))
    s = x * x
    cos = _COS[0] + s * (_COS[1] + s * (_COS[2] + s * _COS[3]))
    sin = x * (_SIN[0] + s * (_SIN[1] + s * (_SIN[2] + s * _SIN[3])))
    return cos, sin


@compiled
def integrate(samples: Samples, carrier: float, sums: Floats) -> None:
    """Running sums of the samples moved down by `carrier`, as rows of real and imaginary parts."""
    step = -carrier / samples.size
    real, imag = sums[0, 1:], sums[1, 1:]
    for n in range(samples.size):
        cos, sin = cis(step * n)
        real[n] = samples[n].real * cos - samples[n].imag * sin
        imag[n] = samples[n].real * sin + samples[n].imag * cos
    accumulate(sums)


@compiled
def accumulate(sums: Floats) -> None:
    """Turn rows of values, each after one spare place, into running sums."""
    sums[:, 0] = 0
    real = imag = 0.0
    for n in range(1, sums.shape[1]):
        real, imag = real + sums[0, n], imag + sums[1, n]
        sums[0, n], sums[1, n] = real, imag


@inlined
def correlate_steps(
    sums: Floats, steps: Floats, start: float, end: float, partial: Floats
) -> float:
    """Partial sums for a waveform of constant steps, and its norm.

    `steps` has a row for each: where it ends as a share of the pulse, the real and the imaginary
    part of its value, and 1 if it is the last of its group.
    """
    count = sums.shape[1] - 1
    first, span, top = start * count + 0.5, (end - start) * count, count - 1e-6
    place = min(max(first, 0.0), top)
    last_real, last_imag = _between(sums, place)
    began, real, imag, group = place, 0.0, 0.0, 0
    for step in range(steps.shape[0]):
        place = min(max(first + span * steps[step, 0], 0.0), top)
        now_real, now_imag = _between(sums, place)
        a, b = now_real - last_real, now_imag - last_imag
        real += a * steps[step, 1] + b * steps[step, 2]
        imag += b * steps[step, 1] - a * steps[step, 2]
        last_real, last_imag = now_real, now_imag
        if steps[step, 3]:
            partial[group], partial[GROUPS + group] = real, imag
            real, imag, group = 0.0, 0.0, group + 1
    return place - began


@compiled
def _between(sums: Floats, place: float) -> tuple[float, float]:
    whole = np.uint32(place)
    following, part = whole + np.uint32(1), place - whole
    real = sums[0, whole] + part * (sums[0, following] - sums[0, whole])
    return real, sums[1, whole] + part * (sums[1, following] - sums[1, whole])


@compiled
def span_of(count: int, start: float, end: float) -> tuple[int, int]:
    """The samples between two times."""
    first = min(max(math.ceil(start * count), 0), count)
    return first, min(max(math.ceil(end * count), first), count)


def as_steps(ends: Floats, phases: Floats) -> Floats:
    """The table for `correlate_steps`, from where each phase ends."""
    group_ends = np.arange(1, GROUPS + 1) / GROUPS
    ends = ends.round(9)
    # A group may as well end with a step nearby, which saves splitting one.
    nearest = ends[abs(ends - group_ends[:, None]).argmin(axis=1)]
    group_ends = np.where(abs(nearest - group_ends) < 0.4 / GROUPS, nearest, group_ends)
    places = np.union1d(ends, group_ends)
    held = phases[np.searchsorted(ends, places)]
    return np.stack([places, np.cos(held), np.sin(held), np.isin(places, group_ends)], axis=1)
