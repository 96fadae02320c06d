"""A process that labels batches of bursts, for any classifier that it is told of."""

import contextlib
import functools
import logging
import os
import socket
import subprocess
import sys
import threading
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from ..burst import Burst, Fields
from .classifier import Classifier, Stages
from .warm_up import warm_up_classifier

# `multiprocessing` would import the user's script again, and so start its flowgraph again.
_START = f"""
import gc, os, sys, threading
threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
gc.set_threshold(100_000)
sys.path[:] = sys.argv[2:]
from {__name__} import serve
serve(int(sys.argv[1]))
"""


class Task(NamedTuple):
    """Which classifier is to label, as its model files were at some time."""

    stages: Stages
    version: tuple[int, ...]
    mode: str | None  # nothing for the communications stage alone


@functools.lru_cache(maxsize=16)
def _classifier(stages: Stages, version: tuple[int, ...]) -> Classifier:
    classifier = stages.classifier()
    warm_up_classifier(classifier)
    return classifier


def serve(descriptor: int) -> None:
    """A worker's life."""
    connection = Connection(descriptor)
    while True:
        task, bursts = connection.recv()
        classifier = _classifier(task.stages, task.version)
        classifier.mode = task.mode
        stage = classifier if task.mode else classifier.comms
        assert stage is not None
        labels = None
        with contextlib.suppress(Exception):  # the asker then tries, and meets the error itself
            labels = stage.label(bursts)
        connection.send(labels)


class Worker:
    """This process's end of one. Hold `in_use` to talk to it."""

    def __init__(self) -> None:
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
        self.owed = self._preparing = 0

    @property
    def has_ended(self) -> bool:
        """Whether it has died or been dismissed."""
        return self._connection.closed

    def prepare(self, task: Task) -> None:
        """Have it load a classifier."""
        self._preparing += 1
        self._attempt(self._connection.send, (task, []))

    def is_ready(self, wait: bool = False) -> bool:
        """Whether it has loaded all that it was told to."""
        while self._preparing and (wait or self.has_answered()):
            self._attempt(self._connection.recv)
            self._preparing -= 1
        return not (self._preparing or self.has_ended)

    def has_answered(self) -> bool:
        """Whether `answer` would return at once."""
        return self.has_ended or self._connection.poll()

    def ask(self, task: Task, bursts: list[Burst]) -> None:
        """Send it a batch."""
        self.owed += 1
        self._attempt(self._connection.send, (task, bursts))

    def answer(self) -> list[Fields] | None:
        """The labels of the oldest batch. Nothing if it failed, or the worker has died."""
        labels: list[Fields] | None = self._attempt(self._connection.recv)
        self.owed -= 1
        return labels

    def dismiss(self) -> None:
        """End it."""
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


_shared: dict[tuple[int, int], Worker] = {}


def shared_worker(number: int) -> Worker:
    """A block is never freed, so all in a process share their workers."""
    key = os.getpid(), number
    if key not in _shared or _shared[key].has_ended:
        _shared[key] = Worker()
    return _shared[key]
