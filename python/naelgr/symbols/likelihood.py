"""How likely each constellation makes the symbols, with carrier and SNR unknown.

The density of a noisy constellation is tabled over radius and angle. Its first harmonic in angle
is the best detector of the carrier, so one FFT finds where to evaluate it in full.
"""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.special

from ..compiling import compiled, compiled_unlocked
from ..dsp import Floats, Samples, phasor, power
from ..fourier import fast_size, fft
from .coding import data_cost

_RADII, _ANGLES, _FARTHEST = 96, 32, 3.0  # a table spans half of a constellation's sector
_FINER = 16  # radii in the table of rings, to each of those
_ZONES = 24  # of radius, each with a share of its own
_SNR_STEP = 0.5  # dB
_SNR_RANGE = (-10.0, 27.0)
_SNR_OFFSETS = (-20, -14, -10, -7, -5, -3.5, -2, -1, -0.5, 0, 0.5, 1, 2.5, 5)  # worth trying
_OUTLIERS = 1e-4  # share of symbols that may lie anywhere
_SNR_DOUBT = 0.45  # dB by which the spectrum's SNR may be too low
_MOST_DOUBT = 5.0  # nats: distortion can make it too high by any amount
CARRIER_REACH = 0.06  # cycles a symbol
_TRACKING_COST = 6.0  # nats for a carrier that wanders
_TRACKING_WINDOWS = 256, 40  # symbols, for a slow drift and for a quick one
_CAN_TRACK = 12.0  # information in a window, under which its phase slips cycles
_PLAIN_CARRIER = 60.0  # information, over which one frequency stands out from all others
_LOCKED = 3.0  # nats that the angles must add to the radii, for a carrier to count as seen


@dataclass(frozen=True, eq=False)
class Constellation:
    """The points that a symbol can take, at unit mean power."""

    label: str
    points: Samples
    symmetry: int  # how many turns of the plane map it onto itself

    @property
    def has_carrier(self) -> bool:
        """Whether its mean is not zero, as that of ASK."""
        return self.symmetry == 1

    @property
    def is_ring(self) -> bool:
        """Whether only its phase varies, as that of PSK."""
        return self.symmetry == len(self.points)

    @functools.cached_property
    def closest(self) -> float:
        """The least distance between two points."""
        return float(np.sort(abs(self.points[:, None] - self.points), axis=1)[:, 1].min())


class Lock(NamedTuple):
    """One constellation's best account of the symbols."""

    evidence: float  # log likelihood, averaged over the carrier
    snr_db: float
    frequency: float  # cycles a symbol
    phases: Floats  # of the carrier at each symbol, in cycles
    is_locked: bool  # whether the symbols show the carrier at all


class _Table(NamedTuple):
    density: Floats  # logarithm, by radius and angle
    radial: Floats  # logarithm of its mean over angle
    harmonic: Floats


@functools.cache
def _table(constellation: Constellation, step: int) -> _Table:
    """For symbols of unit power, noise included."""
    noise = 1 / (1 + 10 ** (step * _SNR_STEP / 10))
    radius = np.arange(_RADII + 1) * _FARTHEST / _RADII
    angle = np.arange(_ANGLES + 1) / _ANGLES * np.pi
    points = constellation.points.astype(complex) * math.sqrt(1 - noise)
    places = radius[:, None] * np.exp(1j * angle / constellation.symmetry)
    density = mixture(places.ravel(), points, noise).reshape(places.shape)
    density += _OUTLIERS * np.exp(-(radius[:, None] ** 2) / 2) / (2 * np.pi)
    weights = np.r_[0.5, np.ones(_ANGLES - 1), 0.5] / _ANGLES
    mean = density @ weights
    return _Table(np.log(density), np.log(mean), density @ (weights * np.cos(angle)) / mean)


@functools.cache
def _rings() -> Floats:
    """The log density of a ring, by SNR and by radius."""
    radius = np.linspace(0, _FARTHEST, _RADII * _FINER + 1)
    noise = 1 / (1 + 10 ** (np.array([[-20, 0, 4, 7, 10, 13, 16, 20, 25]]).T / 10))
    ring = np.sqrt(1 - noise)
    density = scipy.special.i0e(2 * radius * ring / noise) * np.exp(-((radius - ring) ** 2) / noise)
    return np.log(density / (np.pi * noise) + _OUTLIERS / 10)


def fill_tables(constellation: Constellation) -> None:
    """Work out every table now, and not when a burst first needs it."""
    for step in range(_step(-math.inf), _step(math.inf) + 1):
        _table(constellation, step)


@compiled
def mixture(places: Samples, points: Samples, noise: float) -> Floats:
    """The density at each place, of equally likely points in noise."""
    density = np.zeros(places.size)
    for n in range(places.size):
        for point in points:
            distance = ((places[n] - point).real ** 2 + (places[n] - point).imag ** 2) / noise
            if distance < 25:
                density[n] += math.exp(-distance) / (np.pi * noise * points.size)
    return density


def _step(snr_db: float) -> int:
    return round(min(max(snr_db, _SNR_RANGE[0]), _SNR_RANGE[1]) / _SNR_STEP)


class Observed:
    """Unit-power symbols in polar form, and what the spectrum says of their SNR."""

    def __init__(self, values: Samples, noise_share: float) -> None:
        self.rows = np.minimum(abs(values).astype(float) * (_RADII / _FARTHEST), _RADII - 1e-6)
        self.turns = np.angle(values).astype(float) / (2 * np.pi)
        self.snr_db = 10 * math.log10(max(1 / max(noise_share, 1e-4) - 1, 1e-3))
        self._doubt = _SNR_DOUBT * max(1.0, math.sqrt(1024 / len(values)))
        steps = {_step(min(self.snr_db, _SNR_RANGE[1]) + offset) for offset in _SNR_OFFSETS}
        self._costs = [(step, self._snr_cost(step)) for step in sorted(steps)]
        self._radials: dict[Constellation, tuple[float, int]] = {}
        self._by_row = _histogram(self.rows, _RADII)

    def _snr_cost(self, step: int) -> float:
        """Nats against an SNR."""
        error = (step * _SNR_STEP - min(self.snr_db, _SNR_RANGE[1])) / self._doubt
        return min(error**2 / 2, _MOST_DOUBT + abs(error) / 10)

    def known(self, constellation: Constellation, snr_db: float) -> float:
        """The log likelihood when SNR and carrier are known, for the Bayes bound."""
        density = _table(constellation, _step(snr_db)).density
        return _likelihood(
            density, self.rows, self.turns * constellation.symmetry, np.zeros(len(self.rows))
        )

    def circular(self) -> float:
        """The best log likelihood with no structure in angle: noise, a ring, or any radii."""
        ring = (_rings() * _histogram(self.rows * _FINER, _RADII * _FINER)).sum(axis=1).max()
        powers = (self.rows * (_FARTHEST / _RADII)) ** 2
        zones = (_ZONES * -np.expm1(-powers)).astype(np.int64)  # that noise fills equally
        any_radii = (
            len(powers) * math.log(_ZONES / math.pi) - powers.sum() - data_cost(zones, _ZONES)
        )
        return float(max(ring, any_radii))

    def radial(self, constellation: Constellation) -> tuple[float, int]:
        """The best log likelihood of the radii alone, and its SNR step."""
        if constellation not in self._radials:
            self._radials[constellation] = max(
                (float(_table(constellation, step).radial @ self._by_row) - cost, step)
                for step, cost in self._costs
            )
        return self._radials[constellation]

    def lock(self, constellation: Constellation) -> Lock:
        """Find the carrier under this constellation, and weigh it."""
        order, count = constellation.symmetry, len(self.rows)
        radial, step = self.radial(constellation)
        turns = self.turns * order
        guide = phasor(2 * np.pi * turns) * _by_radius(
            _table(constellation, min(step, _step(18))).harmonic, self.rows
        ).astype(np.float32)
        spectrum = fft(guide, fast_size(4 * count))
        # A carrier of its own throws the band's centre further off, but is plain to see.
        reach = int(CARRIER_REACH * (4 if order == 1 else order) * len(spectrum))
        reach = min(reach, len(spectrum) // 2 - 1)
        bins = np.arange(-reach, reach + 1)
        strengths = 2 * np.sqrt(power(spectrum[bins]))
        peak = int(bins[strengths.argmax()])
        frequency, phase = peak / len(spectrum), float(np.angle(spectrum[peak])) / (2 * np.pi)
        frequency, phases = _polish(
            _table(constellation, step).density, self.rows, turns, frequency, phase
        )

        def scan(phases: Floats) -> tuple[float, int]:
            """The best SNR, sought outward from the radii's until it is plainly passed."""
            best, origin = (-math.inf, step), [each for each, _ in self._costs].index(step)
            for side in (self._costs[origin::-1], self._costs[origin + 1 :]):
                for each, cost in side:
                    value = _likelihood(
                        _table(constellation, each).density, self.rows, turns, phases
                    )
                    best = max(best, (value - cost, each))
                    if value - cost < best[0] - 2 * _MOST_DOUBT:
                        break
            return best

        # The carrier is one of this many that the symbols can tell apart.
        information = 2 * float(power(guide).sum())
        locked, locked_step = scan(phases)
        locked -= math.log(len(bins) / 4) + math.log(1 + 1.8 * information)
        for window in _TRACKING_WINDOWS:
            if count > 2 * window and information * window / count > _CAN_TRACK:
                tracked = _tracked(guide, phases, window)
                evidence, tracked_step = scan(tracked)
                if evidence - _TRACKING_COST - math.log(len(bins)) > locked:
                    locked, locked_step = (
                        evidence - _TRACKING_COST - math.log(len(bins)),
                        tracked_step,
                    )
                    phases = tracked
        # Where the carrier hardly shows, every frequency counts, to first order.
        diffuse = -math.inf
        if information < _PLAIN_CARRIER:
            averaged = scipy.special.logsumexp(np.log(scipy.special.i0e(strengths)) + strengths)
            diffuse = radial + float(averaged) - math.log(len(bins)) - information / 2
        is_locked = locked > radial + _LOCKED
        step = locked_step if is_locked else step
        evidence = locked if locked > diffuse + _LOCKED + 1 else diffuse
        return Lock(evidence, step * _SNR_STEP, frequency / order, phases / order, is_locked)


@compiled
def _histogram(rows: Floats, last: int) -> Floats:
    """Weights that, times a table, sum it at these rows."""
    weights = np.zeros(last + 1)
    for row in rows:
        weights[int(row)] += 1 - row % 1
        weights[int(row) + 1] += row % 1
    return weights


@compiled
def _by_radius(values: Floats, rows: Floats) -> Floats:
    result = np.empty(rows.size)
    for n in range(rows.size):
        row = int(rows[n])
        result[n] = values[row] + (rows[n] - row) * (values[row + 1] - values[row])
    return result


@compiled
def _likelihood(density: Floats, rows: Floats, turns: Floats, phases: Floats) -> float:
    total = 0.0
    for n in range(rows.size):
        turn = turns[n] - phases[n]
        place = abs(turn - math.floor(turn + 0.5)) * (2 * _ANGLES - 1e-6)
        row, column = int(rows[n]), int(place)
        across = place - column
        low = density[row, column] + across * (density[row, column + 1] - density[row, column])
        high = density[row + 1, column] + across * (
            density[row + 1, column + 1] - density[row + 1, column]
        )
        total += low + (rows[n] - row) * (high - low)
    return total


@compiled_unlocked
def _polish(
    density: Floats, rows: Floats, turns: Floats, frequency: float, phase: float
) -> tuple[float, Floats]:
    """Climb to the best steady carrier: its frequency, and its phase at each symbol."""
    times = np.arange(rows.size) / rows.size - 0.5
    phases = phase + frequency * np.arange(rows.size)
    best = _likelihood(density, rows, turns, phases)
    for stride in (0.03, 0.012, 0.005):
        for slope, offset in ((3.0, 0.0), (-3.0, 0.0), (0.0, 1.0), (0.0, -1.0)):
            for _ in range(3):
                trial = phases + stride * (slope * times + offset)
                value = _likelihood(density, rows, turns, trial)
                if value <= best:
                    break
                best, phases, frequency = value, trial, frequency + stride * slope / rows.size
    return frequency, phases


def _tracked(guide: Samples, phases: Floats, window: int) -> Floats:
    """The phase from each symbol's neighbours. Leaving the symbol out keeps the test honest."""
    residual = guide * phasor(-2 * np.pi * phases)
    return phases + _unwrapped(np.angle(_neighbours(residual, window // 2)) / (2 * np.pi))


@compiled
def _neighbours(values: Samples, reach: int) -> Samples:
    sums, total = np.empty_like(values), complex(values[:reach].sum())
    for n in range(values.size):
        total += values[n + reach] if n + reach < values.size else 0
        total -= values[n - reach - 1] if n > reach else 0
        sums[n] = total - values[n]
    return sums


@compiled
def _unwrapped(turns: Floats) -> Floats:
    """As `np.unwrap`, which takes longer over a burst than its whole likelihood does."""
    for n in range(1, turns.size):
        turns[n] -= np.rint(turns[n] - turns[n - 1])
    return turns
