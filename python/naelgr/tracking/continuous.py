"""Follow the emitters that stay on, whose records are pieces and not pulses."""

import math
from collections import defaultdict
from collections.abc import Iterator

from ..dsp import decibels
from ..families.registry import registry
from ..pdw import UNKNOWN, Pdw
from .summary import Summary

_SAME_PERIOD = 0.005
_SAME_CENTER, _SAME_WIDTH = 0.25, 2.0  # of the bandwidth; and a factor
_NEXT_TO = 0.75  # of two pieces' bands together, by which a sweep moves from one to the next
_MOST = 1000  # emitters. The longest silent then goes


class _Emitter:
    def __init__(self, emitter_id: int, time: float) -> None:
        self.emitter_id, self.first, self.last = emitter_id, time, time
        self.pieces, self.has_news, self.seconds, self.peak = 0, True, 0.0, 0.0
        self.lowest, self.highest = math.inf, -math.inf
        self.votes = defaultdict[str, float](float)
        self.latest_of: dict[str, Pdw] = {}
        self.latest: Pdw

    def add(self, pdw: Pdw, time: float) -> None:
        self.latest, self.last, self.has_news = pdw, time + pdw.duration, True
        self.pieces, self.seconds = self.pieces + 1, self.seconds + pdw.duration
        self.peak = max(self.peak, pdw.power)
        reach = pdw.bandwidth * pdw.stream.rate / 2
        self.lowest = min(self.lowest, pdw.frequency - reach)
        self.highest = max(self.highest, pdw.frequency + reach)
        if pdw.label:
            self.votes[pdw.modulation] += pdw.label.confidence * pdw.duration
            self.latest_of[pdw.modulation] = pdw

    def misfit(self, pdw: Pdw, time: float) -> float:
        """How unlike its last piece this one is: under 1 if it may be the next, or its return."""
        old, rate = self.latest, pdw.stream.rate
        periods = [_parameters(each).get("period", 0.0) for each in (old, pdw)]
        widths = [each.bandwidth * each.stream.rate for each in (old, pdw)]
        apart, gap = abs(pdw.frequency - old.frequency), (time - self.last) * rate
        if gap < -pdw.length / 2 or (
            all(periods) and abs(periods[0] / periods[1] - 1) > _SAME_PERIOD
        ):
            return math.inf
        if abs(gap) < 2:
            return apart / (_NEXT_TO * sum(widths) + 1 / pdw.duration)
        is_alike = pdw.modulation == old.modulation or UNKNOWN in (pdw.modulation, old.modulation)
        if not is_alike or max(widths) > _SAME_WIDTH * min(widths):
            return math.inf
        return apart / (_SAME_CENTER * max(widths) + 1 / pdw.duration)

    def summary(self, epoch: float) -> Summary:
        label, votes = max(self.votes.items(), key=lambda vote: vote[1], default=(UNKNOWN, 0.0))
        parameters = _parameters(self.latest_of.get(label, self.latest))
        period, duty = parameters.get("period"), parameters.get("duty_cycle")
        pri = period if duty else None  # of a train whose pulses are too faint to show singly
        return {
            "emitter_id": self.emitter_id,
            "pulses": round(self.seconds / pri) if pri else self.pieces,
            "modulation": label,
            "confidence": votes / self.seconds,
            "parameters": parameters,
            "center_frequency": (self.lowest + self.highest) / 2,
            "frequencies": [],
            "bandwidth": self.highest - self.lowest,
            "duration": pri * duty if pri else self.seconds,
            "continuous": not pri,
            "period": period,
            **dict.fromkeys(("pri", "pri_min", "pri_max"), pri),
            "pri_kind": "fixed" if pri else None,
            "pri_levels": [],
            "group_offsets": [],
            "echo_delays": [],
            "peak_db": decibels(self.peak) if self.peak else None,
            "scan_period": None,
            "beamwidth": None,
            "first_seen": epoch + self.first,
            "last_seen": epoch + self.last,
            "merged_ids": [],
        }


class ContinuousEmitters:
    """Times are a `Clock`'s."""

    def __init__(self, ids: Iterator[int]) -> None:
        self._ids, self._emitters = ids, list[_Emitter]()

    def add(self, pdw: Pdw, time: float) -> int:
        """The `emitter_id` of a piece."""
        emitter = min(self._emitters, key=lambda each: each.misfit(pdw, time), default=None)
        if emitter is None or emitter.misfit(pdw, time) >= 1:
            if len(self._emitters) >= _MOST:
                self._emitters.remove(min(self._emitters, key=lambda each: each.last))
            self._emitters.append(emitter := _Emitter(next(self._ids), time))
        emitter.add(pdw, time)
        return emitter.emitter_id

    def news(self, epoch: float, silent_before: float) -> list[Summary]:
        """Of those that were heard since the last call, and of the silent, which are forgotten."""
        news = []
        for emitter in self._emitters.copy():
            is_active = emitter.last >= silent_before
            if emitter.has_news or not is_active:
                news.append(emitter.summary(epoch) | {"active": is_active})
            emitter.has_news = False
            if not is_active:
                self._emitters.remove(emitter)
        return news


def _parameters(pdw: Pdw) -> Summary:
    return registry().scaled(pdw.label.parameters, pdw.stream.rate) if pdw.label else {}
