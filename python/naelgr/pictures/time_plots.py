"""A burst against time: its amplitude, frequency, phase and Choi-Williams image."""

import math
from typing import Any

import numpy as np
import scipy.ndimage
from numpy.typing import NDArray

from ..dsp import Floats, Samples, power
from ..families.waveform import Waveform
from ..fourier import fast_size, fft, zoom
from ..imaging.cwd import choi_williams
from ..imaging.image import ImageRecipe
from ..units import prefixed
from .drawing import POINTS, Limits, Plot, in_blocks, with_fit
from .refit import Explained, keyed_family

_IMAGE = ImageRecipe(size=128)
_SYMBOLS, _CHIRPS, _CYCLES = 40, 6, 150  # that are shown of a keyed burst
_WANTED_SNR = 200.0  # for which the band is narrowed, as far as the signal allows
_GENTLE = 0.72  # the widest filter whose skirts end within the sampled band
_FREQUENCY_ERROR = 0.04  # of the bandwidth, for which the curves are smoothed
_DETAILS = 24  # in a pulse, that smoothing must leave
_A_CHIP = 4.0  # cycles of the bandwidth that span a chip or two
_OFF = 0.1  # of the power: a gap, which has no frequency or phase


class TimePlots:
    """Of the part of a burst that can be read. Its fit passes through the same filters."""

    def __init__(self, burst: Explained) -> None:
        self._burst, (first, after) = burst, _shown_span(burst)
        self._count, signal = after - first, max(burst.pdw.power, 1e-30)
        self.length = min(self._count, burst.end - burst.start)  # samples of the burst itself
        self._bandwidth = min(max(burst.bandwidth, 4 / self.length), 1.0)
        widest = min(max(4 * self._bandwidth, 64 / self.length), _GENTLE)
        affordable = min(signal / burst.noise / _WANTED_SNR, widest)
        self._width = min(max(affordable, 1.5 * self._bandwidth), 1.0)  # of the filter

        self._size = fast_size(self._count + min(8 / self._width, self._count))
        self._spectra = [fft(each[first:after], self._size) for each in burst.signals]
        fine = fast_size(max(4 * self._width * self._size, POINTS))
        self._stride = self._size / fine  # samples to each fine one
        kept = max(round((self._count - 1) / self._stride), 1) + 1
        self._fine = [self._filtered(each, fine)[:kept] for each in self._spectra]

        # Cycles of the bandwidth over which a phase's error makes a small slope.
        noise = burst.noise * self._width / signal
        cycles = math.sqrt(noise * (1 + 40 * noise)) / (2 * np.pi * _FREQUENCY_ERROR)
        if burst.waveform and burst.waveform.has_steps and burst.waveform.parts == 1:
            cycles = max(cycles, _A_CHIP)  # or a long code's jumps would fill the plots
        most = 1.0 if keyed_family(burst.pdw) else self.length * self._bandwidth / _DETAILS
        self._smoothing = round(min(cycles, most) / self._bandwidth / self._stride) | 1

        times = first + np.arange(kept) * self._stride + 0.5 - burst.start
        is_on = (times > 0) & (times < burst.end - burst.start)
        if burst.symbols is None and not (burst.waveform and burst.waveform.has_steps):
            level = self._smoothed(power(self._fine[-1]))
            is_on &= level > _OFF * np.percentile(level, 95)
        self._is_on = _means(is_on) > 0.5
        self.time_unit, self._time_name = prefixed((after - burst.start) / burst.rate, "s")
        self.frequency_unit, name = prefixed(self._bandwidth * burst.rate, "Hz")
        self.frequency_label = f"Offset ({name})"
        self._per_cycle = burst.rate / self.frequency_unit
        self._band = np.array([-1, 1]) * min(0.75 * self._bandwidth, 0.5)
        self._times = times / burst.rate / self.time_unit

    def amplitude(self) -> Plot:
        levels = [np.sqrt(_means(self._smoothed(power(each))).clip(0)) for each in self._fine]
        top = max(float(each.max()) for each in levels) or 1.0
        scale = 1.0 if 0.02 < top < 1000 else 10.0 ** math.floor(math.log10(top))
        label = "Of full scale" + f" (×{scale:g})" * (scale != 1)
        return self._plot("Amplitude", label, (0, 1.08 * top / scale), [v / scale for v in levels])

    def frequency(self) -> Plot:
        # Filtered noise is like itself a sample later, and would pull the curve to the centre.
        pull = 0.8 * self._burst.noise * self._width * float(np.sinc(self._width * self._stride))
        values = []
        for each, noise in zip(self._fine, (pull, 0.0), strict=False):
            turns = _means(self._smoothed(np.append(each[1:] * each[:-1].conj(), np.complex64(0))))
            turns -= np.minimum(noise, abs(turns) / 2)
            values.append(np.angle(turns) / (2 * np.pi * self._stride) * self._per_cycle)
        return self._in_band("Instantaneous frequency", self._while_on(values))

    def phase(self) -> Plot:
        """Unwrapped along the fit, so that noise slips no turns, unless it has a few levels."""
        picked = [_middles(each) for each in self._fine]
        if self._burst.symbols is not None or _keeps_to_one_axis(self._burst.waveform):
            lowest = _emptiest_angle(picked[-1][self._is_on])
            degrees = [np.degrees(np.angle(each) - lowest) % 360 - 180 for each in picked]
            plot = self._plot("Phase", "Degrees", (-180, 180), self._while_on(degrees))
            dots = [each._replace(width=each.width + 1, is_dotted=True) for each in plot.curves]
            return plot._replace(curves=dots)
        guide = _middles(np.unwrap(np.angle(self._fine[-1]).astype(float)))
        guide -= guide[self._is_on.argmax()]
        turns = [(guide + np.angle(each * picked[-1].conj())) / (2 * np.pi) for each in picked]
        shown = np.concatenate([[0], *(each[self._is_on] for each in turns)])
        room = 0.05 * np.ptp(shown) + 0.1
        limits = float(shown.min() - room), float(shown.max() + room)
        return self._plot("Phase, unwrapped", "Turns", limits, self._while_on(turns))

    def image(self) -> Plot:
        size, kept = _IMAGE.size, round(np.ptp(self._band) * self._size)
        count = fast_size(2 * max(kept, size), size)  # the distribution spans half of its rate
        samples = zoom(self._spectra[0], 0, kept, count)
        samples /= np.float32(abs(samples).max() + 1e-30)
        rows = (
            2 * np.linspace(self._band[0], self._band[1], size) * self._size / count + 0.5
        ) * size
        columns = np.linspace(0, (self._count - 1) / self._size, size) * size - 0.5
        pixels = scipy.ndimage.map_coordinates(
            choi_williams(samples, size, size, _IMAGE.sigma),
            np.meshgrid(rows, columns, indexing="ij"),
            order=1,
            mode="nearest",
        )
        shades = (pixels / max(np.percentile(pixels, 99.8), 1e-30)).clip(0, 1)
        plot = self._in_band("Choi-Williams image", [])
        return plot._replace(image=(255 * shades).astype(np.uint8))

    def _filtered(self, spectrum: Samples, count: int) -> Samples:
        """The skirts are gentle, so that edges hardly ring."""
        beyond = (abs(np.fft.fftfreq(self._size, 1)) / self._width - 0.3) / 0.4
        gain = np.cos(np.pi / 2 * beyond.clip(0, 1)) ** 2 if self._width < 1 else 1.0
        return zoom((spectrum * gain).astype(np.complex64), 0, self._size, count)

    def _smoothed(self, values: NDArray[Any]) -> NDArray[Any]:
        return scipy.ndimage.uniform_filter1d(values, self._smoothing)

    def _while_on(self, values: list[Floats]) -> list[Floats]:
        return [np.where(self._is_on, each, np.nan) for each in values]

    def _in_band(self, title: str, values: list[Floats]) -> Plot:
        low, high = (self._band * self._per_cycle).tolist()
        return self._plot(title, self.frequency_label, (low, high), values)

    def _plot(self, title: str, label: str, limits: Limits, values: list[Floats]) -> Plot:
        span = float(self._times[0]), float(self._times[-1])
        curves = with_fit(_means(self._times), values) if values else []
        return Plot(title, f"Time ({self._time_name})", span, label, limits, curves)


def _means(values: NDArray[Any]) -> NDArray[Any]:
    return in_blocks(values).mean(axis=1)


def _middles(values: NDArray[Any]) -> NDArray[Any]:
    blocks = in_blocks(values)
    return blocks[:, blocks.shape[1] // 2]


def _shown_span(burst: Explained) -> tuple[int, int]:
    """A pulse with its edges, or the middle of a burst whose symbols would run together."""
    length, label = burst.end - burst.start, burst.pdw.label
    count = 1.24 * length + 16
    if label and keyed_family(burst.pdw):
        cycles = max(_CHIRPS * 2 ** label.parameters.get("spreading_factor", 0), _CYCLES)
        symbol_rate = label.parameters.get("symbol_rate", 0) * burst.step
        wanted = _SYMBOLS / symbol_rate if symbol_rate else cycles / burst.bandwidth
        count = wanted if wanted < length else count
    middle = (burst.start + burst.end) / 2
    return max(int(middle - count / 2), 0), min(math.ceil(middle + count / 2), len(burst.samples))


def _keeps_to_one_axis(waveform: Waveform | None) -> bool:
    """As a plain pulse, a binary code and a keyed amplitude do."""
    if waveform is None:
        return False
    samples = waveform.synthesize(np.linspace(0, 1, 499, endpoint=False))
    return bool(abs((samples**2).sum()) > 0.7 * power(samples).sum())


def _emptiest_angle(samples: Samples) -> float:
    """Where to cut the circle, so that no level of a code is split."""
    angles = np.linspace(-np.pi, np.pi, 72, endpoint=False)
    crowding = np.exp(4 * np.cos(np.angle(samples)[:, None] - angles)) * power(samples)[:, None]
    return float(angles[crowding.sum(axis=0).argmin()])
