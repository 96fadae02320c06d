import json
import os
import signal
import subprocess
import threading

import numpy as np
import pytest
from capped import NAELGR
from gnuradio import naelgr
from gnuradio.naelgr.recordings import pipes
from gnuradio.naelgr.recordings.opening import open_recording
from signals import are_the_three, chirp, json_lines, stream, three_pulses


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    return tmp_path / "fifo"


def pour(fifo, data, piece=10_001):
    def write():
        with fifo.open("wb", buffering=0) as file:
            for first in range(0, len(data), piece):
                file.write(data[first : first + piece])

    threading.Thread(target=write, daemon=True).start()


@pytest.mark.parametrize(
    ("samples", "format"),
    [
        (three_pulses(), "cf32"),
        (three_pulses().real, "rf32"),
        (stream(60_000, (0, np.tile(chirp(100, 0.3), 600), 0, 0)), "cf32"),
    ],
    ids=["complex", "real", "one signal"],
)
def test_a_fifo_gives_the_records_of_a_file(samples, format, fifo, command, tmp_path):
    samples.tofile(tmp_path / "file")
    pour(fifo, samples.tobytes())
    options = "--json", "--rate=1M", f"--format={format}"
    piped, filed = (
        [
            (r["modulation"], r["start_offset"])
            for r in json_lines(command("analyze", p, *options)[1])
        ]
        for p in (fifo, tmp_path / "file")
    )
    assert piped == filed != []


def test_records_come_while_standard_input_is_open_and_ctrl_c_ends_it(tmp_path):
    samples = np.concatenate([three_pulses(), stream(400_000, seed=2)])
    data = np.clip(samples.view("f4") * 20 + 128, 0, 255).astype("u1").tobytes()
    options = ["--rate=100k", "--format=cu8", "--json", "--emitters", tmp_path / "e.json"]
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*NAELGR, "analyze", "-", *options], **ends) as process:
        process.stdin.write(data)
        process.stdin.flush()
        records = [json.loads(process.stdout.readline()) for _ in range(3)]
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0 and b"3 bursts" in process.stderr.read()
    assert are_the_three(records) and records[0]["source"] == "stdin"
    assert (tmp_path / "e.json").exists()


def test_a_long_pipe_is_not_kept(fifo, monkeypatch):
    monkeypatch.setattr(pipes, "LONGEST_BURST", 1000)
    monkeypatch.setattr(pipes, "_BACKLOG_BYTES", 50_000)
    pour(fifo, three_pulses().tobytes())
    pipe = open_recording(fifo, sample_rate=1, format="cf32", may_be_pipe=True)
    assert np.array_equal(np.concatenate([*pipe.chunks(pipe.captures[0], 999)]), three_pulses())
    with pytest.raises(naelgr.InputError, match="read again"):
        pipe.read(50_000, 50_001)


def test_an_empty_pipe_is_an_error(fifo, command):
    pour(fifo, b"")
    status, _, errors = command("analyze", fifo, "--rate=1M", "--format=cu8")
    assert status == 1 and "holds no samples" in errors


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("analyze fifo --rate=1M", "give --format"),
        ("analyze fifo --format=cu8", "give --rate"),
        ("analyze fifo --format=wav", "bare samples"),
        ("analyze fifo --rate=1M --format=cu8 -o a.sigmf-meta", "not kept"),
        ("analyze fifo --rate=1M --format=cu8 -o a.csv --resume", "--resume needs files"),
        ("analyze fifo - --rate=1M --format=cu8", "its one input"),
        ("classify fifo --rate=1M --format=cu8", "is a pipe"),
    ],
)
def test_what_a_pipe_cannot_do_is_said_without_waiting(
    arguments, cause, fifo, command, monkeypatch
):
    monkeypatch.chdir(fifo.parent)
    status, _, errors = command(*arguments.split())
    assert status == 1 and cause in errors
