"""The tagger and the chain beside their baselines, and every way in on streams of many kinds."""

import os
import tempfile
from pathlib import Path

import numpy as np
from baselines import mobilenet_seconds, samples_a_second, stock_detector
from flowgraphs import chain, chain_records, file_source
from gnuradio import blocks, gr, naelgr
from gnuradio.naelgr.evaluation.stream import score_stream
from gnuradio.naelgr.recordings.fields import from_fields
from gnuradio.naelgr.simulation import protocols
from inputs import STREAMS, paper, spaced
from measuring import NAELGR, RATE, command_seconds, row, seconds_for, seed, table

APP = Path(__file__).parents[1] / "apps" / "intercept_n210.py"


def tagger(flowgraph, source, sink):
    flowgraph.connect(source, naelgr.pulse_burst_tagger(RATE), sink)


def time_tagger(file):
    spaced("tagger", paper, 40, 498_000, 0).tofile(file)
    runs = [
        [samples_a_second(file, 300_000_000, x) for x in (stock_detector, tagger)] for _ in "123"
    ]
    stock, ours = np.median(runs, axis=0)
    row("Stock detector", f"{stock / 1e6:.0f} MS/s", "")
    row("Tagger", f"{ours / 1e6:.0f} MS/s", f"{ours / stock:.2f}× the stock detector")


def time_chain(file):
    samples, sent = protocols.stream(seed("chain"), 2400, 0.0)
    samples.tofile(file)
    os.sync()  # or writing it to disk would share the cores
    runs = [(*chain_records(file), mobilenet_seconds()) for _ in range(7)]
    score, seconds = (
        score_stream(sent, map(from_fields, runs[0][0])),
        np.median([run[1] for run in runs]),
    )
    ratios = sorted(len(sent) / elapsed * mobilenet for _, elapsed, mobilenet in runs)
    row(
        f"Whole chain at 0 dB ({score.right:,} of {len(sent):,} right, {score.extra} extra)",
        f"{len(samples) / seconds / 1e6:.1f} MS/s",
        f"{ratios[3]:.1f}× MobileNetV2's pulses a second ({ratios[0]:.1f} to {ratios[-1]:.1f})",
    )


def every_block_seconds(file):
    """With the second classifier, the tracker, a log, and every burst played as a stream."""
    tracker, logger = naelgr.emitter_tracker(), naelgr.pulse_logger(file.with_suffix(".jsonl"))
    flowgraph, _ = chain(file_source(file), naelgr.scf_classifier(), tracker, logger)
    router, player = naelgr.modulation_router([]), naelgr.burst_to_stream()
    flowgraph.msg_connect(tracker, "pdus", router, "pdus")
    flowgraph.msg_connect(router, "rest", player, "pdus")
    flowgraph.connect(player, blocks.null_sink(gr.sizeof_gr_complex))
    return seconds_for(flowgraph.run)


def time_interfaces(file):
    """The commands' start-up, timed on a short file, is left out."""
    commands = (*NAELGR, "analyze", "--rate=10M", file), (APP, "--rate=10M", "--replay", file)
    spaced("short", paper, 3, 1000, 0).tofile(file)
    start_ups = [command_seconds(*command) for command in commands]
    table("MS/s", "Bursts", "Tagger", "Chain", "Every block", "`analyze`", "The app")
    for name, recipe in STREAMS.items():
        samples = spaced(name, *recipe)
        samples.tofile(file)
        os.sync()
        records, chain_seconds = chain_records(file)
        times = (
            len(samples) / samples_a_second(file, len(samples), tagger),
            chain_seconds,
            every_block_seconds(file),
            *(command_seconds(*c, runs=1) - s for c, s in zip(commands, start_ups, strict=True)),
        )
        row(name, f"{len(records):,}", *(f"{len(samples) / each / 1e6:.3g}" for each in times))


def main():
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "stream.cf32")
        table("What", "Measured", "Against its baseline")
        time_tagger(file)
        time_chain(file)
        time_interfaces(file)
