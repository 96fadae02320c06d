"""Small streams with known pulses."""

import json

import numpy as np
from gnuradio.naelgr.detection.detector import Detector
from gnuradio.naelgr.dsp import shift
from gnuradio.naelgr.families.barker import Barker
from gnuradio.naelgr.families.lfm import Lfm
from gnuradio.naelgr.families.polyphase import Polyphase
from gnuradio.naelgr.simulation import channel

RATE = 1e6


def chirp(length=2000, sweep=0.1):
    return Lfm("LFM", length, sweep * length).samples()


def code(label, length=2000, chips=64):
    return (
        Barker.of(chips, length) if label == "Barker" else Polyphase.of(label, chips, length)
    ).samples()


def tone(length, frequency=0.0, level_db=0.0):
    return shift(np.full(length, 10 ** (level_db / 20), np.complex64), frequency)


def stream(length, *placed, seed=1):
    """Unit noise with pulses, each given as its start, samples, centre and SNR."""
    samples = channel.noise(np.random.default_rng(seed), length)
    for start, pulse, center, snr_db in placed:
        samples[start : start + len(pulse)] += np.float32(10 ** (snr_db / 20)) * shift(
            pulse, center
        )
    return samples


THREE = [("LFM", 30_000), ("P4", 70_000), ("Barker", 110_000)]


def three_pulses():
    return stream(
        140_000,
        (30_000, chirp(), 0.1, 5),
        (70_000, code("P4"), 0.25, 5),
        (110_000, code("Barker", chips=13), 0.35, 5),
    )


def are_the_three(records, late=0):
    return [(r["modulation"], round(r["start_offset"] - late, -2)) for r in records] == THREE


def detect(samples, chunk=50_000, rate=RATE, **options):
    detector, events = Detector(rate, **options), []
    for first in range(0, len(samples), chunk):
        events += detector.feed(samples[first : first + chunk])
        detector.release(detector.releasable)
    return events + detector.flush()


def write_sigmf(base, data, datatype="cf32_le", captures=None, annotations=(), **header):
    base.with_suffix(".sigmf-data").write_bytes(data.tobytes())
    fields = {"datatype": datatype, "version": "1.2.0", "sample_rate": RATE} | header
    metadata = {
        "global": {f"core:{name}": value for name, value in fields.items() if value is not None},
        "captures": captures or [{"core:sample_start": 0, "core:frequency": 100e6}],
        "annotations": list(annotations),
    }
    meta = base.with_suffix(".sigmf-meta")
    meta.write_text(json.dumps(metadata))
    return meta


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]
