"""Between the signals that stay on and the detector's bursts."""

import numpy as np

from ..continuous.watch import Piece, Watch
from ..dsp import Floats, mean
from .events import CONTEXT, Detection, Surroundings
from .grid import BINS
from .tones import NO_TONES

_PASSED = 0.75  # of a signal's bandwidth, on each side of its centre


def as_burst(piece: Piece, watch: Watch, end: int) -> Detection:
    """`end` is that of the samples so far."""
    reach = _PASSED * piece.width
    around = Surroundings(
        np.full(BINS, piece.noise, np.float32),
        piece.noise,
        (piece.center - reach, piece.center + reach) if reach < 0.5 else (-0.5, 0.5),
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
