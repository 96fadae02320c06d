"""A sliding window on an endless array."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class SlidingBuffer:
    """Holds the items from `first` up to `end`, contiguous and addressed by their stream index."""

    def __init__(
        self, dtype: DTypeLike, item_shape: tuple[int, ...] = (), first: int = 0, capacity: int = 0
    ) -> None:
        """`capacity` items are claimed at once: fresh memory is slow to touch."""
        self._items, self._capacity = np.full((capacity, *item_shape), 0, dtype), capacity
        self._origin = self.first = self.end = first

    def __getitem__(self, span: slice) -> NDArray[Any]:
        """A view, cut to what is held, and good until the next `extend`."""
        start = min(max(span.start, self.first), self.end)
        stop = min(max(span.stop, start), self.end)
        return self._items[start - self._origin : stop - self._origin]

    def extend(self, count: int) -> NDArray[Any]:
        """Room for `count` more items, for the caller to fill."""
        if self.end + count - self._origin > len(self._items):
            held = self[self.first : self.end]
            needed = len(held) + count
            if not 2 * needed <= len(self._items) <= max(16 * needed + (1 << 18), self._capacity):
                self._items = np.empty((3 * needed, *held.shape[1:]), held.dtype)
            self._items[: len(held)] = held
            self._origin = self.first
        self.end += count
        return self[self.end - count : self.end]

    def discard_before(self, index: int) -> None:
        """Let go of the items before `index`."""
        self.first = min(max(self.first, index), self.end)
