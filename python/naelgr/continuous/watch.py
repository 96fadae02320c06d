"""Look over long windows now and then, and follow what they show from piece to piece."""

from typing import NamedTuple

import numpy as np

from ..buffer import SlidingBuffer
from ..dsp import Floats, Samples, copy_finite
from .look import Receiver, look
from .occupant import Occupant
from .steady import BANDS, Portrait, Steady
from .taken import Taken

WINDOW = 1 << 20  # samples: the longest look, and the longest piece
MARGIN = 8192  # samples that follow any piece but the last, to cut it out with

_SHORTEST_WINDOW = 1 << 14
_GRID = 4096  # samples, on which pieces are cut
_DECIMATION = 256  # the most that the imager has: it divides the pieces, so that they join
_LAG = 5 * _GRID  # samples by which the detector's verdicts trail its input
_LOOK_SECONDS, _PIECE_SECONDS = 3.0, 0.25
_AN_EDGE = 256, 4.0  # samples beyond an edge's doubt; and times its signal's power


class Piece(NamedTuple):
    """A signal from one offset to another."""

    start: int
    end: int
    center: float
    width: float
    power: float
    noise: float
    portrait: Portrait
    follows: bool
    goes_on: bool


class _Held(NamedTuple):
    """What a recent piece leaves for the detector to pass over."""

    until: int
    remains: Floats
    edges: list[tuple[int, int]]  # spans in which its signal starts or stops
    power: float


class Watch:
    """Works through the unbroken samples of `raw` from `start`, in steps that no chunking moves.

    Up to `reached`, all that has been found is in pieces, and is taken out of what `clean` gives.
    """

    def __init__(self, raw: SlidingBuffer, start: int, first_look: int, receiver: Receiver) -> None:
        self._raw, self.start, self._receiver, self._rate = raw, start, receiver, receiver.rate
        self.reached, self._next_look = start, start + first_look
        self.has_looked = self._was_unsettled = False
        self.taken = Taken()
        self._signals: list[Steady] = []
        self._pieces: list[Piece] = []
        self._held: list[_Held] = []

    @property
    def needed_from(self) -> int:
        """The first sample that the next look will take in."""
        return max(self._next_look - WINDOW, self.start)

    @property
    def is_due(self) -> bool:
        """Whether it is time for a look, without which it goes no further."""
        return self.reached >= self._next_look

    @property
    def is_idle(self) -> bool:
        """Whether it follows no signal, and has followed none lately."""
        return not (self._signals or self._held or self._pieces or self.taken)

    @property
    def carriers(self) -> list[float]:
        """The frequencies of the bare ones that it subtracts."""
        bare = [each for each in self._signals if isinstance(each, Occupant) and not each.portrait]
        return [each.carrier for each in bare if each.carrier is not None]

    @property
    def next_piece_at(self) -> int:
        """How many samples must have come for the next piece, if it follows any signal."""
        return (self.reached + self._piece_length(self._signals) + MARGIN) * bool(self._signals)

    def put_off_looking(self) -> None:
        """Until it has a whole window, and has let time pass since any look before its start."""
        self.has_looked = True
        self._next_look = self.start + max(WINDOW, round(_LOOK_SECONDS * self._rate / 2))

    def clean(self, first: int, out: Samples) -> None:
        """Fill `out` with the samples from an offset on."""
        copy_finite(self._raw[first : first + len(out)], out)
        if self.taken:
            self.taken.take_from(out, first)

    def remains_from(self, offset: int) -> tuple[Floats, int]:
        """The most that is left of the signals from an offset on, and up to where that holds.

        The offset is the detector's, and never goes back.
        """
        self._held = [each for each in self._held if each.until > offset]
        remains = np.max([np.zeros(BANDS), *(each.remains for each in self._held)], axis=0)
        return remains, min([self.reached, *(each.until for each in self._held)])

    def is_an_edge(self, start: int, end: int, power: float) -> bool:
        """Whether a burst may be no more than the click of a signal that starts or stops."""
        return any(
            first <= start and end <= after and power < _AN_EDGE[1] * each.power
            for each in self._held
            for first, after in each.edges
        )

    def new_pieces(self) -> list[Piece]:
        """Those since the last call."""
        pieces, self._pieces = self._pieces, []
        return pieces

    def advance(self, end: int, is_final: bool) -> bool:
        """Take a step if the samples before `end` allow one."""
        if self._signals or self._held:
            target = self.reached + self._piece_length(self._signals)
            if end - target < MARGIN:
                target = end if is_final else self.reached
            if target > self.reached and self._signals:
                self._follow(self._signals.copy(), self.reached, target, target == end)
        else:
            target = min(end, max(self._next_look, self.reached))
        has_moved, self.reached = target > self.reached, target
        return has_moved

    def look(self, unreported: int, is_final: bool) -> bool:
        """Search the last window. True if there are new signals.

        They are followed from `unreported`, the offset before which detection is done.
        """
        has_found, is_unsettled = self._look(self.start, unreported, not self.has_looked, is_final)
        interval = max(WINDOW, _LOOK_SECONDS * self._rate)
        if is_unsettled and not self._was_unsettled:
            interval = WINDOW
        if (so_far := self.reached - self.start) < WINDOW // 2:  # each has twice the samples
            interval = so_far
        self._next_look = self.reached + max(round(interval / _GRID), 1) * _GRID
        self.has_looked, self._was_unsettled = True, is_unsettled
        return has_found

    def look_now(self, first: int, after: int, unreported: int, takes_sweeps: bool) -> bool:
        """As `look`, out of turn, at samples up to `after` or to the end of the last piece."""
        reached = self.reached
        if not (self._signals or self._held):  # how far it has come then depends on the chunks
            self.reached = after - MARGIN
        has_found, _ = self._look(first, unreported, takes_sweeps, False)
        self.reached = self.reached if has_found else reached
        return has_found

    def _look(
        self, first: int, unreported: int, takes_sweeps: bool, is_final: bool
    ) -> tuple[bool, bool]:
        end, first = self.reached, max(first, self.reached - WINDOW, self.start)
        if end - first < _SHORTEST_WINDOW:
            return False, False
        samples = np.empty(end - first, np.complex64)
        self.clean(first, samples)
        new, is_unsettled = look(samples, first, self._signals, self._receiver, takes_sweeps)
        self._signals = [each for each in self._signals if not each.is_lost] + new
        self._signals.sort(key=lambda each: (isinstance(each, Occupant), -each.power))
        if new and end > unreported:
            count = -(-(end - unreported) // self._piece_length(new))
            length = -(-(end - unreported) // (count * _GRID)) * _GRID
            for after in range(end, unreported, -length)[::-1]:
                signals = [each for each in self._signals if each in new]
                start = max(after - length, unreported)
                self._follow(signals, start, after, is_final and after == end)
        return bool(new), is_unsettled

    def _piece_length(self, signals: list[Steady]) -> int:
        wanted = max([_PIECE_SECONDS * self._rate, *(each.shortest_piece for each in signals)])
        return min(-(-round(wanted) // _GRID) * _GRID, WINDOW - MARGIN)

    def _follow(self, signals: list[Steady], first: int, after: int, is_last: bool) -> None:
        samples = np.empty(after - first, np.complex64)
        self.clean(first, samples)
        before = samples.copy()
        spans = [each.follow(samples, first) for each in signals]
        for each in signals:
            each.tidy(samples)
        for each, (start, end) in zip(signals, spans, strict=True):
            is_on = end == len(samples)
            if end > start:
                each.learn(samples)
                self._note(each, first + start, first + end, is_on, is_last)
            if not is_on and (each.has_begun or after >= self.reached):
                self._signals.remove(each)
                self._next_look = min(self._next_look, self.reached + 2 * WINDOW)  # it may be back
        if any(each.is_subtracted for each in signals):
            before -= samples
            self.taken.add(first, before)

    def _note(self, signal: Steady, start: int, end: int, is_on: bool, is_last: bool) -> None:
        goes_on, reach = is_on and not is_last, signal.edge_doubt + _AN_EDGE[0]
        edges = [start] * (not signal.has_begun) + [end] * (not is_on)
        spans = [(edge - reach, edge + reach) for edge in edges if edge > self.start]
        self._held.append(_Held(end + reach + _LAG, signal.remains, spans, signal.power_when_on))
        if goes_on and not signal.has_begun:
            start += (end - start) % _DECIMATION
        if signal.portrait and end > start:
            band = signal.center, signal.width, signal.power_when_on, signal.floor
            piece = Piece(start, end, *band, signal.portrait, signal.has_begun, goes_on)
            self._pieces.append(piece)
        signal.has_begun = True
