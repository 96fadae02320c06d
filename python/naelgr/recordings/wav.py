"""WAV files: one channel of real samples, or two of I and Q."""

from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

from ..errors import InputError
from .recording import Capture, Recording, log


def open_wav(path: Path, channel: int | None) -> Recording:
    """Two channels are I and Q, unless one `channel` is asked for."""
    try:
        info = soundfile.info(path)
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path} is not a readable WAV file: {error.error_string}") from error
    if "(should be" in info.extra_info.partition("\ndata")[2].partition("\n")[0]:
        log.warning("%s is truncated; reading its %d whole samples", path, info.frames)
    is_real = info.channels != 2 or channel is not None
    if not 0 <= (channel or 0) < info.channels:
        raise InputError(f"{path} has no channel {channel}: the last is {info.channels - 1}")

    def load(first: int, count: int) -> NDArray[Any]:
        frames, _ = soundfile.read(path, count, first, dtype="float32", always_2d=True)
        return frames[:, channel or 0] if is_real else frames.view(np.complex64)[:, 0]

    return Recording(path, [Capture(0, info.frames, load, info.samplerate)], is_real)
