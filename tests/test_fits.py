"""Each family's fit and replica, on pulses from the definitions, with no network."""

import numpy as np
import pytest
from definitions import defined_pulse
from gnuradio.naelgr.families.registry import registry
from gnuradio.naelgr.families.replica import replica
from gnuradio.naelgr.fitting.frame import Frame
from gnuradio.naelgr.imaging.image import ImageRecipe
from gnuradio.naelgr.imaging.window import region_in_window
from gnuradio.naelgr.pdw import UNKNOWN, Stream
from gnuradio.naelgr.recognition.evidence import best_of_each, fit_labels, weigh
from gnuradio.naelgr.recognition.sharpening import baseband_of, placed_in_input
from signals import stream

LABELS = list(registry().radar)
START, CENTER = 301, 0.1234
UNDECIDED = dict.fromkeys([*LABELS, UNKNOWN], 1 / (len(LABELS) + 1))


def received(pulse, snr_db, seed=1):
    window = stream(len(pulse) + 600, (START, pulse.astype("c8"), CENTER, snr_db), seed=seed)
    return window, region_in_window(window, Stream(), ImageRecipe())


def fitted(region, label):
    (fit,) = fit_labels(Frame(baseband_of(region)), [label])
    return placed_in_input(fit, region.pdw)


@pytest.mark.parametrize("label", LABELS)
def test_a_fit_finds_the_place_and_the_parameters(label):
    pulse, parameters = defined_pulse(label, 2531)
    waveform, match = fitted(received(pulse, -3)[1], label)
    assert waveform.label == label and set(waveform.parameters) == set(parameters)
    for name, value in waveform.parameters.items():
        assert value == pytest.approx(parameters[name], rel=0.05 if label == "NLFM" else 0.01)
    assert (match.start, match.length) == pytest.approx((START, len(pulse)), abs=len(pulse) / 50)
    assert match.carrier == pytest.approx(CENTER, abs=1e-3)
    assert match.energy == pytest.approx(0.5 * len(pulse), rel=0.25)


@pytest.mark.parametrize("length", [1600, 2531])
@pytest.mark.parametrize("label", LABELS)
def test_a_replica_leaves_under_a_hundredth(label, length):
    window, region = received(defined_pulse(label, length)[0], 30)
    left = window - replica(fitted(region, label), window)
    assert np.sum(abs(left) ** 2) < 0.01 * 1000 * length


@pytest.mark.parametrize("label", LABELS)
def test_the_evidence_alone_names_each_label(label):
    baseband = baseband_of(received(defined_pulse(label, 2531)[0], -3)[1])
    fits = best_of_each(fit_labels(Frame(baseband), LABELS))
    assert max(fits, key=lambda name: fits[name].match.evidence) == label
    verdict = weigh(baseband, UNDECIDED, trusted=False)
    assert verdict.label == label and verdict.confidence > 0.9


def test_a_fit_overrules_networks_that_are_sure_and_wrong():
    baseband = baseband_of(received(defined_pulse("Frank", 2000)[0], 5)[1])
    shares = dict.fromkeys(UNDECIDED, 1e-6) | {"Barker": 1.0}
    assert weigh(baseband, shares, trusted=True).label == "Frank"


def test_no_waveform_explains_a_random_signal(rng):
    chips = np.repeat(np.exp(2j * np.pi * rng.random(200)), 12)
    verdict = weigh(baseband_of(received(chips, 10)[1]), UNDECIDED, trusted=False)
    assert (verdict.label, verdict.fit) == (UNKNOWN, None) and verdict.confidence > 0.99


def test_noise_has_no_evidence_to_give():
    """The Occam factor pays for each search, so that a peak in noise proves nothing."""
    for seed in range(8):
        baseband = baseband_of(received(np.zeros(1500), 0, seed)[1])
        assert weigh(baseband, UNDECIDED, trusted=False).confidence < 0.7


def test_a_class_from_fine_tuning_needs_no_fit():
    baseband = baseband_of(received(defined_pulse("LFM", 2000)[0], 5)[1])
    assert weigh(baseband, {"LFM": 0.2, "Own": 0.8}, trusted=True)[:3] == ("Own", 0.8, None)


def test_a_repeated_sweep_is_named_by_one_period():
    baseband = baseband_of(received(np.tile(defined_pulse("LFM", 900)[0], 6)[300:], 5)[1])
    verdict = weigh(baseband, UNDECIDED, trusted=False)
    assert (verdict.label, verdict.period) == ("LFM", pytest.approx(900, rel=0.005))
