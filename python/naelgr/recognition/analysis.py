"""Find and label the bursts of a recording, with the cores that the blocks wrap."""

from collections.abc import Callable, Iterator

from ..buffer import SlidingBuffer
from ..burst import Burst, Fields
from ..detection.detector import DEFAULT_FALSE_ALARMS, LONGEST_LEARNING
from ..detection.events import LONGEST_BURST
from ..detection.limits import Limits
from ..detection.tagger import Ended, Mark, Tagger
from ..detection.tones import copy_finite
from ..errors import InputError
from ..imaging.imager import HISTORY, Imager
from ..imaging.window import LONGEST_WINDOW, WHOLE_BAND, burst_in_window
from ..labels import UNKNOWN
from ..recordings.recording import Annotation, Recording
from .classifier import Classifier, Stages
from .team import BATCH, Team

_CHUNK = 1 << 17
_SURE = 0.9  # the confidence at which a file with no bursts is reported as one signal


def analyze(
    recording: Recording,
    classifier: Classifier,
    false_alarms_per_hour: float = DEFAULT_FALSE_ALARMS,
    limits: Limits | None = None,
    advance: Callable[[int], object] = lambda count: None,
    helper: Stages | None = None,
) -> Iterator[Fields]:
    """The record of each burst, in the order that they end. `advance` hears of samples read.

    With the classifier's settings as `helper`, another process shares the labelling.
    """
    first, team = recording.captures[0], Team(classifier)
    if helper:
        team.hire(helper)
    tagger = Tagger(
        first.sample_rate,
        first.frequency,
        false_alarms_per_hour,
        limits,
        recording.name,
        LONGEST_LEARNING,
    )
    batches = _bursts(recording, tagger, Imager(classifier.card.image), advance)
    for bursts, labels in team.label((batch, batch) for batch in batches):
        yield from (burst.fields | label for burst, label in zip(bursts, labels, strict=True))

    if not tagger.seen and recording.length:
        record = label_span(recording, classifier, Annotation(0, recording.length))
        named = record["modulation"] != UNKNOWN and record["confidence"] > _SURE
        # A bare carrier that never stops is a spur, or the receiver's own DC offset.
        if named and record["modulation"] != "CW" and tagger.limits.admit(record):
            yield record


def _bursts(
    recording: Recording, tagger: Tagger, imager: Imager, advance: Callable[[int], object]
) -> Iterator[list[Burst]]:
    """In batches: at least one for each chunk, so that no record waits for the next burst."""
    history = SlidingBuffer("complex64")

    def imaged(marks: list[Mark]) -> Iterator[list[Burst]]:
        ended = [mark for mark in marks if isinstance(mark, Ended) and mark.wanted]
        for first in range(0, max(len(ended), 1), BATCH):
            yield [imager.burst(history, mark, mark.offset) for mark in ended[first:][:BATCH]]
        tagger.detector.release(tagger.detector.releasable)
        history.discard_before(tagger.detector.released - HISTORY)

    for capture in recording.captures:
        yield from imaged(tagger.describe(capture.sample_rate, capture.frequency, capture.time))
        for start in range(capture.start, capture.end, _CHUNK):
            samples = recording.read(start, min(start + _CHUNK, capture.end))
            history.extend(len(samples))[:] = samples
            yield from imaged(tagger.feed(samples))
            advance(len(samples))
    yield from imaged(tagger.flush())


def classify(recording: Recording, classifier: Classifier, offset: float | None = None) -> Fields:
    """The record of a file that is one burst."""
    if recording.length > LONGEST_WINDOW:
        raise InputError(
            f"{recording.path} has {recording.length:,} samples, and one burst can have up to "
            f"{LONGEST_WINDOW:,}; use `naelgr analyze` to find the bursts in it"
        )
    return label_span(
        recording, classifier, Annotation(0, recording.length), offset, LONGEST_WINDOW
    )


def label_annotations(
    recording: Recording, classifier: Classifier, advance: Callable[[float], object]
) -> Iterator[Fields]:
    """The record of each burst that a SigMF file already marks."""
    annotations = recording.annotations()
    if not annotations:
        raise InputError(f"{recording.path} has no annotations to label")
    for index, annotation in enumerate(annotations):
        yield label_span(recording, classifier, annotation) | {"burst_id": index}
        advance(recording.length / len(annotations))


def label_span(
    recording: Recording,
    classifier: Classifier,
    span: Annotation,
    offset: float | None = None,
    longest: int = LONGEST_BURST,
) -> Fields:
    """The record of the one burst in a span, or in as much as one capture and the limit hold."""
    capture = recording.capture_at(span.start)
    end = min(span.end, capture.end, span.start + longest)
    window = recording.read(span.start, end)
    copy_finite(window, window)
    rate = capture.sample_rate
    burst = burst_in_window(
        window,
        rate,
        classifier.card.image,
        offset,
        span.guard_band(capture) or WHOLE_BAND,
        recording.one_sided,
    )
    burst.fields |= {"source": recording.name, "burst_id": 0, "cut_short": end < span.end}
    time = sum(capture.time) + (span.start - capture.start) / rate
    origin = {"start_offset": span.start, "start_time": time, "center_frequency": capture.frequency}
    burst.placed_by(origin)
    return burst.fields | classifier.label([burst])[0]
