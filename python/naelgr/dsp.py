"""Array types, and the small operations that every stage shares."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .compiling import compiled

Samples = NDArray[np.complex64]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Integers = NDArray[np.integer[Any]]

_LARGEST_SAMPLE = np.float32(1e15)  # its square must fit a float32
_SHIFT_STRIDE = 32  # samples turned at once from one table, so that the loop vectorises


@compiled
def power(samples: Samples) -> Floats:
    """|x|² of each sample."""
    squares = np.empty(samples.size, np.float32)
    for n in range(samples.size):
        squares[n] = samples[n].real ** 2 + samples[n].imag ** 2
    return squares


@compiled
def copy_finite(samples: Samples, out: Samples) -> None:
    """Copy samples, with zeros for NaN, infinity and values beyond any converter."""
    source, target = samples.view(np.float32), out.view(np.float32)
    for n in range(source.size // 2):
        real, imag = source[2 * n], source[2 * n + 1]
        valid = (abs(real) < _LARGEST_SAMPLE) & (abs(imag) < _LARGEST_SAMPLE)
        target[2 * n] = real if valid else np.float32(0)
        target[2 * n + 1] = imag if valid else np.float32(0)


@compiled
def mean(values: Floats) -> float:
    """For short arrays, on which NumPy's takes ten times as long."""
    return float(values.mean())


@compiled
def running_sum(values: Floats) -> Floats:
    """Sums such that `values[a:b].sum()` is `sums[b] - sums[a]`."""
    sums = np.zeros(values.size + 1)
    total = 0.0
    for n in range(values.size):
        total += values[n]
        sums[n + 1] = total
    return sums


@compiled
def shift(samples: Samples, frequency: float, phase: float = 0.0) -> Samples:
    """Move samples up by `frequency` cycles a sample, from a first phase in radians."""
    moved = np.empty(samples.size, np.complex64)
    source, target = np.ascontiguousarray(samples).view(np.float32), moved.view(np.float32)
    cos, sin = np.empty(_SHIFT_STRIDE, np.float32), np.empty(_SHIFT_STRIDE, np.float32)
    step, stride = np.exp(2j * np.pi * frequency), 1 + 0j
    for n in range(_SHIFT_STRIDE):
        cos[n], sin[n] = stride.real, stride.imag
        stride *= step
    turn = np.exp(1j * phase)
    for first in range(0, samples.size, _SHIFT_STRIDE):
        a, b = np.float32(turn.real), np.float32(turn.imag)
        for n in range(min(_SHIFT_STRIDE, samples.size - first)):
            real, imag = a * cos[n] - b * sin[n], a * sin[n] + b * cos[n]
            i, q = np.uint64(2 * (first + n)), np.uint64(2 * (first + n) + 1)
            target[i] = source[i] * real - source[q] * imag
            target[q] = source[i] * imag + source[q] * real
        turn *= stride
    return moved


@compiled
def vertex(before: float, peak: float, after: float) -> tuple[float, float]:
    """Where the parabola through three values is highest, from the middle one, and its height."""
    curvature = 2 * peak - before - after
    if curvature <= 0:
        return 0.0, peak
    nudge = min(max(0.5 * (after - before) / curvature, -0.5), 0.5)
    return nudge, peak + 0.25 * (after - before) * nudge


def wrapped(frequency: float) -> float:
    """The same frequency, between -1/2 and 1/2 cycle a sample."""
    return (frequency + 0.5) % 1 - 0.5


def circular_peak(values: Floats) -> tuple[float, float]:
    """Where the values of an FFT are highest, in turns from -1/2 to 1/2, and how high."""
    top = int(values.argmax())
    nudge, height = vertex(*values.take([top - 1, top, top + 1], mode="wrap").tolist())
    return ((top + nudge) / len(values) + 0.5) % 1 - 0.5, height


@compiled
def largest(values: Floats) -> float:
    """The greatest magnitude among single-precision values; NaN if one is."""
    bits, most = values.view(np.int32), np.int32(0)
    # Magnitudes order as their bits do, and only an integer maximum vectorises.
    for n in range(bits.size):
        most = np.int32(max(most, bits[n] & np.int32(0x7FFFFFFF)))
    return float(np.int32(most).view(np.float32))


def phasor(phase: Floats) -> Samples:
    """exp(j·phase), several times as fast as NumPy's complex exponential."""
    turns = phase / (2 * np.pi)
    angle = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
    result = np.empty(angle.shape, np.complex64)
    result.real, result.imag = np.cos(angle), np.sin(angle)
    return result


def unit_power(samples: Samples) -> Samples:
    """The samples scaled to a mean power of 1."""
    return samples / np.sqrt(power(samples).mean())


def softmax(scores: Floats) -> Floats:
    """Probabilities from log odds."""
    shares: Floats = np.exp(scores - scores.max())
    return shares / float(shares.sum())


def decibels(ratio: float) -> float:
    """A power ratio in dB, finite even at zero."""
    return 10 * math.log10(max(ratio, 1e-30))
