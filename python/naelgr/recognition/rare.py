"""Try the families that the networks do not know, where a verdict leaves room for them."""

from ..families.chirp import Chirp
from ..families.costas import Costas
from ..families.lfm import Lfm
from ..families.registry import registry
from ..families.stepped import Stepped
from ..fitting.frame import Baseband, Frame
from ..fitting.patterns import LinePatterns
from .evidence import Verdict

_LEAST_ENERGY = 400.0  # noise densities: they have too much freedom to be proved by less
_SETTLED = 0.85  # of the energy: a usual label that explains so much stands, unless it is a sweep
_MOST_OF_IT = 0.8  # that a rare one must explain
_OVER_A_SWEEP, _OVER_OTHERS = 0.015, 0.1  # and by how much more than the usual one
_FOR_NO_ECHOES = 0.01  # or how much less, where that one needs echoes
_FEW_HOPS = 9
_CONFIDENCE = 0.99


def or_rare(baseband: Baseband, verdict: Verdict) -> Verdict:
    """The verdict, or a better one."""
    fit = verdict.fit
    if plain := verdict.without_echoes:  # a staircase is also a sweep with evenly spaced echoes
        if fit and not isinstance(fit.waveform, Chirp | Costas) and verdict.explained > _MOST_OF_IT:
            return verdict
        other = or_rare(baseband, plain)
        to_beat = fit.match.energy - _FOR_NO_ECHOES * verdict.energy if fit else 0.0
        is_better = other is not plain and other.fit and other.fit.match.energy > to_beat
        return other if is_better else verdict
    is_sweep = fit is not None and isinstance(fit.waveform, Lfm)
    # Twelve hops in order are most of a staircase of thirteen or fourteen steps.
    has_many_hops = fit is not None and fit.waveform.parts > _FEW_HOPS
    is_settled = verdict.explained > _SETTLED and not has_many_hops
    if baseband.energy < _LEAST_ENERGY or verdict.period or (is_settled and not is_sweep):
        return verdict
    frame = Frame(baseband)
    if fit and isinstance(fit.waveform, Lfm) and is_settled:
        stretch = frame.length * frame.prior.input_samples / fit.match.length
        fits, margin = [Stepped.along(frame, fit.waveform.sweep * stretch**2)], _OVER_A_SWEEP
    else:
        lines, rare = LinePatterns(frame), registry().rare
        fits = [each.fit(label, frame, lines) for label, each in rare.items()]
        margin = _OVER_A_SWEEP if has_many_hops else _OVER_OTHERS
    best = max(filter(None, fits), key=lambda each: each.match.energy, default=None)
    to_beat = fit.match.energy + margin * frame.energy if fit else 0.0
    if best is None or best.match.energy < max(to_beat, _MOST_OF_IT * frame.energy):
        return verdict
    explained, beaten = best.match.energy / frame.energy, {verdict.label: 1 - _CONFIDENCE}
    return Verdict(best.waveform.label, _CONFIDENCE, best, frame.energy, None, explained, beaten)
