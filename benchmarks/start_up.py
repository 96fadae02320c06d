"""How soon each command answers, and whether the first pulses of a live run wait."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from flowgraphs import live_delays
from gnuradio import naelgr
from inputs import keyed, paper, spaced
from measuring import NAELGR, RATE, command_seconds, ms, python, row, seconds_for, table

LEARNING = 600_000  # samples from which the tagger learns the noise, before it reports any burst


def first_pulses():
    """To be run in a new process. Every fifth burst is for the second classifier."""
    mixed = spaced("first", lambda r, n: (paper if n % 5 else keyed(1024))(r, n), 400, 40_000, 5)
    samples = np.concatenate([np.tile(mixed[:200_000], LEARNING // 200_000), mixed])
    stages = naelgr.scf_classifier(), naelgr.emitter_tracker()
    delays = live_delays(samples, RATE, len(samples) / RATE, *stages)[0]
    first, later = delays[:20], delays[20:]
    row(
        "Delay of the first 20 live pulses",
        f"Median {ms(np.median(first))}, at most {ms(max(first))}",
        f"Later ones: {ms(np.median(later))}, at most {ms(max(later))}",
    )


def building():
    """To be run in a new process."""
    makers = partial(naelgr.pulse_burst_tagger, RATE), naelgr.cwd_imager, naelgr.nael_classifier
    row("Building the three blocks", ms(sum(map(seconds_for, makers))), "")


def main():
    table("What", "Measured", "Against its baseline")
    with tempfile.TemporaryDirectory() as folder:
        samples = spaced("start", paper, 8, 16_000, 0)[200_000:]
        samples[:125_000].tofile(Path(folder, "small.cf32"))
        samples[:4000].tofile(Path(folder, "pulse.cf32"))
        gr, torch = "from gnuradio import gr", "import torch"
        for name, command, baseline in (
            ("`naelgr --help`", (*NAELGR, "--help"), gr),
            ("The import that Companion makes", ("-c", "from gnuradio import naelgr"), gr),
            ("`classify`, one pulse", (*NAELGR, "classify", "--rate=10M", "pulse.cf32"), torch),
            ("`analyze`, 1 MB", (*NAELGR, "analyze", "--rate=10M", "small.cf32"), torch),
            ("`demo`, with its report", (*NAELGR, "demo"), torch),
        ):
            seconds = command_seconds(*command, runs=5, folder=folder)
            ratio = seconds / command_seconds("-c", baseline, runs=5)
            row(name, ms(seconds), f"{ratio:.2f}× the time of `{baseline}`")
    for test in ("building", "first_pulses"):
        script = f"import start_up; start_up.{test}()"
        print(python("-c", script, folder=Path(__file__).parent), end="")
