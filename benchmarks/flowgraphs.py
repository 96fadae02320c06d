"""The chains of blocks that the benchmarks run, and a stand-in for a radio."""

import itertools
import time

import numpy as np
import pmt
from gnuradio import blocks, gr, naelgr
from gnuradio.naelgr.blocks.pmts import chosen_fields, fields_of
from gnuradio.naelgr.recordings.fields import PDU_ONLY
from measuring import RATE, seconds_for


def chain(source, *stages, rate=RATE, overload="wait", port="pdus"):
    """A source, tagger, imager, classifier and more PDU blocks. Returns it and its tagger."""
    flowgraph, tagger = gr.top_block(), naelgr.pulse_burst_tagger(rate)
    imager, classifier = naelgr.cwd_imager(overload=overload), naelgr.nael_classifier()
    flowgraph.connect(source, tagger, imager)
    for feeder, fed in itertools.pairwise([imager, classifier, *stages]):
        flowgraph.msg_connect(feeder, "pdus", fed, port if fed is stages[-1] else "pdus")
    return flowgraph, tagger


def file_source(file):
    return blocks.file_source(gr.sizeof_gr_complex, str(file))


def chain_records(file):
    """The records from a file, and the seconds that the flowgraph ran."""
    sink = blocks.message_debug()
    seconds = seconds_for(chain(file_source(file), sink, port="store")[0].run)
    messages = map(sink.get_message, range(sink.num_messages()))
    return [fields_of(pmt.car(message), PDU_ONLY) for message in messages], seconds


class Listener(gr.basic_block):
    """Notes when each PDU arrives, if asked to, and keeps nothing else."""

    def __init__(self, keep_times):
        super().__init__("listener", None, None)
        self.count, self.arrivals, self.keep_times = 0, [], keep_times
        self.message_port_register_in(pmt.intern("pdus"))
        self.set_msg_handler(pmt.intern("pdus"), self.note)

    def note(self, pdu):
        self.count += 1
        if self.keep_times:
            end = chosen_fields(pmt.car(pdu), ["end_offset"])["end_offset"]
            self.arrivals.append((end, time.perf_counter()))


class Radio(gr.sync_block):
    """Repeats samples by the clock. Unlike a throttle it cannot be held back unnoticed."""

    def __init__(self, samples, rate, seconds):
        super().__init__("radio", None, [np.complex64])
        self.samples, self.rate, self.total = samples, rate, round(seconds * rate)
        self.began, self.most_late = None, 0.0

    def work(self, inputs, outputs):
        self.began = self.began or time.perf_counter()
        sent = self.nitems_written(0)
        if sent >= self.total:
            return -1
        time.sleep(max(0, self.began + sent / self.rate + 0.002 - time.perf_counter()))
        due = int((time.perf_counter() - self.began) * self.rate) - sent
        self.most_late = max(self.most_late, due / self.rate)
        part = self.samples[sent % len(self.samples) :][: min(due, len(outputs[0]))]
        outputs[0][: len(part)] = part
        return len(part)


def live_delays(samples, rate, seconds, *stages):
    """Each PDU's delay from its burst's last sample leaving the radio, and the counts."""
    radio, listener = Radio(samples, rate, seconds), Listener(keep_times=True)
    flowgraph, tagger = chain(radio, *stages, listener, rate=rate, overload="drop")
    flowgraph.run()
    return [when - radio.began - end / rate for end, when in listener.arrivals], tagger.counts()
