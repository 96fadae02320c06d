"""Which bursts are wanted."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..burst import Fields
from ..errors import InputError, in_range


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

    def admit(self, fields: Fields) -> bool:
        """Whether nothing known of the burst so far rules it out."""
        return (
            _between(self.min_duration, fields.get("duration"), self.max_duration)
            and _between(self.min_snr_db, fields.get("snr_db"), self.max_snr_db)
            and not any(
                low <= fields["center_frequency"] <= high for low, high in self.ignore_bands
            )
        )


def _between(low: float | None, value: float | None, high: float | None) -> bool:
    return value is None or ((low is None or low <= value) and (high is None or value <= high))
