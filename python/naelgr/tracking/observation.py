"""A burst's pulse descriptor word (PDW), as the tracker sees it."""

import math
from typing import Any, NamedTuple

from ..burst import Fields
from ..labels import UNKNOWN

TRACKED_FIELDS = (
    "source",
    "start_time",
    "center_frequency",
    "bandwidth",
    "duration",
    "snr_db",
    "input_rate",
    "cut_short",
    "modulation",
    "confidence",
    "parameters",
)

# A record without them is taken for a strong pulse of ordinary length.
_ASSUMED_SNR_DB, _ASSUMED_SAMPLES = 30, 1e3

# Standard errors, as shares of the duration or the bandwidth.
_ERROR_FLOOR = 0.015  # even a strong pulse's edges are this uncertain
_EDGE_ENERGY = 14  # in units of the noise: what an edge gains or loses unnoticed
WORST_ERROR = 0.3  # a pulse measured worse than this would not have been detected
_UNNAMED_ERROR = 0.04  # added where no fit has sharpened the measurements
_CUT_SHORT_ERROR = 1.0  # its duration then says next to nothing
_FREQUENCY_RESOLUTION = 0.2  # cycles over the pulse

# A label's weight grows with the pulse's energy, since weak ones are misread with confidence.
_ENERGY_PER_NAT = 60
_MOST_SURPRISE = 12  # nats: no label is beyond doubt
_CERTAINTY = 1.000001  # keeps the logarithm finite at a confidence of 1


class Observation(NamedTuple):
    """One pulse's PDW, with how far off its measurements may be."""

    time: float
    frequency: float
    bandwidth: float
    duration: float
    frequency_error: float
    duration_error: float  # of its logarithm
    label: str | None
    confidence: float
    parameters: dict[str, Any]
    waveform: tuple[Any, ...]  # the label, and the parameters that tell one waveform from another
    surprise: float  # nats against its waveform having been misread


def observe(fields: Fields) -> Observation:
    """Read a burst's record."""
    duration, bandwidth = fields["duration"], fields["bandwidth"]
    snr = 10 ** (fields.get("snr_db", _ASSUMED_SNR_DB) / 10)
    energy = snr * duration * fields.get("input_rate", _ASSUMED_SAMPLES / duration)
    label, confidence = fields.get("modulation"), fields.get("confidence", 1.0)
    parameters = fields.get("parameters") or {}
    error = min(_ERROR_FLOOR + _EDGE_ENERGY / energy, WORST_ERROR)
    error += _UNNAMED_ERROR if label in (None, UNKNOWN) else 0.0
    counts = parameters.get("code_length"), parameters.get("segments"), parameters.get("hops")
    return Observation(
        time=fields["start_time"],
        frequency=fields["center_frequency"],
        bandwidth=bandwidth,
        duration=duration,
        frequency_error=(error + _ERROR_FLOOR) * bandwidth + _FREQUENCY_RESOLUTION / duration,
        duration_error=_CUT_SHORT_ERROR if fields.get("cut_short") else error,
        label=label,
        confidence=confidence,
        parameters=parameters,
        waveform=(label, parameters.get("sweep", 0) < 0, *counts),
        surprise=_surprise(energy, confidence) if label else 0.0,
    )


def _surprise(energy: float, confidence: float) -> float:
    claimed = -math.log(_CERTAINTY - min(confidence, 1.0))
    return min(1 + energy / _ENERGY_PER_NAT, _MOST_SURPRISE, claimed)
