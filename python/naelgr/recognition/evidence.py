"""Weigh the networks' scores and the waveform fits into one label and one probability."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from ..fitting.frame import Baseband, Fit, Frame
from ..fitting.period import fold, tone_modulated_energy
from ..fitting.search import TWINS, fit_classes
from ..labels import RADAR_LABELS, UNKNOWN

_PLAUSIBLE = 3e-4  # the networks' probability above which a class is fitted
_PLAUSIBLE_IF_COSTLY = {"NLFM": 0.02, "TriLFM": 0.02}
_WELL_EXPLAINED = 0.8  # of a burst's energy; with less, the search widens
_WORTH_WIDENING = 120.0  # noise densities: in less energy, what is left over cannot be judged
# Nats that each class's Occam factor is out by, from a logistic fit to simulated pulses.
_CORRECTIONS = {
    "LFM": -1.0,
    "TriLFM": -1.5,
    "Costas": -1.1,
    "Barker": -0.6,
    "CW": -0.6,
    "Frank": 2.0,
    "P2": 0.8,
    "P3": 2.2,
    "P4": 0.6,
    "T2": -0.6,
    "T3": -1.3,
    "T4": -1.0,
}
_FIT_WEIGHT = 0.85  # from the same fit: a best match overstates its class a little
_NETWORK_WEIGHT = 0.3  # the image and the fit see the same noise, so their evidence overlaps
_NOTHING_THERE = 1.3  # log odds of an empty window against one class
_FOREIGN = -9.0  # and of a signal that is not radar, with the Occam factor of its band
_DISTORTIONS = 60.0  # independent ways in which a channel or a convention bends a waveform
_HOP_FREEDOM = 1.2  # free hops absorb such bends, so what they still leave counts for more
_PHASE_NOISE = 7e-7  # of the energy a sample that a real oscillator takes from any fit


class Verdict(NamedTuple):
    """A label, with the fit behind it and the frame of that fit."""

    label: str
    confidence: float
    fit: Fit | None = None
    frame: Frame | None = None
    period: float | None = None  # in the baseband's samples


def weigh(baseband: Baseband, shares: Mapping[str, float], trusted: bool) -> Verdict:
    """Fit the classes that the networks leave plausible, and more if those explain too little."""
    if baseband.end - baseband.start < 2 or not baseband.samples.any():
        return Verdict(UNKNOWN, 1.0)
    guess = max(shares, key=shares.__getitem__)
    if guess not in (*RADAR_LABELS, UNKNOWN):  # a class from fine-tuning, which has no waveform
        return Verdict(guess, shares[guess])
    frame = Frame(baseband)
    known = [label for label in RADAR_LABELS if label in shares]
    plainly_foreign = trusted and guess == UNKNOWN and frame.least_energy > _WORTH_WIDENING
    fits = (
        []
        if plainly_foreign
        else fit_classes(frame, _shortlist(shares, known, trusted and guess != UNKNOWN))
    )
    if _explained(fits, frame) < _WELL_EXPLAINED and frame.least_energy > 40:
        if folded := fold(frame):
            verdict = _repeated(*folded, frame, known, _explained(fits, frame))
            if verdict:
                return verdict
        if not plainly_foreign and frame.least_energy > _WORTH_WIDENING:
            wider = Frame(baseband, doubtful=True)
            more = fit_classes(wider, known, thorough=True)
            if _explained(more, frame) > _explained(fits, frame) + 0.03:
                frame, fits = wider, more
    if plainly_foreign:
        return Verdict(UNKNOWN, shares[UNKNOWN])
    return _decide(frame, fits, shares)


def _shortlist(shares: Mapping[str, float], known: list[str], trusted: bool) -> list[str]:
    least = 10 * _PLAUSIBLE if trusted else _PLAUSIBLE
    likely = {label for label in known if shares[label] > _PLAUSIBLE_IF_COSTLY.get(label, least)}
    likely.update(*(TWINS.get(label, ()) for label in tuple(likely)))
    return [label for label in known if label in likely]


def _explained(fits: list[Fit], frame: Frame) -> float:
    most = max((fit.energy for fit in fits), default=0.0)
    return most / max(frame.least_energy * _coherence(frame), 1e-9)


def _coherence(frame: Frame) -> float:
    return math.exp(-_PHASE_NOISE * frame.length * frame.prior.input_samples)


def _repeated(
    folded: Baseband, period: float, whole: Frame, known: list[str], to_beat: float
) -> Verdict | None:
    """The networks saw many periods at once, so they have no say on one."""
    frame = Frame(folded)
    fits = fit_classes(frame, [label for label in known if label != "CW"], thorough=True)
    # A carrier modulated by one tone repeats too, and is much like a triangular sweep.
    tone = tone_modulated_energy(frame) / max(frame.least_energy, 1e-9)
    if _explained(fits, frame) < max(to_beat, tone + 0.05, 0.7):
        return Verdict(UNKNOWN, 0.95) if tone > 0.85 else None
    verdict = _decide(frame, fits, dict.fromkeys(known, 1 / len(known)))
    return verdict._replace(period=period * whole.size) if verdict.fit else None


def _decide(frame: Frame, fits: list[Fit], shares: Mapping[str, float]) -> Verdict:
    """First whether the burst is radar at all, then which class it is."""
    best_fits = {fit.label: fit for fit in sorted(fits, key=lambda fit: fit.evidence)}
    odds = [_odds(fit, shares) for fit in best_fits.values()]
    foreign = _foreign_odds(frame, list(best_fits.values()), shares)
    *radar, unknown, nothing = _normalised([*odds, foreign, _NOTHING_THERE])

    # Where nothing stands out there may yet be a pulse, and the networks' guess stands.
    weights = {label: 0.5 * nothing * share for label, share in shares.items()} | {UNKNOWN: unknown}
    for label, share in _among_classes(frame, best_fits, shares).items():
        weights[label] = weights.get(label, 0.0) + sum(radar) * share
    label = max(weights, key=weights.__getitem__)
    return Verdict(label, min(weights[label], 1.0), best_fits.get(label), frame)


def _opinion(label: str, shares: Mapping[str, float]) -> float:
    return math.log(len(shares) * shares.get(label, 0.0) + 1e-4)


def _odds(fit: Fit, shares: Mapping[str, float]) -> float:
    evidence = fit.evidence + _CORRECTIONS.get(fit.label, 0.0)
    return _FIT_WEIGHT * evidence + _NETWORK_WEIGHT * _opinion(fit.label, shares)


def _foreign_odds(frame: Frame, fits: list[Fit], shares: Mapping[str, float]) -> float:
    """Any waveform explains a part of any signal, so a radar class has to explain more."""
    # The fewer cells a signal has, the more of it some waveform matches by chance.
    by_chance = min(max(0.3 + 14 / (frame.bandwidth * frame.length), 0.45), 0.62)
    needed = (by_chance + 0.25 * shares.get(UNKNOWN, 0.0)) * frame.least_energy
    is_carrier = fits and max(fits, key=lambda fit: fit.evidence).label == "CW"
    # Keyed and narrowly modulated signals leave much in a carrier, and the rest far from it.
    needed = max(needed, (0.74 if is_carrier else 0.4) * frame.least_total)
    evidence = min(
        max(frame.energy_evidence, 0.9 * frame.least_total - frame.bandwidth),
        needed * _coherence(frame),
    )
    opinion = _NETWORK_WEIGHT * _opinion(UNKNOWN, shares)
    return _FIT_WEIGHT * frame.prior.trust * evidence + _FOREIGN + opinion


def _among_classes(
    frame: Frame, fits: Mapping[str, Fit], shares: Mapping[str, float]
) -> dict[str, float]:
    """What no waveform explains acts as noise: the more there is, the more the networks count."""
    if not fits:
        return {}
    trust = frame.prior.trust
    left = {label: max(frame.least_energy - fit.energy, 0.0) for label, fit in fits.items()}
    weight = 1 / (1 + trust * min(left.values()) / _DISTORTIONS)
    odds = [
        weight * (_odds(fit, shares) - (label == "Costas") * _HOP_FREEDOM * trust * left[label])
        + (1 - weight) * _opinion(label, shares)
        for label, fit in fits.items()
    ]
    return dict(zip(fits, _normalised(odds), strict=True))


def _normalised(odds: list[float]) -> list[float]:
    top = max(odds)
    weights = [math.exp(value - top) for value in odds]
    total = sum(weights)
    return [weight / total for weight in weights]
