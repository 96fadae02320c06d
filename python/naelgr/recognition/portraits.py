"""Name a signal that stays on, from its portrait. That is done once, and not for each piece."""

import hashlib
import math
from collections.abc import Callable, Hashable

import numpy as np
import scipy.ndimage
from msgspec.structs import replace

from ..continuous.gating import strongest_gate
from ..continuous.steady import Kind, Portrait
from ..dsp import Samples, power, shift
from ..families.cw import CW
from ..families.lfm import Lfm
from ..families.registry import registry
from ..fitting.frame import Baseband, Frame
from ..fitting.period import fit_tone_modulation
from ..fourier import fft
from ..measurement.band import measure_band
from ..measurement.edges import max_subarray
from ..measurement.locate import Place
from ..pdw import UNKNOWN, Label
from .evidence import weigh_period
from .naming import Namer
from .rare import or_rare

_KEPT = 64  # labels
_AROUND = 0.3  # of a pulse's length, of noise on each side
_WHOLE = 0.65  # of a period, that a waveform with a pause between its repeats fills
_ALIKE = 0.3  # of one pass's energy, in the other of a triangular sweep
_FADED = 0.4  # of its power, at the ends of a pass
_SAME_SLOPE = 0.05
_NO_FAMILY = 0.9  # how sure it is that what no waveform explains is none of them


class PortraitLabels:
    """Remembers the label of each recent portrait."""

    def __init__(self) -> None:
        self._labels: dict[Hashable, Label | None] = {}

    def of(
        self, portrait: Portrait, name: Callable[[], Label | None], also: Hashable = None
    ) -> Label | None:
        """`name` is called for a new one. `also` is whatever else the label depends on."""
        key = hashlib.sha1(portrait.samples.tobytes()).digest(), portrait[1:], also
        if key not in self._labels:
            if len(self._labels) >= _KEPT:
                del self._labels[next(iter(self._labels))]
            self._labels[key] = name()
        return self._labels[key]


def radar_label(portrait: Portrait, namer: Namer) -> Label:
    """With parameters that count in input samples."""
    samples, noise, step, kind = portrait
    if kind == Kind.EXCERPT:
        named = namer.at(samples, Place(0, len(samples), np.array([noise])), cut_short=True)
        is_named = named.is_explained or (
            named.pdw.label and "period" in named.pdw.label.parameters
        )
        label = named.pdw.label if is_named and named.pdw.modulation != CW else None
    elif kind == Kind.PASSES:
        label = _passes(samples, noise, namer)
    else:
        label = _period(samples, noise) if kind == Kind.PERIOD else None
        label = label or _pulse(samples, noise, namer, is_a_train=kind == Kind.PULSE)
    label = label or Label(UNKNOWN, _NO_FAMILY, {}, False)
    parameters = label.parameters | (
        {} if kind == Kind.EXCERPT else {"period": float(len(samples))}
    )
    return replace(label, parameters=registry().scaled(parameters, 1 / step))


def _period(samples: Samples, noise: float) -> Label | None:
    count = len(samples)
    band = measure_band(fft(samples), count, np.array([noise]))
    twice = shift(np.tile(samples, 2), -band.center)
    baseband = Baseband(
        twice, noise, count / 2, 3 * count / 2, band.width, band.energy, 1.0, periodic=True
    )
    verdict = or_rare(baseband, weigh_period(baseband))
    if verdict.fit is None:
        deviation = {"deviation": fit_tone_modulation(Frame(baseband))[1]}
        return Label("FM", verdict.confidence, deviation, False) if verdict.confidence else None
    parameters = verdict.fit.waveform.parameters
    return Label(verdict.label, verdict.confidence, parameters, False, 1.0, verdict.runners_up)


def _centred_on_pulse(samples: Samples, noise: float) -> tuple[Samples, int]:
    """The period turned so that its strongest pulse is in the middle, and that pulse's length."""
    first, length, *_ = strongest_gate(samples, noise)
    return np.roll(samples, (len(samples) - length) // 2 - first), length


def _pulse(samples: Samples, noise: float, namer: Namer, is_a_train: bool) -> Label | None:
    count, (turned, length) = len(samples), _centred_on_pulse(samples, noise)
    reach = min(math.ceil((0.5 + _AROUND) * length) + 32, count // 2)
    named = namer.strongest(turned[count // 2 - reach : count // 2 + reach], noise)
    label = named.pdw.label
    if not (label and named.is_sure):
        label = Label(UNKNOWN, _NO_FAMILY, {}, False) if is_a_train else None
    elif not (is_a_train or (named.is_explained and named.pdw.length > _WHOLE * count)):
        label = None
    if label and is_a_train:
        duty = {"duty_cycle": named.pdw.length / count}
        return replace(label, parameters=label.parameters | duty, explained=1.0)
    return label


def _passes(samples: Samples, noise: float, namer: Namer) -> Label | None:
    """A sawtooth crosses the band once in a period, and a triangle once each way."""
    count, slopes, energies = len(samples), list[float](), list[float]()
    span = max(strongest_gate(samples, noise).length // 64, 32)
    for _ in range(2):
        levels = scipy.ndimage.uniform_filter1d(power(samples), span, mode="wrap") - noise
        turn = count // 2 - int(levels.argmax())
        samples, levels = np.roll(samples, turn), np.roll(levels, turn)
        first, after = max_subarray(levels, _FADED * float(levels.max()))
        length = after - first
        fit = next(iter(namer.fits(samples[first:after], noise, 0, length, Lfm.labels)), None)
        energy = float(power(samples[first:after]).sum()) / noise - length
        if not (fit and isinstance(fit.waveform, Lfm)) or fit.match.energy < energy / 2:
            break
        slopes.append(fit.waveform.sweep / fit.waveform.length**2)
        energies.append(fit.match.energy)
        samples[first:after] = 0
    if not slopes:
        return None
    is_triangle = (
        len(slopes) == 2
        and energies[1] > _ALIKE * energies[0]
        and abs(slopes[1] / slopes[0] + 1) < _SAME_SLOPE
    )
    if is_triangle:
        return Label("TriLFM", 0.99, {"slope": abs(slopes[0])}, False, 1.0)
    return Label("LFM", 0.99, {"slope": slopes[0]}, False, 1.0)
