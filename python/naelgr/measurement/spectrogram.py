"""Power by time and frequency, from short FFTs."""

import numpy as np

from ..compiling import compiled
from ..dsp import Floats, Samples
from ..fourier import fast_size, plan

_BATCH = 1 << 15  # points transformed at a time, so that they stay in a core's own cache


def sine_taper(length: int) -> Floats:
    """Half a period of a sine. It wastes less of a frame than `hann_taper`, and leaks more."""
    return np.sin(np.pi * (np.arange(length) + 0.5) / length)


def hann_taper(length: int) -> Floats:
    """The Hann window, with no zeros at its ends."""
    return sine_taper(length) ** 2


class Spectrogram:
    """Turns samples into rows of cells, from -1/2 cycle a sample upward.

    Noise of power 1 a sample gives cells of mean 1. Threads may share an instance.
    """

    def __init__(self, taper: Floats, hop: float, bins: int = 0, frames_a_row: int = 1) -> None:
        """Frames are as long as `taper`, start `hop` samples apart and are padded to `bins`."""
        self._hop, self._frames_a_row = float(hop), frames_a_row
        self._bins = max(bins, len(taper))
        weights = (taper / np.sqrt(frames_a_row * (taper @ taper))).astype(np.float32)
        weights[1::2] *= -1  # puts 0 Hz in the middle of an even number of bins
        self._weights = np.repeat(weights, 2)  # for real and imaginary parts
        self._batch = max(1, _BATCH // (self._bins * frames_a_row))

    def rows(self, samples: Samples, count: int, first: float = 0.0) -> Floats:
        """`count` rows, of which the first frame starts at sample `first`."""
        rows = np.empty((count, self._bins), np.float32)
        self.fill(rows, samples, first)
        return rows

    def fill(self, rows: Floats, samples: Samples, first: float = 0.0) -> None:
        """As `rows`, in place. A frame that would overhang the samples is moved back inside."""
        parts = np.ascontiguousarray(samples, np.complex64).view(np.float32)
        for done in range(0, len(rows), self._batch):
            batch = rows[done : done + self._batch]
            count = min(fast_size(len(batch)), self._batch)
            transform = plan((count * self._frames_a_row, self._bins))
            start = first + done * self._frames_a_row * self._hop
            _cut_frames(parts, start, self._hop, self._weights, transform.input_array)
            transform.execute()
            _add_powers(transform.output_array, self._frames_a_row, batch)


@compiled
def _cut_frames(parts: Floats, first: float, hop: float, weights: Floats, frames: Samples) -> None:
    out, width = frames.reshape(-1).view(np.float32), np.uint64(2 * frames.shape[1])
    length = np.uint64(min(weights.size, parts.size))
    for index in range(frames.shape[0]):
        # Unsigned offsets in place of slices keep short loops cheap and vectorised.
        source = np.uint64(max(0, min(2 * int(first + index * hop), parts.size - weights.size)))
        target = np.uint64(index) * width
        for n in range(length):
            out[target + n] = parts[source + n] * weights[n]
        for n in range(length, width):
            out[target + n] = 0


@compiled
def _add_powers(spectra: Samples, frames_a_row: int, rows: Floats) -> None:
    values, cells, bins = spectra.reshape(-1), rows.reshape(-1), np.uint64(rows.shape[1])
    for index in range(rows.shape[0]):
        source, target = np.uint64(index * frames_a_row) * bins, np.uint64(index) * bins
        for n in range(bins):
            cells[target + n] = values[source + n].real ** 2 + values[source + n].imag ** 2
        for _ in range(frames_a_row - 1):
            source += bins
            for n in range(bins):
                cells[target + n] += values[source + n].real ** 2 + values[source + n].imag ** 2
