"""A burst as it travels from the imager on. docs/fields.md defines its fields."""

from dataclasses import dataclass
from typing import Any

from .dsp import Floats, Samples

Fields = dict[str, Any]


@dataclass
class Burst:
    """Its record, its centred samples, and its image unless it was shed or came from elsewhere."""

    fields: Fields
    samples: Samples
    image: Floats | None = None
    center_known: bool = False  # to 0.1% of the input rate, from the caller

    def placed_by(self, origin: Fields) -> "Burst":
        """Move a burst that was found in a window by the window's own offset, time and tuning."""
        for name in ("start_offset", "start_time", "center_frequency"):
            self.fields[name] += origin.get(name, 0)
        self.fields["end_offset"] += int(origin.get("start_offset", 0))
        return self
