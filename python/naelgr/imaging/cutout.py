"""Cut a burst out of its stream: centred, filtered with room to spare, and padded."""

import math
from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Samples, shift
from ..fourier import fast_size, plan
from ..measurement.band import Band
from ..measurement.locate import Place

_SPARE = 3.0  # the least output rate, over the burst's bandwidth
PASSBAND = 0.4  # of the output rate, on each side
_MOST_DECIMATION = 256
_FAINT = 150.0  # in noise densities: so little energy may show only a part of the burst
_IN_THE_CACHE = 28 << 10  # samples that are filtered at a time, of a long burst
_FILTER_REACH = 16  # output samples


class Channel(NamedTuple):
    """A slice of the input band. Frequencies are in cycles an input sample."""

    center: float
    below: float  # how far the passband reaches
    above: float
    decimation: int

    def holds(self, band: Band) -> bool:
        """Whether all of `band` passes."""
        offset = band.center - self.center
        return -self.below <= offset - band.width / 2 and offset + band.width / 2 <= self.above


def channel_for(band: Band, place: Place) -> Channel:
    """The narrowest channel that surely holds the burst and keeps its neighbours out."""
    width = 1.0 if band.energy < _FAINT else max(band.width, 12 / (place.end - place.start))
    if band.energy < 3 * _FAINT:
        width *= 1.5
    decimation = min(1 << max(0, math.floor(-math.log2(_SPARE * width))), _MOST_DECIMATION)
    reach = PASSBAND / decimation if decimation > 1 else 0.5
    low, high = place.guard_band
    below = reach if low == -0.5 or high - low == 1 else min(reach, band.center - low)
    above = reach if high == 0.5 or high - low == 1 else min(reach, high - band.center)
    return Channel(band.center, below, above, decimation)


def padding(band: Band, length: int, channel: Channel) -> int:
    """Input samples to keep on each side: more where the burst's edges are in doubt."""
    share = 0.35 if band.energy < 3 * _FAINT else 0.1
    return max(round(share * length), 32, 8 * channel.decimation)


def cut(window: Samples, first: int, after: int, channel: Channel, origin: int) -> Samples:
    """The channel's samples from `first` up to `after`, at their own level.

    `origin` is the window's offset in the stream, which fixes the phase: cuts that meet, join.
    """
    step = channel.decimation
    plain = step == 1 and channel.below == channel.above == 0.5
    if not plain and after - first > 2 * (part := max(_IN_THE_CACHE // step, 256) * step):
        starts = range(first, after, part)
        return np.concatenate(
            [cut(window, n, min(n + part, after), channel, origin) for n in starts]
        )
    margin = 0 if plain else _FILTER_REACH * max(step, 4)
    start = max(0, first - margin)
    phase = -2 * math.pi * (channel.center * (origin + start) % 1)
    centred = shift(window[start : after + margin], -channel.center, phase)
    if plain:
        return centred
    count = -(-(after - first) // step)
    size = fast_size(max(count + 2 * margin // step, 16) * step, step) // step
    forward, back = plan((size * step,)), plan((size,), inverse=True)
    lead = margin - (first - start)
    forward.input_array[:] = 0
    forward.input_array[lead : lead + len(centred)] = centred
    forward.execute()
    transition = 0.1 / step if step > 1 else 0.01
    _pass(forward.output_array, channel.below, channel.above, transition, back.input_array)
    back.execute()
    samples: Samples = back.output_array[margin // step :][:count].copy()
    return samples


@compiled
def _pass(spectrum: Samples, below: float, above: float, transition: float, out: Samples) -> None:
    for k in range(-(out.size // 2), out.size - out.size // 2):
        frequency = k / spectrum.size
        beyond = min(max(-below - frequency, frequency - above, 0.0) / transition, 1.0)
        gain = 1 - beyond * beyond * (3 - 2 * beyond)
        out[k] = spectrum[k] * np.float32(gain / spectrum.size)
