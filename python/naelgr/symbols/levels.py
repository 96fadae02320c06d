"""A real waveform that steps between levels on a clock, as the frequency of FSK does."""

import math
from typing import NamedTuple

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Integers, mean, power, running_sum
from ..fourier import fast_size, fft
from .clock import clearest_line
from .coding import carries_data, data_cost

FEWEST_STEPS = 16  # between levels: a radar pulse hops up to 11 times
_SEARCHED = 1.9, 7.5  # samples a symbol, at each halving of the rate
_LINE_REACH = 96  # bins on each side that a clock's line is compared with
_FAINT_CLOCK = 5.0  # times the level around its line: chance often reaches it
_CLARITY_A_SYMBOL = 0.015  # more for each symbol: a true clock's line grows with their number
_RUNNER_UP = 0.25  # of the clearest line: a fainter one is not worth trying
_SAME_RATE = 0.01
_OUTERMOST = 0.04  # of the symbols, which lie beyond the first guess at each outer level
_LEAKS = 0.0, 0.14  # first guesses: no shaping, and the usual
_RARE, _MOSTLY = 0.15, 0.6  # of its fair share, for an unused level; of all, for one of several
_LEAST_SAVING = 0.1  # nats a symbol: fine levels describe any waveform as well as none do
_PLAIN_SAVING = 0.5  # and with so much, the levels stand clear and no others need be tried
_ROUNDS = 3  # of deciding the symbols and fitting their pulse in turn
_HARMONICS = 2, 3, 5  # a clock's line may be one of these
_ON_THE_CLOCK = 0.8  # of the steps: then they all fall on one of its ticks, but for errors
_HELD = 0.5  # a symbol's outer half over its inner: PSK's phase moves all at once
_LEAST_STEP = 0.35  # mean square, in variances: random data has 2, a sweep cut into steps far less
_DELAYS = np.array([-1, -0.5, -0.25, 0, 0.25, 0.5, 1])  # symbols: the taps of a shaping filter
SHAPING_COST = 2.5 * len(_DELAYS)  # nats


class Clock(NamedTuple):
    """Symbol n lasts from `first + n * period` to the next, where value n spans n to n + 1."""

    clarity: float  # times the level around its spectral line
    period: float
    first: float


class Levels(NamedTuple):
    """Symbol n is at `lowest + spacing * symbols[n]`, from `edges[n]` to the next."""

    cost: float  # nats a symbol by which they shorten the code, negated
    data: float  # the symbols' own code length
    alphabet: int  # how many levels there are
    symbols: Integers
    lowest: float
    spacing: float
    leak: float  # the share of a symbol in each neighbour
    edges: Floats


def find_clocks(values: Floats) -> list[Clock]:
    """The lines in the energy of the steps, at each scale, clearest first."""
    clocks, scale = list[Clock](), 1
    values = values.astype(np.float32)
    while len(values) > 2 * FEWEST_STEPS * _SEARCHED[0]:
        steps = _step_energy(values)
        spectrum = fft(steps, fast_size(2 * len(steps)))
        size = len(spectrum)
        lowest = max(size / _SEARCHED[1], FEWEST_STEPS * size / len(steps))
        highest = size / (_SEARCHED[0] + 0.2)
        clarity, place = clearest_line(power(spectrum), int(lowest), int(highest), _LINE_REACH)
        if clarity > _FAINT_CLOCK + _CLARITY_A_SYMBOL * len(steps) * place / size:
            clocks.append(Clock(clarity, *(scale * x for x in _timing(steps, place / size))))
        values, scale = (values[:-1:2] + values[1::2]) / 2, 2 * scale
    distinct = list[Clock]()
    for clock in sorted(clocks, reverse=True):
        is_new = all(abs(clock.period / other.period - 1) > _SAME_RATE for other in distinct)
        clearest = max(clocks)
        harmonic = clock.period / clearest.period
        is_fundamental = harmonic > 1 and abs(harmonic - round(harmonic)) < _SAME_RATE * harmonic
        if is_new and (is_fundamental or clock.clarity > _RUNNER_UP * clearest.clarity):
            distinct.append(clock)
    return distinct


@compiled
def _step_energy(values: Floats) -> Floats:
    """At the start of each value. It is limited, so that a few clicks cannot outweigh the rest."""
    steps = np.zeros(values.size, np.float32)
    for n in range(2, values.size - 1):
        steps[n] = (values[n] + values[n + 1] - values[n - 1] - values[n - 2]) ** 2
    steps = np.minimum(steps, np.float32(6 * steps.mean()))
    return steps - np.float32(steps.mean())


@compiled
def _timing(steps: Floats, rate: float) -> tuple[float, float]:
    """The line's phase in each half gives the first edge and trims the period."""
    halves, turn, step = np.zeros(2, np.complex128), 1 + 0j, np.exp(-2j * np.pi * rate)
    for n in range(steps.size):
        halves[int(2 * n >= steps.size)] += steps[n] * turn
        turn *= step
    drift = np.angle(halves[1] * halves[0].conjugate()) / np.pi  # cycles over all of them
    period = 1 / (rate + drift / steps.size)
    return period, (drift / 2 - np.angle(halves[0] + halves[1]) / (2 * np.pi)) % 1 * period


def find_levels(values: Floats, clock: Clock, most: int) -> Levels | None:
    """The evenly spaced levels, 2 to `most`, that best explain the symbols, if they carry data."""
    edges = np.arange(clock.first, len(values), clock.period)
    quarters = np.linspace(edges[0], edges[-1], 4 * len(edges) - 3)
    parts = np.diff(np.interp(quarters, np.arange(len(values) + 1), running_sum(values)))
    parts = parts.reshape(-1, 4) / clock.period
    # A whole symbol has the least noise, but a jump of phase between two tones spoils its ends.
    best = _best_count(parts.sum(axis=1), edges, most)
    if best is None or best.cost > -_PLAIN_SAVING:
        rivals = filter(None, (best, _best_count(2 * (parts[:, 1] + parts[:, 2]), edges, most)))
        best = min(rivals, key=lambda each: each.cost, default=None)
    if best is None or best.cost > -_LEAST_SAVING:
        return None
    (steps,) = np.nonzero(np.diff(best.symbols))
    if len(steps) < FEWEST_STEPS:
        return None
    for multiple in _HARMONICS:
        places = np.bincount((steps + 1) % multiple)
        if places.max() > _ON_THE_CLOCK * len(steps):
            first = clock.first + int(places.argmax()) * clock.period
            return find_levels(values, Clock(clock.clarity, multiple * clock.period, first), most)
    by_quarter = (best.symbols - best.symbols.mean()) @ parts
    is_held = by_quarter[0] + by_quarter[3] > _HELD * (by_quarter[1] + by_quarter[2])
    is_varied = np.mean(np.diff(best.symbols) ** 2) > _LEAST_STEP * best.symbols.var()
    if best.alphabet > 2 and len(steps) < (1 - _MOSTLY) * len(best.symbols):  # a clock too fast
        return None
    return best if is_held and is_varied and carries_data(best.symbols) else None


def _best_count(means: Floats, edges: Floats, most: int) -> Levels | None:
    """The number of levels with the shortest code, among those that the symbols use."""
    ordered, outer, variance = np.sort(means), int(_OUTERMOST * len(means)), means.var() + 1e-30
    found = []
    for count in range(2, most + 1):
        fits = (_decided(means, count, ordered[outer], ordered[~outer], leak) for leak in _LEAKS)
        symbols, lowest, spacing, leak, left = min(fits, key=lambda each: each[-1])
        if _uses_its_levels(symbols, count):
            data = data_cost(symbols, count)
            cost = math.log(left / variance + 1e-3) / 2 + (data + count) / len(means)
            found.append(Levels(cost, data, count, symbols, lowest, spacing, leak, edges))
            if cost < -_PLAIN_SAVING:
                break
    return min(found, key=lambda each: each.cost, default=None)


@compiled
def _uses_its_levels(symbols: Integers, count: int) -> bool:
    """Else fewer levels and some outliers explain them, or a carrier and its jumps of phase."""
    shares = np.bincount(symbols) / symbols.size
    used = (shares > _RARE / count).sum()
    return bool(used > 0.8 * count and (count == 2 or shares.max() < _MOSTLY))


@compiled
def _decided(
    means: Floats, count: int, low: float, high: float, leak: float
) -> tuple[Integers, float, float, float, float]:
    """Symbols, lowest level, spacing, leak, and the variance left."""
    size, half = means.size, (count - 1) / 2
    center, own = (low + high) / 2, (high - low) / (count - 1) / (1 + leak) + 1e-12
    leak *= own
    levels, beside = np.zeros(size), np.zeros(size)
    beside[1:-1] = (means[:-2] + means[2:] - 2 * center) / own
    for _ in range(_ROUNDS):
        for n in range(size):
            level = (means[n] - center - leak * beside[n]) / own + half
            levels[n] = min(max(np.rint(level), 0), count - 1) - half
        beside[1:-1] = levels[:-2] + levels[2:]
        a, b, y = levels - levels.mean(), beside - beside.mean(), means - means.mean()
        aa, ab, bb = (a * a).sum() + 1e-9, (a * b).sum(), (b * b).sum() + 1
        ay, by = (a * y).sum(), (b * y).sum()
        own = max((ay * bb - by * ab) / (aa * bb - ab * ab), 1e-12)
        leak = min(max((by - own * ab) / bb, -0.1 * own), 0.4 * own)
        center = means.mean() - own * levels.mean() - leak * beside.mean()
    left = ((means - center - own * levels - leak * beside) ** 2).mean()
    spacing = own + 2 * leak
    return (
        np.rint(levels + half).astype(np.int64),
        center - half * spacing,
        spacing,
        leak / spacing,
        left,
    )


def unexplained(values: Floats, levels: Floats, edges: Floats, period: float) -> Floats:
    """What is left by steps to the `levels` at the `edges`, through the best shaping filter."""
    steps = _held(levels - levels.mean(), edges, _DELAYS * period, len(values))
    steps -= steps.mean(axis=1, keepdims=True)
    centred = values - np.float32(mean(values))
    # By `einsum`, since BLAS would wake its threads.
    normal = np.einsum("in,jn->ij", steps, steps).astype(float)
    normal += (1e-5 * normal.trace() + 1e-20) * np.eye(len(steps))
    taps = np.linalg.solve(normal, np.einsum("in,n->i", steps, centred))
    return centred - np.einsum("i,in->n", taps.astype(np.float32), steps)


@compiled
def _held(levels: Floats, edges: Floats, delays: Floats, count: int) -> Floats:
    """For each delay, the mean of the stepped waveform over each value's span."""
    rows = np.zeros((delays.size, count + 1), np.float32)
    for row in range(delays.size):
        rows[row, 0] = levels[0]
        for n in range(1, levels.size):
            edge = min(max(edges[n] + delays[row], 0.0), count - 1e-6)
            step, whole = levels[n] - levels[n - 1], int(edge)
            rows[row, whole] += step * (whole + 1 - edge)
            rows[row, whole + 1] += step * (edge - whole)
        rows[row] = np.cumsum(rows[row])
    return rows[:, :count].copy()
