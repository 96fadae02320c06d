"""The compiled inner loops of the fit: correlate a window with one waveform.

A correlation is kept as partial sums over the pulse, so that the best carrier nearby comes almost
free. Energies are in noise densities: noise alone gives 1 on average.
"""

import math

import numpy as np

from ..dsp import Floats, Samples, compiled, inlined, vertex
from .prior import Prior, carrier_cost

GROUPS = 32  # partial sums a pulse
TONE_REACH = 3.5  # cycles a pulse that `best_tone` searches on each side

_TONES = 32  # a quarter of a cycle apart
_BETWEEN_TONES = 1.06  # the most that a peak can rise above them
# `partial` holds the groups' real parts, then their imaginary parts, then room for the tones'.
PARTIAL_SIZE = 2 * (GROUPS + _TONES)
# Time counts from the middle of the pulse, so that the groups pair off about it.
_ANGLES = (
    2 * np.pi * np.outer((np.arange(GROUPS // 2) + 0.5) / GROUPS, (np.arange(_TONES) - 16) / 4)
)
_COS, _SIN = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)


@compiled
def cis(turns: float) -> tuple[np.float32, np.float32]:
    """Cosine and sine to 1e-3, as polynomials: numba's own do not vectorise."""
    x = np.float32(turns - math.floor(turns + 0.5))
    s = x * x
    f = np.float32
    cos = f(0.9989865) + s * (f(-19.591100) + s * (f(61.597218) + s * f(-61.088800)))
    sin = x * (f(6.2786270) + s * (f(-41.093600) + s * (f(77.929850) + s * f(-56.086190))))
    return cos, sin


@inlined
def best_tone(
    partial: Floats, norm: float, length: float, carrier: float, prior: Prior, to_beat: float
) -> tuple[float, float, float]:
    """From partial sums: the score, the energy, and how far to move the carrier for them."""
    f = np.float32
    squares = f(0)
    for n in range(np.uint64(partial.size - 2 * _TONES)):
        squares += partial[n] * partial[n]
    # No tone can hold more than all of them.
    if prior.trust * GROUPS * squares < to_beat * norm:
        return -np.inf, 0.0, 0.0
    gain, trust = f(1 / max(norm, 1e-9)), f(prior.trust)
    if trust * _tone_energies(partial, gain) * _BETWEEN_TONES < to_beat:
        return -np.inf, 0.0, 0.0
    step, lowest, slack = f(0.25 / length), f(carrier - 4 / length), f(prior.carrier_slack)
    steepness = f(1 / (0.2 * prior.carrier_slack + 0.15))
    most, best = f(-np.inf), 1
    for n in range(1, _TONES - 1):
        value = trust * partial[n] - max(abs(lowest + f(n) * step) - slack, f(0)) * steepness
        if value > most:
            most, best = value, n
    nudge, energy = 0.0, float(partial[best])
    if energy >= max(partial[best - 1], partial[best + 1]):
        nudge, energy = vertex(partial[best - 1], energy, partial[best + 1])
    move = (best + nudge - 16) / (4 * length)
    return prior.trust * energy - carrier_cost(prior, carrier + move), energy, move


@inlined
def _tone_energies(partial: Floats, gain: np.float32) -> float:
    """Put each tone's energy in place of the groups' real parts, and return the greatest."""
    # Were the count a constant, the loops would be unrolled and not vectorised.
    tones = np.uint64((partial.size - 2 * GROUPS) // 2)
    real, imag = np.uint64(2 * GROUPS), np.uint64(2 * GROUPS + _TONES)
    for n in range(tones):
        partial[real + n] = partial[imag + n] = 0
    for pair in range(0, GROUPS // 2, 2):  # two at a time, or each sum waits on its last store
        a, b, c, d = _paired(partial, pair)
        e, f, g, h = _paired(partial, pair + 1)
        for n in range(tones):
            cos, sin, next_cos, next_sin = (
                _COS[pair, n],
                _SIN[pair, n],
                _COS[pair + 1, n],
                _SIN[pair + 1, n],
            )
            partial[real + n] += a * cos + d * sin + e * next_cos + h * next_sin
            partial[imag + n] += b * cos - c * sin + f * next_cos - g * next_sin
    most = np.int32(0)
    for n in range(tones):
        energy = (partial[real + n] ** 2 + partial[imag + n] ** 2) * gain
        partial[n], most = energy, np.int32(max(most, np.float32(energy).view(np.int32)))
    return float(np.int32(most).view(np.float32))


@inlined
def _paired(partial: Floats, pair: int) -> tuple[float, float, float, float]:
    """The real and imaginary parts of two groups' sum, and then of their difference."""
    late, early = GROUPS // 2 + pair, GROUPS // 2 - 1 - pair
    a, b, c, d = partial[late], partial[GROUPS + late], partial[early], partial[GROUPS + early]
    return a + c, b + d, a - c, b - d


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
