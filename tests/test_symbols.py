"""Symbol recovery and the likelihood test, on bursts written out from the definitions."""

import numpy as np
import pytest
from gnuradio.naelgr.families.linear import Linear, constellation
from gnuradio.naelgr.families.replica import replica
from gnuradio.naelgr.symbols.clock import recover_symbols
from gnuradio.naelgr.symbols.likelihood import Observed
from signals import stream

EACH, ROLL_OFF = 5.37, 0.33


def square(side, corner=0):
    levels = range(1 - side, side, 2)
    edge = side - 2 * corner
    return [complex(i, q) for i in levels for q in levels if min(abs(i), abs(q)) < edge]


POINTS = {
    "4ASK": [0, 1, 2, 3],
    "BPSK": [1, -1],
    "QPSK": [1, 1j, -1, -1j],
    "8PSK": [1j ** (n / 2) for n in range(8)],
    "16QAM": square(4),
    "32QAM": square(6, corner=1),
    "64QAM": square(8),
    "128QAM": square(12, corner=2),
}


def unit(values):
    return np.asarray(values) / np.sqrt(np.mean(np.abs(values) ** 2))


def burst(label, rng, count=900):
    """Root-raised-cosine pulses, summed in time. Symbol n peaks at sample (n + 0.3) * EACH."""
    symbols = rng.choice(unit(POINTS[label]), count)
    t = np.arange(int(count * EACH))[:, None] / EACH - np.arange(count) - 0.3 + 1e-7
    top = np.sin(np.pi * t * (1 - ROLL_OFF)) + 4 * ROLL_OFF * t * np.cos(np.pi * t * (1 + ROLL_OFF))
    pulses = top / (np.pi * t * (1 - (4 * ROLL_OFF * t) ** 2))
    return symbols, (pulses * symbols).sum(axis=1).astype("c8")


@pytest.mark.parametrize("label", POINTS)
def test_the_constellations(label):
    points = constellation(label).points
    assert len(points) == len(POINTS[label])
    assert abs(unit(POINTS[label])[:, None] - points).min(axis=1).max() < 1e-6


def test_the_clock_gives_the_symbols_that_were_sent(rng):
    sent, samples = burst("QPSK", rng)
    found = recover_symbols(stream(len(samples), (0, samples, 0.0, 20)))
    first = found.first * found.rate - 0.3
    assert found.rate == pytest.approx(1 / EACH, rel=1e-3) and found.roll_off == ROLL_OFF
    assert first == pytest.approx(round(first), abs=0.05)
    products = found.values * sent[round(first) :][: len(found.values)].conj()
    assert abs(np.fft.fft(products, 1 << 15)).max() > 0.98 * len(products)


def test_noise_has_no_clock():
    assert recover_symbols(stream(6000)) is None


def test_the_tabled_likelihood_is_the_gaussian_mixture(rng):
    noise = 1 / (1 + 10)
    points = unit(POINTS["16QAM"]) * np.sqrt(1 - noise)
    values = (rng.choice(points, 500) + stream(500) * np.sqrt(noise)).astype("c8")
    density = np.exp(-(abs(values[:, None] - points) ** 2) / noise).mean(axis=1) / (np.pi * noise)
    tabled = Observed(values, noise).known(constellation("16QAM"), 10)
    assert tabled == pytest.approx(np.log(density).sum(), abs=0.01 * len(values))


@pytest.mark.parametrize("label", POINTS)
def test_a_fit_names_the_constellation_and_its_replica_cancels_it(label, rng):
    samples = burst(label, rng)[1]
    window = stream(len(samples), (0, samples, 0.004, 25))
    found = Linear.fit(window, 1.0)
    assert max(found.evidence, key=found.evidence.get) == found.fit.waveform.label == label
    assert found.fit.waveform.parameters == {"symbol_rate": pytest.approx(1 / EACH, rel=1e-3)}
    assert found.fit.match.carrier == pytest.approx(0.004, abs=1e-5)
    left = (window - replica(found.fit, window))[40:-40]
    # The pulse is chosen by how steady it makes the symbols' power, which says little for ASK.
    assert np.mean(abs(left) ** 2) < (0.1 if label == "4ASK" else 0.02) * np.mean(abs(window) ** 2)
