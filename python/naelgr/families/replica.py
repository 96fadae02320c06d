"""Rebuild a fitted waveform on the samples that it was found in, closely enough to subtract it."""

from dataclasses import replace

import numpy as np
import scipy.optimize

from ..compiling import compiled
from ..dsp import Floats, Samples, power, shift
from ..measurement.edges import max_subarray
from .waveform import Fit, Waveform

_FIRST_STEP = 0.1  # cycles a pulse, for the carrier and each adjustable attribute
_MARGIN = 0.03  # of the pulse, by which a fit's edges may fall short
_SUBSAMPLES = 3  # that a jump is spread over at first, so that the search feels a slope
_SHRINKING = (0.5, 0.15, 0.15)  # the sharp searches that follow, as shares of the first step


def laid_on(
    fit: Fit, samples: Samples, step: float = 1, subsamples: int = 1
) -> tuple[Samples, tuple[int, int]]:
    """The waveform as fitted, at the times of `samples`, and the span of them that it fills.

    They are `step` input samples apart. A waveform of several parts takes their gain for each.
    """
    waveform, match = fit
    start, length = (match.start - 0.5) / step + 0.5, match.length / step
    first = min(max(round(start), 0), len(samples))
    after = max(min(round(start + length), len(samples)), first)
    times = (np.arange(first * subsamples, after * subsamples) + 0.5) / subsamples
    fine = waveform.synthesize((times - start) / length)
    sent = np.zeros_like(samples)
    for offset in range(subsamples):
        sent[first:after] += fine[offset::subsamples]
    sent[first:after] = shift(sent[first:after], match.carrier * step) / np.float32(subsamples)
    if waveform.parts > 1:
        _follow_parts(samples[first:after], sent[first:after], waveform.parts)
    return sent, (first, after)


@compiled
def _follow_parts(samples: Samples, sent: Samples, count: int) -> None:
    for part in range(count):
        first, after = part * sent.size // count, (part + 1) * sent.size // count
        sent[first:after] *= (samples[first:after] * sent[first:after].conj()).mean()


def replica(fit: Fit, samples: Samples) -> Samples:
    """The part of `samples` that the fit explains. Its match counts from their first."""
    waveform, match = fit
    margin = _MARGIN * match.length + 2
    first = max(0, round(match.start - margin))
    part = samples[first : round(match.start + match.length + margin)]
    part = shift(part, -match.carrier)
    times = np.arange(len(part), dtype=float) + first + 0.5 - match.start
    adjustable = [getattr(waveform, name) for name in waveform.adjustable]

    def explained(moves: Floats, subsamples: int = 1) -> Samples:
        """Moves are of the carrier, the attributes and, if it has steps, the two edges."""
        values = zip(waveform.adjustable, adjustable + moves[1 : 1 + len(adjustable)], strict=True)
        early, late = moves[-2:] if waveform.has_steps else (0, 0)
        moved = replace(waveform, length=match.length + late - early, **dict(values))
        return _scaled_to(part, moved, times - early, moves[0], subsamples)

    # An edge's step is half a sample, or a twentieth of the finest detail.
    edge = max(0.5, 0.05 / waveform.bandwidth)
    steps = np.array([_FIRST_STEP] * (1 + len(adjustable)) + [edge] * 2 * waveform.has_steps)
    moves = np.zeros(len(steps))
    rounds = [(1.0, _SUBSAMPLES), *((share, 1) for share in _SHRINKING)]
    for share, subsamples in rounds if waveform.has_steps else [(1.0, 1)]:
        moves = scipy.optimize.minimize(
            lambda moves, count: -np.log(power(explained(moves, count)).sum() + 1e-30),
            moves,
            (subsamples,),
            "Nelder-Mead",
            options={
                "initial_simplex": moves + np.vstack([0 * steps, share * np.diag(steps)]),
                "xatol": np.inf,
                "fatol": 1e-4,
            },
        ).x
    whole = np.zeros_like(samples)
    whole[first : first + len(part)] = shift(explained(moves), match.carrier)
    return whole


def _scaled_to(
    samples: Samples, waveform: Waveform, times: Floats, cycles: float, subsamples: int
) -> Samples:
    """The waveform with each part's best gain, between the edges that leave the least."""
    u = times / waveform.length
    spread = ((np.arange(subsamples) + 0.5) / subsamples - 0.5) / waveform.length
    model = np.sum([waveform.synthesize(u + late) for late in spread], axis=0)
    model = shift(model, cycles / waveform.length)
    parts = (u * waveform.parts).astype(np.intp).clip(0, waveform.parts - 1)
    products, powers = samples * model.conj(), power(model)

    def gains(first: int, after: int) -> Samples:
        real, imag, norm = (
            np.bincount(parts[first:after], values[first:after], waveform.parts)
            for values in (products.real, products.imag, powers)
        )
        return ((real + 1j * imag) / (norm + 1e-30)).astype(np.complex64)[parts]

    rough = gains(*np.searchsorted(u, (0, 1)))
    first, after = max_subarray(2 * (products * rough.conj()).real - power(rough) * powers, 0.0)
    model *= gains(first, after)
    model[:first] = model[after:] = 0
    return model
