"""Label bursts in other processes as well as this one, since Python's threads share one core."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numba

from ..burst import Burst, Fields
from ..errors import in_range
from .classifier import Classifier, Stages
from .comms import CommsClassifier
from .worker import Task, Worker, shared_worker

BATCH = 16  # bursts. The answers to a few must fit a socket's buffer

_DEPTH = 3  # batches that a worker is given at a time, so that it never waits
_CORES = numba.config.NUMBA_DEFAULT_NUM_THREADS  # type: ignore[attr-defined]

Tag = TypeVar("Tag")


class Team:
    """A classifier, and workers that give the same labels."""

    def __init__(self, classifier: Classifier | CommsClassifier) -> None:
        self.classifier, self._workers = classifier, list[Worker]()

    def hire(self, stages: Stages, count: int | None = None) -> None:
        """Start workers with the classifier's settings: by default one, if it has a core.

        They join in once they are ready. On a GPU there is no need of them.
        """
        count = _CORES > 1 if count is None else int(in_range("workers", count, 0, 32))
        self._stages, self._version = stages.portable(), stages.version()
        self._workers = [shared_worker(n) for n in range(count if stages.device == "cpu" else 0)]
        for worker in self._idle_workers():
            worker.prepare(self._task())

    def wait_until_ready(self) -> None:
        """Return when the workers have loaded the classifier."""
        for worker in self._idle_workers():
            worker.is_ready(wait=True)

    def label(
        self,
        batches: Iterable[tuple[Tag, list[Burst]]],
        label_here: Callable[[list[Burst]], list[Fields]] | None = None,
    ) -> Iterator[tuple[Tag, list[Fields]]]:
        """Each batch's tag and labels, in order. This process labels if the workers are behind."""
        label_here = label_here or self.classifier.label
        held: list[Worker] = []
        begun: deque[tuple[Tag, list[Burst], Worker | list[Fields]]] = deque()

        def finished(wait: bool) -> Iterator[tuple[Tag, list[Fields]]]:
            while begun and (wait or isinstance(begun[0][2], list) or begun[0][2].has_answered()):
                tag, bursts, source = begun.popleft()
                labels = source if isinstance(source, list) else source.answer()
                yield tag, label_here(bursts) if labels is None else labels

        try:
            for tag, bursts in batches:
                yield from finished(wait=len(begun) > 2 * _DEPTH * len(held))
                if bursts and (worker := self._least_busy(held)):
                    worker.ask(self._task(), bursts)
                    begun.append((tag, bursts, worker))
                else:
                    begun.append((tag, bursts, label_here(bursts)))
                    yield from finished(wait=False)
        except Exception:
            yield from finished(wait=True)  # what was found before a read error is still wanted
            raise
        else:
            yield from finished(wait=True)
        finally:
            for worker in held:
                if worker.owed:
                    worker.dismiss()
                worker.in_use.release()

    def _task(self) -> Task:
        mode = self.classifier.mode if isinstance(self.classifier, Classifier) else None
        return Task(self._stages, self._version, mode)

    def _idle_workers(self) -> Iterator[Worker]:
        for worker in self._workers:
            if worker.in_use.acquire(blocking=False):
                try:
                    yield worker
                finally:
                    worker.in_use.release()

    def _least_busy(self, held: list[Worker]) -> Worker | None:
        """One with room for a batch. Those that no other team is using join `held`."""
        held += [w for w in self._workers if w not in held and w.in_use.acquire(blocking=False)]
        free = [worker for worker in held if worker.owed < _DEPTH and worker.is_ready()]
        return min(free, key=lambda worker: worker.owed, default=None)
