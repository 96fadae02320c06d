import json
from collections import Counter

import numpy as np
import pmt
import pytest
from flowgraphs import pdu, send, stored
from gnuradio import blocks, gr, naelgr
from gnuradio.naelgr.evaluation.emitters import weak_train
from gnuradio.naelgr.recognition.classifier import Classifier
from gnuradio.naelgr.recordings.fields import from_fields
from gnuradio.naelgr.tracking.library import read_library
from gnuradio.naelgr.tracking.tracker import Tracker

SUMMARY = {
    "modulation": "LFM",
    "parameters": {"sweep": -2e6},
    "center_frequency": 9.41e9,
    "bandwidth": 2e6,
    "duration": 12e-6,
    "pri": 1e-3,
    "pri_kind": "fixed",
    "pri_levels": [],
}


def pulse(time, frequency=1e9, **more):
    usual = {"bandwidth": 1e6, "duration": 1e-4, "modulation": "P4", "confidence": 0.99}
    return {"start_time": float(time), "center_frequency": float(frequency)} | usual | more


def train(rng, intervals, frequency=1e9, jitter=0.0, **more):
    gaps = np.resize(intervals, round(2 / np.mean(intervals)))
    times = np.cumsum(gaps * (1 + jitter * rng.uniform(-1, 1, len(gaps)))) + rng.uniform(0, 1e-3)
    times += rng.normal(0, 3e-7, len(times))
    return [pulse(t, frequency + rng.normal(0, 3e3), **more) for t in times if rng.random() > 0.1]


def tracked(pulses):
    tracker = Tracker()
    for each in pulses:
        each["emitter_id"] = tracker.add(from_fields(each))
    return tracker.news(final=True)


def in_order(*trains):
    return sorted((each for own in trains for each in own), key=lambda each: each["start_time"])


@pytest.mark.parametrize("seed", range(5))
def test_interleaved_trains_are_sorted_and_their_intervals_measured(seed):
    rng = np.random.default_rng(seed)
    trains = [
        train(rng, [5e-3], 1.000e9),
        train(rng, [4e-3, 6e-3, 11e-3], 1.002e9),
        train(rng, [6e-3], 1.004e9, jitter=0.1),
        train(rng, [8e-3, 12e-3], 1.004e9, modulation="LFM", duration=2e-4),
    ]
    strays = [
        pulse(t, rng.uniform(0.99e9, 1.01e9), duration=rng.uniform(3e-4, 3e-3))
        for t in 2 * rng.random(50)
    ]
    summaries = {each["emitter_id"]: each for each in tracked(in_order(*trains, strays))}
    assert len(summaries) == 4
    found = []
    for own in trains:
        owner, count = Counter(each["emitter_id"] for each in own).most_common(1)[0]
        assert count >= 0.98 * len(own)
        found.append(summaries[owner])
    assert [each["pri_kind"] for each in found] == ["fixed", "staggered", "jittered", "staggered"]
    assert [each["pri"] for each in found] == pytest.approx([5e-3, 7e-3, 6e-3, 10e-3], rel=0.01)
    assert found[1]["pri_levels"] == pytest.approx([4e-3, 6e-3, 11e-3], rel=0.001)


def test_emitters_that_differ_only_in_interval_are_told_apart(rng):
    summaries = tracked(in_order(train(rng, [5e-3]), train(rng, [5.3e-3])))
    assert sorted(each["pri"] for each in summaries) == pytest.approx([5e-3, 5.3e-3], rel=1e-3)


@pytest.mark.parametrize("levels", [(4, 5, 6), (5, 5.5, 6, 6.5), (4, 5, 5, 5, 6), (6, 9.6, 8.4)])
@pytest.mark.parametrize("seed", range(8))
def test_a_stagger_stays_one_train_from_its_first_pulse(levels, seed):
    pulses = train(np.random.default_rng(seed), np.array(levels) / 1e3)
    (summary,) = tracked(pulses)
    assert summary["pri_levels"] == pytest.approx(np.array(levels) / 1e3, rel=0.001)
    assert sum(each["emitter_id"] == summary["emitter_id"] for each in pulses) > 0.98 * len(pulses)


def test_a_stagger_that_loses_every_sixth_pulse_is_still_one():
    times = np.cumsum(np.resize([1.3e-3, 1.7e-3, 1.5e-3], 200))
    (summary,) = tracked([pulse(time) for n, time in enumerate(times) if n % 6 != 4])
    assert summary["pri_levels"] == pytest.approx([1.3e-3, 1.7e-3, 1.5e-3])


def test_stray_hops_of_a_wide_emitter_make_no_train_but_a_pri_pattern_in_its_band_does(rng):
    wide = train(rng, [5e-3], modulation="Costas", bandwidth=4e6)
    narrow = {"modulation": "CW", "bandwidth": 5e4, "duration": 2e-5}
    hops = [pulse(t, 1.001e9, **narrow) for t in (0.11, 0.52, 0.57, 1.4)]
    slow = [pulse(0.01 + 0.2 * n, 0.999e9, **narrow) for n in range(8)]
    summaries = tracked(in_order(wide, hops, slow))
    assert sorted(each["pri"] for each in summaries) == pytest.approx([5e-3, 0.2], rel=1e-3)


def test_a_weak_train_is_named(rng):
    classifier = Classifier()
    assert [weak_train(classifier, label, rng, True) for label in ("P1", "T3")] == ["P1", "T3"]


def test_the_silent_are_forgotten():
    tracker = Tracker(timeout=1.0)
    first = {tracker.add(from_fields(pulse(n / 100))) for n in range(10)}
    assert tracker.add(from_fields(pulse(5.0))) not in first
    assert [(each["pulses"], each["active"]) for each in tracker.news()] == [(10, False)]


def test_the_block_stamps_publishes_and_keeps_its_list(tmp_path):
    (tmp_path / "names.yml").write_text("- name: Mine\n  pri: 10 ms\n")
    (tmp_path / "list.json").write_text('[{"emitter_id": 0, "name": "From yesterday"}]')
    block = naelgr.emitter_tracker(library=tmp_path / "names.yml", path=tmp_path / "list.json")
    flowgraph, pdus, emitters = gr.top_block(), blocks.message_debug(), blocks.message_debug()
    flowgraph.msg_connect(block, "pdus", pdus, "store")
    flowgraph.msg_connect(block, "emitters", emitters, "store")
    send(flowgraph, block, [pdu({}, [1]), *(pdu(pulse(n / 100), [1]) for n in range(20))])
    assert [pmt.to_python(pmt.car(each))["emitter_id"] for each in stored(pdus)] == [1] * 20
    assert pmt.to_python(stored(emitters)[-1])["pulses"] == 20 and block.malformed == 1
    listed = json.loads((tmp_path / "list.json").read_text())
    assert [(e["emitter_id"], e["name"]) for e in listed] == [(0, "From yesterday"), (1, "Mine")]


def identified(folder, text, encoding="utf-8"):
    (folder / "library.yml").write_bytes(text.encode(encoding))
    return read_library(folder / "library.yml").identify(SUMMARY)


@pytest.mark.parametrize(
    ("condition", "matches"),
    [
        ("frequency: 9.3 to 9.5 GHz", True),
        ("frequency: 9.3-9.4GHz", False),
        ("center_frequency: [9.4e9, 9.42e9]", True),
        ("frequency: 9410 MHz", True),
        ("duration: 10 µs .. 15 µs", True),
        ("duration: {min: 13us, max: 1ms}", False),
        ("pri: 1.04 ms ± 5%", True),
        ("pri: 1000 usec", True),
        ("PRF: 1 kHz", True),
        ("prf: 1.1 to 2 kHz", False),
        ("pri_levels: [0.5 ms, 1.5 ms]", False),
        ("sweep: 2M", True),
        ("modulation: [lfm, NLFM]", True),
        ("pri_kind: jittered", False),
        ("chip_rate: 1 to 2 MHz", False),
    ],
)
def test_conditions_as_people_type_them(tmp_path, condition, matches):
    assert identified(tmp_path, f"- name: NO\n  {condition}\n")["name"] == (
        "NO" if matches else None
    )


@pytest.mark.parametrize(
    ("levels", "name"),
    [("[1.7 ms, 1.5 ms, 1.3 ms]", "S"), ("1.3, 1.7, 1.5 ms", "S"), ("[1.3ms, 1.7ms]", None)],
)
def test_a_stagger_is_matched_by_its_levels(tmp_path, levels, name):
    (tmp_path / "library.yml").write_text(f"- name: S\n  pri_levels: {levels}\n")
    stagger = SUMMARY | {"pri_levels": [1.3e-3, 1.71e-3, 1.5e-3]}
    assert read_library(tmp_path / "library.yml").identify(stagger)["name"] == name


@pytest.mark.parametrize(
    ("condition", "matches"),
    [
        ("pri_kind: [dwell, sliding]", True),
        ("pri_min: 500 us", True),
        ("pri_max: 2 to 3 ms", False),
        ("scan_period: 2.4 to 2.6", True),
        ("beamwidth: 1.8° ± 10%", True),
        ("beamwidth: 2 to 3 deg", False),
        ("peak_db: -30 to -10 dB", True),
        ("peak_db: [-10, 0]", False),
        ("frequency: 9.42 GHz", True),
        ("frequencies: 9.3 to 9.5 GHz", True),
        ("frequencies: 9.40, 9.41, 9.42 GHz", True),
        ("frequencies: [9.40 GHz, 9.41 GHz]", False),
        ("group_offsets: 12 us", True),
        ("group_offsets: [12 us, 36 us]", False),
    ],
)
def test_conditions_on_agility_groups_and_the_antenna(tmp_path, caplog, condition, matches):
    emitter = SUMMARY | {"pri_kind": "sliding", "pri_min": 5e-4, "pri_max": 1.5e-3}
    emitter |= {"frequencies": [9.4e9, 9.42e9], "group_offsets": [12e-6]}
    emitter |= {"scan_period": 2.5, "beamwidth": 1.9, "peak_db": -20.0}
    (tmp_path / "library.yml").write_text(f"- name: It\n  {condition}\n", encoding="utf-8")
    library = read_library(tmp_path / "library.yml")
    assert bool(library.identify(emitter)["name"]) == matches and not caplog.text
    assert not library.identify(SUMMARY)["name"]


@pytest.mark.parametrize(
    ("condition", "is_suspect"),
    [
        ("frequency: 9410", True),
        ("frequency: 9.3 to 9.5", True),
        ("frequency: [9300, 9500]", True),
        ("frequencies: 9400, 9410", True),
        ("sweep: 4 ± 10%", True),
        ("frequency: 9.41e9", False),
        ("frequency: 9410000000", False),
        ("frequency: 500 Hz", False),
        ("frequency: 0", False),
        ("prf: 800", False),
    ],
)
def test_a_frequency_that_has_lost_its_unit_is_pointed_out(tmp_path, caplog, condition, is_suspect):
    identified(tmp_path, f"- name: Bare\n  {condition}\n")
    assert ("entry 'Bare'" in caplog.text and "is in Hz" in caplog.text) == is_suspect


def test_a_library_can_name_a_class_from_fine_tuning(tmp_path):
    (tmp_path / "library.yml").write_text("- name: Mine\n  modulation: Link 16\n")
    library = read_library(tmp_path / "library.yml", ["LFM", "Link 16"])
    assert library.identify(SUMMARY | {"modulation": "Link 16"})["name"] == "Mine"


def test_a_time_that_has_surely_lost_its_unit_is_pointed_out(tmp_path, caplog):
    assert identified(tmp_path, "- name: Bare\n  duration: 12\n")["name"] is None
    assert "entry 'Bare', field 'duration': with no unit, 12 is in seconds" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_ambiguous_match_says_so(tmp_path, encoding):
    text = "- name: Åland\r\n  pri: 1ms\r\n- name: 007\r\n  modulation: LFM\r\n"
    assert identified(tmp_path, text, encoding) == {"name": None, "ambiguous": ["Åland", "007"]}


@pytest.mark.parametrize(
    "mistake", ["frequncy: 9G", "pri: 3 to 1 ms", "duration: 5 MHz", "modulation: LMF", "pri:"]
)
def test_a_mistake_is_reported_with_its_entry_and_field(tmp_path, mistake):
    with pytest.raises(
        naelgr.InputError, match=f"line 2: entry 'Bad', field '{mistake.split(':')[0]}'"
    ):
        identified(tmp_path, f"- name: Bad\n  {mistake}\n")
