"""Give the detector's events their times and radio frequencies, through gaps and retunes."""

from typing import NamedTuple

from msgspec.structs import replace

from ..dsp import Samples
from ..errors import in_range, positive
from ..pdw import Pdw, Stream, Time
from .detector import DEFAULT_FALSE_ALARMS, Detector
from .events import Detection, Surroundings
from .limits import Judge, Limits

_CLOCK_SLACK = 1.5  # samples by which a new time may differ without meaning a gap


class Began(NamedTuple):
    """A burst starts at `offset`, which counts the samples that were fed."""

    offset: int
    pdw: Pdw


class Ended(NamedTuple):
    """A burst ends just before `offset`."""

    offset: int
    pdw: Pdw
    surroundings: Surroundings
    follows: bool = False  # it carries on from a piece that ended at its start
    goes_on: bool = False


Mark = Began | Ended


class Tagger:
    """Finds and measures bursts in a stream, and numbers those that are wanted."""

    def __init__(
        self,
        sample_rate: float,
        center_frequency: float = 0.0,
        false_alarms_per_hour: float = DEFAULT_FALSE_ALARMS,
        limits: Limits | None = None,
        source: str = "",
        learning: int | None = None,
    ) -> None:
        self.detector = Detector(sample_rate, false_alarms_per_hour, learning)
        self._judge = Judge(limits or Limits())
        tuning = in_range("center_frequency", center_frequency)
        self.stream = Stream(float(sample_rate), tuning, source=source)
        self.settling_time = 0.0  # seconds that are passed over after a retune
        self.seen = self.detected = self.lost_samples = 0  # `seen` counts unwanted bursts too
        self._has_clock = False
        self._skipped = 0  # samples that records count, and the detector never saw

    @property
    def limits(self) -> Limits:
        """Which bursts are wanted."""
        return self._judge.limits

    @limits.setter
    def limits(self, limits: Limits) -> None:
        self._judge.limits = limits

    @property
    def carriers(self) -> list[float]:
        """The bare carriers that are background, as radio frequencies in Hz."""
        return [self.stream.tuning + each * self.stream.rate for each in self.detector.carriers]

    def anew(self) -> "Tagger":
        """A tagger with the same settings, at the start of a new stream."""
        stream, sensitivity = self.stream, self.detector.false_alarms_per_hour
        tagger = Tagger(stream.rate, stream.tuning, sensitivity, self.limits, stream.source or "")
        tagger.settling_time = self.settling_time
        return tagger

    def feed(self, samples: Samples) -> list[Mark]:
        """Take in more samples, and return the marks that they decide."""
        return self._marks(self.detector.feed(samples))

    def flush(self, same_background: bool = False) -> list[Mark]:
        """End the input, or an unbroken run of it, and return the last marks."""
        return self._marks(self.detector.flush(same_background), is_final=True)

    def interrupt(self, lost: int) -> list[Mark]:
        """Break the run, and count samples that never arrived into later offsets and times."""
        marks = self.flush(same_background=True)
        self._skipped += lost
        self.lost_samples += lost
        return marks

    def describe(
        self,
        sample_rate: float | None = None,
        center_frequency: float | None = None,
        time: Time | None = None,
        source: str = "",
    ) -> list[Mark]:
        """State what is known of the next sample. A change breaks the run and cuts bursts short."""
        stream = self.stream = replace(self.stream, source=self.stream.source or source)
        rate = stream.rate if sample_rate is None else positive("sample_rate", sample_rate)
        tuning = stream.tuning if center_frequency is None else center_frequency
        in_range("center_frequency", tuning)
        in_range("the time's fraction", time[1] if time else 0)
        offset = self.detector.received + self._skipped
        expected = stream.time_at(offset)
        late = 0.0
        if time is not None and self._has_clock:
            late = (time[0] - expected[0] + time[1] - expected[1]) * stream.rate
        retuned = (rate, tuning) != (stream.rate, stream.tuning)
        marks = []
        if retuned or abs(late) > _CLOCK_SLACK:
            marks = self.flush(same_background=not retuned)
            self.lost_samples += round(late) if late > _CLOCK_SLACK and not retuned else 0
            if retuned and self.detector.received:
                self.detector.skip(round(self.settling_time * rate))
        self.stream = replace(
            stream, rate=rate, tuning=float(tuning), offset=offset, time=time or expected
        )
        self._has_clock |= time is not None
        self.detector.set_sample_rate(rate)
        return marks

    def _marks(self, bursts: list[Detection], is_final: bool = False) -> list[Mark]:
        marks: list[Mark] = []
        self.seen += len(bursts)
        for burst, pdw in self._judge.wanted([(b, self._pdw(b)) for b in bursts], is_final):
            pdw = replace(pdw, burst_id=self.detected)
            self.detected += 1
            began = Pdw(pdw.stream, pdw.start, 0, pdw.center, pdw.bandwidth, burst_id=pdw.burst_id)
            ended = Ended(burst.end, pdw, burst.surroundings, burst.follows, burst.goes_on)
            marks += [Began(burst.start, began), ended]
        self.detector.held_from = self._judge.earliest
        return marks

    def _pdw(self, burst: Detection) -> Pdw:
        return Pdw(
            self.stream,
            burst.start + self._skipped,
            burst.end - burst.start,
            (burst.center + 0.5) % 1 - 0.5,
            burst.width,
            power=burst.power,
            snr=burst.power / burst.surroundings.noise_power,
            cut_short=burst.cut_short,
            is_piece=burst.follows or burst.goes_on or burst.surroundings.portrait is not None,
        )
