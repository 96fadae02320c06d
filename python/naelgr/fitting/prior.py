"""What is believed of a burst before a waveform is fitted to it.

Throughout the fit, time is a share of the analysed window and frequency is in cycles a window.
"""

import math
from typing import NamedTuple

from ..compiling import compiled

USUAL_SHARE = 0.75  # of the prior, given to the NAEL paper's parameter ranges

_BEYOND_THE_DATA = 0.008  # an edge pays a nat for each such step


class Prior(NamedTuple):
    """Each belief is flat within its slack, and falls exponentially outside it."""

    start: float
    end: float
    edge_slack: float
    length_slack: float
    carrier_slack: float  # about zero frequency
    earliest: float  # the span in which the pulse must lie
    latest: float
    trust: float  # scales the likelihood, since no template matches a strong pulse perfectly
    input_samples: float  # in the window, at the receiver's rate


@compiled
def beyond(distance: float, slack: float, scale: float) -> float:
    """Nats against a value this far from where it was expected."""
    return max(0.0, abs(distance) - slack) / scale


@compiled
def edge_cost(prior: Prior, start: float, end: float) -> float:
    """Nats against a pulse having these edges."""
    slack = prior.edge_slack
    cost = beyond(start - prior.start, slack, 0.5 * slack)
    cost += beyond(end - prior.end, slack, 0.5 * slack)
    cost += beyond(end - start - prior.end + prior.start, prior.length_slack, prior.length_slack)
    return cost + (max(0, prior.earliest - start) + max(0, end - prior.latest)) / _BEYOND_THE_DATA


@compiled
def carrier_cost(prior: Prior, carrier: float) -> float:
    """Nats against a pulse having this carrier."""
    return beyond(carrier, prior.carrier_slack, 0.2 * prior.carrier_slack + 0.15)


@compiled
def sweep_cost(
    prior: Prior, time_bandwidth: float, length: float, usual: tuple[float, float]
) -> float:
    """Minus the log density of a time-bandwidth product. `usual` is in cycles an input sample."""
    samples = length * prior.input_samples
    low, high = 0.95 * usual[0] * samples, 1.05 * usual[1] * samples
    density = (1 - USUAL_SHARE) / (8 * max(time_bandwidth, 8))
    if low <= time_bandwidth <= high:
        density += USUAL_SHARE / (high - low)
    return -math.log(density)


def choice_cost(value: int, usual: tuple[int, ...], every: tuple[int, ...]) -> float:
    """Minus the log probability of a code length or another whole number."""
    return -math.log((1 - USUAL_SHARE) / len(every) + USUAL_SHARE * (value in usual) / len(usual))


def search_cost(extent: float, resolution: float) -> float:
    """Occam's factor: nats for having picked one of the values that the data can tell apart."""
    return math.log1p(extent / resolution)
