"""The picture of a burst that the networks read."""

import math
from dataclasses import dataclass

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples, largest
from ..errors import InputError, in_range, positive
from ..fourier import fast_size, fft, zoom
from ..measurement.band import Band, measure_band
from ..measurement.locate import Place
from ..pdw import Pdw
from .cwd import choi_williams


@dataclass(frozen=True)
class ImageRecipe:
    """How images are made. Weights are good only for the recipe they were trained on."""

    size: int = 64  # rows and columns
    sigma: float = 10.0  # of the Choi-Williams kernel
    margin: float = 1.5  # the image's height over the burst's bandwidth

    def __post_init__(self) -> None:
        if self.size not in (64, 128, 256, 512):
            raise InputError(f"the image size must be 64, 128, 256 or 512, not {self.size}")
        positive("sigma", self.sigma)
        in_range("margin", self.margin, 1, 8)

    def __str__(self) -> str:
        return f"cwd size={self.size} sigma={self.sigma:g} margin={self.margin:g}"


def band_and_image(window: Samples, place: Place, recipe: ImageRecipe) -> tuple[Band, Floats]:
    """The burst's band, and its image: time across, frequency upward, zero mean, unit variance."""
    length = place.end - place.start
    spectrum = fft(window[place.start : place.end], fast_size(length))
    size = len(spectrum)
    band = measure_band(spectrum, length, place.noise, place.guard_band, place.center)
    count = _zoomed_count(band.width * size, recipe)
    clear = 2 * min(band.center - place.guard_band[0], place.guard_band[1] - band.center)
    kept = (
        count // 2 if place.guard_band == (-0.5, 0.5) else min(count // 2, math.ceil(clear * size))
    )
    zoomed = zoom(spectrum, round(band.center * size), max(kept, 1), count)
    _normalise(zoomed)
    image = choi_williams(zoomed, recipe.size, recipe.size, recipe.sigma)
    _standardise(image.ravel())
    return band, image


def image_extent(pdw: Pdw, recipe: ImageRecipe) -> tuple[float, float, float]:
    """The seconds that the image of a freshly measured burst spans, and its edges in Hz."""
    seconds = fast_size(pdw.length) / pdw.stream.rate
    reach = _zoomed_count(pdw.bandwidth * fast_size(pdw.length), recipe) / seconds / 4
    return seconds, pdw.frequency - reach, pdw.frequency + reach


def _zoomed_count(bins: float, recipe: ImageRecipe) -> int:
    """The distribution spans half of the zoomed rate."""
    count = recipe.size * math.ceil(2 * (recipe.margin * bins) / recipe.size)
    return count if count <= 16 * recipe.size else fast_size(count, recipe.size)


@compiled
def _normalise(samples: Samples) -> None:
    """Keep lag products within float32, whatever the level."""
    parts = samples.view(np.float32)
    parts *= np.float32(1 / max(largest(parts), 1e-30))


@compiled
def _standardise(pixels: Floats) -> None:
    total = squares = 0.0
    for n in range(pixels.size):
        total += pixels[n]
        squares += pixels[n] * pixels[n]
    mean = total / pixels.size
    gain = 1 / math.sqrt(max(squares / pixels.size - mean * mean, 1e-12))
    for n in range(pixels.size):
        pixels[n] = (pixels[n] - mean) * gain
