"""Find the best carrier near a waveform's own, from its correlation's partial sums."""

import numpy as np

from ..compiling import inlined
from ..dsp import Floats, vertex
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
            cos, sin = _COS[pair, n], _SIN[pair, n]
            next_cos, next_sin = _COS[pair + 1, n], _SIN[pair + 1, n]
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
