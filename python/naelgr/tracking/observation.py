"""A burst's pulse descriptor word (PDW), as the tracker sees it."""

import math
from typing import Any, NamedTuple

from ..families.registry import registry
from ..pdw import UNKNOWN, Pdw

_ASSUMED_SNR = 1000  # a record without one is taken for a strong pulse's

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


def observe(pdw: Pdw) -> Observation:
    """In Hz and seconds, since an emitter is the same through retunes and changes of rate."""
    label, duration, bandwidth = pdw.label, pdw.duration, pdw.bandwidth * pdw.stream.rate
    energy = (pdw.snr or _ASSUMED_SNR) * pdw.length
    name, confidence = (label.modulation, label.confidence) if label else (None, 1.0)
    parameters = registry().scaled(label.parameters, pdw.stream.rate) if label else {}
    error = min(_ERROR_FLOOR + _EDGE_ENERGY / energy, WORST_ERROR)
    error += _UNNAMED_ERROR if pdw.modulation == UNKNOWN else 0.0
    # Measured values differ from pulse to pulse, but for their signs.
    exact = [value for value in parameters.values() if not isinstance(value, float)]
    is_falling = any(value < 0 for value in parameters.values() if isinstance(value, float))
    return Observation(
        time=pdw.start_time,
        frequency=pdw.frequency,
        bandwidth=bandwidth,
        duration=duration,
        frequency_error=(error + _ERROR_FLOOR) * bandwidth + _FREQUENCY_RESOLUTION / duration,
        duration_error=_CUT_SHORT_ERROR if pdw.cut_short else error,
        label=name,
        confidence=confidence,
        parameters=parameters,
        waveform=(name, is_falling, *exact),
        surprise=_surprise(energy, confidence) if label else 0.0,
    )


def _surprise(energy: float, confidence: float) -> float:
    claimed = -math.log(_CERTAINTY - min(confidence, 1.0))
    return min(1 + energy / _ENERGY_PER_NAT, _MOST_SURPRISE, claimed)
