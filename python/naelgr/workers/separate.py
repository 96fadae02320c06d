"""Run long tasks side by side, so that a worker's death costs no other task anything."""

import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from typing import Any

from .pool import Pool, Result

_ATTEMPTS = 2  # a task that kills two workers, as by its need of memory, is itself the cause


class SeparateWorkers:
    """Each worker is a pool of its own, with a thread that hands it tasks."""

    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count)
        self._pools: dict[int, Pool] = {}
        self._lock = threading.Lock()
        self._is_ended = False

    def submit(self, function: Callable[..., Result], *arguments: Any) -> "Future[Result]":
        """A task whose worker dies is tried again in a new one."""
        return self._threads.submit(self._run, function, *arguments)

    def end(self) -> None:
        """End the workers at once, whatever they are doing."""
        with self._lock:
            self._is_ended = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for pool in self._pools.values():
            pool.end()

    def _run(self, function: Callable[..., Result], *arguments: Any) -> Result:
        for _ in range(_ATTEMPTS):
            pool = self._own_pool()
            try:
                return pool.submit(function, *arguments).result()
            except BrokenExecutor:
                pool.end()
        raise BrokenExecutor(f"its worker process died {_ATTEMPTS} times, perhaps short of memory")

    def _own_pool(self) -> Pool:
        with self._lock:
            if self._is_ended:
                raise RuntimeError("the workers have been ended")
            thread = threading.get_ident()
            if thread not in self._pools or self._pools[thread].is_ended:
                self._pools[thread] = Pool(1)
            return self._pools[thread]
