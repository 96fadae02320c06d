"""Bursts from users' annotated recordings, for fine-tuning and evaluation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..dsp import Samples, copy_finite, power
from ..errors import InputError
from ..families.registry import registry
from ..imaging.window import UPPER_HALF, WHOLE_BAND
from ..measurement.locate import Place, locate
from ..recordings.recording import Annotation, Recording, log
from ..simulation import channel

_LONGEST = 1 << 17  # samples of a burst that fine-tuning keeps


class OwnBurst(NamedTuple):
    """A labelled window, and the band in which its burst lies."""

    label: str
    window: Samples
    guard_band: tuple[float, float]
    one_sided: bool

    def varied(self, rng: Generator) -> tuple[Samples, Place]:
        """With its ends trimmed and, half the time, in more noise."""
        # A few bursts of random data are soon learned by heart, unless each is seen in many parts.
        is_cropped = self.label not in registry().radar and rng.random() < 0.6
        lost = (rng.uniform(0, 0.3 if is_cropped else 0.04, 2) * len(self.window)).astype(int)
        window = self.window[lost[0] : len(self.window) - lost[1]]
        if rng.random() < 0.5:
            level = float(power(window).mean()) * 10 ** rng.uniform(-2, 0.3)
            window = window + channel.noise(rng, len(window), level)
        return window, locate(window, None, self.guard_band, self.one_sided)


def labelled_spans(
    recordings: Sequence[Recording], classes: Sequence[str]
) -> list[tuple[Recording, Annotation]]:
    """The annotations that have a label. A class may be named in any letter case."""
    spelling = {name.casefold(): name for name in classes}
    spans = []
    for recording in recordings:
        annotations = recording.annotations()
        labelled = [each for each in annotations if each.label.strip()]
        if not labelled:
            raise InputError(f"{recording.path} has no SigMF annotations with a core:label")
        if len(labelled) < len(annotations):
            skipped = len(annotations) - len(labelled)
            log.warning(
                "%s: %d annotations have no label, and are skipped", recording.path, skipped
            )
        for each in labelled:
            label = spelling.setdefault(each.label.strip().casefold(), each.label.strip())
            spans.append((recording, each._replace(label=label)))
    return spans


def own_bursts(recordings: Sequence[Recording], classes: Sequence[str]) -> list[OwnBurst]:
    """Read the labelled bursts."""
    bursts = []
    for recording, span in labelled_spans(recordings, classes):
        capture = recording.capture_at(span.start)
        window = recording.read(span.start, min(span.end, capture.end, span.start + _LONGEST))
        copy_finite(window, window)
        guard_band = span.guard_band(capture) or (UPPER_HALF if recording.one_sided else WHOLE_BAND)
        bursts.append(OwnBurst(span.label, np.array(window), guard_band, recording.one_sided))
    return bursts
