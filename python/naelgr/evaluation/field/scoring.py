"""Found, right and false claim, from the fields that a log holds. docs/field.md defines them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...dsp import Floats
from ...pdw import UNKNOWN
from ...simulation.field.scene import RATE, Signal, Train
from ..statistics import Flags

Record = dict[str, Any]  # a burst or an emitter, as JSON holds it

SURE = 0.9
TOLERANCE = 0.02
PERIOD_TOLERANCE = 0.005


class Verdict(NamedTuple):
    """A signal and the records that are its own: one at most, unless it is continuous."""

    signal: Signal
    records: list[Record]

    @property
    def found(self) -> bool:
        """Whether it has a record."""
        return bool(self.records)

    @property
    def right(self) -> bool:
        """Whether a record of its own has its label."""
        return any(has_label(record, self.signal) for record in self.records)

    @property
    def measured(self) -> bool:
        """Whether that record also has its parameters."""
        return any(describes(record, self.signal, TOLERANCE) for record in self.records)


class Score(NamedTuple):
    """`true_labels` says of each record whether it belongs to a signal and has its label."""

    verdicts: list[Verdict]
    records: list[Record]
    true_labels: list[bool]

    @property
    def false_claims(self) -> int:
        """Records that are sure of a name that is wrong, or that belongs to no signal."""
        pairs = zip(self.records, self.true_labels, strict=True)
        return sum(is_claim(record) and not is_true for record, is_true in pairs)


def is_named(record: Record) -> bool:
    """Whether it has a label other than `unknown`."""
    return bool(record.get("modulation", UNKNOWN) != UNKNOWN)


def is_claim(record: Record) -> bool:
    """Whether it is named, and sure of it."""
    return is_named(record) and record["confidence"] >= SURE


def has_label(record: Record, signal: Signal) -> bool:
    """Whether it has the signal's label, or that label's twin."""
    return record.get("modulation", "") in (signal.label, signal.twin)


def agrees(got: float | None, truth: float | None, tolerance: float) -> bool:
    """Whether a value is within a share of the truth, or is absent where the truth is."""
    return got is truth if got is None or truth is None else abs(got / truth - 1) <= tolerance


def describes(record: Record, signal: Signal, tolerance: float) -> bool:
    """Whether it has the signal's label and parameters."""
    given = record | (record.get("parameters") or {})
    return has_label(record, signal) and all(
        agrees(given.get(name), truth, tolerance) for name, truth in signal.parameters.items()
    )


def _spans(records: Sequence[Record]) -> Floats:
    """Sample n stands for the time from n - 1/2 to n + 1/2."""
    return np.reshape([(r["start_offset"], r["end_offset"]) for r in records], (-1, 2)) - 0.5


def _overlaps(signals: Sequence[Signal], records: Sequence[Record]) -> Floats:
    """For each signal and record, the time they share over the time they span; 0 out of band."""
    starts, ends = _spans(records).T
    centers = np.array([record["center_frequency"] for record in records]) / RATE
    overlaps = np.zeros((len(signals), len(records)), np.float32)
    for row, signal in zip(overlaps, signals, strict=True):
        in_band = abs((centers - signal.center + 0.5) % 1 - 0.5) <= signal.bandwidth / 2
        shared = np.minimum(ends, signal.end) - np.maximum(starts, signal.start)
        spanned = np.maximum(ends, signal.end) - np.minimum(starts, signal.start)
        row[:] = in_band * np.maximum(shared, 0) / spanned
    return overlaps


def _owners(signals: Sequence[Signal], records: Sequence[Record]) -> dict[int, int]:
    """The signal that each record serves: as many found as can be, then right, then well placed."""
    overlaps = _overlaps(signals, records)
    continuous: Flags = np.array([signal.continuous for signal in signals], bool)
    worth = np.zeros_like(overlaps)
    for s, r in np.argwhere((overlaps >= 0.5) & ~continuous[:, None]):
        worth[s, r] = 100 + 10 * has_label(records[r], signals[s]) + overlaps[s, r]
    pieces = {int(r): int(s) for s, r in np.argwhere((overlaps > 0) & continuous[:, None])}
    pairs = zip(*linear_sum_assignment(worth, maximize=True), strict=True)
    return pieces | {int(r): int(s) for s, r in pairs if worth[s, r]}


def score(signals: Sequence[Signal], records: list[Record], is_window: bool = False) -> Score:
    """Match records to signals. The answer for a window is its signal's, wherever it is placed."""
    owners = {0: 0} if is_window else _owners(signals, records)
    verdicts = [Verdict(signal, []) for signal in signals]
    true_labels = [False] * len(records)
    for index, owner in owners.items():
        verdicts[owner].records.append(records[index])
        true_labels[index] = has_label(records[index], signals[owner])
    return Score(verdicts, records, true_labels)


def coverage(signal: Signal, records: Sequence[Record]) -> float:
    """The share of the signal's time that lies in one record or more."""
    covered, reached = 0.0, signal.start
    for start, end in sorted(np.minimum(_spans(records), signal.end).tolist()):
        covered += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return covered / (signal.end - signal.start)


def is_followed(scored: Score) -> bool:
    """Whether nine in ten records describe a scene's one signal, and cover half of it."""
    ((signal, pieces),) = scored.verdicts
    right = [piece for piece in pieces if describes(piece, signal, PERIOD_TOLERANCE)]
    return 10 * len(right) >= 9 * len(scored.records) and coverage(signal, right) >= 0.5


def is_sole_train(
    summaries: Sequence[Record], train: Train, names: Sequence[str], tolerance: float
) -> bool:
    """Whether there is one emitter, whose named fields are the train's."""
    if len(summaries) != 1:
        return False
    truths: Mapping[str, Any] = train._asdict()
    pairs = [(summaries[0].get(name), truths[name]) for name in names]
    return all(
        got == truth if isinstance(truth, str) else agrees(got, truth, tolerance)
        for got, truth in pairs
    )
