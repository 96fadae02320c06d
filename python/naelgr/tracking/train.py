"""One emitter's pulses: when the next is due, and what they add up to."""

import math
from dataclasses import dataclass, field

import numpy as np

from ..dsp import Floats
from .deinterleaving import deinterleave
from .pri import PriPattern
from .scan import find_scan, in_main_lobe
from .summary import Summary

COLUMNS = 4  # of a table of pulses
TIME, LEVEL, FREQUENCY, DURATION = range(COLUMNS)
NO_PULSES = np.empty((0, COLUMNS))

_HISTORY = 1024  # pulses: several cycles of a dwell or a slide
_MOST_IN_LOBES = 2048  # pulses: several passes of a beam
_MOST_MERGED = 256  # ids
_ROUGHLY = 0.15  # of an interval: how near its slot a jittered train's pulse is expected
_SLOTS_AHEAD = 2  # beyond these, a PRI that changes has drifted too far to predict a pulse
_SOON, _SHARP = 4.5, 0.02  # intervals: a few lost pulses ahead; and the tolerance
_USED = 0.1  # of the busiest channel's pulses: one with fewer holds misreadings


@dataclass(eq=False)
class Train:
    """Its cluster holds the recent pulses, which may still change hands, and it the older."""

    emitter_id: int
    first: float
    last: float
    pulses: int = 0
    pattern: PriPattern | None = None
    strands: list[float] = field(default_factory=list)  # each one's latest time
    merged_ids: list[int] = field(default_factory=list)
    judged_at: int = 0  # pulses, when it was last considered for a summary
    peak: float = -math.inf
    history: Floats = field(default_factory=lambda: NO_PULSES)
    lobes: Floats = field(default_factory=lambda: NO_PULSES)  # the strongest, from further back

    def is_due(self, time: float, roughly: bool = False) -> bool:
        """Whether a slot that is still empty falls at this time."""
        pattern, gap = self.pattern, time - self.last
        if not pattern or gap <= pattern.tolerance:
            return False
        if self.lateness(time)[0] < pattern.tolerance or self.follows(time):
            return True
        if pattern.kind == "dwell":
            return any(abs(gap - level) < pattern.tolerance for level in pattern.levels)
        if roughly and pattern.kind == "jittered":
            slots = gap / pattern.interval
            return 0.5 < slots < _SLOTS_AHEAD + 0.5 and abs(slots - round(slots)) < _ROUGHLY
        return False

    def is_due_next(self, time: float) -> bool:
        """Whether it is one of the next few slots, which chance would seldom hit."""
        pattern = self.pattern
        return (
            pattern is not None
            and time - self.last < _SOON * pattern.interval
            and pattern.tolerance < _SHARP * pattern.interval
            and self.is_due(time)
        )

    def follows(self, time: float) -> bool:
        """Whether an echo of the last pulse, or the next of its group, falls at this time."""
        pattern, gap = self.pattern, time - self.last
        if not (pattern and (pattern.group_offsets or pattern.echo_delays)):
            return False
        places = (0.0, *pattern.group_offsets, *pattern.echo_delays)
        return any(abs(b - a - gap) < pattern.tolerance for a in places for b in places if b > a)

    def lateness(self, time: float) -> tuple[float, int]:
        """How far the time is from the nearest that a strand predicts, and which strand."""
        if not (self.pattern and self.strands):
            return np.inf, 0
        frame = self.pattern.frame
        errors = (abs((time - last + frame / 2) % frame - frame / 2) for last in self.strands)
        return min((error, index) for index, error in enumerate(errors))

    def set_pattern(self, pattern: PriPattern | None) -> None:
        """Predict by this from now on."""
        self.pattern, self.strands = pattern, list(pattern.strands) if pattern else []

    def keep(self, pulses: Floats) -> None:
        """Take pulses for good."""
        if not len(pulses):
            return
        self.history = _in_order(self.history, pulses)[-_HISTORY:]
        self.peak = max(self.peak, float(pulses[:, LEVEL].max()))
        lobes = np.concatenate([self.lobes, pulses])
        if len(lobes) > _MOST_IN_LOBES:
            lobes = lobes[in_main_lobe(lobes[:, LEVEL])]
            if len(lobes) > _MOST_IN_LOBES * 3 // 4:  # thinned, they reach further back
                lobes = lobes[len(lobes) // 8 :: 2]
        self.lobes = lobes

    def absorb(self, other: "Train") -> None:
        """Take over a train that has turned out to be this one."""
        self.pulses, other.pulses = self.pulses + other.pulses, 0
        self.first, self.last = min(self.first, other.first), max(self.last, other.last)
        self.merged_ids = [*self.merged_ids, other.emitter_id, *other.merged_ids][-_MOST_MERGED:]
        self.keep(other.history)

    def overall_pattern(self, recent: Floats, time_error: float) -> PriPattern | None:
        """Over all that is remembered, since a dwell or a slide can outlast the recent pulses."""
        if not len(self.history):
            return self.pattern
        times, levels, *_ = _in_order(self.history, recent).T.copy()
        pattern = deinterleave(times, levels, time_error)[0]
        # A few recent gaps can look jittered by chance, but not fixed.
        if not self.pattern or self.pattern.kind in (None, "jittered"):
            return pattern
        is_whole = pattern.kind and 2 * len(pattern.members) > len(times)
        is_simpler = len(pattern.strands) <= len(self.pattern.strands) or not self.pattern.levels
        return pattern if is_whole and is_simpler else self.pattern

    def antenna(self, recent: Floats, pattern: PriPattern | None) -> Summary:
        """The fields that its levels give."""
        times, levels, *_ = _in_order(self.lobes, recent).T
        peak = max(self.peak, float(levels.max(initial=-math.inf)))
        for delay in pattern.echo_delays if pattern else ():
            assert pattern
            is_direct = np.abs(np.diff(times, prepend=-math.inf) - delay) > 2 * pattern.tolerance
            times, levels = times[is_direct], levels[is_direct]
        period, beamwidth = find_scan(times, levels) or (None, None)
        return {"peak_db": peak, "scan_period": period, "beamwidth": beamwidth}

    def measured(self, recent: Floats, resolution: float) -> Summary:
        """Its own frequencies and duration. Channels are `resolution` or more apart."""
        pulses = np.concatenate([self.history, recent])
        pulses = pulses[~np.isnan(pulses[:, FREQUENCY])]
        if not len(pulses):
            return {}
        heard = np.sort(pulses[:, FREQUENCY])
        parts = np.split(heard, np.flatnonzero(np.diff(heard) > resolution) + 1)
        fewest = _USED * max(map(len, parts))
        channels = [float(np.median(part)) for part in parts if len(part) > fewest]
        is_tuned = (
            np.median([np.std(part) for part in parts if len(part) > fewest]) < resolution / 2
        )
        return {
            "center_frequency": float(heard.mean() if len(channels) > 1 else np.median(heard)),
            "frequencies": channels if len(channels) > 1 and is_tuned else [],
            "duration": float(np.median(pulses[:, DURATION])),
        }


def _in_order(*tables: Floats) -> Floats:
    pulses = np.concatenate(tables)
    return pulses[np.argsort(pulses[:, TIME], kind="stable")]
