"""What an emitter's pulses look like, pooled over all of them."""

import math
import statistics
from collections import Counter, deque
from typing import Any, NamedTuple

from ..burst import Fields
from ..labels import UNKNOWN

TRACKED_FIELDS = (
    "source",
    "start_time",
    "center_frequency",
    "bandwidth",
    "duration",
    "snr_db",
    "input_rate",
    "cut_short",
    "modulation",
    "confidence",
    "parameters",
)

_RIVALS = 4  # labels among which a pulse's doubt is taken to be shared
_SUREST = 0.999


class Sight(NamedTuple):
    """One pulse, with how far off its measurements may be."""

    time: float
    frequency: float
    bandwidth: float
    duration: float
    frequency_error: float
    duration_error: float  # of its logarithm
    label: str | None
    confidence: float
    parameters: dict[str, Any]
    waveform: tuple[Any, ...]  # the label, and the parameters that tell one waveform from another
    surprise: float  # nats against its waveform having been misread


def sight_of(fields: Fields) -> Sight:
    """Read a burst's record."""
    duration, bandwidth = fields["duration"], fields["bandwidth"]
    energy = (
        10 ** (fields.get("snr_db", 30) / 10) * duration * fields.get("input_rate", 1e3 / duration)
    )
    label, confidence = fields.get("modulation"), fields.get("confidence", 1.0)
    parameters = fields.get("parameters") or {}
    error = min(0.015 + 14 / energy, 0.3) + (0.04 if label in (None, UNKNOWN) else 0.0)
    counts = parameters.get("code_length"), parameters.get("segments"), parameters.get("hops")
    return Sight(
        fields["start_time"],
        fields["center_frequency"],
        bandwidth,
        duration,
        (error + 0.015) * bandwidth + 0.2 / duration,
        1.0 if fields.get("cut_short") else error,
        label,
        confidence,
        parameters,
        (label, parameters.get("sweep", 0) < 0, *counts),
        min(1 + energy / 60, 12, -math.log(1.000001 - min(confidence, 1.0))) if label else 0.0,
    )


class Looks:
    """Weighted means of the measurements, and the votes for each label."""

    def __init__(self, first: Sight) -> None:
        self.frequency, self.bandwidth = first.frequency, first.bandwidth
        self._log_duration = math.log(first.duration)
        self._frequency_weight = self._duration_weight = 0.0
        self._votes: dict[str, float] = {}
        self._waveform, self._lead = first.waveform, 0.0
        self._recent: deque[Sight] = deque(maxlen=32)

    @property
    def duration(self) -> float:
        """In seconds."""
        return math.exp(self._log_duration)

    def distance(self, sight: Sight) -> float:
        """Nats against the pulse being one of these."""
        off = (sight.frequency - self.frequency) ** 2
        off /= sight.frequency_error**2 + 1 / self._frequency_weight
        longer = (math.log(sight.duration) - self._log_duration) ** 2
        longer /= sight.duration_error**2 + 1 / self._duration_weight
        differs = sight.waveform != self._waveform
        return (off + longer) / 2 + (min(sight.surprise, self._lead) if differs else 0.0)

    def unlikeness(self, sight: Sight) -> float:
        """A rough distance, for a pulse that is too misshapen for its errors to mean much."""
        return (
            abs(1 - sight.duration / self.duration)
            + abs(sight.frequency - self.frequency) / sight.bandwidth
        )

    def fits_in(self, sight: Sight) -> bool:
        """Whether one of these pulses could lie within that one."""
        in_band = abs(sight.frequency - self.frequency) < sight.bandwidth / 2
        return in_band and sight.duration > 0.8 * self.duration

    def lies_over(self, other: "Looks") -> bool:
        """Whether those pulses could be these misread, or parts of them such as single hops."""
        reach = max(2 * other.bandwidth, 0.6 * self.bandwidth)
        return abs(other.frequency - self.frequency) < reach

    def add(self, sight: Sight) -> None:
        """Take in a pulse. Old ones fade, so that a drifting emitter is followed."""
        weight = sight.frequency_error**-2
        self._frequency_weight = 0.99 * self._frequency_weight + weight
        self.frequency += (sight.frequency - self.frequency) * weight / self._frequency_weight
        self.bandwidth += (sight.bandwidth - self.bandwidth) * weight / self._frequency_weight
        weight = sight.duration_error**-2
        self._duration_weight = 0.99 * self._duration_weight + weight
        self._log_duration += (
            (math.log(sight.duration) - self._log_duration) * weight / self._duration_weight
        )
        if sight.label is None:
            return
        self._recent.append(sight)
        sure = min(max(sight.confidence, 1 / (_RIVALS + 1)), _SUREST)
        self._votes[sight.label] = self._votes.get(sight.label, 0.0) + math.log(
            sure * _RIVALS / (1 - sure)
        )
        self._lead += sight.surprise if sight.waveform == self._waveform else -sight.surprise
        if self._lead < 0:
            self._waveform, self._lead = sight.waveform, -self._lead
        self._lead = min(self._lead, 60.0)

    def pooled(self) -> Fields:
        """The label that the whole train supports, its probability and its typical parameters."""
        if not self._votes:
            return {"modulation": UNKNOWN, "confidence": 0.0, "parameters": {}}
        label = max(self._votes, key=self._votes.__getitem__)
        votes = [*self._votes.values(), *[0.0] * max(0, _RIVALS + 1 - len(self._votes))]
        agreeing = [sight for sight in self._recent if sight.label == label]
        commonest = Counter(str(sight.waveform) for sight in agreeing).most_common(1)
        samples = [sight.parameters for sight in agreeing if str(sight.waveform) == commonest[0][0]]
        parameters = {
            name: statistics.median(each.get(name, value) for each in samples)
            if isinstance(value, float)
            else value
            for name, value in (samples[-1] if samples else {}).items()
        }
        confidence = 1 / sum(math.exp(vote - self._votes[label]) for vote in votes)
        return {"modulation": label, "confidence": confidence, "parameters": parameters}
