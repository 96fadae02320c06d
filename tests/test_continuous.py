"""Signals that never stop are found, named and taken out of the way of the pulses."""

import numpy as np
import pmt
import pytest
import scipy.io.wavfile
import scipy.signal
from flowgraphs import Chain, run_chain, stored
from gnuradio import blocks, naelgr
from gnuradio.naelgr.dsp import shift
from gnuradio.naelgr.evaluation.emitters import tracked
from gnuradio.naelgr.evaluation.stream import records_of
from gnuradio.naelgr.families.linear import random_symbols
from gnuradio.naelgr.recognition.classifier import Stages
from gnuradio.naelgr.simulation import channel, everyday
from gnuradio.naelgr.simulation.field import traffic
from signals import RATE, chirp, code, detect, stream, tone

COUNT = 600_000
MSEQ = scipy.signal.max_len_seq(6)[0]


def turns(period, count=COUNT):
    return (np.arange(count) / period + 0.37) % 1


def hops(u, tones, cycles):
    return 2 * np.pi * cycles * np.asarray(tones)[(u * len(tones)).astype(int)] * u


# Phases by their definitions, over one period.
LAWS = {
    "LFM": lambda u: np.pi * 400 * (u - 0.5) ** 2,
    "TriLFM": lambda u: np.pi * 300 * (u - 0.5) * (1 - 2 * abs(u - 0.5)),
    "P4": lambda u: np.pi * ((u * 49).astype(int) ** 2 / 49 - (u * 49).astype(int)),
    "BPSK": lambda u: np.pi * MSEQ[(u * 63).astype(int)],
    "Costas": lambda u: hops(u, [0.5, -1.5, 2.5, -0.5, 1.5, -2.5], 60),
    "Stepped": lambda u: hops(u, np.arange(16) - 7.5, 40),
}


def radar(label, period=3001.7, count=COUNT, seed=0):
    samples = np.exp(1j * LAWS[label](turns(period, count))).astype("c8")
    return channel.oscillator(samples, np.random.default_rng(seed))


def qpsk(rng, count=COUNT):
    symbols = random_symbols("QPSK", rng, count // 12 + 40)
    return traffic.linear("QPSK", symbols, rng, 12.3).samples[:count]


@pytest.fixture(scope="module")
def analyzed():
    classifier = Stages().classifier()
    return lambda samples: records_of(samples, classifier)


def pieces_and_pulses(records):
    return [r for r in records if r.is_piece], [r for r in records if not r.is_piece]


def assert_joined(pieces, start, end, within=300):
    assert [each.start for each in pieces[1:]] == [each.end for each in pieces[:-1]]
    assert (pieces[0].start, pieces[-1].end) == pytest.approx((start, end), abs=within)


@pytest.mark.parametrize("snr_db", [20, -18])
@pytest.mark.parametrize("label", LAWS)
def test_a_radar_that_is_always_on_is_one_emitter_with_its_period(analyzed, label, snr_db):
    pieces, pulses = pieces_and_pulses(analyzed(stream(COUNT, (0, radar(label), 0.12, snr_db))))
    assert not pulses
    assert_joined(pieces, 0, COUNT)
    (name,) = {each.modulation for each in pieces}
    assert name.replace("P3", "P4") == label
    assert pieces[-1].label.parameters["period"] == pytest.approx(3001.7, rel=1e-4)
    assert 10 * np.log10(pieces[-1].snr) == pytest.approx(snr_db, abs=1.5)
    (emitter,) = tracked(pieces)[1]
    assert emitter["continuous"] and emitter["pri"] is emitter["pri_kind"] is None
    assert emitter["period"] * pieces[0].stream.rate == pytest.approx(3001.7, rel=1e-4)


def test_a_binary_code_and_a_staircase_give_their_parameters(analyzed):
    binary, stepped = (
        analyzed(stream(COUNT, (0, radar(label), 0.1, 0)))[0].label.parameters
        for label in ("BPSK", "Stepped")
    )
    matches = [abs(np.dot(binary["code"], np.roll(1 - 2 * MSEQ, n))) for n in range(63)]
    assert binary["code_length"] == max(matches) == 63
    assert (stepped["steps"], stepped["step"] * 3001.7) == pytest.approx((16, 40), rel=0.01)


@pytest.mark.parametrize("label", ["BPSK", "Stepped"])
def test_they_are_named_as_single_pulses_too(label):
    pulse = np.exp(1j * LAWS[label](np.arange(3000) / 3000)).astype("c8")
    assert (
        naelgr.Recognizer().recognize(stream(3400, (200, pulse, 0.1, 5)), RATE).modulation == label
    )


@pytest.mark.parametrize("steps", [13, 14])
@pytest.mark.parametrize("start", [0.0, 0.5])
def test_a_short_staircase_is_no_costas_code(analyzed, steps, start):
    u = (np.arange(COUNT) / 5000.3 + start / steps) % 1
    samples = np.exp(1j * hops(u, np.arange(steps) - 6, 6 * steps)).astype("c8")
    assert analyzed(stream(COUNT, (0, samples, 0.1, -10)))[0].label.parameters["steps"] == steps


def test_a_hybrid_stays_unknown_and_has_a_period(analyzed):
    u = turns(3120.4)
    hybrid = np.exp(1j * (LAWS["Costas"](u) + np.pi * MSEQ[(u * 78).astype(int) % 13]))
    records = analyzed(stream(COUNT, (0, hybrid.astype("c8"), 0, 0)))
    assert {(r.modulation, round(r.label.parameters["period"])) for r in records} == {
        ("unknown", 3120)
    }


@pytest.mark.parametrize("label", ["LFM", "TriLFM"])
def test_a_sweep_wider_than_the_band_has_its_period_and_slope(analyzed, label):
    u = turns(20_000.3)
    frequency = 4 * (u - 0.5 if label == "LFM" else 0.5 - abs(2 * u - 1))
    phase = (
        2
        * np.pi
        * 20_000.3
        * 4
        * ((u - 0.5) ** 2 / 2 if label == "LFM" else LAWS[label](u) / 600 / np.pi)
    )
    passed = np.clip((0.48 - abs(frequency)) / 0.06, 0, 1) * np.exp(1j * phase)
    records = analyzed(stream(COUNT, (0, passed.astype("c8"), 0, 10)))
    (emitter,) = tracked(records)[1]
    assert emitter["modulation"] == label and all(each.is_piece for each in records)
    slope = (4 if label == "LFM" else 8) / 20_000.3
    assert records[-1].label.parameters == pytest.approx(
        {"slope": slope, "period": 20_000.3}, rel=0.01
    )


def test_a_train_too_faint_for_single_pulses_has_an_interval(analyzed):
    train = np.resize(np.pad(code("Frank", 900, 36), (0, 8100)), 1_100_000)
    records = analyzed(stream(len(train), (0, train, -0.2, -16)))
    (emitter,) = tracked(records)[1]
    rate = records[0].stream.rate
    assert (emitter["modulation"], emitter["pri_kind"]) == ("Frank", "fixed")
    assert (emitter["pri"] * rate, emitter["duration"] * rate) == pytest.approx(
        (9000, 900), rel=0.03
    )


@pytest.mark.parametrize(("length", "snr_db"), [(900, -5), (900, 20), (7000, 5)])
def test_a_coherent_train_that_can_be_heard_keeps_a_record_for_each_pulse(length, snr_db):
    train = np.resize(np.pad(chirp(length), (9000 - length, 0)), 360_000)
    found = detect(stream(len(train) + 3000, (0, train, 0.1, snr_db)))
    assert len(found) == 40 and not any(each.surroundings.portrait for each in found)


@pytest.mark.parametrize("kind", ["LFM", "P4", "AM", "QPSK"])
def test_pulses_in_and_beside_a_signal_are_measured_as_if_alone(analyzed, kind, rng):
    other = (
        radar(kind)
        if kind in LAWS
        else qpsk(rng)
        if kind == "QPSK"
        else traffic.am(rng, COUNT).samples
    )
    pulses = [(100_000 + 41_003 * n, tone(150), (0.105, -0.3)[n % 2], 25) for n in range(10)]
    pieces, found = pieces_and_pulses(analyzed(stream(COUNT, (0, other, 0.1, 8), *pulses)))
    assert {each.modulation.replace("P3", "P4") for each in pieces} == {kind}
    assert [(each.modulation, each.start, each.length) for each in found] == [
        ("CW", pytest.approx(start, abs=2), pytest.approx(150, abs=3)) for start, *_ in pulses
    ]
    assert [10 * np.log10(each.snr) for each in found] == pytest.approx([25] * 10, abs=1)


@pytest.mark.parametrize("kind", ["TriLFM", "QPSK"])
def test_a_signal_that_starts_and_stops_has_only_its_pieces(analyzed, kind, rng):
    samples = qpsk(rng, 1_500_000) if kind == "QPSK" else radar(kind, count=1_500_000)
    records = analyzed(stream(2_900_000, (1_200_000, samples, -0.15, 12)))
    assert {(each.modulation, each.is_piece) for each in records} == {(kind, True)}
    assert_joined(records, 1_200_000, 2_700_000, within=1500)


def test_three_signals_at_once_are_three_emitters(analyzed, rng):
    placed = (
        (0, radar("LFM"), 0.2, 10),
        (0, radar("BPSK", 5100.3, seed=1), 0.22, -10),
        (0, qpsk(rng), -0.3, 5),
    )
    emitters = tracked(analyzed(stream(COUNT, *placed)))[1]
    assert sorted(each["modulation"] for each in emitters) == ["BPSK", "LFM", "QPSK"]


def test_a_radar_that_changes_its_waveform_changes_its_label(analyzed):
    first, second = radar("LFM", count=1_300_000), radar("Costas", 4400.2, 2_600_000)
    records = analyzed(stream(3_900_000, (0, first, 0.1, 5), (1_300_000, second, 0.1, 5)))
    assert (records[0].modulation, records[-1].modulation) == ("LFM", "Costas")
    assert not [r for r in records if r.modulation == "LFM" and r.end > 1_600_000]


def test_a_long_chirp_is_linear_in_every_piece(analyzed):
    records = analyzed(stream(4_500_000, (200_000, chirp(4_000_000, 0.0534), 0, 5)))
    assert {each.modulation for each in records} == {"LFM"} and len(tracked(records)[1]) == 1
    assert np.diff([each.center for each in records[:3]]) == pytest.approx([0.014] * 2, abs=0.002)


def test_the_pieces_do_not_depend_on_the_chunks(rng):
    placed = (
        (0, radar("P4"), 0.2, 0),
        (150_000, qpsk(rng, 400_000), -0.2, 10),
        (300_000, chirp(), 0, 5),
    )
    samples = stream(COUNT, *placed)
    one, other = ([each[:5] for each in detect(samples, chunk, 250e3)] for chunk in (7001, 200_000))
    assert one == other and len(one) > 10


@pytest.mark.parametrize("width", [0.012, 0.2, 0.8])
def test_noise_in_a_part_of_the_band_is_no_signal(width, rng):
    noise = everyday.band_noise(rng, COUNT, width)
    assert not detect(stream(COUNT, (0, (noise / noise.std()).astype("c8"), 0.05, 10)))


def test_bare_carriers_are_listed_and_get_no_records(command, tmp_path):
    samples = (
        stream(COUNT)
        + tone(COUNT, 0, 5)
        + channel.oscillator(tone(COUNT, 0.25, 20), np.random.default_rng(1))
    )
    samples.tofile(file := tmp_path / "spurs.cf32")
    _, output, errors = command("analyze", "--rate", "1M", file)
    assert not output and "background: 0.000000 MHz, 0.2" in errors
    chain, status = Chain(blocks.vector_source_c(samples)), blocks.message_debug()
    chain.msg_connect(chain.tagger, "status", status, "store")
    chain.run()
    assert list(pmt.to_python(stored(status)[-1])["carriers"]) == pytest.approx(
        [0, 250e3], abs=1100
    )


def test_the_blocks_report_a_link_each_second_in_pieces_that_join(rng):
    sent = qpsk(rng, 1_200_000)
    chain = run_chain(stream(len(sent), (0, sent, 0.2, 30)))
    records, joined = chain.records(), np.concatenate(chain.samples())
    assert all(r["continuous"] and r["duration"] < 1 for r in records) and len(records) > 4
    step, first = round(RATE / records[0]["sample_rate"]), records[0]["start_offset"]
    moved = 0.2 - records[0]["center_frequency"] / RATE
    truth = shift(sent, moved)[first::step][100 : len(joined) - 100]
    errors = joined[100:-100] - truth * np.vdot(truth, joined[100:-100]) / np.vdot(truth, truth)
    assert abs(errors).max() < 0.15 * abs(joined).mean()


def test_the_source_plays_radars_that_never_stop():
    source = naelgr.radar_source(RATE, pulses=30, continuous=["Stepped"], continuous_snr_db=-5)
    chain = Chain(source)
    chain.run()
    records = chain.records()
    assert {r["modulation"] for r in records if r["continuous"]} == {"Stepped"}
    assert sum(not r["continuous"] for r in records) == 30


def test_frequent_pulses_inside_a_station_do_not_raise_its_floor(rng):
    pulses = [(start, tone(300), 0.1, 20) for start in range(70_000, COUNT - 9000, 9013)]
    found = detect(stream(COUNT, (0, traffic.am(rng, COUNT).samples, 0.1, 8), *pulses))
    assert sum(each.surroundings.portrait is None for each in found) == len(pulses)


def test_a_pulse_against_a_radars_phase_does_not_end_it():
    sent = radar("TriLFM")
    plain = detect(stream(COUNT, (0, sent, 0.1, 5)))
    for piece in plain[:-1]:
        sent[piece.end - 200 : piece.end + 100] *= -6
    pieces = [e for e in detect(stream(COUNT, (0, sent, 0.1, 5))) if e.surroundings.portrait]
    assert_joined(pieces, 0, COUNT)


def test_a_burst_in_the_band_of_a_link_that_has_stopped_is_heard(analyzed, rng):
    placed = (20_000, qpsk(rng, 1_300_000), 0.1, 10), (1_360_000, chirp(2000, 0.05), 0.1, 0)
    _, pulses = pieces_and_pulses(analyzed(stream(1_500_000, *placed)))
    assert [(each.modulation, round(each.start, -2)) for each in pulses] == [("LFM", 1_360_000)]


def test_a_link_in_real_audio_is_reported_above_zero(analyze, tmp_path, rng):
    audio = (stream(240_000, (0, qpsk(rng, 240_000), 0.06, 25)).real * 300).astype("i2")
    scipy.io.wavfile.write(file := tmp_path / "link.wav", 48_000, audio)
    found = {
        (r["modulation"], r["continuous"], round(r["center_frequency"], -2)) for r in analyze(file)
    }
    assert found == {("QPSK", True, 2900)}
