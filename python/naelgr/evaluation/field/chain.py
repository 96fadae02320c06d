"""The chain under test. Samples go in, and public records and summaries come out."""

import dataclasses
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...analysis.recording import analyze
from ...api.recognizer import Recognizer
from ...recognition.classifier import Stages
from ...recordings.fields import from_fields, to_fields
from ...recordings.logs import json_line
from ...recordings.opening import open_recording
from ...simulation.field.scene import RATE, Scene
from ..emitters import tracked
from .scoring import Record

Runner = Callable[[Path, float], list[Record]]  # takes a file and its sample rate


class Chain:
    """`settings` are `Recognizer`'s. Files go through `blocks` if given, or else `analyze`."""

    def __init__(self, settings: dict[str, Any], blocks: Runner | None = None) -> None:
        self.classifier = Stages(**settings).classifier()
        self._recognizer = Recognizer(**settings)
        self.name = "the blocks" if blocks else "`analyze`"
        self.records_in_file = blocks or self._analyzed

    def records(self, scene: Scene) -> list[Record]:
        """What the chain reports of a scene."""
        if scene.is_window:
            return [dataclasses.asdict(self._recognizer.recognize(scene.samples, RATE))]
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "scene.cf32")
            scene.samples.tofile(file)
            return self.records_in_file(file, RATE)

    def emitters(self, records: list[Record]) -> list[Record]:
        """Give each record its `emitter_id`, and return the emitters' last summaries."""
        emitter_ids, summaries = tracked([from_fields(record) for record in records])
        for record, emitter_id in zip(records, emitter_ids, strict=True):
            record["emitter_id"] = emitter_id
        return summaries

    def _analyzed(self, file: Path, sample_rate: float) -> list[Record]:
        records = analyze(open_recording(file, sample_rate=sample_rate), self.classifier)
        return [json.loads(json_line(to_fields(record))) for record in records]
