"""Analyse a recording or an array from Python."""

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import pandas
from msgspec.structs import replace
from numpy.typing import ArrayLike
from tqdm.auto import tqdm

from ..analysis.jobs import WORTH_A_HELPER, Job
from ..detection.detector import DEFAULT_FALSE_ALARMS, checked_false_alarms
from ..detection.limits import Limits
from ..errors import InputError
from ..networks.model_file import ModelPath
from ..pdw import Pdw
from ..pictures.recut import picture_in
from ..recognition.classifier import Stages
from ..recordings.fields import RECORD_FIELDS, Fields, to_fields
from ..recordings.opening import open_array, open_recording
from ..recordings.recording import Recording
from ..tracking.library import read_library
from ..tracking.summary import SUMMARY_FIELDS, final_ids
from ..tracking.tracker import Tracker

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BURST_COLUMNS = [name for name in RECORD_FIELDS if name not in ("dropped", "samples_file")]


class Analysis:
    """`bursts` and `emitters` are pandas DataFrames, whose columns are the manual's fields."""

    def __init__(self, recording: Recording, records: list[Pdw], emitters: list[Fields]) -> None:
        self._recording, self._records = recording, records
        bursts = pandas.DataFrame(map(to_fields, records), columns=_BURST_COLUMNS)
        self.bursts = bursts.astype({"signal_index": "Int64"})
        self.emitters = pandas.DataFrame(emitters, columns=SUMMARY_FIELDS)

    def __repr__(self) -> str:
        counts = f"{len(self.bursts)} bursts, {len(self.emitters)} emitters"
        return f"<Analysis of {self._recording.name}: {counts}>"

    def plot(self, burst_id: int, signal_index: int = 0) -> "Figure":
        """The picture of one burst, whose samples are read again."""
        from ..pictures.figure import figure_of

        return figure_of(picture_in(self._recording, self._records, burst_id, signal_index))


def analyze(
    source: str | os.PathLike[str] | ArrayLike,
    sample_rate: float | None = None,
    *,
    center_frequency: float | None = None,
    format: str | None = None,
    channel: int | None = None,
    invert_spectrum: bool = False,
    use_annotations: bool = False,
    library: str | os.PathLike[str] | None = None,
    false_alarms_per_hour: float = DEFAULT_FALSE_ALARMS,
    min_duration: float | None = None,
    max_duration: float | None = None,
    min_snr_db: float | None = None,
    max_snr_db: float | None = None,
    ignore_bands: Iterable[Sequence[float]] = (),
    model: ModelPath = None,
    device: str = "cpu",
    mode: str = "adaptive",
    scf_model: ModelPath = None,
    radar_only: bool = False,
    progress: bool = True,
) -> Analysis:
    """Find and label every burst in a file or an array, and sort the bursts into emitters.

    The keywords are those of `recording_source`, the tagger, `Recognizer` and the tracker.
    `progress` shows a bar on standard error, or in a notebook.
    """
    settings: dict[str, Any] = {
        "sample_rate": sample_rate,
        "center_frequency": center_frequency,
        "channel": channel,
        "invert_spectrum": invert_spectrum,
    }
    if isinstance(source, str | os.PathLike):
        recording = open_recording(source, format=format, **settings)
    elif format:
        raise InputError("format describes a raw file, and an array has its own type")
    else:
        recording = open_array(source, **settings)
    limits = Limits(min_duration, max_duration, min_snr_db, max_snr_db, ignore_bands)
    stages = Stages(model, device, mode, scf_model, radar_only).portable()
    job = Job(
        {}, stages, vars(limits), checked_false_alarms(false_alarms_per_hour), use_annotations
    )
    tracker = Tracker(read_library(library, job.classifier().card.classes), source=recording.name)
    with tqdm(
        total=recording.length, unit="S", unit_scale=True, leave=False, disable=not progress
    ) as bar:
        found = job.records(recording, bar.update, recording.length > WORTH_A_HELPER)
        tracked = [(pdw, tracker.add(pdw)) for pdw in found]
    emitters = tracker.news(final=True)
    ids = final_ids(emitters)
    records = [replace(pdw, emitter_id=ids.get(given, given)) for pdw, given in tracked]
    return Analysis(recording, records, emitters)
