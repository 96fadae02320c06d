"""Analyse recordings side by side, in processes or on a Dask cluster."""

import functools
import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ..burst import Fields
from ..detection.limits import Limits
from ..errors import InputError
from ..recordings.opening import open_recording
from ..recordings.recording import Recording
from .analysis import analyze, label_annotations
from .classifier import Classifier, Stages

_classifier = functools.lru_cache(maxsize=2)(Stages.classifier)


class Job(NamedTuple):
    """What to do with each recording, in plain values that can travel to a worker."""

    file_settings: dict[str, Any]
    stages: Stages
    limit_settings: dict[str, Any]
    false_alarms: float
    use_annotations: bool

    def classifier(self) -> Classifier:
        """One for each process."""
        return _classifier(self.stages)

    def records(
        self, recording: Recording, advance: Callable[[float], object], is_helped: bool = False
    ) -> Iterator[Fields]:
        """The recording's records, as they are found, with or without a worker's help."""
        if self.use_annotations:
            return label_annotations(recording, self.classifier(), advance)
        limits, helper = Limits(**self.limit_settings), self.stages if is_helped else None
        return analyze(recording, self.classifier(), self.false_alarms, limits, advance, helper)


def records_in_file(job: Job, path: Path) -> list[Fields]:
    """A worker's task."""
    return list(job.records(open_recording(path, **job.file_settings), lambda count: None))


@contextmanager
def workers(jobs: int, scheduler: str | None) -> Iterator[Callable[..., Any]]:
    """A function that submits a call, and returns its future."""
    if scheduler:
        with _dask_client(scheduler) as client:
            yield functools.partial(client.submit, pure=False)
        return
    # A forked child would inherit the runtime's locks, and not its threads.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"))
    try:
        yield pool.submit
    finally:
        pool.shutdown(cancel_futures=True)


def _dask_client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ModuleNotFoundError as error:
        raise InputError("--scheduler needs Dask: pip install 'gr-naelgr[cluster]'") from error
    try:
        return Client(scheduler, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
