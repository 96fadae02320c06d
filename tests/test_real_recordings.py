"""Third-party recordings. Their expected bursts are model-labelled, with rough edges."""

import json

import numpy as np
import pytest
from flowgraphs import run_chain
from gnuradio.naelgr.dsp import unit_power
from gnuradio.naelgr.families.registry import PAPER_LABELS
from gnuradio.naelgr.simulation import channel
from signals import json_lines, stream

SENTINEL_RATE = 66_728_395
NAMED = [
    ("qpsk_powder_from_bes.cf32", "QPSK", 0.9),
    ("qpsk_rect_usrp.cf32", "QPSK", 1),
    ("bpsk_picsat_9k6.wav", "BPSK", 0.9),
    ("psk8_vdl2_model.wav", "8PSK", 1),
    ("fsk_urh_homematic.ci16", "FSK", 0.95),
    ("ofdm_wifi11a.ci16", "OFDM", 0.95),
    ("dmr_call_48k.sigmf-data", "FSK", 0.4),
]


def overlap(record, start, length):
    return min(record["end_offset"], start + length) - max(record["start_offset"], start)


@pytest.fixture
def analyzed(recordings, command):
    manifest = {
        entry["file"]: entry for entry in json.loads((recordings / "manifest.json").read_text())
    }

    def run(name):
        rate = manifest[name]["sample_rate"]
        status, output, errors = command(
            "analyze", "--json", recordings / name, "--rate", 1e6 if isinstance(rate, str) else rate
        )
        assert status == 0, errors
        return json_lines(output), manifest[name].get("pulses", [])

    return run


@pytest.mark.parametrize("snr_db", [-5, 10, 30])
def test_the_sentinel_chirp_in_noise_is_one_lfm(recordings, snr_db):
    pulse = unit_power(np.fromfile(recordings / "lfm_sentinel1_txcal.cf32", np.complex64))
    (record,) = run_chain(
        stream(300_000, (200_000, pulse, 0, snr_db)), rate=SENTINEL_RATE
    ).records()
    assert record["modulation"] == "LFM"
    assert record["parameters"]["sweep"] == pytest.approx(59.4e6, rel=0.02)


@pytest.mark.parametrize("name", ["noise_sentinel1.cf32", "noise_urh_tail.cf32"])
def test_noise_gives_no_record(recordings, analyzed, name):
    for rate in (250e3, SENTINEL_RATE):
        assert not run_chain(np.fromfile(recordings / name, np.complex64), rate=rate).records()
    assert not analyzed(name)[0]


@pytest.mark.parametrize(
    "name",
    [
        "lfm_sentinel1_txcal.cf32",
        "qpsk_powder_from_bes.cf32",
        "fsk_urh_homematic.ci16",
        "ook_urh_ask.cf32",
        "ook_urh_enocean.cf32",
        "ofdm_wifi11a.ci16",
        "dmr_call_48k.sigmf-data",
        "bpsk_picsat_9k6.wav",
    ],
)
def test_bursts_are_found_and_only_radar_is_called_radar(analyzed, name):
    records, expected = analyzed(name)
    for start, length in expected:
        assert any(overlap(record, start, length) >= length / 2 for record in records)
    radar = [record["modulation"] for record in records if record["modulation"] in PAPER_LABELS]
    assert radar == ["LFM"] * name.startswith("lfm")


@pytest.mark.parametrize(("name", "label", "share"), NAMED)
def test_communication_bursts_are_named_or_left_unknown(analyzed, name, label, share):
    records, expected = analyzed(name)
    whole = [record for record in records if not record["cut_short"]] or records
    if expected:
        whole = [max(records, key=lambda r, span=span: overlap(r, *span)) for span in expected]
    assert np.mean([record["modulation"] == label for record in whole]) >= share


def test_pulses_from_the_lpi_net_generator(recordings, recognizer, rng):
    data = np.load(recordings / "lpinet_generator_pulses.npz")
    pulses = np.split(data["samples"].astype(np.complex64), np.cumsum(data["lengths"])[:-1])
    right = [
        recognizer.recognize(channel.in_noise(unit_power(pulse), rng, 6, 20, 20), 1.0).modulation
        == label
        for pulse, label in zip(pulses, data["labels"], strict=True)
        if label not in ("T1", "T2")
    ]
    assert np.mean(right) >= 0.97


def test_sigmf_from_other_tools(recordings, analyzed, command):
    assert analyzed("sigmf_logo.sigmf-data")[0]
    assert (
        "sdrangel_meta_only.sigmf-data is missing"
        in command("analyze", recordings / "sdrangel_meta_only.sigmf-meta")[2]
    )
