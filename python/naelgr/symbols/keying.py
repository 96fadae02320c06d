"""Decide whether a burst is linearly keyed at all, and how likely each constellation is."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..dsp import Samples, decibels, phasor, power, unit_power
from ..fourier import fast_size, fft
from .clock import Symbols, recover_symbols
from .coding import WHITE_COST, complex_cost
from .equaliser import MOST_SYMBOLS, Equaliser
from .likelihood import Constellation, Lock, Observed
from .spectrum import middle

# Nats, and nats a symbol, by which a class's radii may trail before it is left out.
_TRAILING, _NO_CHANCE = 15.0, 0.04
_RARE = 0.4  # of its fair share: a level used less than this is not one of the signal's
_SURE_CLOCK = 18.0  # clarity below which the constellation has to make the case
_NO_STRUCTURE = 8.0  # nats by which a plain ring or plain noise must win
# OFDM's pilots and preamble can pass for a clock and a carrier. But then the symbols scatter more
# than the noise explains, or echo themselves, and a constellation has to win plainly.
_UNEXPLAINED_DB, _PLAIN_STRUCTURE = 8.0, 25.0
_RING, _QAM = 1.2, 1.5  # the scatter of symbols on a ring and on a grid, with some echo
_UNEVEN = 0.25  # nats a symbol by which unequally likely points may put the radii off
_CAN_EQUALISE_DB = 11.0  # Es/N0 under which decisions mislead, and noise hides an echo
_CLEAN_DB, _DISTORTED_DB = 22.0, 2.0  # symbols so far under that, or the spectrum's SNR, have ISI


class Keying(NamedTuple):
    """A linearly keyed burst. Evidence is in nats over Gaussian symbols."""

    symbols: Symbols
    evidence: dict[str, float]
    snr: float
    center: float  # the carrier, in cycles a sample
    aligned: Samples  # the symbols that were studied, with carrier and echoes taken out
    skipped: int = 0  # before those

    @property
    def clock_gain(self) -> float:
        """Nats a symbol by which a Gaussian signal pays twice for the band's two edges."""
        mirrored = np.sin(np.linspace(0, np.pi / 2, 16)) ** 2 / 4
        overlap = self.symbols.roll_off or 0.5
        return overlap * float(np.log1p(self.snr**2 / (1 + self.snr) * mirrored).mean())


def find_keying(
    samples: Samples, constellations: Sequence[Constellation], noise_density: float | None = None
) -> Keying | None:
    """Nothing for FSK, OFDM, noise, or a burst too weak to show its symbol clock."""
    symbols = recover_symbols(samples, noise_density)
    if symbols is None:
        return None
    observed = Observed(symbols.values, symbols.noise_share)
    is_clear = observed.snr_db >= _CAN_EQUALISE_DB
    if (
        is_clear
        and _scatter(symbols.values) < _RING
        and _avoids_zero(symbols, 1 - symbols.noise_share)
    ):
        return None
    found = _as_received(symbols, observed, constellations)
    expected = min(observed.snr_db, _CLEAN_DB) - _DISTORTED_DB
    is_clean = found and decibels(found.snr) > expected and len(symbols.values) > MOST_SYMBOLS
    if is_clean or not is_clear or not (found or _may_hide_points(symbols)):
        return found
    rivals = filter(None, (found, _equalised(symbols, constellations)))
    return max(rivals, key=lambda each: max(each.evidence.values()), default=None)


def _as_received(
    symbols: Symbols, observed: Observed, constellations: Sequence[Constellation]
) -> Keying | None:
    """For random data through a clean channel, at any SNR."""
    radial = {each: observed.radial(each)[0] for each in constellations}
    threshold = max(radial.values()) - _TRAILING - _NO_CHANCE * len(symbols.values)
    locks = {each: observed.lock(each) for each in constellations if radial[each] > threshold}
    likeliest = max(locks, key=lambda each: locks[each].evidence)
    best, has_carrier = locks[likeliest], likeliest.has_carrier
    benefit = min(symbols.clarity - _SURE_CLOCK, _NO_STRUCTURE)
    if best.snr_db < observed.snr_db - _UNEXPLAINED_DB or (not has_carrier and _repeats(symbols)):
        benefit = -_PLAIN_STRUCTURE
    if observed.circular() > best.evidence + benefit or _has_memory(symbols, likeliest, best):
        return None
    # With no carrier to show, the clock must be plain and the noise must be the reason.
    if not best.is_locked and (benefit < 0 or best.snr_db < observed.snr_db - _UNEXPLAINED_DB / 2):
        return None
    aligned = symbols.values * phasor(-2 * np.pi * best.phases)
    if has_carrier and _lacks_a_level(aligned, likeliest):
        return None
    gaussian = -len(aligned) * WHITE_COST
    if has_carrier:
        gaussian = -complex_cost(symbols.values)
    evidence = {each.label: lock.evidence - gaussian for each, lock in locks.items()}
    center = symbols.center + best.is_locked * best.frequency * symbols.rate
    return Keying(symbols, evidence, 10 ** (best.snr_db / 10), center, aligned)


def _equalised(symbols: Symbols, constellations: Sequence[Constellation]) -> Keying | None:
    """For any data through a real channel. The middle of a long burst stands for all of it."""
    values = unit_power(middle(symbols.values, MOST_SYMBOLS))
    equaliser, plain = Equaliser(values), Observed(values, symbols.noise_share)
    opened = Observed(equaliser.blind, symbols.noise_share)
    radial = {each: max(plain.radial(each)[0], opened.radial(each)[0]) for each in constellations}
    threshold = max(radial.values()) - _TRAILING - _UNEVEN * len(values)
    fits = equaliser.fits([each for each in constellations if radial[each] > threshold])
    likeliest = max(fits, key=lambda each: fits[each].evidence, default=None)
    if likeliest is None:
        return None
    best, gaussian = fits[likeliest], -complex_cost(values)
    if best.evidence < max(gaussian, plain.circular()) + _NO_STRUCTURE:
        return None
    if likeliest.is_ring and _avoids_zero(symbols, 1 / (1 + best.noise)):
        return None
    if likeliest.has_carrier and _lacks_a_level(best.values, likeliest):
        return None
    scale, skipped = len(symbols.values) / len(values), (len(symbols.values) - len(values)) // 2
    evidence = {each.label: scale * (fit.evidence - gaussian) for each, fit in fits.items()}
    center = symbols.center + best.frequency * symbols.rate
    return Keying(symbols, evidence, 1 / best.noise, center, best.values, skipped)


def _may_hide_points(symbols: Symbols) -> bool:
    """Whether an equaliser is worth its time: the clock is sure, or the symbols far from noise."""
    return symbols.clarity > _SURE_CLOCK or _scatter(symbols.values) < _QAM


def _lacks_a_level(aligned: Samples, ask: Constellation) -> bool:
    """On-off keying is nearer to ASK than to any other class, but uses only two levels."""
    count = len(ask.points)
    levels = np.rint(aligned.real / ask.points[1].real).clip(0, count - 1).astype(int)
    return bool(np.bincount(levels, minlength=count).min() < _RARE * len(levels) / count)


def _repeats(symbols: Symbols) -> bool:
    """Whether the samples echo themselves, as a cyclic prefix or a training sequence makes them."""
    samples = np.stack([symbols.values, symbols.between], axis=1).ravel()
    spectrum = power(fft(samples, fast_size(1.5 * len(samples)))).astype(np.complex64)
    echoes = abs(fft(spectrum)[: len(samples) // 2])
    return bool(echoes[8:].max() > max(0.15, 3.6 / math.sqrt(len(symbols.values))) * echoes[0])


def _has_memory(symbols: Symbols, constellation: Constellation, lock: Lock) -> bool:
    """Sampled once a symbol, FSK can draw a PSK constellation. But it moves on it by rule."""
    values, count = symbols.values, len(symbols.values)
    signal = 1 / (1 + 10 ** (-lock.snr_db / 10))
    chance = 3.5 / math.sqrt(count)
    if constellation.has_carrier:  # one tone can pass for it, but then the others pass for noise
        return not lock.is_locked or 1 - signal > max(1.9 * symbols.noise_share, 0.06)
    if abs(np.vdot(values[:-1], values[1:])) / count > 0.25 * signal + chance:
        return True
    # A line at a lower power than the constellation's own symmetry.
    directions = phasor(np.angle(values))
    for order in (1, 2, 4):
        if order < constellation.symmetry:
            line = math.sqrt(power(fft(directions**order, fast_size(2 * count))).max()) / count
            if line > max(0.35 * signal ** (order * order / 2), 0.12) + chance:
                return True
    return constellation.is_ring and _avoids_zero(symbols, signal)


def _avoids_zero(symbols: Symbols, signal: float) -> bool:
    """Between its symbols, PSK passes near zero and FSK does not."""
    chance = 2.5 * (1 - signal**2) / math.sqrt(len(symbols.values))
    return _scatter(symbols.between) - _scatter(symbols.values) < 0.2 * signal**2 - chance


def _scatter(values: Samples) -> float:
    powers = power(values)
    return float((powers * powers).mean() / powers.mean() ** 2)
