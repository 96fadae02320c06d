"""Signals that never stop: how faint they may be, and whether the chain keeps up with three."""

import time

import numpy as np
import psutil
from endurance import megabytes
from flowgraphs import Listener, Radio, chain
from gnuradio import naelgr
from gnuradio.naelgr.continuous.periods import EVIDENCE
from gnuradio.naelgr.continuous.watch import WINDOW
from gnuradio.naelgr.dsp import decibels, phasor, shift
from gnuradio.naelgr.evaluation.field.chain import Chain
from gnuradio.naelgr.evaluation.field.scoring import is_followed, score
from gnuradio.naelgr.families.linear import random_symbols
from gnuradio.naelgr.measurement.excess import excess_evidence
from gnuradio.naelgr.simulation import channel
from gnuradio.naelgr.simulation.field import always_on, radars, traffic
from measuring import RATE, row, seed, table
from scipy.optimize import brentq


def thresholds(trials=8):
    """The lowest SNR, in steps of 2 dB, at which half of the scenes are right."""
    table("Radar", "Lost below", "The limit", "Median time-bandwidth product")
    under_test = Chain({})
    for label in radars.CONTINUOUS_LABELS:
        snr_db, right, cells = -20, trials, []
        while 2 * right >= trials:
            snr_db, right = snr_db - 2, 0
            for trial in range(trials):
                scene = always_on.always_on(seed(f"{label} {trial}"), label, snr_db, WINDOW)
                scored = score(scene.signals, under_test.records(scene))
                right += bool(scored.records) and is_followed(scored)
                cells.append(
                    scene.signals[0].bandwidth * scene.signals[0].parameters["period"] * RATE
                )
        # The energy that shows in the mean period, were the period, the band and the phase known.
        count = np.median(cells)
        energy = brentq(lambda e, n: excess_evidence(n + e, n) - EVIDENCE, 0, 1e6, count)
        row(label, f"{snr_db + 2} dB", f"{decibels(energy / WINDOW):.0f} dB", f"{count:.0f}")


def three_signals(count=12_000_000):
    """Two radars and a link, and 200 pulses a second. Each radar's end joins its start."""
    rng = seed("three signals")
    samples = channel.noise(rng, count)
    for label, center, snr_db in (("LFM", 0.2, 10), ("P4", 0.0, -10)):
        shape, period = radars.continuous_period(label, rng)
        walk = np.cumsum(rng.standard_normal(count)) * 0.002
        turns = np.arange(count) * (round(count / period) / count) % 1
        radar = shape.synthesize(turns) * phasor(walk - np.linspace(0, walk[-1], count))
        samples += np.float32(10 ** (snr_db / 20)) * shift(radar, center)
    link = traffic.linear("QPSK", random_symbols("QPSK", rng, count // 16 + 50), rng, 16)
    samples += shift(link.samples[:count], -0.3)
    for start in range(20_000, count, 50_000):
        samples[start : start + 200] += shift(np.full(200, 10, np.complex64), -0.15)
    return samples * np.float32(1e-3)


def keeping_up(seconds=600):
    table("Three signals that stay on", "Result")
    radio, listener = Radio(three_signals(), RATE, seconds), Listener(keep_times=False)
    tracker = naelgr.emitter_tracker()
    flowgraph, tagger = chain(radio, naelgr.scf_classifier(), tracker, listener, overload="drop")
    process, memory, lags = psutil.Process(), [], []

    def cpu_seconds():
        return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children()))

    before = cpu_seconds()
    flowgraph.start()
    for _ in range(10):
        time.sleep(seconds / 10)
        memory.append(round(megabytes(process)))
        lags.append(round(time.perf_counter() - radio.began - radio.nitems_written(0) / RATE, 2))
    flowgraph.wait()
    row("Cores in use", f"{(cpu_seconds() - before) / seconds:.2f}")
    row("The radio behind its clock", f"{lags} s; at most {radio.most_late:.2f} s")
    row("Memory in MB", str(memory))
    row("Counts", str(tagger.counts()))
    row("Emitters", str([(each["modulation"], each["pulses"]) for each in tracker.emitters()]))


def main():
    thresholds()
    keeping_up()
