"""Give the detector's events their times and radio frequencies, through gaps and retunes."""

import itertools
from typing import NamedTuple

from ..burst import Fields
from ..dsp import Samples, decibels
from ..errors import in_range, positive
from .detector import DEFAULT_FALSE_ALARMS, Detector
from .events import Detection, Event, Surroundings
from .limits import Limits

Time = tuple[int, float]  # whole seconds and a fraction: one double cannot resolve a sample

_CLOCK_SLACK = 1.5  # samples by which a new time may differ without meaning a gap


class Began(NamedTuple):
    """A burst starts at `offset`, which counts the samples that were fed."""

    offset: int
    fields: Fields


class Ended(NamedTuple):
    """A burst ends just before `offset`. One that is not `wanted` is not to be cut out."""

    offset: int
    fields: Fields
    surroundings: Surroundings
    tuning: float  # Hz at the stream's zero frequency
    wanted: bool = True
    follows: bool = False  # it carries on from a piece that ended at its start
    goes_on: bool = False


Mark = Began | Ended


class Tagger:
    """Finds and measures bursts in a stream, in physical units."""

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
        self.limits = limits or Limits()
        self.source = source
        self.sample_rate = float(sample_rate)
        self.center_frequency = in_range("center_frequency", center_frequency)
        self.settling_time = 0.0  # seconds that are passed over after a retune
        self.seen = self.detected = self.lost_samples = 0  # `seen` counts unwanted bursts too
        self._anchor: tuple[int, Time] = (0, (0, 0.0))
        self._has_clock = False
        self._skipped = 0
        self._ids = itertools.count()
        self._announced: dict[int, int] = {}  # the detector's ids, and ours for wanted bursts

    def anew(self) -> "Tagger":
        """A tagger with the same settings, at the start of a new stream."""
        sensitivity = self.detector.false_alarms_per_hour
        tagger = Tagger(
            self.sample_rate, self.center_frequency, sensitivity, self.limits, self.source
        )
        tagger.settling_time = self.settling_time
        return tagger

    def feed(self, samples: Samples) -> list[Mark]:
        """Take in more samples, and return the marks that they decide."""
        return self._marks(self.detector.feed(samples))

    def flush(self, same_background: bool = False) -> list[Mark]:
        """End the input, or an unbroken run of it, and return the last marks."""
        return self._marks(self.detector.flush(same_background))

    def interrupt(self, lost: int) -> list[Mark]:
        """Break the run, and count samples that never arrived into later offsets and times."""
        marks = self.flush(same_background=True)
        self._anchor = self._anchor[0] - lost, self._anchor[1]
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
        rate = self.sample_rate if sample_rate is None else positive("sample_rate", sample_rate)
        tuning = self.center_frequency if center_frequency is None else center_frequency
        in_range("center_frequency", tuning)
        in_range("the time's fraction", time[1] if time else 0)
        self.source = self.source or source
        offset = self.detector.received
        expected = self._time_at(offset)
        late = 0.0
        if time is not None and self._has_clock:
            late = (time[0] - expected[0] + time[1] - expected[1]) * self.sample_rate
        retuned = (rate, tuning) != (self.sample_rate, self.center_frequency)
        marks = []
        if retuned or abs(late) > _CLOCK_SLACK:
            marks = self.flush(same_background=not retuned)
            self.lost_samples += round(late) if late > _CLOCK_SLACK and not retuned else 0
            if retuned and offset:
                self.detector.skip(round(self.settling_time * rate))
        self._anchor = offset, time or expected
        self._has_clock |= time is not None
        self.sample_rate, self.center_frequency = rate, float(tuning)
        self.detector.set_sample_rate(rate)
        return marks

    def _time_at(self, offset: int) -> Time:
        anchor, (seconds, fraction) = self._anchor
        return seconds, fraction + (offset - anchor) / self.sample_rate

    def _marks(self, events: list[Event]) -> list[Mark]:
        marks: list[Mark] = []
        measured = {e.burst_id: self._fields(e) for e in events if isinstance(e, Detection)}
        for event in events:
            if not isinstance(event, Detection):
                self.seen += 1
                fields = self._fields(event)
                # A burst that opened and closed at once can be turned away with no tag at all.
                if self.limits.admit(measured[event.burst_id] if event.is_whole else fields):
                    fields["burst_id"] = self._announced[event.burst_id] = next(self._ids)
                    marks.append(Began(event.start, fields))
            elif event.burst_id in self._announced:
                fields = measured[event.burst_id]
                fields["burst_id"] = self._announced.pop(event.burst_id)
                wanted = not event.withdrawn and self.limits.admit(fields)
                self.detected += wanted
                context = event.surroundings, self.center_frequency
                marks.append(
                    Ended(event.end, fields, *context, wanted, event.follows, event.goes_on)
                )
        return marks

    def _fields(self, event: Event) -> Fields:
        fields = {
            "source": self.source,
            "start_offset": event.start + self._skipped,
            "start_time": float(sum(self._time_at(event.start))),
            "center_frequency": self.center_frequency + event.center * self.sample_rate,
            "bandwidth": event.width * self.sample_rate,
            "input_rate": self.sample_rate,
        }
        if isinstance(event, Detection):
            fields |= {
                "end_offset": event.end + self._skipped,
                "duration": (event.end - event.start) / self.sample_rate,
                "snr_db": decibels(event.power / event.surroundings.noise_power),
                "pwr_db": decibels(event.power),
                "cut_short": event.cut_short,
            }
        return fields
