"""Run each stage once ahead of time, so that no live pulse waits for numba to load or compile."""

import functools

import numpy as np

from .detection.tagger import Ended, Tagger
from .dsp import Samples, shift
from .imaging.image import ImageRecipe
from .imaging.window import burst_in_window
from .recognition.classifier import Classifier
from .waveforms import channel
from .waveforms.pulses import swept


@functools.cache
def _samples() -> Samples:
    """A DC offset, a spur, and a strong pulse: enough to reach every compiled function."""
    samples = channel.noise(np.random.default_rng(0), 40_000) + np.complex64(1)
    samples += shift(np.ones_like(samples), 0.3)
    samples[20_000:22_000] += 10 * swept("LFM", 2000, 100).samples()
    return samples


@functools.cache
def warm_up_detection() -> None:
    """Ready the detector."""
    tagger = Tagger(1e5)
    marks = tagger.feed(_samples()) + tagger.flush()
    assert any(isinstance(mark, Ended) for mark in marks)


@functools.cache
def warm_up_imaging(recipe: ImageRecipe) -> None:
    """Ready the imager."""
    burst_in_window(_samples()[19_900:22_100], 1.0, recipe)


def warm_up_classifier(classifier: Classifier) -> None:
    """Ready the networks."""
    classifier.label([burst_in_window(_samples()[19_900:22_100], 1.0, classifier.card.image)])
