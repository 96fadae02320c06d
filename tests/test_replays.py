"""Tags that no running tagger made: a File Meta Source's, and gr-fhss_utils'."""

import numpy as np
import pmt
import pytest
from flowgraphs import Chain, run_chain, stored, tag, time_tag
from gnuradio import blocks, gr, naelgr
from gnuradio.naelgr.blocks.pmts import fields_of
from gnuradio.naelgr.detection.events import LONGEST_BURST
from gnuradio.naelgr.recordings.fields import PDU_ONLY
from signals import RATE, chirp, code, stream, three_pulses, tone


def recorded(path, *chain, segment=1_000_000):
    flowgraph = gr.top_block()
    sink = blocks.file_meta_sink(
        gr.sizeof_gr_complex, str(path), RATE, 1, blocks.GR_FILE_FLOAT, True, segment
    )
    flowgraph.connect(*chain, sink)
    flowgraph.run()
    sink.close()
    return blocks.file_meta_source(str(path))


def imaged(source):
    flowgraph, sink = gr.top_block(), blocks.message_debug()
    imager, classifier = naelgr.cwd_imager(), naelgr.nael_classifier(workers=0)
    flowgraph.connect(source, imager)
    flowgraph.msg_connect(imager, "pdus", classifier, "pdus")
    flowgraph.msg_connect(classifier, "pdus", sink, "store")
    flowgraph.run()
    return [fields_of(pmt.car(pdu), PDU_ONLY) for pdu in stored(sink)], imager, classifier


def places(records):
    return [(r["modulation"], r["start_offset"], round(r["start_time"], 7)) for r in records]


@pytest.mark.parametrize("segment", [1_000_000, 25_000])
def test_a_tagged_stream_replays_as_it_ran(segment, tmp_path):
    tags = [time_tag(0, 100), tag(0, "rx_freq", 1e9)]
    expected = places(run_chain(three_pulses(), tags, workers=0).records())
    tagger, path = naelgr.pulse_burst_tagger(RATE), tmp_path / "take"
    source = recorded(
        path, blocks.vector_source_c(three_pulses(), tags=tags), tagger, segment=segment
    )
    records, _, classifier = imaged(source)
    assert places(records) == expected and len(expected) == 3
    assert classifier.counts()["labelled"] == classifier.counts()["detected"] == 3
    assert tagger.counts()["labelled"] == 0

    again = Chain(blocks.file_meta_source(str(path)), workers=0)
    again.run()
    assert places(again.records()) == expected and again.tagger.counts()["lost_samples"] == 0


def test_a_real_gap_among_repeated_times_is_still_seen(tmp_path):
    tags = [time_tag(0, 100), tag(31_000, "mine", 1), time_tag(90_000, 101), tag(99_000, "mine", 2)]
    source = recorded(tmp_path / "take", blocks.vector_source_c(three_pulses(), tags=tags))
    chain = Chain(source, workers=0)
    chain.run()
    times = [record["start_time"] for record in chain.records()]
    assert times == pytest.approx([100.03, 100.07, 101.02], abs=2e-5)
    assert chain.tagger.counts()["lost_samples"] == 910_000


def fhss_tags(burst_id, start, end, center, bandwidth):
    """As its FFT Burst Tagger writes them: a padded box, and numbers in single precision."""
    numbers = {
        "relative_frequency": center,
        "center_frequency": 9.4e9 + 300,
        "magnitude": 20,
        "sample_rate": RATE,
        "noise_density": -60,
        "bandwidth": bandwidth,
    }
    new, gone = tag(start, "new_burst", 0), tag(end, "gone_burst", 0)
    gone.value = pmt.dict_add(pmt.make_dict(), pmt.intern("burst_id"), pmt.from_uint64(burst_id))
    new.value = pmt.dict_update(
        gone.value, pmt.to_pmt({name: float(np.float32(n)) for name, n in numbers.items()})
    )
    return [new, gone]


def test_the_imager_takes_the_tags_of_gr_fhss_utils():
    placed = (30_000, chirp(), 0.2, 10), (30_500, code("Barker", chips=13), -0.2, 10)
    tags = [
        time_tag(0, 100),
        tag(0, "rx_freq", 9.4e9 + 300),
        *fhss_tags(7, 29_440, 32_768, 0.19, 70e3),
        *fhss_tags(8, 29_952, 33_280, -0.2, 15e3),
    ]
    records, imager, classifier = imaged(blocks.vector_source_c(stream(60_000, *placed), tags=tags))
    assert [(r["burst_id"], r["modulation"]) for r in records] == [(7, "LFM"), (8, "Barker")]
    assert [r["start_time"] for r in records] == pytest.approx([100.03, 100.0305], abs=2e-5)
    assert [r["duration"] for r in records] == pytest.approx([0.002] * 2, rel=0.02)
    assert records[1]["center_frequency"] == pytest.approx(9.4e9 + 300 - 200e3, abs=100)
    assert classifier.counts()["detected"] == 2 and not (imager.malformed or imager.failures)


def test_a_foreign_burst_that_never_ends_is_cut_short_and_a_bad_tag_is_told():
    samples = stream(LONGEST_BURST + 50_000, (1000, tone(LONGEST_BURST + 40_000), 0.1, 0))
    tags = [fhss_tags(0, 512, 0, 0.1, 2e3)[0], tag(600, "new_burst", {"burst_id": 1})]
    (record,), imager, _ = imaged(blocks.vector_source_c(samples, tags=tags))
    assert record["cut_short"] and (imager.malformed, imager.failures) == (1, 0)


def test_behind_our_tagger_the_other_tags_make_no_second_record():
    chain = run_chain(three_pulses(), fhss_tags(0, 29_440, 32_768, 0.1, 90e3), workers=0)
    assert len(chain.records()) == 3
