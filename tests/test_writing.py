import csv
import json

import numpy as np
import pytest
import sigmf
import soundfile
from flowgraphs import Chain
from gnuradio import blocks, naelgr
from signals import are_the_three, json_lines, three_pulses, write_sigmf


@pytest.fixture
def take(tmp_path):
    note = {
        "core:sample_start": 50_000,
        "core:sample_count": 10,
        "core:label": "mine",
        "other:x": 1,
    }
    return write_sigmf(tmp_path / "take", three_pulses(), annotations=[note], author="me")


def valid(meta):
    recording = sigmf.fromfile(meta)
    recording.validate()
    return recording


def logged(samples, *arguments, **options):
    chain, logger = (
        Chain(blocks.vector_source_c(samples)),
        naelgr.pulse_logger(*arguments, **options),
    )
    chain.msg_connect(chain.classifier, "pdus", logger, "pdus")
    chain.run()
    return logger


def test_all_three_outputs(take, command, tmp_path):
    before = take.read_bytes()
    outputs = [tmp_path / f"out.{suffix}" for suffix in ("jsonl", "csv", "sigmf-meta")]
    assert command("analyze", take, *(f"--output={path}" for path in outputs))[0] == 0
    records = json_lines(outputs[0].read_text())
    assert are_the_three(records) and take.read_bytes() == before
    rows = list(csv.DictReader(outputs[1].read_text().splitlines()))
    assert [float(row["center_frequency"]) for row in rows] == [
        r["center_frequency"] for r in records
    ]
    assert json.loads(rows[1]["parameters"])["code_length"] == 64

    written = valid(outputs[2])
    first, mine, *_ = annotations = written.get_annotations()
    assert [each["core:label"] for each in annotations] == ["LFM", "mine", "P4", "Barker"]
    assert (
        mine == json.loads(before)["annotations"][0]
        and written.get_global_field("core:author") == "me"
    )
    assert first["core:freq_lower_edge"] < 100.06e6 and first["core:freq_upper_edge"] > 100.14e6
    assert "confidence 1.00" in first["core:comment"]
    assert (tmp_path / "out.sigmf-data").samefile(tmp_path / "take.sigmf-data")


@pytest.mark.parametrize("name", ["take.cf32", "take.wav"])
def test_other_formats_become_valid_sigmf(name, command, tmp_path):
    samples = three_pulses()
    samples.tofile(tmp_path / "take.cf32")
    soundfile.write(tmp_path / "take.wav", samples.view("f4").reshape(-1, 2), 48_000, "FLOAT")
    assert (
        command("analyze", tmp_path / name, "--rate=1M", "-o", tmp_path / "out.sigmf-meta")[0] == 0
    )
    written = valid(tmp_path / "out.sigmf-meta")
    assert np.array_equal(written.read_samples(), samples) and len(written.get_annotations()) == 3


@pytest.mark.parametrize(
    "output", ["take.sigmf-meta", "old.sigmf-meta", "other.sigmf-meta", "old.csv", "alias.csv"]
)
def test_nothing_is_overwritten(output, take, command, tmp_path):
    for name in ("old.sigmf-meta", "other.sigmf-data", "old.csv"):
        (tmp_path / name).write_text("precious")
    (tmp_path / "alias.csv").symlink_to(take)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    status, _, errors = command(
        "analyze", take, "-o", tmp_path / output, *["--overwrite"] * (output != "old.csv")
    )
    assert status == 1 and "choose a new name" in errors
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_name_stays_text_in_csv(command, tmp_path):
    three_pulses().tofile(tmp_path / '=SUM(1,"2").cf32')
    command("analyze", tmp_path / '=SUM(1,"2").cf32', "--rate=1M", "-o", tmp_path / "out.csv")
    assert (
        next(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))["source"]
        == '\'=SUM(1,"2").cf32'
    )


def test_the_logger_adds_to_a_torn_log_and_keeps_samples(command, tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_text('{"torn": ')
    for _ in range(2):
        logged(three_pulses(), log, keep_samples=True)
    records = json_lines(log.read_text().partition("\n")[2])
    assert are_the_three(records[:3]) and are_the_three(records[3:]) and "image" not in records[0]
    kept = [tmp_path / record["samples_file"] for record in records]
    assert len(set(kept)) == 6 and valid(kept[0]).get_annotations()[0]["core:label"] == "LFM"
    again = json_lines(command("classify", "--json", *kept[:3])[1])
    assert [record["modulation"] for record in again] == ["LFM", "P4", "Barker"]


def test_the_logger_annotates_a_recording(take, tmp_path):
    logged(three_pulses(), tmp_path / "out.sigmf-meta", recording=take)
    assert len(valid(tmp_path / "out.sigmf-meta").get_annotations()) == 4
    three_pulses().tofile(tmp_path / "live.sigmf-data")
    logged(three_pulses(), tmp_path / "live.sigmf-meta")
    assert len(valid(tmp_path / "live.sigmf-meta").get_annotations()) == 3


def test_a_full_disk_is_reported(take, command, tmp_path):
    full = tmp_path / "full.jsonl"
    full.symlink_to("/dev/full")
    status, _, errors = command("analyze", take, "-o", full)
    assert status == 1 and "full.jsonl: No space left on device" in errors
    logger = logged(three_pulses(), full)
    assert logger.unwritten == 3 and "No space left" in str(logger.error)
