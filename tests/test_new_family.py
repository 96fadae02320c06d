"""All that a new family takes is one module."""

import pytest
from gnuradio.naelgr import families
from gnuradio.naelgr.families.registry import registry
from gnuradio.naelgr.simulation.pulses import any_pulse
from signals import RATE, json_lines, stream

MODULE = '''
from dataclasses import dataclass

import numpy as np

from ..fitting.codes import Code, Strides, fit_binary
from ..fitting.correlate import as_steps
from ..units import COUNT, HERTZ
from .waveform import Fit, RadarWaveform

PRIMES = 19, 23, 31


@dataclass(frozen=True, eq=False)
class Legendre(RadarWaveform):
    """Chip n is flipped if n is a square, modulo a prime."""

    prime: int

    labels = ("Legendre",)
    units = {"prime": COUNT, "flip_rate": HERTZ}
    flip_rate = time_bandwidth = property(lambda self: float(self.prime))

    @classmethod
    def draw(cls, label, rng, longest):
        return cls(label, longest, int(rng.choice(PRIMES)))

    @classmethod
    def fit(cls, label, frame, lines):
        codes = []
        for prime in PRIMES:
            pulse, ends = cls(label, 1, prime), np.arange(1, prime + 1) / prime
            codes.append(Code(pulse, as_steps(ends, pulse.phase(ends - 0.5 / prime)), prime, 1.0))
        return Fit.of(fit_binary(frame, codes, Strides(0.5, 0.5)))

    def phase(self, u):
        squares = np.arange(self.prime) ** 2 % self.prime
        return np.pi * np.isin((u * self.prime).astype(int), squares)
'''


@pytest.fixture
def new_module(tmp_path):
    (tmp_path / "legendre.py").write_text(MODULE)
    families.__path__.append(str(tmp_path))
    registry.cache_clear()
    yield
    families.__path__.pop()
    registry.cache_clear()


def test_it_is_drawn_fitted_logged_and_matched(new_module, tmp_path, command, rng):
    pulse = any_pulse("Legendre", rng, 2000)
    train = [(start, pulse.samples(), 0.1, 10) for start in range(70_000, 150_000, 10_000)]
    stream(160_000, *train).tofile(take := tmp_path / "take.cf32")
    library = tmp_path / "library.yml"
    library.write_text(
        f"- {{name: Ours, modulation: Legendre, prime: {pulse.prime}, flip_rate: 5 to 20 kHz}}\n"
        f"- {{name: Other, modulation: Legendre, prime: {pulse.prime + 1}}}\n"
    )
    # Another mode than other tests', whose classifier was made before the family was.
    options = take, "--rate", RATE, "--library", library, "--mode", "always"
    _, printed, table = command("analyze", *options)
    assert printed.count(f"prime={pulse.prime}  flip_rate=") == 8 and "kHz" in printed
    assert "Ours" in table and "Other" not in table
    log = tmp_path / "log.jsonl"
    assert command("analyze", *options, "-o", log)[0] == 0
    expected = {"prime": pulse.prime, "flip_rate": pulse.prime * RATE / 2000}
    for record in json_lines(log.read_text()):
        assert record["modulation"] == "Legendre" and record["confidence"] > 0.9
        assert record["parameters"] == pytest.approx(expected, rel=0.01)
