"""Between a region's record and the fit: what the fit starts from, and what it improves."""

from msgspec.structs import replace

from ..dsp import wrapped
from ..families.waveform import Fit
from ..fitting.frame import Baseband, Match
from ..imaging.region import Region
from ..pdw import Envelope, Label, Pdw
from .evidence import Verdict

_CENTER_ERROR = 0.001  # of the input rate, where the caller gives the centre
_SURE = 0.5  # the confidence from which a fit's edges and centre replace the measured ones
_ENERGY_IS_BETTER = 600.0  # noise densities: echoes then cost a fit more than noise costs a sum
_FIT_GRID = 0.01  # of the pulse. A strong burst's edges were measured finer than this
_EDGE_GRID = 2.0  # samples by which a fit may miss an edge
_HIDDEN_EDGE = 0.12  # of the pulse: a fit to a rounded one reaches so far past half amplitude
_FITTED_NOISE = 2.0  # noise densities that a fit's free values take for signal


def baseband_of(region: Region) -> Baseband:
    """A region as the fit takes it."""
    pdw, step = region.pdw, region.pdw.decimation
    noise = pdw.noise_density / step
    length = min(max(pdw.length / step, 1.0), len(region.samples) - pdw.lead_in)
    return Baseband(
        region.samples,
        noise,
        pdw.lead_in,
        pdw.lead_in + length,
        min(pdw.bandwidth * step, 1.0),
        max(pdw.power * length / noise, 1.0),
        step,
        _CENTER_ERROR * step if region.center_known else None,
        pdw.cut_short,
    )


def placed_in_input(fit: Fit, pdw: Pdw) -> Fit:
    """A fit to the region with this record, counted as the record is."""
    start = fit.match.start + pdw.start - pdw.lead_in * pdw.decimation
    return Fit(
        fit.waveform, fit.match._replace(start=start, carrier=pdw.center + fit.match.carrier)
    )


def labelled(pdw: Pdw, baseband: Baseband, verdict: Verdict, arn_ran: bool) -> Pdw:
    """The record with its label, and with the measurements that the fit improves."""
    fit = verdict.fit
    parameters = fit.waveform.parameters if fit else {}
    if verdict.period:
        parameters["period"] = verdict.period
    explained = fit.match.energy / verdict.energy if fit else None
    label = Label(
        verdict.label, verdict.confidence, parameters, arn_ran, explained, verdict.runners_up
    )
    pdw = replace(pdw, label=label)
    if fit is None or verdict.period or verdict.confidence < _SURE or pdw.is_piece:
        return pdw
    pdw = replace(pdw, center=wrapped(pdw.center + fit.match.carrier))
    is_strong = verdict.energy > _ENERGY_IS_BETTER
    return pdw if is_strong and pdw.cut_short else _with_edges(pdw, baseband, fit.match, is_strong)


def _with_edges(pdw: Pdw, baseband: Baseband, match: Match, is_strong: bool) -> Pdw:
    step = baseband.decimation
    measured = baseband.start * step, baseband.end * step
    tolerance = _FIT_GRID * (measured[1] - measured[0]) if is_strong else 0.0
    last = max((len(baseband.samples) - 1) * step + 1, measured[1])
    fitted = (min(max(edge, 0), last) for edge in (match.start, match.start + match.length))
    start, end = (a if abs(a - b) < tolerance else b for a, b in zip(measured, fitted, strict=True))
    if is_strong and (start, end) == measured:
        return pdw
    length = max(round(end - start), 1)
    energy = baseband.energy if is_strong else max(match.energy - _FITTED_NOISE, 1.0)
    gain = energy / baseband.energy * pdw.length / length
    first = max(pdw.start + round(start - measured[0]), 0)
    return replace(
        pdw,
        start=first,
        length=length,
        envelope=_if_of_same_pulse(pdw.envelope, first, length),
        lead_in=min(round(start / step), len(baseband.samples) - 1),
        snr=pdw.snr * gain,
        power=pdw.power * gain,
    )


def _if_of_same_pulse(envelope: Envelope | None, start: int, length: int) -> Envelope | None:
    """An envelope is finer than any fit, unless the fit has picked one pulse out of several."""
    if envelope is None:
        return None
    early = envelope.arrival - start
    apart = max(abs(early), abs(early + envelope.width - length))
    edge = max(envelope.rise, envelope.fall) or _HIDDEN_EDGE * length
    return envelope if apart < edge + _EDGE_GRID + _FIT_GRID * length else None
