import json
import tarfile

import numpy as np
import pytest
import sigmf
from capped import run_capped
from flowgraphs import Chain, tag, time_tag
from gnuradio import blocks, naelgr
from gnuradio.naelgr.recordings.opening import open_recording
from recorders import RAMP, RAMP_SAMPLES, everything_in, meta, write_archive
from signals import are_the_three, json_lines, three_pulses, write_sigmf

ARCHIVES = ["a.sigmf", "a.sigmf.gz", "a.sigmf.xz", "a.sigmf.zip"]
DATA = RAMP.tobytes()


def tuned(frequency, **header):
    return meta([{"core:sample_start": 0, "core:frequency": frequency}], **header)


@pytest.mark.parametrize("name", ARCHIVES)
def test_each_recording_of_an_archive_has_its_own_metadata(name, tmp_path):
    files = {
        "./x/x.sigmf-data": DATA,
        "./x/x.sigmf-meta": tuned(1e9),
        "./x/._x.sigmf-meta": b"\0\5\26\7",
        "y/y.sigmf-meta": tuned(2e9, datatype="cf32_le", dataset="y.bin"),
        "y/y.bin": RAMP_SAMPLES[::-1].tobytes(),
    }
    path = write_archive(tmp_path / name, files)
    assert np.array_equal(everything_in(path / "x/x.sigmf-meta"), RAMP_SAMPLES)
    assert np.array_equal(everything_in(path / "y/y"), RAMP_SAMPLES[::-1])
    assert open_recording(path / "y/y").captures[0].frequency == 2e9
    with pytest.raises(naelgr.InputError, match=r"2 recordings; name one, such as .*x\.sigmf-meta"):
        open_recording(path)
    with pytest.raises(naelgr.InputError, match="no such"):
        open_recording(path / "z")


def test_an_archive_of_several_is_analysed_and_resumed(command, tmp_path):
    files = {}
    for name, tuning in (("x", 1e9), ("y", 2e9)):
        files[f"{name}.sigmf-meta"] = tuned(tuning, datatype="cf32_le")
        files[f"{name}.sigmf-data"] = three_pulses().tobytes()
    path, log = write_archive(tmp_path / "a.sigmf", files), tmp_path / "log.jsonl"
    assert command("analyze", path, "-o", log)[0] == 0
    assert "2 of 2" in command("analyze", path, "-o", log, "--resume")[2]
    found = [(r["source"], round(r["center_frequency"], -7)) for r in json_lines(log.read_text())]
    assert found == [("x.sigmf-meta", 1e9)] * 3 + [("y.sigmf-meta", 2e9)] * 3


@pytest.mark.parametrize("name", [*ARCHIVES, "t.sigmf-meta"])
def test_header_bytes_count_once(name, tmp_path):
    captures = [{"core:sample_start": start, "core:header_bytes": 6} for start in (0, 1000)]
    files = {
        "t.sigmf-meta": meta(captures, dataset="t.bin", trailing_bytes=3),
        "t.bin": b"header" + DATA[:4000] + b"header" + DATA[4000:] + b"end",
    }
    for each, content in files.items():
        (tmp_path / each).write_bytes(content)
    path = write_archive(tmp_path / name, files) if name in ARCHIVES else tmp_path / name
    assert np.array_equal(everything_in(path), RAMP_SAMPLES)


@pytest.mark.parametrize("name", ARCHIVES[:2])
def test_a_truncated_archive_is_read_as_far_as_it_goes(name, tmp_path, caplog):
    path = write_archive(tmp_path / name, {"t.sigmf-meta": meta(), "t.sigmf-data": DATA})
    path.write_bytes(path.read_bytes()[:6000])
    samples = everything_in(path)
    assert np.array_equal(samples, RAMP_SAMPLES[: len(samples)]) and "truncated" in caplog.text


def test_a_compressed_archive_is_not_held_in_memory(tmp_path):
    path = tmp_path / "a.sigmf.gz"
    (tmp_path / "t.sigmf-meta").write_bytes(meta())
    with (tmp_path / "t.sigmf-data").open("wb") as file:
        file.truncate(100 << 20)
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for name in ("t.sigmf-meta", "t.sigmf-data"):
            archive.add(tmp_path / name, name)
    output = run_capped(
        "from gnuradio.naelgr.recordings.opening import open_recording",
        "take = open_recording(sys.argv[1])\n"
        "print(sum(map(len, take.chunks(take.captures[0], 1 << 17))))",
        path,
        megabytes=40,
    )
    assert int(output) == 25 << 20


@pytest.mark.parametrize("entry", [lambda name: {"name": name}, lambda name: [name, "hash"]])
def test_a_collection_stands_for_its_recordings(entry, command, tmp_path):
    for name in ("east", "west", "other"):
        write_sigmf(tmp_path / name, three_pulses())
    path = tmp_path / "array.sigmf-collection"
    streams = [entry(name) for name in ("west", "gone", "east")]
    path.write_text(json.dumps({"collection": {"core:streams": streams}}))
    status, output, errors = command("analyze", "--json", path)
    sources = [record["source"] for record in json_lines(output)]
    assert sources[::3] == ["west.sigmf-meta", "east.sigmf-meta"]
    assert status == 1 and "gone.sigmf-meta: no such file" in errors
    assert "9 bursts" in command("analyze", tmp_path)[2]


def test_numbers_written_as_text(command, tmp_path):
    captures = [{"core:sample_start": "0", "core:frequency": "1e9", "core:header_bytes": None}]
    notes = [{"core:sample_start": "5e4", "core:sample_count": 10.0}]
    files = {
        "t.sigmf-meta": meta(captures, notes, datatype="cf32_le", sample_rate="1000000.0"),
        "t.sigmf-data": three_pulses().tobytes(),
    }
    path, marked = write_archive(tmp_path / "a.sigmf", files), tmp_path / "marked.sigmf-meta"
    status, output, _ = command("analyze", path, "--json", "-o", marked)
    assert status == 0 and are_the_three(json_lines(output))
    written = sigmf.fromfile(marked)
    written.validate()
    assert written.get_annotations()[1] == {"core:sample_start": 50_000, "core:sample_count": 10}


@pytest.mark.parametrize(
    ("field", "value"),
    [("sample_rate", "2,4e6"), ("sample_rate", True), ("num_channels", 1.5), ("offset", -1)],
)
def test_what_is_no_number_is_named(field, value, tmp_path):
    (tmp_path / "t.sigmf-meta").write_bytes(meta(**{field: value}))
    with pytest.raises(naelgr.InputError, match=f"t.sigmf-meta: core:{field}"):
        open_recording(tmp_path / "t.sigmf-meta")


@pytest.mark.parametrize("rate", [1e-320, 1e300, -1])
def test_an_absurd_rate_is_refused(rate, tmp_path):
    with pytest.raises(naelgr.InputError, match="the sample rate"):
        open_recording(write_sigmf(tmp_path / "t", RAMP_SAMPLES, sample_rate=rate))


def test_a_live_log_has_a_capture_for_each_tuning(tmp_path):
    tags = [tag(0, "rx_freq", 1e9), time_tag(0, 1_500_000_000), tag(90_000, "rx_freq", 2e9)]
    three_pulses().tofile(tmp_path / "live.sigmf-data")
    chain = Chain(blocks.vector_source_c(three_pulses(), tags=tags))
    chain.msg_connect(
        chain.classifier, "pdus", naelgr.pulse_logger(tmp_path / "live.sigmf-meta"), "pdus"
    )
    chain.run()
    written = sigmf.fromfile(tmp_path / "live.sigmf-meta")
    written.validate()
    assert [list(capture.values()) for capture in written.get_captures()] == [
        [0, 1e9, "2017-07-14T02:40:00.000000Z"],
        [90_000, 2e9, "2017-07-14T02:40:00.090000Z"],
    ]


def test_a_live_log_is_not_held_in_memory(tmp_path):
    path = tmp_path / "live.sigmf-meta"
    run_capped(
        "from pathlib import Path\n"
        "from gnuradio.naelgr.recordings.annotations import AnnotationLog",
        "log = AnnotationLog(Path(sys.argv[1]), None)\n"
        "fields = dict.fromkeys(('input_rate', 'center_frequency', 'bandwidth', 'snr_db'), 1.0)\n"
        "for start in range(4000, 0, -1):\n"
        "    log.write(fields | {'start_offset': start, 'end_offset': 9999, 'x': 'x' * 10_000})\n"
        "log.close()",
        path,
        megabytes=15,
    )
    written = json.loads(path.read_bytes())
    assert [each["core:sample_start"] for each in written["annotations"]] == [*range(1, 4001)]
    assert written["captures"] == [{"core:sample_start": 0}]
