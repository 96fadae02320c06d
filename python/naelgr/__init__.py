"""Find pulses in a radio's samples and name their modulation.

Names load on first use: Companion imports this package as it starts, and the core runs on
machines that have no GNU Radio.
"""

import importlib
from typing import Any

__version__ = "0.3.0"

_BLOCKS = (
    "pulse_burst_tagger",
    "cwd_imager",
    "nael_classifier",
    "scf_classifier",
    "modulation_router",
    "burst_to_stream",
    "emitter_tracker",
    "pulse_logger",
    "pulse_viewer",
    "radar_source",
    "recording_source",
)
_HOMES = {
    **{name: f".blocks.{name}" for name in _BLOCKS},
    "finish_on_signals": ".blocks.scheduler",
    "analyze": ".api.analyzing",
    "Analysis": ".api.analyzing",
    "Recognizer": ".api.recognizer",
    "Recognition": ".api.recognizer",
    "InputError": ".errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
