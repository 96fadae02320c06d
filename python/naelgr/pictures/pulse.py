"""The picture of a pulse."""

import numpy as np

from ..dsp import decibels
from ..families.linear import constellation
from ..fourier import fast_size, fft
from ..units import prefixed, with_prefix
from .caption import caption
from .compression import compress
from .drawing import (
    FITTED,
    GUIDE,
    POINTS,
    RECEIVED,
    Curve,
    Limits,
    Picture,
    Plot,
    in_blocks,
    with_fit,
)
from .refit import Explained
from .time_plots import TimePlots

_DEPTH = 60.0  # dB that the spectrum reaches below its peak, at most
_MOST_SYMBOLS = 2400


def picture_of(burst: Explained) -> Picture:
    """Amplitude, frequency and phase; the image, the spectrum, and what a receiver would make."""
    timed, remarks = TimePlots(burst), []
    if burst.periods:
        remarks.append(f"One period, the mean of {burst.periods:,}")
    elif timed.length < burst.end - burst.start - 1:
        remarks.append(f"Its middle {with_prefix(timed.length / burst.rate, 's')} against time")
    if burst.fitted is None:
        remarks.append("No fitted waveform")
    plots = [
        timed.amplitude(),
        timed.frequency(),
        timed.phase(),
        timed.image(),
        _spectrum(burst, timed.frequency_label, timed.frequency_unit),
        _compressed(burst) if burst.symbols is None else _constellation(burst),
    ]
    return Picture(*caption(burst.pdw, remarks), plots, timed.time_unit, timed.frequency_unit)


def _spectrum(burst: Explained, label: str, unit: float) -> Plot:
    """Of the whole burst, as a density, since its fit may span less."""
    length, first, after = burst.end - burst.start, int(burst.start) - 4, int(burst.end) + 5
    size, reach = fast_size(max(after - first, 4 * POINTS)), max(1.5 * burst.bandwidth, 8 / length)
    bins = np.fft.fftshift(np.fft.fftfreq(size, 1))
    shown, levels = abs(bins) <= reach, []
    for part in (each[max(first, 0) : after] for each in burst.signals):
        span = min(np.ptp(np.flatnonzero(part)) + 1, length) if part.any() else length
        density = np.fft.fftshift(abs(fft(part, size)).astype(float) ** 2) / span / burst.rate
        levels.append(10 * np.log10(in_blocks(density[shown], POINTS // 3).mean(axis=1) + 1e-30))
    x = in_blocks(bins[shown], POINTS // 3).mean(axis=1) * burst.rate / unit
    edge = min(reach, 0.5) * burst.rate / unit
    top, floor = max(float(each.max()) for each in levels), decibels(burst.noise / burst.rate)
    heights = top - min(max(top - floor + 10, 20), _DEPTH), top + 3
    curves = [*with_fit(x, levels), _level((-edge, edge), floor)]
    return Plot("Spectrum and noise level", label, (-edge, edge), "dBFS/Hz", heights, curves)


def _compressed(burst: Explained) -> Plot:
    found = compress(burst)
    unit, name = prefixed(found.reach / burst.rate, "s")
    shown, edge = abs(found.lags) <= found.reach, found.reach / burst.rate / unit
    x = in_blocks(found.lags[shown]).mean(axis=1) / burst.rate / unit
    curves = with_fit(x, [in_blocks(each[shown]).max(axis=1) for each in found.levels])
    title, lowest = "Compressed: no sidelobes" if found.is_matched else "Autocorrelation", -40.0
    if found.sidelobe is not None:
        title = f"Compressed: sidelobe {found.sidelobe:.1f} dB"
        lowest = min(found.sidelobe - 20, lowest)
        curves.append(_level((-edge, edge), found.sidelobe))
    return Plot(title, f"Delay ({name})", (-edge, edge), "dB", (lowest, 2), curves)


def _constellation(burst: Explained) -> Plot:
    assert burst.symbols is not None and burst.waveform
    symbols, points = burst.symbols[:_MOST_SYMBOLS], constellation(burst.waveform.label).points
    reach = 1.1 * max(float(np.percentile(abs(symbols), 99.5)), float(abs(points).max()))
    dots = [
        Curve(symbols.real, symbols.imag, RECEIVED, 3, is_dotted=True),
        Curve(points.real, points.imag, FITTED, 5, is_dotted=True),
    ]
    title, limits = f"Constellation: {len(symbols):,} symbols", (-reach, reach)
    return Plot(title, "In phase", limits, "Quadrature", limits, dots, is_square=True)


def _level(limits: Limits, level: float) -> Curve:
    return Curve(np.array(limits), np.full(2, level), GUIDE)
