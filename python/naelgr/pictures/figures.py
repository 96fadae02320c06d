"""The report's pictures."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter
from numpy.typing import NDArray

from ..dsp import Floats
from ..imaging.image import ImageRecipe, image_extent
from ..imaging.window import region_in_window
from ..measurement.spectrogram import Spectrogram, hann_taper
from ..pdw import Stream
from ..recordings.fields import Fields
from ..recordings.recording import Annotation, Recording

_COLUMNS, _BINS, _MOST_FRAMES = 1100, 256, 64  # the last in each column
_MOST_CAPTIONS = 80
_EXAMPLE = ImageRecipe(size=128)
_LONGEST_EXAMPLE = 1 << 17


def _powers(recording: Recording) -> Floats:
    """Decibels by frequency and column. A column holds the peak of the frames at its start."""
    transform, columns = Spectrogram(hann_taper(_BINS), _BINS), []
    step = max(recording.length / _COLUMNS, _BINS / 4)
    for start in np.arange(0, recording.length, step).astype(int).tolist():
        frames = min(max(round(step / _BINS), 1), _MOST_FRAMES)
        samples = np.zeros(frames * _BINS, np.complex64)
        read = recording.read(start, min(start + len(samples), recording.capture_at(start).end))
        samples[: len(read)] = np.nan_to_num(read, posinf=0, neginf=0)
        columns.append(transform.rows(samples, frames).max(axis=0))
    return 10 * np.log10(np.array(columns).T + 1e-30)


def spectrogram(recording: Recording, bursts: NDArray[Any]) -> Figure:
    """The whole recording, with a box around each burst."""
    first = recording.captures[0]
    rate, is_retuned = first.sample_rate, len({c.frequency for c in recording.captures}) > 1
    tuning = 0.0 if is_retuned else first.frequency
    figure = Figure((11, 4.2), dpi=110, layout="constrained")
    axes, levels = figure.subplots(), _powers(recording)
    floor = float(np.median(levels))
    extent = 0, recording.length / rate, (tuning - rate / 2) / 1e6, (tuning + rate / 2) / 1e6
    top = max(floor + 12, float(np.percentile(levels, 99.9)))
    axes.imshow(
        levels, "gray", aspect="auto", origin="lower", extent=extent, vmin=floor - 2, vmax=top
    )
    captures = np.searchsorted([c.start for c in recording.captures], bursts["start"], "right") - 1
    settings = np.array([(c.frequency, c.sample_rate) for c in recording.captures])
    tunings, rates = settings[captures].T
    middle = (tuning + (bursts["frequency"] - tunings) * rate / rates) / 1e6
    reach = np.maximum(bursts["bandwidth"] / rates, 0.01) * rate / 2e6
    left, right = bursts["start"] / rate, bursts["end"] / rate
    low, high = middle - reach, middle + reach
    corners = [[left, low], [right, low], [right, high], [left, high], [left, low]]
    boxes = np.array(corners).transpose(2, 0, 1)
    legend = []
    for number, label in enumerate(np.unique(bursts["label"])):
        own, colour = bursts["label"] == label, colormaps["tab20"]((2 * number + number // 10) % 20)
        # Boxes that would fall on the same pixels are drawn once.
        pixels = np.rint(boxes[own][:, (0, 2)] * (_COLUMNS / extent[1], 400e6 / rate))
        distinct = boxes[own][np.unique(pixels.reshape(-1, 4), axis=0, return_index=True)[1]]
        axes.add_collection(LineCollection(list(distinct), colors=colour, linewidths=1))
        legend.append(
            Line2D([], [], color=colour, label=f"{label} ({own.sum():,})".replace("$", r"\$"))
        )
        places = boxes[own, 3] if len(bursts) <= _MOST_CAPTIONS else np.empty((0, 2))
        for x, y in _spread_out(places, 0.007 * (len(label) + 1) * extent[1], rate / 30e6):
            axes.text(
                x, y, label, color="white", size=7, va="bottom", clip_on=True, parse_math=False
            )
    if legend:
        axes.legend(
            handles=legend,
            loc="upper left",
            bbox_to_anchor=(1, 1),
            fontsize=8,
            frameon=False,
            ncols=1 + len(legend) // 17,
        )
    name = "From the tuning (MHz)" if is_retuned else "Frequency (MHz)"
    axes.set(xlabel="Time in the recording (s)", ylabel=name, xlim=extent[:2], ylim=extent[2:])
    axes.ticklabel_format(useOffset=False)
    return figure


def _spread_out(places: Floats, width: float, height: float) -> list[Floats]:
    """The places at which a caption of this size meets no earlier one."""
    kept: list[Floats] = []
    for place in places:
        if all((abs(place - other) > (width, height)).any() for other in kept):
            kept.append(place)
    return kept


def emitter(recording: Recording, bursts: NDArray[Any], summary: Fields) -> Figure:
    """An emitter's intervals, and the distributions of its first and its strongest pulse."""
    figure = Figure((11, 2.3), dpi=100)
    figure.subplots_adjust(0.08, 0.2, 0.98, 0.88, wspace=0.42)
    timing, *examples = figure.subplots(1, 3, width_ratios=(2, 1, 1))
    times = np.sort(bursts["time"])
    every = len(times) // 3000 + 1
    gaps = np.diff(times)
    timing.plot((times[1:] - times[0])[::every], gaps[::every], ".", markersize=3)
    if len(gaps):
        timing.set_ylim(0, 3.3 * (summary["pri"] or float(np.median(gaps))) or None)
    timing.set_title("Interval before each pulse", size=9)
    timing.yaxis.set_major_formatter(EngFormatter("s"))
    chosen = {"First pulse": bursts[0], "Strongest pulse": bursts[bursts["snr"].argmax()]}
    for axes, (title, burst) in zip(examples, chosen.items(), strict=True):
        image, (seconds, low, high) = _distribution(recording, burst)
        extent = 0, seconds, low / 1e6, high / 1e6
        axes.imshow(image, "magma", aspect="auto", origin="lower", extent=extent, vmin=0)
        axes.set_title(f"{title} (MHz)", size=9)
        axes.ticklabel_format(axis="y", useOffset=False)
    for axes in (timing, *examples):
        axes.xaxis.set_major_formatter(EngFormatter("s"))
        axes.locator_params(nbins=3)
        axes.tick_params(labelsize=8)
    return figure


def _distribution(
    recording: Recording, burst: np.void
) -> tuple[Floats, tuple[float, float, float]]:
    start, middle, reach = int(burst["start"]), burst["frequency"], burst["bandwidth"] / 2
    capture = recording.capture_at(start)
    end = min(max(int(burst["end"]), start + 64), start + _LONGEST_EXAMPLE, capture.end)
    start = max(capture.start, min(start, end - 64))
    guard_band = Annotation(start, end, middle - reach, middle + reach).guard_band(capture)
    assert guard_band is not None
    samples = np.nan_to_num(recording.read(start, end), posinf=0, neginf=0)
    found = region_in_window(
        samples,
        Stream(capture.sample_rate, capture.frequency),
        _EXAMPLE,
        None,
        guard_band,
        recording.one_sided,
    )
    assert found.image is not None
    return found.image, image_extent(found.pdw, _EXAMPLE)
