"""A full disk, and an ASCII locale."""

import io
import os
import subprocess
import sys

import numpy as np
import pytest
from capped import NAELGR, room_for
from flowgraphs import Chain
from gnuradio import blocks, naelgr
from gnuradio.naelgr.files import write_text
from recorders import RAMP, meta, write_archive
from signals import json_lines, three_pulses


@pytest.fixture
def take(tmp_path, command):
    np.save(tmp_path / "take.npy", three_pulses())
    command("analyze", tmp_path / "take.npy", "--rate=1M")  # fills the caches while there is room
    return tmp_path / "take.npy"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("option", ["-or.html", "-or.csv", "-or.jsonl", "--emitters=r.json"])
def test_a_full_disk_leaves_the_old_output(option, take, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = "analyze", take, "--rate=1M", option, "--overwrite"
    assert command(*arguments)[0] == 0
    before = contents(tmp_path)
    with room_for(2):
        status, _, errors = command(*arguments)
    assert status == 1 and f"r{option[option.index('.') :]}: File too large" in errors
    assert contents(tmp_path) == before
    assert command(*arguments)[0] == 0 and contents(tmp_path).keys() == before.keys()


def test_a_full_disk_leaves_no_part_of_a_copy(take, command, tmp_path):
    arguments = "analyze", take, "--rate=1M", "-o", tmp_path / "a.sigmf-meta"
    with room_for(1000):
        assert "a.sigmf-data: File too large" in command(*arguments)[2]
    assert command(*arguments)[0] == 0


def test_no_room_to_unpack_an_archive(command, tmp_path):
    files = {"t.sigmf-meta": meta(), "t.sigmf-data": RAMP.tobytes()}
    path = write_archive(tmp_path / "a.sigmf.gz", files)
    with room_for(1000):
        status, _, errors = command("analyze", path)
    assert status == 1 and "a.sigmf.gz: File too large" in errors and "TMPDIR" in errors


def test_a_replaced_file_keeps_its_link_and_its_permissions(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    write_text(link, "new")
    assert link.is_symlink() and file.read_text() == "new" and file.stat().st_mode & 0o77 == 0


def test_an_ascii_locale(tmp_path):
    three_pulses().tofile(tmp_path / "Küste.cf32")
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    (tmp_path / "names.yml").write_text("- {name: Æ, duration: 200 µs ± 1%}", encoding="utf-8")
    arguments = ["analyze", "Küste.cf32", "--rate=10M", "--min-duration=5µs", "--library=names.yml"]

    def run(*more):
        return subprocess.check_output([*NAELGR, *arguments, *more], cwd=tmp_path, env=environment)

    assert run().count(b" us ") == 3
    run("-or.jsonl", "-or.html")
    assert json_lines((tmp_path / "r.jsonl").read_text())[0]["source"] == "Küste.cf32"


def test_the_logger_prints_in_an_ascii_locale(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    chain = Chain(blocks.vector_source_c(three_pulses()), rate=10e6)
    chain.msg_connect(chain.classifier, "pdus", naelgr.pulse_logger(console=True), "pdus")
    chain.run()
    assert sys.stdout.buffer.getvalue().count(b" us ") == 3
