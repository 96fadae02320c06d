"""A record as PDUs, tags and files give it: named fields in Hz, seconds and dB.

docs/fields.md defines them.
"""

from collections.abc import Mapping
from typing import Any

from ..dsp import decibels
from ..errors import in_range, positive
from ..families.registry import registry
from ..pdw import UNKNOWN, Envelope, Label, Pdw, Stream

Fields = dict[str, Any]

# In the order that logs give them.
RECORD_FIELDS = (
    "source",
    "burst_id",
    "start_offset",
    "end_offset",
    "start_time",
    "duration",
    "center_frequency",
    "bandwidth",
    "snr_db",
    "pwr_db",
    "noise_density",
    "sample_rate",
    "input_rate",
    "lead_in",
    "cut_short",
    "dropped",
    "modulation",
    "confidence",
    "arn_ran",
    "parameters",
    "emitter_id",
    "samples_file",
    "signal_index",
    "toa",
    "rise_time",
    "fall_time",
    "droop_db",
    "peak_db",
    "clipped",
    "continuous",
)
# What the imager measures, and the classifier may sharpen.
MEASURED_FIELDS = RECORD_FIELDS[
    RECORD_FIELDS.index("start_offset") : RECORD_FIELDS.index("cut_short")
]
# In PDUs only.
IMAGE, IMAGE_RECIPE, STREAM_ID, PIECE = "image", "image_recipe", "stream_id", "piece"
IMAGE_EXTENT, CONTEXT, CONTEXT_PLACE = "image_extent", "context", "context_place"
TAKEN = "taken"  # in tags only
PORTRAIT, PORTRAIT_NOTES = "portrait", "portrait_notes"
RUNNERS_UP = "runners_up"
PDU_ONLY = (
    IMAGE,
    IMAGE_RECIPE,
    IMAGE_EXTENT,
    CONTEXT,
    CONTEXT_PLACE,
    STREAM_ID,
    PIECE,
    PORTRAIT,
    PORTRAIT_NOTES,
    RUNNERS_UP,
)

_MAY_BE_NULL = ("toa", "rise_time", "fall_time", "droop_db", "peak_db")
_MOST_DB = 1000  # far past any level that single precision holds
_NOMINAL_LENGTH = 1000  # samples in a burst whose fields give no rate


def to_fields(pdw: Pdw) -> Fields:
    """What is known of the burst so far."""
    stream, label, rate = pdw.stream, pdw.label, pdw.stream.rate
    fields: Fields = {
        "source": stream.source,
        "burst_id": pdw.burst_id,
        "signal_index": pdw.signal_index,
        "start_offset": pdw.start,
        "start_time": pdw.start_time,
        "center_frequency": pdw.frequency,
        "bandwidth": pdw.bandwidth * rate,
        "input_rate": rate,
        "dropped": pdw.dropped or None,
        "emitter_id": pdw.emitter_id,
        PIECE: pdw.is_piece or None,
        STREAM_ID: stream.stream_id,
    }
    if pdw.length:
        fields |= {"end_offset": pdw.end, "duration": pdw.duration, "cut_short": pdw.cut_short}
        fields |= {"snr_db": decibels(pdw.snr), "pwr_db": decibels(pdw.power)}
        fields |= {"toa": pdw.toa, "clipped": pdw.clipped, "continuous": pdw.is_piece}
    if envelope := pdw.envelope:
        fields |= {
            "rise_time": envelope.rise / rate or None,
            "fall_time": envelope.fall / rate or None,
            "droop_db": decibels(envelope.droop) if envelope.droop else None,
            "peak_db": decibels(envelope.peak) if envelope.peak else None,
        }
    if pdw.decimation:
        fields |= {"sample_rate": rate / pdw.decimation, "lead_in": pdw.lead_in}
    if pdw.noise_density:
        fields["noise_density"] = decibels(pdw.noise_density) - decibels(rate)
    if label:
        fields |= {"modulation": label.modulation, "confidence": label.confidence}
        fields |= {
            "arn_ran": label.arn_ran,
            "parameters": registry().scaled(label.parameters, rate),
            RUNNERS_UP: label.runners_up or None,
        }
    return {name: value for name, value in fields.items() if value is not None}


def from_fields(
    fields: Mapping[str, Any], sample_rate: float | None = None, tuning: float | None = None
) -> Pdw:
    """The record of a burst from elsewhere, whose fields are checked and may be few.

    `sample_rate` stands in for the fields' own. Without the `tuning`, the burst is at its centre.
    """

    fields = {name: v for name, v in fields.items() if v is not None or name not in _MAY_BE_NULL}

    def number(name: str, lowest: float = -float("inf")) -> float:
        return in_range(name, fields.get(name, 0), lowest)

    def ratio(name: str) -> float:
        return (
            10 ** (in_range(name, fields[name], -_MOST_DB, _MOST_DB) / 10) if name in fields else 0
        )

    duration, frequency = number("duration", 0), number("center_frequency")
    assumed = fields.get("input_rate") or sample_rate or _NOMINAL_LENGTH / (duration or 1)
    cut_rate = positive("sample_rate", fields.get("sample_rate", assumed))
    rate = positive("input_rate", fields.get("input_rate", cut_rate))
    length = round(duration * rate, 6) or duration * rate  # so that a whole number comes back whole
    arrival, envelope = number("toa") * rate, None
    start = int(number("start_offset")) if "start_offset" in fields else round(arrival)
    if "toa" in fields and length:
        rise, fall = (number(name, 0) * rate for name in ("rise_time", "fall_time"))
        envelope = Envelope(arrival, length, rise, fall, ratio("droop_db"), ratio("peak_db"))
        if "start_offset" in fields and number("end_offset") > start:
            length = number("end_offset") - start
    tuning = frequency if tuning is None else tuning
    time, source = (0, number("start_time")), fields.get("source")
    label = None
    if "modulation" in fields or "parameters" in fields:
        label = Label(
            str(fields.get("modulation", UNKNOWN)),
            in_range("confidence", fields.get("confidence", 1.0)),
            registry().scaled(fields.get("parameters") or {}, 1 / rate),
            fields.get("arn_ran"),
            runners_up=dict(fields.get(RUNNERS_UP) or {}),
        )
    return Pdw(
        Stream(rate, tuning, start, time, source, fields.get(STREAM_ID)),
        start,
        length,
        (frequency - tuning) / rate,
        number("bandwidth", 0) / rate,
        power=ratio("pwr_db"),
        snr=ratio("snr_db"),
        noise_density=ratio("noise_density") * rate,
        decimation=rate / cut_rate if sample_rate or "sample_rate" in fields else 0,
        lead_in=int(number("lead_in", 0)),
        cut_short=bool(fields.get("cut_short")),
        is_piece=bool(fields.get("continuous") or fields.get(PIECE)),
        dropped=bool(fields.get("dropped")),
        burst_id=fields.get("burst_id"),
        signal_index=fields.get("signal_index"),
        label=label,
        emitter_id=fields.get("emitter_id"),
        envelope=envelope,
        clipped=bool(fields.get("clipped")),
    )
