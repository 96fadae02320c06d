"""Find the few delayed copies of a known waveform that some samples hold: a sparse channel."""

import math
from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Integers, Samples, power
from ..fourier import fast_size, fft

_RIDGE = 2e-3  # close copies are nearly alike, and would else get large and opposite gains
_FADED = 0.1  # of the channel's mean power gain: where it is weaker, the samples say little


class Paths(NamedTuple):
    """A sparse channel, and the energy that a waveform explains through it."""

    delays: Integers  # in samples, in the order in which they were found
    gains: Samples
    energies: Floats  # with none of the paths, the first, the first two, and so on

    @property
    def arrival(self) -> int:
        """The delay of the first path with half the amplitude of the strongest."""
        sizes = abs(self.gains)
        return int(self.delays[sizes >= sizes.max() / 2].min()) if len(sizes) else 0

    def response(self, size: int) -> Samples:
        """At the bins of an FFT."""
        taps = np.zeros(size, np.complex64)
        np.add.at(taps, self.delays, self.gains)
        return fft(taps)


class Sounder:
    """Sounds the channel of some samples, for paths up to `reach` samples early or late."""

    def __init__(self, samples: Samples, reach: int) -> None:
        self._count, self._reach = len(samples), reach
        self._size = fast_size(len(samples) + 2 * reach + 1)
        self._spectrum = fft(samples, self._size)

    def paths(self, sent: Samples, threshold: float, most: int) -> Paths:
        """Up to `most` paths, that each add more than `threshold` to the energy explained."""
        spectrum = fft(sent, self._size)
        matches = fft(self._spectrum * spectrum.conj(), inverse=True)
        likeness = fft(power(spectrum), inverse=True)
        return Paths(*_pursue(matches, likeness, self._reach, most, threshold))

    def equalised(self, sent: Samples, paths: Paths) -> Samples:
        """The samples as if all had come with the first arrival. `sent` fills in the fades."""
        spectrum, response = fft(sent, self._size), paths.response(self._size)
        level = float((power(response) * power(spectrum)).sum() / power(spectrum).sum())
        error = (self._spectrum - response * spectrum) * response.conj()
        spectrum += error / (power(response) + np.float32(_FADED * level))
        samples = np.roll(fft(spectrum, inverse=True), paths.arrival)[: self._count]
        return samples * np.float32(math.sqrt(level) / self._size)


@compiled
def _pursue(
    matches: Samples, likeness: Samples, reach: int, most: int, threshold: float
) -> tuple[Integers, Samples, Floats]:
    """Orthogonal least squares, on the unscaled cross-correlation and autocorrelation."""
    count, norm = 2 * reach + 1, likeness[0].real + np.float32(1e-30)
    scale = norm / matches.size  # the waveform's energy
    left, free = np.empty(count, np.complex64), np.full(count, 1 + _RIDGE, np.float32)
    for n in range(count):
        left[n] = matches[n - reach] / norm
    basis, gains = np.empty((most, count), np.complex64), np.empty(most, np.complex64)
    places, found, energies = np.empty(most, np.int64), 0, np.zeros(most + 1)
    while found < most:
        merits = power(left) / free
        place = merits.argmax()
        if not merits[place] * scale > threshold:
            break
        column, size = basis[found], np.sqrt(free[place])
        for n in range(count):
            column[n] = likeness[n - place] * (1 / norm)
        column[place] += np.float32(_RIDGE)
        for earlier in basis[:found]:
            weight = earlier[place].conjugate()
            for n in range(count):
                column[n] -= earlier[n] * weight
        gain = left[place] / size
        for n in range(count):
            column[n] *= 1 / size
            left[n] -= column[n] * gain
            free[n] = max(free[n] - column[n].real ** 2 - column[n].imag ** 2, np.float32(_RIDGE))
        places[found], gains[found] = place, gain
        energies[found + 1] = energies[found] + merits[place] * scale
        found += 1
    for row in range(found - 1, -1, -1):
        for later in range(row + 1, found):
            gains[row] -= basis[row, places[later]].conjugate() * gains[later]
        gains[row] /= basis[row, places[row]].real
    return places[:found] - reach, gains[:found], energies[: found + 1]
