"""Hold the pulses of an on-off keyed packet together, and let a radar's go one by one."""

import bisect
import math

import numpy as np

from ..buffer import SlidingBuffer
from ..dsp import Floats
from .events import LONGEST_BURST, Detection

FEWEST_PULSES = 16

_LONGEST_PULSE = 8192  # samples: no packet is waited for after a longer one
_LONGEST_GAP = 9  # times the pulses beside it
_SAME_LEVEL = 10.0  # the most by which two pulses of one packet differ in power
_LONGEST_PREAMBLE = 128  # evenly spaced pulses, after which they are a radar's
_REGULAR = 0.8  # of the pulses: if so many follow a short cycle, they carry no data
_REGULAR_GROUPS = 0.95  # the same if their widths differ, as those of few radars do
_LONGEST_CYCLE = 8  # pulses in a stagger
_ON_THE_GRID = 0.6  # coherence of the widths and the gaps with a unit
_MOSTLY_ON = 0.6  # of the time: no radar is, so irregular pulses are then one fading signal
_FEWEST_IF_MOSTLY_ON = 6
# A keyed carrier is still like itself after a part of its shortest pulse or gap. Bursts that are
# modulated inside have forgotten their phase by then, and each is a transmission of its own.
_LAG, _LIKE_ITSELF, _JUDGED = 1 / 8, 0.5, 16


class Packets:
    """Takes bursts in the order that they end. Gives them back once no more can join them."""

    def __init__(self, samples: SlidingBuffer) -> None:
        """`samples` holds the input from `earliest` on."""
        self._samples = samples
        self._chains: list[list[Detection]] = []
        self._done: list[Detection] = []

    @property
    def earliest(self) -> int:
        """The start of the first burst that is held."""
        held = (*(chain[0] for chain in self._chains), *self._done)
        return min((burst.start for burst in held), default=1 << 62)

    def add(self, burst: Detection) -> None:
        """Take in a burst."""
        self._close(burst.start)
        if burst.end - burst.start > _LONGEST_PULSE or burst.goes_on or burst.follows:
            self._done.append(burst)
            return
        for chain in reversed(self._chains):
            if _follows(chain, burst):
                chain.append(burst)
                if len(chain) == _FEWEST_IF_MOSTLY_ON and not self._is_one_carrier(chain):
                    self._done.append(chain.pop(0))
                elif len(chain) == _LONGEST_PREAMBLE and not self._is_packet(chain):
                    self._done += chain[:-FEWEST_PULSES]
                    del chain[:-FEWEST_PULSES]
                return
        self._chains.append([burst])

    def release(self, now: int | None) -> list[Detection]:
        """What is whole, in the order of its ends, if no more can start before `now`."""
        until = math.inf if now is None else now
        self._close(until)
        until = min([until, *(chain[0].end - 1 for chain in self._chains)])
        self._done.sort(key=lambda burst: (burst.end, burst.start, burst.center))
        count = bisect.bisect_right(self._done, until, key=lambda burst: burst.end)
        done, self._done = self._done[:count], self._done[count:]
        return done

    def _close(self, now: float) -> None:
        for chain in [chain for chain in self._chains if _deadline(chain) < now]:
            self._chains.remove(chain)
            self._done += [_as_one(chain)] if self._is_packet(chain) else chain

    def _is_packet(self, chain: list[Detection]) -> bool:
        return _is_keyed(chain) and self._is_one_carrier(chain)

    def _is_one_carrier(self, chain: list[Detection]) -> bool:
        spans = np.diff(np.ravel([burst[:2] for burst in chain]))  # pulses and gaps in turn
        lag = math.ceil(_LAG * np.sort(spans)[len(spans) // 8])
        alike = energy = 0.0
        for burst in chain[:: len(chain) // _JUDGED + 1]:
            samples = np.nan_to_num(self._samples[burst.start : burst.end]).astype(complex)
            if len(samples) <= lag:
                continue
            alike += abs(np.vdot(samples[: len(samples) - lag], samples[lag:]))
            energy += burst.power * (len(samples) - lag)
        return alike > _LIKE_ITSELF * energy


def _deadline(chain: list[Detection]) -> int:
    longest = max(burst.end - burst.start for burst in chain[-4:])
    return chain[-1].end + _LONGEST_GAP * longest


def _follows(chain: list[Detection], burst: Detection) -> bool:
    last = chain[-1]
    return (
        last.end <= burst.start
        and burst.end - chain[0].start <= LONGEST_BURST
        and abs(burst.center - last.center) < max(burst.width, last.width) / 2 + 0.01
        and 1 / _SAME_LEVEL < burst.power / last.power < _SAME_LEVEL
    )


def _is_keyed(chain: list[Detection]) -> bool:
    """Whether the pulses carry data: irregular, but in whole units or with little between them."""
    if len(chain) < _FEWEST_IF_MOSTLY_ON:
        return False
    starts, ends = np.array([burst[:2] for burst in chain], float).T
    widths, gaps = (ends - starts)[:-1], starts[1:] - ends[:-1]
    shortest, closest = np.sort(widths)[len(widths) // 8], np.sort(gaps)[len(gaps) // 8]
    slack = max(0.4 * min(shortest, closest), 2)
    regular = _REGULAR if np.ptp(widths) < 2 * slack else _REGULAR_GROUPS
    for cycle in range(1, min(_LONGEST_CYCLE, len(widths) // 2) + 1):
        same = abs(widths[cycle:] - widths[:-cycle]) + abs(gaps[cycle:] - gaps[:-cycle]) < 2 * slack
        if same.mean() > regular:
            return False
    if widths.sum() > _MOSTLY_ON * (ends[-1] - starts[0]):
        return True
    if len(chain) < FEWEST_PULSES:
        return False
    units = np.geomspace(0.7, 1.45, 200)[:, None] * max(min(shortest, closest), 1)
    coherences = abs(_turns(widths, units)), abs(_turns(gaps, units)), _turns(widths + gaps, units)
    return bool(np.minimum.reduce(np.real(coherences)).max() > _ON_THE_GRID)


def _turns(lengths: Floats, units: Floats) -> Floats:
    return np.exp(2j * np.pi * lengths[:256] / units).mean(axis=1)


def _as_one(chain: list[Detection]) -> Detection:
    first, last = chain[0], chain[-1]
    energy = sum(burst.power * (burst.end - burst.start) for burst in chain)
    lowest, highest = zip(*(burst.surroundings.guard_band for burst in chain), strict=True)
    around = first.surroundings._replace(
        guard_band=(max(lowest), min(highest)), after=last.surroundings.after, blanks=()
    )
    return first._replace(
        end=last.end,
        center=float(np.median([burst.center for burst in chain])),
        width=max(burst.width for burst in chain),
        power=energy / (last.end - first.start),
        surroundings=around,
        cut_short=first.cut_short or last.cut_short,
    )
