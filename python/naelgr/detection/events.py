"""What the detector reports. Offsets count samples; frequencies are in cycles a sample."""

from typing import NamedTuple

from ..dsp import Floats, mean

LONGEST_BURST = 1 << 20  # samples; a longer one comes in pieces
CONTEXT = 4096  # samples on each side of a burst that the stream is sure to hold, gaps aside


class Surroundings(NamedTuple):
    """What it takes to cut a burst out cleanly."""

    noise: Floats  # density in each bin of the spectrogram, as power a sample
    guard_band: tuple[float, float]  # the frequencies about the burst that no other occupies
    tones: Floats  # the steady tones at the burst's first sample
    before: int  # usable samples before the burst
    after: int  # and after it

    @property
    def noise_power(self) -> float:
        """In the whole band."""
        return mean(self.noise)


class Detection(NamedTuple):
    """A burst has ended."""

    burst_id: int
    start: int
    end: int
    center: float
    width: float
    power: float
    surroundings: Surroundings
    cut_short: bool = False
    follows: bool = False  # it carries on from a piece that ended at its start
    goes_on: bool = False  # another piece follows
    withdrawn: bool = False  # it turned out to be part of another burst


class Opening(NamedTuple):
    """A burst has begun. Its `Detection` follows, under the same id."""

    burst_id: int
    start: int
    center: float
    width: float
    is_whole: bool = False  # its end was decided with its start


Event = Opening | Detection
