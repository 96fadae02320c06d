"""Run Python in a process of its own, within limits."""

import os
import resource
import subprocess
import sys
from contextlib import contextmanager

NAELGR = [sys.executable, "-m", "gnuradio.naelgr"]

_CAP = """
import resource, psutil
process = psutil.Process()
memory, seconds = process.memory_info().vms, int(sum(process.cpu_times()[:2]))
resource.setrlimit(resource.RLIMIT_AS, (memory + ({megabytes} << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (seconds + {seconds},) * 2)
"""


def run_capped(imports, code, *arguments, megabytes=100, seconds=30):
    """What `code` prints, given that much memory and processor time beyond its `imports`."""
    program = f"import sys\n{imports}\n{_CAP.format(megabytes=megabytes, seconds=seconds)}\n{code}"
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True, env=environment
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@contextmanager
def room_for(size):
    """As on a nearly full disk, no file can grow past `size` bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
