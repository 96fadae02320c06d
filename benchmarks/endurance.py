"""False alarms, delay, overload and large files."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import scipy.signal
from flowgraphs import Listener, Radio, chain, chain_records, live_delays
from gnuradio.naelgr.detection.tagger import Tagger
from gnuradio.naelgr.dsp import shift
from gnuradio.naelgr.simulation import channel
from inputs import chirp, paper, spaced
from measuring import NAELGR, RATE, ms, row, seed, table


def false_alarms(count=1e9):
    """Noise with roll-off, 3 dB of drift, a DC spike and a spur, at default settings."""
    taps = scipy.signal.firwin(31, 0.85).astype(np.float32)
    for rate in (RATE, 1e6):
        rng, tagger, chunk = seed(f"noise {rate}"), Tagger(rate), 1 << 18
        white = channel.noise(rng, len(taps) - 1)
        for first in range(0, int(count), chunk):
            white = np.concatenate([white[1 - len(taps) :], channel.noise(rng, chunk)])
            noise = scipy.signal.oaconvolve(white, taps, "valid")
            drift_db = 1.5 * np.sin(2 * np.pi * first / 1e8)
            spur = shift(np.ones(chunk, np.complex64), 0.2137, 2 * np.pi * (0.2137 * first % 1))
            tagger.feed(noise * np.float32(10 ** (drift_db / 20)) + np.complex64(1 + 1j) + spur)
            tagger.detector.release(tagger.detector.releasable)
        tagger.flush()
        row(f"{count:.0e} samples of noise at {rate / 1e6:g} MS/s", f"{tagger.detected} records")


def megabytes(process):
    """Resident in a process and its workers."""
    return sum(each.memory_info().rss for each in (process, *process.children())) / 1e6


def pulses_a_second(samples):
    with tempfile.NamedTemporaryFile() as file:
        samples.tofile(file)
        records, seconds = chain_records(file.name)
    return len(records) / seconds


def delay(seconds=30):
    half_load = pulses_a_second(spaced("load", paper, 1200, 16_000, 0)) / 2
    for rate in (RATE, 250e3):
        samples = spaced("delay", paper, 600, max(rate / half_load - 2000, 2000), 0)
        delays, counts = live_delays(samples, rate, seconds)
        row(
            f"Delay at {rate / 1e6:g} MS/s, {len(delays) / seconds:.0f} pulses a second",
            f"Median {ms(np.median(delays))}; 99% within {ms(np.percentile(delays, 99))}; "
            f"{counts['dropped']} of {counts['detected']:,} shed",
        )


def overload(seconds=60):
    """Ten times the pulses that the chain can label, with `overload="drop"`."""
    samples = spaced("overload", chirp(400, 0.1), 3000, 600, 3, 0.3)[200_000:]
    can_label = pulses_a_second(samples)
    radio, listener = Radio(samples, 10 * can_label * 1000, seconds), Listener(keep_times=False)
    flowgraph, tagger = chain(radio, listener, rate=radio.rate, overload="drop")
    flowgraph.start()
    memory = []
    for _ in range(6):
        time.sleep(seconds / 6)
        memory.append(round(megabytes(psutil.Process())))
    tagger.finish()
    flowgraph.wait()
    row(
        f"{10 * can_label:.0f} bursts a second for {seconds} s",
        f"{tagger.counts()}; {listener.count} records; memory in MB {memory}; "
        f"the radio was at most {radio.most_late:.1f} s behind its clock",
    )


def large_files():
    samples = spaced("large", paper, 2900, 16_000, 0)[:50_000_000]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "large.cf32").open("wb") as file:
        for repeats in (1, 9):
            for _ in range(repeats):
                samples.tofile(file)
            log, began, peak = Path(folder, f"{repeats}.jsonl"), time.perf_counter(), 0.0
            command = [sys.executable, *NAELGR, "analyze", "--rate=10M", file.name, "-o", log]
            process = psutil.Popen(command, stderr=subprocess.DEVNULL)
            while process.poll() is None:
                with contextlib.suppress(psutil.NoSuchProcess):
                    peak = max(peak, megabytes(process))
                time.sleep(0.1)
            seconds, records = time.perf_counter() - began, log.read_text().count("\n")
            row(
                f"`analyze` on {file.tell() / 1e9:.1f} GB",
                f"{seconds:.1f} s and {peak:.0f} MB, for {records:,} records",
            )


def main():
    table("Test", "Result")
    for test in (false_alarms, delay, large_files, overload):
        test()
