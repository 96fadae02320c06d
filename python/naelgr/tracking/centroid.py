"""The statistics of a cluster: its pulses' measurements and labels, pooled."""

import math
import statistics
from collections import Counter, deque

from ..pdw import UNKNOWN
from .observation import Observation
from .summary import Summary

_FORGETTING = 0.99  # for each pulse, so that the means follow the last hundred
_RECENT = 32  # pulses: enough for a steady median of each parameter
_RIVALS = 4  # labels among which a pulse's doubt is taken to be shared
_SUREST = 0.999  # no one pulse may outvote a train
_LONGEST_LEAD = 60.0  # nats: a few sure pulses can still show a change of waveform
_COVERING = 0.8  # of the duration: a collision is no shorter, but for its error
# A misreading is centred within this many of its own bandwidths, or about within the true band.
_MISREAD_REACH, _BAND_REACH = 2, 0.6


class Centroid:
    """Weighted means of the measurements, and the votes for each label."""

    def __init__(self, first: Observation) -> None:
        self.frequency, self.bandwidth = first.frequency, first.bandwidth
        self._log_duration = math.log(first.duration)
        self._frequency_weight = self._duration_weight = 0.0
        self._votes: dict[str, float] = {}
        self._waveform, self._lead = first.waveform, 0.0
        self._recent: deque[Observation] = deque(maxlen=_RECENT)

    @property
    def duration(self) -> float:
        """In seconds."""
        return math.exp(self._log_duration)

    def distance(self, pulse: Observation) -> float:
        """Nats against the pulse being one of these."""
        off = (pulse.frequency - self.frequency) ** 2
        off /= pulse.frequency_error**2 + 1 / self._frequency_weight
        longer = (math.log(pulse.duration) - self._log_duration) ** 2
        longer /= pulse.duration_error**2 + 1 / self._duration_weight
        differs = pulse.waveform != self._waveform
        return (off + longer) / 2 + (min(pulse.surprise, self._lead) if differs else 0.0)

    def unlikeness(self, pulse: Observation) -> float:
        """A rough distance, for a pulse that is too misshapen for its errors to mean much."""
        return (
            abs(1 - pulse.duration / self.duration)
            + abs(pulse.frequency - self.frequency) / pulse.bandwidth
        )

    def fits_in(self, pulse: Observation) -> bool:
        """Whether one of these pulses could lie within that one."""
        in_band = abs(pulse.frequency - self.frequency) < pulse.bandwidth / 2
        return in_band and pulse.duration > _COVERING * self.duration

    def lies_over(self, other: "Centroid") -> bool:
        """Whether those pulses could be these misread, or parts of them such as single hops."""
        reach = max(_MISREAD_REACH * other.bandwidth, _BAND_REACH * self.bandwidth)
        return abs(other.frequency - self.frequency) < reach

    def add(self, pulse: Observation) -> None:
        """Take in a pulse. Old ones fade, so that a drifting emitter is followed."""
        weight = pulse.frequency_error**-2
        self._frequency_weight = _FORGETTING * self._frequency_weight + weight
        self.frequency += (pulse.frequency - self.frequency) * weight / self._frequency_weight
        self.bandwidth += (pulse.bandwidth - self.bandwidth) * weight / self._frequency_weight
        weight = pulse.duration_error**-2
        self._duration_weight = _FORGETTING * self._duration_weight + weight
        self._log_duration += (
            (math.log(pulse.duration) - self._log_duration) * weight / self._duration_weight
        )
        if pulse.label is None:
            return
        self._recent.append(pulse)
        sure = min(max(pulse.confidence, 1 / (_RIVALS + 1)), _SUREST)
        self._votes[pulse.label] = self._votes.get(pulse.label, 0.0) + math.log(
            sure * _RIVALS / (1 - sure)
        )
        self._lead += pulse.surprise if pulse.waveform == self._waveform else -pulse.surprise
        if self._lead < 0:
            self._waveform, self._lead = pulse.waveform, -self._lead
        self._lead = min(self._lead, _LONGEST_LEAD)

    def pooled(self) -> Summary:
        """The label that the whole cluster supports, its probability and its typical parameters."""
        if not self._votes:
            return {"modulation": UNKNOWN, "confidence": 0.0, "parameters": {}}
        label = max(self._votes, key=self._votes.__getitem__)
        votes = [*self._votes.values(), *[0.0] * max(0, _RIVALS + 1 - len(self._votes))]
        agreeing = [pulse for pulse in self._recent if pulse.label == label]
        commonest = Counter(str(pulse.waveform) for pulse in agreeing).most_common(1)
        samples = [pulse.parameters for pulse in agreeing if str(pulse.waveform) == commonest[0][0]]
        parameters = {
            name: statistics.median(each.get(name, value) for each in samples)
            if isinstance(value, float)
            else value
            for name, value in (samples[-1] if samples else {}).items()
        }
        confidence = 1 / sum(math.exp(vote - self._votes[label]) for vote in votes)
        return {"modulation": label, "confidence": confidence, "parameters": parameters}
