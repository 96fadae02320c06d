"""A burst as it travels from the imager on. docs/fields.md defines its fields."""

from dataclasses import dataclass
from typing import Any

from .dsp import Floats, Samples, shift

Fields = dict[str, Any]


@dataclass
class Burst:
    """Its record, its centred samples, and its image unless it was shed or came from elsewhere."""

    fields: Fields
    samples: Samples
    image: Floats | None = None
    center_known: bool = False  # to 0.1% of the input rate, from the caller

    def labelled(self, label: Fields) -> "Burst":
        """With these fields added. Its samples follow a new centre."""
        before = self.fields.get("center_frequency", 0.0)
        moved = (label.get("center_frequency", before) - before) / self.fields["sample_rate"]
        samples = shift(self.samples, -moved) if moved else self.samples
        return Burst(self.fields | label, samples, self.image, self.center_known)

    def placed_by(self, origin: Fields) -> "Burst":
        """Move a burst that was found in a window by the window's own offset, time and tuning."""
        for name in ("start_offset", "start_time", "center_frequency"):
            self.fields[name] += origin.get(name, 0)
        self.fields["end_offset"] += int(origin.get("start_offset", 0))
        return self
