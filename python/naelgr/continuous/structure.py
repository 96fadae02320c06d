"""Tell a signal from noise in the same band, without naming it."""

import math
from enum import Enum, auto

import numpy as np
import scipy.signal

from ..dsp import Flags, Floats, Samples, power
from ..fourier import fast_size, fft
from .steady import Portrait

KEPT = 1.3  # of a signal's bandwidth, in its portrait

_GAP_CELL, _CALM_CELL = 12, 48  # independent values whose power is judged together
_GAP, _MOST_GAPS = 0.2, 0.005  # of its power, in a cell where it is off; the share of those
_A_DIP, _MOST_DIPS = 0.3, 0.02  # the same, of its usual power with the noise
_DISTURBED, _LEAST_CALM = 2.5, 0.7  # times the quiet cells' power; the share that must be under it
_LINE, _LINE_BINS, _MOST_LINES = 0.03, 12, 8  # of the power, in a carrier that is taken out first
_A_BURST, _LEAST_CLEAR = 3.5, 3000  # times the usual power; samples
_ENOUGH = 1 << 16  # samples to name any signal by
_TAPERED = 0.1  # of the samples
_PHASE_NOISE = 0.02  # of the power: what is left beside a carrier may be that, if in quadrature
_CLEAR = 20.0  # nats
# The least that shows a steady envelope, a symbol clock, a cyclic prefix and mirrored sidebands.
_STEADIER, _CLOCK, _PREFIX, _MIRRORED = 0.12, 0.015, 0.02, 0.1
_SLOWEST_CLOCK, _SHORTEST_SYMBOL = 0.4, 24  # of the bandwidth, and over it


class Presence(Enum):
    """What a band holds."""

    BURSTS = auto()
    NOISE = auto()  # that is on without a gap
    STRUCTURE = auto()  # likewise
    CARRIER = auto()  # whose phase wanders


def presence(portrait: Portrait, width: float, level: float) -> Presence:
    """Of a signal of this band and power. Any structure has to show in both halves."""
    samples, band = portrait.samples, min(width * portrait.step, 1.0)
    powers, noise = power(samples), portrait.noise * min(KEPT * band, 1.0)
    brief = _means(powers, _GAP_CELL * (1 + 1.5 * noise / level) ** 2 / band)
    length = math.ceil(_CALM_CELL / max(band, 0.1))
    cells = _means(powers, length)
    if min(len(cells), len(brief)) < 8 or np.mean(brief < noise + _GAP * level) > _MOST_GAPS:
        return Presence.BURSTS
    if np.mean(cells < _A_DIP * np.median(cells)) > _MOST_DIPS:  # its band's noise may be unknown
        return Presence.BURSTS
    is_calm = cells < _DISTURBED * np.quantile(cells, 0.1)
    if is_calm.mean() < _LEAST_CALM or np.median(cells) < noise + level / 2:
        return Presence.BURSTS
    kept = np.repeat(is_calm, length)
    halves = zip(np.array_split(samples[: len(kept)], 2), np.array_split(kept, 2), strict=True)
    early, late = (_presence_in(*half, band) for half in halves)
    return early if early is late else Presence.NOISE


def undisturbed(portrait: Portrait, width: float) -> Portrait:
    """Its longest stretch with no burst in it, unless that is too short to name it by."""
    length = math.ceil(_GAP_CELL / max(width * portrait.step, 0.1))
    cells = _means(power(portrait.samples), length)
    edges = np.r_[-2, np.flatnonzero(cells > _A_BURST * np.median(cells)), len(cells) + 1]
    longest = int(np.diff(edges).argmax())
    samples = portrait.samples[
        (edges[longest] + 2) * length : max(edges[longest + 1] - 1, 0) * length
    ]
    samples = samples if len(samples) > _LEAST_CLEAR else portrait.samples
    return portrait._replace(samples=samples[-_ENOUGH:].copy())


def _means(powers: Floats, length: float) -> Floats:
    count = len(powers) // math.ceil(length)
    return powers[: count * math.ceil(length)].reshape(count, math.ceil(length)).mean(axis=1)  # type: ignore[no-any-return]


def _presence_in(whole: Samples, is_calm: Flags, band: float) -> Presence:
    ends = round(_TAPERED / 2 * len(whole))
    kept = is_calm[ends:-ends]
    samples = _without_carriers(whole)[ends:-ends] * kept
    powers, count = power(samples), int(kept.sum())
    is_slight = powers.sum() < _PHASE_NOISE * power(whole).sum()
    if not powers.any() or (is_slight and samples.real.var() < 1.2 * samples.imag.var()):
        wanders = samples.imag.var() > 1.5 * samples.real.var()
        return Presence.CARRIER if wanders else Presence.NOISE
    level = powers.sum() / np.float32(count)
    samples, powers, values = samples / np.sqrt(level), powers / level, count * band / 2
    size = fast_size(len(samples))

    def stands_out(sums: Samples, least: float) -> bool:
        squares = power(sums) / np.float32(count) ** 2
        chance = max(float(np.median(squares[::7])) / math.log(2), 1 / values)
        return bool(squares.max() > max(least**2, _CLEAR * chance))

    slowest, fastest = (round(rate * size) for rate in (_SLOWEST_CLOCK * band, min(band, 0.5)))
    lags = fft(power(fft(samples, size)) / np.float32(size), inverse=True)
    lags = lags[round(_SHORTEST_SYMBOL / band) : size // 2]
    is_structure = (
        2 - float(powers @ powers) / count > max(_STEADIER, 8 / math.sqrt(values))
        or stands_out(fft(powers - kept, size)[slowest : fastest + 1], _CLOCK)
        or (len(lags) > 64 and stands_out(lags, _PREFIX))
        or stands_out(fft(samples * samples, size), _MIRRORED)
    )
    return Presence.STRUCTURE if is_structure else Presence.NOISE


def _without_carriers(samples: Samples) -> Samples:
    """Tapered, without the strong lines, and turned back by the phase of the strongest."""
    size, carrier = fast_size(len(samples)), None
    spectrum = fft(samples * scipy.signal.windows.tukey(len(samples), _TAPERED), size) / size
    powers, reach = power(spectrum), max(_LINE_BINS, size // 1024)
    usual = 8 * reach * float(np.quantile(powers[::5], 0.9))
    for _ in range(_MOST_LINES):
        near = (int(powers.argmax()) + np.arange(-reach, reach + 1)) % size
        if powers[near].sum() <= _LINE * powers.sum() + usual:
            break
        if carrier is None:
            line = np.zeros_like(spectrum)
            line[near] = spectrum[near]
            carrier = fft(line, inverse=True)
        spectrum[near] = powers[near] = 0
    left = fft(spectrum, inverse=True)
    if carrier is not None:
        left *= carrier.conj() / (abs(carrier) + np.float32(1e-30))
    return left[: len(samples)]
