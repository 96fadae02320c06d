"""Turn a burst's place in a stream into a `Region`: measured, cut out and imaged."""

import math
from collections import deque

import numpy as np
from msgspec.structs import replace

from ..buffer import SlidingBuffer
from ..continuous.look import MOST_SIGNALS
from ..continuous.steady import Portrait
from ..detection.events import CONTEXT, LONGEST_BURST
from ..detection.grid import BINS, spanned
from ..detection.tagger import Ended
from ..detection.tones import cancel_tones, tones_moved
from ..dsp import Floats, Samples, copy_finite, largest, power
from ..measurement.band import Band
from ..measurement.descriptors import is_clipped, measure_envelope
from ..measurement.locate import Place
from ..pdw import Pdw
from .cutout import Channel, channel_for, cut, padding
from .image import ImageRecipe, band_and_image
from .region import LONGEST_SEARCH, Excerpt, Region

HISTORY = LONGEST_BURST + 8 * CONTEXT  # samples before a burst's end that cutting it may need
LONGEST_SHOWN = 1 << 15  # samples of a portrait, in the image of a piece
_COULD_HIDE_ONE = 1.3  # SNR: what a fainter region hides is too faint to be named
_SHORTEST_SEARCH = 256  # samples: a shorter overlap shows no waveform
_RESOLVES_MORE = 1 << 13  # samples, from which a region may hold channels within one bin
_A_TONE = 8  # cycles in a piece: a quarter of the band of a carrier that wanders
_DEEPEST = 1e-13  # noise, of the strongest sample: single precision shows no less


class Imager:
    """Cuts bursts out of the recent samples of one stream."""

    def __init__(self, recipe: ImageRecipe) -> None:
        self.recipe = recipe
        self._unfinished: deque[tuple[int, Channel]] = deque(maxlen=64)  # pieces' ends
        self._shown: deque[tuple[Portrait, Floats]] = deque(maxlen=2 * MOST_SIGNALS)

    def region(self, samples: SlidingBuffer, mark: Ended, end: int) -> Region:
        """The burst that `mark` describes, which ends at index `end` of `samples`."""
        pdw, around, length = mark.pdw, mark.surroundings, round(mark.pdw.length)
        around = around if around.portrait else around.narrowed(length)
        before = min(around.before, end - length - samples.first)
        raw = samples[end - length - before : end + around.after]
        window = np.empty_like(raw)
        copy_finite(raw, window)
        if around.portrait:
            return self._piece(window, before, mark)
        if around.taken is not None:
            window -= around.taken[around.before - before :][: len(window)]
        if len(around.tones):
            cancel_tones(window, tones_moved(around.tones, -before))
        for first, after in around.blanks:
            window[max(before + first, 0) : max(before + after, 0)] = 0
        # Where a receiver rolls off, faint splatter would otherwise weigh as much as the burst.
        at_center = around.noise[min(int((pdw.center + 0.5) * BINS + 0.5), BINS - 1)]
        lowest = max(float(at_center), _DEEPEST * largest(power(window)))
        noise = np.maximum(around.noise, np.float32(lowest))
        place = Place(
            before, before + length, noise, around.guard_band, noise_power=around.noise_power
        )

        band, image = band_and_image(window, place, self.recipe)
        channel = channel_for(band, place)
        for ended_at, earlier in self._unfinished:
            # A sweep moves on, and would be off the centre of its last channel.
            has_moved = abs(band.center - earlier.center) > band.width / 4 > _A_TONE / length
            if mark.follows and ended_at == pdw.start and earlier.holds(band) and not has_moved:
                channel = earlier
        if mark.goes_on:
            self._unfinished.append((pdw.end, channel))
        joins = mark.follows, mark.goes_on
        region = Region(
            *cut_out(window, place, band, channel, pdw, joins), image, is_from_stream=True
        )
        wide = _context_channel(region.pdw, mark, channel)
        if wide is None:
            return region
        first = pdw.start - before
        context = Excerpt(cut(window, 0, len(window), wide, first), first, wide.decimation)
        return region._replace(context=context)

    def _piece(self, window: Samples, before: int, mark: Ended) -> Region:
        """Of a signal that stays on. Its band is known, and its image is its portrait's."""
        pdw, around, after = mark.pdw, mark.surroundings, before + round(mark.pdw.length)
        assert around.portrait
        band = Band(pdw.center, pdw.bandwidth, math.inf)
        channel = channel_for(band, Place(0, LONGEST_BURST, around.noise, around.guard_band))
        pdw = replace(
            pdw,
            noise_density=around.noise_power,
            decimation=channel.decimation,
            clipped=is_clipped(window[before:after]),
        )
        own = cut(window, before, after, channel, pdw.start - before)
        return Region(
            pdw, own, self._image_of(around.portrait), is_from_stream=True, portrait=around.portrait
        )

    def _image_of(self, portrait: Portrait) -> Floats:
        for shown, image in self._shown:
            if shown is portrait:
                return image
        place = Place(
            0, min(len(portrait.samples), LONGEST_SHOWN), np.array([portrait.noise]), center=0.0
        )
        self._shown.append((portrait, band_and_image(portrait.samples, place, self.recipe)[1]))
        return self._shown[-1][1]


def _context_channel(pdw: Pdw, mark: Ended, own: Channel) -> Channel | None:
    """One that shows what the burst may hide, if it may: under it, or beside its own channel."""
    low, high = mark.surroundings.guard_band
    below, above = (own.center - low, high - own.center) if high - low < 1 else (0.5, 0.5)
    if pdw.snr > _COULD_HIDE_ONE and _SHORTEST_SEARCH <= pdw.length <= LONGEST_SEARCH:
        return Channel(own.center, min(below, 0.5), min(above, 0.5), 1)
    reach = mark.pdw.bandwidth / 2 + abs((mark.pdw.center - own.center + 0.5) % 1 - 0.5)
    if pdw.length < _RESOLVES_MORE or reach <= min(own.below, own.above):
        return None
    step = 1 << max(0, math.floor(math.log2(0.4 / reach)))
    return Channel(own.center, min(below, reach), min(above, reach), step)


def cut_out(
    window: Samples,
    place: Place,
    band: Band,
    channel: Channel,
    pdw: Pdw,
    joins: tuple[bool, bool] = (False, False),
) -> tuple[Pdw, Samples]:
    """The record with its measurements, and the burst's samples.

    They have no padding at the start or the end where it `joins` another piece.
    """
    length, step, (follows, goes_on) = place.end - place.start, channel.decimation, joins
    pad = padding(band, length, channel)
    lead_in = 0 if follows else min(pad, place.start) // step
    after = place.end if goes_on else min(place.end + pad, len(window))
    samples = cut(window, place.start - lead_in * step, after, channel, pdw.start - place.start)

    noise = _noise_in(band, place)
    level = band.energy * noise / length
    edges, origin = (place.start, place.end), pdw.start - place.start
    envelope = None if any(joins) else measure_envelope(window, *edges, band, noise, origin)
    measured = replace(
        pdw,
        center=(channel.center + 0.5) % 1 - 0.5,
        bandwidth=band.width,
        power=level,
        snr=level / (place.noise_power or float(place.noise[0])),
        noise_density=noise,
        decimation=step,
        lead_in=lead_in,
        is_piece=follows or goes_on,
        envelope=envelope,
        clipped=is_clipped(window[place.start : place.end]),
    )
    return measured, samples


def _noise_in(band: Band, place: Place) -> float:
    """The harmonic mean, since the burst's energy was summed over the noise bin by bin."""
    count = len(place.noise)
    first = math.floor((band.center - band.width / 2 + 0.5) * count + 0.5)
    levels = spanned(place.noise, first, first + math.ceil(band.width * count)).tolist()
    return float(len(levels) / sum(1 / level for level in levels))
