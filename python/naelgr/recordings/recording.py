"""A recording, whatever its format: captures of samples that are read from disk as needed."""

import bisect
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..dsp import Samples
from ..errors import InputError
from ..fourier import ANALYTIC_REACH, analytic
from ..text import as_unicode

log = logging.getLogger("naelgr")

FADE = 32  # samples at each end of a real capture

Load = Callable[[int, int], NDArray[Any]]


@dataclass(frozen=True)
class Capture:
    """An unbroken run of samples. `load(first, count)` counts from its start, at full scale 1."""

    start: int
    end: int
    load: Load
    sample_rate: float  # 0 until it is known
    frequency: float = 0.0
    time: tuple[int, float] = (0, 0.0)
    has_time: bool = False  # whether the file states it, or it only follows from the samples before
    lost: int = 0  # samples missing before it

    def part(self, start: int, end: int, lost: int) -> "Capture":
        """Some of its samples, as a capture of their own."""
        skipped = start - self.start
        return replace(
            self,
            start=start,
            end=end,
            load=lambda first, count: self.load(skipped + first, count),
            has_time=self.has_time and not skipped,
            lost=lost,
        )


class Annotation(NamedTuple):
    """A marked burst. Its frequency edges are in Hz."""

    start: int
    end: int
    low: float | None = None
    high: float | None = None
    label: str = ""

    def guard_band(self, capture: Capture) -> tuple[float, float] | None:
        """The marked band with a margin, in cycles a sample."""
        if self.low is None or self.high is None:
            return None
        rate = capture.sample_rate
        # Some tools give the edges from the tuned frequency, although SigMF asks for RF.
        tuning = capture.frequency if abs(self.low - capture.frequency) <= rate else 0.0
        low, high = sorted(((self.low - tuning) / rate, (self.high - tuning) / rate))
        if high < -0.5 or low > 0.5:
            raise InputError(
                f"the annotation at sample {self.start} lies outside the recorded band"
            )
        margin = max((high - low) / 2, 8 / (self.end - self.start))
        return max(low - margin, -0.5), min(high + margin, 0.5)


@dataclass
class Recording:
    """One channel of a file."""

    is_live: ClassVar[bool] = False  # its samples arrive once, and its length grows

    path: Path  # in an archive of several, as if the archive were a folder
    captures: list[Capture]
    is_real: bool = False
    inverted: bool = False
    files: tuple[Path, ...] = ()  # all that it is read from; by default its path
    plain: tuple[Path, str] | None = None  # a file of nothing but these samples, and its datatype
    metadata: dict[str, Any] = field(default_factory=dict)  # SigMF's, as it was read

    def __post_init__(self) -> None:
        self.files = self.files or (self.path,)

    @property
    def identity(self) -> Path:
        """The same by whichever of its files it was opened."""
        return (self.files[0] if self.path.exists() else self.path).resolve()

    @property
    def name(self) -> str:
        """What records give as their `source`."""
        return as_unicode(self.path.name)

    @property
    def length(self) -> int:
        """In samples."""
        return self.captures[-1].end

    @property
    def one_sided(self) -> bool:
        """Whether `read` gives nothing below 0 Hz."""
        return self.is_real and not self.inverted

    def capture_at(self, index: int) -> Capture:
        """The capture that holds a sample."""
        return self.captures[bisect.bisect_right(self.captures, index, key=lambda c: c.start) - 1]

    def read(self, start: int, end: int) -> Samples:
        """Samples from within one capture. Real ones come as their analytic signal."""
        capture = self.capture_at(start)
        reach = ANALYTIC_REACH if self.is_real else 0
        first, after = max(start - reach, capture.start), min(end + reach, capture.end)
        loaded = capture.load(first - capture.start, after - first)
        if len(loaded) < after - first:
            raise InputError(f"{self.path} became shorter while it was being read")
        samples = loaded
        if self.is_real:
            # An abrupt end would click in the empty half of the band.
            inside = np.minimum(
                np.arange(first, after) - capture.start, capture.end - 1 - np.arange(first, after)
            )
            fade = np.sin(np.pi / 2 * np.minimum((inside + 1) / FADE, 1), dtype=np.float32) ** 2
            samples = analytic(np.nan_to_num(loaded, posinf=0, neginf=0) * fade)
        samples = np.ascontiguousarray(samples[start - first : end - first], np.complex64)
        return samples.conj() if self.inverted else samples

    def chunks(self, capture: Capture, size: int) -> Iterator[Samples]:
        """A capture's samples in their order, up to `size` at a time."""
        for start in range(capture.start, capture.end, size):
            yield self.read(start, min(start + size, capture.end))

    def annotations(self) -> list[Annotation]:
        """The bursts that the file marks, as far as its samples go."""
        marked = []
        for number, entry in enumerate(self.metadata.get("annotations", [])):
            try:
                start = int(entry["core:sample_start"]) - self.first_index
                end = start + int(entry.get("core:sample_count", self.length))
                edges = [entry.get(f"core:freq_{side}_edge") for side in ("lower", "upper")]
                low, high = (None if edge is None else float(edge) for edge in edges)
            except (KeyError, TypeError, ValueError, OverflowError) as error:
                raise InputError(
                    f"{self.path}: annotation {number} is malformed: {error}"
                ) from error
            if "core:sample_count" not in entry and 0 <= start < self.length:
                end = self.capture_at(start).end
            if 0 <= start < min(end, self.length):
                label = str(entry.get("core:label") or entry.get("core:description") or "")
                marked.append(Annotation(start, min(end, self.length), low, high, label))
            else:
                log.warning("%s: annotation %d marks no samples, and is skipped", self.path, number)
        return marked

    @property
    def first_index(self) -> int:
        """The index that SigMF's metadata gives to the first sample."""
        return int(self.metadata.get("global", {}).get("core:offset", 0))
