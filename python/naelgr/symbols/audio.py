"""The programme that an analogue signal carries."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..compiling import compiled
from ..dsp import Floats, mean, power
from ..fourier import fast_size, fft, filtered
from .levels import Clock
from .shaping import filter_bins

_ABOVE_NOISE = 1.35  # times the noise, up to which the spectrum is the programme's
_FEWEST_SWINGS = 12  # from one side to the other; a pulse's droop, edges or sweep make fewer
_SWING = 0.5  # deviations
_CLEAR_CLOCK = 18.0  # times the level around its line, which chance does not reach
_PURE_TONE = 0.995  # of the energy; a triangle has 0.986 in its fundamental
_NOISY_TONE = 0.1  # of the energy: the most that is put down to noise
_TONE_BINS = 8  # on each side of a tapered line


class Audio(NamedTuple):
    """A demodulated signal without its mean and the noise above its band."""

    values: Floats
    bandwidth: float  # cycles a value, on one side
    is_tone: bool

    @property
    def kurtosis(self) -> float:
        """3 for noise, more for speech, and under 2 for sweeps and most keying."""
        squares = self.values**2
        return mean(squares**2) / mean(squares) ** 2

    @property
    def swings_often(self) -> bool:
        """Whether there is enough of it to be a programme."""
        return _swings(self.values, _SWING * float(self.values.std())) >= _FEWEST_SWINGS

    def is_keyed(self, clocks: list[Clock], trace: float = 0.0) -> bool:
        """Whether it steps on one of these clocks, by more than a `trace` of clarity a symbol.

        The clocks count fine samples. A tone gives a line too.
        """
        count = 2 * len(self.values)
        return not self.is_tone and any(
            clock.clarity > _CLEAR_CLOCK + trace * count / clock.period for clock in clocks
        )


def find_audio(values: Floats, noise: float, is_rate: bool = False) -> Audio | None:
    """What stands above white `noise` of this variance, or above its steps if the values are."""
    count, centred = len(values), values - np.float32(mean(values))
    spectrum = fft(centred, fast_size(count))
    size = len(spectrum)
    frequency = np.arange(1, size // 2, dtype=np.float32) / size
    floor = (
        count * noise * (4 * np.sin(np.pi * frequency) ** 2 if is_rate else np.ones_like(frequency))
    )
    powers = power(spectrum[1 : size // 2])
    edge = int(np.cumsum(powers / floor - _ABOVE_NOISE).argmax()) + 1
    if edge < _FEWEST_SWINGS / 2:
        return None
    audio = low_passed(centred, edge / size)
    tapered = power(fft(audio * np.hanning(count), size)[: size // 2])
    peak = int(tapered.argmax())
    line = tapered[max(peak - _TONE_BINS, 0) : peak + _TONE_BINS].sum()
    purity = _PURE_TONE - min(floor[:edge].sum() / powers[:edge].sum(), _NOISY_TONE)
    return Audio(audio, edge / size, bool(peak > _TONE_BINS and line > purity * tapered.sum()))


def low_passed(values: Floats, edge: float) -> Floats:
    """Without all that lies above so many cycles a value."""
    return filtered(values, abs(filter_bins(len(values))) <= edge).real


def random_audio(rng: Generator, length: int, bandwidth: float) -> Floats:
    """Noise that is `bandwidth` cycles a sample wide on both sides together. Its peak is 1."""
    audio = low_passed(rng.standard_normal(length), bandwidth / 2)
    return audio / abs(audio).max()


@compiled
def _swings(values: Floats, threshold: float) -> int:
    count, side = 0, 1.0
    for value in values:
        if value * side < -threshold:
            count, side = count + 1, -side
    return count
