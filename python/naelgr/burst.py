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
