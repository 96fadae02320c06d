"""Weigh the networks' scores and the waveform fits into one label and one probability."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ..families.cw import CW
from ..families.registry import registry
from ..families.triangular import Triangular
from ..families.waveform import Fit
from ..fitting.frame import Baseband, Frame
from ..fitting.patterns import LinePatterns
from ..fitting.period import LEAST_ENERGY, about_turn, fit_tone_modulation, fold
from ..pdw import UNKNOWN, runners_up
from .echoes import ALL_OF_IT, through_echoes

# The networks' probability above which a label is fitted: if NAN distrusts them, if it trusts
# them, and if the fit is a costly one.
_PLAUSIBLE, _PLAUSIBLE_IF_TRUSTED, _PLAUSIBLE_IF_COSTLY = 3e-4, 3e-3, 0.02
_WELL_EXPLAINED = 0.8  # of a burst's energy; with less, the search widens
_WORTH_WIDENING = 120.0  # noise densities: in less energy, what is left over cannot be judged
_GAINED_BY_CHANCE = 0.03  # of the energy: what a wider search finds when there is no more to find
FIT_WEIGHT = 0.85  # a best match overstates its label a little. `naelgr calibrate` fits it
_NETWORK_WEIGHT = 0.3  # the image and the fit see the same noise, so their evidence overlaps
_NEVER = 1e-4  # the least that the networks' odds on a label are taken for
_NOTHING_THERE = 1.3  # log odds of an empty window against one label
_FOREIGN = -9.0  # and of a signal that is not radar, with the Occam factor of its band
_DISTORTIONS = 60.0  # independent ways in which a channel or a convention bends a waveform
_DISTORTIONS_IN_ECHOES = 5.0  # what paths leave is mostly an error in the waveform's few parameters
_PHASE_NOISE = 7e-7  # of the energy a sample that a real oscillator takes from any fit

# Shares of a burst's energy. Some waveform matches a part of any signal by chance: from the first
# share in one of many cells, to the second in one of few.
_BY_CHANCE = 0.45, 0.62
_IF_NETWORKS_OBJECT = 0.25  # more that is needed where they are sure of `unknown`
# Of its energy in the whole band. Keyed and narrowly modulated signals leave much in a carrier.
_OF_THE_WHOLE, _OF_THE_WHOLE_IF_CW = 0.4, 0.74
# Of one period: what a waveform must explain, by how much it must beat a carrier modulated by one
# tone, and what shows that the burst is such a carrier.
_OF_A_PERIOD, _OVER_A_TONE, _IS_A_TONE = 0.7, 0.05, 0.85
_TONE_CONFIDENCE = 0.95


class Verdict(NamedTuple):
    """A label, with the fit behind it."""

    label: str
    confidence: float
    fit: Fit | None = None
    energy: float = 0.0  # that the fit had to explain, in noise densities
    period: float | None = None  # in input samples
    explained: float = 0.0  # the share of that energy
    runners_up: dict[str, float] = {}
    without_echoes: "Verdict | None" = None  # where it needs them


def fit_labels(frame: Frame, labels: Sequence[str], thorough: bool = False) -> list[Fit]:
    """The best waveform of each label that has one. `thorough` tries every chirp rate."""
    families = [registry().radar[label] for label in labels]
    lines = LinePatterns(frame, thorough, max((each.steepest for each in families), default=1.0))
    fits = (each.fit(label, frame, lines) for label, each in zip(labels, families, strict=True))
    return [fit for fit in fits if fit]


def weigh(
    baseband: Baseband, shares: Mapping[str, float], trusted: bool, untrained: Sequence[str] = ()
) -> Verdict:
    """Fit the labels that the networks leave plausible, and more if those explain too little.

    The `untrained` labels are those that the networks cannot propose, so they are always fitted.
    """
    if baseband.end - baseband.start < 2 or not baseband.samples.any():
        return Verdict(UNKNOWN, 1.0)
    guess, radar = max(shares, key=shares.__getitem__), registry().radar
    if guess not in radar and guess != UNKNOWN:  # a class from fine-tuning, which has no waveform
        return Verdict(guess, shares[guess], runners_up=runners_up(shares))
    shares = {**shares, **dict.fromkeys(untrained, 1 / len(shares))}
    frame = Frame(baseband)
    length = (baseband.end - baseband.start) * baseband.decimation
    if unproven := {label for label, each in radar.items() if length < each.fewest_samples}:
        shares = {label: share for label, share in shares.items() if label not in unproven}
        untrained = [label for label in untrained if label not in unproven]
    known = [label for label in radar if label in shares]
    plainly_foreign = trusted and guess == UNKNOWN and frame.least_energy > _WORTH_WIDENING
    likely = _shortlist(shares, known, trusted and guess != UNKNOWN)
    fits = fit_labels(frame, untrained if plainly_foreign else likely)
    explained, tried = _explained(fits, frame), fits
    if _surely_explained(fits, frame) < _WELL_EXPLAINED and frame.least_energy > LEAST_ENERGY:
        if (folded := fold(frame)) and (verdict := _repeated(*folded, known, explained)):
            return verdict
        if plainly_foreign:
            return Verdict(UNKNOWN, shares[UNKNOWN], runners_up=runners_up(shares))
        if frame.least_energy > _WORTH_WIDENING:
            wider = Frame(baseband, doubtful=True)
            more = fit_labels(wider, known, thorough=True)
            tried = fits + more
            if _explained(more, frame) > explained + _GAINED_BY_CHANCE:
                frame, fits = wider, more
    # A flexible waveform may lead only because echoes have bent a rigid one.
    rigid = [fit for fit in fits if not radar[fit.waveform.label].freedom]
    if _surely_explained(rigid or fits, frame) < ALL_OF_IT and frame.least_energy > _WORTH_WIDENING:
        search = partial(fit_labels, thorough=True)
        if echoed := through_echoes(baseband, frame, tried, search, known):
            verdict = _decide(frame, fits + echoed, shares, _DISTORTIONS_IN_ECHOES)
            return verdict._replace(without_echoes=_decide(frame, fits, shares))
    return _decide(frame, fits, shares)


def _shortlist(shares: Mapping[str, float], known: list[str], trusted: bool) -> list[str]:
    radar, threshold = registry().radar, _PLAUSIBLE_IF_TRUSTED if trusted else _PLAUSIBLE
    likely = set[str]()
    for label in known:
        if shares[label] > (_PLAUSIBLE_IF_COSTLY if radar[label].is_costly else threshold):
            likely.update((label, *radar[label].twins.get(label, ())))
    return [label for label in known if label in likely]


def _explained(fits: list[Fit], frame: Frame) -> float:
    most = max((fit.match.energy for fit in fits), default=0.0)
    return most / max(frame.least_energy * _coherence(frame), 1e-9)


def _surely_explained(fits: list[Fit], frame: Frame) -> float:
    """A waveform whose freedom absorbs a channel's bends may hide more than it leaves."""
    radar = registry().radar
    left = (
        (1 - _explained([fit], frame)) * (1 + radar[fit.waveform.label].freedom) for fit in fits
    )
    return 1 - min(left, default=1.0)


def _coherence(frame: Frame) -> float:
    return math.exp(-_PHASE_NOISE * frame.length * frame.prior.input_samples)


def _repeated(folded: Baseband, period: float, known: list[str], to_beat: float) -> Verdict | None:
    verdict = weigh_period(folded, known, to_beat)
    if verdict.fit:
        return verdict._replace(period=period)
    return verdict if verdict.confidence else None


def weigh_period(folded: Baseband, known: Sequence[str] = (), to_beat: float = 0.0) -> Verdict:
    """Name two periods of a waveform that repeats. The networks have no say on those.

    The verdict has no confidence at all if no label explains them, and no tone either.
    """
    frame, known = Frame(folded), known or list(registry().radar)
    fits = fit_labels(frame, [label for label in known if label != CW], thorough=True)
    # A carrier modulated by one tone repeats too, and is much like a triangular sweep.
    tone = fit_tone_modulation(frame)[0] / max(frame.least_energy, 1e-9)
    if turned := about_turn(folded):
        one = Frame(turned)
        more = fit_labels(one, Triangular.labels, thorough=True)
        if _explained(more, one) > _explained(fits, frame):
            frame, fits = one, more
    if _explained(fits, frame) < max(to_beat, tone + _OVER_A_TONE, _OF_A_PERIOD):
        return Verdict(UNKNOWN, _TONE_CONFIDENCE * (tone > _IS_A_TONE))
    verdict = _decide(frame, fits, dict.fromkeys(known, 1 / len(known)))
    return verdict if verdict.fit else Verdict(UNKNOWN, 0.0)


def best_of_each(fits: list[Fit]) -> dict[str, Fit]:
    """By label. One family's search may find a waveform of another's."""
    return {fit.waveform.label: fit for fit in sorted(fits, key=lambda fit: fit.match.evidence)}


def _decide(
    frame: Frame, fits: list[Fit], shares: Mapping[str, float], distortions: float = _DISTORTIONS
) -> Verdict:
    """First whether the burst is radar at all, then which label it has."""
    best = best_of_each(fits)
    odds = [_odds(fit, shares) for fit in best.values()]
    foreign = _foreign_odds(frame, best, shares)
    *radar, unknown, nothing = _normalised([*odds, foreign, _NOTHING_THERE])

    # Where nothing stands out there may yet be a pulse, and the networks' guess stands.
    weights = {label: 0.5 * nothing * share for label, share in shares.items()} | {UNKNOWN: unknown}
    for label, share in _among_labels(frame, best, shares, distortions).items():
        weights[label] = weights.get(label, 0.0) + sum(radar) * share
    label = max(weights, key=weights.__getitem__)
    fit = best.get(label)
    explained = _explained([fit], frame) if fit and frame.least_energy > LEAST_ENERGY else 0.0
    confidence = min(weights[label], 1.0)
    return Verdict(label, confidence, fit, frame.energy, None, explained, runners_up(weights))


def _opinion(label: str, shares: Mapping[str, float]) -> float:
    return math.log(len(shares) * shares.get(label, 0.0) + _NEVER)


def _odds(fit: Fit, shares: Mapping[str, float]) -> float:
    label = fit.waveform.label
    evidence = fit.match.evidence + registry().radar[label].corrections.get(label, 0.0)
    return FIT_WEIGHT * evidence + _NETWORK_WEIGHT * _opinion(label, shares)


def _foreign_odds(frame: Frame, fits: Mapping[str, Fit], shares: Mapping[str, float]) -> float:
    """Any waveform explains a part of any signal, so a radar label has to explain more."""
    by_chance = min(max(0.3 + 14 / (frame.bandwidth * frame.length), _BY_CHANCE[0]), _BY_CHANCE[1])
    needed = (by_chance + _IF_NETWORKS_OBJECT * shares.get(UNKNOWN, 0.0)) * frame.least_energy
    leader = max(fits, key=lambda label: fits[label].match.evidence, default=None)
    needed = max(
        needed, (_OF_THE_WHOLE_IF_CW if leader == CW else _OF_THE_WHOLE) * frame.least_total
    )
    evidence = min(
        max(frame.energy_evidence, 0.9 * frame.least_total - frame.bandwidth),
        needed * _coherence(frame),
    )
    opinion = _NETWORK_WEIGHT * _opinion(UNKNOWN, shares)
    return FIT_WEIGHT * frame.prior.trust * evidence + _FOREIGN + opinion


def _among_labels(
    frame: Frame, fits: Mapping[str, Fit], shares: Mapping[str, float], distortions: float
) -> dict[str, float]:
    """What no waveform explains acts as noise: the more there is, the more the networks count."""
    if not fits:
        return {}
    trust, radar = frame.prior.trust, registry().radar
    left = {label: max(frame.least_energy - fit.match.energy, 0.0) for label, fit in fits.items()}
    weight = 1 / (1 + trust * min(left.values()) / distortions)
    odds = [
        weight * (_odds(fit, shares) - radar[label].freedom * trust * left[label])
        + (1 - weight) * _opinion(label, shares)
        for label, fit in fits.items()
    ]
    return dict(zip(fits, _normalised(odds), strict=True))


def _normalised(odds: list[float]) -> list[float]:
    top = max(odds)
    weights = [math.exp(value - top) for value in odds]
    total = sum(weights)
    return [weight / total for weight in weights]
