"""Run each stage once ahead of time, so that no live pulse waits for numba to load or compile."""

import functools
import gc

import numpy as np

from ..buffer import SlidingBuffer
from ..detection.tagger import Ended, Tagger
from ..dsp import Samples, shift
from ..families.am import am
from ..families.barker import Barker
from ..families.binary import BinaryCode
from ..families.costas import Costas
from ..families.cw import Cw
from ..families.lfm import Lfm
from ..families.linear import Linear, random_symbols
from ..families.registry import registry
from ..imaging.image import ImageRecipe
from ..imaging.imager import Imager
from ..imaging.region import Region
from ..imaging.window import region_in_window
from ..pdw import Pdw, Stream
from ..simulation import channel
from ..simulation.pulses import paper_pulse
from ..symbols.audio import random_audio
from .channels import separate_bands
from .classifier import Classifier
from .comms import CommsClassifier
from .evidence import weigh
from .sharpening import baseband_of

_CROWD = 118_000  # the offset from which signals have to be separated
_KEYED_LENGTH = 8000  # samples, in which every keyed family shows


@functools.cache
def _samples() -> Samples:
    """A DC offset, a spur, pulses that lift the whole band, some barely heard, and a crowd."""
    samples = channel.noise(np.random.default_rng(0), 150_000) + np.complex64(1)
    samples += shift(np.ones_like(samples), 0.3)
    samples[20_000:22_000] += 100 * Lfm("LFM", 2000, 100).samples()
    samples[24_000:26_000] += 100 * Lfm("LFM", 2000, 100).samples()
    for start in range(40_000, 110_000, 9000):
        samples[start : start + 1000] += 0.27 * shift(Lfm("LFM", 1000, 100).samples(), -0.2)
    for start, pulse, center, amplitude in (
        (_CROWD, Cw("CW", 20), 0.1, 30),
        (_CROWD + 4000, Costas("Costas", 900, [1, 2, 0], 30), 0.1, 4),
        (_CROWD + 4400, Barker.of(7, 900), 0.1, 4),
        (_CROWD + 9000, Lfm("LFM", 1000, 50), 0.2, 10),
        (_CROWD + 9000, Lfm("LFM", 1000, -50), -0.2, 1),
        *((_CROWD + 14_000, Cw("CW", 9000), 0.1 + n / 100, 1) for n in range(2)),
    ):
        samples[start:][: int(pulse.length)] += amplitude * shift(pulse.samples(), center)
    return samples


@functools.cache
def _steady_marks() -> list[Ended]:
    """Of a code with edges too sharp for the rate, which starts late, and an AM station."""
    rng, count = np.random.default_rng(0), 36_000
    samples = channel.noise(rng, count) + shift(4 * am(random_audio(rng, count, 0.02), 0.9), 0.3)
    code = BinaryCode.draw_usual("BPSK", rng).synthesize(
        np.arange(count - 2000, dtype=float) / 500.3 % 1
    )
    samples[2000:] += 10 * code
    tagger = Tagger(1e6)
    return [mark for mark in tagger.feed(samples) + tagger.flush() if isinstance(mark, Ended)]


@functools.cache
def warm_up_detection() -> list[Ended]:
    """Ready the detector."""
    _steady_marks()
    tagger = Tagger(1e5)
    return [mark for mark in tagger.feed(_samples()) + tagger.flush() if isinstance(mark, Ended)]


@functools.cache
def warm_up_imaging(recipe: ImageRecipe) -> list[Region]:
    """Ready the imager."""
    history = SlidingBuffer(np.complex64)
    history.extend(len(_samples()))[:] = _samples()
    return [Imager(recipe).region(history, mark, mark.offset) for mark in warm_up_detection()]


def warm_up_classifier(classifier: Classifier) -> None:
    """Ready the networks, the waveform fit and the separation of signals."""
    region = region_in_window(_samples()[19_900:22_100], Stream(), classifier.card.image)
    assert region.image is not None
    classifier.runtime.refine(classifier.runtime.propose([region.image]))
    classifier.label([r for r in warm_up_imaging(classifier.card.image) if r.pdw.end > _CROWD])
    pieces = [mark.surroundings.portrait for mark in _steady_marks()]
    classifier.label([region._replace(portrait=each) for each in pieces if each])
    separate_bands(_samples()[:4000], 1.0)
    _warm_up_fit()
    if classifier.comms:
        warm_up_comms(classifier.comms)


@functools.cache
def _warm_up_fit() -> None:
    rng = np.random.default_rng(0)
    labels = registry().radar
    undecided = dict.fromkeys(labels, 1 / len(labels))
    for label, periods in (*((label, 1) for label in labels), ("NLFM", 3)):
        window = channel.in_noise(paper_pulse(label, rng).samples(periods), rng, 0.0, 50, 50)
        weigh(
            baseband_of(region_in_window(window, Stream(), ImageRecipe())), undecided, trusted=False
        )
    gc.collect()  # all that numba has loaded would else be looked over in the first second


def warm_up_comms(classifier: CommsClassifier) -> None:
    """Ready every keyed family, the equaliser and SCFNet."""
    rng = np.random.default_rng(0)
    for family in dict.fromkeys(registry().keyed.values()):
        family.prepare()
        waveform = family.draw(family.labels[0], rng, _KEYED_LENGTH)
        family.fit(channel.in_noise(waveform.samples(), rng, 20, 0, 0), 0.01)
    for count in (200, 600):  # through the equaliser, and as received
        burst = Linear.of("QPSK", random_symbols("QPSK", rng, count), 4, 0.3).samples()
        samples = channel.in_noise(burst, rng, 10, 0, 0)
        classifier.signals_in(Region(Pdw(Stream(), decimation=1), samples))
