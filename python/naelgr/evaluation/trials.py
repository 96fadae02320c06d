"""The windows of each protocol, with their right answers."""

import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..chance import log_uniform
from ..dsp import Samples, decibels, shift, unit_power
from ..families.linear import Linear
from ..families.registry import PAPER_LABELS, registry
from ..families.waveform import Waveform
from ..imaging.window import region_in_window
from ..pdw import UNKNOWN, Label, Stream
from ..recognition.classifier import Classifier
from ..simulation import channel
from ..simulation.foreign import FOREIGN_KINDS, foreign_burst
from ..simulation.protocols import cued_window
from ..simulation.pulses import any_comms_burst, any_pulse, paper_pulse

_EVALUATION_STREAM = 2  # leads every seed here; training's seeds lead with 1
_REPEATED = ("LFM", "Frank", "P4")
_CYCLIC_TWINS = {"Frank": "P1", "P4": "P3"}


class Trial(NamedTuple):
    """A window at a sample rate of 1. `offset` is given to the recogniser unless it is None."""

    window: Samples
    answers: tuple[str, ...]
    offset: float | None = None
    pulse: Waveform | None = None
    period: float | None = None  # that the answer must give, to 1%
    symbol_rate: float | None = None

    def answer(self, classifier: Classifier) -> Label:
        """What the classifier calls it."""
        region = region_in_window(self.window, Stream(), classifier.card.image, self.offset)
        label = classifier.signals_in(region)[0].label
        assert label is not None
        return label

    def accepts(self, answer: Label) -> bool:
        """Whether the answer is right."""
        period = answer.parameters.get("period", 0)
        in_time = self.period is None or abs(period / self.period - 1) <= 0.01
        return answer.modulation in self.answers and in_time


Protocol = Callable[[int, Generator], Trial]


def generator(name: str, seed: int) -> Generator:
    """A random sequence for evaluation, different for each name."""
    return np.random.default_rng([_EVALUATION_STREAM, seed, zlib.crc32(name.encode())])


def trials(name: str, protocol: Protocol, count: int, seed: int) -> Iterator[Trial]:
    """The protocol's trials."""
    rng = generator(name, seed)
    return (protocol(index, rng) for index in range(count))


def _in_turn(labels: tuple[str, ...], index: int) -> str:
    return labels[index % len(labels)]


def _anywhere(bandwidth: float, rng: Generator) -> float:
    return rng.uniform(-1, 1) * max(0.0, 0.45 - bandwidth / 2)


def _received(burst: Samples, rng: Generator, snr_db: float, center: float) -> Samples:
    before, after = (rng.uniform(0, 0.1, 2) * len(burst)).astype(int)
    return channel.in_noise(shift(burst, center), rng, snr_db, before, after)


def cued(
    snr_db: float, index: int, rng: Generator, labels: tuple[str, ...] = PAPER_LABELS
) -> Trial:
    """The paper's setting: one of its pulses, with the centre given."""
    pulse = paper_pulse(_in_turn(labels, index), rng)
    return Trial(cued_window(pulse, rng, snr_db), (pulse.label,), 0.0, pulse)


def stretched(factor: float, index: int, rng: Generator) -> Trial:
    """A paper pulse sampled `factor` times as fast, at 5 dB, anywhere in the band."""
    pulse = paper_pulse(_in_turn(PAPER_LABELS, index), rng).stretched(factor)
    window = cued_window(pulse, rng, 5.0, _anywhere(pulse.bandwidth, rng))
    return Trial(window, (pulse.label,), None, pulse)


def repeated(index: int, rng: Generator) -> Trial:
    """2.5 to 20 gapless periods from any start, at 0 dB."""
    pulse = paper_pulse(_in_turn(_REPEATED, index), rng)
    burst = channel.paper_channel(pulse.samples(rng.uniform(2.5, 20), rng.random()), rng)
    answers = pulse.label, _CYCLIC_TWINS.get(pulse.label, pulse.label)
    return Trial(
        _received(burst, rng, 0.0, rng.uniform(-0.2, 0.2)), answers, None, pulse, pulse.length
    )


def foreign(kind: str, index: int, rng: Generator) -> Trial:
    """A burst that is not radar, at 5 dB."""
    length = round(log_uniform(rng, 1000, 16_000))
    bandwidth = log_uniform(rng, max(0.01, 64 / length), 0.6)
    burst = channel.paper_channel(foreign_burst(kind, rng, length, bandwidth), rng)
    return Trial(_received(burst, rng, 5.0, _anywhere(bandwidth, rng)), (UNKNOWN,))


def whole_range(index: int, rng: Generator) -> Trial:
    """Any class, size and convention, impaired, from 25 dB of energy over the noise upward."""
    pulse = any_pulse(_in_turn(tuple(registry().radar), index), rng, longest=30_000)
    center = _anywhere(pulse.bandwidth, rng)
    burst = shift(channel.any_channel(pulse.samples(), rng, pulse.bandwidth), center)
    least = decibels(max(10**2.5, 2 * pulse.time_bandwidth) / pulse.length)
    snr_db = max(least, -20) + rng.uniform(0, 30)
    window = _received(unit_power(channel.front_end(burst, rng)), rng, snr_db, 0.0)
    return Trial(window, (pulse.label,), None, pulse)


def comms(es_n0_db: float, index: int, rng: Generator) -> Trial:
    """1,024 root-raised-cosine symbols at an unknown rate, timing, phase and carrier."""
    sent = Linear.draw_usual(_in_turn(Linear.labels, index), rng)
    rate = sent.parameters["symbol_rate"]
    burst = shift(sent.samples(), rng.uniform(-0.05, 0.05) * rate, rng.uniform(0, 2 * np.pi))
    window = channel.in_noise(burst, rng, es_n0_db + decibels(rate), 0, 0)
    return Trial(window, (sent.label,), symbol_rate=rate)


def varied_comms(index: int, rng: Generator) -> Trial:
    """128 symbols up, either pulse, 2 to 200 samples a symbol and a drifting carrier, at 25 dB."""
    label = _in_turn(Linear.labels, index)
    burst, samples_a_symbol = any_comms_burst(label, rng)
    center = _anywhere(2 / samples_a_symbol, rng)
    window = _received(burst, rng, 25 - decibels(samples_a_symbol), center)
    return Trial(window, (label,), symbol_rate=1 / samples_a_symbol)


def empty(index: int, rng: Generator) -> Trial:
    """Noise alone."""
    window = channel.noise(rng, round(log_uniform(rng, 256, 8000)))
    return Trial(window, (UNKNOWN,), 0.0 if index % 2 else None)


BEYOND_THE_PAPER: dict[str, Protocol] = {
    **{f"Stretched {factor:g}×, 5 dB": partial(stretched, factor) for factor in (0.5, 4, 32)},
    "Gapless repeats, 0 dB: label and period": repeated,
    **{
        f"CW, NLFM and TriLFM, {snr_db} dB": partial(cued, snr_db, labels=("CW", "NLFM", "TriLFM"))
        for snr_db in (0, -10)
    },
    "Whole operating range, impaired": whole_range,
    **{f"{kind} bursts answered unknown, 5 dB": partial(foreign, kind) for kind in FOREIGN_KINDS},
}
