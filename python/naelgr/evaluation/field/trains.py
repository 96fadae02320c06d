"""Figures for pulse descriptor words, and for the emitters that are deinterleaved from them."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from ...simulation.field import crowded
from ...simulation.field import trains as scenes
from ...simulation.field.scene import RATE, STRAY, Signal
from ..statistics import bootstrapped, rms, share, v_measure
from .bench import Bench, Figures, verdicts
from .scoring import TOLERANCE, Record, is_sole_train


def _frequency_bound(signal: Signal) -> float:
    """The Cramér-Rao bound on a tone's frequency: a standard deviation, in cycles a sample."""
    length, snr = signal.end - signal.start, 10 ** (signal.snr_db / 10)
    return math.sqrt(6 / (snr * length * (length**2 - 1))) / (2 * math.pi)


def descriptors(bench: Bench) -> Figures:
    """Errors of time, width, edge and frequency."""
    sent = verdicts(bench.play_many(crowded.descriptors, bench.pulses))
    found = [(signal, records[0]) for signal, records in sent if records]
    arrival = [(r.get("toa") or r["start_time"]) * RATE - s.start for s, r in found]
    duration = [r["duration"] * RATE - (s.end - s.start) for s, r in found]
    rise = [r["rise_time"] / s.parameters["rise_time"] for s, r in found if r.get("rise_time")]
    frequency = [(r["center_frequency"] / RATE - s.center) / _frequency_bound(s) for s, r in found]
    return {
        "Found": share([verdict.found for verdict in sent]),
        "`toa`: rms error in samples": bootstrapped(rms, arrival),
        "`duration`: rms error in samples": bootstrapped(rms, duration),
        "`rise_time`: median, over the truth": bootstrapped(np.median, rise),
        "Frequency: rms error, over the Cramér-Rao bound": bootstrapped(rms, frequency),
    }


def real_radars(bench: Bench) -> Figures:
    """One radar of each kind at a time."""

    def is_right(kind: str) -> bool:
        scene = scenes.real_radar(bench.rng, kind, bench.run_length)
        summaries = bench.chain.emitters(bench.play(scene).records)
        names = "pri_kind", "pri", "scan_period"
        return is_sole_train(summaries, scene.trains[0], names, TOLERANCE)

    return {
        f"Right: {kind}": share([is_right(kind) for _ in range(bench.scaled(10))])
        for kind in scenes.RADAR_KINDS
    }


def eight_radars(bench: Bench) -> Figures:
    """How well `emitter_id` parts the pulses that were found. Each stray is a class of its own."""
    scores = [
        bench.play(scenes.eight_radars(bench.rng, bench.run_length)) for _ in range(bench.scaled(2))
    ]
    measures = []
    for scored in scores:
        bench.chain.emitters(scored.records)
        found = [verdict for verdict in scored.verdicts if verdict.found]
        emitters = np.array([verdict.signal.emitter for verdict in found])
        classes = np.where(emitters == STRAY, STRAY - np.arange(len(found)), emitters)
        measures.append(v_measure(classes, [v.records[0]["emitter_id"] for v in found]))
    return {
        "Found": share([verdict.found for verdict in verdicts(scores)]),
        "V-measure": bootstrapped(np.mean, measures),
    }


def _tracked(bench: Bench, pulses: Sequence[Signal]) -> tuple[list[Record], list[Record]]:
    """The records that a faultless detector would give, in the pulses' order, and the summaries."""
    records = [
        {
            "start_offset": math.ceil(pulse.start),
            "end_offset": math.ceil(pulse.end),
            "start_time": pulse.start / RATE,
            "toa": pulse.start / RATE,
            "duration": (pulse.end - pulse.start) / RATE,
            "center_frequency": pulse.center * RATE,
            "bandwidth": pulse.bandwidth * RATE,
            "snr_db": pulse.snr_db,
            "input_rate": RATE,
            "modulation": pulse.label,
            "confidence": 1.0,
            "parameters": {},
        }
        for pulse in pulses
    ]
    return records, bench.chain.emitters(sorted(records, key=lambda each: each["end_offset"]))


def strays(bench: Bench) -> Figures:
    """Emitters that the tracker makes of chance."""
    count = bench.scaled(30_000)
    _, summaries = _tracked(bench, scenes.strays(bench.rng, count))
    return {
        f"Summaries of {count:,} strays": len(summaries),
        "Those with a `pri_kind`": sum(bool(each.get("pri_kind")) for each in summaries),
    }


def many_emitters(bench: Bench) -> Figures:
    """An emitter is reported if most of its pulses have an id that is its alone, and a summary."""
    count = bench.scaled(5000)
    pulses = scenes.many_emitters(bench.rng, count)
    records, summaries = _tracked(bench, pulses)
    ids: dict[int, Counter[int]] = defaultdict(Counter)
    for pulse, record in zip(pulses, records, strict=True):
        ids[pulse.emitter][record["emitter_id"]] += 1
    owners = Counter(n for own in ids.values() for n in own if 2 * own[n] > own.total())
    reported = sum(owners[n] == 1 for n in {summary["emitter_id"] for summary in summaries})
    return {"Reported": share(np.arange(count) < reported), "Summaries": len(summaries)}
