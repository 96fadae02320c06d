"""Find and label the bursts of a recording, with the cores that the blocks wrap."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from ..buffer import SlidingBuffer
from ..detection.detector import DEFAULT_FALSE_ALARMS, LONGEST_LEARNING
from ..detection.events import LONGEST_BURST
from ..detection.limits import Limits
from ..detection.tagger import Ended, Mark, Tagger
from ..dsp import copy_finite
from ..errors import InputError
from ..families.cw import CW
from ..imaging.imager import HISTORY, Imager
from ..imaging.region import Region
from ..imaging.window import LONGEST_WINDOW, WHOLE_BAND, region_in_window
from ..pdw import UNKNOWN, Pdw, Stream
from ..recognition.classifier import Classifier, Stages
from ..recordings.recording import Annotation, Recording
from ..workers.labelling import BATCH, Labeller

_CHUNK = 1 << 17
_LIVE_LEARNING = 1.0  # seconds for which a pipe's first records wait
_SURE = 0.9  # the confidence at which a file with no bursts is reported as one signal


def analyze(
    recording: Recording,
    classifier: Classifier,
    false_alarms_per_hour: float = DEFAULT_FALSE_ALARMS,
    limits: Limits | None = None,
    advance: Callable[[int], object] = lambda count: None,
    helper: Stages | None = None,
    first_id: int = 0,
    carriers: list[float] | None = None,
) -> Iterator[Pdw]:
    """The record of each signal, in the order that they end. `advance` hears of samples read.

    With the classifier's settings as `helper`, another process shares the labelling.
    Bursts before the `first_id` are found but not labelled, which is quicker.
    `carriers` gets the frequencies of the steady ones, which are background.
    """
    first = recording.captures[0]
    labeller = Labeller(classifier, helper or Stages(), None if helper else 0)
    tagger = Tagger(
        first.sample_rate,
        first.frequency,
        false_alarms_per_hour,
        limits,
        recording.name,
        round(first.sample_rate * _LIVE_LEARNING) if recording.is_live else LONGEST_LEARNING,
    )
    tagger.detector.one_sided = recording.one_sided
    imager = Imager(classifier.card.image)
    batches = _regions(recording, tagger, imager, advance, [] if carriers is None else carriers)
    if first_id:
        batches = ([r for r in each if (r.pdw.burst_id or 0) >= first_id] for each in batches)
    try:
        for _, found in labeller.label((None, batch) for batch in batches):
            yield from (signal for signals in found for signal in signals)
    finally:
        labeller.abandon_loading()

    if not tagger.seen and recording.length:
        for pdw in label_span(recording, classifier, Annotation(0, recording.length)):
            # A bare carrier that never stops is a spur, or the receiver's own DC offset.
            is_sure = pdw.label and pdw.label.confidence > _SURE
            if is_sure and pdw.modulation not in (UNKNOWN, CW) and tagger.limits.admit(pdw):
                yield pdw


def _regions(
    recording: Recording,
    tagger: Tagger,
    imager: Imager,
    advance: Callable[[int], object],
    carriers: list[float],
) -> Iterator[list[Region]]:
    """In batches: at least one for each chunk, so that no record waits for the next burst."""
    history = SlidingBuffer("complex64")

    def imaged(marks: list[Mark]) -> Iterator[list[Region]]:
        ended = [mark for mark in marks if isinstance(mark, Ended)]
        for first in range(0, max(len(ended), 1), BATCH):
            yield [imager.region(history, mark, mark.offset) for mark in ended[first:][:BATCH]]
        tagger.detector.release(tagger.detector.releasable)
        history.discard_before(tagger.detector.released - HISTORY)

    for capture in recording.captures:
        yield from imaged(tagger.describe(capture.sample_rate, capture.frequency, capture.time))
        for samples in recording.chunks(capture, _CHUNK):
            history.extend(len(samples))[:] = samples
            yield from imaged(tagger.feed(samples))
            advance(len(samples))
        carriers += tagger.carriers
    yield from imaged(tagger.flush())
    carriers += tagger.carriers


def classify(recording: Recording, classifier: Classifier, offset: float | None = None) -> Pdw:
    """The record of a file that is one burst."""
    if recording.length > LONGEST_WINDOW:
        raise InputError(
            f"{recording.path} has {recording.length:,} samples, and one burst can have up to "
            f"{LONGEST_WINDOW:,}; use `naelgr analyze` to find the bursts in it"
        )
    whole = Annotation(0, recording.length)
    return label_span(recording, classifier, whole, offset, LONGEST_WINDOW)[0]


def label_annotations(
    recording: Recording, classifier: Classifier, advance: Callable[[float], object]
) -> Iterator[Pdw]:
    """The record of each burst that a SigMF file already marks."""
    annotations = recording.annotations()
    if not annotations:
        raise InputError(f"{recording.path} has no annotations to label")
    for index, annotation in enumerate(annotations):
        yield replace(label_span(recording, classifier, annotation)[0], burst_id=index)
        advance(recording.length / len(annotations))


def label_span(
    recording: Recording,
    classifier: Classifier,
    span: Annotation,
    offset: float | None = None,
    longest: int = LONGEST_BURST,
) -> list[Pdw]:
    """The signals in a span, or in as much of it as one capture and the limit hold."""
    capture = recording.capture_at(span.start)
    end = min(span.end, capture.end, span.start + longest)
    window = recording.read(span.start, end)
    copy_finite(window, window)
    stream = Stream(
        capture.sample_rate, capture.frequency, capture.start, capture.time, recording.name
    )
    region = region_in_window(
        window,
        stream.from_sample(span.start),
        classifier.card.image,
        offset,
        span.guard_band(capture) or WHOLE_BAND,
        recording.one_sided,
    )
    pdw = replace(region.pdw, burst_id=0, cut_short=end < span.end)
    return classifier.signals_in(region._replace(pdw=pdw))
