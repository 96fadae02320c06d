"""Make a `Region` of a window that holds a burst, where no tagger has been before."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..detection.events import LONGEST_BURST
from ..dsp import Samples, largest, power
from ..errors import InputError, in_range
from ..fourier import analytic
from ..measurement.locate import Place, locate
from ..pdw import Pdw, Stream
from .cutout import channel_for
from .image import ImageRecipe, band_and_image
from .imager import cut_out
from .region import Region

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


def region_in_window(
    window: Samples,
    stream: Stream,
    recipe: ImageRecipe,
    offset: float | None = None,
    guard_band: tuple[float, float] = WHOLE_BAND,
    one_sided: bool = False,
) -> Region:
    """Find, measure, cut out and image the burst. The window starts at the stream's `offset`.

    The argument `offset` is the burst's centre in Hz from the tuning, if known.
    `guard_band` is the band to look in, in cycles a sample.
    `one_sided` samples were real, and hold nothing below 0 Hz.
    """
    rate = stream.rate
    center = None if offset is None else in_range("offset", offset, -rate / 2, rate / 2) / rate
    place = locate(
        window,
        center,
        UPPER_HALF if one_sided and guard_band == WHOLE_BAND else guard_band,
        one_sided,
    )
    return region_at(window, place, stream, recipe)


def region_at(window: Samples, place: Place, stream: Stream, recipe: ImageRecipe) -> Region:
    """The same for a burst whose place is known."""
    band, image = band_and_image(window, place, recipe)
    pdw = Pdw(stream, stream.offset + place.start, place.end - place.start)
    pdw, samples = cut_out(window, place, band, channel_for(band, place), pdw)
    return Region(pdw, samples, image, center_known=place.center is not None)
