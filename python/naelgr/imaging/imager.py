"""Turn a burst's place in a stream into a `Burst`: measured, cut out and imaged."""

import math
from collections import deque

import numpy as np

from ..buffer import SlidingBuffer
from ..burst import Burst, Fields
from ..detection.events import CONTEXT, LONGEST_BURST
from ..detection.grid import BINS
from ..detection.tagger import Ended
from ..detection.tones import cancel_tones, copy_finite, tones_moved
from ..dsp import Samples, decibels, largest, power
from ..fields import PIECE
from ..measurement.band import Band
from ..measurement.locate import Place
from .cutout import Channel, channel_for, cut, padding
from .image import ImageRecipe, band_and_image

HISTORY = LONGEST_BURST + 8 * CONTEXT  # samples before a burst's end that cutting it may need
_DEEPEST = 1e-13  # noise, of the strongest sample: single precision shows no less


class Imager:
    """Cuts bursts out of the recent samples of one stream."""

    def __init__(self, recipe: ImageRecipe) -> None:
        self.recipe = recipe
        self._unfinished: deque[tuple[int, Channel]] = deque(maxlen=64)  # pieces' ends

    def burst(self, samples: SlidingBuffer, mark: Ended, end: int) -> Burst:
        """The burst that `mark` describes, which ends at index `end` of `samples`."""
        fields, around = mark.fields, mark.surroundings
        length = fields["end_offset"] - fields["start_offset"]
        context = max(length // 2, 512) + 2048 * (length > CONTEXT)
        before = min(around.before, context, end - length - samples.first)
        raw = samples[end - length - before : end + min(around.after, context)]
        window = np.empty_like(raw)
        copy_finite(raw, window)
        if len(around.tones):
            cancel_tones(window, tones_moved(around.tones, -before))
        # Where a receiver rolls off, faint splatter would otherwise weigh as much as the burst.
        middle = (fields["center_frequency"] - mark.tuning) / fields["input_rate"] + 0.5
        least = around.noise[min(int(middle * BINS + 0.5), BINS - 1)]
        least = max(float(least), _DEEPEST * largest(power(window)))
        noise = np.maximum(around.noise, np.float32(least))
        place = Place(
            before, before + length, noise, around.guard_band, noise_power=around.noise_power
        )

        band, image = band_and_image(window, place, self.recipe)
        channel = channel_for(band, place)
        for ended_at, earlier in self._unfinished:
            if mark.follows and ended_at == fields["start_offset"] and earlier.holds(band):
                channel = earlier
        if mark.goes_on:
            self._unfinished.append((fields["end_offset"], channel))
        burst = cut_burst(
            window, place, band, channel, fields, mark.tuning, mark.follows, mark.goes_on
        )
        burst.image = image
        return burst


def cut_burst(
    window: Samples,
    place: Place,
    band: Band,
    channel: Channel,
    fields: Fields,
    tuning: float = 0.0,
    follows: bool = False,
    goes_on: bool = False,
) -> Burst:
    """The burst's samples, and `fields` with its measurements. Pieces get no padding at a join."""
    length, rate, step = place.end - place.start, fields["input_rate"], channel.decimation
    pad = padding(band, length, channel)
    lead_in = 0 if follows else min(pad, place.start) // step
    after = place.end if goes_on else min(place.end + pad, len(window))
    origin = fields["start_offset"] - place.start
    samples = cut(window, place.start - lead_in * step, after, channel, origin)

    noise = _noise_in(band, place)
    level = band.energy * noise / length
    measured = {
        "center_frequency": tuning + channel.center * rate,
        "bandwidth": band.width * rate,
        "snr_db": decibels(level / (place.noise_power or float(place.noise[0]))),
        "pwr_db": decibels(level),
        "noise_density": decibels(noise) - decibels(rate),
        "sample_rate": rate / step,
        "lead_in": lead_in,
    }
    return Burst(fields | measured | ({PIECE: True} if follows or goes_on else {}), samples)


def _noise_in(band: Band, place: Place) -> float:
    """The harmonic mean, since the burst's energy was summed over the noise bin by bin."""
    count = len(place.noise)
    first = max(0, min(math.floor((band.center - band.width / 2 + 0.5) * count + 0.5), count - 1))
    levels = place.noise[first : first + math.ceil(band.width * count)].tolist()
    return float(len(levels) / sum(1 / level for level in levels))
