"""Pools of worker processes, for the blocks and for `analyze`.

They are loky's: that of `multiprocessing` would import the user's script in each worker, and so
start the flowgraph again.
"""

import contextlib
import functools
import gc
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from loky import process_executor

_WATCH_SECONDS = 0.2
_ENDING_SECONDS = 2.0

Result = TypeVar("Result")

_shared: dict[tuple[int, int], "Pool"] = {}
_running: set["Pool"] = set()


class Pool:
    """Workers that start with the first task. The death of one fails the tasks of all."""

    def __init__(self, size: int) -> None:
        self.is_ended = False
        self._parent = os.getpid()
        self._lock = threading.Lock()
        self._executor = process_executor.ProcessPoolExecutor(
            size, initializer=_begin, initargs=(self._parent,)
        )

    def submit(self, function: Callable[..., Result], *arguments: Any) -> "Future[Result]":
        """Raises `RuntimeError` if a worker has died, or the pool has been ended."""
        with self._lock:
            future: Future[Result] = self._executor.submit(function, *arguments)
            _running.add(self)
        _end_all_at_exit()
        return future

    def end(self) -> None:
        """End the workers at once, whatever they are doing."""
        with self._lock:
            if self.is_ended or self._parent != os.getpid():
                return
            self.is_ended = True
            _running.discard(self)
            executor = self._executor
            manager, results = executor._executor_manager_thread, executor._result_queue
            processes = executor._processes
            executor.shutdown(wait=False, kill_workers=True)
        if manager:
            manager.join(_ENDING_SECONDS)
            if manager.is_alive() and processes:  # it awaits the rest of a result, for ever
                for process in tuple(processes.values()):
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(process.pid, signal.SIGKILL)
                results._writer.close()


def shared_pool(size: int) -> Pool:
    """This process's pool of `size` workers. Once it has been ended, the next to ask gets a new."""
    key = os.getpid(), size
    if key not in _shared or _shared[key].is_ended:
        _shared[key] = Pool(size)
    return _shared[key]


@functools.cache
def _end_all_at_exit() -> None:
    """loky's own hook waits for a worker that is stuck. This one, being later, runs before it."""

    def end_all() -> None:
        for pool in tuple(_running):
            pool.end()

    threading._register_atexit(end_all)  # type: ignore[attr-defined]


def _begin(parent: int) -> None:
    os.setsid()  # it outlives Ctrl-C, to finish the bursts in flight
    gc.set_threshold(100_000)  # else much of its start goes on looking over what numba loads
    # loky would take the plans of one long burst for a leak, and start the worker again.
    process_executor._MAX_MEMORY_LEAK_SIZE = float("inf")
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_WATCH_SECONDS)
    os._exit(0)
