"""Which bursts are wanted."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..dsp import decibels
from ..errors import InputError, in_range
from ..pdw import Pdw
from .events import LONGEST_BURST, Detection

_MOST_HELD = 16  # pieces of one burst that wait to learn its duration

Found = tuple[Detection, Pdw]


@dataclass(frozen=True)
class Limits:
    """Seconds, dB and Hz. `None` sets no limit; a burst centred in an ignored band is unwanted."""

    min_duration: float | None = None
    max_duration: float | None = None
    min_snr_db: float | None = None
    max_snr_db: float | None = None
    ignore_bands: Iterable[Sequence[float]] = ()

    def __post_init__(self) -> None:
        for quantity, lowest in (("duration", 0), ("snr_db", -math.inf)):
            for name in (f"min_{quantity}", f"max_{quantity}"):
                if getattr(self, name) is not None:
                    lowest = in_range(name, getattr(self, name), lowest)
        try:
            bands = [(low, high) for low, high in self.ignore_bands]
        except (TypeError, ValueError) as error:
            raise InputError(
                f"ignore_bands must be pairs (lowest, highest) in Hz, not {self.ignore_bands!r}"
            ) from error
        for low, high in bands:
            in_range("an ignored band's upper edge", high, in_range("its lower edge", low))
        object.__setattr__(self, "ignore_bands", tuple(bands))

    def admit(self, pdw: Pdw, duration: float | None = None) -> bool:
        """Whether the burst is wanted. `duration` is the whole burst's, if this is a piece."""
        return (
            _between(self.min_duration, duration or pdw.duration, self.max_duration)
            and _between(self.min_snr_db, decibels(pdw.snr), self.max_snr_db)
            and not any(low <= pdw.frequency <= high for low, high in self.ignore_bands)
        )

    def depend_on_more(self, duration: float) -> bool:
        """Whether a burst that has lasted so long could be judged otherwise if it went on."""
        return duration < (self.min_duration or 0) or duration <= (self.max_duration or 0)


@dataclass(eq=False)
class _LongBurst:
    last: Detection
    duration: float = 0.0
    held: list[Found] = field(default_factory=list)


class Judge:
    """Applies limits to whole bursts. The pieces of a long one wait until its duration is clear."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._long: list[_LongBurst] = []

    @property
    def earliest(self) -> int:
        """The start of the first piece that waits."""
        return min((each.held[0][0].start for each in self._long if each.held), default=1 << 62)

    def wanted(self, found: list[Found], is_final: bool) -> list[Found]:
        """Those that are wanted, of these and of the pieces that waited for them."""
        wanted = []
        for burst, pdw in found:
            if not (burst.follows or burst.goes_on):
                wanted += [(burst, pdw)] * self.limits.admit(pdw)
                continue
            earlier = [e for e in self._long if burst.follows and e.last.end == burst.start]
            whole = min(earlier, key=lambda e: abs(e.last.center - burst.center), default=None)
            if whole is None:
                self._long.append(whole := _LongBurst(burst))
            whole.last, whole.duration = burst, whole.duration + pdw.duration
            whole.held.append((burst, pdw))
        latest = max((burst.start for burst, _ in found), default=0)
        for whole in self._long.copy():
            has_ended = (
                is_final or not whole.last.goes_on or latest > whole.last.end + LONGEST_BURST
            )
            is_open = self.limits.depend_on_more(whole.duration) and len(whole.held) < _MOST_HELD
            if has_ended or not is_open:
                wanted += [
                    each for each in whole.held if self.limits.admit(each[1], whole.duration)
                ]
                whole.held = []
            if has_ended:
                self._long.remove(whole)
        return wanted


def _between(low: float | None, value: float, high: float | None) -> bool:
    return (low is None or low <= value) and (high is None or value <= high)
