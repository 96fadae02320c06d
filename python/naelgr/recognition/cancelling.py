"""Take a fitted waveform out of the samples, with all that a channel and a receiver made of it."""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from ..compiling import compiled
from ..detection.grid import BINS, ROW, fill_rows
from ..detection.growth import grow
from ..detection.prediction import HARMONICS
from ..dsp import Floats, Samples, power, running_sum, shift
from ..families.replica import laid_on
from ..families.waveform import Fit
from ..fitting.multipath import Sounder
from ..fourier import fast_size, fft
from ..measurement.scan import Box, find_hit

# Samples on each side, for close echoes, filters and errors of timing: at first, and thoroughly.
_DELAYS = 4, 14
_EDGE = 24  # samples by which a fit's ends may be out
_GAIN_SPANS, _SHORTEST_SPAN = 6, 150  # that the gain is followed over: more would take in others
_A_JUMP = 0.05  # of the power, in the difference between two samples
_BANDS, _BEYOND_CHANCE = 128, 4.0  # and the nats that a change of gain in one must gain
_MOST_ERROR = 1.2  # of the gain: a filter takes away, and what is far more is something else
_MOST_PATHS = 24
_AN_ECHO = 0.05  # of what is left, that each explains on average
_OVER_NOISE = 15.0  # noise densities that an echo must explain
# What is left of a signal at best, as shares of its power: spread over the band by errors in its
# timing, beside it by those in its phase, and of the products of a receiver's distortion.
_SPREAD, _BESIDE, _OF_PRODUCTS = 0.002, 0.003, 0.5
_RINGING = 4e-4  # the same, before and after it, from filters
_REVERSED, _REVERSED_FOR = -1.6, 16  # what is left over the replica, and for how many samples
_CLICK = 2.0  # times the amplitude about it: a sample so strong is left from a cancelled jump
_ABOUT = 64  # samples
_ANOTHER_SIGNAL = 60.0  # nats


class Cancelled(NamedTuple):
    """What a fit explains of some samples."""

    linear: Samples  # the waveform through its channel
    products: Samples | None = None  # its IQ image and the harmonics of clipping

    @property
    def whole(self) -> Samples:
        """Both."""
        return self.linear if self.products is None else self.linear + self.products


def explained_by(
    fit: Fit, samples: Samples, tuning: float, noise: float, is_thorough: bool = False
) -> Cancelled:
    """The fit's match counts from the first sample. The receiver's 0 Hz is at `-tuning` in them."""
    waveform, match = fit
    sent, (first, after) = laid_on(fit, samples)
    span = max((after - first) // _GAIN_SPANS, _SHORTEST_SPAN)
    linear = sent
    reach, ends = _DELAYS[is_thorough], (first, after)
    # A waveform with no jumps of its own, or with a gain for each part, has only those at its ends.
    is_coded = waveform.has_steps and waveform.parts == 1
    jumps = [(first - _EDGE, after + _EDGE)] if is_coded else [(n - _EDGE, n + _EDGE) for n in ends]
    direct, has_echoes = samples, is_thorough
    for round_ in range(2 + 2 * is_thorough):
        if has_echoes:  # they would pass for changes of the gain, and would move the jumps
            echoes = _echoes(samples, linear, noise, ends, reach)
            direct, has_echoes = samples - echoes, bool(echoes.any()) or not round_
        _follow_gain(direct, linear, span, sent)
        taps = scipy.linalg.lapack.zposv(*_normal_equations(direct, sent, ends, reach))[1]
        if round_ < 1 + 2 * is_thorough:
            taps[-1] = 0
            left = direct - _filtered(sent, taps, ends)
            if is_coded and is_thorough and not round_:
                _mend_reversals(left, direct - left, sent)
                left = direct - _filtered(sent, taps, ends)
            for place in jumps:
                _move_jumps(left, sent, taps, place, match.carrier)
        linear = _filtered(sent, taps, ends)
    if not is_thorough:
        return Cancelled(linear)
    linear += samples - direct
    products = shift(_products(shift(samples - linear, tuning), shift(linear, tuning)), -tuning)
    return Cancelled(_equalised(samples - products, linear), products)


def leftover_signal(residual: Samples, taken: list[Cancelled], noise: float) -> Box | None:
    """The strongest part of the residual that noise and imperfect cancelling do not explain.

    Its bins are those of its strongest cells, since a box cannot grow round the ends of the band.
    """
    local = np.full((-(-len(residual) // ROW), BINS), noise, np.float32)
    rows = np.empty_like(local)
    for each in taken:
        fill_rows(rows, each.linear, 0)
        _add_leakage(rows, np.float32(_BESIDE), np.float32(_SPREAD), local)
        local += np.float32(_RINGING) * rows.mean(axis=1).max()
        if each.products is not None:
            fill_rows(rows, each.products, 0)
            _add_leakage(rows, np.float32(_OF_PRODUCTS), np.float32(_OF_PRODUCTS), local)
    fill_rows(rows, without_clicks(residual), 0)
    cells = rows / local
    hit = find_hit(cells, 0, np.inf, _ANOTHER_SIGNAL, np.inf)
    if not hit.evidence:
        return None
    return grow(cells, hit.box, True)[0]._replace(low=hit.box.low, high=hit.box.high)


@compiled
def without_clicks(residual: Samples) -> Samples:
    """With each sample that stands far out of those about it brought down to their level."""
    sizes, out = np.sqrt(power(residual)), residual.copy()
    for first in range(0, sizes.size, _ABOUT):
        level = sizes[max(first - _ABOUT, 0) : first + 2 * _ABOUT].mean()
        part, own = out[first : first + _ABOUT], sizes[first : first + _ABOUT]
        for n in range(part.size):
            part[n] *= np.float32(level / own[n] if own[n] > _CLICK * level else 1)
    return out


@compiled
def _add_leakage(rows: Floats, beside: np.float32, spread: np.float32, local: Floats) -> None:
    near = np.empty(BINS + 2, np.float32)
    for index in range(len(rows)):
        before, row, after = (
            rows[max(index - 1, 0)],
            rows[index],
            rows[min(index + 1, len(rows) - 1)],
        )
        total = np.float32(0)
        for n in range(row.size):
            near[n + 1] = max(before[n], row[n], after[n])
            total += near[n + 1]
        near[0], near[-1], out = near[-2], near[1], local[index]
        for n in range(row.size):
            out[n] += spread * total / BINS + beside * max(near[n], near[n + 1], near[n + 2])


@compiled
def _follow_gain(samples: Samples, model: Samples, span: int, out: Samples) -> None:
    """Scale `out` by the gain that fits the model to the samples, in overlapping triangles."""
    knots = samples.size // span + 2
    products, norms = np.zeros(knots, np.complex128), np.zeros(knots)
    for knot in range(knots - 1):
        whole = late = np.complex64(0)
        norm = late_norm = np.float32(0)
        part, known = samples[knot * span :][:span], model[knot * span :][:span]
        for n in range(part.size):
            weight, square = np.float32(n / span), known[n].real ** 2 + known[n].imag ** 2
            product = part[n] * known[n].conjugate()
            whole, late = whole + product, late + product * weight
            norm, late_norm = norm + square, late_norm + square * weight
        products[knot] += whole - late
        products[knot + 1] += late
        norms[knot] += norm - late_norm
        norms[knot + 1] += late_norm
    # A knot that the pulse hardly reaches follows its neighbours.
    pull = 0.1 * norms.max() + 1e-30
    gains = (products + pull * products.sum() / (norms.sum() + 1e-30)) / (norms + pull)
    for knot in range(knots - 1):
        part = out[knot * span :][:span]
        gain, slope = (
            np.complex64(gains[knot]),
            np.complex64((gains[knot + 1] - gains[knot]) / span),
        )
        for n in range(part.size):
            part[n] *= gain + slope * np.float32(n)


@compiled
def _mend_reversals(left: Samples, model: Samples, sent: Samples) -> None:
    """A small error in a slow sweep's phase adds or loses a whole pair of a binary code's flips."""
    errors, norms = running_sum((left * model.conj()).real), running_sum(power(model))
    for n in range(_REVERSED_FOR // 2, sent.size - _REVERSED_FOR // 2):
        first, after = n - _REVERSED_FOR // 2, n + _REVERSED_FOR // 2
        if errors[after] - errors[first] < _REVERSED * (norms[after] - norms[first]):
            sent[n] = -sent[n]


@compiled
def _move_jumps(
    left: Samples, sent: Samples, taps: Samples, place: tuple[int, int], carrier: float
) -> None:
    """Move each jump of the phase to where it leaves least: a fit places them only to a sample."""
    channel = taps[:-1].astype(np.complex64)
    turn, norm = (
        np.complex64(np.exp(2j * np.pi * carrier)),
        np.float32((np.abs(channel) ** 2).sum()),
    )
    reach = channel.size // 2
    first, after = max(place[0], reach), min(place[1], sent.size - reach)
    smallest = _A_JUMP * power(sent).max()
    for way in (1, -1, 1, -1):
        for step in range(after - first):
            n = first + step if way > 0 else after - 1 - step
            change = sent[n - way] * (turn if way > 0 else turn.conjugate()) - sent[n]
            size = change.real**2 + change.imag**2
            if size > smallest:
                seen = np.complex64(0)
                for lag in range(channel.size):
                    seen += left[n + lag - reach] * channel[lag].conjugate()
                change *= np.float32(
                    min(max((seen * change.conjugate()).real / (size * norm), 0), 1)
                )
                sent[n] += change
                for lag in range(channel.size):
                    left[n + lag - reach] -= change * channel[lag]


@compiled
def _stretched(sent: Samples, ends: tuple[int, int]) -> Samples:
    """How the waveform changes if it lasts a little longer."""
    change, (first, after) = np.zeros_like(sent), ends
    for n in range(max(first, 2), min(after, sent.size - 2)):
        change[n] = (sent[n + 2] - sent[n - 2]) * np.float32((n - first) / (after - first) - 0.5)
    return change


@compiled
def _inner(one: Samples, other: Samples, lag: int) -> complex:
    """The sum of `one` times the conjugate of `other` so many samples earlier."""
    a, b = one[max(lag, 0) :].view(np.float32), other[max(-lag, 0) :].view(np.float32)
    real = imag = np.float32(0)
    for n in range(min(a.size, b.size) // 2):
        real += a[2 * n] * b[2 * n] + a[2 * n + 1] * b[2 * n + 1]
        imag += a[2 * n + 1] * b[2 * n] - a[2 * n] * b[2 * n + 1]
    return complex(real, imag)


@compiled
def _normal_equations(
    samples: Samples, sent: Samples, ends: tuple[int, int], reach: int
) -> tuple[Samples, Samples]:
    """For the taps at each delay, and lastly the stretch."""
    taps, change = 2 * reach + 1, _stretched(sent, ends)
    normal, target = (
        np.zeros((taps + 1, taps + 1), np.complex128),
        np.zeros(taps + 1, np.complex128),
    )
    for lag in range(taps):
        match = _inner(sent, sent, lag)
        for column in range(taps - lag):
            normal[column + lag, column], normal[column, column + lag] = match, match.conjugate()
        normal[lag, taps] = _inner(change, sent, lag - reach)
        normal[taps, lag] = normal[lag, taps].conjugate()
        target[lag] = _inner(samples, sent, lag - reach)
    normal[taps, taps], target[taps] = _inner(change, change, 0), _inner(samples, change, 0)
    ridge = 1e-4 * normal[0, 0].real + 1e-30  # a narrow waveform's delays are nearly alike
    for n in range(taps + 1):
        normal[n, n] += ridge
    return normal, target  # type: ignore[return-value]


@compiled
def _filtered(sent: Samples, taps: Samples, ends: tuple[int, int]) -> Samples:
    out = _stretched(sent, ends) * np.complex64(taps[-1])
    for index in range(taps.size - 1):
        lag, tap = index - (taps.size - 1) // 2, np.complex64(taps[index])
        source, target = sent[max(-lag, 0) :], out[max(lag, 0) :]
        for n in range(min(source.size, target.size)):
            target[n] += tap * source[n]
    return out


def _equalised(samples: Samples, linear: Samples) -> Samples:
    """With a gain for each narrow band, for a filter's edge that is too sharp for the taps."""
    size = fast_size(len(samples), _BANDS)
    seen, model = (fft(each, size).reshape(_BANDS, -1) for each in (samples, linear))
    norms = (abs(model) ** 2).sum(axis=1)
    errors = ((seen - model) * model.conj()).sum(axis=1) / (norms + np.float32(1e-30))
    left = (abs(seen - model) ** 2).sum(axis=1)
    is_real = abs(errors) ** 2 * norms * (size // _BANDS) > _BEYOND_CHANCE * left
    is_real &= abs(errors) < _MOST_ERROR
    change = model * (errors * is_real / np.float32(size))[:, None]
    return linear + fft(change.ravel(), inverse=True)[: len(linear)]


def _echoes(
    samples: Samples, linear: Samples, noise: float, ends: tuple[int, int], reach: int
) -> Samples:
    """The copies that the samples hold at any delay beyond the taps' `reach`."""
    sounder, threshold = Sounder(samples, len(samples) // 2), _OVER_NOISE * noise
    paths = sounder.paths(linear, threshold, _MOST_PATHS)
    # Another signal has a likeness to some copies by chance, so each must take a share of the rest.
    excess = float(power(samples).sum()) - noise * len(samples)
    left = np.maximum(excess - paths.energies, 0) + threshold + _SPREAD * abs(excess)
    count = int((np.log(left) + _AN_ECHO * np.arange(len(left))).argmin())
    if count < len(paths.delays):
        paths = sounder.paths(linear, threshold, count)
    echoes = np.zeros_like(linear)
    for delay, gain in zip(paths.delays.tolist(), paths.gains, strict=True):
        if delay > reach:
            echoes[delay:] += gain * linear[:-delay]
        elif delay < -reach:
            echoes[:delay] += gain * linear[-delay:]
    # Distortion has such a likeness too, but only an echo goes on past the pulse's ends.
    seen, expected = (np.delete(each, slice(*ends)) for each in (samples, echoes))
    return echoes if power(seen - expected).sum() < power(seen).sum() else np.zeros_like(echoes)


@compiled
def _products(left: Samples, linear: Samples) -> Samples:
    """What powers of the signal's phase explain of what is left."""
    sizes = np.abs(linear)
    is_on = sizes > np.float32(0.15) * sizes.max()
    phase = linear * (is_on / (sizes + np.float32(1e-30))).astype(np.float32)
    square, harmonic, products = phase * phase, phase.copy(), np.zeros_like(left)
    for order in range(1, max(HARMONICS) + 1, 2):
        for sign in (1, -1):
            if sign * order in HARMONICS:
                basis = harmonic if sign > 0 else harmonic.conj()
                gain = np.complex64(_inner(left - products, basis, 0) / max(is_on.sum(), 1))
                products += gain * basis
        harmonic *= square
    return products
