"""A scene: samples, and the truth about what was sent in them."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.signal import firwin, resample_poly

from ...dsp import Samples, phasor, shift
from .. import channel

RATE = 10e6
NOISE_DB = -60.0  # dBFS: leaves the strongest pulses under full scale
LEAD_IN = 200_000  # samples of noise before the first burst, as in the stream protocol
STRAY = -1

_TAIL = 20_000
_OVERSAMPLING = 8
_FILTER_REACH = 16  # samples
_LOW_PASS = firwin(
    2 * _FILTER_REACH * _OVERSAMPLING + 1, 0.44, window=("kaiser", 8), fs=_OVERSAMPLING
)


class Signal(NamedTuple):
    """One transmission. Times are in samples, with sample n at n; bands in cycles a sample."""

    label: str
    start: float
    end: float
    center: float
    bandwidth: float
    snr_db: float
    parameters: Mapping[str, float] = {}  # that a record must give, in its names and units
    emitter: int = STRAY
    continuous: bool = False  # it is reported in pieces
    twin: str | None = None  # another label for the same samples


class Train(NamedTuple):
    """What an emitter's summary must say, in its names and units."""

    modulation: str
    pri_kind: str | None
    pri: float | None
    scan_period: float | None = None


class Scene(NamedTuple):
    """`is_window` marks one burst already cut out, for `recognize`."""

    samples: Samples
    signals: Sequence[Signal] = ()
    trains: Sequence[Train] = ()
    is_window: bool = False


class Emission(NamedTuple):
    """A signal before it is placed: centred on 0 Hz, with unit power while it is on."""

    label: str
    samples: Samples
    bandwidth: float
    parameters: Mapping[str, float] = {}
    twin: str | None = None


def plain(
    start: float, length: float, center: float, snr_db: float, emitter: int = STRAY
) -> Signal:
    """An unmodulated pulse, whose band is its main lobe."""
    return Signal("CW", start, start + length, center, 2 / length, snr_db, emitter=emitter)


def anywhere(bandwidth: float, rng: Generator) -> float:
    """A centre that keeps the band within ±0.4 of the rate."""
    return rng.uniform(-1, 1) * max(0.0, 0.4 - bandwidth / 2)


class SceneBuilder:
    """Gathers signals, and adds them to white noise."""

    def __init__(self, rng: Generator) -> None:
        self._rng = rng
        self._signals: list[Signal] = []
        self._parts: list[tuple[int, Samples]] = []
        self.end = float(LEAD_IN)  # of the last signal so far

    def add(
        self, waveform: Emission, start: float, center: float, snr_db: float, stays_on: bool = False
    ) -> Signal:
        """Place a waveform, at a random phase, from the sample nearest to `start`."""
        first = round(start)
        signal = Signal(
            waveform.label,
            first - 0.5,
            first - 0.5 + len(waveform.samples),
            center,
            waveform.bandwidth,
            snr_db,
            waveform.parameters,
            continuous=stays_on,
            twin=waveform.twin,
        )
        self._keep(signal, first, shift(waveform.samples, center, self._rng.uniform(0, 2 * np.pi)))
        return signal

    def add_pulse(self, signal: Signal, edge: float = 0.0, sweep: float = 0.0) -> None:
        """Place a plain or linearly swept pulse between samples, through the low-pass filter.

        Its edges are straight, take `edge` samples, and pass half amplitude at its start and end.
        """
        length, margin = signal.end - signal.start, _FILTER_REACH + edge
        first, after = math.floor(signal.start - margin), math.ceil(signal.end + margin)
        time = first - signal.start + np.arange((after - first) * _OVERSAMPLING) / _OVERSAMPLING
        inside = np.minimum(time, length - time)
        envelope = np.clip(inside / max(edge, 1 / _OVERSAMPLING) + 0.5, 0, 1)
        turns = signal.center * time + sweep / length * (time - length / 2) ** 2 / 2
        fine = envelope * phasor(2 * np.pi * (turns + self._rng.random()))
        self._keep(signal, first, resample_poly(fine, 1, _OVERSAMPLING, window=_LOW_PASS))

    def scene(self, length: int | None = None, trains: Sequence[Train] = ()) -> Scene:
        """Everything so far, in noise. By default a little noise follows the last signal."""
        samples = receiver_noise(self._rng, length or round(self.end) + _TAIL)
        for first, part in self._parts:
            samples[first : first + len(part)] += part
        return Scene(samples, self._signals, trains)

    def _keep(self, signal: Signal, first: int, samples: Samples) -> None:
        gain = np.float32(10 ** ((NOISE_DB + signal.snr_db) / 20))
        self._parts.append((first, gain * samples.astype(np.complex64, copy=False)))
        self._signals.append(signal)
        self.end = max(self.end, signal.end)


def receiver_noise(rng: Generator, length: int) -> Samples:
    """The noise of every scene."""
    return channel.noise(rng, length, 10 ** (NOISE_DB / 10))


def window(waveform: Emission, rng: Generator, center: float, snr_db: float) -> Scene:
    """One burst, with noise alone for up to a tenth of its length on each side."""
    length, builder = len(waveform.samples), SceneBuilder(rng)
    before, after = (int(share * length) for share in rng.uniform(0, 0.1, 2))
    builder.add(waveform, before, center, snr_db)
    return builder.scene(before + length + after)._replace(is_window=True)
