"""`naelgr analyze`."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from .. import __version__
from ..analysis.jobs import WORTH_A_HELPER, Job, records_in_file, workers
from ..detection.detector import checked_false_alarms
from ..detection.limits import Limits
from ..errors import InputError, in_range
from ..pdw import Pdw
from ..recognition.classifier import Stages
from ..recordings.emitters import background_text, table_text
from ..recordings.finding import files_named
from ..recordings.logs import json_line, readable_line
from ..recordings.opening import open_recording
from ..recordings.progress import Progress
from ..recordings.recording import Recording
from ..recordings.sigmf_files import members
from ..text import as_unicode
from . import options
from .piping import is_piped, listening
from .results import Results
from .running import Arguments, complain, unwinding_on_sigterm


def main(arguments: Arguments) -> int:
    """A bad file is reported, and the rest are still analysed."""
    in_range("--jobs", arguments.jobs, 1, 1024)
    job = job_of(arguments)
    failures: list[Exception] = []
    recordings = _open_all(arguments, failures)
    if not recordings:
        return 1
    progress = _progress(arguments, job, recordings)
    resuming = bool(arguments.resume and progress and progress.is_only_about(recordings))
    results = Results(
        arguments, recordings, "replace" if arguments.overwrite or resuming else "refuse"
    )
    is_silent = bool(arguments.output or arguments.emitters) and not arguments.json
    carriers: list[float] = []
    with ExitStack() as stack:
        stack.enter_context(listening(recordings[0]))
        job.classifier()  # a bad model is reported before any output is touched
        stack.enter_context(unwinding_on_sigterm())
        is_shared = arguments.scheduler or min(arguments.jobs, len(recordings)) > 1
        submit = (
            stack.enter_context(workers(arguments.jobs, arguments.scheduler)) if is_shared else None
        )
        stack.enter_context(results)
        if progress:
            progress.begin(afresh=not resuming)
        todo = [each for each in recordings if not (progress and progress.has(each))]
        futures = {id(r): submit(records_in_file, job, r.path.absolute()) for r in todo if submit}
        total = sum(recording.length for recording in todo)
        bar = stack.enter_context(
            tqdm(total=total, unit="S", unit_scale=True, leave=False, disable=None)
        )
        stack.enter_context(logging_redirect_tqdm())
        for recording, source in zip(recordings, _sources(recordings), strict=True):
            if len(recordings) > 1 and not (is_silent or arguments.json):
                bar.write(f"{source}:")
            records = _records(
                job, recording, progress, futures.pop(id(recording), None), bar, carriers
            )
            for record in results.taking(
                recording, source, _until_failure(records, source, failures)
            ):
                if not is_silent:
                    bar.write(json_line(record) if arguments.json else readable_line(record))
                    print(end="", flush=recording.is_live)
    results.conclude()
    sys.stdout.flush()
    if results.emitters:
        print(table_text(results.emitters), file=sys.stderr)
    if skipped := len(recordings) - len(todo):
        print(f"{skipped} of {len(recordings)} recordings were already finished", file=sys.stderr)
    if carriers:
        print(background_text(carriers), file=sys.stderr)
    print(summary(results.counts), file=sys.stderr)
    return 1 if failures else 0


def summary(counts: Counter[str]) -> str:
    """Such as `3 bursts: 2 LFM, 1 P4`."""
    total = counts.total()
    kinds = ", ".join(f"{count} {label}" for label, count in counts.most_common())
    return f"{total} burst{'s' * (total != 1)}: {kinds}" if total else "No bursts found"


def job_of(arguments: Arguments) -> Job:
    """What the options ask to be done with each recording."""
    Limits(**options.limit_settings(arguments))
    return Job(
        options.file_settings(arguments),
        Stages(**options.stage_settings(arguments)).portable(),
        options.limit_settings(arguments),
        checked_false_alarms(arguments.false_alarms),
        arguments.use_annotations,
    )


def _progress(arguments: Arguments, job: Job, recordings: list[Recording]) -> Progress | None:
    outputs = [*arguments.output, *filter(None, [arguments.emitters])]
    if arguments.resume and not outputs:
        raise InputError("--resume needs the --output of the run that it continues")
    if not outputs or recordings[0].is_live:
        return None
    progress = Progress(outputs, (__version__, job, job.stages.version()))
    return progress if arguments.resume or len(recordings) > 1 or progress.folder.exists() else None


def _records(
    job: Job,
    recording: Recording,
    progress: Progress | None,
    future: Any,
    bar: tqdm,
    carriers: list[float],
) -> Iterator[Pdw]:
    if progress and progress.has(recording):
        yield from progress.read(recording)
        return
    is_helped = bar.total > WORTH_A_HELPER
    if future:
        records, found = future.result()
        carriers += found
        bar.update(recording.length)
    else:
        records = job.records(recording, bar.update, is_helped, carriers=carriers)
    yield from progress.keeping(recording, records) if progress else records


def _until_failure(records: Iterator[Pdw], source: str, failures: list[Exception]) -> Iterator[Pdw]:
    try:
        yield from records
    except Exception as error:  # also a worker's death, which each executor names differently
        failures.append(error)
        complain(
            error if isinstance(error, InputError | OSError) else InputError(f"{source}: {error!r}")
        )


def _sources(recordings: list[Recording]) -> list[str]:
    """The files' names, with as much of their folders as differs."""
    folders = [recording.path.absolute().parent for recording in recordings]
    common = os.path.commonpath(folders)
    return [
        as_unicode(str(folder.relative_to(common) / recording.name))
        for folder, recording in zip(folders, recordings, strict=True)
    ]


def _open_all(arguments: Arguments, failures: list[Exception]) -> list[Recording]:
    """Each recording once, although a pattern such as `take.*` names both of its files."""
    recordings: dict[Path, Recording] = {}

    def attempt(step: Any, *path: Path, **settings: Any) -> Any:
        try:
            return step(*path, **settings)
        except (InputError, OSError) as error:
            complain(error)
            failures.append(error)
            return None

    settings = options.file_settings(arguments) | {"may_be_pipe": is_piped(arguments)}
    files = (file for name in arguments.files for file in attempt(files_named, name) or ())
    for member in (member for file in files for member in attempt(members, file) or ()):
        if recording := attempt(open_recording, member, **settings):
            recordings.setdefault(recording.identity, recording)
    found = list(recordings.values())
    return found if arguments.use_annotations else _without_twins(found)


def _without_twins(recordings: list[Recording]) -> list[Recording]:
    """Leave out the annotations that an earlier run wrote, which link to samples already here."""
    files = [each.plain[0] if each.plain else each.path for each in recordings]
    originals = {file.resolve() for file in files if not file.is_symlink()}
    return [
        recording
        for recording, file in zip(recordings, files, strict=True)
        if not (file.is_symlink() and file.resolve() in originals)
    ]
