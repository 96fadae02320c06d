import numpy as np
import pytest
import scipy.signal
from gnuradio.naelgr.calibration import detector as calibration
from gnuradio.naelgr.detection import cfar
from gnuradio.naelgr.detection.detector import Detector
from gnuradio.naelgr.dsp import shift
from gnuradio.naelgr.families.costas import Costas
from gnuradio.naelgr.families.lfm import Lfm
from gnuradio.naelgr.simulation import channel, protocols, pulses
from gnuradio.naelgr.simulation.foreign import foreign_burst
from hypothesis import given
from hypothesis import strategies as st
from signals import chirp, code, detect, stream, three_pulses, tone


def spans(samples, **options):
    return [(found.start, found.end) for found in detect(samples, **options)]


def assert_spans(samples, expected, within=10, **options):
    assert np.array(sorted(spans(samples, **options))) == pytest.approx(
        np.array(expected), abs=within
    )


@given(st.integers(1, 70_000))
def test_chunk_size_changes_nothing(chunk):
    samples = three_pulses() + tone(140_000, 0, 10) + tone(140_000, -0.3, 15)
    summary = lambda found: [(e.start, e.end, e.center, e.power) for e in found]  # noqa: E731
    assert summary(detect(samples, max(chunk, 50))) == summary(detect(samples))


@given(st.floats(-100, 90))
def test_level_changes_nothing(level_db):
    samples = three_pulses()
    assert_spans(samples * np.float32(10 ** (level_db / 20)), spans(samples), within=1)


@given(st.floats(-0.44, 0.44))
def test_a_pulse_is_found_anywhere_in_the_band(center):
    (found,) = detect(stream(60_000, (30_000, chirp(), center, 0)))
    assert (found.start, found.end) == pytest.approx((30_000, 32_000), abs=60)
    assert found.center == pytest.approx(center, abs=0.025)


def test_an_imperfect_receiver_causes_no_bursts_and_hides_none():
    count = 3_000_000
    noise = scipy.signal.lfilter(scipy.signal.firwin(31, 0.85), 1, stream(count)).astype("c8")
    noise *= 10 ** (np.linspace(0, 3, count, dtype="f4") / 20)
    samples = noise + tone(count, 0, 10) + tone(count, 0.2137, 0) + tone(count, -0.11, 30)
    assert not detect(samples)
    starts = {0.0: 1_000_000, 0.2137: 1_500_000, -0.13: 2_000_000}
    for center, start in starts.items():
        samples[start : start + 2000] += shift(code("Barker", chips=13), center)
    assert_spans(samples, [(start, start + 2000) for start in starts.values()], within=100)


def test_white_noise_passes_low_thresholds_as_often_as_the_law_says(rng):
    samples, thresholds = 130_000_000, (14.0, 15.5, 17.0)
    counts = calibration.count_false_alarms(rng, samples, thresholds)
    for count, threshold in zip(counts, thresholds, strict=True):
        expected = samples * cfar.false_alarms_a_sample(threshold)
        # Chance, and a sixth for the law's own error: half or twice the rate would fail.
        assert count == pytest.approx(expected, abs=2 * expected**0.5 + expected / 6)


@pytest.mark.parametrize(("rate", "an_hour"), [(10e6, 1.0), (10e6, 1e-3), (48e3, 1.0), (1e6, 100)])
def test_the_threshold_follows_the_setting(rate, an_hour):
    detector = Detector(1e3)
    detector.set_sample_rate(rate)
    detector.set_false_alarms_per_hour(an_hour)
    assert detector.threshold == Detector(rate, an_hour).threshold
    assert 3600 * rate * cfar.false_alarms_a_sample(detector.threshold) == pytest.approx(
        an_hour / 2
    )


def test_a_higher_setting_finds_weaker_pulses_but_not_without_limit():
    samples = stream(720_000, *[(n, tone(100), 0.1, -5) for n in range(100_000, 700_000, 20_000)])
    found = [len(detect(samples, false_alarms_per_hour=each)) for each in (1e-6, 1, 1e3)]
    assert found[0] < found[1] < found[2] <= 30
    assert Detector(1e6, 1e7).threshold == cfar.LOWEST_THRESHOLD


def test_the_constants_can_be_fitted_again(rng):
    fitted = {name: (used, now) for name, used, now in calibration.fit(rng, effort=0.1)}
    assert len(fitted) == 7
    for name, (used, now) in fitted.items():
        if "PATTERN_COSTS" in name:
            assert now == pytest.approx(used, abs=4)
    used, now = fitted["detection.gain.LOW_ROW"]
    assert now == pytest.approx(used, rel=0.02)


@pytest.mark.parametrize("step_db", [-20, -3, 0.5, 1, 3, 20])
def test_a_step_in_gain_costs_at_most_one_record(step_db):
    samples = stream(900_000, (100_000, chirp(), 0.1, 0), (420_000, chirp(), 0.1, 0))
    samples += tone(900_000, 0, 5)
    samples[400_123:] *= np.float32(10 ** (step_db / 20))
    starts = [round(start, -3) for start, _ in spans(samples)]
    assert {100_000, 420_000} <= set(starts) and len(starts) <= 3


@pytest.mark.parametrize("snr_db", [30, 60, 90])
def test_a_very_strong_pulse_is_one_record(snr_db, rng):
    samples, sent = protocols.stream(rng, 48, snr_db)
    assert_spans(samples, [(pulse.start, pulse.end) for pulse in sent], within=100)


@pytest.mark.parametrize("length", [20, 64, 300])
def test_short_pulses_are_measured_to_the_sample(length):
    assert_spans(stream(50_000, (25_007, tone(length), 0.2, 25)), [(25_007, 25_007 + length)], 3)


@pytest.mark.parametrize("center", [0.0, 0.2])
@pytest.mark.parametrize("snr_db", [-10, 20])
def test_a_long_pulse_is_not_learned_as_noise(center, snr_db):
    samples = stream(1_300_000, (200_000, tone(1_000_000), center, snr_db)) + tone(1_300_000, 0, 3)
    assert_spans(samples, [(200_000, 1_200_000)], within=300)


@pytest.mark.parametrize("label", ["LFM", "Costas", "Barker", "T1", "T3", "T4"])
def test_a_long_wide_pulse_is_one_burst(label, rng):
    pulse = pulses.paper_pulse(label, rng)
    if label in ("LFM", "T3", "T4"):
        pulse = Lfm(label, 100_000, 10_000)
    elif label == "Costas":
        pulse = Costas(label, 100_000, [1, 3, 0, 2], 8000)
    samples = pulse.stretched(100_000 / pulse.length).samples()
    assert_spans(stream(250_000, (100_000, samples, 0.05, 10)), [(100_000, 200_000)], within=100)


def test_a_costas_pulse_is_one_burst_and_close_pulses_are_two():
    costas = Costas("Costas", 3000, [0, 5, 1, 4, 3, 2], 220).samples()
    assert_spans(stream(60_000, (30_000, costas, 0, 10)), [(30_000, 33_000)])
    for start in range(30_000, 30_064, 9):
        for pulse, other_center in ((chirp(), 0.1), (tone(2000), 0.1), (code("P3"), -0.2)):
            pair = (start, pulse, 0.1, 10), (start + 2200, pulse, other_center, 10)
            assert_spans(
                stream(60_000, *pair), [(start, start + 2000), (start + 2200, start + 4200)]
            )


@pytest.mark.parametrize("faded", range(6))
@pytest.mark.parametrize("snr_db", [3, 15])
def test_a_hop_that_echoes_have_faded_stays_in_its_pulse(faded, snr_db):
    costas = Costas("Costas", 3000, [0, 5, 1, 4, 3, 2], 220).samples()
    costas[500 * faded : 500 * (faded + 1)] *= 0.3
    assert_spans(stream(60_000, (30_000, costas, 0, snr_db)), [(30_000, 33_000)], within=100)


@pytest.mark.parametrize(("late", "other_snr_db"), [(0, 20), (700, 20), (700, 3)])
def test_bursts_that_overlap_at_different_frequencies_are_separate(late, other_snr_db):
    placed = (30_000, chirp(3000), -0.2, 20), (30_000 + late, code("P4"), 0.15, other_snr_db)
    found = sorted(detect(stream(60_000, *placed)), key=lambda each: each.center)
    assert [each.center for each in found] == pytest.approx([-0.2, 0.15], abs=0.03)
    assert [each.end - each.start for each in found] == pytest.approx([3000, 2000], abs=100)


def test_the_tones_of_an_fsk_burst_are_one_burst(rng):
    for symbol in (40, 100, 400):
        burst = np.exp(
            2j * np.pi * np.cumsum(np.repeat(rng.choice([-0.1, 0.1], 8000 // symbol), symbol))
        )
        assert_spans(stream(60_000, (30_000, burst.astype("c8"), 0, 15)), [(30_000, 38_000)])


def test_pulses_at_the_ends_of_a_file_are_found_and_marked():
    found = detect(stream(50_001, (0, chirp(), 0.1, 5), (48_001, code("P4"), -0.2, 5)))
    assert (found[0].start, found[1].end) == (0, 50_001)
    assert [each.cut_short for each in found] == [True, True]


def test_a_recording_needs_no_quiet_lead_in(rng):
    starts = range(10, 20_000, 1500)
    packets = [(start, foreign_burst("OFDM", rng, 1320, 0.8), 0, 25) for start in starts]
    assert_spans(stream(21_000, *packets), [(start, start + 1320) for start in starts])


@pytest.mark.parametrize("bad", [np.nan, np.inf, 0, 1e30])
@pytest.mark.parametrize("where", [slice(0, 20_000), slice(45_000, 45_001), slice(40_000, 60_000)])
def test_bad_samples_do_not_poison_the_floor(bad, where):
    samples = three_pulses() + tone(140_000, 0, 10)
    samples[where] = bad
    assert_spans(samples, spans(three_pulses()), within=20)


def test_noise_free_pulses_between_zeros():
    samples = np.zeros(200_000, np.complex64)
    samples[50_000:52_000], samples[150_000:152_000] = tone(2000), shift(code("P4"), 0.2)
    assert_spans(samples, [(50_000, 52_000), (150_000, 152_000)], within=3)


def test_coarsely_quantised_noise_holds_no_bursts(rng):
    assert not detect(channel.noise(rng, 100_000, 2.0).round())


def test_the_second_look_hears_a_chirp_that_its_power_does_not_show():
    placed = [(start, chirp(1000, 0.1), 0.1, -11) for start in range(100_000, 700_000, 20_000)]
    assert len(detect(stream(720_000, *placed), rate=10e6)) >= 24
