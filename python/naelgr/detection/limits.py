"""Which bursts are wanted."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..dsp import decibels
from ..errors import InputError, in_range
from ..pdw import Pdw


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

    def admit(self, pdw: Pdw) -> bool:
        """Whether nothing known of the burst so far rules it out."""
        if any(low <= pdw.frequency <= high for low, high in self.ignore_bands):
            return False
        return not pdw.length or (
            _between(self.min_duration, pdw.duration, self.max_duration)
            and _between(self.min_snr_db, decibels(pdw.snr), self.max_snr_db)
        )


def _between(low: float | None, value: float, high: float | None) -> bool:
    return (low is None or low <= value) and (high is None or value <= high)
