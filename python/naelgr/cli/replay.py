"""The flowgraph that `naelgr evaluate --blocks` measures."""

import itertools
import json
import tempfile
from pathlib import Path

from gnuradio import gr

from ..blocks.cwd_imager import cwd_imager
from ..blocks.pulse_burst_tagger import pulse_burst_tagger
from ..blocks.pulse_logger import pulse_logger
from ..blocks.recording_source import recording_source
from ..evaluation.field.scoring import Record
from .receiver import classifier_blocks
from .running import Arguments


def records_from_blocks(arguments: Arguments, file: Path, sample_rate: float) -> list[Record]:
    """Play a file through tagger, imager and classifiers, and read back what the logger wrote."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "records.jsonl")
        source, logger = recording_source(file, sample_rate), pulse_logger(log)
        tagger = pulse_burst_tagger(sample_rate)
        imager = cwd_imager(overload="wait", model=arguments.model)
        stages = [imager, *classifier_blocks(arguments), logger]
        flowgraph = gr.top_block()
        flowgraph.connect(source, tagger, imager)
        for feeder, fed in itertools.pairwise(stages):
            flowgraph.msg_connect(feeder, "pdus", fed, "pdus")
        flowgraph.run()
        if error := source.error or logger.error:
            raise error
        return [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
