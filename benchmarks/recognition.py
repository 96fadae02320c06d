"""`Recognizer`, its stages and the tracker, each on one burst at a time."""

import time
import tracemalloc
from functools import partial

import numpy as np
from baselines import mobilenet_seconds
from gnuradio import naelgr
from gnuradio.naelgr.evaluation import trials
from gnuradio.naelgr.evaluation.emitters import tracked
from gnuradio.naelgr.families.registry import PAPER_LABELS
from gnuradio.naelgr.imaging.window import region_in_window
from gnuradio.naelgr.pdw import Stream
from gnuradio.naelgr.recognition.classifier import Classifier
from gnuradio.naelgr.recognition.comms import CommsClassifier
from gnuradio.naelgr.simulation import channel, protocols, pulses
from inputs import chirp, keyed, stretched, unknown
from measuring import RATE, SEED, mean_seconds, ms, row, seed, table


def windows_of(trial, count):
    return [each.window for each in trials.trials("speed", trial, count, SEED)]


def report(name, step, items):
    """The baseline is timed beside each figure, since a shared machine's speed drifts."""
    seconds, results = mean_seconds(step, items)
    row(name, ms(seconds), f"{mobilenet_seconds() / seconds:.3g}× as fast as MobileNetV2")
    return results


def time_recognition():
    recognize, classifier = naelgr.Recognizer().recognize, Classifier()
    runtime, recipe = classifier.runtime, classifier.card.image
    for snr_db in (-4, -10, -17):
        windows = windows_of(partial(trials.cued, snr_db), 1200)
        report(f"`recognize`, cued at {snr_db} dB", lambda x: recognize(x, 1, offset=0), windows)
    bursts = report(
        "Finding, cutting, imaging", lambda x: region_in_window(x, Stream(), recipe, 0), windows
    )
    opinions = report("PRN and NAN", lambda burst: runtime.propose([burst.image]), bursts)
    report("ARN", runtime.refine, opinions)
    for snr_db in (20, 5):
        windows = windows_of(partial(trials.comms, snr_db), 400)
        report(f"`recognize`, 1,024 symbols at {snr_db} dB", lambda x: recognize(x, 1), windows)
        bursts = [[region_in_window(window, Stream(), recipe)] for window in windows]
        report("of which the communications stage", CommsClassifier().label, bursts)
    for name, burst in (("a chirp of 64 samples", chirp(64, 0.3)), ("unknown signals", unknown)):
        report(f"`recognize`, {name}", lambda x: recognize(x, 1), in_noise(burst, 400))


def in_noise(burst, count):
    rng = seed("windows")
    clean = (burst(rng, number) for number in range(count))
    return [channel.in_noise(x, rng, 10, len(x) // 20, len(x) // 20) for x in clean]


def peak_bytes(step, item):
    tracemalloc.start()
    step(item)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def time_growth():
    recognize = partial(naelgr.Recognizer().recognize, sample_rate=1)
    lengths = (10_000, 100_000, 1_000_000)
    table("`recognize` at 10 dB", *(f"{n:,} samples" for n in lengths), "Worst step")
    for name, burst in {
        "Paper pulses, stretched": stretched,
        "Chirps, 0.3 of the band wide": lambda length: chirp(length, 0.3),
        "ASK, PSK and QAM": lambda length: keyed(length // 6),
    }.items():
        costs = []
        for length in lengths:
            windows = in_noise(burst(length), 12)
            peak = np.median([peak_bytes(recognize, window) for window in windows])
            costs.append((mean_seconds(recognize, windows)[0], peak))
        steps = np.divide(costs[1:], costs[:-1]).max(axis=0)
        cells = (f"{ms(seconds)}, {peak / 1e6:.2g} MB" for seconds, peak in costs)
        row(name, *cells, f"{steps[0]:.1f}× time, {steps[1]:.1f}× memory")


def time_tracker():
    """Beside the classifier's time for the same pulses, at 0 dB."""
    classifier, rng = Classifier(), seed("tracker")
    for count in (5, 50):
        regions = []
        for number in range(count):
            pulse = pulses.paper_pulse(PAPER_LABELS[number % 12], rng)
            interval = rng.uniform(5e-3, 12e-3)
            for slot in range(5000 // count):
                window = protocols.cued_window(pulse, rng, 0.0)
                stream = Stream(RATE, 2e5 * number, time=(0, slot * interval))
                regions.append(region_in_window(window, stream, classifier.card.image, 0.0))
        labelling, found = mean_seconds(classifier.signals_in, regions)
        records = sorted((signals[0] for signals in found), key=lambda pdw: pdw.start_time)
        tracked(records[:500])
        began = time.perf_counter()
        tracked(records)
        seconds = (time.perf_counter() - began) / len(records)
        row(
            f"Tracker, {count} emitters",
            f"{1e6 * seconds:.1f} µs a pulse",
            f"{seconds / labelling:.1%} of the classifier's time",
        )


def main():
    table("What", "Measured", "Against its baseline")
    row("MobileNetV2", ms(mobilenet_seconds()), "")
    time_recognition()
    time_tracker()
    time_growth()
