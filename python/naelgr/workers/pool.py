"""The pool of worker processes, which the blocks and `analyze --jobs` share.

It is loky's: that of `multiprocessing` would import the user's script in each worker, and so start
the flowgraph again.
"""

import gc
import os
import threading
import time
from concurrent.futures import Executor

from loky import process_executor

_WATCH_SECONDS = 0.2

_pools: dict[tuple[int, int], process_executor.ProcessPoolExecutor] = {}


def worker_pool(size: int) -> Executor:
    """This process's pool of `size` workers. They start with its first task."""
    key = os.getpid(), size
    if key not in _pools:
        _pools[key] = process_executor.ProcessPoolExecutor(
            size, initializer=_begin, initargs=(os.getpid(),)
        )
    return _pools[key]


def end_pool(pool: Executor) -> None:
    """End its workers at once, whatever they are doing. The next to ask gets a new pool."""
    for key in [key for key, each in _pools.items() if each is pool]:
        _pools.pop(key).shutdown(kill_workers=True)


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
