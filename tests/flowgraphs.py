"""Real flowgraphs for the block tests."""

import time

import numpy as np
import pmt
from gnuradio import blocks, gr, naelgr
from gnuradio.naelgr.recordings.fields import PDU_ONLY
from signals import RATE


def tag(offset, key, value):
    made = gr.tag_t()
    made.offset, made.key, made.value = offset, pmt.intern(key), pmt.to_pmt(value)
    return made


def time_tag(offset, seconds):
    made = tag(offset, "rx_time", 0)
    made.value = pmt.make_tuple(pmt.from_uint64(int(seconds)), pmt.from_double(seconds % 1))
    return made


def stored(sink):
    return [sink.get_message(n) for n in range(sink.num_messages())]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the flowgraph made no progress"
        time.sleep(0.002)


class Live(gr.sync_block):
    """As a radio: it never ends, and returns nothing when it has no samples."""

    kept = []  # a flowgraph holds no reference to a Python block

    def __init__(self, samples=(), tags=()):
        gr.sync_block.__init__(self, "live", None, [np.complex64])
        self.samples, self.tags, self.is_held = np.asarray(samples, np.complex64), list(tags), False
        self.kept.append(self)

    def work(self, inputs, outputs):
        count = 0 if self.is_held else min(len(self.samples), len(outputs[0]))
        while count and self.tags:
            self.add_item_tag(0, self.tags.pop(0))
        outputs[0][:count], self.samples = self.samples[:count], self.samples[count:]
        time.sleep(0 if count else 0.01)
        return count


class Chain(gr.top_block):
    """Sources, tagger, imager, classifier, and a sink for the PDUs."""

    def __init__(self, *sources, rate=RATE, overload="wait", workers=None, **tagger_options):
        super().__init__()
        self.tagger = naelgr.pulse_burst_tagger(sample_rate=rate, **tagger_options)
        self.imager = naelgr.cwd_imager(overload=overload)
        self.classifier = naelgr.nael_classifier(workers=workers)
        self.sink = blocks.message_debug()
        self.connect(*sources, self.tagger, self.imager)
        self.msg_connect(self.imager, "pdus", self.classifier, "pdus")
        self.msg_connect(self.classifier, "pdus", self.sink, "store")

    def records(self):
        records = [pmt.to_python(pmt.car(pdu)) for pdu in stored(self.sink)]
        return [{k: v for k, v in r.items() if k not in PDU_ONLY} for r in records]

    def samples(self):
        return [pmt.to_python(pmt.cdr(pdu)) for pdu in stored(self.sink)]


def run_chain(samples, tags=(), chunk=10_000_000, **options):
    chain = Chain(blocks.vector_source_c(samples, tags=list(tags)), **options)
    chain.run(chunk)
    return chain


def feed(block, messages):
    """Send messages through a PDU block, and return what it sends on."""
    flowgraph, sink = gr.top_block(), blocks.message_debug()
    flowgraph.msg_connect(block, "pdus", sink, "store")
    send(flowgraph, block, messages)
    return stored(sink)


def pdu(fields, samples):
    return pmt.cons(pmt.to_pmt(fields), pmt.to_pmt(np.asarray(samples, np.complex64)))


def send(flowgraph, block, messages):
    """Give a block these messages and the news of their end, and run its flowgraph."""
    for message in messages:
        block.to_basic_block()._post(pmt.intern("pdus"), message)
    block.to_basic_block()._post(
        pmt.intern("system"), pmt.cons(pmt.intern("done"), pmt.from_long(1))
    )
    flowgraph.run()
