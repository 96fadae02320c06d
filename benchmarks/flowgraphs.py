"""The chain of blocks that the benchmarks run."""

import time

import pmt
from gnuradio import blocks, gr, naelgr
from gnuradio.naelgr.blocks.pmts import fields_of
from gnuradio.naelgr.evaluation import trials
from gnuradio.naelgr.fields import PDU_ONLY

RATE = 10e6


def seed(name):
    return trials.generator(f"benchmark {name}", 0)


def chain(sources, sink, port, rate=RATE, overload="wait"):
    """A flowgraph from the sources to a PDU sink, and its tagger."""
    flowgraph, tagger = gr.top_block(), naelgr.pulse_burst_tagger(rate)
    imager, classifier = naelgr.cwd_imager(overload=overload), naelgr.nael_classifier()
    flowgraph.connect(*sources, tagger, imager)
    flowgraph.msg_connect(imager, "pdus", classifier, "pdus")
    flowgraph.msg_connect(classifier, "pdus", sink, port)
    return flowgraph, tagger


def chain_records(source):
    """The records from a source, and the seconds that the flowgraph ran."""
    sink = blocks.message_debug()
    flowgraph, _ = chain([source], sink, "store")
    began = time.perf_counter()
    flowgraph.run()
    seconds = time.perf_counter() - began
    messages = map(sink.get_message, range(sink.num_messages()))
    return [fields_of(pmt.car(message), PDU_ONLY) for message in messages], seconds
