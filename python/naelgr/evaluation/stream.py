"""The stream protocol: pulses that the detector has to find for itself."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..analysis.recording import analyze
from ..dsp import Samples
from ..pdw import Pdw
from ..recognition.classifier import Classifier
from ..recordings.recording import Capture, Recording
from ..simulation.protocols import Sent

STREAM_RATE = 10e6


class StreamScore(NamedTuple):
    """Pulses that a record covers half of, those of them rightly labelled, and other records."""

    found: int
    right: int
    extra: int


def records_of(samples: Samples, classifier: Classifier) -> list[Pdw]:
    """Find and label the bursts in samples, with default settings."""
    capture = Capture(
        0, len(samples), lambda first, count: samples[first : first + count], STREAM_RATE
    )
    return list(analyze(Recording(Path("stream"), [capture]), classifier))


def score_stream(sent: Sequence[Sent], records: Iterable[Pdw]) -> StreamScore:
    """Match records to the pulses that were sent."""
    records = list(records)
    spans = np.array([(each.start, each.end) for each in records] or [(0, 0)])
    matches: list[Pdw | None] = []
    for pulse in sent:
        overlaps = np.minimum(spans[:, 1], pulse.end) - np.maximum(spans[:, 0], pulse.start)
        covers = 2 * overlaps.max() >= pulse.end - pulse.start
        matches.append(records[overlaps.argmax()] if covers else None)
    pairs = [(pulse, match) for pulse, match in zip(sent, matches, strict=True) if match]
    right = sum(match.modulation == pulse.label for pulse, match in pairs)
    extra = len(records) - len({id(match) for _, match in pairs})
    return StreamScore(len(pairs), right, extra)
