"""Analyse recordings side by side, in processes or on a Dask cluster."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ..detection.limits import Limits
from ..errors import InputError
from ..pdw import Pdw
from ..recognition.classifier import Classifier, Stages
from ..recordings.opening import open_recording
from ..recordings.recording import Recording
from ..workers.separate import SeparateWorkers
from .recording import analyze, label_annotations

WORTH_A_HELPER = 1 << 24  # samples; fewer are mostly done before one has started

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
        self,
        recording: Recording,
        advance: Callable[[float], object],
        is_helped: bool = False,
        first_id: int = 0,
        carriers: list[float] | None = None,
    ) -> Iterator[Pdw]:
        """The recording's records, as they are found, with or without a worker's help.

        Bursts before the `first_id` may be left out.
        """
        if self.use_annotations:
            return label_annotations(recording, self.classifier(), advance)
        limits, helper = Limits(**self.limit_settings), self.stages if is_helped else None
        return analyze(
            recording,
            self.classifier(),
            self.false_alarms,
            limits,
            advance,
            helper,
            first_id,
            carriers,
        )


def records_in_file(job: Job, path: Path) -> tuple[list[Pdw], list[float]]:
    """A worker's task. It gives the steady carriers too."""
    recording, carriers = open_recording(path, **job.file_settings), list[float]()
    return list(job.records(recording, lambda count: None, carriers=carriers)), carriers


@contextmanager
def workers(jobs: int, scheduler: str | None) -> Iterator[Callable[..., Any]]:
    """A function that submits a call, and returns its future."""
    if scheduler:
        with _dask_client(scheduler) as client:
            yield functools.partial(client.submit, pure=False)
        return
    pool = SeparateWorkers(jobs)
    try:
        yield pool.submit
    finally:
        pool.end()


def _dask_client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ModuleNotFoundError as error:
        raise InputError("--scheduler needs Dask: pip install 'gr-naelgr[cluster]'") from error
    try:
        return Client(scheduler, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
