"""The pulse descriptor word: one burst's record, from the detector to the logger.

Times count input samples, frequencies are in cycles an input sample, and powers are linear.
`recordings/fields.py` turns a record into the Hz, seconds and dB of PDUs and files.
"""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

UNKNOWN = "unknown"

Time = tuple[int, float]  # whole seconds and a fraction: one double cannot resolve a sample


class Stream(Struct, frozen=True):
    """What ties an unbroken run of samples to the world."""

    rate: float = 1.0
    tuning: float = 0.0  # Hz at zero frequency
    offset: int = 0  # of the sample that arrived at `time`
    time: Time = (0, 0.0)
    source: str | None = None
    stream_id: int | None = None  # of the tagger block that it passed

    def time_at(self, offset: float) -> Time:
        """When a sample arrived."""
        seconds, fraction = self.time
        return seconds, fraction + (offset - self.offset) / self.rate

    def from_sample(self, offset: int) -> "Stream":
        """The same stream, counted from another of its samples."""
        return replace(self, offset=offset, time=self.time_at(offset))


class Label(Struct, frozen=True):
    """A burst's modulation. Its family gives the unit of each of the `parameters`."""

    modulation: str
    confidence: float
    parameters: dict[str, Any] = {}
    arn_ran: bool | None = None  # where the radar stage has seen the burst
    explained: float | None = None  # the share of the energy that its fit did; not in PDUs
    runners_up: dict[str, float] = {}  # the next likeliest labels, with their probabilities


def runners_up(probabilities: Mapping[str, float]) -> dict[str, float]:
    """The three labels after the likeliest."""
    ranked = sorted(probabilities, key=probabilities.__getitem__, reverse=True)
    return {label: probabilities[label] for label in ranked[1:4]}


class Envelope(Struct, frozen=True):
    """A pulse's shape, finer than a sample. What noise hides is 0."""

    arrival: float  # of the leading half-amplitude point; sample n is at n
    width: float  # between the half-amplitude points
    rise: float = 0.0  # from 10 to 90% of the amplitude
    fall: float = 0.0
    droop: float = 0.0  # the top's power at its start over that at its end
    peak: float = 0.0  # power

    def in_input(self, first: int, step: float) -> "Envelope":
        """Measured in samples `step` apart from `first` on. Decimation has blurred the edges."""
        moved = replace(self, arrival=first + self.arrival * step, width=self.width * step)
        return moved if step == 1 else replace(moved, rise=0.0, fall=0.0)


class Pdw(Struct, frozen=True):
    """One burst. A measurement that has yet to be made is 0."""

    stream: Stream
    start: int = 0
    length: float = 0
    center: float = 0.0
    bandwidth: float = 0.0
    power: float = 0.0  # of full scale
    snr: float = 0.0  # over the noise in the whole band
    noise_density: float = 0.0  # under the burst, as power a sample
    decimation: float = 0.0  # input samples to each of those cut out
    lead_in: int = 0  # cut samples before the burst
    cut_short: bool = False
    is_piece: bool = False  # of a long burst
    dropped: bool = False
    burst_id: int | None = None
    signal_index: int | None = None  # among the signals that were separated in one burst
    label: Label | None = None
    emitter_id: int | None = None
    envelope: Envelope | None = None  # of a pulse that stands clear of the noise
    clipped: bool = False

    @property
    def end(self) -> int:
        """The first sample after the burst."""
        return self.start + round(self.length)

    @property
    def modulation(self) -> str:
        """The label's name; `unknown` if there is none yet."""
        return self.label.modulation if self.label else UNKNOWN

    @property
    def start_time(self) -> float:
        """In seconds. Like the next two, it can be compared across retunes and changes of rate."""
        return float(sum(self.stream.time_at(self.start)))

    @property
    def duration(self) -> float:
        """In seconds."""
        return (self.envelope.width if self.envelope else self.length) / self.stream.rate

    @property
    def frequency(self) -> float:
        """The centre, as a radio frequency in Hz."""
        return self.stream.tuning + self.center * self.stream.rate

    @property
    def toa(self) -> float:
        """The time of arrival, in seconds from the input's first sample."""
        arrival = self.envelope.arrival if self.envelope else max(self.start - 0.5, 0)
        return arrival / self.stream.rate
