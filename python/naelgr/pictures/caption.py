"""The words above a pulse's picture."""

import textwrap
from collections.abc import Iterable

from ..pdw import Pdw
from ..recordings.fields import to_fields
from ..recordings.logs import measurements, parameter_words

_WIDTH = 150  # characters
_GATE = {True: "Deep network ARN ran", False: "Deep network ARN did not run", None: ""}


def caption(pdw: Pdw, remarks: Iterable[str] = ()) -> tuple[str, list[str]]:
    """A title, and lines of measurements, of remarks and parameters, and of runners-up."""
    title, label, fields = name_of(pdw), pdw.label, to_fields(pdw)
    flags = "clipped" * pdw.clipped, "continuous" if pdw.is_piece else "cut short" * pdw.cut_short
    lines = [[*measurements(fields), *flags], [*remarks, *parameter_words(fields)]]
    if label:
        title += f": {label.modulation} {_percent(label.confidence)}"
        rivals = ", ".join(f"{name} {_percent(p)}" for name, p in label.runners_up.items())
        lines.append([rivals and f"Runners-up: {rivals}", _GATE.get(label.arn_ran, "")])
    joined = ("  ·  ".join(" ".join(cell.split()) for cell in line if cell) for line in lines)
    return title, [textwrap.fill(line, _WIDTH, max_lines=1) for line in joined if line]


def name_of(pdw: Pdw) -> str:
    """Such as `Burst 17, signal 1`."""
    name = "Burst" if pdw.burst_id is None else f"Burst {pdw.burst_id}"
    return name if pdw.signal_index is None else f"{name}, signal {pdw.signal_index}"


def _percent(probability: float) -> str:
    return "<0.1%" if probability < 0.001 else f"{probability:.1%}".replace("100.0", "100")
