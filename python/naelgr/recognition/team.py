"""Label bursts in other processes as well as this one, since Python's threads share one core."""

import logging
import os
import socket
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import numba

from ..burst import Burst, Fields
from .classifier import Classifier, Stages
from .warm_up import warm_up_classifier

BATCH = 8  # bursts. The answers to a few must fit a socket's buffer
DEFAULT_WORKERS = 1 if numba.config.NUMBA_DEFAULT_NUM_THREADS > 1 else 0  # type: ignore[attr-defined]

_DEPTH = 4  # batches that a worker is given at a time, so that it never waits
# `multiprocessing` would import the user's script again, and so start its flowgraph again.
_START = f"""
import gc, os, sys, threading
threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
gc.set_threshold(100_000)
sys.path[:] = sys.argv[2:]
from {__name__} import serve
serve(int(sys.argv[1]))
"""

Tag = TypeVar("Tag")


def serve(descriptor: int) -> None:
    """A worker's life."""
    connection = Connection(descriptor)
    classifier = connection.recv().classifier()
    warm_up_classifier(classifier)
    connection.send([])
    while True:
        classifier.mode, bursts = connection.recv()
        connection.send(classifier.label(bursts))


class _Worker:
    def __init__(self, stages: Stages) -> None:
        ours, theirs = socket.socketpair()
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 21)  # for a batch to wait in
        self._connection = Connection(ours.detach())
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, str(theirs.fileno()), *map(str, sys.path)],
                stdin=subprocess.PIPE,  # its closing ends the worker, even in mid-compilation
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # it outlives Ctrl-C, to finish the bursts in flight
            )
        self.in_use = threading.Lock()
        self.owed, self._is_starting = 0, True
        self._attempt(self._connection.send, stages)

    @property
    def has_ended(self) -> bool:
        return self._connection.closed

    def is_ready(self, wait: bool = False) -> bool:
        if self._is_starting and (wait or self.has_answered()):
            self._attempt(self._connection.recv)
            self._is_starting = False
        return not (self._is_starting or self.has_ended)

    def has_answered(self) -> bool:
        return self.has_ended or self._connection.poll()

    def ask(self, mode: str, bursts: list[Burst]) -> None:
        self.owed += 1
        self._attempt(self._connection.send, (mode, bursts))

    def answer(self) -> list[Fields] | None:
        """To the oldest open question. Nothing if the worker has died."""
        labels: list[Fields] | None = self._attempt(self._connection.recv)
        self.owed -= 1
        return labels

    def dismiss(self) -> None:
        if not self.has_ended:
            self._connection.close()
            self._process.kill()
            self._process.communicate()

    def _attempt(self, step: Any, *message: Any) -> Any:
        try:
            return None if self.has_ended else step(*message)
        except (EOFError, OSError):
            logging.getLogger("naelgr").warning("a worker process ended; labelling goes on without")
            self.dismiss()
            return None


# A block is never freed, so those with the same model share their workers.
_shared: dict[tuple[object, ...], _Worker] = {}


def _shared_worker(stages: Stages, number: int) -> _Worker:
    key = os.getpid(), stages, stages.version(), number
    if key not in _shared or _shared[key].has_ended:
        _shared[key] = _Worker(stages)
    return _shared[key]


class Team:
    """A classifier, and workers that give the same labels. On a GPU there is no need of them."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier, self._workers = classifier, list[_Worker]()

    def hire(self, stages: Stages, count: int) -> None:
        """Start workers with the classifier's settings. They join in once they are ready."""
        numbers = range(count if stages.device == "cpu" else 0)
        stages = stages._replace(mode="adaptive")  # each batch names its own
        self._workers = [_shared_worker(stages, number) for number in numbers]

    def warm_up(self) -> None:
        """Return when all are ready."""
        warm_up_classifier(self.classifier)
        for worker in self._workers:
            if worker.in_use.acquire(blocking=False):
                worker.is_ready(wait=True)
                worker.in_use.release()

    def label(
        self, batches: Iterable[tuple[Tag, list[Burst]]]
    ) -> Iterator[tuple[Tag, list[Fields]]]:
        """Each batch's tag and labels, in order. This process labels if the workers are behind."""
        workers = [worker for worker in self._workers if worker.in_use.acquire(blocking=False)]
        begun: deque[tuple[Tag, list[Burst], _Worker | list[Fields]]] = deque()

        def finished(wait: bool) -> Iterator[tuple[Tag, list[Fields]]]:
            while begun and (wait or isinstance(begun[0][2], list) or begun[0][2].has_answered()):
                tag, bursts, source = begun.popleft()
                labels = source if isinstance(source, list) else source.answer()
                yield tag, self.classifier.label(bursts) if labels is None else labels

        try:
            for tag, bursts in batches:
                yield from finished(wait=len(begun) > 2 * _DEPTH * len(workers))
                free = [each for each in workers if each.owed < _DEPTH and each.is_ready()]
                if bursts and free:
                    worker = min(free, key=lambda each: each.owed)
                    worker.ask(self.classifier.mode, bursts)
                    begun.append((tag, bursts, worker))
                else:
                    begun.append((tag, bursts, self.classifier.label(bursts)))
                    yield from finished(wait=False)
        except Exception:
            yield from finished(wait=True)  # what was found before a read error is still wanted
            raise
        else:
            yield from finished(wait=True)
        finally:
            for worker in workers:
                if worker.owed:
                    worker.dismiss()
                worker.in_use.release()
