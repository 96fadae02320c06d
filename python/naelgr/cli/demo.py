"""`naelgr demo`."""

import pmt
from gnuradio import blocks, gr

from ..blocks.cwd_imager import cwd_imager
from ..blocks.nael_classifier import nael_classifier
from ..blocks.pmts import fields_of
from ..blocks.pulse_burst_tagger import pulse_burst_tagger
from ..blocks.radar_source import radar_source
from ..errors import in_range
from ..fields import PDU_ONLY
from ..recordings.logs import readable_line
from . import options
from .running import Arguments

_RATE = 10e6


def main(arguments: Arguments) -> int:
    """Play a scene through the three blocks, and print what was sent beside what came out."""
    pulses = int(in_range("--pulses", arguments.pulses, 1, 10_000))
    source = radar_source(_RATE, snr_db=arguments.snr, pulses=pulses, seed=arguments.seed)
    classifier = nael_classifier(**options.model_settings(arguments))
    tagger, imager = pulse_burst_tagger(_RATE), cwd_imager(model=arguments.model)
    truth, results = blocks.tag_debug(gr.sizeof_gr_complex, "", "sent"), blocks.message_debug()
    truth.set_display(False)
    truth.set_save_all(True)
    flowgraph = gr.top_block()
    flowgraph.connect(source, tagger, imager)
    flowgraph.connect(source, truth)
    flowgraph.msg_connect(imager, "pdus", classifier, "pdus")
    flowgraph.msg_connect(classifier, "pdus", results, "store")
    flowgraph.run()

    messages = map(results.get_message, range(results.num_messages()))
    records = [fields_of(pmt.car(message), PDU_ONLY) for message in messages]
    print(f"{pulses} simulated pulses at {arguments.snr:g} dB SNR and 10 MS/s\n")
    print(f"{'Sent':<11}{'Time':>15}  Recognised")
    right = 0
    for tag in truth.current_tags():
        sent = fields_of(tag.value)
        middle = tag.offset + sent["duration"] * _RATE / 2
        found = next((r for r in records if r["start_offset"] <= middle < r["end_offset"]), None)
        agrees = found is not None and found["modulation"] == sent["modulation"]
        right += agrees
        line = readable_line(found) if found else f"{tag.offset / _RATE:13.6f} s  not found"
        print(f"{sent['modulation']:<7}{'ok' if agrees else 'X':<4}{line}")
    print(f"\n{right} of {pulses} found and rightly labelled, in {len(records)} records")
    return 0
