"""Seeds, timers and the printed table."""

import os
import subprocess
import sys
import time

import numpy as np
from gnuradio.naelgr.evaluation import trials

RATE = 10e6
SEED = int(os.environ.get("NAELGR_SEED", "0"))
NAELGR = ("-m", "gnuradio.naelgr")


def seed(name):
    return trials.generator(f"benchmark {name}", SEED)


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def table(*headings):
    print()
    row(*headings)
    row(*["---"] * len(headings))


def ms(seconds):
    return f"{float(f'{1e3 * seconds:.3g}'):g} ms"


def seconds_for(step, *arguments):
    began = time.perf_counter()
    step(*arguments)
    return time.perf_counter() - began


def mean_seconds(step, items):
    """The mean time an item, and the results."""
    for item in items[:24]:
        step(item)
    began = time.perf_counter()
    results = [step(item) for item in items]
    return (time.perf_counter() - began) / len(items), results


def python(*arguments, folder=None):
    """What a new interpreter prints."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, cwd=folder).stdout


def command_seconds(*arguments, runs=3, folder=None):
    return np.median([seconds_for(lambda: python(*arguments, folder=folder)) for _ in range(runs)])
