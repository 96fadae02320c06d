"""`naelgr demo`."""

import itertools
import tempfile
from pathlib import Path

import pmt
from gnuradio import blocks, gr

from ..blocks.cwd_imager import cwd_imager
from ..blocks.emitter_tracker import emitter_tracker
from ..blocks.pmts import Pmt, chosen_fields, fields_of
from ..blocks.pulse_burst_tagger import pulse_burst_tagger
from ..blocks.radar_source import radar_source
from ..errors import in_range
from ..families.registry import registry
from ..files import write_text
from ..pictures.report import Report
from ..recordings.emitters import table_text
from ..recordings.fields import RECORD_FIELDS, RUNNERS_UP, Fields, from_fields
from ..recordings.logs import readable_line
from ..recordings.opening import open_recording
from ..recordings.outputs import check_place
from ..tracking.library import EXAMPLE_LIBRARY
from .receiver import classifier_blocks
from .running import Arguments

_RATE = 10e6
_SOURCE = "a simulated scene"
_STAYS_ON, _STAYS_ON_DB = "TriLFM", -15.0
_MOST_PIECES = 3
_OWN_REPORT = Path("naelgr-demo.html")


def main(arguments: Arguments) -> int:
    """Play a scene through the blocks, and print what was sent beside what came out."""
    in_range("--pulses", arguments.pulses, 1, 10_000)
    page = arguments.output or _OWN_REPORT
    check_place(page, [], "replace" if arguments.overwrite or not arguments.output else "refuse")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "scene.cf32")
        sent, records, emitters = _play(arguments, file)
        print(f"{arguments.pulses} simulated pulses at {arguments.snr:g} dB SNR and 10 MS/s\n")
        _compare([tag for tag in sent if tag.offset], [r for r in records if not r["continuous"]])
        print(f"\nUnder them, a {_STAYS_ON} radar that never stops, at {_STAYS_ON_DB:g} dB:")
        pieces = [readable_line(record) for record in records if record["continuous"]]
        print("\n".join(pieces[:_MOST_PIECES]) or "not found in so short a scene")
        if emitters:
            print(f"\n{table_text(emitters)}")
        report = Report()
        report.begin(open_recording(file, sample_rate=_RATE), _SOURCE)
        for record in records:
            report.add(from_fields(record, tuning=0.0))
        write_text(page, report.page(emitters))
    print(f"\nThe report, with pictures: {page}")
    return 0


def _play(arguments: Arguments, file: Path) -> tuple[list[Pmt], list[Fields], list[Fields]]:
    """The tags of the pulses sent, the records and the emitters. The samples go to the file."""
    source = radar_source(
        _RATE,
        snr_db=arguments.snr,
        pulses=arguments.pulses,
        seed=arguments.seed,
        continuous=[_STAYS_ON],
        continuous_snr_db=_STAYS_ON_DB,
    )
    stages = classifier_blocks(arguments)
    tagger, imager = pulse_burst_tagger(_RATE, source=_SOURCE), cwd_imager(model=arguments.model)
    tracker = emitter_tracker(library=EXAMPLE_LIBRARY)
    copy = blocks.file_sink(gr.sizeof_gr_complex, str(file))
    truth, results = blocks.tag_debug(gr.sizeof_gr_complex, "", "sent"), blocks.message_debug()
    truth.set_display(False)
    truth.set_save_all(True)
    flowgraph = gr.top_block()
    flowgraph.connect(source, tagger, imager)
    flowgraph.connect(source, truth)
    flowgraph.connect(source, copy)
    for feeder, fed in itertools.pairwise([imager, *stages, tracker]):
        flowgraph.msg_connect(feeder, "pdus", fed, "pdus")
    flowgraph.msg_connect(tracker, "pdus", results, "store")
    flowgraph.run()
    messages = map(results.get_message, range(results.num_messages()))
    return (
        truth.current_tags(),
        [chosen_fields(pmt.car(each), (*RECORD_FIELDS, RUNNERS_UP)) for each in messages],
        tracker.emitters(),
    )


def _compare(tags: list[Pmt], records: list[Fields]) -> None:
    """Print one pulse of each emitter, and after those only the mistakes."""
    print(f"{'Sent':<11}{'Time':>15}  Recognised")
    right = 0
    for number, tag in enumerate(tags):
        sent = fields_of(tag.value)
        middle = tag.offset + sent["duration"] * _RATE / 2
        found = next((r for r in records if r["start_offset"] <= middle < r["end_offset"]), None)
        agrees = found is not None and found["modulation"] == sent["modulation"]
        right += agrees
        if number < len(registry().radar) or not agrees:
            line = readable_line(found) if found else f"{tag.offset / _RATE:13.6f} s  not found"
            print(f"{sent['modulation']:<7}{'ok' if agrees else 'X':<4}{line}")
    if len(tags) > len(registry().radar):
        print(f"(After the first {len(registry().radar)}, only mistakes are listed.)")
    print(f"\n{right} of {len(tags)} found and rightly labelled, in {len(records)} records")
