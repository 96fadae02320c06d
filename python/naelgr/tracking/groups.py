"""Fold echoes, pairs and groups into their first pulses, whose intervals are the PRI."""

from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Flags, Floats, Integers
from .pri import PriPattern

_FEWEST = 4  # times that a delay must recur
_MOST_ECHOES = 4
_WEAKER = 3.0  # dB, at the least, by which an echo is
_ECHO_FADING = 0.25  # rms, of that loss: a turning antenna's steps vary far more
_ECHOED_SHARE = 0.6  # of the strongest pulses: if only some have it, it is one of a group
_ORPHANS = 0.5  # of the echoes: those whose own pulse was lost are fewer

_LARGEST_GROUP = 8  # pulses; more are a burst, with a PRI of its own
_RECURRING_SHARE = 0.08  # of the gaps or groups: two gaps that a lost pulse joins are rarer
_APART = 3.0  # times its longest gap, from a group to the next: a stagger is more even
_WHOLE_SHARE = 0.5  # of the pulses, in groups that have lost none
_BEAM = 1.5  # dB: a middle that is so much stronger than both ends is an antenna passing


class Folded(NamedTuple):
    """Of all the `pulses`, those that lead; and what follows each."""

    pulses: int
    leaders: Integers
    group_offsets: list[float]
    echo_delays: list[float]

    def unfold(self, pattern: PriPattern) -> PriPattern:
        """A pattern of the leaders, with those that follow them as members too."""
        if len(self.leaders) == self.pulses:
            return pattern
        leader_of = np.searchsorted(self.leaders, np.arange(self.pulses), "right") - 1
        return pattern._replace(
            members=np.flatnonzero(np.isin(np.maximum(leader_of, 0), pattern.members)),
            group_offsets=self.group_offsets,
            echo_delays=self.echo_delays,
        )


def fold(times: Floats, levels: Floats, tolerance: float) -> Folded:
    """Times ascend, and levels are in dB."""
    direct, delays = _without_echoes(times, levels, tolerance)
    leaders, offsets = _groups(times[direct], levels[direct], tolerance)
    return Folded(len(times), direct[leaders], offsets.tolist(), sorted(delays.tolist()))


@compiled
def _recurring(values: Floats, tolerance: float, fewest: float) -> Floats:
    """The values that so many agree on, in ascending order."""
    values, modes = np.sort(values), np.empty(values.size)
    count = first = 0
    while first < values.size:
        after = np.searchsorted(values, values[first] + 2 * tolerance, "right")
        if after - first >= max(fewest, _FEWEST):
            middle = values[(first + after) // 2]
            after = np.searchsorted(values, middle + 2 * tolerance, "right")
            modes[count], count, first = values[(first + after) // 2], count + 1, after
        else:
            first += 1
    return modes[:count]


@compiled
def _without_echoes(times: Floats, levels: Floats, tolerance: float) -> tuple[Integers, Floats]:
    """The direct pulses, and the delays of the echoes. Each pass takes out the first echo."""
    direct, delays = np.arange(times.size), np.empty(_MOST_ECHOES)
    count, limit = 0, -np.inf
    while count < _MOST_ECHOES and direct.size > 2 * _FEWEST:
        own = levels[direct]
        delay, loss, is_echo = _first_echo(np.diff(times[direct]), own, tolerance)
        if not delay:
            break
        limit = max(limit, own[:-1][is_echo[1:]].min() - loss / 2)
        direct, delays[count], count = direct[~is_echo], delay, count + 1
    is_orphan = levels[direct] < limit
    if is_orphan.sum() < _ORPHANS * (times.size - direct.size) and not is_orphan.all():
        direct = direct[~is_orphan]
    return direct, delays[:count]


@compiled
def _first_echo(gaps: Floats, levels: Floats, tolerance: float) -> tuple[float, float, Flags]:
    """The delay, the loss and the pulses of an echo that follows most strong pulses; or zeros."""
    losses, is_echo = levels[:-1] - levels[1:], np.zeros(levels.size, np.bool_)
    for delay in _recurring(gaps[losses > _WEAKER], tolerance, _RECURRING_SHARE * gaps.size):
        is_echo[1:] = (np.abs(gaps - delay) < 2 * tolerance) & (losses > _WEAKER)
        own = losses[is_echo[1:]]
        if own.size < _FEWEST or own.std() > _ECHO_FADING * own.mean():
            continue
        is_strong = levels[:-1] > np.median(levels[:-1][is_echo[1:]]) - _WEAKER / 2
        is_chain = is_echo[1:] & is_echo[:-1]
        if is_echo[1:][is_strong].mean() > _ECHOED_SHARE and is_chain.sum() < own.size / _FEWEST:
            return delay, own.mean(), is_echo
    return 0.0, 0.0, is_echo


@compiled
def _groups(times: Floats, levels: Floats, tolerance: float) -> tuple[Integers, Floats]:
    """The first pulse of each whole group, and the others' offsets; or else every pulse."""
    gaps = np.diff(times)
    for longest in _recurring(gaps, tolerance, _RECURRING_SHARE * gaps.size)[::-1]:
        breaks = np.flatnonzero(gaps > longest + 2 * tolerance)
        if breaks.size < _FEWEST - 1 or np.median(gaps[breaks]) < _APART * longest:
            continue
        edges = np.concatenate((np.zeros(1, np.int64), breaks + 1, np.full(1, times.size)))
        sizes = np.diff(edges)
        size = np.bincount(sizes, sizes.astype(np.float64)).argmax()
        firsts = edges[:-1][sizes == size]
        is_usual = firsts.size >= _FEWEST and firsts.size * size > _WHOLE_SHARE * times.size
        if not (1 < size <= _LARGEST_GROUP and is_usual):
            continue
        ends = np.maximum(levels[firsts], levels[firsts + size - 1])
        if np.median(levels[firsts + size // 2] - ends) > _BEAM:
            continue
        offsets = np.empty((size - 1, firsts.size))
        for n in range(1, size):
            offsets[n - 1] = times[firsts + n] - times[firsts]
        return firsts, _recurring(offsets.ravel(), tolerance, 2 * _RECURRING_SHARE * firsts.size)
    return np.arange(times.size), np.empty(0)
