"""The phase law of each radar waveform, in radians.

`u` is time as a share of the pulse, from 0 up to 1. `sweep` and `spacing` are in cycles a pulse,
so that a law holds at any sample rate.
"""

import functools
import itertools
import math

import numpy as np

from ..dsp import Floats, Integers

BARKER_SIGNS = {5: "+++-+", 7: "+++--+-", 11: "+++---+--+-", 13: "+++++--++-+-+"}
CODE_LENGTHS = {
    "Barker": tuple(BARKER_SIGNS),
    "Frank": tuple(m * m for m in range(4, 17)),
    "P1": tuple(m * m for m in range(4, 17)),
    "P2": tuple(m * m for m in range(4, 17, 2)),
    "P3": tuple(range(16, 257)),
    "P4": tuple(range(16, 257)),
}
SEGMENT_COUNTS = tuple(range(4, 9))
HOP_COUNTS = tuple(range(3, 13))


def chip_code(label: str, length: int) -> Floats:
    """The phase of each chip of a Barker, Frank or P1 to P4 code."""
    if label == "Barker":
        return np.array([0.0 if sign == "+" else np.pi for sign in BARKER_SIGNS[length]])
    n = np.arange(length)
    m = math.isqrt(length)
    j, i = np.divmod(n, m)
    half_turns = {
        "Frank": 2 * i * j / m,
        "P1": -(m - 2 * j - 1) * n / m,
        "P2": -(2 * i + 1 - m) * (2 * j + 1 - m) / (2 * m),
        "P3": n * n / length,
        "P4": n * n / length - n,
    }
    return np.pi * half_turns[label]


def chips(u: Floats, code: Floats) -> Floats:
    """Rectangular chips with the phases in `code`."""
    return code[(u * len(code)).astype(np.intp)]


def stepped_polytime(u: Floats, label: str, segments: int) -> Floats:
    """T1 or T2: a stepped frequency, quantised to two phase states."""
    j = np.floor(segments * u)
    steps = 2 * j if label == "T1" else 2 * j - segments + 1
    return np.pi * np.floor((segments * u - j) * steps)


def swept_polytime(u: Floats, label: str, sweep: float) -> Floats:
    """T3 or T4: a linear sweep, quantised to two phase states."""
    return np.pi * np.floor(sweep * (u * u if label == "T3" else u * u - u))


def lfm(u: Floats, sweep: float) -> Floats:
    """A linear sweep through zero frequency; downward if `sweep` is negative."""
    return np.pi * sweep * (u - 0.5) ** 2


def triangular_lfm(u: Floats, sweep: float) -> Floats:
    """A linear sweep in the first half and its reverse in the second."""
    v = u - 0.5
    return np.pi * sweep * v * (1 - 2 * np.abs(v))


def curved_sweep(u: Floats, sweep: float, course: Floats) -> Floats:
    """NLFM. `course` is the frequency at even times, in any unit; it is scaled to `sweep`."""
    frequency = sweep * ((course - course.min()) / np.ptp(course) - 0.5)
    step = 1 / (len(course) - 1)
    at_knots = np.concatenate([[0], np.cumsum(frequency[1:] + frequency[:-1]) * step / 2])
    knot = (u / step).astype(np.intp)
    since = u - knot * step
    slope = np.diff(frequency)[knot] / step
    return 2 * np.pi * (at_knots[knot] + since * (frequency[knot] + slope * since / 2))


def hops(u: Floats, order: Integers, spacing: float, restart: bool = False) -> Floats:
    """Tones in the given order, with continuous phase unless each one is to `restart`."""
    count = len(order)
    turns = (order - (count - 1) / 2) * spacing / count
    hop = (u * count).astype(np.intp)
    before = np.zeros(count) if restart else np.cumsum(turns) - turns
    return 2 * np.pi * (before[hop] + turns[hop] * (u * count - hop))


def is_costas(order: tuple[int, ...]) -> bool:
    """Whether no two pairs of hops lie the same way apart in time and frequency."""
    pairs = itertools.combinations(enumerate(order), 2)
    moves = [(later - earlier, to - start) for (earlier, start), (later, to) in pairs]
    return len(set(moves)) == len(moves)


@functools.cache
def costas_arrays(count: int) -> list[tuple[int, ...]]:
    """Every Costas array of a small order."""
    return [order for order in itertools.permutations(range(count)) if is_costas(order)]
