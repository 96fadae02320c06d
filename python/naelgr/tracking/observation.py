"""A burst's pulse descriptor word (PDW), as the tracker sees it."""

import math
from typing import Any

from msgspec import Struct

from ..dsp import decibels
from ..families.registry import registry
from ..pdw import UNKNOWN, Pdw, Stream

_ASSUMED_SNR = 1000  # a record without one is taken for a strong pulse's

# Standard errors, as shares of the duration or the bandwidth.
_EDGE_ENERGY = 14  # in units of the noise: what an edge gains or loses unnoticed
_WORST_ERROR = 0.3  # a pulse measured worse than this would not have been detected
_UNNAMED_ERROR = 0.04  # added where no fit has sharpened the measurements
_CLIPPED_ERROR = 0.05  # the half-amplitude points of a clipped pulse lie further out
_CUT_SHORT_ERROR = 1.0  # its duration then says next to nothing
_EDGE_ERROR, _FINE_EDGE_ERROR = 0.5, 0.1  # samples: to the nearest one, and between them
_TIMING, _FINE_TIMING = 0.015, 0.003  # what echoes and a fit's grid add to a time of arrival

# How much one emitter's pulses may differ, until they have shown that they differ less.
DURATION_SPREAD = 0.015
_BAND_SPREAD = 0.03  # of the bandwidth
_CYCLES_SPREAD = 0.05  # cycles over the pulse
_STEADY, _TWIN = 0.25, 3  # of those spreads, in a steady transmitter; and standard errors

# A label's weight grows with the pulse's energy, since weak ones are misread with confidence.
_ENERGY_PER_NAT = 60
_MOST_SURPRISE = 12  # nats: no label is beyond doubt
UNNAMED_SURPRISE = 3  # nats: any waveform goes unnamed when it is faint or distorted
_CERTAINTY = 1.000001  # keeps the logarithm finite at a confidence of 1

_ROUNDING = 4  # steps of a float, by which two readings of one time can differ


class Observation(Struct, frozen=True, gc=False):
    """One pulse's PDW, with how far off noise may have put its measurements."""

    time: float  # by a `Clock`
    frequency: float
    bandwidth: float
    duration: float
    log_duration: float
    level: float  # dB: of full scale if `has_power`, and else over the noise
    time_error: float
    frequency_error: float
    frequency_spread: float
    duration_error: float  # of its logarithm
    label: str | None
    confidence: float
    parameters: dict[str, Any]
    waveform: tuple[Any, ...]  # the label, and the parameters that tell one waveform from another
    surprise: float  # nats against its waveform having been misread
    has_power: bool

    def is_twin(self, other: "Observation") -> bool:
        """Whether they differ by little more than noise, as a steady transmitter's pulses do."""
        off = self.frequency_error + other.frequency_error + _STEADY * self.frequency_spread
        longer = self.duration_error + other.duration_error + _STEADY * DURATION_SPREAD
        return (
            abs(self.frequency - other.frequency) < _TWIN * off
            and abs(self.log_duration - other.log_duration) < _TWIN * longer
        )


class Clock:
    """Seconds since `epoch`: as fine as `toa`, and through gaps and retunes as `start_time` is.

    A float of Unix time has steps of 238 ns, and `toa` counts only the samples that arrived.
    """

    def __init__(self) -> None:
        self.epoch = self._origin = math.nan  # the time at which `toa` was 0: at first, and now
        self._stream: Stream | None = None

    def time_of(self, pdw: Pdw) -> float:
        """When the pulse arrived."""
        if pdw.stream is not self._stream:
            start_time, self._stream = pdw.start_time, pdw.stream
            origin = start_time - pdw.start / pdw.stream.rate
            if not abs(origin - self._origin) <= _ROUNDING * math.ulp(start_time):
                self._origin = origin
                self.epoch = origin if math.isnan(self.epoch) else self.epoch
        return self._origin - self.epoch + pdw.toa


def observe(pdw: Pdw, clock: Clock) -> Observation:
    """In Hz and seconds, since an emitter is the same through retunes and changes of rate."""
    label, duration, rate, length = pdw.label, pdw.duration, pdw.stream.rate, pdw.length
    bandwidth, energy = pdw.bandwidth * rate, (pdw.snr or _ASSUMED_SNR) * length
    name, confidence = (label.modulation, label.confidence) if label else (None, 1.0)
    parameters = registry().scaled(label.parameters, rate) if label and label.parameters else {}
    peak = pdw.envelope.peak if pdw.envelope else 0.0
    noise = min(_EDGE_ENERGY / energy, _WORST_ERROR)
    unnamed = _UNNAMED_ERROR if name is None or name == UNKNOWN else 0.0
    error = noise + (_FINE_EDGE_ERROR if peak else _EDGE_ERROR) / length
    error += _CLIPPED_ERROR if pdw.clipped else 0.0 if peak else unnamed
    time_error = min(error + (_FINE_TIMING if peak else _TIMING), _WORST_ERROR) * duration
    if not pdw.start:  # nothing but `start_time` tells when it came
        time_error += math.ulp(pdw.start_time)
    return Observation(
        time=clock.time_of(pdw),
        frequency=pdw.frequency,
        bandwidth=bandwidth,
        duration=duration,
        log_duration=math.log(duration),
        level=decibels(peak or pdw.power or pdw.snr),
        time_error=time_error,
        frequency_error=(noise + unnamed) * bandwidth + 1 / (duration * math.sqrt(energy)),
        frequency_spread=_BAND_SPREAD * bandwidth + _CYCLES_SPREAD / duration,
        duration_error=_CUT_SHORT_ERROR if pdw.cut_short else error,
        label=name,
        confidence=confidence,
        parameters=parameters,
        waveform=(name, *_variant(parameters)) if parameters else (name,),
        surprise=_surprise(name, energy, confidence) if label else 0.0,
        has_power=bool(peak or pdw.power),
    )


def _variant(parameters: dict[str, Any]) -> list[Any]:
    """Measured values differ from pulse to pulse, but for their signs."""
    exact = [value for value in parameters.values() if not isinstance(value, float)]
    is_falling = any(value < 0 for value in parameters.values() if isinstance(value, float))
    return ["falling"] * is_falling + exact


def _surprise(name: str | None, energy: float, confidence: float) -> float:
    claimed = -math.log(_CERTAINTY - min(confidence, 1.0))
    most = UNNAMED_SURPRISE if name == UNKNOWN else _MOST_SURPRISE
    return min(1 + energy / _ENERGY_PER_NAT, most, claimed)
