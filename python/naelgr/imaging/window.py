"""Make a `Burst` of a window that holds one, where no tagger has been before."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..burst import Burst
from ..detection.events import LONGEST_BURST
from ..dsp import Samples, largest, power
from ..errors import InputError, in_range, positive
from ..fourier import analytic
from ..measurement.locate import locate
from .cutout import channel_for
from .image import ImageRecipe, band_and_image
from .imager import cut_burst

LONGEST_WINDOW = 4 * LONGEST_BURST
WHOLE_BAND, UPPER_HALF = (-0.5, 0.5), (0.0, 0.5)


def checked_samples(samples: ArrayLike) -> Samples:
    """The samples as complex64; real ones become their analytic signal."""
    array: Any = np.asarray(samples)
    if array.dtype.kind not in "iufc" or array.ndim != 1 or not array.size:
        shape = f"shape {array.shape} and type {array.dtype}"
        raise InputError(f"samples must be a non-empty row of numbers, not of {shape}")
    if array.size > LONGEST_WINDOW:
        raise InputError(
            f"one burst can have up to {LONGEST_WINDOW:,} samples, not {array.size:,}; "
            "use `naelgr analyze` or the blocks for a longer recording"
        )
    window = np.ascontiguousarray(
        array if array.dtype.kind == "c" else analytic(array), np.complex64
    )
    if not largest(power(window)) < 1e28:
        raise InputError("samples must be finite and below 1e14, but some are NaN or too large")
    return window


def burst_in_window(
    window: Samples,
    sample_rate: float,
    recipe: ImageRecipe,
    offset: float | None = None,
    guard_band: tuple[float, float] = WHOLE_BAND,
    one_sided: bool = False,
) -> Burst:
    """Find, measure, cut out and image the burst. Its offsets and times count from the window's.

    `offset` is its centre in Hz, if known; `guard_band` the band to look in, in cycles a sample.
    `one_sided` samples were real, and hold nothing below 0 Hz.
    """
    rate = positive("sample_rate", sample_rate)
    center = None if offset is None else in_range("offset", offset, -rate / 2, rate / 2) / rate
    place = locate(
        window,
        center,
        UPPER_HALF if one_sided and guard_band == WHOLE_BAND else guard_band,
        one_sided,
    )
    band, image = band_and_image(window, place, recipe)
    fields = {
        "start_offset": place.start,
        "end_offset": place.end,
        "start_time": place.start / rate,
        "duration": (place.end - place.start) / rate,
        "input_rate": rate,
        "cut_short": False,
    }
    burst = cut_burst(window, place, band, channel_for(band, place), fields)
    burst.image, burst.center_known = image, offset is not None
    return burst
