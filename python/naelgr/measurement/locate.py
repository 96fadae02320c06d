"""Find the one burst in a window of samples, with nothing known of the noise."""

from dataclasses import dataclass

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples, largest, power
from ..fourier import fast_size, fft, plan, zoom
from .band import measure_band
from .excess import excess_evidence, find_edges, truncated_level

_EDGE_DOUBT = 2.5  # nats
_CLEAR_EVIDENCE = 35.0  # nats
_SHARPEST = 1 << 17  # parts of the window, to which an edge is placed
_CLEAR_END = 10.0  # nats
_QUIETEST = 1e-7  # of the window's power: the noise assumed in a noise-free window


@dataclass(frozen=True)
class Place:
    """Where a burst lies in a window. Frequencies are in cycles a sample."""

    start: int
    end: int
    noise: Floats  # density in equal bands from -1/2 upward, as power a sample
    guard_band: tuple[float, float] = (-0.5, 0.5)  # the frequencies that no other burst occupies
    center: float | None = None  # where it is known
    noise_power: float | None = None  # in the whole band, where `noise` is not flat


def locate(
    window: Samples,
    center: float | None = None,
    guard_band: tuple[float, float] = (-0.5, 0.5),
    one_sided: bool = False,
) -> Place:
    """The edges of the burst in `window`, set wide where the noise leaves them in doubt."""
    cells = _spectrogram(window)
    frame = cells.shape[1]
    # Receivers roll off at the band's edges, and the noise there says little of the rest.
    flat = cells[:, frame // 2 + 1 if one_sided else frame // 8 : -(frame // 8)].ravel()
    powers = power(window)
    mean = float(powers.sum()) / len(window)
    level = truncated_level(flat, float(flat.sum()) / flat.size, 3.0, 0.8428)
    level = min(level, _noise_by_envelope(window))
    if level > 0.8 * mean:  # the burst may be noise itself, or fill the band like noise
        level = min(level, _noise_at_ends(powers))
    noise = np.array([max(level, _QUIETEST * mean, 1e-30)])
    first, after = (
        _stretch_with_signal(cells, noise[0]) if guard_band == (-0.5, 0.5) else (0, len(cells))
    )
    start, end = first * frame, len(window) if after == len(cells) else after * frame
    for _ in range(3):
        searched = end - start
        first, after = _edges(window[start:end], noise, center, guard_band)
        start, end = start + first, start + after
        if end - start > 0.6 * searched or end - start < 32:
            break
    return Place(start, end, noise, guard_band, center)


def _edges(
    window: Samples, noise: Floats, center: float | None, guard_band: tuple[float, float]
) -> tuple[int, int]:
    length = len(window)
    spectrum = fft(window, fast_size(length + length // 16))
    size = len(spectrum)
    band = measure_band(spectrum, length, noise, guard_band, center)
    # A strong burst can spare SNR for a wider filter, which keeps its edges sharp.
    clear = size * (guard_band[1] - guard_band[0])
    kept = min(size, round(max(band.width * size, min(band.energy / 8, clear, _SHARPEST), 16)))
    count = fast_size(min(2 * kept, size))
    powers = power(zoom(spectrum, round(band.center * size), kept, count))
    inside = powers[: max(1, round(length * count / size))]
    first, after = find_edges(
        inside / np.float32(noise[0] * kept / size), kept / count, _EDGE_DOUBT
    )
    if band.energy < 60 + 3 * np.sqrt(kept):
        return 0, length  # too faint to overrule the caller's own cut
    end = length if after == len(inside) else round(after * size / count)
    start = min(round(first * size / count), length - 1)
    return start, max(end, start + 1)


def _spectrogram(window: Samples) -> Floats:
    """Frames short enough that even a sweep across the whole band leaves most cells to noise."""
    frame = 16 if len(window) < 128 else 32 if len(window) < 768 else 64
    frames = max(1, len(window) // frame)
    transform = plan((fast_size(frames), frame))
    _fill_frames(window, transform.input_array)
    transform.execute()
    return power(transform.output_array[:frames].ravel()).reshape(frames, frame)


@compiled
def _fill_frames(window: Samples, out: Samples) -> None:
    frame = out.shape[1]
    taper = np.sin(np.pi * (np.arange(frame) + 0.5) / frame) * np.sqrt(2 / frame)
    taper[1::2] *= -1  # puts 0 Hz in the middle
    out[:] = 0
    for row in range(min(out.shape[0], max(1, window.size // frame))):
        for n in range(min(frame, window.size)):
            out[row, n] = window[row * frame + n] * np.float32(taper[n])


@compiled
def _noise_by_envelope(window: Samples) -> float:
    """A bound from how steady the envelope is, for codes so wide that no cell is free of them."""
    second = fourth = 0.0
    for n in range(window.size):
        square = float(window[n].real) ** 2 + float(window[n].imag) ** 2
        second, fourth = second + square / window.size, fourth + square * square / window.size
    signal_squared = 2 * second**2 - fourth
    doubt = 8 / np.sqrt(window.size) * max(second**2 - signal_squared, 0.0)
    return second - np.sqrt(max(signal_squared - doubt, 0.0)) if signal_squared > doubt else np.inf


@compiled
def _noise_at_ends(powers: Floats) -> float:
    """The level of the window's ends, if they are clearly quieter than the rest."""
    mean, best, level = powers.mean(), _CLEAR_END, np.inf
    for side in (powers, powers[::-1].copy()):
        total = 0.0
        for count in range(1, powers.size // 2):
            total += side[count - 1]
            ratio = total / (count * mean)
            if count >= 8 and 1e-6 < ratio < 0.6 and side[0] > 0:
                evidence = count * (ratio - 1 - np.log(ratio))
                if evidence > best:
                    best, level = evidence, ratio * mean * (1 + 1 / np.sqrt(count))
    return level


@compiled
def _stretch_with_signal(cells: Floats, noise: float) -> tuple[int, int]:
    """The frames around a burst that fills little of the window; otherwise all of them."""
    frames, bins = cells.shape
    found = [(0.0, 0, frames)]
    by_time, boxes = cells / np.float32(noise), np.empty(bins, np.float32)
    rows, span = frames if frames >= 128 else 0, 1
    while rows >= 2:
        for row in range(rows - 1):
            for n in range(bins):
                boxes[n] = by_time[row, n] + by_time[row + 1, n]
            if row % 2 == 0:  # for the next scale; this one is done with that row
                for n in range(bins):
                    by_time[row // 2, n] = boxes[n]
            evidence, count = 0.0, bins
            while count:
                most, area = largest(boxes[:count]), 2 * span * bins // count
                if (most - area) ** 2 > 2 * area * max(evidence, _CLEAR_EVIDENCE):  # a cheap bound
                    evidence = max(evidence, excess_evidence(most, area))
                count //= 2
                for n in range(count):
                    boxes[n] = boxes[2 * n] + boxes[2 * n + 1]
            if evidence > _CLEAR_EVIDENCE:
                found.append((evidence, (row - 2) * span, (row + 4) * span))
        rows, span = rows // 2, 2 * span
    least = max(found)[0] / 6
    kept = [box for box in found if box[0] >= least]
    return max(0, min([box[1] for box in kept])), min(frames, max([box[2] for box in kept]))
