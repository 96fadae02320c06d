"""Damaged files are read, or refused with an `InputError`. NAELGR_FUZZ sets the trials."""

import io
import json
import os
import random
import re

import numpy as np
import pytest
from flowgraphs import tag, time_tag
from gnuradio import naelgr
from gnuradio.naelgr.networks.model_file import SHIPPED_MODEL, read_card
from gnuradio.naelgr.recordings.annotations import AnnotationLog
from gnuradio.naelgr.recordings.logs import CsvLog
from gnuradio.naelgr.recordings.opening import open_recording
from gnuradio.naelgr.tracking.library import read_library
from gnuradio.naelgr.training.recipe import read_recipe
from programs import RELEASED
from recorders import (
    RAMP,
    RAMP_SAMPLES,
    auxi,
    chunk,
    kiwi_wav,
    meta,
    wav,
    write_archive,
    write_file_meta,
)
from safetensors import safe_open

TRIALS = int(os.environ.get("NAELGR_FUZZ", 200))
DATA = RAMP[:200].tobytes()
WORDS = [b"-1", b"0", b"1e999", b"NaN", b"9" * 400, b"0.5", b"null", b"true", b"[]", b"{}", b'""']
WORDS += [
    b'"x"',
    b"[[1]]",
    b'"\\u0000"',
    b'"\\ud800"',
    b"*a",
    b"&a",
    b"!!bool",
    b"4" * 18,
    b"1e-320",
]
WORD = re.compile(rb'"[^"]*"|[\w.]+|\[[^][]*\]')
META = meta(
    [
        {"core:sample_start": 0, "core:frequency": 1e9, "core:datetime": "2001-09-09T01:46:40Z"},
        {"core:sample_start": 50, "core:global_index": 70, "core:header_bytes": 4},
    ],
    [{"core:sample_start": 5, "core:sample_count": 9, "core:freq_lower_edge": 1, "a:b": 1}],
    offset=0,
    num_channels=1,
    dataset="t.sigmf-data",
    extensions=[{"name": "a"}],
)


def damaged(content, rng, is_text):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, how = rng.randrange(min(len(content), 2000) + 1), rng.randrange(12 if is_text else 5)
        if how >= 5 and (words := list(WORD.finditer(bytes(content)))):
            content[slice(*rng.choice(words).span())] = rng.choice(WORDS)
        elif how == 0:
            del content[at : at + rng.choice([1, 8, len(content)])]
        else:
            new = rng.choice([bytes(4), b"\xff" * 4, rng.randbytes(1), bytes([rng.randrange(16)])])
            content[at : at + len(new)] = new
    return bytes(content)


def fuzz(path, content, read, is_text=False):
    path.write_bytes(content)
    read(path)
    rng = random.Random(path.name)
    for trial in range(TRIALS):
        path.write_bytes(damaged(content, rng, is_text))
        os.utime(path, (trial, trial))  # or a cache may take it for the last
        try:
            read(path)
        except naelgr.InputError as error:
            assert str(error)


def read_all(path):
    recording = open_recording(path, sample_rate=1e6 if path.suffix == ".npy" else None)
    for capture in recording.captures:
        assert sum(map(len, recording.chunks(capture, 1 << 17))) == capture.end - capture.start
    recording.annotations()
    for old in path.parent.glob("marked.*"):
        old.unlink()
    AnnotationLog(path.with_name("marked.sigmf-meta"), recording)


def npy():
    file = io.BytesIO()
    np.save(file, RAMP[:40].reshape(-1, 2))
    return file.getvalue()


RECORDINGS = {
    "auxi.wav": wav(auxi(1000), chunk(b"data", DATA[:40]), chunk(b"LIST", b"INFO")),
    "short.wav": wav(chunk(b"data", DATA[:16])),
    "kiwi.wav": kiwi_wav(RAMP.tobytes(), lost_before=4),
    "a.npy": npy(),
    "t.sigmf-meta": META,
    "c.sigmf-collection": b'{"collection": {"core:streams": [{"name": "t", "hash": "0"}]}}',
}


@pytest.mark.parametrize("name", RECORDINGS)
def test_recordings(name, tmp_path):
    (tmp_path / "t.sigmf-data").write_bytes(DATA)
    (tmp_path / "t.sigmf-meta").write_bytes(META)
    fuzz(tmp_path / name, RECORDINGS[name], read_all, is_text="sigmf" in name)


@pytest.mark.parametrize("name", ["a.sigmf", "a.sigmf.gz", "a.sigmf.xz", "a.sigmf.zip"])
def test_archives(name, tmp_path):
    path = write_archive(tmp_path / name, {"t.sigmf-meta": META, "t.sigmf-data": DATA})
    fuzz(path, path.read_bytes(), read_all)


@pytest.mark.parametrize("name", ["take.dat", "take.dat.hdr"])
def test_file_meta_sink_files(name, tmp_path):
    tags = [time_tag(0, 50), tag(0, "rx_freq", 1e9), tag(9, "burst", True)]
    write_file_meta(tmp_path / "take.dat", RAMP_SAMPLES[:30], tags, 12, name.endswith("hdr"))
    fuzz(tmp_path / name, (tmp_path / name).read_bytes(), read_all)


@pytest.mark.parametrize(
    ("file", "read"),
    [
        (RELEASED / "stored" / "every-condition.yml", read_library),
        (RELEASED / "recipes" / "narrow.yml", read_recipe),
        (RELEASED / "stored" / "live.csv", lambda path: CsvLog(path).close()),
    ],
    ids=["library", "recipe", "log"],
)
def test_text_files(file, read, tmp_path):
    fuzz(tmp_path / file.name, file.read_bytes(), read, is_text=True)


def test_model_cards(tmp_path):
    def read(card):
        text = card.read_text("latin-1")
        header = json.dumps({"__metadata__": {"naelgr": text}}).encode()
        card.write_bytes(len(header).to_bytes(8, "little") + header)
        read_card(card)

    with safe_open(SHIPPED_MODEL, "numpy") as shipped:
        fuzz(tmp_path / "card", shipped.metadata()["naelgr"].encode(), read, is_text=True)
