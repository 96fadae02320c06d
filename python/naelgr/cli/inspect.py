"""`naelgr inspect`."""

import sys
from pathlib import Path

from tqdm import tqdm

from ..errors import InputError, in_range
from ..files import replacing
from ..pictures.figure import figure_of
from ..pictures.recut import picture_in
from ..recordings.opening import open_recording
from ..recordings.outputs import check_place
from .analyze import job_of
from .running import Arguments

_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def main(arguments: Arguments) -> int:
    """Search the recording as `analyze` does, as far as the burst, and draw that."""
    burst_id, job = arguments.burst, job_of(arguments)
    in_range("--burst", burst_id, 0)
    in_range("--signal", arguments.signal, 0)
    signal = f"-{arguments.signal}" if arguments.signal else ""
    path = arguments.output or Path(f"burst-{burst_id}{signal}.png")
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: a picture must end in .png, .svg, .pdf or .jpg")
    recording = open_recording(arguments.file, **job.file_settings)
    check_place(path, [recording], "replace" if arguments.overwrite else "refuse")
    with tqdm(total=recording.length, unit="S", unit_scale=True, leave=False, disable=None) as bar:
        records = job.records(recording, bar.update, first_id=burst_id)
        picture = picture_in(recording, records, burst_id, arguments.signal)
    with replacing(path) as partial:
        figure_of(picture).savefig(partial, format=path.suffix[1:].lower())
    print(picture.title, *picture.notes, sep="\n")
    print(f"The picture: {path}", file=sys.stderr)
    return 0
