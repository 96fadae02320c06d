import json
import tarfile

import numpy as np
import pytest
import soundfile
from flowgraphs import Chain, tag, time_tag
from gnuradio import blocks, gr, naelgr
from gnuradio.naelgr import units
from signals import RATE, are_the_three, chirp, stream, three_pulses, tone, write_sigmf

SAMPLES = three_pulses() / np.float32(10)


def encoded(datatype, samples=SAMPLES):
    values = samples.view("f4") if datatype[0] == "c" else samples.real
    kind, bits = datatype[1], int(datatype[2:].partition("_")[0])
    if kind != "f":
        values = np.floor(
            (values.astype(float) + (kind == "u")) * 2 ** (bits - 1) + 0.5 * (kind == "i")
        )
    return values.astype(f"{'>' if datatype.endswith('be') else '<'}{kind}{bits // 8}")


WIDE_TYPES = [
    f"{kind}_{order}"
    for kind in ("f32", "f64", "i32", "i16", "u32", "u16")
    for order in ("le", "be")
]


@pytest.mark.parametrize(
    "datatype", [domain + kind for domain in "cr" for kind in (*WIDE_TYPES, "i8", "u8")]
)
def test_every_sigmf_datatype(datatype, analyze, tmp_path):
    records = analyze(write_sigmf(tmp_path / "take", encoded(datatype), datatype))
    assert are_the_three(records)
    assert records[0]["center_frequency"] == pytest.approx(100.1e6, abs=1e3)
    assert records[0]["pwr_db"] == pytest.approx(-15, abs=0.7)


def test_sigmf_by_any_name_and_as_an_archive(analyze, tmp_path):
    meta = write_sigmf(tmp_path / "take", SAMPLES)
    data = meta.with_suffix(".sigmf-data")
    for name, mode in (("a.sigmf", "w"), ("b.sigmf.gz", "w:gz")):
        with tarfile.open(tmp_path / name, mode) as archive:
            for file in (meta, data):
                archive.add(file, f"take/{file.name}")
        assert are_the_three(analyze(tmp_path / name))
    meta.write_text(meta.read_text(), encoding="utf-8-sig")
    assert all(
        are_the_three(analyze(*names)) for names in ([data], [tmp_path / "take"], [meta, data])
    )


def test_captures_have_their_own_tuning_and_time(analyze, tmp_path):
    captures = [
        {"core:sample_start": 0, "core:frequency": 1e9, "core:datetime": "2001-09-09T01:46:40.5Z"},
        {"core:sample_start": 50_000, "core:global_index": 150_000},
        {
            "core:sample_start": 90_000,
            "core:frequency": 2e9,
            "core:datetime": "2001-09-09T03:46:50+02:00",
        },
    ]
    captures[0]["core:global_index"] = 0
    meta = write_sigmf(tmp_path / "take", SAMPLES, captures=captures)
    chain = Chain(naelgr.recording_source(meta), rate=5)
    chain.run()
    for records in (analyze(meta), chain.records()):
        assert [r["start_time"] - 1e9 for r in records] == pytest.approx(
            [0.53, 0.67, 10.02], abs=1e-4
        )
        assert [r["center_frequency"] for r in records] == pytest.approx(
            [1.0001e9, 1.00025e9, 2.00035e9], abs=1e3
        )
        assert records[0]["source"] == "take.sigmf-meta"


def test_channels(analyze, command, tmp_path):
    meta = write_sigmf(
        tmp_path / "take", np.stack([stream(140_000), SAMPLES], axis=1), num_channels=2
    )
    assert not analyze(meta) and are_the_three(analyze(meta, "--channel", 1))
    assert "no channel 2" in command("analyze", meta, "--channel", 2)[2]


def test_sigmf_as_sdrangel_writes_it(analyze, tmp_path):
    captures = [
        {"core:length": 90_000, "sdrangel:sample_rate": 1e6},
        {"core:length": 50_000, "sdrangel:sample_rate": 2e6},
    ]
    meta = write_sigmf(
        tmp_path / "take", encoded("ci32_le") >> 8, "ci32_le", captures, version="0.0.2"
    )
    metadata = json.loads(meta.read_text())
    metadata["global"]["sdrangel:rx_bits"] = 24
    meta.write_text(json.dumps(metadata))
    records = analyze(meta)
    assert are_the_three(records) and round(records[0]["pwr_db"]) == -15
    assert [record["input_rate"] for record in records] == [1e6, 1e6, 2e6]


@pytest.mark.parametrize(
    ("name", "datatype"),
    [
        ("a.cf32", "cf32"),
        ("a.CFILE", "cf32"),
        ("a.Ci16", "ci16"),
        ("a.sc16", "ci16"),
        ("a.cs8", "ci8"),
        ("a.CU8", "cu8"),
    ],
)
def test_raw_files(name, datatype, analyze, tmp_path):
    encoded(datatype).tofile(tmp_path / name)
    assert are_the_three(analyze(tmp_path / name, "--rate", "1M"))


def test_gqrx_names_and_overrides(analyze, tmp_path):
    path = tmp_path / "gqrx_20010909_014640_433920000_1000000_fc.raw"
    SAMPLES.tofile(path)
    first = analyze(path)[0]
    assert (first["center_frequency"], first["start_time"]) == pytest.approx(
        (434.02e6, 1e9 + 0.03), rel=1e-6
    )
    first = analyze(path, "--rate", "2 MS/s", "--center-frequency", "-1.5M", "--invert-spectrum")[0]
    assert first["center_frequency"] == pytest.approx(-1.7e6, abs=1e3)


@pytest.mark.parametrize("detached", [False, True])
def test_file_meta_sink_files(detached, analyze, tmp_path):
    path, flowgraph = tmp_path / "take.dat", gr.top_block()
    tags = [
        time_tag(0, 50),
        tag(0, "rx_freq", 1e9),
        time_tag(90_000, 60),
        tag(90_000, "rx_freq", 2e9),
    ]
    sink = blocks.file_meta_sink(
        8, str(path), RATE, 1, blocks.GR_FILE_FLOAT, True, 31_000, detached_header=detached
    )
    flowgraph.connect(blocks.vector_source_c(SAMPLES, tags=tags), sink)
    flowgraph.run()
    sink.close()
    records = analyze(path)
    assert are_the_three(records)
    assert [r["start_time"] for r in records] == pytest.approx([50.03, 50.07, 60.02], abs=1e-4)
    assert records[2]["center_frequency"] == pytest.approx(2.00035e9, abs=1e3)


@pytest.mark.parametrize(
    "frames", [SAMPLES.real, SAMPLES.view("f4").reshape(-1, 2)], ids=["real", "iq"]
)
def test_wav_files(frames, analyze, tmp_path):
    soundfile.write(tmp_path / "take.WAV", frames, 48_000, "PCM_16")
    records = analyze(tmp_path / "take.WAV")
    assert are_the_three(records) and records[0]["input_rate"] == 48_000


@pytest.mark.parametrize("name", ["take.cf32", "take.sigmf-data", "take.wav"])
def test_a_truncated_file_is_read_as_far_as_it_goes(name, analyze, tmp_path, caplog):
    write_sigmf(tmp_path / "take", SAMPLES)
    SAMPLES.tofile(tmp_path / "take.cf32")
    soundfile.write(tmp_path / "take.wav", SAMPLES.view("f4").reshape(-1, 2), 48_000, "FLOAT")
    path = tmp_path / name
    path.write_bytes(path.read_bytes()[:800_003])
    assert len(analyze(path, "--rate", "1e6")) == 2 and "truncated" in caplog.text


def test_a_file_with_no_bursts_is_tried_as_one_signal(analyze, tmp_path):
    endless = stream(60_000, (0, np.tile(chirp(100, 0.3), 600), 0, 0))
    (record,) = analyze(write_sigmf(tmp_path / "fmcw", endless))
    assert (record["modulation"], record["parameters"]["period"]) == (
        "LFM",
        pytest.approx(1e-4, rel=0.01),
    )
    assert not analyze(write_sigmf(tmp_path / "spur", stream(60_000) + tone(60_000, 0.1, 20)))


def test_annotations_from_another_tool(analyze, tmp_path):
    both = SAMPLES + stream(140_000, (30_000, chirp(), -0.3, 5)) / np.float32(10)
    box = {"core:sample_start": 29_900, "core:sample_count": 2300}
    boxes = [
        box | {"core:freq_lower_edge": 100.04e6, "core:freq_upper_edge": 100.16e6},
        box | {"core:freq_lower_edge": 99.64e6, "core:freq_upper_edge": 99.76e6},
        {"core:sample_start": 69_900, "core:sample_count": 2200},
    ]
    records = analyze(write_sigmf(tmp_path / "take", both, annotations=boxes), "--use-annotations")
    found = [(r["burst_id"], r["modulation"], round(r["center_frequency"], -4)) for r in records]
    assert found == [(0, "LFM", 100.1e6), (1, "LFM", 99.7e6), (2, "P4", 100.25e6)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.cf32", None, "no such file"),
        ("a.cf32", b"", "holds no samples"),
        ("a.cf32", bytes(80), "give --rate"),
        ("a.bin", bytes(80), "give --format"),
        ("a.wav", bytes(80), "not a readable WAV"),
        ("a.sigmf", bytes(80), "not valid SigMF"),
        ("a.sigmf-data", bytes(80), "a.sigmf-meta is missing"),
        ("a.sigmf-meta", b"{", "not valid SigMF"),
        ("a.sigmf-meta", b"[]", "not valid SigMF"),
        ("a.sigmf-meta", b'{"global": {}}', "a.sigmf-data is missing"),
    ],
)
@pytest.mark.parametrize("verb", ["analyze", "classify"])
def test_a_bad_file_gets_one_clear_line(verb, name, content, cause, command, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    status, _, errors = command(verb, tmp_path / name)
    assert status == 1 and cause in errors and name in errors and errors.count("\n") == 1


@pytest.mark.parametrize(
    "text",
    ["10e6", "10M", "10m", "10 MHz", "10MS/s", "10Msps", "10_000_000", "10,000,000", "0.01G"],
)
def test_rates_as_people_type_them(text):
    assert units.hertz(text) == 10e6


@pytest.mark.parametrize("text", ["", "fast", "2,4M", "nan", "10 MB"])
def test_what_is_no_rate_is_refused(text):
    with pytest.raises(naelgr.InputError):
        units.hertz(text)
