"""Between a burst's fields, in Hz and seconds, and the fit's own units."""

import math

from ..burst import Burst, Fields
from ..dsp import decibels
from ..fields import PIECE
from ..fitting.frame import Baseband, Fit, Frame
from .evidence import Verdict

_RATES = ("sweep", "chip_rate", "hop_spacing")
_CENTER_ERROR = 0.001  # of the input rate, where the caller gives the centre
_SURE = 0.5  # the confidence from which a fit's edges and centre replace the measured ones
_ENERGY_IS_BETTER = 600.0  # noise densities: echoes then cost a fit more than noise costs a sum


def baseband_of(burst: Burst) -> Baseband:
    """A burst as the fit takes it."""
    fields, rate = burst.fields, burst.fields["sample_rate"]
    noise = 10 ** (fields["noise_density"] / 10) * rate
    start = fields["lead_in"]
    length = min(max(fields["duration"] * rate, 1.0), len(burst.samples) - start)
    decimation = fields["input_rate"] / rate
    return Baseband(
        burst.samples,
        noise,
        start,
        start + length,
        min(fields["bandwidth"] / rate, 1.0),
        max(10 ** (fields["pwr_db"] / 10) * length / noise, 1.0),
        decimation,
        _CENTER_ERROR * decimation if burst.center_known else None,
        bool(fields.get("cut_short")),
    )


def fitted_fields(burst: Burst, baseband: Baseband, verdict: Verdict) -> Fields:
    """`parameters`, and the measurements that the fit improves."""
    fit, frame, rate = verdict.fit, verdict.frame, burst.fields["sample_rate"]
    if fit is None or frame is None:
        return {"parameters": {}}
    hertz = burst.fields["input_rate"] / frame.prior.input_samples  # for one cycle a window
    parameters = {
        name: value * hertz if name in _RATES else value for name, value in fit.parameters.items()
    }
    if verdict.period:
        return {"parameters": parameters | {"period": verdict.period / rate}}
    if verdict.confidence < _SURE or burst.fields.get(PIECE):
        return {"parameters": parameters}
    center = burst.fields["center_frequency"] + fit.carrier * hertz
    sharper = {"parameters": parameters, "center_frequency": center}
    if frame.energy < _ENERGY_IS_BETTER or not burst.fields.get("cut_short"):
        sharper |= _edges_and_level(burst.fields, baseband, fit, frame)
    return sharper


def _edges_and_level(fields: Fields, baseband: Baseband, fit: Fit, frame: Frame) -> Fields:
    # A strong burst's edges were measured to the sample, finer than the fit's grid.
    tolerance = 0.01 * (baseband.end - baseband.start) if frame.energy > _ENERGY_IS_BETTER else 0.0
    last = max(len(baseband.samples) - 1 + 1 / baseband.decimation, baseband.end)
    edges = []
    for measured, fitted in ((baseband.start, fit.start), (baseband.end, fit.end)):
        place = min(max(frame.first + fitted * frame.size + 0.5, 0), last)
        edges.append(measured if abs(place - measured) < tolerance else place)
    start, end = edges
    if (start, end) == (baseband.start, baseband.end) and tolerance:
        return {}
    input_rate = fields["input_rate"]
    late = max(round((start - baseband.start) * baseband.decimation), -fields["start_offset"])
    length = max(round((end - start) * baseband.decimation), 1)
    energy = baseband.energy if tolerance else max(fit.energy - 2, 1.0)
    gain = decibels(energy / baseband.energy * fields["duration"] * input_rate / length)
    return {
        "start_offset": fields["start_offset"] + late,
        "end_offset": fields["start_offset"] + late + length,
        "start_time": fields["start_time"] + late / input_rate,
        "duration": length / input_rate,
        "lead_in": min(math.floor(start + 0.5), len(baseband.samples) - 1),
        "snr_db": fields["snr_db"] + gain,
        "pwr_db": fields["pwr_db"] + gain,
    }
