"""Radars as they are built, given to the tracker as descriptors."""

from collections import Counter

import numpy as np
import pytest
from gnuradio.naelgr.errors import InputError
from gnuradio.naelgr.recordings.emitters import EmitterList, table_text
from gnuradio.naelgr.recordings.fields import from_fields
from gnuradio.naelgr.tracking import tracker as tracking
from gnuradio.naelgr.tracking.tracker import Tracker

RATE, UNIX_TIME = 25e6, 1.8e9
SEEDS = range(3)


def heard(rng, times, frequency=9.4e9, level=-30.0, duration=2e-6, lost=0.1, scatter=0.003):
    """The records of a receiver whose noise is at -60 dBFS, and whose clock gives Unix time."""
    records = []
    for time, center, db, width in np.broadcast(times, frequency, level, duration):
        if rng.random() < lost or db < -52:
            continue
        error = 10 ** ((-60 - db) / 20)
        toa = time + rng.normal() * error / RATE
        records.append(
            {
                "start_offset": round(toa * RATE),
                "start_time": UNIX_TIME + round(toa * RATE) / RATE,
                "toa": toa,
                "duration": width * (1 + scatter * rng.normal()) + rng.normal() * error / RATE,
                "center_frequency": center + rng.normal() * (3 * scatter + error / 20) / width,
                "bandwidth": 2 / width,
                "snr_db": db + 60,
                "peak_db": db + rng.normal() * (0.2 + error),
                "input_rate": RATE,
                "modulation": "CW",
            }
        )
    return records


def after(intervals, count=600):
    return 1e-3 + np.cumsum(np.resize(intervals, count))


def tracked(*trains, tracker=None):
    tracker = tracker or Tracker()
    for each in sorted((each for own in trains for each in own), key=lambda each: each["toa"]):
        each["emitter_id"] = tracker.add(from_fields(each))
    return tracker.news(final=True)


def purity(records):
    return Counter(each["emitter_id"] for each in records).most_common(1)[0][1] / len(records)


def beam(times, period, degrees, peak):
    """A uniform aperture's lobes, down to a floor."""
    angle = ((times / period + 0.3) % 1 - 0.5) * 360
    return peak + np.maximum(20 * np.log10(np.abs(np.sinc(0.886 * angle / degrees)) + 1e-9), -70)


PATTERNS = {
    "dwell": np.repeat([700e-6, 1130e-6, 910e-6], 32),
    "dwell, doubling": np.repeat([400e-6, 800e-6], 50),
    "dwell, longer than the window": np.repeat([500e-6, 560e-6], 240),
    "dwell, brief": np.repeat([500e-6, 620e-6, 550e-6, 700e-6], 10),
    "sliding": np.linspace(500e-6, 1500e-6, 40),
    "sliding, down": np.linspace(800e-6, 400e-6, 24),
    "sliding, to and fro": 1e-3 + 2e-4 * np.sin(np.arange(60) * np.pi / 30),
    "staggered, a sum": np.array([400e-6, 700e-6, 1100e-6]),
    "staggered, a sum on a grid": np.array([1e-3, 2e-3, 3e-3]),
    "staggered, a sum of three": np.array([300e-6, 500e-6, 430e-6, 1230e-6]),
    "staggered, two to one": np.array([1e-3, 2e-3]),
    "fixed": np.array([476.19e-6]),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", PATTERNS)
def test_a_pattern_of_intervals_is_one_emitter(name, seed):
    intervals, kind = PATTERNS[name], name.split(",")[0]
    records = heard(np.random.default_rng(seed), after(intervals, 960))
    (summary,) = tracked(records)
    assert summary["pri_kind"] == kind and purity(records) > 0.95
    assert [summary[each] for each in ("pri", "pri_min", "pri_max")] == pytest.approx(
        [intervals.mean(), intervals.min(), intervals.max()], rel=0.02
    )
    levels = np.unique(intervals) if kind in ("dwell", "staggered") else []
    assert sorted(summary["pri_levels"]) == pytest.approx(levels, rel=1e-3)
    assert not (summary["group_offsets"] or summary["frequencies"] or summary["scan_period"])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("hops", ["at random", "in turn", "in blocks", "between two"])
@pytest.mark.parametrize("kind", ["fixed", "staggered", "jittered", "dwell", "sliding"])
def test_an_agile_radar_is_one_emitter(kind, hops, seed):
    rng = np.random.default_rng(seed)
    intervals = {
        "fixed": [1e-3],
        "staggered": [0.8e-3, 1.2e-3, 1e-3],
        "jittered": rng.uniform(0.9e-3, 1.1e-3, 600),
        "dwell": np.repeat([0.8e-3, 1.2e-3], 30),
        "sliding": np.linspace(0.7e-3, 1.3e-3, 30),
    }[kind]
    channels = 9.4e9 + 1.2e6 * np.arange(2 if hops == "between two" else 16)
    order = {"in turn": np.arange(600) * 5, "in blocks": np.arange(600) // 20 * 3}
    used = channels[order.get(hops, rng.integers(16, size=600)) % len(channels)]
    (summary,) = tracked(heard(rng, after(intervals), used))
    assert (summary["pri_kind"], summary["pri"]) == (kind, pytest.approx(1e-3, rel=0.02))
    assert summary["frequencies"] == pytest.approx(channels, abs=2e4)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("intervals", [(1e-3, 1e-3), (1e-3, 1.02e-3), (1e-3, 2e-3), (1e-3, 1.7e-3)])
@pytest.mark.parametrize("delay", [0.05e-3, 0.43e-3])
def test_radars_of_one_type_on_two_frequencies_stay_two(intervals, delay, seed):
    rng = np.random.default_rng(seed)
    first, second = (after([each], 300) for each in intervals)
    summaries = tracked(
        heard(rng, first), heard(rng, second + delay, 9.41e9, level=-30 - 4 * seed % 8)
    )
    assert sorted(each["pri"] for each in summaries) == pytest.approx(intervals)


@pytest.mark.parametrize("seed", SEEDS)
def test_agile_radars_that_share_their_channels_stay_two(seed):
    rng = np.random.default_rng(seed)
    trains = [
        heard(rng, after([pri]), 9.4e9 + 2e6 * rng.integers(8, size=600)) for pri in (1e-3, 1.37e-3)
    ]
    assert sorted(each["pri"] for each in tracked(*trains)) == pytest.approx([1e-3, 1.37e-3])


@pytest.mark.parametrize("seed", SEEDS)
def test_an_antennas_nulls_do_not_lengthen_a_stagger(seed):
    times = after([0.8e-3, 1.2e-3, 1.1e-3], 3000)
    (summary,) = tracked(heard(np.random.default_rng(seed), times, level=beam(times, 1, 5, -15)))
    assert summary["pri_levels"] == pytest.approx([0.8e-3, 1.2e-3, 1.1e-3], rel=1e-3)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("delays", [[60e-6], [500e-6], [800e-6], [30e-6, 110e-6]])
def test_an_echo_does_not_halve_the_interval(delays, seed):
    rng, times = np.random.default_rng(seed), after([1e-3], 300)
    echoes = [heard(rng, times + delay, level=-38 - 6 * n) for n, delay in enumerate(delays)]
    (summary,) = tracked(heard(rng, times), *echoes)
    assert (summary["pri_kind"], summary["pri"]) == ("fixed", pytest.approx(1e-3))
    assert summary["echo_delays"] == pytest.approx(delays, rel=0.01)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("offsets", [[12e-6], [8e-6, 21e-6], [10e-6, 20e-6, 30e-6]])
@pytest.mark.parametrize("pri", [None, 4e-3])
def test_pairs_and_groups_are_timed_by_their_first_pulses(pri, offsets, seed):
    rng = np.random.default_rng(seed)
    firsts = after([pri] if pri else 60e-6 + rng.exponential(1e-3, 300), 300)
    (summary,) = tracked(heard(rng, np.add.outer(firsts, [0, *offsets]).ravel(), lost=0.05))
    assert summary["pri"] == pytest.approx(pri)
    assert summary["group_offsets"] == pytest.approx(offsets, rel=0.01)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("degrees", "peak"), [(1.8, -1), (1.8, -40), (1.0, -38), (12, -10)])
def test_a_turning_antenna_gives_its_period_and_beam(degrees, peak, seed):
    times = after([1 / 2100], 14_000 if peak < -30 else 8000)
    records = heard(np.random.default_rng(seed), times, level=beam(times, 1.25, degrees, peak))
    (summary,) = tracked(records)
    assert (summary["pri_kind"], summary["pri"]) == ("fixed", pytest.approx(1 / 2100, rel=1e-3))
    assert summary["scan_period"] == pytest.approx(1.25, rel=0.005)
    assert summary["beamwidth"] == pytest.approx(degrees, rel=0.15)
    assert summary["peak_db"] == pytest.approx(peak, abs=1)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_beam_that_is_clipped_gives_its_period_only(seed):
    times = after([1 / 2100], 7000)
    levels = np.minimum(beam(times, 1.25, 1.8, 15), 0)
    (summary,) = tracked(heard(np.random.default_rng(seed), times, level=levels))
    assert (summary["scan_period"], summary["beamwidth"]) == (pytest.approx(1.25, rel=0.005), None)


@pytest.mark.parametrize("seed", SEEDS)
def test_fading_and_switching_are_no_scan(seed):
    rng, times = np.random.default_rng(seed), after([1e-3], 2000)
    fading = np.convolve(rng.normal(size=(2000, 2)) @ [1, 1j], np.hanning(100) / 9, "same")
    for levels in (20 * np.log10(abs(fading)) - 25, np.where(times % 0.5 < 0.05, -20, -45)):
        assert [each["scan_period"] for each in tracked(heard(rng, times, level=levels))] == [None]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("count", [8, 30, 400])
def test_random_arrivals_have_no_interval(count, seed):
    rng = np.random.default_rng(seed)
    (summary,) = tracked(heard(rng, after(2e-4 + rng.exponential(1e-3, count), count)))
    assert summary["pri"] is summary["pri_kind"] is None


@pytest.mark.parametrize("seed", SEEDS)
def test_a_transmitter_that_scatters_drifts_or_steps_is_one_emitter(seed):
    rng = np.random.default_rng(seed)
    times = after(rng.uniform(0.8e-3, 1.2e-3, 600))
    for frequency, scatter in ((9.4e9, 0.02), (9.4e9 + 1e6 * times, 0.003)):
        records = heard(rng, times, frequency, scatter=scatter)
        assert len(tracked(records)) == 1 and purity(records) > 0.95
    assert len(tracked(heard(rng, times, 9.4e9 + 1e5 * (times > 0.3)))) == 1


def test_unix_time_does_not_blur_the_intervals(rng):
    levels = [20.00e-6, 20.15e-6, 20.30e-6]
    (summary,) = tracked(heard(rng, after(levels), duration=1e-6, level=-15))
    assert summary["pri_levels"] == pytest.approx(levels, abs=1e-8)
    assert summary["first_seen"] == pytest.approx(UNIX_TIME + 1e-3, abs=1e-4)


def test_pieces_of_one_signal_have_no_interval(rng):
    pieces = heard(rng, after([0.1], 20), duration=0.1, lost=0, scatter=0)
    (summary,) = tracked([each | {"piece": True, "cut_short": True} for each in pieces])
    assert summary["pri"] is summary["pri_kind"] is None


def test_strays_make_no_emitters_and_hide_none(rng):
    times, widths = rng.uniform(0, 2, 3000), 2e-6 * 4 ** rng.random(3000)
    strays = heard(rng, times, 9.4e9 + rng.uniform(-3e6, 3e6, 3000), duration=widths)
    slow = heard(rng, after([0.1], 19), 9.401e9, duration=6e-6)
    random = heard(rng, rng.uniform(0, 2, 100), 9.399e9, duration=5e-6)
    summaries = sorted(tracked(strays, slow, random), key=lambda each: each["duration"])
    assert [each["pri"] for each in summaries] == [None, pytest.approx(0.1)]


def test_a_silent_train_ends_while_its_cluster_goes_on(rng):
    tracker, latest = Tracker(timeout=0.2), {}
    records = heard(rng, after([1e-3], 1000)) + heard(rng, after([1.37e-3], 200))
    for n, each in enumerate(sorted(records, key=lambda each: each["toa"])):
        tracker.add(from_fields(each))
        latest |= {each["emitter_id"]: each for each in tracker.news()} if n % 100 == 99 else {}
    states = {round(each["pri"] * 1e5): each["active"] for each in latest.values()}
    assert states == {100: True, 137: False}


def test_a_full_tracker_says_so_and_keeps_the_busiest(rng, monkeypatch, caplog):
    monkeypatch.setattr(tracking, "MOST_CHANNELS", 100)
    tracker = Tracker()
    strays = heard(rng, rng.uniform(0.1, 0.6, 400), 1e9 + 1e7 * np.arange(400), lost=0)
    (summary,) = tracked(strays, heard(rng, after([1e-3]), lost=0), tracker=tracker)
    assert summary["pulses"] == 600 and tracker.crowded_out >= 300
    assert caplog.text.count("the tracker is full") == 1


def test_a_live_list_drops_the_channels_that_prove_to_be_one_radar(rng):
    tracker, listed = Tracker(), EmitterList(None)
    for each in heard(rng, after([1e-3], 100), 9.4e9 + 2e6 * (np.arange(100) // 5 % 3)):
        tracker.add(from_fields(each))
        listed.update(tracker.news())
    (summary,) = listed.summaries()
    assert summary["merged_ids"] and "(3 channels)" in table_text([summary])


@pytest.mark.parametrize("text", ["{}x", "[1]", '[{"emitter_id": 0, "pri": 1e999}]'])
def test_a_file_that_is_no_emitter_list_is_left_alone(text, tmp_path):
    (file := tmp_path / "list.json").write_text(text)
    with pytest.raises(InputError, match="no list of emitters"):
        EmitterList(file)
    assert file.read_text() == text
