"""Choose a writer by a file's extension, and keep it off the inputs."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

from ..errors import InputError
from ..files import replacing
from .annotations import AnnotationLog
from .logs import CsvLog, LineLog
from .recording import Recording
from .sigmf_files import META

Output = LineLog | AnnotationLog
IfExists = Literal["refuse", "append", "replace"]

_LINE_LOGS = {".jsonl": LineLog, ".ndjson": LineLog, ".csv": CsvLog}


def check_output(path: Path, recordings: Sequence[Recording], if_exists: IfExists) -> None:
    """Refuse an output that cannot be written, or that would cost the user something."""
    suffix = path.suffix.lower()
    if suffix not in (*_LINE_LOGS, META):
        raise InputError(
            f"{path}: a log must end in .jsonl, .csv or .sigmf-meta, and a report in .html"
        )
    if suffix == META and len(recordings) > 1:
        raise InputError(f"{path} can annotate one recording, not {len(recordings)}")
    if suffix == META and any(each.is_live for each in recordings):
        raise InputError(f"{path} needs the samples in a file, and a pipe's are not kept")
    check_place(path, recordings, if_exists)


def check_place(path: Path, recordings: Sequence[Recording], if_exists: IfExists) -> None:
    """The same for a file of any kind."""
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist")
    if not path.exists():
        return
    inputs = (file for each in recordings if not each.is_live for file in each.files)
    if any(map(path.samefile, inputs)):
        raise InputError(f"{path} is an input, and is never overwritten; choose a new name")
    if path.suffix.lower() == META:
        raise InputError(f"{path} exists, and annotations are never overwritten; choose a new name")
    if if_exists == "refuse" and path.stat().st_size:
        raise InputError(f"{path} exists; choose a new name, or give --overwrite")


def open_output(path: Path, recordings: Sequence[Recording], if_exists: IfExists) -> Output:
    """A writer of records about these recordings."""
    check_output(path, recordings, if_exists)
    if path.suffix.lower() == META:
        return AnnotationLog(path, recordings[0] if recordings else None)
    return _LINE_LOGS[path.suffix.lower()](path, replace=if_exists == "replace")


@contextmanager
def writing(path: Path, recordings: Sequence[Recording], if_exists: IfExists) -> Iterator[Output]:
    """The same for one run. A log that is to be replaced stays until the new one is whole.

    Not so for a pipe, whose records are wanted as they come and cannot be had again.
    """
    check_output(path, recordings, if_exists)
    if if_exists == "replace" and path.is_file() and not any(r.is_live for r in recordings):
        with replacing(path) as partial, closing(_LINE_LOGS[path.suffix.lower()](partial)) as log:
            yield log
    else:
        with closing(open_output(path, recordings, if_exists)) as output:
            yield output
