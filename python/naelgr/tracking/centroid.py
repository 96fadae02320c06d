"""The statistics of a cluster: its pulses' measurements and labels, pooled."""

import math
import statistics
from collections import Counter, deque

from ..pdw import UNKNOWN
from .observation import DURATION_SPREAD, UNNAMED_SURPRISE, Observation
from .summary import Summary

_FORGETTING = 0.99  # for each pulse, so that the means follow the last hundred
_TAILS = 2.0  # times the variance that is seen, since errors have longer tails than a Gaussian
OUTLIER = 4.0  # nats: one pulse in fifty meets another, or is otherwise spoiled
_RECENT = 32  # pulses: enough for a steady median of each parameter
_RIVALS = 4  # labels among which a pulse's doubt is taken to be shared
_SUREST = 0.999  # no one pulse may outvote a train
_LONGEST_LEAD = 60.0  # nats: a few sure pulses can still show a change of waveform
_ALIKE = 4.5  # nats: three standard errors


class Estimate:
    """The mean of one descriptor, and the `variance` that the emitter adds to a pulse's noise.

    That starts from the spread which any emitter may have, and shrinks to what this one shows.
    """

    __slots__ = ("_count", "_squares", "mean", "variance", "weight")

    def __init__(self) -> None:
        self.mean = self.variance = self.weight = self._squares = self._count = 0.0

    def add(self, value: float, error: float, spread: float) -> float:
        """Take in a value, and return its share in the mean. Old ones fade, to follow a drift."""
        weight, off = (error + spread) ** -2, value - self.mean
        if self.weight and off * off > (most := 2 * OUTLIER * (error * error + self.variance)):
            off = math.copysign(math.sqrt(most), off)  # an outlier must not open the gate for more
        total = self.weight = _FORGETTING * self.weight + weight
        share = weight / total
        self.mean += off * share
        self._squares = _FORGETTING * self._squares + weight * off * off * (1 - share)
        self._count = _FORGETTING * self._count + 1
        self.variance = _TAILS * (min(self._squares, self._count) + 1) / total
        return share

    def misfit(self, value: float, error: float) -> float:
        """Nats against the value. Now and then even a steady emitter's takes the whole spread."""
        squared, noise = (value - self.mean) ** 2 / 2, error * error
        usual = squared / (noise + self.variance)
        if usual < OUTLIER:
            return usual
        return min(usual, OUTLIER + squared / (noise + _TAILS * self._count / self.weight))


class Centroid:
    """All that a cluster's pulses share, whatever their frequency: width, band and waveform."""

    def __init__(self, first: Observation) -> None:
        self.log_duration, self.bandwidth = Estimate(), first.bandwidth
        self._votes: dict[str, float] = {}
        self._waveform, self._lead = first.waveform, 0.0
        self._recent: deque[Observation] = deque(maxlen=_RECENT)

    @property
    def duration(self) -> float:
        """In seconds."""
        return math.exp(self.log_duration.mean)

    def distance(self, pulse: Observation) -> float:
        """Nats against the pulse being one of these."""
        misfit = self.log_duration.misfit(pulse.log_duration, pulse.duration_error)
        return misfit + self.surprise(pulse)

    def surprise(self, pulse: Observation) -> float:
        """The part of the distance that its label gives."""
        if pulse.waveform == self._waveform:
            return 0.0
        is_unnamed = self._waveform[0] == UNKNOWN
        return min(pulse.surprise, UNNAMED_SURPRISE if is_unnamed else math.inf, self._lead)

    def contradicts(self, pulse: Observation) -> bool:
        """Whether it surely has another waveform."""
        return self.surprise(pulse) > _ALIKE

    def is_like(self, pulse: Observation) -> bool:
        """Whether one transmitter could send both, at whatever frequency."""
        error = pulse.duration_error + DURATION_SPREAD
        return self.log_duration.misfit(pulse.log_duration, error) + self.surprise(pulse) < _ALIKE

    def absorb(self, other: "Centroid") -> None:
        """Take in what another has lately seen."""
        for pulse in other._recent:
            self.add(pulse)

    def add(self, pulse: Observation) -> None:
        """Take in a pulse."""
        share = self.log_duration.add(pulse.log_duration, pulse.duration_error, DURATION_SPREAD)
        self.bandwidth += (pulse.bandwidth - self.bandwidth) * share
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
