"""What the detector reports. Offsets count samples; frequencies are in cycles a sample."""

from typing import NamedTuple

from ..continuous.steady import Portrait
from ..dsp import Floats, Samples

LONGEST_BURST = 1 << 20  # samples; a longer one comes in pieces
CONTEXT = 4096  # samples on each side of a burst that the stream is sure to hold, gaps aside
FARTHEST_HIDDEN = 6 * CONTEXT  # samples beyond a burst to which a signal that it hides may reach


class Surroundings(NamedTuple):
    """What it takes to cut a burst out cleanly."""

    noise: Floats  # density in each bin, as power a sample, with any signal that it lies inside
    noise_power: float  # the receiver's own, in the whole band
    guard_band: tuple[float, float]  # the frequencies about the burst that no other occupies
    tones: Floats  # the steady tones at the burst's first sample
    before: int  # usable samples before the burst
    after: int  # and after it
    blanks: tuple[tuple[int, int], ...] = ()  # stronger bursts within it, counted from its start
    hides: tuple[int, int] = (0, 0)  # how far before and after it a weaker signal may reach
    taken: Samples | None = None  # what has to be subtracted, from `before` to `after`
    portrait: Portrait | None = None  # of the signal that stays on, if this is a piece of one

    def narrowed(self, length: int) -> "Surroundings":
        """With no more samples on each side than a burst of this length is cut out with."""
        reach = max(length // 2, 512) + 2048 * (length > CONTEXT)
        before, after = (max(reach, hidden) for hidden in self.hides)
        return self._replace(before=min(self.before, before), after=min(self.after, after))


class Detection(NamedTuple):
    """A burst that has ended. A band that crosses ±1/2 reaches beyond it."""

    start: int
    end: int
    center: float
    width: float
    power: float
    surroundings: Surroundings
    cut_short: bool = False
    follows: bool = False  # it carries on from a piece that ended at its start
    goes_on: bool = False  # another piece follows
