"""Decide whether a burst is linearly keyed at all, and how likely each constellation is."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..dsp import Samples, phasor, power
from ..fourier import fast_size, fft
from .clock import Symbols, recover_symbols
from .likelihood import Constellation, Lock, Observed

# Nats, and nats a symbol, by which a class's radii may trail before it is left out.
_TRAILING, _NO_CHANCE = 15.0, 0.04
_RARE = 0.4  # of its fair share: a level used less than this is not one of the signal's
_SURE_CLOCK = 18.0  # clarity below which the constellation has to make the case
_NO_STRUCTURE = 8.0  # nats by which a plain ring or plain noise must win
# OFDM's pilots and preamble can pass for a clock and a carrier. But then the symbols scatter more
# than the noise explains, or echo themselves, and a constellation has to win plainly.
_UNEXPLAINED_DB, _PLAIN_STRUCTURE = 8.0, 25.0


class Keying(NamedTuple):
    """A linearly keyed burst."""

    symbols: Symbols
    evidence: dict[str, float]
    best: Lock

    @property
    def aligned(self) -> Samples:
        """The symbols with the likeliest carrier taken out."""
        return self.symbols.values * phasor(-2 * np.pi * self.best.phases)

    @property
    def center(self) -> float:
        """The carrier, in cycles a sample."""
        return self.symbols.center + self.best.is_locked * self.best.frequency * self.symbols.rate


def find_keying(
    samples: Samples, constellations: Sequence[Constellation], noise_density: float | None = None
) -> Keying | None:
    """Nothing for FSK, OFDM, noise, or a burst too weak to show its symbol clock."""
    symbols = recover_symbols(samples, noise_density)
    if symbols is None:
        return None
    observed = Observed(symbols.values, symbols.noise_share)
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
    keying = Keying(symbols, {each.label: lock.evidence for each, lock in locks.items()}, best)
    return None if has_carrier and _lacks_a_level(keying.aligned, likeliest) else keying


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
    # Between its symbols, PSK passes near zero and FSK does not.
    return constellation.is_ring and _scatter(symbols.between) - _scatter(values) < (
        0.2 * signal**2 - 2.5 * (1 - signal**2) / math.sqrt(count)
    )


def _scatter(values: Samples) -> float:
    powers = power(values)
    return float((powers * powers).mean() / powers.mean() ** 2)
