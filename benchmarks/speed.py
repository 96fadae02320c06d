"""Time each stage and the whole chain beside the baselines. Run on an otherwise idle machine."""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from baselines import mobilenet_seconds, samples_a_second, stock_detector
from flowgraphs import RATE, chain_records, seed
from gnuradio import blocks, gr, naelgr
from gnuradio.naelgr.evaluation import trials
from gnuradio.naelgr.evaluation.emitters import tracked
from gnuradio.naelgr.evaluation.stream import score_stream
from gnuradio.naelgr.imaging.window import burst_in_window
from gnuradio.naelgr.labels import PAPER_LABELS
from gnuradio.naelgr.recognition.classifier import Classifier
from gnuradio.naelgr.recognition.comms import CommsClassifier
from gnuradio.naelgr.waveforms import channel, protocols, pulses

PULSES = 1200


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def mean_seconds(step, items):
    """The mean time an item, and the results."""
    for item in items[:24]:
        step(item)
    began = time.perf_counter()
    results = [step(item) for item in items]
    return (time.perf_counter() - began) / len(items), results


def time_recognition(mobilenet):
    def report(name, seconds):
        row(name, f"{1e3 * seconds:.3g} ms", f"{mobilenet / seconds:.3g}× as fast as MobileNetV2")

    recognize, classifier = naelgr.Recognizer().recognize, Classifier()
    runtime, recipe = classifier.runtime, classifier.card.image
    for snr_db in (-4, -10, -17):
        cued = trials.trials("speed", partial(trials.cued, snr_db), PULSES, seed=0)
        windows = [trial.window for trial in cued]
        report(
            f"`recognize`, cued at {snr_db} dB",
            mean_seconds(lambda x: recognize(x, 1, offset=0), windows)[0],
        )
        if snr_db == -4:
            seconds, bursts = mean_seconds(lambda x: burst_in_window(x, 1, recipe, 0), windows)
            report("of which finding, cutting and the image", seconds)
            seconds, opinions = mean_seconds(lambda burst: runtime.propose([burst.image]), bursts)
            report("of which PRN and NAN", seconds)
            report("ARN, when it runs", mean_seconds(runtime.refine, opinions)[0])
    rng = seed("sizes")
    for length in (64, 10_000, 100_000, 1_000_000):
        chirp = pulses.swept("LFM", length, 0.3 * length).samples()
        windows = [channel.in_noise(chirp, rng, 10, 8, 8) for _ in range(5)]
        report(
            f"`recognize`, LFM of {length:,} samples",
            mean_seconds(lambda x: recognize(x, 1), windows)[0],
        )
    windows = [
        trial.window for trial in trials.trials("speed", partial(trials.foreign, "PSK"), 200, 0)
    ]
    report("`recognize`, PSK bursts", mean_seconds(lambda x: recognize(x, 1), windows)[0])


def time_comms(mobilenet):
    radar, comms = Classifier(), CommsClassifier()
    for snr_db in (20, 5):
        windows = [t.window for t in trials.trials("speed", partial(trials.comms, snr_db), 400, 0)]
        bursts = [burst_in_window(window, 1, radar.card.image) for window in windows]
        seconds = mean_seconds(lambda burst: comms.label(replace(burst)), bursts)[0]
        row(
            f"Communications stage, 1,024 symbols at {snr_db} dB",
            f"{1e3 * seconds:.3g} ms",
            f"{mobilenet / seconds:.3g}× as fast as MobileNetV2",
        )


def time_tracker():
    """Beside the classifier's time for the same pulses, at 0 dB."""
    classifier, rng = Classifier(), seed("tracker")
    for count in (5, 50):
        bursts, records = [], []
        for number in range(count):
            pulse, interval = (
                pulses.paper_pulse(PAPER_LABELS[number % 12], rng),
                rng.uniform(5e-3, 12e-3),
            )
            for slot in range(5000 // count):
                window = protocols.cued_window(pulse, rng, 0.0)
                bursts.append(burst_in_window(window, RATE, classifier.card.image, 0.0))
                records.append({"start_time": slot * interval, "center_frequency": 2e5 * number})
        labelling, labels = mean_seconds(lambda burst: classifier.label([burst])[0], bursts)
        records = [
            b.fields | label | r for b, label, r in zip(bursts, labels, records, strict=True)
        ]
        records.sort(key=lambda record: record["start_time"])
        tracked(records[:500])
        began = time.perf_counter()
        tracked(records)
        seconds = (time.perf_counter() - began) / len(records)
        row(
            f"Tracker, {count} emitters",
            f"{1e6 * seconds:.1f} µs a pulse",
            f"{seconds / labelling:.1%} of the classifier's time",
        )


def time_tagger(file):
    rng = seed("tagger")
    pulse = channel.paper_channel(pulses.paper_pulse("P4", rng).samples(), rng)
    np.concatenate(
        [channel.in_noise(pulse, rng, 0, 250_000, 250_000 - len(pulse)) for _ in range(40)]
    ).tofile(file)

    def tagger(flowgraph, source, sink):
        flowgraph.connect(source, naelgr.pulse_burst_tagger(RATE), sink)

    stock, ours = (
        np.median([samples_a_second(file, 300_000_000, insert) for _ in range(3)])
        for insert in (stock_detector, tagger)
    )
    row("Stock detector", f"{stock / 1e6:.0f} MS/s", "")
    row("Tagger", f"{ours / 1e6:.0f} MS/s", f"{ours / stock:.2f}× the stock detector")


def time_chain(file, mobilenet):
    samples, sent = protocols.stream(seed("chain"), 2 * PULSES, 0.0)
    samples.tofile(file)
    runs = [chain_records(blocks.file_source(gr.sizeof_gr_complex, str(file))) for _ in range(3)]
    score, seconds = score_stream(sent, runs[0][0]), np.median([run[1] for run in runs])
    row(
        f"Whole chain at 0 dB ({score.right:,} of {len(sent):,} right, {score.extra} extra)",
        f"{len(samples) / seconds / 1e6:.1f} MS/s",
        f"{len(sent) / seconds * mobilenet:.1f}× MobileNetV2's pulses a second",
    )
    seconds = command_seconds("-m", "gnuradio.naelgr", "analyze", "--rate=10M", file)
    row(
        "`naelgr analyze` on that stream, start-up included",
        f"{len(samples) / seconds / 1e6:.1f} MS/s",
        "",
    )
    samples[sent[0].start : sent[0].end].tofile(file)
    seconds = command_seconds("-m", "gnuradio.naelgr", "classify", "--rate=10M", file)
    row(
        "`naelgr classify`, one pulse",
        f"{seconds:.2f} s",
        f"{seconds / command_seconds('-c', 'import torch'):.2f}× the time of `import torch`",
    )


def command_seconds(*arguments):
    times = []
    for _ in range(3):
        began = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    return np.median(times)


def main():
    mobilenet = min(mobilenet_seconds() for _ in range(3))
    row("What", "Measured", "Against its baseline")
    row("---", "---", "---")
    row("MobileNetV2", f"{1e3 * mobilenet:.1f} ms", "")
    time_recognition(mobilenet)
    time_comms(mobilenet)
    time_tracker()
    with tempfile.TemporaryDirectory() as folder:
        time_tagger(Path(folder, "sparse.cf32"))
        time_chain(Path(folder, "stream.cf32"), mobilenet)


if __name__ == "__main__":
    main()
