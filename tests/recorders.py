"""Files as other programs write them."""

import io
import json
import struct
import tarfile
import zipfile

import numpy as np
from gnuradio import blocks, gr
from gnuradio.naelgr.recordings.opening import open_recording
from signals import RATE

RAMP = (np.arange(6000) - 3000).astype("<i2") * 10  # I and Q in turn, each value its own
RAMP_SAMPLES = (RAMP / 32768).astype("f4").view("c8")


def everything_in(path, **settings):
    recording = open_recording(path, **settings)
    return np.concatenate(
        [chunk for capture in recording.captures for chunk in recording.chunks(capture, 1001)]
    )


def chunk(name, body, size=None):
    return struct.pack("<4sI", name, len(body) if size is None else size) + body


def wav(*chunks, rate=48_000, channels=2):
    description = struct.pack("<HHIIHH", 1, channels, rate, rate * 2 * channels, 2 * channels, 16)
    return chunk(b"RIFF", b"WAVE" + chunk(b"fmt ", description) + b"".join(chunks))


def auxi(tuning, start=(2001, 9, 0, 9, 1, 46, 40, 250)):
    return chunk(b"auxi", struct.pack("<8H16xI128x", *start, tuning))


def kiwi_wav(data, lost_before=None):
    """Blocks of 512 samples at 12 kS/s. The first has no time, and three may be lost."""
    parts = []
    for number, first in enumerate(range(0, len(data), 2048)):
        lost = 3 * (lost_before is not None and number >= lost_before)
        time = (5000 + (number + lost) * 512 / 12_000) * bool(number)
        parts.append(chunk(b"kiwi", struct.pack("<2xII", int(time), round(time % 1 * 1e9))))
        parts.append(chunk(b"data", data[first : first + 2048]))
    return wav(*parts, rate=12_000)


def meta(captures=({"core:sample_start": 0},), annotations=(), **header):
    header = {"datatype": "ci16_le", "version": "1.2.0", "sample_rate": RATE} | header
    described = {f"core:{name}": value for name, value in header.items()}
    document = {"global": described, "captures": captures, "annotations": annotations}
    return json.dumps(document).encode()


def write_archive(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        return path
    with tarfile.open(path, f"w:{path.suffix[1:].replace('sigmf', '')}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def write_file_meta(path, samples, tags, segment, detached=False):
    flowgraph = gr.top_block()
    sink = blocks.file_meta_sink(
        8, str(path), RATE, 1, blocks.GR_FILE_FLOAT, True, segment, detached_header=detached
    )
    flowgraph.connect(blocks.vector_source_c(samples, tags=tags), sink)
    flowgraph.run()
    sink.close()
    return path
