"""Find the channels near a pulse without looking at the others."""

import bisect
import math

from .cluster import Channel

_SHELF = 0.25  # of the log duration: a gate then seldom spans more than two shelves


def shelf_of(log_duration: float) -> int:
    """Pulses of like width are kept together."""
    return math.floor(log_duration / _SHELF)


class ChannelIndex:
    """Channels on shelves by their width, and along each by their frequency."""

    def __init__(self) -> None:
        self._shelves: dict[int, tuple[list[float], list[Channel]]] = {}
        self._places: dict[Channel, tuple[int, float]] = {}

    def __len__(self) -> int:
        return len(self._places)

    def file(self, channel: Channel) -> None:
        """Put a channel in, or move it if it has drifted."""
        shelf, frequency = (
            shelf_of(channel.cluster.centroid.log_duration.mean),
            channel.frequency.mean,
        )
        if place := self._places.get(channel):
            if place[0] == shelf and abs(place[1] - frequency) < channel.spread:
                return
            self.discard(channel)
        frequencies, channels = self._shelves.setdefault(shelf, ([], []))
        at = bisect.bisect(frequencies, frequency)
        frequencies.insert(at, frequency)
        channels.insert(at, channel)
        self._places[channel] = shelf, frequency

    def discard(self, channel: Channel) -> None:
        """Take it out, if it is in."""
        if place := self._places.pop(channel, None):
            frequencies, channels = self._shelves[place[0]]
            at = channels.index(channel, bisect.bisect_left(frequencies, place[1]))
            del frequencies[at], channels[at]

    def around(
        self, frequency: float, reach: float, log_duration: float, log_reach: float | None = None
    ) -> list[Channel]:
        """All within both reaches, and some of other widths. With no `log_reach`, of any width."""
        shelves, found = self._shelves, []
        for number in (
            shelves
            if log_reach is None
            else range(shelf_of(log_duration - log_reach), shelf_of(log_duration + log_reach) + 1)
        ):
            if number in shelves:
                frequencies, channels = shelves[number]
                first = bisect.bisect_left(frequencies, frequency - reach)
                found += channels[first : bisect.bisect(frequencies, frequency + reach)]
        return found
