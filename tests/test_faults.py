"""Flowgraphs end, and account for every burst, whatever feeds our blocks or fails in them."""

import pmt
import pytest
from flowgraphs import Chain, feed, pdu
from gnuradio import blocks, gr, naelgr
from gnuradio import pdu as stock
from gnuradio.naelgr.detection.tagger import Tagger
from gnuradio.naelgr.imaging.imager import Imager
from gnuradio.naelgr.recognition.classifier import Classifier
from gnuradio.naelgr.tracking.tracker import Tracker
from signals import RATE, json_lines, three_pulses


def stock_feeder(flowgraph, count):
    to_pdu = stock.tagged_stream_to_pdu(gr.types.complex_t, "length")
    framing = blocks.stream_to_tagged_stream(gr.sizeof_gr_complex, 1, 10, "length")
    flowgraph.connect(blocks.vector_source_c([1j] * 10 * count), framing, to_pdu)
    return to_pdu


@pytest.mark.parametrize(("ours", "theirs"), [(200, [1]), (1, [3000]), (1, [1, 3000])])
def test_a_block_waits_for_stock_feeders_too(ours, theirs, tmp_path):
    flowgraph, imager = gr.top_block(), naelgr.cwd_imager()
    logger = naelgr.pulse_logger(tmp_path / "log.jsonl")
    flowgraph.connect(naelgr.radar_source(pulses=ours), naelgr.pulse_burst_tagger(10e6), imager)
    for feeder in (imager, *(stock_feeder(flowgraph, count) for count in theirs)):
        flowgraph.msg_connect(feeder, "pdus", logger, "pdus")
    flowgraph.run()
    assert len(json_lines((tmp_path / "log.jsonl").read_text())) == ours + sum(theirs)


def test_a_loop_of_messages_does_not_wait_for_itself():
    flowgraph, router = gr.top_block(), naelgr.modulation_router(["no such label"])
    back = stock.pdu_set(pmt.intern("again"), pmt.PMT_T)
    flowgraph.msg_connect(stock_feeder(flowgraph, 2), "pdus", router, "pdus")
    flowgraph.msg_connect(router, "out0", back, "pdus")
    flowgraph.msg_connect(back, "pdus", router, "pdus")
    flowgraph.run()


def test_a_block_that_has_stopped_holds_nothing_back():
    chain, player = (
        Chain(naelgr.radar_source(RATE, pulses=150), workers=0),
        naelgr.burst_to_stream(),
    )
    chain.msg_connect(chain.classifier, "pdus", player, "pdus")
    chain.connect(player, blocks.head(gr.sizeof_gr_complex, 10), blocks.null_sink(8))
    chain.run()
    assert len(chain.records()) == 150


def failing_on(burst_id, method, record_in):
    def broken(*arguments):
        if record_in(arguments).burst_id == burst_id:
            raise ValueError("our own mistake")
        return method(*arguments)

    return broken


@pytest.mark.parametrize("stage", ["imager", "classifier", "reading"])
def test_our_own_error_gets_a_traceback_and_its_burst_is_dropped(stage, monkeypatch, capfd):
    chain = Chain(blocks.vector_source_c(three_pulses()), workers=0)
    owner, name, record_in = {
        "imager": (Imager, "region", lambda arguments: arguments[2].pdw),
        "classifier": (Classifier, "decide", lambda arguments: arguments[1].pdw),
        "reading": (
            chain.classifier,
            "read",
            lambda a: type(chain.classifier).read(chain.classifier, *a).was,
        ),
    }[stage]
    monkeypatch.setattr(owner, name, failing_on(1, getattr(owner, name), record_in))
    chain.run()
    records, log = chain.records(), "".join(capfd.readouterr())
    assert [r.get("modulation", r.get("dropped")) for r in records] == ["LFM", True, "Barker"]
    assert chain.tagger.counts() == {"detected": 3, "labelled": 2, "dropped": 1, "lost_samples": 0}
    assert "Traceback" in log and "our own mistake" in log and "malformed" not in log


def test_a_burst_that_the_tracker_fails_on_still_goes_on(monkeypatch):
    chain, tracker = Chain(blocks.vector_source_c(three_pulses())), naelgr.emitter_tracker()
    sink = blocks.message_debug()
    chain.msg_connect(chain.classifier, "pdus", tracker, "pdus")
    chain.msg_connect(tracker, "pdus", sink, "store")
    monkeypatch.setattr(Tracker, "add", failing_on(1, Tracker.add, lambda a: a[1]))
    monkeypatch.setattr(Tracker, "news", None)  # which fails at the end too
    chain.run()
    assert sink.num_messages() == 3 and tracker.failures and not tracker.malformed


def test_an_error_in_the_detector_ends_the_flowgraph(monkeypatch, capfd):
    chain = Chain(naelgr.radar_source(RATE), workers=0)
    monkeypatch.setattr(Tagger, "feed", lambda *arguments: 1 / 0)
    chain.run()
    assert isinstance(chain.tagger.error, ZeroDivisionError)
    assert "Traceback" in "".join(capfd.readouterr())


@pytest.mark.parametrize("build", [naelgr.nael_classifier, naelgr.scf_classifier])
def test_a_field_of_the_wrong_kind_is_the_senders_fault(build):
    block = build(workers=0)
    fields = {"parameters": 7}, {"duration": "long"}, {"modulation": "LFM", "confidence": "high"}
    assert not feed(block, [pdu(each, [1j] * 100) for each in fields])
    assert (block.malformed, block.failures) == (3, 0)
