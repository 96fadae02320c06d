"""Random choices that every generator of signals makes."""

from collections.abc import Sequence
from typing import Any

from numpy.random import Generator


def pick(rng: Generator, choices: Sequence[Any]) -> Any:
    """One of the choices, each as likely as the others."""
    return choices[rng.integers(len(choices))]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """A number whose logarithm is uniform between the limits."""
    return low * (high / low) ** rng.random()
