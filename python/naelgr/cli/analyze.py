"""`naelgr analyze`."""

import sys
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from ..detection.detector import checked_false_alarms
from ..detection.limits import Limits
from ..errors import InputError
from ..recognition.analysis import analyze, label_annotations
from ..recognition.classifier import Classifier
from ..recordings.logs import json_line, readable_line
from ..recordings.opening import open_recording
from ..recordings.outputs import IfExists, check_output, open_output
from ..recordings.recording import Recording
from . import options
from .running import Arguments, complain


def main(arguments: Arguments) -> int:
    """A file that cannot be opened is reported, and the rest are still analysed."""
    limits = Limits(**options.limit_settings(arguments))
    false_alarms = checked_false_alarms(arguments.false_alarms)
    recordings, all_opened = _open_all(arguments)
    if not recordings:
        return 1
    if_exists: IfExists = "replace" if arguments.overwrite else "refuse"
    paths = list({path.resolve(): path for path in arguments.output}.values())
    for path in paths:
        check_output(path, recordings, if_exists)
        if any(path.resolve() == file.resolve() for file in arguments.files):
            raise InputError(f"{path} is an input, and is never overwritten; choose a new name")
    classifier = Classifier(**options.model_settings(arguments))

    counts: Counter[str] = Counter()
    total = sum(recording.length for recording in recordings)
    with ExitStack() as stack:
        outputs = [
            stack.enter_context(closing(open_output(p, recordings, if_exists))) for p in paths
        ]
        progress = stack.enter_context(
            tqdm(total=total, unit="S", unit_scale=True, leave=False, disable=None)
        )
        stack.enter_context(logging_redirect_tqdm())
        for recording in recordings:
            if len(recordings) > 1 and not (outputs or arguments.json):
                progress.write(f"{recording.name}:")
            if arguments.use_annotations:
                records = label_annotations(recording, classifier, progress.update)
            else:
                records = analyze(recording, classifier, false_alarms, limits, progress.update)
            for record in records:
                counts[record["modulation"]] += 1
                for output in outputs:
                    output.write(record)
                if arguments.json or not outputs:
                    progress.write(json_line(record) if arguments.json else readable_line(record))
    sys.stdout.flush()
    print(summary(counts), file=sys.stderr)
    return 0 if all_opened else 1


def summary(counts: Counter[str]) -> str:
    """Such as `3 bursts: 2 LFM, 1 P4`."""
    total = counts.total()
    kinds = ", ".join(f"{count} {label}" for label, count in counts.most_common())
    return f"{total} burst{'s' * (total != 1)}: {kinds}" if total else "No bursts found"


def _open_all(arguments: Arguments) -> tuple[list[Recording], bool]:
    """Each recording once, although a pattern such as `take.*` names both of its files."""
    recordings: dict[Path, Recording] = {}
    all_opened = True
    for file in arguments.files:
        try:
            recording = open_recording(file, **options.file_settings(arguments))
            recordings.setdefault((*recording.files, recording.path)[0].resolve(), recording)
        except (InputError, OSError) as error:
            complain(error)
            all_opened = False
    return list(recordings.values()), all_opened
