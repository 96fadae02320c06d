"""A constellation's likelihood for a real packet: an echo, a drifting carrier, unscrambled data.

A blind equaliser opens the eye, a power of the symbols finds the carrier, and decisions refine it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Integers, Samples, phasor, power, unit_power
from ..fourier import fast_size, fft
from .coding import FLOOR
from .likelihood import Constellation, mixture

MOST_SYMBOLS = 384  # over which a carrier's drift is a straight line
_TAPS = 5  # a symbol apart
_TAP_SIZE = 0.08  # the variance that a tap is expected to have
_USUAL_NOISE = 0.01  # for every Occam factor: dense points leave less, but pin nothing closer
_BLIND_ROUNDS, _DECIDED_ROUNDS = 12, 8
_CARRIER_REACH = 0.2  # cycles a symbol: an echo or a pattern throws the band's centre off
_MOST_DRIFT = 3e-5  # cycles a symbol, each symbol
_CARRIERS_TRIED = 3  # a preamble or a payload's pattern has lines of its own
_OPEN_EYE = 25.0  # the nearest points' squared distance over the noise: no more points can help
_NOISE_FACTORS = 1.0, 1.5, 2.5  # wrong decisions hide some of the noise
_USED = 0.75  # of the points that so many symbols would reach; fewer are another constellation


class Equalised(NamedTuple):
    """One constellation's account of the symbols."""

    evidence: float  # log likelihood, less the Occam cost
    noise: float
    frequency: float  # cycles a symbol, at the middle
    values: Samples


class Equaliser:
    """For unit-power symbols."""

    def __init__(self, values: Samples) -> None:
        padded = np.pad(values, _TAPS // 2)
        self._rows = np.stack([padded[n : n + len(values)] for n in range(_TAPS)])
        normal = self._rows.conj() @ self._rows.T + FLOOR * len(values) * np.eye(_TAPS)
        self._solver = np.einsum(
            "ij,jn->in", np.linalg.inv(normal).astype(np.complex64), self._rows.conj()
        )
        blind = values
        for _ in range(_BLIND_ROUNDS):  # the constant-modulus algorithm, by least squares
            blind = (self._solver @ (blind / (abs(blind) + np.float32(FLOOR)))) @ self._rows
        self.blind = unit_power(blind)
        self._starts = values, self.blind
        self._times = np.arange(len(values)) - (len(values) - 1) / 2
        self._carriers: dict[int, list[tuple[float, int, Floats]]] = {}

    def fits(self, constellations: Sequence[Constellation]) -> dict[Constellation, Equalised]:
        """From the smallest up, until one leaves an open eye."""
        found, enough = {}, math.inf
        for each in sorted(constellations, key=lambda each: len(each.points)):
            if len(each.points) <= enough and (fit := self._fit(each)):
                found[each] = fit
                if each.closest**2 > _OPEN_EYE * fit.noise:
                    enough = len(each.points)
        return found

    def _fit(self, constellation: Constellation) -> Equalised | None:
        points, count, order = constellation.points, len(self._times), constellation.symmetry
        turned = np.angle((points**order).sum()) / order  # where the power's line points
        tried = []
        for _, start, phases in self._likely_carriers(order):
            tried.append(
                _decided(self._starts[start], phases - turned, self._rows, self._solver, points)
            )
            if constellation.closest**2 > _OPEN_EYE * tried[-1][0]:
                break
        noise, taps, phases, values, decided = min(tried, key=lambda each: each[0])
        counts, size = np.bincount(decided, minlength=len(points)), len(points)
        if np.count_nonzero(counts) < _USED * size * (1 - (1 - 1 / size) ** count):
            return None
        noise = max(noise, FLOOR)
        # Each symbol is left out of its own point's share, which pays for learning the shares.
        unequal = float(np.log((counts[decided] * size) / (count - 1 + size)).sum())
        factors = _NOISE_FACTORS[: 1 if constellation.closest**2 > _OPEN_EYE * noise else None]
        densities = (mixture(values, points, noise * factor) for factor in factors)
        evidence = max(float(np.log(each + FLOOR / 10).sum()) for each in densities)
        evidence += max(unequal - size / 2, 0.0) + count * _log_gain(taps)
        evidence -= (_TAPS - 1) * math.log(1 + _TAP_SIZE * count / _USUAL_NOISE)
        evidence -= 2 * math.log(count / _USUAL_NOISE) + math.log(2 * _CARRIER_REACH * count)
        frequency = float(phases[-1] - phases[0]) / (count - 1) / (2 * np.pi)
        return Equalised(evidence, noise, frequency, values)

    def _likely_carriers(self, order: int) -> list[tuple[float, int, Floats]]:
        """The strongest lines in that power of either start: strength, start and phases."""
        if order not in self._carriers:
            times, count = self._times, len(self._times)
            steps = int(_MOST_DRIFT * order * count**2 / 2 + 0.5)
            bends = np.outer(np.arange(-steps, steps + 1), 2 * np.pi * (times / count) ** 2)
            unbent, size = phasor(-bends), fast_size(3 * count)
            reach = min(int(_CARRIER_REACH * order * size), size // 2 - 1)
            bins, found = np.arange(-reach, reach + 1), []
            for start, values in enumerate(self._starts):
                weights = np.minimum(power(values), 2) ** min(order / 2, 2)
                guide = weights * phasor(order * np.angle(values))
                spectra = fft(unbent * guide, size)[:, bins]
                strengths = abs(spectra) / np.linalg.norm(guide)
                for _ in range(_CARRIERS_TRIED):
                    row, column = divmod(int(strengths.argmax()), len(bins))
                    phases = 2 * np.pi * bins[column] / size * np.arange(count) + bends[row]
                    phases += np.angle(spectra[row, column])
                    found.append((float(strengths[row, column]), start, phases / order))
                    strengths[:, max(column - 4, 0) : column + 5] = 0
            self._carriers[order] = sorted(found, key=lambda each: -each[0])[: _CARRIERS_TRIED + 1]
        return self._carriers[order]


def _log_gain(taps: Samples) -> float:
    """The filter's Jacobian, a symbol."""
    return float(np.log(power(fft(taps, 32)) + 1e-9).mean())


@compiled
def _decided(
    start: Samples, phases: Floats, rows: Samples, solver: Samples, points: Samples
) -> tuple[float, Samples, Floats, Samples, Integers]:
    """Decide, and fit carrier and taps to the decisions, in turn: the noise left, and all those."""
    count = start.size
    slope = (np.arange(count) - (count - 1) / 2) / count
    bend = slope**2 - 1 / 12
    decided, taps = np.full(count, -1), np.zeros(rows.shape[0], np.complex64)
    turns = np.exp(1j * phases).astype(np.complex64)
    values = start * turns.conj()
    for _ in range(_DECIDED_ROUNDS):
        if not _decide(values, points, decided):
            break
        sent = points[decided]
        errors = (values * sent.conj()).imag / power(sent).sum()
        moves = (
            errors.sum() + 12 * (errors * slope).sum() * slope + 180 * (errors * bend).sum() * bend
        )
        phases = phases + moves
        turns = np.exp(1j * phases).astype(np.complex64)
        taps = (solver * (sent * turns)).sum(axis=1)
        values[:] = 0
        for tap in range(taps.size):
            for n in range(count):
                values[n] += taps[tap] * rows[tap, n] * turns[n].conjugate()
    _decide(values, points, decided)
    return float(power(values - points[decided]).mean()), taps, phases, values, decided


@compiled
def _decide(values: Samples, points: Samples, decided: Integers) -> bool:
    """Put each value's nearest point in `decided`, and say whether any changed."""
    real, imag = values.real.copy(), values.imag.copy()
    least, nearest = np.full(values.size, np.inf, np.float32), np.zeros(values.size, np.int32)
    for index in range(points.size):
        i, q = points[index].real, points[index].imag
        for n in range(values.size):
            distance = (real[n] - i) ** 2 + (imag[n] - q) ** 2
            nearest[n] = np.int32(index) if distance < least[n] else nearest[n]
            least[n] = min(distance, least[n])
    changed = bool((nearest != decided).any())
    decided[:] = nearest
    return changed
