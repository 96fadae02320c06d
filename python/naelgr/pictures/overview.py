"""The spectrogram of a whole recording, fine enough to zoom into."""

import math

import numpy as np
from numpy.typing import NDArray

from ..dsp import copy_finite, decibels
from ..measurement.spectrogram import Spectrogram, hann_taper
from ..recordings.recording import Recording

_FEWEST_BINS, _MOST_BINS = 64, 1024
_MOST_SAMPLES = 1 << 26  # that are transformed. Beyond that, each column skips its last ones
_DEPTH = 10.0, 60.0  # the least and the most dB from white to black
_SHADES = 32  # few, so that they compress


def spectrogram(recording: Recording, usual_length: float, cells: int) -> NDArray[np.uint8]:
    """Darkness by frequency and time. A cell holds its peak, so that short pulses show.

    The bins are as narrow as bursts of the `usual_length` allow.
    """
    wanted = min(max(usual_length / 16, 2 * _FEWEST_BINS), recording.length / 64)
    bins = int(np.clip(2 ** np.round(np.log2(wanted)), _FEWEST_BINS, _MOST_BINS))
    count = max(min(cells // bins, 4 * recording.length // bins), 1)
    step, transform = recording.length / count, Spectrogram(hann_taper(bins), bins // 2)
    frames = max(round(min(step, _MOST_SAMPLES / count) / (bins // 2)), 1)
    powers = np.empty((count, bins), np.float32)
    for index in range(count):
        samples = np.zeros((frames + 1) * bins // 2, np.complex64)
        middle = int((index + 0.5) * step)
        capture = recording.capture_at(middle)
        start = max(min(middle - len(samples) // 2, capture.end - len(samples)), capture.start)
        read = recording.read(start, min(start + len(samples), capture.end))
        copy_finite(read, samples[: len(read)])
        powers[index] = transform.rows(samples, frames).max(axis=0)
    levels = 10 * np.log10(powers.T + np.float32(1e-30))
    floor = np.percentile(np.median(levels[bins // 2 * recording.one_sided :], axis=1), 25)
    top = np.percentile(levels, 99.95)
    # White reaches above most of the noise, whose peaks spread less as a cell holds more frames.
    floor = max(
        floor + decibels((math.log(frames) + 2.8) / (math.log(frames) + 0.7)), top - _DEPTH[1]
    )
    darkness = ((levels - floor) / max(top - floor, _DEPTH[0])).clip(0, 1)
    return (np.rint(darkness * (_SHADES - 1)) * (255 // (_SHADES - 1))).astype(np.uint8)
