"""Find the symbol clock, and take one sample a symbol through the pulse's matched filter."""

import math
from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples, power, running_sum, vertex
from ..fourier import fast_size, fft, zoom
from .shaping import root_raised_cosine
from .spectrum import Occupancy, by_its_edges, middle, occupancy

FEWEST_SYMBOLS = 48
_MOST_SYMBOLS = 2048  # more would add little, and a real clock drifts over them
_MOST_SAMPLES = 1 << 19
_FIRST_LOOK, _PLAIN_WIDTH = 1 << 15, 200  # samples, and the bins that a band needs in them
_MANY_SYMBOLS = 900
_CARRIER, _LINE_BINS = 0.2, 4  # of the power, within so many bins of one line
_CLEAR_CLOCK = 9.5  # times the level around its spectral line
_FLAT, _RECTANGULAR = -1.0, -2.0  # filters, in place of a roll-off
# Each with how much tighter it must make the symbols, against chance, to be preferred.
_FILTERS = {0.33: 0.0, 0.22: 0.1, 0.48: 0.1, _FLAT: 0.8, _RECTANGULAR: 0.5}


class Symbols(NamedTuple):
    """Samples at the symbol instants and halfway between, at unit power, on a rough carrier."""

    values: Samples
    between: Samples
    rate: float  # symbols a sample
    center: float  # cycles a sample
    noise_share: float  # of their power, going by the spectrum
    clarity: float  # of the clock's line
    first: float  # the first symbol's instant, in samples
    roll_off: float | None  # of the likeliest pulse; nothing for a rectangular one


class _Sampled(NamedTuple):
    scatter: float  # of the symbols' power
    instants: Floats  # in symbols


def recover_symbols(samples: Samples, noise_density: float | None = None) -> Symbols | None:
    """The symbols of a linearly modulated burst; nothing if it shows no symbol clock."""
    whole, samples = len(samples), middle(samples, _MOST_SAMPLES)
    if len(samples) < 2 * FEWEST_SYMBOLS:
        return None
    excerpt = middle(samples, _FIRST_LOOK)
    band = occupancy(excerpt, noise_density)
    if len(excerpt) < len(samples) and not (band and band.width > _PLAIN_WIDTH):
        excerpt, band = samples, occupancy(samples, noise_density)
    if band and (len(excerpt) < len(samples) or band.width > 1.25 * _MOST_SYMBOLS):
        excerpt = middle(samples, round(len(excerpt) * _MOST_SYMBOLS / band.width))
        band = occupancy(excerpt, noise_density)
    if not band:
        return None
    samples = excerpt
    size = len(band.spectrum)
    # Among many symbols, patterns in the data average out.
    bands = filter(None, (band, by_its_edges(band) if band.width < _MANY_SYMBOLS else None))
    clarity, rate, center, spectrum, frequency = max(
        map(_clock_in, bands), key=lambda each: each[0]
    )
    if clarity < _CLEAR_CLOCK or rate * len(samples) / size < FEWEST_SYMBOLS:
        return None

    # A carrier says nothing of the pulse or the timing, and would drown what does.
    powers, modulation = power(spectrum), spectrum.copy()
    line = np.arange(-_LINE_BINS, _LINE_BINS + 1) + powers.argmax()
    carrier_share = float(powers.take(line, mode="wrap").sum() / powers.sum())
    if carrier_share > _CARRIER:
        modulation.put(line, 0, mode="wrap")
    period, count = len(spectrum) / rate, int(len(samples) / size * rate)
    sampled = {
        shape: _at_the_clock(_matched(modulation, frequency / rate, shape), period, count)
        for shape in _FILTERS
    }
    shape = min(sampled, key=lambda each: sampled[each].scatter + _FILTERS[each] / math.sqrt(count))
    instants = sampled[shape].instants
    filtered = _matched(spectrum, frequency / rate, shape)
    values, between = (_taken(filtered, (instants + late) * period) for late in (0, 0.5))
    gain = np.float32(1 / math.sqrt(power(values).mean() + 1e-30))
    carrier_share = (
        float(power(fft(values * gain, fast_size(3 * len(values)))).max()) / len(values) ** 2
    )
    noise_share = (
        band.noise / (band.noise + band.level) * (1 - carrier_share * (carrier_share > _CARRIER))
    )
    first = (whole - len(samples)) // 2 + instants[0] * size / rate
    roll_off = {_RECTANGULAR: None, _FLAT: next(iter(_FILTERS))}.get(shape, shape)
    measured = rate / size, center / size, noise_share, clarity, first, roll_off
    return Symbols(values * gain, between * gain, *measured)


def _clock_in(band: Occupancy) -> tuple[float, float, int, Samples, Floats]:
    """The clock's clarity and rate, and the band's centre, spectrum and frequencies, in bins."""
    count, center = fast_size(4.5 * band.width), round(band.center)
    spectrum = fft(zoom(band.spectrum, center, count, count))
    frequency = np.fft.fftfreq(count, 1 / count).astype(np.float32)
    clarity, rate = max(_clock_line(spectrum, frequency, band, *search) for search in _SEARCHES)
    return clarity, rate, center, spectrum, frequency


# The band's edges are alike but for the timing. Each search is the width of the part compared, and
# the lowest and highest rate, in units of the band's width.
_SEARCHES = ((0.16, 0.88, 1.12), (0.45, 0.7, 1.45))


def _clock_line(
    spectrum: Samples,
    frequency: Floats,
    band: Occupancy,
    reach: float,
    lowest: float,
    highest: float,
) -> tuple[float, float]:
    """How clearly the two edges beat at some rate, and that rate in bins."""
    gain = np.cos(np.pi / 2 * np.clip((abs(frequency) / band.width - 0.52) / reach, -1, 1))
    gain = gain * (abs(frequency) > 3)  # never a carrier
    edges = fft(
        np.stack([spectrum * (gain * (sign * frequency > 0)) for sign in (1, -1)]), inverse=True
    )
    beat = edges[0] * edges[1].conj()
    lines = power(fft(beat / np.float32(abs(beat).mean() + 1e-30), 4 * len(beat)))
    clarity, place = clearest_line(
        lines,
        int(4 * lowest * band.width),
        int(4 * highest * band.width),
        int(2 * reach * band.width) + 24,
    )
    return clarity, place / 4


@compiled
def clearest_line(lines: Floats, first: int, last: int, reach: int) -> tuple[float, float]:
    """The peak that stands highest over the `reach` bins on each side: how high, and where."""
    sums, clarity, place = running_sum(lines), 0.0, float(first)
    for n in range(max(first, 8), min(last, lines.size - 8)):
        before, line, after = lines[n - 1], lines[n], lines[n + 1]
        if line > before and line >= after:
            low, high = max(0, n - reach), min(lines.size, n + reach)
            around = (sums[high] - sums[low] - sums[n + 5] + sums[n - 4]) / (high - low - 9)
            if line > clarity * around:
                clarity = line / (around + 1e-30)
                place = n + vertex(before, line, after)[0]
    return clarity, place


def _matched(spectrum: Samples, relative: Floats, shape: float) -> Samples:
    """The samples through one filter."""
    if shape == _RECTANGULAR:
        response = np.sinc(relative)
    elif shape == _FLAT:  # for a transmitter that does all the shaping
        response = root_raised_cosine(relative / 1.5, 0.15)
    else:
        response = root_raised_cosine(relative, shape)
    return fft(spectrum * response.astype(np.float32), inverse=True) / np.float32(len(spectrum))


@compiled
def _at_the_clock(filtered: Samples, period: float, count: int) -> _Sampled:
    """The power peaks once a symbol. Its phase in each half gives the timing and trims the rate."""
    halves, length = np.zeros(2, np.complex128), min(int(count * period), filtered.size)
    mean = 0.0
    for n in range(length):
        mean += (filtered[n].real ** 2 + filtered[n].imag ** 2) / length
    turn, step = 1 + 0j, np.exp(-2j * np.pi / period)
    for n in range(length):
        halves[int(2 * n >= length)] += (
            filtered[n].real ** 2 + filtered[n].imag ** 2 - mean
        ) * turn
        turn *= step
    delay = -np.angle(halves[0] + halves[1]) / (2 * np.pi)
    drift = -np.angle(halves[1] * halves[0].conjugate()) / np.pi

    symbols = np.arange(2, count - 2)
    instants = symbols + delay + drift * (symbols / count - 0.5)
    powers = power(_taken(filtered, instants * period))
    return _Sampled(float((powers * powers).mean() / (powers.mean() ** 2 + 1e-30)), instants)


@compiled
def _taken(samples: Samples, places: Floats) -> Samples:
    taken = np.empty(places.size, np.complex64)
    for n in range(places.size):
        taken[n] = _cubic(samples, places[n])
    return taken


@compiled
def _cubic(samples: Samples, place: float) -> complex:
    whole = min(max(int(place), 1), samples.size - 3)
    t = place - whole
    a, b, c, d = samples[whole - 1], samples[whole], samples[whole + 1], samples[whole + 2]
    outer = t * (t - 1) * ((t + 1) * d - (t - 2) * a) / 6
    return complex(outer + (t + 1) * (t - 2) * ((t - 1) * b - t * c) / 2)
