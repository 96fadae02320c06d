"""The threshold that holds false alarms to a constant rate, whatever the level of the noise."""

import math

# White noise passes a threshold of t nats about TRIALS * exp(-SLOPE * t) times a sample.
# `naelgr calibrate` fits both again, to counts at thresholds low enough to give some.
TRIALS, SLOPE = 0.085, 0.85
LOWEST_THRESHOLD = 16.0  # nats; below it, false alarms would crowd out the real bursts

_MARGIN = 2.0  # on the rate, since the law is used some ten nats beyond where it can be counted


def false_alarms_a_sample(threshold: float) -> float:
    """How often white noise passes `threshold` nats."""
    return TRIALS * math.exp(-SLOPE * threshold)


def threshold_for(allowed_a_sample: float) -> float:
    """The nats of evidence that a burst needs, for white noise to pass no more often than this."""
    return max(math.log(_MARGIN * TRIALS / allowed_a_sample) / SLOPE, LOWEST_THRESHOLD)
