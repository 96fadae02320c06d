import gc

import numpy as np
import pmt
import pytest
from flowgraphs import Chain, feed, run_chain, stored, tag, time_tag, wait_until
from gnuradio import blocks, gr, naelgr, pdu
from gnuradio.naelgr.blocks import pmts
from gnuradio.naelgr.evaluation.stream import records_of, score_stream
from gnuradio.naelgr.recognition.classifier import Classifier
from gnuradio.naelgr.recordings.fields import RECORD_FIELDS, from_fields
from gnuradio.naelgr.simulation import protocols
from signals import RATE, are_the_three, chirp, code, stream, three_pulses, tone

SIZE = gr.sizeof_gr_complex


def test_the_stream_protocol(rng):
    samples, sent = protocols.stream(rng, 120, 0.0)
    score = score_stream(sent, map(from_fields, run_chain(samples, rate=10e6).records()))
    assert score.right >= 118 and score.extra <= 1


def test_a_record_has_every_field():
    chain = run_chain(three_pulses(), [time_tag(0, 1.8e9), tag(0, "rx_freq", 9.4e9)], source="roof")
    record = chain.records()[0]
    hidden_by_noise = {"rise_time", "fall_time", "droop_db", "peak_db"}
    absent = set(RECORD_FIELDS) - set(record) - hidden_by_noise
    assert absent == {"dropped", "emitter_id", "samples_file", "signal_index"}
    assert [each["burst_id"] for each in chain.records()] == [0, 1, 2]
    assert record["start_time"] == pytest.approx(1.8e9 + 0.03, abs=1e-5)
    assert record["center_frequency"] == pytest.approx(9.4e9 + 100e3, abs=500)
    assert record["parameters"]["sweep"] == pytest.approx(100e3, rel=0.01)
    assert (record["source"], round(record["snr_db"]), round(record["pwr_db"])) == ("roof", 5, 5)
    spectrum = abs(np.fft.fft(chain.samples()[2])) ** 2
    assert abs(np.fft.fftfreq(len(spectrum))[spectrum.argmax()]) < 0.02  # centred


def test_the_recognizer_and_analyze_agree_with_the_blocks(recognizer):
    samples = three_pulses()
    for record, other in zip(
        run_chain(samples).records(), records_of(samples, Classifier()), strict=True
    ):
        alone = recognizer.recognize(
            samples[record["start_offset"] - 100 : record["end_offset"] + 100], RATE
        )
        assert alone.modulation == other.modulation == record["modulation"]
        assert alone.parameters == pytest.approx(record["parameters"], rel=0.01)


def test_results_do_not_change_with_chunk_size_or_between_replays():
    samples = three_pulses()
    source = blocks.vector_source_c(samples)
    chain = Chain(source)
    chain.run()
    source.rewind()
    chain.run()
    assert are_the_three(chain.records()[:3]) and chain.records()[:3] == chain.records()[3:]
    for chunk in (100, 4097):
        assert run_chain(samples, chunk=chunk).records() == chain.records()[:3]


@pytest.mark.parametrize("length", [0, 1, 63, 4096, 140_000])
def test_samples_and_tags_pass_unchanged(length):
    samples = three_pulses()[:length]
    samples[length // 2 :][:1] = np.nan
    flowgraph, sink = gr.top_block(), blocks.vector_sink_c()
    source = blocks.vector_source_c(samples, tags=[tag(length - 1, "mine", 7)] if length else [])
    flowgraph.connect(source, naelgr.pulse_burst_tagger(RATE), sink)
    flowgraph.run()
    assert np.array_equal(np.array(sink.data(), "c8"), samples, equal_nan=True)
    assert [t.offset for t in sink.tags() if str(t.key) == "mine"] == [length - 1] * bool(length)


@pytest.mark.parametrize("length", [10_000, 100_000, 1_000_000])
def test_long_pulses(length):
    (record,) = run_chain(stream(length + 150_000, (100_000, chirp(length), 0.1, 0))).records()
    assert (record["modulation"], record["cut_short"]) == ("LFM", False)
    assert record["duration"] == pytest.approx(length / RATE, rel=0.01)


def test_a_signal_that_never_ends_comes_in_pieces_that_join():
    chain = run_chain(stream(2_600_000, (100_000, tone(2_500_000), 0.123456, 40)))
    records = chain.records()
    assert [record["cut_short"] for record in records] == [True] * 3
    assert [r["end_offset"] for r in records] == [
        *(r["start_offset"] for r in records[1:]),
        2_600_000,
    ]
    assert len({(r["center_frequency"], r["sample_rate"]) for r in records}) == 1
    joined = np.concatenate(chain.samples())[100:-100]
    assert abs(np.diff(joined, 2)).max() < 0.02 * abs(joined).mean()


def test_the_last_pulse_of_a_file_is_delivered():
    for _ in range(10):
        (record,) = run_chain(stream(30_000, (28_000, chirp(), 0.1, 10))).records()
        assert (record["modulation"], record["end_offset"], record["cut_short"]) == (
            "LFM",
            30_000,
            True,
        )


def test_finish_loses_no_burst_in_flight():
    chain = Chain(naelgr.radar_source(RATE, snr_db=5))
    chain.start()
    wait_until(lambda: chain.sink.num_messages() > 20)
    chain.tagger.finish()
    chain.wait()
    assert [r["burst_id"] for r in chain.records()] == list(
        range(chain.tagger.counts()["detected"])
    )


def test_lock_and_unlock_neither_repeat_nor_shift_bursts():
    chain = Chain(naelgr.radar_source(RATE, snr_db=10, pulses=400, modulations=["LFM"]))
    chain.start()
    for count in (20, 100, 200):
        wait_until(lambda count=count: chain.sink.num_messages() > count)
        chain.lock()
        chain.unlock()
    chain.wait()
    records, counts = chain.records(), chain.tagger.counts()
    assert [r["burst_id"] for r in records] == list(range(counts["labelled"] + counts["dropped"]))
    slots = [(r["start_time"] * RATE - 6200) / 16_000 for r in records if not r["cut_short"]]
    assert slots == pytest.approx(sorted({round(slot) for slot in slots}), abs=0.002)
    assert len(records) >= 400 - counts["lost_samples"] / 16_000 - 3 and round(slots[-1]) == 399
    assert {r.get("modulation", "LFM") for r in records if not r["cut_short"]} == {"LFM"}


@pytest.mark.parametrize(
    ("change", "last_time", "last_frequency"),
    [
        (time_tag(71_000, 100.5), 100.539, 350e3),
        (tag(71_000, "rx_freq", 5e6), 100.110, 5.35e6),
        (tag(71_000, "rx_rate", 2e6), 100.0905, 700e3),
    ],
)
def test_a_break_in_mid_pulse(change, last_time, last_frequency):
    chain = run_chain(three_pulses(), [time_tag(0, 100), time_tag(50_000, 100.05), change])
    first, *halves, last = chain.records()
    assert [r["cut_short"] for r in (first, *halves, last)] == [False, True, True, False]
    assert halves[0]["end_offset"] == halves[1]["start_offset"] == 71_000
    assert last["start_time"] == pytest.approx(last_time, abs=1e-5)
    assert last["center_frequency"] == pytest.approx(last_frequency, abs=1000)
    assert chain.tagger.counts()["lost_samples"] == (429_000 if str(change.key) == "rx_time" else 0)


def test_samples_are_passed_over_while_a_retune_settles():
    chain = run_chain(three_pulses(), [tag(69_000, "rx_freq", 1e6)], settling_time=0.005)
    assert [record["modulation"] for record in chain.records()] == ["LFM", "Barker"]


def test_setters_mean_what_the_constructor_means():
    options = {
        "center_frequency": 1e9,
        "false_alarms_per_hour": 50,
        "max_duration": 0.01,
        "min_snr_db": 0,
    }
    built = run_chain(three_pulses(), rate=2e6, ignore_bands=[(1.0004e9, 1.0006e9)], **options)
    chain = Chain(blocks.vector_source_c(three_pulses()))
    chain.tagger.set_sample_rate(np.float32(2e6))
    chain.tagger.set_center_frequency(1e9)
    chain.tagger.set_false_alarms_per_hour(50)
    chain.tagger.set_duration_limits(None, 0.01)
    chain.tagger.set_snr_limits(0, None)
    chain.tagger.set_ignore_bands([(1.0004e9, 1.0006e9)])
    chain.run()
    assert chain.records() == built.records()
    assert [(r["burst_id"], r["modulation"]) for r in built.records()] == [
        (0, "LFM"),
        (1, "Barker"),
    ]


@pytest.mark.parametrize(
    ("limits", "kept"),
    [
        ({"min_duration": 0.001}, [1, 2]),
        ({"max_duration": 0.01}, [0, 1]),
        ({"min_snr_db": 10}, [1]),
        ({"max_snr_db": 10}, [0, 2]),
    ],
)
def test_limits_keep_bursts_out(limits, kept):
    placed = (70_000, chirp(500), 0, 3), (90_000, chirp(), 0, 20), (110_000, chirp(50_000), 0, 3)
    records = run_chain(stream(200_000, *placed), **limits).records()
    assert [round(r["start_offset"], -3) for r in records] == [placed[n][0] for n in kept]


def test_blocks_built_in_a_function_survive_collection():
    def build():
        flowgraph, sink = gr.top_block(), blocks.message_debug()
        imager, classifier = naelgr.cwd_imager(), naelgr.nael_classifier()
        flowgraph.connect(naelgr.radar_source(pulses=4), naelgr.pulse_burst_tagger(10e6), imager)
        flowgraph.msg_connect(imager, "pdus", classifier, "pdus")
        flowgraph.msg_connect(classifier, "pdus", naelgr.pulse_logger(), "pdus")
        flowgraph.msg_connect(classifier, "pdus", sink, "store")
        return flowgraph, sink

    flowgraph, sink = build()
    gc.collect()
    flowgraph.run()
    assert sink.num_messages() == 4


def test_bad_samples_and_tags_end_no_thread():
    samples = three_pulses()
    samples[[30_500, 50_000]], samples[80_000:100_000] = (np.nan, np.inf), 0
    tags = [
        tag(10, "rx_rate", "fast"),
        tag(20, "rx_time", "now"),
        tag(30, "rx_freq", np.nan),
        tag(40, "gone_burst", 1),
    ]
    assert are_the_three(run_chain(samples, tags, rate=np.float32(RATE)).records())


def test_a_malformed_pdu_is_counted_and_the_block_lives_on():
    good = pmts.to_pmt(stream(2200, (100, code("P4"), 0.1, 5)))
    bad = [
        pmt.intern("hello"),
        pmt.cons(pmt.PMT_NIL, pmt.init_u8vector(2, [1, 2])),
        pmt.cons(pmt.PMT_NIL, pmt.init_c32vector(0, [])),
        pmt.cons(pmt.PMT_NIL, pmt.init_c32vector(1, [complex("nan")])),
        pmt.cons(pmt.to_pmt({"sample_rate": "fast"}), good),
        pmt.cons(pmt.from_long(1), good),
    ]
    meta = pmts.to_pmt(
        {"sample_rate": np.float32(2e6), "center_frequency": np.int64(10**9), "mine": "kept"}
    )
    classifier = naelgr.nael_classifier()
    (result,) = feed(classifier, [*bad, pmt.cons(meta, good)])
    record = pmt.to_python(pmt.car(result))
    assert classifier.malformed == len(bad)
    assert (record["modulation"], record["mine"]) == ("P4", "kept")
    assert record["center_frequency"] == pytest.approx(1e9 + 200e3, abs=1000)


def test_stock_blocks_can_use_the_tags(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flowgraph, tagger, sink = (
        gr.top_block(),
        naelgr.pulse_burst_tagger(RATE),
        blocks.message_debug(),
    )
    to_pdu = pdu.tags_to_pdu_c(
        pmt.intern("new_burst"), pmt.intern("gone_burst"), 4000, RATE, [], False, 0, 0.0
    )
    flowgraph.connect(blocks.vector_source_c(three_pulses()), tagger, to_pdu)
    flowgraph.connect(tagger, blocks.tagged_file_sink(SIZE, RATE))
    flowgraph.msg_connect(to_pdu, "pdus", sink, "store")
    flowgraph.run()
    assert [f.stat().st_size / SIZE for f in tmp_path.iterdir()] == pytest.approx(
        [2000] * 3, abs=20
    )
    assert [pmt.length(pmt.cdr(each)) for each in stored(sink)] == pytest.approx([2000] * 3, abs=20)


def slow_chain(overload, monkeypatch):
    """A classifier that takes one PDU at a time, and only once the source has had its chance."""
    chain = Chain(naelgr.radar_source(RATE, snr_db=5, spacing=4000, pulses=600), overload=overload)
    process, queues = chain.classifier.process, []
    piled_up = 64 if overload == "wait" else 128  # past the depth at which shedding begins

    def slowly(pdus):
        if not queues:
            wait_until(lambda: chain.classifier.nmsgs(pmt.intern("pdus")) >= piled_up)
        queues.append(chain.classifier.nmsgs(pmt.intern("pdus")))
        process(pdus)

    monkeypatch.setattr(chain.classifier, "process", slowly)
    status = blocks.message_debug()
    chain.msg_connect(chain.classifier, "status", status, "store")
    chain.run()
    return chain.records(), pmt.to_python(stored(status)[-1]), max(queues)


def test_a_slow_stage_holds_the_source_back(monkeypatch):
    records, status, longest_queue = slow_chain("wait", monkeypatch)
    assert len(records) == status["labelled"] == status["detected"] == 600
    assert longest_queue < 100


def test_shed_bursts_are_counted_and_still_reported(monkeypatch):
    records, status, _ = slow_chain("drop", monkeypatch)
    shed = [record for record in records if "modulation" not in record]
    assert status["labelled"] + status["dropped"] == status["detected"] == len(records) == 600
    assert len(shed) == status["dropped"] > 0
    assert all(record["dropped"] for record in shed)
    assert sum(abs(record["snr_db"] - 5) >= 2 for record in shed) <= 2 * (len(records) - 600)


def test_a_logger_waits_for_all_its_feeders(tmp_path):
    flowgraph, logger = gr.top_block(), naelgr.pulse_logger(tmp_path / "log.jsonl")
    for pulses in (2, 200):
        imager = naelgr.cwd_imager()
        flowgraph.connect(
            naelgr.radar_source(pulses=pulses), naelgr.pulse_burst_tagger(10e6), imager
        )
        flowgraph.msg_connect(imager, "pdus", logger, "pdus")
    flowgraph.run()
    assert len((tmp_path / "log.jsonl").read_text().splitlines()) == 202


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: naelgr.pulse_burst_tagger(-1), "sample_rate must be above 0"),
        (lambda: naelgr.pulse_burst_tagger(1e6, false_alarms_per_hour=0), "false_alarms_per_hour"),
        (lambda: naelgr.pulse_burst_tagger(1e6, min_duration=2, max_duration=1), "max_duration"),
        (lambda: naelgr.pulse_burst_tagger(1e6, ignore_bands=[1, 2]), "pairs"),
        (lambda: naelgr.pulse_burst_tagger(1e6).set_sample_rate("10M"), "sample_rate"),
        (lambda: naelgr.cwd_imager(overload="panic"), "overload must be one of wait, drop"),
        (lambda: naelgr.nael_classifier(mode="often"), "mode must be one of"),
        (lambda: naelgr.radar_source(modulations=["AM"]), "'AM'"),
        (lambda: naelgr.pulse_logger("log.txt"), "must end in"),
    ],
)
def test_a_bad_parameter_is_named(build, cause):
    with pytest.raises(naelgr.InputError, match=cause):
        build()
