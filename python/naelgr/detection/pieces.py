"""Between the signals that stay on and the detector's bursts."""

import numpy as np

from ..continuous.steady import Steady
from ..continuous.watch import Piece, Watch
from ..dsp import Floats, Samples, mean
from .background import learn_background
from .episode import Episode, parse
from .events import CONTEXT, Detection, Surroundings
from .grid import BINS, BLOCK, ROW, ROW_LAG, fill_rows
from .tones import NO_TONES

_NARROW = 1 / 6  # of the band: a wider signal is not decimated, and so needs no filter
_PASSED = 0.75  # of a signal's bandwidth, on each side of its centre


def as_burst(piece: Piece, watch: Watch, end: int) -> Detection:
    """`end` is that of the samples so far."""
    reach = _PASSED * piece.width
    around = Surroundings(
        np.full(BINS, piece.noise, np.float32),
        piece.noise,
        (piece.center - reach, piece.center + reach) if piece.width < _NARROW else (-0.5, 0.5),
        NO_TONES,
        min(piece.start - watch.start, CONTEXT),
        min(end - piece.end, CONTEXT),
        portrait=piece.portrait,
    )
    return Detection(*piece[:5], around, True, piece.follows, piece.goes_on)


def beside_steady(burst: Detection, watch: Watch, remains: Floats) -> Detection:
    """With what was subtracted from its samples, and with the receiver's own noise for its SNR."""
    around = burst.surroundings.narrowed(burst.end - burst.start)
    is_free = remains < around.noise.min()
    return burst._replace(
        surroundings=around._replace(
            taken=watch.taken.between(burst.start - around.before, burst.end + around.after),
            noise_power=min(mean(around.noise[is_free]), around.noise_power)
            if is_free.any()
            else around.noise_power,
        )
    )


def count_bursts(samples: Samples, signal: Steady, threshold: float) -> int:
    """How many the detector would find in a signal's band, if it were left in these samples."""
    samples = samples[: len(samples) // BLOCK * BLOCK].copy()
    background, rows = learn_background(samples), np.empty((len(samples) // ROW, BINS), np.float32)
    fill_rows(rows, samples, 0)
    bursts, _ = parse(Episode(samples, rows, -ROW_LAG, background), threshold)
    return sum(signal.overlaps(burst.center, burst.width) for burst in bursts)
