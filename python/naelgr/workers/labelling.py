"""Label regions in the worker pool as well as in this process."""

import functools
import gc
import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from typing import NamedTuple, TypeVar

import numba
import numpy as np

from ..errors import in_range, is_worth_logging, traceback_of
from ..imaging.region import Region
from ..pdw import Pdw
from ..recognition.classifier import Classifier, Stages
from ..recognition.comms import CommsClassifier
from ..recognition.warm_up import warm_up_classifier
from .pool import Pool, shared_pool

BATCH = 16  # regions

_DEPTH = 3  # batches that a worker is given at a time, so that it never waits
# Seconds to wait for an answer, far above what labelling takes. A worker is then taken for stuck.
_PATIENCE, _PATIENCE_A_SAMPLE = 10.0, 2e-5
_LOADING_SECONDS = 60.0  # beyond this process's own loading
_MOST_STARTS, _REST = 4, 600.0  # of workers, in so many seconds
_CORES = numba.config.NUMBA_DEFAULT_NUM_THREADS  # type: ignore[attr-defined]

Tag = TypeVar("Tag")
Signals = list[list[Pdw]]  # of each region


class _Task(NamedTuple):
    """Which classifier is to label, as its model files were at some time."""

    stages: Stages
    version: tuple[int, ...]
    mode: str | None  # nothing for the communications stage alone


@functools.lru_cache(maxsize=16)
def _classifier(stages: Stages, version: tuple[int, ...]) -> Classifier:
    classifier = stages.classifier()
    warm_up_classifier(classifier)
    gc.freeze()
    return classifier


def _label(task: _Task, regions: list[Region]) -> Signals:
    classifier = _classifier(task.stages, task.version)
    if task.mode:
        classifier.set_mode(task.mode)
    stage = classifier if task.mode else classifier.comms
    assert stage is not None
    return stage.label(regions)


class Labeller:
    """A classifier, and `workers` that give the same labels: by default one, if it has a core.

    They load the classifier's `stages`, and join in once they have. One that dies or sticks is
    replaced. A GPU has no need of them.
    """

    def __init__(
        self, classifier: Classifier | CommsClassifier, stages: Stages, workers: int | None = None
    ) -> None:
        count = _CORES > 1 if workers is None else in_range("workers", workers, 0, 32)
        self.classifier, self._count = classifier, int(count) if stages.device == "cpu" else 0
        self._stages, self._version = stages.portable(), stages.version()
        self.pool: Pool | None = None
        self._loading: list[Future[Signals]] = []
        self._is_loaded = False
        self._starts: deque[float] = deque(maxlen=_MOST_STARTS)
        self._errors = 0
        self._start()

    def wait_until_ready(self) -> None:
        """Return when the workers have loaded the classifier, or have taken too long about it."""
        wait(self._loading, _LOADING_SECONDS)

    def abandon_loading(self) -> None:
        """End workers that are not ready yet, and are no longer wanted."""
        if self.pool and not all(map(Future.done, self._loading)):
            self.pool.end()

    def label(
        self,
        batches: Iterable[tuple[Tag, list[Region]]],
        label_here: Callable[[list[Region]], Signals] | None = None,
    ) -> Iterator[tuple[Tag, Signals]]:
        """Each batch's tag and signals, in order. This process labels if the workers are behind."""
        label_here = label_here or self.classifier.label
        begun: deque[tuple[Tag, list[Region], Pool | None, Future[Signals] | Signals]] = deque()

        def finished(to_the_last: bool) -> Iterator[tuple[Tag, Signals]]:
            while begun and (to_the_last or not _is_pending(begun[0][-1])):
                tag, regions, pool, source = begun.popleft()
                signals = (
                    source if isinstance(source, list) else self._answer(pool, source, regions)
                )
                if signals is None:
                    signals = label_here(regions)
                elif len(signals) < len(regions):
                    rest = iter(signals)
                    signals = [label_here([r])[0] if r.portrait else next(rest) for r in regions]
                yield tag, signals

        try:
            for tag, regions in batches:
                yield from finished(len(begun) > 2 * _DEPTH * self._count)
                owed = sum(_is_pending(source) for *_, source in begun)
                has_room = owed < _DEPTH * self._count and self._is_ready()
                # A piece's label is most often known here already, and its samples are many.
                theirs = [region for region in regions if region.portrait is None]
                future = self._submit(theirs) if theirs and has_room else None
                begun.append((tag, regions, self.pool, future or label_here(regions)))
                yield from finished(False)
        except Exception:
            yield from finished(True)  # what was found before a read error is still wanted
            raise
        yield from finished(True)

    def _start(self) -> None:
        """Have workers load the classifier, unless they have been failing one after another."""
        now = time.monotonic()
        if self._count and (len(self._starts) < _MOST_STARTS or now > self._starts[0] + _REST):
            self._starts.append(now)
            self.pool, self._is_loaded = None, False
            try:
                self.pool = shared_pool(self._count)
            except (OSError, NotImplementedError) as error:  # as in a container with no /dev/shm
                self._warn(f"no worker process can be started: {error}")
                self._count = 0
            self._loading = [future for _ in range(self._count) if (future := self._submit([]))]

    def _is_ready(self) -> bool:
        if self.pool is None or self.pool.is_ended:
            self._start()
        elif not self._is_loaded and all(map(Future.done, self._loading)):
            errors = [error for future in self._loading if (error := future.exception())]
            self._is_loaded = not errors
            if errors:
                self._give_up(self.pool, f"could not load\n{traceback_of(errors[0])}")
        return self._is_loaded and self.pool is not None and not self.pool.is_ended

    def _submit(self, regions: list[Region]) -> "Future[Signals] | None":
        mode = self.classifier.mode if isinstance(self.classifier, Classifier) else None
        task = _Task(self._stages, self._version, mode)
        try:
            return self.pool.submit(_label, task, regions) if self.pool else None
        except (RuntimeError, OSError) as error:
            self._give_up(self.pool, "ended" if isinstance(error, RuntimeError) else str(error))
            return None

    def _answer(
        self, pool: Pool | None, future: "Future[Signals]", regions: list[Region]
    ) -> Signals | None:
        """Nothing if it failed, and this process is to try."""
        if not future.done() and not wait([future], _patience(regions)).done:
            self._give_up(pool, "stopped answering")
        elif not (error := future.exception()):
            return future.result()
        elif isinstance(error, BrokenExecutor) or (pool and pool.is_ended):
            self._give_up(pool, "ended")
        else:
            self._warn(f"a worker process failed on a batch\n{traceback_of(error)}")
        return None

    def _give_up(self, pool: Pool | None, cause: str) -> None:
        """Its tasks fall to this process, and the next batch starts another."""
        if pool and not pool.is_ended:
            self._warn(f"a worker process {cause}")
            pool.end()

    def _warn(self, message: str) -> None:
        self._errors += 1
        if is_worth_logging(self._errors):
            logging.getLogger("naelgr").warning(message)


def _patience(regions: list[Region]) -> float:
    return _PATIENCE + _PATIENCE_A_SAMPLE * sum(np.size(region.samples) for region in regions)


def _is_pending(source: "Future[Signals] | Signals") -> bool:
    return not (isinstance(source, list) or source.done())
