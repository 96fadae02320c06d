"""Each signal in a crowded band gets a record of its own, and nothing else gets one."""

import numpy as np
import pmt
import pytest
import scipy.io.wavfile
import scipy.signal
from definitions import defined_pulse
from flowgraphs import Chain, run_chain
from gnuradio import naelgr
from gnuradio.naelgr.detection.limits import Limits
from gnuradio.naelgr.detection.tagger import Ended, Tagger
from gnuradio.naelgr.evaluation.stream import records_of
from gnuradio.naelgr.recognition.classifier import Stages
from gnuradio.naelgr.simulation import channel
from gnuradio.naelgr.simulation.field import traffic
from signals import RATE, chirp, code, detect, json_lines, stream, tone


@pytest.fixture(scope="module")
def analyzed():
    classifier = Stages().classifier()
    return lambda samples: sorted(records_of(samples, classifier), key=lambda pdw: pdw.start)


def pulse(label, length):
    return defined_pulse(label, length)[0].astype("c8")


def assert_records(records, *expected, within=40):
    assert [pdw.modulation for pdw in records] == [label for label, _, _ in expected]
    spans = [(pdw.start, pdw.length) for pdw in records]
    assert np.array(spans) == pytest.approx(np.array([e[1:] for e in expected]), abs=within)


def band_noise(rng, length, width):
    spectrum = np.fft.fft(channel.noise(rng, length)) * (abs(np.fft.fftfreq(length)) < width / 2)
    return (np.fft.ifft(spectrum) / np.sqrt(width)).astype("c8")


def keyed_tones(rng, symbols, each, spacing, tones=2):
    levels = np.repeat(rng.integers(tones, size=symbols) - (tones - 1) / 2, each)
    return np.exp(2j * np.pi * spacing * np.cumsum(levels)).astype("c8")


def test_short_pulses_of_any_level_a_few_samples_apart(analyzed):
    shapes = [(3, 18), (40, 40), (5, 20), (60, 15), (12, 33), (8, 22)]
    starts = 30_000 + np.cumsum([0] + [length + 14 for length, _ in shapes[:-1]])
    placed = [
        (start, tone(length), 0.07 * n - 0.2, snr_db)
        for n, (start, (length, snr_db)) in enumerate(zip(starts, shapes, strict=True))
    ]
    expected = [("CW", start, len(samples)) for start, samples, _, _ in placed]
    assert_records(analyzed(stream(60_000, *placed)), *expected, within=1)


def test_pairs_of_gaussian_pulses_are_measured_at_half_their_amplitude(analyzed):
    bell = np.exp(-4 * np.log(2) * (np.arange(-60, 60) / 35) ** 2).astype("c8")
    placed = [(start + late, bell, 0.1, 30) for start in (30_000, 40_000) for late in (0, 120)]
    expected = [("CW", start + 43, 35) for start, *_ in placed]
    assert_records(analyzed(stream(60_000, *placed)), *expected, within=3)


@pytest.mark.parametrize(("length", "interval"), [(10, 30), (50, 150), (300, 700)])
def test_each_pulse_of_a_fast_train_is_tagged(length, interval):
    starts = range(30_000, 30_000 + 150 * interval, interval)
    found = detect(stream(160_000, *[(start, tone(length), -0.1, 12) for start in starts]))
    assert sorted(each.start for each in found) == pytest.approx(list(starts), abs=3)


@pytest.mark.parametrize("unit", [12, 90, 1100])
def test_the_pulses_of_on_off_keying_are_one_burst(unit, rng):
    bits = np.r_[1, rng.integers(2, size=38), 0]
    packet = np.repeat(np.stack([bits, 1 - bits], axis=1).ravel(), unit).astype("c8")
    (found,) = detect(stream(200_000, (80_000, packet, 0.2, 15)))
    assert (found.start, found.end) == pytest.approx((80_000, 80_000 + len(packet)), abs=3)


@pytest.mark.parametrize(("width", "gaps"), [(0.5, (60, 300)), (0.15, (700, 1100))])
def test_modulated_bursts_in_close_succession_are_not_one_keyed_packet(width, gaps, rng):
    lengths = rng.choice([1200, 2000, 3100], 18)
    starts = 80_000 + np.cumsum(lengths + rng.integers(*gaps, 18)) - lengths
    symbols = [np.exp(2j * np.pi * rng.random(n)).repeat(round(1 / width))[:n] for n in lengths]
    placed = [
        (start, each.astype("c8"), 0, 25) for start, each in zip(starts, symbols, strict=True)
    ]
    found = detect(stream(200_000, *placed))
    assert sorted(each.start for each in found) == pytest.approx(list(starts), abs=3)


@pytest.mark.parametrize("snr_db", [20, 55])
def test_a_wide_packet_and_its_prompt_answer_are_two_bursts(snr_db, rng):
    placed = [(at, band_noise(rng, n, 0.8), 0, snr_db) for at, n in ((60_000, 1400), (61_460, 600))]
    found = detect(stream(90_000, *placed))
    assert [each.start for each in found] == pytest.approx([60_000, 61_460], abs=5)


@pytest.mark.parametrize("snr_db", [5, 12, 40])
@pytest.mark.parametrize("width", [0.01, 0.1, 0.6])
def test_a_signal_that_fades_is_one_burst(width, snr_db, rng):
    assert len(detect(stream(90_000, (40_000, band_noise(rng, 20_000, width), 0.1, snr_db)))) == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("P4", 0.10, 6), ("T3", 0.11, 6)),
        (("Barker", -0.2, 20), ("LFM", -0.19, 5)),
        (("Frank", 0.0, 5), ("Costas", 0.01, 20)),
        (("P2", -0.22, 30), ("T1", 0.23, 5)),
    ],
)
def test_two_pulses_at_once_are_both_named(analyzed, first, second):
    placed = (
        (30_000, pulse(first[0], 2400), *first[1:]),
        (30_900, pulse(second[0], 2000), *second[1:]),
    )
    records = analyzed(stream(60_000, *placed))
    assert_records(records, (first[0], 30_000, 2400), (second[0], 30_900, 2000))
    assert [pdw.center for pdw in records] == pytest.approx([first[1], second[1]], abs=2e-3)
    levels = [10 * np.log10(pdw.snr) for pdw in records]
    assert levels == pytest.approx([first[2], second[2]], abs=1.5)


def test_a_weak_pulse_that_starts_and_ends_with_a_strong_one_is_kept(analyzed):
    records = analyzed(stream(60_000, (30_000, chirp(), 0.2, 35), (30_000, code("P4"), -0.1, 5)))
    assert sorted(pdw.modulation for pdw in records) == ["LFM", "P4"]


@pytest.mark.parametrize("gap", [-30, 0, 10, 60])
def test_a_pulse_on_the_heels_of_another_is_its_own_signal(analyzed, gap):
    late = 30_700 + gap
    placed = (30_000, chirp(700, 0.2), -0.25, 10), (late, code("Barker", 520, 13), 0.1, 8)
    assert_records(analyzed(stream(60_000, *placed)), ("LFM", 30_000, 700), ("Barker", late, 520))


@pytest.mark.parametrize("gap", [0, 150])
def test_a_weak_packet_on_the_heels_of_a_strong_one_is_kept(analyzed, gap, rng):
    strong, weak = band_noise(rng, 4000, 0.3), band_noise(rng, 1500, 0.3)
    records = analyzed(stream(60_000, (30_000, strong, 0, 28), (34_000 + gap, weak, 0, 7)))
    assert_records(records, ("unknown", 30_000, 4000), ("unknown", 34_000 + gap, 1500), within=70)


def test_the_blocks_send_each_signal_with_its_own_samples():
    placed = (30_000, code("P4", 2400), 0.1, 20), (30_900, chirp(2000, 0.05), 0.13, 6)
    chain = run_chain(stream(60_000, *placed))
    records = chain.records()
    assert [(r["modulation"], r["burst_id"], r["signal_index"]) for r in records] == [
        ("P4", 0, 0),
        ("LFM", 0, 1),
    ]
    assert chain.tagger.counts()["detected"] == chain.tagger.counts()["labelled"] == 2
    for record, samples in zip(records, chain.samples(), strict=True):
        during = record["duration"] * record["sample_rate"]
        assert len(samples) == pytest.approx(during + 2 * record["lead_in"], abs=3)
    assert pmt.dict_has_key(pmt.car(chain.sink.get_message(0)), pmt.intern("context"))


def test_pulses_inside_a_noise_like_signal(analyzed, rng):
    placed = (50_000, tone(40), 0.05, 25), (60_000, chirp(1200, 0.2), -0.05, 25)
    records = analyzed(stream(130_000, (40_000, band_noise(rng, 40_000, 0.4), 0, 15), *placed))
    assert_records(
        records, ("unknown", 40_000, 40_000), ("CW", 50_000, 40), ("LFM", 60_000, 1200), within=8
    )


def test_neighbouring_channels_are_three_and_their_tones_are_not(analyzed, rng):
    starts = 300_000, 340_000, 420_000
    placed = [
        (start, keyed_tones(rng, 200, 1000, 0.0008, 4), 0.1 + 0.006 * n, 3 - 4 * n)
        for n, start in enumerate(starts)
    ]
    records = analyzed(stream(900_000, *placed))
    assert [pdw.center for pdw in records] == pytest.approx([0.1, 0.106, 0.112], abs=1e-3)
    assert [pdw.start for pdw in records] == pytest.approx(starts, abs=5000)


@pytest.mark.parametrize("seed", range(6))
def test_a_narrow_channel_is_no_carrier_and_its_neighbours_no_sidebands(analyzed, seed):
    rng = np.random.default_rng(seed)
    placed = [
        (300_000, traffic.fsk(rng, 300, 0.0013, 4, 0.5, True).samples, 0.1 + 0.0053 * n, snr_db)
        for n, snr_db in enumerate((-3, 3, -3))
    ]
    records = analyzed(stream(700_000, *placed, seed=seed))
    assert sorted(pdw.center for pdw in records) == pytest.approx([0.1, 0.1053, 0.1106], abs=1e-3)


@pytest.mark.parametrize("chips", [7, 11, 13])
def test_the_edges_of_a_strong_neighbour_do_not_widen_a_narrow_pulse(analyzed, chips):
    placed = (30_000, code("Barker", 1400, chips), -0.2, 4), (30_300, chirp(700), 0.2, 32)
    assert_records(
        analyzed(stream(60_000, *placed)), ("Barker", 30_000, 1400), ("LFM", 30_300, 700)
    )


@pytest.mark.parametrize("count", [5, 30])
def test_simultaneous_carriers_are_as_many_records(analyzed, count, rng):
    centers = np.linspace(-0.42, 0.42, count)
    phases = np.exp(2j * np.pi * rng.random(count)).astype("c8")
    placed = [
        (60_000, phase * tone(20_000), c, 0) for c, phase in zip(centers, phases, strict=True)
    ]
    records = analyzed(stream(140_000, *placed))
    assert sorted(pdw.center for pdw in records) == pytest.approx(centers, abs=1e-4)
    assert {pdw.modulation for pdw in records} == {"CW"}


@pytest.mark.parametrize("snr_db", [0, 25])
def test_a_chirp_across_the_edge_of_the_band_is_one_record(analyzed, snr_db):
    records = analyzed(stream(60_000, (30_000, chirp(3000, 0.2), 0.47, snr_db)))
    assert_records(records, ("LFM", 30_000, 3000))
    assert records[0].center == pytest.approx(0.47, abs=3e-3)


@pytest.mark.parametrize("label", ["LFM", "Barker", "P3", "T4", "Costas", "CW"])
def test_an_image_and_clipping_make_no_records(analyzed, label):
    samples = stream(60_000, (30_000, pulse(label, 2531), 0.13, 45))
    samples += np.complex64(0.06j) * samples.conj()
    clipped = samples.view("f4").clip(-60, 60).view("c8")
    assert_records(analyzed(clipped), (label, 30_000, 2531))


def test_an_overlapping_echo_makes_no_record(analyzed):
    echoed = (30_000, pulse("P4", 2531), 0.1, 25), (30_400, pulse("P4", 2531), 0.1, 12)
    assert [pdw.modulation for pdw in analyzed(stream(60_000, *echoed))] == ["P4"]


@pytest.mark.parametrize("offset", [0.0, 0.3, 0.5])
@pytest.mark.parametrize("rms", [0.105, 0.15, 0.3])
def test_noise_under_one_step_holds_no_bursts_and_hides_none(rms, offset):
    samples = stream(900_000, (700_000, chirp(), 0.1, 25)) * np.float32(rms * 2**0.5)
    found = detect(np.round(samples.view("f4") + np.float32(offset)).view("c8") / np.float32(128))
    assert [each.start for each in found] == pytest.approx([700_000], abs=20)


def test_noise_in_an_eighth_of_the_band_holds_no_bursts(rng):
    assert not detect(band_noise(rng, 1 << 21, 1 / 8))


@pytest.mark.parametrize("change_db", [-3, 3])
def test_a_gain_that_settles_or_steps_makes_no_bursts(change_db):
    settling = change_db * np.clip(1 - np.arange(1_000_000) / 50_000, 0, 1)
    stepping = change_db * (np.arange(1_000_000) // 30_000 % 2)
    for gain_db, most in ((settling, 0), (stepping, 2)):
        assert len(detect(stream(1_000_000) * (10 ** (gain_db / 20)).astype("f4"))) <= most


def test_strong_bursts_in_real_audio_are_found_above_zero(command, tmp_path):
    audio = scipy.signal.butter(8, (300, 2700), "bandpass", fs=48_000, output="sos")
    placed = [(start, tone(6000), 1000 / 48_000, 50) for start in (100_000, 200_000, 300_000)]
    samples = scipy.signal.sosfilt(audio, stream(400_000, *placed).real) / 1000
    scipy.io.wavfile.write(file := tmp_path / "ssb.wav", 48_000, (samples * 32767).astype("i2"))
    records = json_lines(command("analyze", "--json", file)[1])
    chain = Chain(naelgr.recording_source(str(file)))
    chain.run()
    for found in (records, chain.records()):
        assert [r["center_frequency"] for r in found] == pytest.approx([1000] * 3, abs=20)


def wanted(samples, **limits):
    tagger, marks = Tagger(RATE, limits=Limits(**limits)), []
    for first in range(0, len(samples), 100_000):
        fresh = tagger.feed(samples[first : first + 100_000])
        assert all(mark.offset >= tagger.detector.released for mark in fresh)
        tagger.detector.release(tagger.detector.releasable)
        marks += fresh
    return [mark.pdw for mark in marks + tagger.flush() if isinstance(mark, Ended)]


def test_an_ignored_band_judges_a_long_chirp_by_its_centre():
    samples = stream(500_000, (100_000, chirp(300_000, 0.4), 0, 5))
    assert len(wanted(samples, ignore_bands=[(-250e3, -100e3)])) == 1
    assert not wanted(samples, ignore_bands=[(-50e3, 50e3)])


def test_duration_limits_judge_a_long_tone_whole():
    samples = stream(2_800_000, (100_000, tone(2_500_000), 0.1, 0))
    assert sum(pdw.length for pdw in wanted(samples, min_duration=2.0)) == pytest.approx(
        25e5, abs=99
    )
    assert not wanted(samples, max_duration=2.0) and not wanted(samples, min_duration=2.6)


def test_a_band_that_is_never_quiet_loses_and_repeats_nothing():
    starts = range(100_000, 2_600_000, 2999)
    samples = stream(2_700_000, *[(start, chirp(1000), 0.1, 8) for start in starts])
    for chunk in (50_000, 77_777):
        assert sorted(each.start for each in detect(samples, chunk)) == pytest.approx(
            starts, abs=20
        )


def test_two_samples_that_are_equal_by_chance_are_no_sign_of_a_coarse_converter():
    samples = stream(200_000, (100_000, chirp(), 0.1, -5))
    samples[1000:1003] = 0.5, 4, 0.5
    (found,) = detect(samples)
    assert found.surroundings.noise_power == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize("snr_db", [0, 8, 20])
@pytest.mark.parametrize("hop", [200, 700])
def test_a_hopping_pulse_with_faded_tones_is_one_record(analyzed, hop, snr_db):
    order = np.repeat([2, 0, 1, 3], hop)
    faded = (
        np.exp(2j * np.pi * 0.068 * np.cumsum(order - 1.5)) * np.array([0.4, 0.4, 1.4, 1.4])[order]
    )
    records = analyzed(stream(90_000, (60_000, faded.astype("c8"), 0.1, snr_db)))
    assert_records(records, ("Costas", 60_000, 4 * hop))


@pytest.mark.parametrize("snr_db", [0, 10])
def test_a_hopping_pulse_stays_whole_when_another_follows_it_elsewhere(analyzed, snr_db):
    hopping = np.exp(2j * np.pi * 0.07 * np.cumsum(np.repeat([3, 2, 0, 1], 700) - 1.5))
    placed = (60_000, hopping.astype("c8"), -0.3, snr_db), (62_700, pulse("P4", 2560), 0.2, snr_db)
    records = analyzed(stream(90_000, *placed))
    assert_records(records, ("Costas", 60_000, 2800), ("P4", 62_700, 2560))


def test_a_few_samples_prove_a_sweep_but_no_code(analyzed, rng):
    codes = [np.exp(2j * np.pi * rng.random(n)).astype("c8") for n in rng.integers(9, 36, 20)]
    sweep = np.exp(1j * np.pi * 0.35 * (np.arange(30) - 15) ** 2 / 30).astype("c8")
    placed = [(60_000 + 2000 * n, each, 0, 25) for n, each in enumerate([sweep, *codes])]
    first, *others = analyzed(stream(110_000, *placed))
    assert first.modulation == "LFM" and {pdw.modulation for pdw in others} == {"unknown"}


def test_the_pulses_of_a_busy_band_come_out_as_it_goes():
    starts = range(100_000, 700_000, 4300)
    samples = stream(720_000, *((start, pulse("P4", 2560), 0.1, 0) for start in starts))
    tagger, delays = Tagger(250e3), []
    for first in range(0, len(samples), 4096):
        marks = tagger.feed(samples[first : first + 4096])
        delays += [first - mark.pdw.end for mark in marks if isinstance(mark, Ended)]
    assert len(delays) > len(starts) - 20 and max(delays) < 90_000
