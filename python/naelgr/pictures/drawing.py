"""A picture as plain data, which matplotlib, the viewer and the report's script each draw."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..dsp import Floats

Limits = tuple[float, float]

RECEIVED, FITTED, GUIDE = "#74aee3", "#d9400b", "#687078"  # the colours of curves
KEY = {"received": RECEIVED, "fitted": FITTED}
IMAGE_COLOURS = "#ffffff", "#9ecae1", "#1f5fa8", "#081d58"
COLUMNS, ROWS = 3, 2  # of a picture's plots
POINTS = 800  # about the most in a curve


class Curve(NamedTuple):
    """A line, which breaks at NaN, or else dots. Its `width` is in pixels."""

    x: Floats
    y: Floats
    colour: str
    width: float = 1.0
    is_dotted: bool = False


class Plot(NamedTuple):
    """One pair of axes. An `image` fills them, from its first row upward."""

    title: str
    x_label: str
    x_limits: Limits
    y_label: str
    y_limits: Limits
    curves: list[Curve]
    image: NDArray[np.uint8] | None = None
    is_square: bool = False  # its two scales are one


class Picture(NamedTuple):
    """Lines of text over six plots. The units of its image's axes are in seconds and Hz."""

    title: str
    notes: list[str]
    plots: list[Plot]
    time_unit: float = 1.0
    frequency_unit: float = 1.0


def with_fit(x: Floats, values: Sequence[Floats]) -> list[Curve]:
    """What was received, wide enough to show beside a perfect fit, and then any such fit."""
    received, *fitted = values
    wide = Curve(x, received, RECEIVED, 3.5 if fitted else 2.0)
    return [wide, *(Curve(x, y, FITTED, 1.3) for y in fitted)]


def in_blocks(values: NDArray[Any], most: int = POINTS) -> NDArray[Any]:
    """As up to `most` rows, each of which is to become one point."""
    size = -(-len(values) // most)
    return values[: len(values) // size * size].reshape(-1, size)
