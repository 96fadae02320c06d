"""Run the protocols, and gather their results as plain data."""

import copy
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from tqdm import tqdm

from ..analysis.recording import label_span
from ..families.registry import PAPER_LABELS, registry
from ..networks.model_file import ModelPath
from ..pdw import UNKNOWN, Label
from ..recognition.classifier import Classifier
from ..recognition.warm_up import warm_up_classifier
from ..recordings.recording import Recording
from ..simulation.protocols import stream
from ..training.own_data import labelled_spans
from . import gates, trials
from .cued import Table, run_branches
from .statistics import calibration, calibration_error, confusion, share
from .stream import records_of, score_stream

Item = TypeVar("Item")

CUED_SNRS = (-20, -17, -15, -12, -10, -8, -4, 0)
STREAM_SNRS = (-12, -10, -4, 0)
CONFUSION_SNRS = (-4, -15, -17)
_CALIBRATED_UP_TO = -8
_GATE_EXAMPLES_A_PULSE = 100
_LOW_CONFIDENCE = 0.5


def progress(items: Iterable[Item], name: str, total: int) -> Iterable[Item]:
    """The items, under a bar where there is a terminal."""
    return tqdm(items, name, total, leave=False, disable=None)


def study_cued(classifier: Classifier, model: ModelPath, pulses: int, seed: int) -> dict[str, Any]:
    """The cued protocol and the gates, with `pulses` trials for each figure."""
    warm_up_classifier(classifier)
    cued = (
        (float(snr_db), trial)
        for snr_db in CUED_SNRS
        for trial in trials.trials(f"cued {snr_db}", partial(trials.cued, snr_db), pulses, seed)
    )
    table = run_branches(classifier, progress(cued, "cued", pulses * len(CUED_SNRS)))
    map_trust = gates.map_only_trust(model, table["gradient_map"], _GATE_EXAMPLES_A_PULSE * pulses)
    weak = _where(table, table["snr_db"] <= _CALIBRATED_UP_TO)
    answers = weak["confidence"], weak["answer"] == weak["truth"]
    return {
        "cued": {snr_db: _cued(_where(table, table["snr_db"] == snr_db)) for snr_db in CUED_SNRS},
        "calibration": {"error": calibration_error(*answers), "bins": calibration(*answers)},
        "gates": gates.study_gates(table, map_trust, trials.generator("gates", seed)),
        "f_max": gates.strongest_rows(_where(table, table["snr_db"] == -15)),
    }


def study_streams(classifier: Classifier, pulses: int, seed: int) -> dict[int, Any]:
    """The stream protocol at each SNR."""
    snrs = progress(STREAM_SNRS, "stream", len(STREAM_SNRS))
    return {snr_db: _stream(classifier, snr_db, pulses, seed) for snr_db in snrs}


def study_recordings(classifier: Classifier, recordings: Sequence[Recording]) -> dict[str, Any]:
    """The answers for the bursts that SigMF annotations label."""
    spans = labelled_spans(recordings, (*classifier.card.classes, *registry().keyed))
    found = (label_span(r, classifier, span) for r, span in progress(spans, "bursts", len(spans)))
    labels = [signals[0].label for signals in found if signals[0].label]
    truth = np.array([span.label for _, span in spans])
    answers = np.array([label.modulation for label in labels])
    right, confidence = truth == answers, np.array([label.confidence for label in labels])
    return {
        "recordings": [recording.name for recording in recordings],
        "accuracy": share(right),
        "by_class": {
            label: share(right[truth == label]) for label in dict.fromkeys(truth.tolist())
        },
        "confusion": confusion(truth, answers),
        "calibration": {
            "error": calibration_error(confidence, right),
            "bins": calibration(confidence, right),
        },
    }


def _where(table: Table, chosen: Any) -> Table:
    return {name: column[chosen] for name, column in table.items()}


def _cued(table: Table) -> dict[str, Any]:
    truth, arn_ran = table["truth"], table["arn_ran"]
    return {
        "accuracy": share(table["answer"] == truth),
        "networks": share(np.where(arn_ran, table["deep"], table["quick"]) == truth),
        "prn": share(table["quick"] == truth),
        "arn_ran": share(arn_ran),
        "parameters": share(table["parameters_right"]),
        "arn_runs": {label: int(arn_ran[truth == label].sum()) for label in PAPER_LABELS},
        "confusion": confusion(truth, table["answer"]),
    }


def study_beyond(classifier: Classifier, pulses: int, seed: int) -> dict[str, Any]:
    """The radar stage on what the paper leaves out."""
    radar_stage = copy.copy(classifier)
    radar_stage.comms = None  # to it, PSK and QAM are foreign

    def answers(name: str, protocol: trials.Protocol) -> Iterable[tuple[trials.Trial, Label]]:
        for trial in progress(trials.trials(name, protocol, pulses, seed), name, pulses):
            yield trial, trial.answer(radar_stage)

    results = {
        name: share([trial.accepts(answer) for trial, answer in answers(name, protocol)])
        for name, protocol in trials.BEYOND_THE_PAPER.items()
    }
    modest = [
        answer.modulation == UNKNOWN or answer.confidence < _LOW_CONFIDENCE
        for _, answer in answers("empty", trials.empty)
    ]
    return results | {"Empty windows answered unknown, or under 50% sure": share(modest)}


def _stream(classifier: Classifier, snr_db: float, pulses: int, seed: int) -> dict[str, Any]:
    samples, sent = stream(trials.generator(f"stream {snr_db}", seed), pulses, snr_db)
    score = score_stream(sent, records_of(samples, classifier))
    return {
        "found": share(np.arange(pulses) < score.found),
        "right": share(np.arange(pulses) < score.right),
        "extra": score.extra,
    }
