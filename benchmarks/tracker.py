"""The tracker's speed, and its sorting of eight radars beside scikit-learn's HDBSCAN."""

import itertools
import time

import numpy as np
from gnuradio.naelgr.evaluation.emitters import tracked
from gnuradio.naelgr.evaluation.field.chain import Chain
from gnuradio.naelgr.evaluation.field.scoring import score
from gnuradio.naelgr.evaluation.statistics import v_measure
from gnuradio.naelgr.pdw import Envelope, Label, Pdw, Stream
from gnuradio.naelgr.simulation.field import trains
from gnuradio.naelgr.simulation.field.scene import STRAY, plain
from gnuradio.naelgr.tracking.tracker import warm_up_tracking
from measuring import RATE, row, seed, table
from sklearn.cluster import HDBSCAN

DENSE = 50_000  # pulses a second
SCENES = 4
# Of the log duration and the level, beside the frequency; each has unit variance first.
WEIGHTS = list(itertools.product((0.3, 1, 3, 10, 30, 100), (0, 0.1, 1)))
SMALLEST_CLUSTERS, NEIGHBOURS = (15, 60, 240), (5, 20)


def measured(pulses, rng):
    """As the chain measures them at 30 dB."""
    records, stream = [], Stream(RATE)
    for pulse in sorted(pulses, key=lambda each: each.end):
        start, end = (each + rng.normal(0, 0.08) for each in (pulse.start, pulse.end))
        records.append(
            Pdw(
                stream,
                round(start),
                round(end - start),
                pulse.center + rng.normal(0, 0.002) / (end - start),
                pulse.bandwidth,
                1e-3,
                1e3,
                label=Label("CW", 0.99),
                envelope=Envelope(start, end - start, peak=1e-3 * rng.normal(1, 0.01)),
            )
        )
    return records


def time_tracker():
    """In CPU time, with the last summaries."""
    rng = seed("tracker speed")
    hops = 0.05 * rng.integers(-6, 6, DENSE)
    scenes = {
        "Dense": [plain(200 * n, 30, 0.1, 30) for n in range(1, DENSE)],
        "Dense, on 12 channels": [plain(200 * n, 30, hops[n], 30) for n in range(1, DENSE)],
        "5,000 emitters": trains.many_emitters(rng, 5000),
        "30,000 strays": trains.strays(rng, 30_000),
    }
    warm_up_tracking()
    table("Tracker", "Pulses a second", "Of the dense protocol's")
    for name, pulses in scenes.items():
        records, began = measured(pulses, rng), time.process_time()
        tracked(records)
        speed = len(records) / (time.process_time() - began)
        row(name, f"{speed:,.0f}", f"{speed / DENSE:.2f}×")


def alone(labels):
    """Strays, and what HDBSCAN calls noise, are each a class of their own."""
    return np.where(labels == STRAY, STRAY - np.arange(len(labels)), labels)


def best_hdbscan(records, truth):
    """The truth chooses its settings, for each scene afresh."""
    columns = np.array(
        [(each["center_frequency"], np.log(each["duration"]), each["pwr_db"]) for each in records]
    )
    columns = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    scores = []
    for weights, smallest, neighbours in itertools.product(WEIGHTS, SMALLEST_CLUSTERS, NEIGHBOURS):
        clusterer = HDBSCAN(min_cluster_size=smallest, min_samples=neighbours, copy=True)
        scores.append(v_measure(truth, alone(clusterer.fit_predict(columns * (1, *weights)))))
    return max(scores)


def compare_sorting():
    chain, rng = Chain({}), seed("eight radars")
    table("Eight radars: V-measure", "Tracker", "HDBSCAN", "Shortfall, of HDBSCAN's")
    for number in range(SCENES):
        scene = trains.eight_radars(rng)
        scored = score(scene.signals, chain.records(scene), scene.is_window)
        chain.emitters(scored.records)
        found = [verdict for verdict in scored.verdicts if verdict.found]
        records = [verdict.records[0] for verdict in found]
        truth = alone(np.array([verdict.signal.emitter for verdict in found]))
        ours = v_measure(truth, [each["emitter_id"] for each in records])
        theirs = best_hdbscan(records, truth)
        row(
            f"Scene {number + 1}",
            f"{ours:.3f}",
            f"{theirs:.3f}",
            f"{(1 - ours) / (1 - theirs):.2f}",
        )


def main():
    time_tracker()
    compare_sorting()
