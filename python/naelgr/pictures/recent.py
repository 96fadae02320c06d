"""The pulses that the viewer remembers."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from ..dsp import Floats
from ..imaging.region import Region
from ..pdw import Pdw

_MOST_SAMPLES = 1 << 23  # 64 MB

Record = TypeVar("Record")


class Detail(NamedTuple):
    """What a pulse's picture is made from. `extent` is the gradient map's seconds and edges."""

    region: Region
    gradient_map: Floats | None = None
    extent: Floats | None = None


@dataclass(eq=False)
class Held(Generic[Record]):
    """A record, and a function that reads its samples for as long as those are kept."""

    record: Record
    size: int  # in samples
    read: Callable[[Pdw], Detail] | None
    interval: float | None = None  # since its emitter's last pulse


Pulse = Held[Pdw]


class Recent(Generic[Record]):
    """The latest pulses. The older ones lose their samples first."""

    def __init__(self, most: int) -> None:
        self._all: deque[Held[Record]] = deque(maxlen=most)
        self._with_samples: deque[Held[Record]] = deque()
        self._size = 0
        self.has_lost_some = False

    def __iter__(self) -> Iterator[Held[Record]]:
        return iter(self._all)

    def add(self, pulse: Held[Record]) -> None:
        """The newest always keeps its samples."""
        self.has_lost_some |= len(self._all) == self._all.maxlen
        self._all.append(pulse)
        self._with_samples.append(pulse)
        self._size += pulse.size
        kept = self._with_samples
        while len(kept) > len(self._all) or (self._size > _MOST_SAMPLES and len(kept) > 1):
            oldest = kept.popleft()
            self._size -= oldest.size
            oldest.read = None
