"""Decide whether a burst is linearly keyed at all, and how likely each constellation is."""

import math
from typing import NamedTuple

import numpy as np

from ..dsp import Samples, phasor, power
from ..fourier import fast_size, fft
from ..labels import COMMS_LABELS
from ..simulation.comms import SYMMETRY, constellation
from .clock import Symbols, recover_symbols
from .likelihood import Match, Observed

_NO_CHANCE = 0.04  # nats a symbol by which a class's radii may trail before it is left out
_SURE_CLOCK = 18.0  # clarity below which the constellation has to make the case
_NO_STRUCTURE = 8.0  # nats by which a plain ring or plain noise must win
# OFDM's pilots and preamble can pass for a clock and a carrier. But then the symbols scatter more
# than the noise explains, or echo themselves, and a constellation has to win plainly.
_UNEXPLAINED_DB, _PLAIN_STRUCTURE = 8.0, 25.0


class Keying(NamedTuple):
    """A linearly keyed burst."""

    symbols: Symbols
    evidence: dict[str, float]
    best: Match

    @property
    def aligned(self) -> Samples:
        """The symbols with the likeliest carrier taken out."""
        return self.symbols.values * phasor(-2 * np.pi * self.best.phases)

    @property
    def center(self) -> float:
        """The carrier, in cycles a sample."""
        return self.symbols.center + self.best.is_locked * self.best.frequency * self.symbols.rate


def find_keying(samples: Samples, noise_density: float | None = None) -> Keying | None:
    """Nothing for FSK, OFDM, noise, or a burst too weak to show its symbol clock."""
    symbols = recover_symbols(samples, noise_density)
    if symbols is None:
        return None
    observed = Observed(symbols.values, symbols.noise_share)
    radial = {label: observed.radial(label)[0] for label in COMMS_LABELS}
    least = max(radial.values()) - 15 - _NO_CHANCE * len(symbols.values)
    matches = {label: observed.match(label) for label in COMMS_LABELS if radial[label] > least}
    label = max(matches, key=lambda name: matches[name].evidence)
    best = matches[label]
    benefit = min(symbols.clarity - _SURE_CLOCK, _NO_STRUCTURE)
    if best.snr_db < observed.snr_db - _UNEXPLAINED_DB or (label != "4ASK" and _repeats(symbols)):
        benefit = -_PLAIN_STRUCTURE
    if observed.circular() > best.evidence + benefit or _has_memory(symbols, label, best):
        return None
    # With no carrier to show, the clock must be plain and the noise must be the reason.
    if not best.is_locked and (benefit < 0 or best.snr_db < observed.snr_db - 4):
        return None
    keying = Keying(symbols, {name: match.evidence for name, match in matches.items()}, best)
    return None if label == "4ASK" and _lacks_a_level(keying.aligned) else keying


def _lacks_a_level(aligned: Samples) -> bool:
    """On-off keying is nearer to 4ASK than to any other class, but uses only two levels."""
    levels = np.rint(aligned.real / constellation("4ASK")[1].real).clip(0, 3).astype(int)
    return bool(np.bincount(levels, minlength=4).min() < 0.1 * len(levels))


def _repeats(symbols: Symbols) -> bool:
    """Whether the samples echo themselves, as a cyclic prefix or a training sequence makes them."""
    samples = np.stack([symbols.values, symbols.between], axis=1).ravel()
    spectrum = power(fft(samples, fast_size(1.5 * len(samples)))).astype(np.complex64)
    echoes = abs(fft(spectrum)[: len(samples) // 2])
    return bool(echoes[8:].max() > max(0.15, 3.6 / math.sqrt(len(symbols.values))) * echoes[0])


def _has_memory(symbols: Symbols, label: str, match: Match) -> bool:
    """Sampled once a symbol, FSK can draw a PSK constellation. But it moves on it by rule."""
    values, count = symbols.values, len(symbols.values)
    signal = 1 / (1 + 10 ** (-match.snr_db / 10))
    chance = 3.5 / math.sqrt(count)
    if label == "4ASK":  # one tone can pass for its carrier, but then the others pass for noise
        return not match.is_locked or 1 - signal > max(1.9 * symbols.noise_share, 0.06)
    if abs(np.vdot(values[:-1], values[1:])) / count > 0.25 * signal + chance:
        return True
    # A line at a lower power than the constellation's own symmetry.
    directions = phasor(np.angle(values))
    for order in (1, 2, 4):
        if order < SYMMETRY[label]:
            line = math.sqrt(power(fft(directions**order, fast_size(2 * count))).max()) / count
            if line > max(0.35 * signal ** (order * order / 2), 0.12) + chance:
                return True
    # Between its symbols, PSK passes near zero and FSK does not.
    return label.endswith("PSK") and _scatter(symbols.between) - _scatter(values) < (
        0.2 * signal**2 - 2.5 * (1 - signal**2) / math.sqrt(count)
    )


def _scatter(values: Samples) -> float:
    powers = power(values)
    return float((powers * powers).mean() / powers.mean() ** 2)
