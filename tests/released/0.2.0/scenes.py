"""The recordings that the stored files describe. RandomState's streams never change."""

import json
from pathlib import Path

import numpy as np

RATE, TUNING = 10e6, 9.4e9
OWN_CLASS = "Crossed sweeps"
BARKER = {7: [1, 1, 1, -1, -1, 1, -1], 13: [1, 1, 1, 1, 1, -1, -1, 1, 1, -1, 1, -1, 1]}


def lfm(length, sweep):
    time = np.arange(length) - length / 2
    return np.exp(1j * np.pi * sweep / RATE * time**2 / length)


def hopping(tones, dwell, spacing):
    steps = np.repeat(np.array(tones) - np.mean(tones), dwell) * spacing / RATE
    return np.exp(2j * np.pi * np.cumsum(steps))


def p4(chips, dwell):
    n = np.arange(chips)
    return np.repeat(np.exp(1j * np.pi * (n**2 / chips - n)), dwell)


def t1(segments, length):
    u = segments * np.arange(length) / length
    return np.exp(1j * np.pi * np.floor(2 * (u % 1) * np.floor(u)))


def qpsk_symbols(count):
    return np.exp(0.5j * np.pi * (np.random.RandomState(1).randint(4, size=count) + 0.5))


def shaped(symbols, dwell, roll_off=0.35):
    """With root-raised-cosine pulses, at unit power."""
    impulses = np.kron(symbols, np.eye(dwell)[0])
    edge = (abs(np.fft.fftfreq(len(impulses))) * dwell - (1 - roll_off) / 2) / roll_off
    burst = np.fft.ifft(np.fft.fft(impulses) * np.cos(np.pi / 2 * edge.clip(0, 1)))
    return burst / burst.std()


def mixed(length, bursts, seed=0):
    """Each (label, start, samples, offset in Hz) 15 dB above the noise."""
    samples = np.random.RandomState(seed).randn(2 * length).view(complex) * 0.04 / np.sqrt(2)
    for _, start, burst, offset in bursts:
        carrier = np.exp(2j * np.pi * offset / RATE * np.arange(len(burst)))
        samples[start : start + len(burst)] += 0.225 * burst * carrier
    return samples.astype(np.complex64)


def in_turn(*trains):
    """The bursts of each (label, samples, offset, samples from each start to the next)."""
    bursts, start = [], 20_000
    for label, burst, offset, intervals in trains:
        for interval in intervals:
            bursts.append((label, start, burst, offset))
            start += interval
    return bursts


def ci8(samples):
    return np.round(samples.view(np.float32) * 128).clip(-128, 127).astype(np.int8)


def write_sigmf(base, bursts, tuning=TUNING, seed=0, marked=False):
    """Write a ci8 recording of the bursts, and return its meta file."""
    samples = mixed(max(start for _, start, _, _ in bursts) + 30_000, bursts, seed)
    ci8(samples).tofile(f"{base}.sigmf-data")
    marks = [
        {"core:sample_start": at - 100, "core:sample_count": len(burst) + 200, "core:label": label}
        for label, at, burst, _ in bursts
    ]
    capture = {"core:frequency": tuning, "core:datetime": "2026-06-01T12:00:00.000000Z"}
    metadata = {
        "global": {"core:datatype": "ci8", "core:sample_rate": RATE, "core:version": "1.0.0"},
        "captures": [{"core:sample_start": 0} | capture],
        "annotations": marks if marked else [],
    }
    meta = Path(f"{base}.sigmf-meta")
    meta.write_text(json.dumps(metadata))
    return meta


def harbour():
    """An emitter for every kind of library condition, and a burst of noise-like FSK."""
    return in_turn(
        ("LFM", lfm(120, 4e6), 1e6, [10_000] * 6),
        ("Barker", np.repeat(BARKER[13], 40), -2e6, [6000, 9000, 7500] * 7),
        ("Costas", hopping([2, 1, 5, 3, 4, 0], 200, 200e3), 3e6, [8000] * 4),
        ("T1", t1(5, 2000), -3.5e6, [12_500] * 4),
        ("LFM", np.tile(lfm(1000, -1e6), 5), -1e6, [20_000] * 3),
        ("QPSK", shaped(qpsk_symbols(600), 8), 2e6, [20_000] * 3),
        ("unknown", hopping(np.random.RandomState(2).randint(2, size=200), 20, 500e3), 0, [1]),
    )


def three_pulses():
    return in_turn(
        ("LFM", lfm(2000, 2e6), 1e6, [20_000]),
        ("P4", p4(64, 20), -2e6, [20_000]),
        ("Barker", np.repeat(BARKER[13], 80), 3e6, [20_000]),
    )


def example_emitters():
    """What example-library.yml describes, when tuned to 0 Hz."""
    turn = [
        ("LFM", lfm(3150, 700e3), -1.82e6, [60_000]),
        ("Costas", hopping([2, 0, 3, 4, 1], 200, 685e3), 2e6, [60_000]),
        ("Barker", np.repeat(BARKER[7], 100), -3e6, [60_000]),
        ("P4", p4(36, 30), 1e6, [60_000]),
    ]
    return in_turn(*turn * 5)


def crossed(length=2000, sweep=2e6):
    """A waveform that no shipped model has a name for."""
    return np.sqrt(2) * lfm(length, sweep).real + 0j


def lessons(count):
    """Varied bursts of the fine-tuned model's own class."""
    draw = np.random.RandomState(3).uniform
    shapes = [crossed(int(draw(1200, 3000)), draw(1e6, 3e6)) for _ in range(count)]
    return in_turn(*((OWN_CLASS, shape, draw(-2e6, 2e6), [4000]) for shape in shapes))
