"""The tracker's protocols: interleaved trains, and the label of a weak train."""

from collections import Counter
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ..families.registry import PAPER_LABELS
from ..imaging.window import region_in_window
from ..pdw import Pdw, Stream
from ..recognition.classifier import Classifier
from ..simulation.protocols import cued_window
from ..simulation.pulses import paper_pulse
from ..simulation.trains import Radar, interleaved
from ..tracking.summary import Summary
from ..tracking.tracker import Tracker
from . import trials
from .statistics import share
from .stream import STREAM_RATE, records_of

_TRAIN, _WEAK_DB = 20, -12.0


class Sorting(NamedTuple):
    """For each detected pulse, whether it is in its emitter's train; and what was reported."""

    right: list[bool]
    summaries: list[Summary]
    interval_errors: list[float]
    sent: int


def six_emitters(rng: Generator) -> list[Radar]:
    """Two each with fixed, staggered and jittered intervals of 5 to 12 ms, spread over the band."""
    labels = rng.choice(PAPER_LABELS, 6, replace=False)
    centers = rng.permutation(np.linspace(-0.3, 0.3, 6))
    bases = rng.uniform(50_000, 120_000, 6)
    patterns = [(1,), (1,), (0.8, 1.2), (0.75, 1.2, 1.05), (1,), (1,)]
    return [
        Radar(paper_pulse(str(label), rng), center, tuple(base * np.array(pattern)), jitter)
        for label, center, base, pattern, jitter in zip(
            labels, centers, bases, patterns, (0, 0, 0, 0, 0.05, 0.1), strict=True
        )
    ]


def tracked(records: list[Pdw]) -> tuple[list[int], list[Summary]]:
    """Each record's emitter, and the summaries."""
    tracker = Tracker()
    return [tracker.add(record) for record in records], tracker.news(final=True)


def sort_trains(
    classifier: Classifier, emitters: list[Radar], rng: Generator, length: int
) -> Sorting:
    """At 0 dB, with a tenth of the pulses missing and a twentieth as many strays."""
    samples, sent = interleaved(emitters, rng, length, 0.0, missing=0.1, strays=0.05)
    records = records_of(samples, classifier)
    emitter_ids, summaries = tracked(records)
    spans = np.array([(record.start, record.end) for record in records])
    centers = np.array([record.center for record in records])
    ids: list[list[int]] = [[] for _ in emitters]
    claims: dict[int, tuple[float, int]] = {}  # a record stands for one pulse, the one it fits best
    for start, end, index in sent:
        overlaps = np.minimum(spans[:, 1], end) - np.maximum(spans[:, 0], start)
        found = np.flatnonzero(2 * overlaps >= end - start)
        if len(found):
            misfits = abs(spans[found] - (start, end)).sum(axis=1) / (end - start)
            if index >= 0:
                misfits += 10 * abs(centers[found] - emitters[index].center)
            claim, record = (float(misfits.min()), index), int(found[misfits.argmin()])
            claims[record] = min(claim, claims.get(record, claim))
    for record, (_, index) in claims.items():
        if index >= 0:
            ids[index].append(emitter_ids[record])
    owners = [Counter(each).most_common(1)[0][0] for each in ids]
    intervals = {summary["emitter_id"]: summary["pri"] or 0.0 for summary in summaries}
    return Sorting(
        [
            each == owner and owners.count(owner) == 1
            for own, owner in zip(ids, owners, strict=True)
            for each in own
        ],
        summaries,
        [
            abs(intervals.get(o, 0.0) * STREAM_RATE / fmean(e.intervals) - 1)
            for o, e in zip(owners, emitters, strict=True)
        ],
        sum(index >= 0 for _, _, index in sent),
    )


def weak_train(classifier: Classifier, label: str, rng: Generator, is_cued: bool) -> str | None:
    """The label of the largest train that twenty weak pulses make, if they make one."""
    pulse, center = paper_pulse(label, rng), rng.uniform(-0.2, 0.2)
    if is_cued:
        windows = [cued_window(pulse, rng, _WEAK_DB) for _ in range(_TRAIN)]
        streams = [Stream(STREAM_RATE, time=(0, n * 2e-3)) for n in range(_TRAIN)]
        regions = [
            region_in_window(window, stream, classifier.card.image, 0.0)
            for window, stream in zip(windows, streams, strict=True)
        ]
        records = [signals[0] for signals in classifier.label(regions)]
    else:
        emitter = Radar(pulse, center, (20_000,))
        records = records_of(
            interleaved([emitter], rng, 20_000 * _TRAIN + 6000, _WEAK_DB, 0, 0)[0], classifier
        )
    _, summaries = tracked(records)
    return max(summaries, key=lambda each: each["pulses"])["modulation"] if summaries else None


def study_emitters(classifier: Classifier, pulses: int, seed: int) -> dict[str, Any]:
    """A scene of 2 s for each 120 `pulses`, and a weak train for each 4."""
    rng = trials.generator("emitters", seed)
    length = min(20_000_000, 200_000 * pulses)
    scenes = [
        sort_trains(classifier, six_emitters(rng), rng, length) for _ in range(-(-pulses // 120))
    ]
    labels = [PAPER_LABELS[n % len(PAPER_LABELS)] for n in range(pulses // 4)]
    cued, heard = (
        [weak_train(classifier, label, rng, is_cued) for label in labels]
        for is_cued in (True, False)
    )
    pairs = list(zip(heard, labels, strict=True))
    return {
        "Six emitters: pulses with a record of their own": share(
            [n < len(s.right) for s in scenes for n in range(s.sent)]
        ),
        "Six emitters: detected pulses in the right train": share(
            [r for s in scenes for r in s.right]
        ),
        "Six emitters: scenes with exactly six trains": share(
            [len(s.summaries) == 6 for s in scenes]
        ),
        "Six emitters: mean intervals within 1%": share(
            [e < 0.01 for s in scenes for e in s.interval_errors]
        ),
        "20 cued pulses at -12 dB: label right": share(np.array(cued) == labels),
        "20 pulses in a stream at -12 dB: a train is reported": share(
            [a is not None for a, _ in pairs]
        ),
        "20 pulses in a stream at -12 dB: its label is right": share(
            [a == b for a, b in pairs if a]
        ),
    }
