import numpy as np
import pytest
from definitions import chip_phases, defined_pulse
from gnuradio.naelgr.families.costas import Costas, costas_arrays
from gnuradio.naelgr.families.lfm import Lfm
from gnuradio.naelgr.families.polytime import SteppedPolytime, SweptPolytime
from gnuradio.naelgr.families.registry import PAPER_LABELS, registry
from gnuradio.naelgr.families.triangular import Triangular
from gnuradio.naelgr.simulation import channel, protocols, pulses
from signals import code


def peak_sidelobe(label, length):
    chips = code(label, length, length)
    return abs(np.correlate(chips, chips, "full"))[: length - 1].max() / length


def frequency(pulse):
    samples = pulse.samples()
    return np.angle(samples[1:] * samples[:-1].conj()) / (2 * np.pi)


@pytest.mark.parametrize("length", [5, 7, 11, 13])
def test_barker_sidelobes_are_one_chip(length):
    assert peak_sidelobe("Barker", length) == pytest.approx(1 / length, rel=1e-5)


# Published for 100 chips: 1/(Mπ) for Frank, P1 and P2, and -26.3 dB for P3 and P4.
@pytest.mark.parametrize(
    ("label", "level_db"),
    [("Frank", -29.8), ("P1", -29.8), ("P2", -29.8), ("P3", -26.3), ("P4", -26.3)],
)
def test_polyphase_sidelobes(label, level_db):
    assert 20 * np.log10(peak_sidelobe(label, 100)) == pytest.approx(level_db, abs=0.15)


@pytest.mark.parametrize("label", ["Barker", "Frank", "P1", "P2", "P3", "P4"])
def test_chips_have_their_defined_phases(label):
    count = 13 if label == "Barker" else 36
    assert code(label, count, count) == pytest.approx(
        np.exp(1j * chip_phases(label, count)), abs=1e-4
    )


@pytest.mark.parametrize("label", ["T1", "T2", "T3", "T4"])
def test_polytime_codes_have_their_defined_phases(label):
    is_stepped, length = label in ("T1", "T2"), 2531
    pulse = (
        SteppedPolytime(label, 1, 6) if is_stepped else SweptPolytime.of(label, 1, 0.08 * length)
    )
    samples = pulse.synthesize(np.arange(length) / length)
    assert samples[1:] == pytest.approx(defined_pulse(label, length)[0][1:], abs=1e-4)


def test_the_conjugate_of_p2_is_nearly_p1():
    p1, p2 = (code(label, 64, 64) for label in ("P1", "P2"))
    assert 0.95 < abs(np.fft.fft(p1 * p2, 4096)).max() ** 2 / 64**2 <= 1.0001


def test_costas_arrays_have_their_known_counts():
    assert [len(costas_arrays(order)) for order in (3, 4, 5, 6)] == [4, 12, 40, 116]


def test_frequency_laws():
    assert frequency(Lfm("LFM", 1000, -100))[[0, -1]] == pytest.approx([0.05, -0.05], abs=1e-3)
    triangle = frequency(Triangular("TriLFM", 1000, 100))[[0, 499, -1]]
    assert triangle == pytest.approx([-0.05, 0.05, -0.05], abs=1e-3)
    hops = frequency(Costas("Costas", 900, [1, 2, 0], 90))[[150, 450, 750]]
    assert hops == pytest.approx([0, 0.1, -0.1], abs=1e-4)


@pytest.mark.parametrize(("label", "flips"), [("T3", 39), ("T4", 18)])
def test_swept_polytime_codes_flip_as_often_as_their_phase_allows(label, flips):
    samples = SweptPolytime.of(label, 10_000, 39.9).samples()
    assert np.count_nonzero(np.diff(np.sign(samples.real))) == flips


@pytest.mark.parametrize("label", tuple(registry().radar))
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
