"""What has been subtracted from the recent samples."""

import numpy as np

from ..buffer import SlidingBuffer
from ..dsp import Samples


class Taken:
    """It holds nothing while nothing is subtracted, and reads as zeros there."""

    def __init__(self) -> None:
        self._held = SlidingBuffer(np.complex64)

    def __bool__(self) -> bool:
        return self._held.end > self._held.first

    def add(self, first: int, part: Samples) -> None:
        """Note that this too has been subtracted, from an offset on."""
        old = self._held
        if not self or first < old.first:
            self._held = SlidingBuffer(np.complex64, first=first)
            if old.end > old.first:
                self._held.extend(old.end - first)[:] = 0
                self._held[old.first : old.end][:] = old[old.first : old.end]
        self._held.extend(max(first + len(part) - self._held.end, 0))[:] = 0
        self._held[first : first + len(part)][:] += part

    def take_from(self, samples: Samples, first: int) -> None:
        """Subtract it from samples that start at an offset."""
        part = self._held[first : first + len(samples)]
        samples[max(self._held.first - first, 0) :][: len(part)] -= part

    def between(self, first: int, after: int) -> Samples | None:
        """Nothing if it is all zeros."""
        if not len(self._held[first:after]):
            return None
        opposite = np.zeros(after - first, np.complex64)
        self.take_from(opposite, first)
        return -opposite

    def discard_before(self, offset: int) -> None:
        """Let go of it up to an offset."""
        self._held.discard_before(offset)
