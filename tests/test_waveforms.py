import numpy as np
import pytest
from gnuradio.naelgr.labels import PAPER_LABELS, RADAR_LABELS
from gnuradio.naelgr.simulation import channel, phases, protocols, pulses


def peak_sidelobe(label, length):
    chips = np.exp(1j * phases.chip_code(label, length))
    return abs(np.correlate(chips, chips, "full"))[: length - 1].max() / length


def frequency(pulse):
    samples = pulse.samples()
    return np.angle(samples[1:] * samples[:-1].conj()) / (2 * np.pi)


@pytest.mark.parametrize("length", [5, 7, 11, 13])
def test_barker_sidelobes_are_one_chip(length):
    assert peak_sidelobe("Barker", length) == pytest.approx(1 / length)


# Published for 100 chips: 1/(Mπ) for Frank, P1 and P2, and -26.3 dB for P3 and P4.
@pytest.mark.parametrize(
    ("label", "level_db"),
    [("Frank", -29.8), ("P1", -29.8), ("P2", -29.8), ("P3", -26.3), ("P4", -26.3)],
)
def test_polyphase_sidelobes(label, level_db):
    assert 20 * np.log10(peak_sidelobe(label, 100)) == pytest.approx(level_db, abs=0.15)


def test_the_conjugate_of_p2_is_nearly_p1():
    p1, p2 = (np.exp(1j * phases.chip_code(label, 64)) for label in ("P1", "P2"))
    assert 0.95 < abs(np.fft.fft(p1 * p2, 4096)).max() ** 2 / 64**2 <= 1


def test_costas_arrays_have_their_known_counts():
    assert [len(phases.costas_arrays(order)) for order in (3, 4, 5, 6)] == [4, 12, 40, 116]


def test_frequency_laws():
    assert frequency(pulses.swept("LFM", 1000, -100))[[0, -1]] == pytest.approx(
        [0.05, -0.05], abs=1e-3
    )
    triangle = frequency(pulses.swept("TriLFM", 1000, 100))[[0, 499, -1]]
    assert triangle == pytest.approx([-0.05, 0.05, -0.05], abs=1e-3)
    hops = frequency(pulses.hopped(900, np.array([1, 2, 0]), 90))[[150, 450, 750]]
    assert hops == pytest.approx([0, 0.1, -0.1], abs=1e-4)


@pytest.mark.parametrize(("label", "flips"), [("T3", 39), ("T4", 18)])
def test_swept_polytime_codes_flip_as_often_as_their_phase_allows(label, flips):
    samples = pulses.swept(label, 10_000, 39.9).samples()
    assert np.count_nonzero(np.diff(np.sign(samples.real))) == flips


@pytest.mark.parametrize("label", RADAR_LABELS)
def test_pulses_stay_in_the_operating_range(label, rng):
    for _ in range(50):
        pulse = pulses.any_pulse(label, rng)
        assert pulse.length >= 64 and pulse.bandwidth <= 0.9
        assert abs(pulse.samples()) == pytest.approx(1, abs=1e-4)


def test_snr_is_over_the_noise_in_the_whole_band(rng):
    samples, sent = protocols.stream(rng, 24, 3.0)
    on = np.concatenate([samples[pulse.start : pulse.end] for pulse in sent])
    assert [pulse.label for pulse in sent[:12]] == list(PAPER_LABELS)
    assert np.mean(abs(on) ** 2) == pytest.approx(1 + 10**0.3, rel=0.02)


def test_long_pulses_stay_single_precision(rng):
    for _ in range(10):
        assert channel.any_channel(np.ones(70_000, np.complex64), rng, 0.1).dtype == np.complex64
