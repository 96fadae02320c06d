"""The field protocols: the scorer on written-out cases, each scene against its definition."""

import json

import numpy as np
import pytest
from gnuradio.naelgr.errors import InputError
from gnuradio.naelgr.evaluation.field import manifest, scoring
from gnuradio.naelgr.evaluation.statistics import rate, v_measure
from gnuradio.naelgr.families import fsk, lora, ook
from gnuradio.naelgr.simulation.field import (
    always_on,
    crowded,
    on_air,
    radars,
    receivers,
    traffic,
    trains,
)
from gnuradio.naelgr.simulation.field.scene import (
    NOISE_DB,
    RATE,
    STRAY,
    SceneBuilder,
    Signal,
    Train,
    plain,
)

NOISE = 10 ** (NOISE_DB / 10)
PULSE = Signal("LFM", 999.5, 1999.5, 0.1, 0.04, 10)


def record(start, end, center=0.1, label="LFM", confidence=1.0, **parameters):
    return {
        "start_offset": start,
        "end_offset": end,
        "center_frequency": center * RATE,
        "modulation": label,
        "confidence": confidence,
        "parameters": parameters,
    }


def column(signals, name):
    return np.array([getattr(signal, name) for signal in signals])


def lengths(signals):
    return column(signals, "end") - column(signals, "start")


def within(values, low, high):
    return np.all((np.asarray(values) >= low) & (np.asarray(values) <= high))


def part(scene, signal):
    """The signal's samples, centred, with the noise at unit power."""
    samples = scene.samples[int(np.ceil(signal.start)) : int(np.ceil(signal.end))] / NOISE**0.5
    return samples * np.exp(-2j * np.pi * signal.center * np.arange(len(samples)))


def snr_db(samples):
    return 10 * np.log10(np.mean(abs(samples) ** 2) - 1)


def share_in_band(samples, bandwidth):
    spectrum = abs(np.fft.fft(samples)) ** 2
    return spectrum[abs(np.fft.fftfreq(len(samples))) <= bandwidth / 2].sum() / spectrum.sum()


def likeness(samples, lag):
    return abs(np.vdot(samples[:-lag], samples[lag:])) / np.vdot(samples[lag:], samples[lag:]).real


@pytest.mark.parametrize(
    ("records", "found", "right", "false_claims"),
    [
        ([], False, False, 0),
        ([record(1000, 2000)], True, True, 0),
        ([record(1000, 1500)], True, True, 0),
        ([record(1000, 1499)], False, False, 1),
        ([record(500, 2500)], True, True, 0),
        ([record(500, 2501)], False, False, 1),
        ([record(1000, 2000, center=0.119)], True, True, 0),
        ([record(1000, 2000, center=0.121)], False, False, 1),
        ([record(1000, 2000, label="P4", confidence=0.9)], True, False, 1),
        ([record(1000, 2000, label="P4", confidence=0.89)], True, False, 0),
        ([record(1000, 2000, label="unknown"), record(0, 9, label="unknown")], True, False, 0),
        ([record(1000, 2000), record(1000, 2000)], True, True, 1),
        ([record(1000, 2000, label="P4"), record(1000, 1600)], True, True, 1),
    ],
)
def test_found_right_and_false_claims(records, found, right, false_claims):
    scored = scoring.score([PULSE], records)
    (verdict,) = scored.verdicts
    assert (verdict.found, verdict.right, scored.false_claims) == (found, right, false_claims)


def test_one_record_serves_one_signal():
    both = [PULSE._replace(label="P4"), PULSE._replace(start=1200)]
    merged = scoring.score(both, [record(1000, 2000)])
    assert [verdict.found for verdict in merged.verdicts] == [False, True]
    parted = scoring.score(both, [record(1000, 2000), record(1200, 2000, label="P4")])
    assert all(verdict.right for verdict in parted.verdicts)


def test_a_band_goes_round_the_edge_of_the_spectrum():
    signal = PULSE._replace(center=0.49)
    assert scoring.score([signal], [record(1000, 2000, center=-0.495)]).verdicts[0].found


@pytest.mark.parametrize(
    ("given", "measured"), [({"sweep": 101.9}, True), ({"sweep": 102.1}, False), ({}, False)]
)
def test_a_parameter_must_be_within_two_percent(given, measured):
    signal = PULSE._replace(parameters={"sweep": 100})
    scored = scoring.score([signal], [record(1000, 2000, **given)])
    assert scored.verdicts[0].measured == measured and not scored.false_claims


def test_a_continuous_signal_needs_nine_in_ten_records_and_half_of_the_run():
    signal = Signal("P4", -0.5, 999.5, 0.1, 0.04, 0, {"period": 1e-3}, continuous=True, twin="P3")

    def pieces(count, length=100, label="P3", period=1.004e-3):
        return [record(100 * n, 100 * n + length, label=label, period=period) for n in range(count)]

    def followed(records):
        return scoring.is_followed(scoring.score([signal], records))

    assert followed(pieces(5)) and followed(pieces(9) + pieces(1, label="LFM"))
    assert not followed(pieces(8) + pieces(1, label="LFM"))
    assert not followed(pieces(10, period=1.006e-3))
    assert not followed(pieces(10, length=49)) and not followed(pieces(4) * 2) and not followed([])


def test_a_train_is_one_emitter_with_its_pattern():
    def is_right(summaries, train):
        return scoring.is_sole_train(summaries, train, ("pri_kind", "pri", "scan_period"), 0.02)

    summary, fixed = {"pri_kind": "fixed", "pri": 1.01e-3}, Train("CW", "fixed", 1e-3)
    assert is_right([summary], fixed)
    assert not is_right([summary, summary], fixed) and not is_right([], fixed)
    assert not is_right([summary], fixed._replace(pri_kind="dwell"))
    assert not is_right([summary], fixed._replace(scan_period=2.0))
    assert not is_right([summary], Train("CW", None, None))
    assert is_right([{"pri_kind": None, "pri": None}], Train("CW", None, None))


def test_statistics_against_published_values():
    assert rate(10, 100)[:3] == pytest.approx((0.1, 0.04795, 0.18390), abs=1e-5)
    assert rate(0, 1).high == pytest.approx(3.689, abs=1e-3)
    assert v_measure([0, 0, 1, 1], [7, 7, 3, 3]) == pytest.approx(1)
    assert v_measure([0, 0, 1, 2], [0, 0, 1, 1]) == pytest.approx(0.8)
    assert v_measure([0, 0, 1, 1], [0, 0, 0, 0]) == pytest.approx(0)


def test_a_plain_pulse_has_its_edges_between_samples(rng):
    builder = SceneBuilder(rng)
    builder.add_pulse(plain(100.3, 50.4, 0.2, 120), edge=4)
    spectrum = np.fft.fft(builder.scene(256).samples)
    amplitude = abs(np.fft.ifft(np.insert(spectrum, 128, np.zeros(256 * 99)))) * 100 / 1000

    def ends(level):
        return np.flatnonzero(amplitude > level)[[0, -1]] / 100

    assert ends(0.5) == pytest.approx([100.3, 150.7], abs=0.02)
    assert ends(0.9)[0] - ends(0.1)[0] == pytest.approx(3.2, rel=0.07)
    assert abs(spectrum[126:131]).max() < 1e-4 * abs(spectrum).max()


def test_short_pulses(rng):
    scene = crowded.short_pulses(rng, 100)
    sent = scene.signals
    assert within(lengths(sent), 3, 60) and within(column(sent, "snr_db"), 15, 40)
    assert within(column(sent, "start")[1:] - column(sent, "end")[:-1], 10, 3000)
    errors = [snr_db(part(scene, s)) - s.snr_db for s in sent if s.end - s.start > 30]
    assert within(errors, -1, 1) and within(column(sent, "center"), -0.25, 0.25)


def test_fast_dense_and_lone_pulses(rng):
    dwell = crowded.fast_trains(rng, 1).signals
    intervals = np.diff(column(dwell, "start"))
    assert len(dwell) == 128 and np.ptp(intervals) < 1e-6
    assert within(lengths(dwell) / intervals[0], 0.1, 0.35) and within(lengths(dwell), 8, 64)
    assert np.diff(column(crowded.dense(rng, 5).signals, "start")) == pytest.approx(200)
    assert within(lengths(crowded.descriptors(rng, 10).signals), 20, 400)


@pytest.mark.parametrize(("apart", "least", "most"), [(False, 0, 0.02), (True, 0.45, 0.45)])
def test_pairs(rng, apart, least, most):
    sent = crowded.pairs(rng, 12, (20, 5), apart).signals
    first, second = sent[::2], sent[1::2]
    assert all(column(first, "label") != column(second, "label"))
    assert within((column(second, "start") - column(first, "start")) / lengths(first), 0, 0.601)
    assert within(abs(column(first, "center") - column(second, "center")), least, most)
    assert set(column(first, "snr_db")) == {5, 20}


def test_pulses_lie_inside_the_traffic(rng):
    scene = crowded.under_traffic(rng, 1)
    burst, *pulses = scene.signals
    assert burst.bandwidth == pytest.approx(0.4) and set(column(pulses, "label")) == {"CW", "LFM"}
    assert within(column(pulses, "start"), burst.start, burst.end - lengths(pulses))
    assert within(column(pulses, "center") - burst.center, -0.2, 0.2)
    assert snr_db(part(scene, burst)[:600]) == pytest.approx(15, abs=1)


def test_narrow_channels_overlap_in_time(rng):
    sent = crowded.narrow_channels(rng).signals
    assert np.diff(column(sent, "center")) == pytest.approx(1 / 190)
    assert column(sent, "bandwidth") == pytest.approx(1 / 300)
    assert within(lengths(sent), 199_000, 401_000)
    assert column(sent, "start").max() < column(sent, "end").min()


def test_overdriven_pulses_are_clipped(rng):
    scene = crowded.overdriven(rng, 1)
    rails = scene.samples[int(scene.signals[0].start) : int(scene.signals[0].end)].view(np.float32)
    assert abs(rails).max() == 1 and np.mean(abs(rails) == 1) > 0.6


def test_empty_receivers(rng):
    def heard(kind, length=20_000):
        return receivers.empty_receiver(rng, kind, length).samples

    assert abs(heard("drifting DC and spurs").mean()) > 5 * NOISE**0.5
    for kind, is_off in (("8 bits, DC on a code", False), ("8 bits, DC off a code", True)):
        codes = heard(kind).view(np.float32) * 128
        assert np.all(codes == codes.round()) and codes.std() < 1
        assert (abs(codes.mean()) > 0.005) == is_off
    assert share_in_band(heard("an eighth of the band"), 1 / 8) > 0.99
    settling = heard("gain settling down", 600_000)
    assert settling[:10_000].var() / settling[-10_000:].var() == pytest.approx(2, rel=0.05)
    powers = receivers.gain_steps(rng, 2).samples.reshape(3, 300_000).var(axis=1)
    assert powers / NOISE == pytest.approx([1, 2, 1], rel=0.02)


@pytest.mark.parametrize("label", radars.CONTINUOUS_LABELS)
def test_an_always_on_radar_repeats_at_its_period(rng, label):
    scene = always_on.always_on(rng, label, 30, 60_000)
    (signal,) = scene.signals
    samples, period = part(scene, signal), signal.parameters["period"] * RATE
    assert len(samples) == 60_000 and within(period, 600, 20_000) and period % 1
    assert snr_db(samples) == pytest.approx(30, abs=0.1)
    assert likeness(samples, round(period)) > 0.85 > likeness(samples, round(period / 2))
    assert share_in_band(samples, signal.bandwidth) > 0.7


@pytest.mark.parametrize("is_radar", [True, False])
def test_pulses_are_in_and_beside_the_band(rng, is_radar):
    other, *pulses = always_on.beside(rng, 4, is_radar).signals
    inside = abs(column(pulses, "center") - other.center) < other.bandwidth / 2
    assert other.continuous and inside.tolist() == [True, False, True, False]


def test_a_faint_train_is_coherent_and_on_for_a_tenth_of_the_time(rng):
    scene = always_on.faint_train(rng, "P4", 40, 100_000)
    samples, interval = part(scene, scene.signals[0]), round(scene.trains[0].pri * RATE)
    assert np.mean(abs(samples[:interval]) > 5) == pytest.approx(0.1, abs=0.005)
    assert likeness(samples, interval) > 0.95


def test_qpsk_stays_on_beside_a_train(rng):
    scene = always_on.qpsk_and_train(rng, 200_000)
    qpsk, *pulses = scene.signals
    assert len(part(scene, qpsk)) > 199_900 and np.ptp(np.diff(column(pulses, "start"))) < 1e-6
    assert abs(pulses[0].center - qpsk.center) > qpsk.bandwidth


@pytest.mark.parametrize("label", traffic.EVERYDAY)
def test_everyday_signals_are_at_15_db_in_their_own_band(rng, label):
    waveform = traffic.EVERYDAY[label](rng)
    assert share_in_band(waveform.samples, waveform.bandwidth) > 0.75
    on = waveform.samples[waveform.samples != 0]
    assert np.mean(abs(on) ** 2) == pytest.approx(1, rel=0.01)
    (signal,) = on_air.everyday(rng, 1, label).signals
    assert signal.label == label
    assert signal.snr_db - 10 * np.log10(signal.bandwidth) == pytest.approx(15)


def test_modulators_against_their_definitions(rng):
    keyed = fsk.fsk(np.array([0.5, -0.5]), 16, 1 / 8, 0.5, shaped=False)
    assert np.angle(keyed[[7, 15]]) == pytest.approx([np.pi / 2, 0], abs=1e-5)
    bits = np.array([1, 0])
    assert ook.manchester(bits).tolist() == [1, 0, 0, 1]
    assert ook.pulse_width_coded(bits, 3).tolist() == [1, 1, 1, 0, 1, 0, 0, 0]
    assert ook.ook(np.array([0, 1, 0, 1, 0]), 0.5).tolist() == [1, 1, 0, 0, 1, 1]
    ofdm = traffic.ofdm(rng, 40, 64, 0.5)
    assert likeness(ofdm.samples, round(RATE / ofdm.parameters["subcarrier_spacing"])) > 0.08
    chips = lora.lora(np.array([5, 100]), 7, 1.0)
    assert len(chips) == 14.25 * 128
    dechirped = np.fft.fft(chips[-256:].reshape(2, 128) * chips[:128].conj())
    assert abs(dechirped).argmax(axis=1).tolist() == [5, 100]


@pytest.mark.parametrize("kind", traffic.NO_FAMILY_KINDS)
def test_signals_of_no_family(rng, kind):
    waveform = traffic.no_family(kind, rng)
    assert waveform.label == "unknown"
    assert within(len(waveform.samples) * waveform.bandwidth, 29, 1501)
    assert share_in_band(waveform.samples, waveform.bandwidth) > 0.85


@pytest.mark.parametrize("label", on_air.PACKET_LABELS)
def test_packets(rng, label):
    symbols = traffic.packet_symbols(label, rng)
    assert within(len(symbols) - 16, 120, 400) and np.all(symbols[1:16] == -symbols[:15])
    scene = on_air.packet(rng, label)
    (signal,) = scene.signals
    es_n0_db = snr_db(part(scene, signal)) - 10 * np.log10(signal.bandwidth)
    assert scene.is_window and es_n0_db == pytest.approx(20, abs=0.5)


def test_echoes_keep_the_snr(rng):
    scene = on_air.echoes(rng, "Frank")
    assert scene.is_window and snr_db(part(scene, scene.signals[0])) == pytest.approx(10, abs=0.5)


def test_real_radars(rng):
    def heard(kind):
        scene = trains.real_radar(rng, kind, 2_000_000)
        intervals = np.diff(np.sort(column(scene.signals, "start")))
        levels, counts = np.unique(intervals.round(3), return_counts=True)
        return scene.signals, scene.trains[0], levels[np.argsort(-counts)], np.sort(counts)[::-1]

    sent, train, levels, counts = heard("agile")
    assert len(set(column(sent, "center"))) == 12
    assert levels[0] == pytest.approx(train.pri * RATE) and within(counts[0] / len(sent), 0.9, 0.98)
    sent, train, levels, counts = heard("dwell and switch")
    assert levels[:3].mean() == pytest.approx(train.pri * RATE) and train.pri_kind == "dwell"
    sent, train, levels, counts = heard("sliding")
    assert np.ptp(column(sent, "start")) / len(sent) == pytest.approx(train.pri * RATE, rel=0.1)
    assert counts[0] < len(sent) / 15
    sent, train, levels, counts = heard("echo")
    assert np.ptp(column(sent, "snr_db")) == pytest.approx(13) and levels.min() > lengths(sent)[0]
    assert levels[:2].sum() == pytest.approx(train.pri * RATE)
    sent, train, levels, counts = heard("pairs")
    assert train.pri is None and counts[0] > 0.4 * len(sent) and counts[1] == 1


def test_an_antenna_turns_three_times(rng):
    scene = trains.real_radar(rng, "turning")
    levels, times = column(scene.signals, "snr_db"), column(scene.signals, "start") / RATE
    lit = times[levels > levels.max() - 10]
    passes = lit[np.diff(lit, prepend=-1) > 0.05]
    assert np.diff(passes) == pytest.approx([scene.trains[0].scan_period] * 2, rel=0.02)
    assert levels.max() - np.percentile(levels, 85) == pytest.approx(32, abs=1.5)


def test_crowds_of_emitters(rng):
    emitters = column(trains.eight_radars(rng, 300_000).signals, "emitter")
    assert set(emitters) == {STRAY, *range(8)}
    assert np.sum(emitters == STRAY) / np.sum(emitters != STRAY) == pytest.approx(0.1, abs=0.005)
    assert set(column(trains.strays(rng, 20), "emitter")) == {STRAY}
    pulses = trains.many_emitters(rng, 23)
    assert len({(pulse.center, round(pulse.end - pulse.start)) for pulse in pulses}) == 23


def listing(folder, *entries):
    keys = "file", "expected", "sample_rate"
    listed = [dict(zip(keys, entry, strict=True)) for entry in entries]
    (folder / "manifest.json").write_text(json.dumps(listed))


def test_accepted_labels_are_those_that_the_manifest_names(tmp_path):
    (tmp_path / "a.cf32").touch()
    texts = "OOK, or CW for each pulse", "Three BPSK records", "no detection", "opens"
    listing(tmp_path, *(("a.cf32", text, "not stated") for text in texts))
    entries = manifest.read_manifest(tmp_path)
    assert [entry.accepted for entry in entries] == [["OOK", "CW"], ["BPSK"], []]
    judged = manifest.judge(["LFM"], [record(0, 9), record(0, 9), record(0, 9, label="P4")])
    assert judged["met"] and judged["false_claims"] == 1
    assert manifest.judge([], [])["met"] and not manifest.judge(["LFM"], [])["met"]


@pytest.mark.parametrize("text", [None, "{", "[]", '[{"file": 1}]'])
def test_a_bad_manifest_is_refused(tmp_path, text):
    if text:
        (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(InputError, match=r"manifest\.json"):
        manifest.read_manifest(tmp_path)


@pytest.mark.parametrize("path", [[], ["--blocks"]])
def test_a_protocol_and_recordings_through_the_command(command, tmp_path, rng, path):
    crowded.descriptors(rng, 3).samples.tofile(tmp_path / "pulses.cf32")
    (tmp_path / "broken.wav").write_text("no header")
    listing(tmp_path, ("pulses.cf32", "CW", RATE), ("broken.wav", "FSK", 48_000))
    options = "--protocol=descriptors", "--pulses=12", "--recordings", tmp_path, *path
    status, output, errors = command("evaluate", *options, "-o", tmp_path / "report")
    assert status == 0, errors
    assert "| `descriptors` | Found | 100.0% (" in output and "Cued" not in output
    assert "| pulses.cf32 | CW | 3 CW | yes | 0 |" in output and "| unreadable |" in output
    results = json.loads((tmp_path / "report" / "results.json").read_text())
    assert results["field"]["protocols"]["descriptors"]["`toa`: rms error in samples"]["value"] < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--protocol=short"], "short-pulses"),
        (["--protocol=recordings"], "NAELGR_RECORDINGS"),
        (["--protocol=comms", "--radar-only"], "--radar-only"),
        (["--protocol=pairs", "take.sigmf-meta"], "annotated files"),
    ],
)
def test_the_command_refuses_bad_options(command, monkeypatch, tmp_path, options, message):
    monkeypatch.delenv("NAELGR_RECORDINGS", raising=False)
    status, _, errors = command("evaluate", *options, "-o", tmp_path)
    assert status and message in errors
