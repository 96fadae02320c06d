"""Find the bursts in an episode: a stretch of activity, with all its samples at hand.

Short pulses are taken out first, at the scale of samples. The spectrogram of what is left is taken
apart into regions, and each of those is cut in time where its own band falls silent.
"""

import bisect
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..dsp import Floats, Samples, largest, mean, power
from ..measurement.envelope import Pulse, find_pulses
from ..measurement.noise import quantisation_noise
from .background import Background
from .events import CONTEXT, Detection, Surroundings
from .floor import LEAST, LEVEL, NOISE, fill_stop_bands
from .fragments import find_fragments
from .grid import ROW, ROW_LAG, fill_rows
from .regions import regions_of
from .splitting import bursts_in, pulse_band
from .tones import NO_TONES
from .view import View

_SHORT = 256  # samples: a longer pulse is better judged by its frequencies as well
_SAMPLE_SCALE_COST = 2.0  # nats more, so that this scale adds little to the false alarms
# Times what it stands on: a lower run is a peak of some other signal. Whether one so near the noise
# stands on anything shows only in the spectrogram, which is left to judge it if it fills a row.
_CLEAR = 6.0
_NO_FLOOR = 1e-4  # of the strongest cell: a floor so low may have been learned from one code
_QUANTISED = 3 * CONTEXT  # samples that show the converter's step, if the episode began with one
_RAMPS = 16  # samples, or twice its width: what is longer beside a pulse is another signal
_RINGING = 8  # samples beyond a pulse that are blanked with it, and more for a very strong one


class Episode(NamedTuple):
    """Samples with their tones cancelled, and their rows of the grid."""

    samples: Samples
    rows: Floats
    origin: int  # where the first row's own samples start: before the first, at the start of a run
    background: Background


def parse(episode: Episode, threshold: float) -> tuple[list[Detection], Floats]:
    """The bursts, counted from the episode's first sample, and the skirts that they raise."""
    samples, rows, origin, (floor, _, one_sided) = episode
    if (
        floor[LEVEL].max() < _NO_FLOOR * float(largest(rows.ravel()))
        and not floor[LEAST, 0]
        and (quantisation := quantisation_noise(samples[:_QUANTISED]))
    ):
        floor[LEAST] = quantisation  # a quiet converter has moved for the first time
        fill_stop_bands(floor, True)
    noise = floor[NOISE].copy()
    around = Surroundings(
        noise, mean(noise), (0.0 if one_sided else -0.5, 0.5), NO_TONES, CONTEXT, CONTEXT
    )
    pulses = _short_pulses(samples, noise, threshold)
    bursts = _as_bursts(samples, pulses, around)
    blanks = [_blank_for(pulse) for pulse in pulses]
    if blanks:
        samples, rows = samples.copy(), np.empty_like(rows)
        for first, after in blanks:
            samples[first:after] = 0
        fill_rows(rows, samples, origin + ROW_LAG)

    fragments = find_fragments(rows, floor, threshold)
    view, skirts = View(samples, fragments.cells, origin, around, threshold), fragments.skirts
    regions, longer = regions_of(view, fragments), []
    for region in regions:
        longer += bursts_in(view, region, regions)
    pairs = [
        (short, blank)
        for short, blank in zip(bursts, blanks, strict=True)
        if short.power > _CLEAR * around.noise_power or not _is_a_peak(short, longer)
    ]
    bursts, blanks = [short for short, _ in pairs], [blank for _, blank in pairs]
    bursts += _kept_apart(longer, len(samples), blanks)
    for first, after in blanks:
        skirts[max(0, (first - origin) // ROW - 1) : (after - origin) // ROW + 2] = np.inf
    return bursts, skirts


def _short_pulses(samples: Samples, noise: Floats, threshold: float) -> list[Pulse]:
    # Samples of noise that does not fill the band are not independent.
    cells_a_sample = mean(noise) ** 2 / mean(noise.astype(float) ** 2)
    return [
        pulse
        for pulse in find_pulses(power(samples), mean(noise), cells_a_sample)
        if pulse.end - pulse.start <= (_SHORT if pulse.level > _CLEAR else ROW)
        and pulse.after - pulse.first <= 3 * (pulse.end - pulse.start) + _RAMPS
        and pulse.level > _CLEAR * (pulse.background - 1)
        and pulse.evidence(cells_a_sample) > threshold + _SAMPLE_SCALE_COST
    ]


def _as_bursts(samples: Samples, pulses: list[Pulse], around: Surroundings) -> list[Detection]:
    ends = [-CONTEXT, *(pulse.after for pulse in pulses)]
    starts = [*(pulse.first for pulse in pulses[1:]), len(samples) + CONTEXT]
    return [
        Detection(
            pulse.start,
            pulse.end,
            *pulse_band(samples[pulse.start : pulse.end], pulse.level),
            pulse.level * around.noise_power,
            around._replace(
                before=min(pulse.start - last, CONTEXT), after=min(following - pulse.end, CONTEXT)
            ),
        )
        for pulse, last, following in zip(pulses, ends, starts, strict=False)
    ]


def _is_a_peak(faint: Detection, longer: list[Detection]) -> bool:
    """Whether a longer burst, or a signal that one may hide, is strong enough to have made it."""
    for burst in longer:
        early, late = burst.surroundings.hides
        is_during = burst.start - early - ROW < faint.end and faint.start < burst.end + late + ROW
        if is_during and _CLEAR * burst.power > faint.power:
            return True
    return False


def _blank_for(pulse: Pulse) -> tuple[int, int]:
    """As far as its ringing stays above the noise."""
    reach = _RINGING + min(round(0.3 * math.sqrt(pulse.level)), 4 * ROW)
    return max(0, pulse.first - reach), pulse.after + reach


def _kept_apart(
    bursts: list[Detection], length: int, blanks: list[tuple[int, int]]
) -> Iterator[Detection]:
    """With surroundings that stop short of the bursts before and after, and blank short pulses."""
    ends = sorted([0, *(burst.end for burst in bursts)])
    starts = sorted([length, *(burst.start for burst in bursts)])
    for burst in bursts:
        start, end, around = burst.start, burst.end, burst.surroundings
        last = ends[bisect.bisect(ends, start) - 1]
        following = starts[min(bisect.bisect_left(starts, end), len(starts) - 1)]
        before = min(max(CONTEXT, around.hides[0]), start - last)
        after = min(max(CONTEXT, around.hides[1]), max(following - end, 0))
        near = blanks[
            bisect.bisect(blanks, (start - before - 2 * _SHORT, 0)) : bisect.bisect(
                blanks, (end + after, 0)
            )
        ]
        inside = (*around.blanks, *((a - start, b - start) for a, b in near))
        yield burst._replace(
            surroundings=around._replace(before=before, after=after, blanks=inside)
        )
