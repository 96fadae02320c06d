"""Fit a labelled burst's waveform again, since a record keeps only its parameters."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.ndimage

from ..dsp import Floats, Samples, power
from ..families.registry import registry
from ..families.replica import laid_on, replica
from ..families.triangular import Triangular
from ..families.waveform import Fit, KeyedWaveform, Waveform
from ..fitting.frame import Baseband, Frame
from ..fitting.patterns import LinePatterns
from ..fitting.period import about_turn
from ..fourier import fast_size, fft, zoom
from ..imaging.cutout import PASSBAND, Channel, cut
from ..imaging.region import Region
from ..measurement.edges import max_subarray
from ..pdw import Pdw
from ..recognition.echoes import through_echoes
from ..recognition.evidence import best_of_each, fit_labels
from ..recognition.sharpening import baseband_of
from ..symbols.excerpt import excerpt_of
from .mean_period import MeanPeriod, mean_period

_WELL_EXPLAINED = 0.8  # of a burst's energy; with less, the search widens
_LONGEST_REFINED = 1 << 14  # samples: `replica` makes the waveform hundreds of times
_MOST_FINER, _FINE_SAMPLES = 8, 2048
_ON, _GAPLESS = 0.25, 0.9  # shares of the peak power, and of a period
_TRACKED = 8  # symbols, or cycles of the bandwidth, over which a keyed carrier is followed


class Explained(NamedTuple):
    """A burst's centred samples beside its fitted waveform. Edges and noise are in those samples.

    Those of a signal that repeats are the mean of its `periods`: one of those, or its pulse.
    """

    pdw: Pdw
    samples: Samples
    step: float  # input samples to each
    start: float
    end: float
    noise: float  # density, as power a sample
    waveform: Waveform | None = None
    fitted: Samples | None = None
    symbols: Samples | None = None
    periods: int = 0

    @property
    def rate(self) -> float:
        """Of the samples, in Hz."""
        return self.pdw.stream.rate / self.step

    @property
    def bandwidth(self) -> float:
        """In cycles a sample. A fit bounds one that noise has made too wide."""
        widest = min(2 * self.waveform.bandwidth, 1.0) if self.waveform else 1.0
        return min(max(self.pdw.bandwidth * self.step, 1 / (self.end - self.start)), widest)

    @property
    def signals(self) -> list[Samples]:
        """The samples, and then the fit if there is one."""
        return [self.samples] if self.fitted is None else [self.samples, self.fitted]


def explain(region: Region) -> Explained:
    """The region is that of one labelled signal. Only that label is fitted."""
    pdw, baseband = region.pdw, baseband_of(region)
    bare = Explained(pdw, region.samples, pdw.decimation, *baseband[2:4], baseband.noise)
    if baseband.end - baseband.start < 2 or not region.samples.any():
        return bare
    if family := keyed_family(pdw):
        return _keyed(bare, family)
    if period := pdw.label and pdw.label.parameters.get("period", 0) / bare.step:
        own = bare.samples[round(bare.start) : round(bare.end)]
        if mean := mean_period(own, period, pdw.power / bare.noise):
            return _one_period(bare, mean, period)
    fit = radar_fit(baseband, pdw.modulation)
    return _with_fit(bare, fit) if fit else bare


def keyed_family(pdw: Pdw) -> type[KeyedWaveform] | None:
    """That of its label. A radar's with the same label is told by its parameters."""
    rare = registry().rare.get(pdw.modulation)
    is_radar = rare and pdw.label and rare.units.keys() <= pdw.label.parameters.keys()
    return None if is_radar else registry().keyed.get(pdw.modulation)


def radar_fit(baseband: Baseband, label: str) -> Fit | None:
    """The best waveform with that label, counted in the baseband's own samples."""
    family, fits = (registry().radar | registry().rare).get(label), list[Fit]()
    if family is None:
        return None
    for is_doubtful in (False, True):
        frame = Frame(baseband, is_doubtful and not baseband.periodic)
        if family.is_rare:
            fits += filter(None, [family.fit(label, frame, LinePatterns(frame))])
        else:
            fits += fit_labels(frame, [label, *family.twins.get(label, ())], is_doubtful)
        best = best_of_each(fits).get(label)
        if best and best.match.energy > _WELL_EXPLAINED * frame.least_energy:
            break
    else:
        if best and not (family.is_rare or baseband.periodic):
            search = partial(fit_labels, thorough=True)
            echoed = through_echoes(baseband, frame, [best], search, [label])
            best = best_of_each(echoed).get(label, best)
    return best and _resampled(best, 1 / baseband.decimation)


def _resampled(fit: Fit, factor: float) -> Fit:
    """Counted in samples that come `factor` times as fast, from the same first one."""
    waveform, match = fit
    start, length = (match.start - 0.5) * factor + 0.5, match.length * factor
    return Fit(
        replace(waveform, length=length),
        match._replace(start=start, length=length, carrier=match.carrier / factor),
    )


def _one_period(bare: Explained, mean: MeanPeriod, period: float) -> Explained:
    """From the start of its waveform; or the pulse in it, if it has gaps."""
    size, label = len(mean.samples), bare.pdw.modulation
    step, noise = bare.step * period / size, bare.noise * size / period / mean.periods
    one = Explained(bare.pdw, mean.samples, step, 0, size, noise, periods=mean.periods)
    twice = np.concatenate([mean.samples, mean.samples * mean.turn])
    levels = power(twice)
    energy = max(float(levels[:size].sum()) / noise - size, 1.0)
    first, after = _while_on(levels, noise)
    if after - first < _GAPLESS * size:
        margin = min((size - after + first) // 2, (after - first) // 4 + 16)
        thrice = np.concatenate([mean.samples / mean.turn, twice, mean.samples * mean.turn**2])
        samples = thrice[size + first - margin : size + after + margin]
        one = one._replace(samples=samples, start=margin, end=margin + after - first)
        fit = radar_fit(
            Baseband(samples, noise, one.start, one.end, one.bandwidth, energy, step), label
        )
        return _with_fit(one, fit) if fit else one
    both = Baseband(twice, noise, size / 2, 1.5 * size, one.bandwidth, energy, step, periodic=True)
    if label in Triangular.labels and (turned := about_turn(both)):
        fit, one = radar_fit(turned, label), one._replace(samples=turned.samples)
        return _with_fit(one, fit) if fit else one
    if (fit := radar_fit(both, label)) is None:
        return one
    start = fit.match.start % size
    one = one._replace(samples=twice[round(start) :][:size])
    return _with_fit(one, Fit(fit.waveform, fit.match._replace(start=start - round(start))))


def _while_on(levels: Floats, noise: float) -> tuple[int, int]:
    """The strongest run among the powers of two periods. It begins in the first."""
    size = len(levels) // 2
    excess = levels.astype(float) - noise
    if excess.mean() <= 0:
        return 0, size
    smooth = scipy.ndimage.uniform_filter1d(excess[:size], max(size // 200, 1), mode="wrap")
    quietest = int(smooth.argmin())
    first, after = max_subarray(excess[quietest:][:size], _ON * smooth.max())
    return (quietest + first) % size, (quietest + first) % size + max(after - first, 2)


def _with_fit(bare: Explained, fit: Fit) -> Explained:
    if fit.match.length <= _LONGEST_REFINED:
        return bare._replace(waveform=fit.waveform, fitted=_refined(fit, bare))
    model = laid_on(fit, bare.samples)[0]
    model *= np.vdot(model, bare.samples) / (power(model).sum() + 1e-30)
    return bare._replace(waveform=fit.waveform, fitted=model)


def _refined(fit: Fit, bare: Explained) -> Samples:
    """Made at a higher rate and cut as the samples were, since its jumps would alias at theirs."""
    count, size = len(bare.samples), fast_size(len(bare.samples) + 16)
    factor = int(min(bare.step, _MOST_FINER, _FINE_SAMPLES / count))
    if factor < 2:
        return replica(fit, bare.samples)
    fine = zoom(fft(bare.samples, size), 0, size, factor * size)[: factor * count]
    made = replica(_resampled(fit, factor), fine)
    return cut(made, 0, len(made), Channel(0, PASSBAND / factor, PASSBAND / factor, factor), 0)


def _keyed(bare: Explained, family: type[KeyedWaveform]) -> Explained:
    """The fit spans the middle of a long burst, and follows the carrier as a receiver would."""
    first = round(bare.start)
    excerpt = excerpt_of(bare.samples[first : round(bare.end)], bare.noise)
    found = family.explain(excerpt) if excerpt and family.is_demodulated else None
    if found is None:
        return bare
    waveform, match = found.fit
    model = laid_on(Fit(waveform, match._replace(start=match.start + first)), bare.samples)[0]
    span = round(_TRACKED / (waveform.parameters.get("symbol_rate") or waveform.bandwidth))
    drift = scipy.ndimage.uniform_filter1d(bare.samples * model.conj(), max(span, 1))
    model *= np.exp(1j * np.angle(drift))
    # Errors of phase would shrink a least-squares gain, and too high a noise the one by power.
    on, energy = np.flatnonzero(model), power(model).sum() + 1e-30
    by_power = math.sqrt(max(power(bare.samples[on]).sum() - bare.noise * len(on), 0) / energy)
    model *= max(by_power, abs(np.vdot(model, bare.samples)) / energy)
    return bare._replace(waveform=waveform, fitted=model, symbols=found.symbols)
