"""Fit evenly spaced tones, each used once, in any order."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..compiling import compiled, compiled_unlocked
from ..dsp import Floats, Integers, Samples
from ..fourier import fast_size, plan
from . import templates
from .correlate import span_of
from .frame import Frame, Match
from .prior import Prior, carrier_cost, sweep_cost
from .templates import CARRIER, END, HOPS, RATE, SCORE, START

_WIDEST_FAINT = 0.42  # of the input rate
_EVERY_HOP_SHOWS = 400.0  # noise densities: with less, the measured band may have missed a hop
_SETTLED, _CAN_SETTLE = (
    0.9,
    200.0,
)  # a share explained, and an energy, that end the search
_MOST_POLISH = 1.25  # by which it multiplies a score
_LEAST_COST = 8.0  # nats for the spacing, the edges and the carrier
_MANY_HOPS = 6
_LEAST_IN_A_HOP = 8.0  # noise densities: with less, noise draws as good an order of many hops
_CLOSEST = 0.7  # cycles a hop between tones: nearer ones are one tone, or a sweep
_COMBS = 4  # kept for assigning to hops


class Orders(NamedTuple):
    """The orders of one number of hops."""

    usual: Integers  # a row for each
    usual_cost: float  # nats for one of those
    any_cost: float  # and for any other


class Hops(NamedTuple):
    """The best waveform of a search."""

    match: Match
    hops: list[int]
    spacing: float  # in cycles a pulse


def fit_hops(
    frame: Frame, choices: Iterable[Orders], usual_spacing: tuple[float, float]
) -> Hops | None:
    """Try each number of hops in turn. `usual_spacing` is in cycles an input sample."""
    prior = frame.prior
    span = 1.3 * frame.bandwidth + 16
    if frame.energy < _EVERY_HOP_SHOWS or prior.edge_slack > 0.05 * frame.length:
        span = max(span, _WIDEST_FAINT * prior.input_samples + prior.carrier_slack)
    samples = frame.zoomed(min(span, frame.size))
    best: Hops | None = None
    for orders in choices:
        count = orders.usual.shape[1]
        is_settled = best and best.match.energy > _SETTLED * frame.energy > _CAN_SETTLE
        if is_settled or (count > _MANY_HOPS and frame.energy < _LEAST_IN_A_HOP * count):
            break
        to_beat = best.match.evidence if best else -math.inf
        found = _fit_count(frame, samples, orders, usual_spacing, to_beat)
        if found and found.match.evidence > to_beat:
            best = found
    return best


def _fit_count(
    frame: Frame,
    samples: Samples,
    orders: Orders,
    usual_spacing: tuple[float, float],
    to_beat: float,
) -> Hops | None:
    count, usual_cost = orders.usual.shape[1], orders.usual_cost
    prior = frame.prior
    nudge = 0.6 * prior.edge_slack
    edges = [(0.0, 0.0)]
    if frame.is_periodic:
        edges = [(late, late) for late in np.arange(4) * frame.length / count / 4]
    elif prior.edge_slack * count > 0.15 * frame.length and len(orders.usual):
        edges = [(-nudge, -nudge), (-nudge, nudge), (nudge, -nudge), (nudge, nudge)]
    spans = np.array([(prior.start + early, prior.end + late) for early, late in edges])
    size = fast_size(
        2 * (frame.length + 2 * nudge * (not frame.is_periodic)) * len(samples) / count + 2
    )
    transform = plan((len(spans) * count, size))
    _hop_samples(samples, spans, transform.input_array)
    transform.execute()

    # Each hop has an amplitude and a phase of its own to pay for.
    hop_cost = (count - 1) * math.log1p(max(frame.energy * prior.trust, 15) / count)
    order, trial, is_usual = _search(
        transform.output_array,
        spans,
        len(samples) / size,
        orders,
        1 if frame.energy > _EVERY_HOP_SHOWS else 4,
        0.75 * (to_beat + usual_cost + hop_cost),
        prior,
    )
    if (
        not len(order)
        or _MOST_POLISH * trial[SCORE] < to_beat + usual_cost + hop_cost + _LEAST_COST
    ):
        return None
    _polish(samples, order, trial, prior)
    peak = templates.peak_of(trial)
    length, sharpness = peak.end - peak.start, frame.sharpness(peak.energy)
    spacing = float(trial[RATE]) * length
    if not math.isfinite(peak.score) or spacing < _CLOSEST * count:
        return None
    cost = usual_cost if is_usual else orders.any_cost
    cost += (count - 1) * math.log1p(sharpness**2 / count) - math.log(count)
    cost += sweep_cost(prior, spacing, length, usual_spacing) + math.log(sharpness / 3.5)
    cost += frame.edges_cost(6 / (count * sharpness**2))
    return Hops(frame.match(peak, cost), order.tolist(), spacing)


@compiled
def _hop_samples(samples: Samples, spans: Floats, out: Samples) -> None:
    count = len(out) // len(spans)
    out[:] = 0
    for row in range(len(out)):
        start, end = spans[row // count]
        length = (end - start) / count
        first, after = span_of(
            samples.size, start + row % count * length, start + (row % count + 1) * length
        )
        gain = np.float32(1 / math.sqrt(max(after - first, 1)))
        for n in range(min(after - first, out.shape[1])):
            out[row, n] = samples[first + n] * gain


@compiled_unlocked
def _search(
    spectra: Samples,
    spans: Floats,
    bin_width: float,
    orders: Orders,
    anchors: int,
    threshold: float,
    prior: Prior,
) -> tuple[Integers, Floats, bool]:
    """The best order, its candidate and whether it is usual. No order under `threshold`."""
    usual, unusual_cost = orders.usual, orders.any_cost - orders.usual_cost
    count, size = usual.shape[1], spectra.shape[1]
    best, is_usual = -np.inf, False
    best_order: Integers = np.zeros(0, np.int64)
    trial = templates.candidate(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    powers, by_tone = np.empty((count, size), np.float32), np.empty((count, count))
    for index, (start, end) in enumerate(spans):
        bound = 0.0
        for hop in range(count):
            spectrum = spectra[index * count + hop]
            for n in range(size):
                powers[hop, n] = prior.trust * abs(spectrum[n - size // 2].real) ** 2
                powers[hop, n] += prior.trust * spectrum[n - size // 2].imag ** 2
            bound += powers[hop].max()
        if bound < max(threshold, best):
            continue
        narrowest = 0.85 * count / (end - start) / bin_width
        for value, center, spacing in _combs(powers, bin_width, narrowest, anchors, prior):
            if value <= max(best, 0.0):
                continue
            for tone in range(count):
                by_tone[:, tone] = powers[:, int(center + (tone - (count - 1) / 2) * spacing + 0.5)]
            carrier = (center - size // 2) * bin_width
            order = _assigned(by_tone)
            value, usual_order = _total(by_tone, order) - unusual_cost, False
            for other in usual:
                if _total(by_tone, other) > value:
                    order, value, usual_order = other, _total(by_tone, other), True
            value -= carrier_cost(prior, max(0.0, abs(carrier) - bin_width / 2))
            if value > best:
                best, best_order, is_usual = value, order.copy(), usual_order
                trial[SCORE], trial[START], trial[END] = value, start, end
                trial[CARRIER], trial[RATE] = carrier, spacing * bin_width
    return best_order, trial, is_usual


@compiled
def _combs(
    powers: Floats, bin_width: float, narrowest: float, anchors: int, prior: Prior
) -> Floats:
    """Rows of value, centre and spacing in bins, for the combs whose teeth hold the most."""
    count, size = powers.shape
    strongest = powers[0].copy()
    for hop in range(1, count):
        for n in range(size):
            strongest[n] = powers[hop, n] if powers[hop, n] > strongest[n] else strongest[n]
    combs, left, middle = np.zeros((_COMBS, 3)), strongest.copy(), (count - 1) / 2
    known_center = prior.carrier_slack < bin_width * 1.5
    for anchor in range(2 if known_center else anchors):
        peak = left.argmax()
        left[max(0, peak - 2) : peak + 3] = 0
        for tooth in range(1 if known_center else count):
            spacing = narrowest
            while spacing * middle < size / 2:
                center = peak + (middle - tooth) * spacing
                if known_center:
                    center = size // 2 + (anchor - 0.5) * prior.carrier_slack / bin_width
                lowest = center - middle * spacing + 0.5
                if lowest < 0 or lowest + 2 * middle * spacing >= size:
                    break
                value = -carrier_cost(prior, (center - size // 2) * bin_width)
                for tone in range(count):
                    value += strongest[np.uint32(lowest + tone * spacing)]
                if value > combs[-1, 0]:
                    _keep(combs, value, center, spacing)
                spacing += 0.8 / (middle if known_center else max(tooth, count - 1 - tooth))
    return combs


@compiled
def _keep(ranked: Floats, value: float, center: float, spacing: float) -> None:
    place = len(ranked) - 1
    while place and value > ranked[place - 1, 0]:
        ranked[place] = ranked[place - 1]
        place -= 1
    ranked[place] = value, center, spacing


@compiled
def _total(by_tone: Floats, order: Integers) -> float:
    total = 0.0
    for hop in range(len(order)):
        total += by_tone[hop, order[hop]]
    return total


@compiled
def _assigned(by_tone: Floats) -> Integers:
    """A tone for each hop: the strongest pairs first, then swaps while they help."""
    count, left = len(by_tone), by_tone.copy()
    order = np.empty(count, np.int64)
    for _ in range(count):
        hop, tone = divmod(left.argmax(), count)
        order[hop] = tone
        left[hop, :] = -1
        left[:, tone] = -1
    for _ in range(2):
        for a in range(count):
            for b in range(a):
                if (
                    by_tone[a, order[b]] + by_tone[b, order[a]]
                    > by_tone[a, order[a]] + by_tone[b, order[b]]
                ):
                    order[a], order[b] = order[b], order[a]
    return order


@compiled_unlocked
def _polish(samples: Samples, order: Integers, best: Floats, prior: Prior) -> None:
    hop = (best[END] - best[START]) / len(order)
    moves = np.zeros((4, 8))
    moves[0, CARRIER], moves[1, RATE] = 0.15 / hop, 0.4 / (hop * len(order))
    moves[2, START] = moves[3, END] = 0.15 * hop
    if prior.length_slack < 1:
        moves[2, END] = 0.15 * hop
    table = np.zeros((len(order), 4))
    table[:, 0] = order
    templates.climb(HOPS, samples, table, best, moves, 4, prior)
