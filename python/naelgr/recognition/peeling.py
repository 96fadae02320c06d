"""Subtract what a fit explains, name what is left, and so on while there is more."""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ..compiling import compiled
from ..detection.grid import ROW, band_of
from ..dsp import Floats, Samples, power, running_sum
from ..families.waveform import Fit
from ..measurement.locate import Place
from ..measurement.scan import Box
from ..pdw import UNKNOWN, Label, Pdw
from .cancelling import Cancelled, explained_by, leftover_signal, without_clicks
from .naming import MOST_OF_IT, Named, Namer

_MOST_SIGNALS = 4  # that overlap in one region
_BETTER = 0.15  # of a region's energy: the most that several signals may leave, to beat `unknown`
_WORTH_PEELING = 0.75  # and that the first of them may: any waveform takes a little of anything
_REMNANT = 0.02  # of a signal's power, that a real transmitter may depart from its waveform by
_TAIL = 0.005  # and that its filters may ring with
_ABSENT = 0.35  # of a signal's mean power: with less while another is on, the two take turns
_CELLS = 64  # of a region's length, among which an overlap is sought
_FEWEST_ROWS = 4  # beyond a signal, that are more than its own ramp
_OVERLAP = 1.25  # the least by which a second signal raises the power
_STEADY = 0.35  # variance over squared mean: the most in one pulse's envelope, noise allowed for
_LABELS, _GUESSES = 3, 3  # that are cancelled for each pair of edges, and followed up in all
_BESIDE_A_HIT = 0.3  # cycles a sample that the rest of its signal may reach


_NONE: tuple[float, list[Named]] = math.inf, []


class _Signal(NamedTuple):
    named: Named
    taken: Cancelled


class Peeler:
    """Finds the signals that overlap in a region's context."""

    def __init__(self, samples: Samples, pdw: Pdw, namer: Namer) -> None:
        self._samples, self._pdw, self._namer = samples, pdw, namer
        self._noise = pdw.noise_density
        # A fit to few samples of a narrow signal places its edges no better than those.
        self._roughness, self._rough_edges = round(2 * pdw.decimation), list[int]()

    def after(self, first: Fit) -> list[Named]:
        """The signals, if one that explains most of the region leaves any."""
        if self._roughness >= ROW:
            self._rough_edges = [round(first.match.start + n * first.match.length) for n in (0, 1)]
        answers = [self._peeled(first, is_named=True)]
        if not all(each.is_explained for each in answers[0][1]):
            # The other signal may have made it look like its twin.
            start, end = first.match.start, first.match.start + first.match.length
            rival = self._guess(max(round(start), 0), min(round(end), len(self._samples)))
            if rival and rival[1].waveform.label != first.waveform.label:
                answers.append(self._peeled(rival[1]))
        return self._best(answers)

    def _best(self, answers: list[tuple[float, list[Named]]]) -> list[Named]:
        """What no waveform explains has no name, and is a signal only if it is no mere remnant."""
        found = min(
            answers, key=lambda each: (not _all_explained(each[1]), each[0]), default=_NONE
        )[1]
        others = [each for each in found[1:] if not self._is_remnant(each, found[0].pdw)]
        return found[:1] + [each if each.is_explained else _unnamed(each) for each in others]

    def _is_remnant(self, other: Named, host: Pdw) -> bool:
        """Whether it is no more than the host's departure from its waveform, or its tail."""
        pdw = other.pdw
        if abs(pdw.start - host.end) < _FEWEST_ROWS * ROW and pdw.length < host.length / 2:
            return pdw.power < _TAIL * host.power
        return not other.is_explained and pdw.power < _REMNANT * host.power + self._noise / 2

    def _guess(self, start: int, end: int) -> tuple[float, Fit] | None:
        """The waveform near these edges that leaves least, and what it leaves."""
        fits = self._namer.fits(self._samples, self._noise, start, end)[:_LABELS]
        return min(((self._left_by(f), f) for f in fits), key=lambda each: each[0], default=None)

    def _peeled(self, first: Fit, is_named: bool = False) -> tuple[float, list[Named]]:
        """The share of the energy that is left, and the signals."""
        signals = [_Signal(Named(self._pdw), self._cancel(first, self._samples, False))]
        box = self._leftover(signals)
        if not box or (is_named and self._fills_its_turns(box, first, signals[0].taken)):
            return _NONE
        signals = [_Signal(Named(self._pdw), self._cancel(first, self._samples))]
        while len(signals) < _MOST_SIGNALS and (box := self._leftover(signals)):
            other = self._next(self._without(signals), box)
            if other is None:
                break
            signals.append(other)
            for index in range(len(signals)):
                signals[index] = self._again(signals, index)
            if not all(each.named.is_explained for each in signals):
                break
        found, whole = [each.named for each in signals], self._excess(self._samples)
        is_most = self._excess(self._without(signals[:1])) < (1 - MOST_OF_IT) * whole
        left = self._excess(self._without(signals)) / whole
        is_all = left < _BETTER and all(each.is_sure for each in found)
        return (left, found) if is_all or (found[0].is_sure and (is_named or is_most)) else _NONE

    def _fills_its_turns(self, box: Box, fit: Fit, taken: Cancelled) -> bool:
        """Whether what is left lies where the fit found none of its parts: it is those, faded."""
        start, end = max(round(fit.match.start), 0), round(fit.match.start + fit.match.length)
        is_within = start - 2 * ROW <= box.first * ROW and box.after * ROW <= end + 2 * ROW
        if fit.waveform.parts == 1 or not is_within:
            return False
        own = power(taken.linear[start:end])
        left = power((self._samples - taken.linear)[start:end]) - np.float32(self._noise)
        return bool((own * left).mean() < _ABSENT * own.mean() * left.mean())

    def overlapping(self, start: int) -> list[Named]:
        """No one waveform explains the region. Where two overlap, its power shows their edges."""
        samples, length = self._samples, round(self._pdw.length)
        first, after = _overlap(power(samples[start : start + length]) / np.float32(self._noise))
        if after - first in (0, length):  # nothing is raised
            return []
        spans = dict.fromkeys([(0, after), (first, length), (first, after), (0, length)])
        guesses = [guess for a, b in spans if (guess := self._guess(start + a, start + b))]
        strongest = self._namer.strongest(samples, self._noise)
        if strongest.fit:
            guesses.append((self._left_by(strongest.fit), strongest.fit))
        answers, most = [], _WORTH_PEELING * self._excess(samples)
        guesses = [guess for guess in guesses if guess[0] < most]
        for _, fit in sorted(guesses, key=lambda each: each[0])[:_GUESSES]:
            answers.append(self._peeled(fit))
            if _all_explained(answers[-1][1]):
                break
        return self._best(answers)

    def beyond(self, start: int) -> list[Named]:
        """What reaches out from under a signal that cannot be subtracted, if anything does."""
        span = slice(max(start - ROW // 2, 0), start + round(self._pdw.length) + ROW // 2)
        taken = Cancelled(np.zeros_like(self._samples))
        taken.linear[span] = self._samples[span]
        left = self._samples - taken.linear
        box = leftover_signal(left, [taken], self._noise)
        if box is None or box.after - box.first < _FEWEST_ROWS:
            return []
        other = self._named(left, box)
        is_remnant = other.pdw.power < _TAIL * self._pdw.power
        return [] if is_remnant else [other if other.is_explained else _unnamed(other)]

    def _next(self, left: Samples, box: Box) -> _Signal | None:
        """The signal that a box of the residual is a part of."""
        named = self._named(left, box)
        fits = [named.fit] if named.fit else []
        fits = fits or self._namer.fits(left, self._noise, named.pdw.start, named.pdw.end)
        return _Signal(named, self._cancel(fits[0], left)) if fits else None

    def _named(self, left: Samples, box: Box) -> Named:
        """By its own power's edges or else by the box's, as others' remains mislead either."""
        left, center = without_clicks(left), band_of(box.low, box.high)[0]
        band = center - _BESIDE_A_HIT, center + _BESIDE_A_HIT
        best = self._namer.strongest(left, self._noise, band)
        starts = best.pdw.start, box.first * ROW
        ends = best.pdw.end, min(box.after * ROW, len(left))
        for start, end in [(starts[1], ends[1]), (starts[0], ends[1]), (starts[1], ends[0])]:
            if not best.is_explained and end > start + ROW:
                other = self._namer.at(left, Place(start, end, np.array([self._noise]), band))
                best = other if other.is_explained else best
        return best

    def _again(self, signals: list[_Signal], index: int) -> _Signal:
        """One of them, named without the others."""
        others, old = signals[:index] + signals[index + 1 :], signals[index]
        alone = self._without(others)
        box = leftover_signal(alone, [each.taken for each in others], self._noise)
        if box is None:
            return old
        is_first = index == 0
        named = self._namer.strongest(alone, self._noise) if is_first else self._named(alone, box)
        if named.fit is None:
            return old if old.named.is_sure else _Signal(named, old.taken)
        taken = self._cancel(named.fit, alone)
        is_better = self._excess(alone - taken.whole) < self._excess(alone - old.taken.whole)
        return _Signal(named, taken if is_better else old.taken)

    def _left_by(self, fit: Fit) -> float:
        return self._excess(self._samples - self._cancel(fit, self._samples, False).whole)

    def _cancel(self, fit: Fit, samples: Samples, is_thorough: bool = True) -> Cancelled:
        return explained_by(fit, samples, self._pdw.center, self._noise, is_thorough)

    def _without(self, signals: list[_Signal]) -> Samples:
        return self._samples - sum(each.taken.whole for each in signals)

    def _leftover(self, signals: list[_Signal]) -> Box | None:
        left = self._without(signals)
        for edge in self._rough_edges:
            left[max(edge - self._roughness, 0) : max(edge + self._roughness, 0)] = 0
        return leftover_signal(left, [each.taken for each in signals], self._noise)

    def _excess(self, samples: Samples) -> float:
        return float(power(samples).mean()) - self._noise


def _all_explained(found: list[Named]) -> bool:
    return len(found) > 1 and all(each.is_explained for each in found)


def _unnamed(named: Named) -> Named:
    label = named.pdw.label
    arn_ran = label.arn_ran if label else None
    return (
        named
        if named.fit is None
        else Named(replace(named.pdw, label=Label(UNKNOWN, 0.5, {}, arn_ran)))
    )


@compiled
def _overlap(powers: Floats) -> tuple[int, int]:
    """Where power over unit noise is raised, if steady pulses lie around that; else (0, 0)."""
    sums, count = running_sum(powers), powers.size
    best, span = -np.inf, (0, 0)
    for early in range(_CELLS):
        for late in range(early + 2, _CELLS + 1):
            first, after = early * count // _CELLS, late * count // _CELLS
            middle, value = (sums[after] - sums[first]) / (after - first), 0.0
            for a, b in ((0, first), (first, after), (after, count)):
                level = (sums[b] - sums[a]) / max(b - a, 1)
                is_raised = a == first and b == after
                if b > a and not is_raised and level * _OVERLAP > middle:
                    value = -np.inf
                value -= (b - a) * math.log(level + 1e-9)
            if value > best:
                best, span = value, (first, after)
    # Alone, one of the two has a constant envelope. A keyed or noise-like signal has none.
    first, after = span
    for part in (powers[:first], powers[after:], powers[first:after]):
        if part.size > count // 16:
            level = part.mean() - 1
            if part.var() - 2 * level - 1 < _STEADY * level * level:
                return span
    return 0, 0
