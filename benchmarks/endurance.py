"""False alarms, overload, large files and delay. Each argument picks one; none runs all four."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pmt
import scipy.signal
from flowgraphs import RATE, chain, chain_records, seed
from gnuradio import blocks, gr
from gnuradio.naelgr.blocks.pmts import chosen_fields
from gnuradio.naelgr.detection.tagger import Tagger
from gnuradio.naelgr.dsp import shift
from gnuradio.naelgr.waveforms import channel, protocols, pulses

SIZE = gr.sizeof_gr_complex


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
        print(f"{tagger.detected} records from {count:.0e} samples of noise at {rate / 1e6:g} MS/s")


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


class Listener(gr.basic_block):
    """Notes when each PDU arrives, if asked to, and keeps nothing else."""

    def __init__(self, keep_times):
        super().__init__("listener", None, None)
        self.count, self.arrivals, self.keep_times = 0, [], keep_times
        self.message_port_register_in(pmt.intern("pdus"))
        self.set_msg_handler(pmt.intern("pdus"), self.note)

    def note(self, pdu):
        self.count += 1
        if self.keep_times:
            end = chosen_fields(pmt.car(pdu), ["end_offset"])["end_offset"]
            self.arrivals.append((end, time.perf_counter()))


class Radio(gr.sync_block):
    """Repeats samples by the clock. Unlike a throttle it cannot be held back unnoticed."""

    def __init__(self, samples, rate, seconds):
        super().__init__("radio", None, [np.complex64])
        self.samples, self.rate, self.total = samples, rate, round(seconds * rate)
        self.began, self.most_late = None, 0.0

    def work(self, inputs, outputs):
        self.began = self.began or time.perf_counter()
        sent = self.nitems_written(0)
        if sent >= self.total:
            return -1
        time.sleep(max(0, self.began + sent / self.rate + 0.002 - time.perf_counter()))
        due = int((time.perf_counter() - self.began) * self.rate) - sent
        self.most_late = max(self.most_late, due / self.rate)
        part = self.samples[sent % len(self.samples) :][: min(due, len(outputs[0]))]
        outputs[0][: len(part)] = part
        return len(part)


def dense(spacing, snr_db, count=600):
    """Paper pulses at even intervals."""
    samples, sent = protocols.stream(seed(f"dense {snr_db}"), count, snr_db)
    packed = channel.noise(seed("dense noise"), count * spacing)
    for index, pulse in enumerate(sent):
        packed[index * spacing + 100 :][: pulse.end - pulse.start] = samples[
            pulse.start : pulse.end
        ]
    return packed


def pulses_a_second(samples):
    with tempfile.NamedTemporaryFile() as file:
        samples.tofile(file)
        records, seconds = chain_records(blocks.file_source(SIZE, file.name))
    return len(records) / seconds


def overload(seconds=60):
    """Ten times the pulses that the chain can label, with `overload="drop"`."""
    pulse = pulses.swept("LFM", 400, 40).samples()
    rng = seed("overload")
    slots = [
        channel.in_noise(shift(pulse, rng.uniform(-0.3, 0.3)), rng, 3, 300, 300)
        for _ in range(3000)
    ]
    samples = np.concatenate(slots)
    can_label = pulses_a_second(samples)
    radio, listener = Radio(samples, 10 * can_label * 1000, seconds), Listener(keep_times=False)
    flowgraph, tagger = chain([radio], listener, "pdus", radio.rate, "drop")
    flowgraph.start()
    memory = []
    for _ in range(6):
        time.sleep(seconds / 6)
        memory.append(round(resident_megabytes()))
    tagger.finish()
    flowgraph.wait()
    print(f"The chain labels {can_label:.0f} of these a second. At ten times that for {seconds} s:")
    print(f"  {tagger.counts()}, {listener.count} records, memory in MB {memory}")
    print(f"  the radio was at most {radio.most_late:.3f} s behind its clock")


def delay(seconds=30):
    """From a pulse's last sample leaving the radio to its PDU, at up to half load."""
    half_load = pulses_a_second(dense(18_000, 0)) / 2
    for rate in (RATE, 250e3):
        spacing = max(round(rate / half_load), 4000)
        radio, listener = Radio(dense(spacing, 0), rate, seconds), Listener(keep_times=True)
        flowgraph, tagger = chain([radio], listener, "pdus", rate, "drop")
        flowgraph.run()
        delays = [1e3 * (when - radio.began - end / rate) for end, when in listener.arrivals]
        print(
            f"{rate / 1e6:g} MS/s, {rate / spacing:.0f} pulses a second: "
            f"median {np.median(delays):.0f} ms, "
            f"99% within {np.percentile(delays, 99):.0f} ms, {tagger.counts()}"
        )


def large_files():
    """`naelgr analyze` on 400 MB and on 4 GB of the stream protocol."""
    samples = protocols.stream(seed("large"), 2900, 0.0)[0][:50_000_000]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "large.cf32").open("wb") as file:
        for repeats in (1, 9):
            for _ in range(repeats):
                samples.tofile(file)
            log = Path(folder, f"{repeats}.jsonl")
            # The child reports its own peak: what `wait4` gives would include this process's.
            report = "print(*[l for l in open('/proc/self/status') if 'VmHWM' in l], end='')"
            script = f"from gnuradio.naelgr.cli.main import main; main(); {report}"
            began = time.perf_counter()
            command = [sys.executable, "-c", script, "analyze", "--rate=10M", file.name, "-o", log]
            peak = subprocess.run(
                command, check=True, capture_output=True, text=True
            ).stdout.split()[1]
            seconds, records = time.perf_counter() - began, log.read_text().count("\n")
            print(
                f"{file.tell() / 1e9:.1f} GB: {seconds:.1f} s, {int(peak) / 1e3:.0f} MB",
                f"for {records} records",
            )


if __name__ == "__main__":
    for name in sys.argv[1:] or ("false_alarms", "overload", "delay", "large_files"):
        globals()[name]()
