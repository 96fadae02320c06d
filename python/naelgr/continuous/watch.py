"""Look over long windows now and then, and follow what they show from piece to piece."""

from typing import NamedTuple

import numpy as np

from ..buffer import SlidingBuffer
from ..dsp import Floats, Samples, copy_finite
from .acquiring import acquire
from .bands import occupied_bands
from .occupant import Occupant
from .periods import combs_in
from .repeater import Repeater
from .spectrum import long_spectrum
from .steady import BANDS, Portrait, Steady

WINDOW = 1 << 20  # samples: the longest look, and the longest piece
SHORTEST_WINDOW = 1 << 14
GRID = 4096  # samples, on which pieces are cut so that any decimation divides them

_LOOK_SECONDS, _PIECE_SECONDS = 2.0, 0.25
_FULL = WINDOW // 2  # samples: after a look at so many, the next is in no hurry
_DECIMATION = 256  # the most that the imager has
_MOST_SIGNALS = 8  # each costs some passes over every sample
_MOST_REJECTED = 3  # combs in one look, of carriers and of pulses that are found singly
_POLISHING = 3  # passes over the window
_MOST_MISSES = 2
_SAME_BAND = 1.6  # the most by which its width may seem to change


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


class Watch:
    """Works through the unbroken samples of `raw` from `start`, in steps that no chunking moves.

    Up to `reached`, all that has been found is in pieces, and is taken out of what `clean` gives.
    """

    def __init__(self, raw: SlidingBuffer, start: int, first_look: int, rate: float) -> None:
        self._raw, self.start, self._rate = raw, start, rate
        self._taken = SlidingBuffer(np.complex64, first=start)
        self.signals: list[Steady] = []
        self.reached, self._next_look = start, start + first_look
        self.has_looked = False
        # A slow sweep is better left to the detector, unless that would learn it as noise.
        self._takes_sweeps = True
        self._pieces: list[Piece] = []
        self._held: list[tuple[int, Floats]] = []  # each recent piece's end, and what remains of it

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
        return (
            not (self.signals or self._held or self._pieces)
            and self._taken.first == self._taken.end
        )

    def put_off_looking(self) -> None:
        """Until it has a whole window."""
        self.has_looked, self._next_look = (
            True,
            self.start + max(WINDOW, round(_LOOK_SECONDS * self._rate / 2)),
        )

    def remains_from(self, offset: int) -> Floats:
        """The most that is left of the signals from an offset on, which never goes back."""
        self._held = [each for each in self._held if each[0] > offset]
        return np.max([np.zeros(BANDS), *(remains for _, remains in self._held)], axis=0)

    def clean(self, first: int, out: Samples) -> None:
        """Fill `out` with the samples from an offset on."""
        copy_finite(self._raw[first : first + len(out)], out)
        taken = self._taken[first : first + len(out)]
        out[max(self._taken.first - first, 0) :][: len(taken)] -= taken

    def taken(self, first: int, after: int) -> Samples | None:
        """What has been taken out of these samples, if anything."""
        part = self._taken[first:after]
        if not len(part):
            return None
        whole = np.zeros(after - first, np.complex64)
        whole[max(self._taken.first - first, 0) :][: len(part)] = part
        return whole

    def discard_before(self, offset: int) -> None:
        """Nothing before this offset will be asked for."""
        self._taken.discard_before(min(offset, self.needed_from))

    def new_pieces(self) -> list[Piece]:
        """Those since the last call."""
        pieces, self._pieces = self._pieces, []
        return pieces

    def advance(self, end: int, is_final: bool) -> bool:
        """Take a step if the samples before `end` allow one."""
        if not (self.signals or self._held):
            target = min(end, max(self._next_look, self.reached))
        else:
            target = self.reached + self._piece_length(self.signals)
            # A piece is sure to be followed by enough to cut it out, and to make the last.
            if end - target < 2 * GRID:
                target = end if is_final else self.reached
            if target > self.reached:
                self._follow(self.signals, self.reached, target, target == end)
        has_moved, self.reached = target > self.reached, target
        return has_moved

    def look_now(self, first: int, after: int, unreported: int, is_last_chance: bool) -> bool:
        """As `look`, out of turn, at samples up to `after` or to the end of the last piece."""
        reached, self._takes_sweeps = self.reached, is_last_chance
        if not (self.signals or self._held):  # how far it has come then depends on the chunks
            self.reached = after - 2 * GRID
        has_found = self._look(first, unreported)
        self.reached = self.reached if has_found else reached
        return has_found

    def look(self, unreported: int, is_final: bool) -> bool:
        """Search the last window. True if there are new signals.

        They are followed from `unreported`, the offset before which detection is done.
        """
        so_far, self._takes_sweeps = self.reached - self.start, not self.has_looked
        self.has_looked = True
        # Each early look has twice the samples of the last.
        interval = max(WINDOW, _LOOK_SECONDS * self._rate) if so_far >= _FULL else so_far
        has_found = self._look(self.start, unreported, is_final)
        self._next_look = self.reached + max(round(interval / GRID), 1) * GRID
        return has_found

    def _look(self, first: int, unreported: int, is_final: bool = False) -> bool:
        end, first = self.reached, max(first, self.reached - WINDOW, self.start)
        if end - first < SHORTEST_WINDOW:
            return False
        samples = np.empty(end - first, np.complex64)
        self.clean(first, samples)
        repeaters, samples, spectrum = self._repeaters_in(samples, first)
        new: list[Steady] = [*repeaters, *self._occupants_in(samples, spectrum, repeaters)]
        new = new[: _MOST_SIGNALS - len(self.signals)]
        self.signals += new
        self.signals.sort(key=lambda each: (isinstance(each, Occupant), -each.power))
        count = max(-(-(end - unreported) // self._piece_length(new)), 1)
        length = -(-(end - unreported) // (count * GRID)) * GRID
        for after in range(end - (count - 1) * length, end + 1, length) if new and length else ():
            if (start := max(after - length, unreported)) < after:
                signals = [each for each in self.signals if each in new]
                self._follow(signals, start, after, is_final and after == end)
        return bool(new)

    def _repeaters_in(self, samples: Samples, first: int) -> tuple[list[Repeater], Samples, Floats]:
        """Each is taken out before the next is sought. Also what is left, and its spectrum."""
        known = [each for each in self.signals if isinstance(each, Repeater)]
        wanted, left, rejected = list[Repeater](), samples, 0
        whole = long_spectrum(samples)
        combs = combs_in(whole)
        while combs and rejected < _MOST_REJECTED and len(wanted) < _MOST_SIGNALS:
            acquired = acquire(left, combs.pop(0))
            repeater = acquired and Repeater(acquired, left, first)
            if not repeater or any(map(repeater.is_trace_of, known)):
                rejected += 1
                continue
            known.append(repeater)
            wanted, rejected = (
                wanted + [repeater] * repeater.is_wanted,
                rejected + (not repeater.is_wanted),
            )
            left = left.copy()
            repeater.follow(left, first)
            combs = combs_in(long_spectrum(left))
        if not wanted:
            return [], samples, whole
        for _ in range(_POLISHING):
            left = samples.copy()
            for each in wanted:
                each.follow(left, first)
            for each in wanted:
                each.relearn(left)
        left = samples.copy()
        for each in wanted:
            each.follow(left, first)
        for each in wanted:
            each.learn(left)
            each.tidy(left)
        return wanted, left, long_spectrum(left)

    def _occupants_in(
        self, samples: Samples, spectrum: Floats, repeaters: list[Repeater]
    ) -> list[Occupant]:
        """The new ones. Those that are known are renewed, or given up."""
        known = [each for each in self.signals if isinstance(each, Occupant)]
        for each in known:
            each.misses += 1
        new = []
        for band in occupied_bands(samples, spectrum, self._rate):
            for each in known:
                is_same = 1 / _SAME_BAND < band.width / each.width < _SAME_BAND
                if is_same and each.overlaps(band.center, band.width):
                    each.renew(band)
            if band.drifts and not self._takes_sweeps:
                continue
            if not any(each.accounts_for(*band[:3]) for each in (*self.signals, *repeaters)):
                new.append(Occupant(band))
        self.signals = [e for e in self.signals if e not in known or e.misses <= _MOST_MISSES]
        return new

    def _piece_length(self, signals: list[Steady]) -> int:
        wanted = max([_PIECE_SECONDS * self._rate, *(each.shortest_piece for each in signals)])
        return min(-(-round(wanted) // GRID) * GRID, WINDOW - 2 * GRID)

    def _follow(self, signals: list[Steady], first: int, after: int, is_last: bool) -> None:
        samples = np.empty(after - first, np.complex64)
        self.clean(first, samples)
        before = samples.copy()
        signals = signals.copy()
        spans = [each.follow(samples, first) for each in signals]
        for each in signals:
            each.tidy(samples)
        for each, (start, end) in zip(signals, spans, strict=True):
            is_on = end == len(samples)
            if end > start:
                each.learn(samples)
                start += (
                    (len(samples) - start)
                    % _DECIMATION
                    * (is_on and not is_last and not each.has_begun)
                )
                band = each.center, each.width, each.power_when_on, each.noise, each.portrait
                self._pieces.append(
                    Piece(first + start, first + end, *band, each.has_begun, is_on and not is_last)
                )
                each.has_begun = True
                self._held.append((first + end + GRID, each.remains))
            if not is_on and (each.has_begun or after >= self.reached):
                self.signals.remove(each)
        before -= samples
        if before.any():
            self._add_taken(first, before)

    def _add_taken(self, first: int, taken: Samples) -> None:
        held = self._taken
        if first < held.first or first > held.end:
            self._taken = SlidingBuffer(
                np.complex64, first=min(first, held.first if held.end > held.first else first)
            )
            self._taken.extend(max(first + len(taken), held.end) - self._taken.first)[:] = 0
            self._taken[held.first : held.end][:] = held[held.first : held.end]
        else:
            held.extend(max(first + len(taken) - held.end, 0))[:] = 0
        self._taken[first : first + len(taken)][:] += taken
