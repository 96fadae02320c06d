"""Label regions in the worker pool as well as in this process."""

import functools
import gc
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, wait
from typing import NamedTuple, TypeVar

import numba

from ..errors import in_range
from ..imaging.region import Region
from ..pdw import Pdw
from ..recognition.classifier import Classifier, Stages
from ..recognition.comms import CommsClassifier
from ..recognition.warm_up import warm_up_classifier
from .pool import end_pool, worker_pool

BATCH = 16  # regions

_DEPTH = 3  # batches that a worker is given at a time, so that it never waits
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

    They load the classifier's `stages`, and join in once they have. A GPU has no need of them.
    """

    def __init__(
        self, classifier: Classifier | CommsClassifier, stages: Stages, workers: int | None = None
    ) -> None:
        count = _CORES > 1 if workers is None else in_range("workers", workers, 0, 32)
        self.classifier, self._count = classifier, int(count) if stages.device == "cpu" else 0
        self._stages, self._version = stages.portable(), stages.version()
        self.pool: Executor | None = worker_pool(self._count) if self._count else None
        self._loading = [future for _ in range(self._count) if (future := self._submit([]))]

    def wait_until_ready(self) -> None:
        """Return when the workers have loaded the classifier."""
        wait(self._loading)

    def abandon_loading(self) -> None:
        """End workers that are not ready yet, for which the program's exit would wait."""
        if self.pool and not all(map(Future.done, self._loading)):
            end_pool(self.pool)

    def label(
        self,
        batches: Iterable[tuple[Tag, list[Region]]],
        label_here: Callable[[list[Region]], Signals] | None = None,
    ) -> Iterator[tuple[Tag, Signals]]:
        """Each batch's tag and signals, in order. This process labels if the workers are behind."""
        label_here = label_here or self.classifier.label
        begun: deque[tuple[Tag, list[Region], Future[Signals] | Signals]] = deque()

        def finished(to_the_last: bool) -> Iterator[tuple[Tag, Signals]]:
            while begun and (to_the_last or not _is_pending(begun[0][-1])):
                tag, regions, source = begun.popleft()
                signals = source if isinstance(source, list) else self._answer(source)
                yield tag, label_here(regions) if signals is None else signals

        try:
            for tag, regions in batches:
                yield from finished(len(begun) > 2 * _DEPTH * self._count)
                owed = sum(_is_pending(source) for *_, source in begun)
                has_room = owed < _DEPTH * self._count and all(map(Future.done, self._loading))
                future = self._submit(regions) if regions and has_room else None
                begun.append((tag, regions, future or label_here(regions)))
                yield from finished(False)
        except Exception:
            yield from finished(True)  # what was found before a read error is still wanted
            raise
        yield from finished(True)

    def _submit(self, regions: list[Region]) -> "Future[Signals] | None":
        mode = self.classifier.mode if isinstance(self.classifier, Classifier) else None
        task = _Task(self._stages, self._version, mode)
        try:
            return self.pool.submit(_label, task, regions) if self.pool else None
        except RuntimeError:  # it is broken, or was ended
            self._go_on_alone()
            return None

    def _answer(self, future: "Future[Signals]") -> Signals | None:
        """Nothing if it failed. This process then tries, and meets any error itself."""
        error = future.exception()
        if isinstance(error, BrokenExecutor):
            self._go_on_alone()
        return None if error else future.result()

    def _go_on_alone(self) -> None:
        pool, self.pool = self.pool, None
        if pool:
            logging.getLogger("naelgr").warning("a worker process ended; labelling goes on without")
            end_pool(pool)


def _is_pending(source: "Future[Signals] | Signals") -> bool:
    return not (isinstance(source, list) or source.done())
