"""Echoes are explained as echoes: they change no label, and get no record."""

import numpy as np
import pytest
from definitions import defined_pulse
from gnuradio.naelgr.evaluation.stream import records_of
from gnuradio.naelgr.families.linear import Linear, random_symbols
from gnuradio.naelgr.families.registry import registry
from gnuradio.naelgr.families.stepped import Stepped
from gnuradio.naelgr.fitting.multipath import Sounder
from gnuradio.naelgr.recognition import echoes
from gnuradio.naelgr.recognition.classifier import Stages
from gnuradio.naelgr.simulation import channel
from signals import RATE, code, stream

LABELS = list(registry().radar)
LENGTH, START, CENTER = 2000, 300, 0.12
# The gain at each delay.
STREET = {0: 1, 23: 0.7j, 58: -0.6, 91: 0.4 - 0.3j}
HILLS = {0: 0.7, 170: -1j, 340: 0.5}


def echoed(pulse, paths):
    taps = np.zeros(max(paths) + 1, complex)
    taps[list(paths)] = list(paths.values())
    return np.convolve(pulse, taps / np.linalg.norm(taps)).astype("c8")


def window(label, paths, snr_db):
    pulse = echoed(defined_pulse(label, LENGTH)[0], paths)
    return stream(len(pulse) + 2 * START, (START, pulse, CENTER, snr_db))


@pytest.fixture(scope="module")
def classifier():
    return Stages().classifier()


def test_a_sounding_finds_each_path_and_equalises_them(rng):
    sent = np.pad(channel.noise(rng, LENGTH), 200)
    paths = {-40: 2j, 0: 3, 7: -1, 150: 1 + 1j}
    received = sum(gain * np.roll(sent, delay) for delay, gain in paths.items())
    sounder = Sounder(received + channel.noise(rng, len(sent)), 180)
    found = sounder.paths(sent, threshold=20.0, most=12)
    assert dict(zip(found.delays, found.gains, strict=True)) == pytest.approx(paths, abs=0.08)
    assert found.arrival == -40
    assert found.energies[-1] == pytest.approx(np.sum(abs(received) ** 2), rel=0.02)
    error = sounder.equalised(sent, found) / 4 - np.roll(sent, -40)
    assert np.mean(abs(error) ** 2) < 0.1


def test_noise_and_silence_have_no_paths(rng):
    sent = channel.noise(rng, LENGTH)
    assert not len(Sounder(channel.noise(rng, LENGTH), 500).paths(sent, 20.0, 12).delays)
    assert not len(Sounder(sent, 500).paths(0 * sent, 20.0, 12).delays)


@pytest.mark.parametrize(("paths", "snr_db"), [(STREET, 0), (STREET, 25), (HILLS, 10)])
@pytest.mark.parametrize("label", LABELS)
def test_a_pulse_keeps_its_label_through_echoes(recognizer, label, paths, snr_db):
    assert recognizer.recognize(window(label, paths, snr_db), RATE).modulation == label


def test_a_pulse_begins_with_its_first_arrival_and_not_its_strongest(recognizer):
    found = recognizer.recognize(window("P4", HILLS, 10), RATE)
    assert (found.start_offset, found.end_offset) == pytest.approx((START, START + LENGTH), abs=30)


# A free curve takes up a part of its channel, and so cannot cancel its echoes cleanly.
@pytest.mark.parametrize("label", [label for label in LABELS if label != "NLFM"])
def test_in_a_stream_a_pulse_and_its_echoes_are_one_record(classifier, label):
    pulse = echoed(defined_pulse(label, LENGTH)[0], STREET)
    records = records_of(stream(60_000, (40_000, pulse, CENTER, 10)), classifier)
    assert [pdw.modulation for pdw in records] == [label]


def test_a_clipped_pulse_near_zero_is_given_no_echo_for_its_image(classifier):
    starts, rng = range(40_000, 240_000, 10_000), np.random.default_rng(1)
    pulse = defined_pulse("T3", LENGTH)[0].astype("c8")
    samples = stream(250_000, *((start, pulse, rng.uniform(-0.01, 0.01), 60) for start in starts))
    samples = np.clip((samples + np.float32(0.06) * samples.conj()).view("f4"), -300, 300)
    assert [pdw.modulation for pdw in records_of(samples.view("c8"), classifier)] == ["T3"] * 20


@pytest.mark.parametrize(("steps", "cycles_a_step"), [(16, 1), (26, 4), (60, 2)])
def test_a_staircase_is_no_sweep_with_echoes(recognizer, steps, cycles_a_step):
    pulse = Stepped.of(steps, steps * cycles_a_step, 4 * steps**2 * cycles_a_step).samples()
    samples = stream(len(pulse) + 2 * START, (START, pulse, CENTER, 15))
    assert recognizer.recognize(samples, RATE).modulation == "Stepped"


def test_keying_on_a_carrier_is_not_searched_for_echoes(recognizer, rng, monkeypatch):
    monkeypatch.delattr(Sounder, "equalised")
    burst = Linear.of("4ASK", random_symbols("4ASK", rng, 500), 8, 0.3).samples()
    assert recognizer.recognize(stream(4400, (200, burst, CENTER, 10)), RATE).modulation == "4ASK"


@pytest.mark.parametrize("snr_db", [-12, 15])
def test_a_pulse_that_its_first_fit_explains_is_not_sounded(recognizer, monkeypatch, snr_db):
    monkeypatch.delattr(echoes, "Sounder")
    samples = stream(2400, (200, code("Frank"), CENTER, snr_db))
    assert recognizer.recognize(samples, RATE).modulation == "Frank"
