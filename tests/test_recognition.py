from functools import partial

import numpy as np
import pytest
from gnuradio import naelgr
from gnuradio.naelgr.dsp import shift
from gnuradio.naelgr.evaluation import trials
from gnuradio.naelgr.evaluation.cued import parameters_right
from gnuradio.naelgr.families.costas import Costas, is_costas
from gnuradio.naelgr.families.registry import registry
from gnuradio.naelgr.pdw import Label
from gnuradio.naelgr.simulation import channel, protocols, pulses
from hypothesis import given
from hypothesis import strategies as st
from signals import chirp, code, stream, tone

TEST_SEED = 1000  # not one that published figures use


@pytest.fixture(scope="module")
def radar_only():
    return naelgr.Recognizer(radar_only=True)


def answers(recognizer, protocol, count):
    for trial in trials.trials("test", protocol, count, TEST_SEED):
        found = recognizer.recognize(trial.window, 1.0, offset=trial.offset)
        yield trial, Label(found.modulation, found.confidence, found.parameters, found.arn_ran)


@pytest.mark.parametrize(("snr_db", "least"), [(-4, 0.99), (-10, 0.96), (-15, 0.87)])
def test_cued_accuracy(recognizer, snr_db, least):
    results = answers(recognizer, partial(trials.cued, snr_db), 180)
    assert np.mean([trial.accepts(answer) for trial, answer in results]) >= least


@pytest.mark.parametrize("name", trials.BEYOND_THE_PAPER)
def test_beyond_the_paper(radar_only, name):
    results = answers(radar_only, trials.BEYOND_THE_PAPER[name], 48)
    assert np.mean([trial.accepts(answer) for trial, answer in results]) >= 0.9


def test_easy_pulses_are_cheap_and_come_with_parameters(recognizer):
    results = list(answers(recognizer, partial(trials.cued, -4), 180))
    assert np.mean([answer.arn_ran for _, answer in results]) <= 0.07
    assert np.mean([parameters_right(trial.pulse, answer) for trial, answer in results]) >= 0.96


def test_an_empty_window_gets_no_confident_label(recognizer):
    sure = [
        a.confidence for _, a in answers(recognizer, trials.empty, 60) if a.modulation != "unknown"
    ]
    assert np.mean(np.array(sure) > 0.5) < 0.06 and np.mean(sure) < 0.25


@given(
    st.sampled_from(tuple(registry().radar)),
    st.floats(-100, 60),
    st.floats(-0.25, 0.25),
    st.floats(0, 9),
)
def test_level_place_and_rate_change_no_label(recognizer, label, level_db, center, exponent):
    rng = np.random.default_rng(5)
    window = protocols.cued_window(pulses.paper_pulse(label, rng), rng, 5.0)
    plain = recognizer.recognize(window, 1.0)
    moved = recognizer.recognize(shift(window, center) * 10 ** (level_db / 20), 10**exponent)
    assert moved.modulation == plain.modulation == label
    assert moved.center_frequency / 10**exponent == pytest.approx(
        plain.center_frequency + center, abs=3e-3
    )
    assert moved.pwr_db == pytest.approx(plain.pwr_db + level_db, abs=0.7)


@pytest.mark.parametrize(
    ("label", "chips"),
    [("Barker", 5), ("Frank", 16), ("P1", 256), ("P2", 100), ("P3", 50), ("P4", 199)],
)
def test_code_lengths_beyond_the_papers(recognizer, label, chips):
    result = recognizer.recognize(stream(4400, (200, code(label, 4000, chips), 0.1, 5)), 4e6)
    assert (result.modulation, result.parameters["code_length"]) == (label, chips)
    assert result.parameters["chip_rate"] == pytest.approx(chips * 1000, rel=0.005)


@pytest.mark.parametrize("label", ["Frank", "P3", "P4", "Barker"])
def test_conventions_keep_their_labels(recognizer, label):
    chips = 13 if label == "Barker" else 64
    samples = code(label, 30 * chips, chips)
    restarted = samples * np.tile(tone(30, 0.172), chips)
    for variant in (samples[::-1] if label == "Barker" else samples.conj(), restarted):
        assert recognizer.recognize(stream(len(variant), (0, variant, 0, 8)), 1).modulation == label


def test_an_inverted_spectrum_can_be_undone(recognizer):
    inverted = code("P1").conj()
    assert recognizer.recognize(inverted, 1).modulation == "P2"
    assert recognizer.recognize(inverted, 1, invert_spectrum=True).modulation == "P1"


@pytest.mark.parametrize(
    "order", [(1, 0, 2), (0, 2, 4, 1, 3), (0, 1, 4, 6, 5, 3, 7, 2, 11, 9, 10, 8)]
)
@pytest.mark.parametrize("cycles_a_hop", [1, 9])
def test_any_order_of_hops_is_costas(recognizer, order, cycles_a_hop):
    pulse = Costas("Costas", 3000, order, cycles_a_hop * len(order), restarts=True)
    result = recognizer.recognize(stream(3200, (100, pulse.samples(), 0.1, 10)), 3000)
    assert (result.modulation, result.parameters["hops"]) == ("Costas", list(order))
    assert result.parameters["costas"] == is_costas(order)


@pytest.mark.parametrize(("length", "sweep"), [(64, 0.5), (3000, -0.9), (1_000_000, 0.3)])
def test_chirps_of_any_size(recognizer, length, sweep, rng):
    samples = channel.in_noise(channel.oscillator(chirp(length, sweep), rng), rng, 10, 10, 10)
    result = recognizer.recognize(samples, 1.0)
    assert (result.modulation, result.parameters["sweep"]) == (
        "LFM",
        pytest.approx(sweep, rel=0.05),
    )


def test_the_fit_sharpens_edges_centre_and_snr(recognizer):
    result = recognizer.recognize(stream(3000, (420, code("Frank"), 0.123, -10)), 1e6)
    assert (result.start_offset, result.end_offset) == pytest.approx((420, 2420), abs=12)
    assert result.center_frequency == pytest.approx(123e3, abs=300)
    assert result.snr_db == pytest.approx(-10, abs=1)


def test_a_pulse_in_a_long_window_and_real_samples(recognizer):
    assert recognizer.recognize(stream(300_000, (200_000, chirp(), 0.2, 0)), 1).modulation == "LFM"
    result = recognizer.recognize(stream(2200, (100, code("P4"), 0.2, 5)).real.tolist(), 1.0)
    assert (result.modulation, round(result.center_frequency, 2)) == ("P4", 0.2)


@pytest.mark.parametrize("length", [1, 2, 3, 7, 16, 33, 64, 129, 1000])
def test_any_window_gets_an_answer(recognizer, length, rng):
    impulse = np.zeros(length, np.complex64)
    impulse[length // 2] = 1
    for samples in (channel.noise(rng, length), impulse, tone(length, 0.5)):
        for offset in (None, 0.0, 0.5):
            assert 0 <= recognizer.recognize(samples, 1.0, offset=offset).confidence <= 1
    assert recognizer.recognize(0 * impulse, 1.0).modulation == "unknown"


@pytest.mark.parametrize(
    ("samples", "options", "cause"),
    [
        ([], {}, "non-empty row"),
        ([[1j]], {}, "non-empty row"),
        (["a"], {}, "non-empty row"),
        ([1j, np.nan], {}, "finite"),
        (np.zeros(5_000_000, np.int8), {}, "up to 4,194,304"),
        ([1j], {"sample_rate": 0}, "sample_rate must be above 0"),
        ([1j], {"offset": 2}, "offset must be from"),
    ],
)
def test_bad_input_is_named(recognizer, samples, options, cause):
    with pytest.raises(naelgr.InputError, match=cause):
        recognizer.recognize(samples, **{"sample_rate": 1} | options)
