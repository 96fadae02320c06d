"""Envelopes of pulses whose shapes are known in closed form."""

import numpy as np
import pytest
from gnuradio import naelgr
from gnuradio.naelgr.measurement.band import Band
from gnuradio.naelgr.measurement.descriptors import is_clipped, measure_envelope
from signals import json_lines

START, NOISE = 300.37, 1e-6


def trapezium(width, edge):
    return lambda t: np.clip(np.minimum(t, width - t) / edge + 0.5, 0, 1)


def received(rng, shape, snr_db, sweep=0.0, length=1200, center=0.17):
    time = np.arange(length) - START
    pulse = shape(time) * np.exp(2j * np.pi * (center * time + sweep * time**2 / 2))
    noise = rng.normal(size=(length, 2)) @ [1, 1j] / np.sqrt(2)
    return (np.sqrt(NOISE) * (10 ** (snr_db / 20) * pulse + noise)).astype(np.complex64)


def measured(window, shape, width, snr_db):
    """From edges that are three samples out."""
    energy = 10 ** (snr_db / 10) * np.sum(shape(np.arange(len(window)) - START) ** 2)
    edges = round(START) - 3, round(START + width) + 3
    return measure_envelope(window, *edges, Band(0.17, 3 / width, energy), NOISE, 1000)


@pytest.mark.parametrize(("width", "edge"), [(8, 2), (25, 4), (400, 4), (400, 60)])
def test_a_trapezium(rng, width, edge):
    shape = trapezium(width, edge)
    envelope = measured(received(rng, shape, 50), shape, width, 50)
    assert envelope.arrival == pytest.approx(1000 + START, abs=0.03 + edge / 100)
    assert envelope.width == pytest.approx(width, abs=0.05 + edge / 50)
    assert [envelope.rise, envelope.fall] == pytest.approx([0.8 * edge] * 2, abs=0.6 + edge / 50)
    assert envelope.peak == pytest.approx(0.1, rel=0.03)


def test_a_gaussian_pulse_has_no_droop(rng):
    def shape(time):
        return 0.5 ** ((2 * time / 35 - 1) ** 2)

    envelope = measured(received(rng, shape, 45), shape, 35, 45)
    assert (envelope.width, envelope.droop) == (pytest.approx(35, abs=0.5), 0)
    assert envelope.rise == pytest.approx(0.716 * 35, rel=0.06)


def test_droop_moves_neither_edge(rng):
    def shape(time):
        return trapezium(300, 6)(time) * (1 - 0.3 * time / 300)

    envelope = measured(received(rng, shape, 45), shape, 300, 45)
    assert envelope.width == pytest.approx(300, abs=0.2)
    assert envelope.droop == pytest.approx(1 / 0.7**2, rel=0.02)


def test_noise_hides_the_edges_and_then_the_envelope(rng):
    shape = trapezium(400, 2)
    faint, fainter = (measured(received(rng, shape, db), shape, 400, db) for db in (12, 0))
    assert (faint.width, faint.rise, faint.fall) == (pytest.approx(400, abs=2), 0, 0)
    assert fainter is None


def test_a_pulse_on_another_frequency_is_shut_out(rng):
    shape = trapezium(300, 2)
    window = received(rng, shape, 30) + received(rng, lambda t: shape(t - 40), 27, center=-0.2)
    assert measured(window, shape, 300, 30).width == pytest.approx(300, abs=1)


def test_only_a_rail_is_clipping(rng):
    def clipped(snr_db, rail):
        window = received(rng, trapezium(100, 2), snr_db)
        return is_clipped(window.view(np.float32).clip(-rail, rail).view(np.complex64))

    assert clipped(66, 1) and clipped(66, 127 / 128)
    assert not clipped(59, 1) and not clipped(80, np.inf)


def test_recognize_gives_the_descriptors_of_a_sweep(rng):
    window = received(rng, trapezium(500.5, 5), 40, sweep=-4e-4)
    result = naelgr.Recognizer().recognize(window, 1e7)
    assert (result.modulation, result.clipped) == ("LFM", False)
    assert [result.toa, result.duration] == pytest.approx([START / 1e7, 500.5e-7], abs=2e-8)
    assert result.rise_time == pytest.approx(4e-7, rel=0.15)
    assert [result.peak_db, result.droop_db] == pytest.approx([-20, 0], abs=0.2)


def test_clipping_is_marked_and_warned_of_once(rng, tmp_path, command, caplog):
    parts = [received(rng, trapezium(200, 2), db, length=60_000) for db in (-99, 40, 66, 66)]
    np.concatenate(parts).view(np.float32).clip(-1, 1).tofile(tmp_path / "loud.cf32")
    _, output, errors = command("analyze", tmp_path / "loud.cf32", "--rate=10M", "--json")
    strongest = {each["start_offset"] // 60_000: each for each in json_lines(output)}
    assert [each["clipped"] for each in strongest.values()] == [False, True, True]
    assert max(text.count("reached full scale") for text in (errors, caplog.text)) == 1
