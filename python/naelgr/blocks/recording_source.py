"""The block that plays a recording."""

import os

import numpy as np
from gnuradio import gr

from ..dsp import Samples
from ..errors import InputError
from ..recordings.opening import open_recording
from . import tags
from .pmts import to_pmt
from .scheduler import WORK_DONE, Pinned

_CHUNK = 1 << 17


class recording_source(Pinned, gr.sync_block):
    """Plays any file that `naelgr analyze` reads, once, tagged as a UHD source tags its samples.

    The keywords describe a raw file, and override what another says of itself.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        sample_rate: float | None = None,
        *,
        center_frequency: float | None = None,
        format: str | None = None,
        channel: int | None = None,
        invert_spectrum: bool = False,
    ) -> None:
        self.recording = open_recording(
            path,
            sample_rate=sample_rate,
            center_frequency=center_frequency,
            format=format,
            channel=channel,
            invert_spectrum=invert_spectrum,
        )
        gr.sync_block.__init__(self, "recording_source", None, [np.complex64])
        self.position = 0  # samples played
        self.error: Exception | None = None
        self._unplayed: Samples = np.empty(0, np.complex64)
        self._is_described = False

    def start(self) -> bool:
        """`unlock` loses samples and tags on their way, so say again where the recording is."""
        self._is_described = False
        return True

    def work(self, inputs: list[Samples], outputs: list[Samples]) -> int:
        if self.position == self.recording.length:
            return WORK_DONE
        if not len(self._unplayed):
            try:
                self._read_on()
            except (OSError, InputError) as error:
                self.error = error
                self.logger.error(str(error))
                return WORK_DONE
        if not self._is_described:
            self._describe()
        count = min(len(outputs[0]), len(self._unplayed))
        outputs[0][:count], self._unplayed = self._unplayed[:count], self._unplayed[count:]
        self.position += count
        return count

    def _read_on(self) -> None:
        """In chunks of its own size, so that the samples do not depend on the scheduler's."""
        capture = self.recording.capture_at(self.position)
        self._unplayed = self.recording.read(
            self.position, min(self.position + _CHUNK, capture.end)
        )
        self._is_described &= self.position != capture.start

    def _describe(self) -> None:
        capture = self.recording.capture_at(self.position)
        elapsed = (self.position - capture.start) / capture.sample_rate
        for key, value in (
            (tags.RX_TIME, tags.time_value((capture.time[0], capture.time[1] + elapsed))),
            (tags.RX_RATE, to_pmt(capture.sample_rate)),
            (tags.RX_FREQ, to_pmt(capture.frequency)),
            (tags.SOURCE, to_pmt(self.recording.name)),
        ):
            self.add_item_tag(0, self.nitems_written(0), key, value)
        if self.recording.one_sided:
            self.add_item_tag(0, self.nitems_written(0), tags.ONE_SIDED, to_pmt(True))
        self._is_described = True
