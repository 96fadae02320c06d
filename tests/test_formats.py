import numpy as np
import pytest
import scipy.io
from flowgraphs import tag, time_tag
from gnuradio import naelgr
from gnuradio.naelgr.recordings.opening import open_recording
from recorders import RAMP, RAMP_SAMPLES, everything_in, write_file_meta
from signals import are_the_three, json_lines, three_pulses

PAIRS = RAMP.reshape(-1, 2)


@pytest.mark.parametrize(
    ("name", "values", "step"),
    [
        ("a.C16", RAMP, 0),
        ("a.c8", (RAMP >> 8).astype("i1"), 1 / 128),
        ("a.cs32", RAMP.astype("<i4") << 16, 0),
        ("a.sc16q11", RAMP >> 4, 1 / 2048),
    ],
)
def test_more_extensions(name, values, step, tmp_path):
    values.tofile(tmp_path / name)
    assert abs(everything_in(tmp_path / name, sample_rate=1) - RAMP_SAMPLES).max() <= 1.5 * step


def test_rate_and_tuning_from_rtl_433_and_a_portapack(tmp_path):
    (tmp_path / "BBD_1.TXT").write_text("sample_rate=250000\r\ncenter_frequency=433920000\r\n")
    for name in ("g001_433.92M_250k.cu8", "BBD_1.C16"):
        RAMP.tofile(tmp_path / name)
        (capture,) = open_recording(tmp_path / name).captures
        assert (capture.sample_rate, capture.frequency) == (250e3, 433.92e6)
    RAMP.tofile(tmp_path / "first_250k.cu8")
    with pytest.raises(naelgr.InputError, match="give --rate"):
        open_recording(tmp_path / "first_250k.cu8")


@pytest.mark.parametrize("detached", [False, True])
def test_file_meta_sink_repeats_its_time_after_other_tags(detached, tmp_path):
    tags = [time_tag(0, 50), tag(0, "rx_freq", 10**9), tag(300, "burst", True)]
    tags += [tag(500, "burst", False), tag(2000, "rx_freq", 2e9), time_tag(2500, 60)]
    path = write_file_meta(tmp_path / "take.dat", RAMP_SAMPLES, tags, 700, detached)
    found = [(c.start, sum(c.time), c.frequency) for c in open_recording(path).captures]
    assert found == [(0, 50, 1e9), (2000, pytest.approx(50.002, abs=1e-9), 2e9), (2500, 60, 2e9)]
    assert np.array_equal(everything_in(path), RAMP_SAMPLES)


def test_a_tagged_stream_keeps_its_times_in_a_file_meta_sink(command, tmp_path):
    tags = [tag(at, "burst", {"rx_freq": 5.0, "id": at}) for at in (29_000, 69_000, 111_000)]
    path = write_file_meta(tmp_path / "take.dat", three_pulses(), tags, 1_000_000)
    records = json_lines(command("analyze", "--json", path)[1])
    assert [r["start_time"] for r in records] == pytest.approx([0.03, 0.07, 0.11], abs=1e-4)


@pytest.mark.parametrize(
    "array",
    [
        RAMP_SAMPLES,
        RAMP_SAMPLES.astype(">c16")[None],
        RAMP_SAMPLES[:, None],
        PAIRS,
        np.asfortranarray(PAIRS / 32768),
        (PAIRS / 32768).T.copy(),
    ],
    ids=["plain", "row", "column", "integers", "fortran", "two rows"],
)
def test_arrays(array, tmp_path):
    np.save(tmp_path / "a.npy", array)
    scipy.io.savemat(
        tmp_path / "a.mat", {"x": array, "Fs": 5e6, "note": "text"}, do_compression=True
    )
    for settings in ({}, {"format": "cf32"}):
        for name in ("a.npy", "a.mat"):
            samples = everything_in(tmp_path / name, sample_rate=1, **settings)
            assert np.array_equal(samples, RAMP_SAMPLES)
    assert open_recording(tmp_path / "a.mat").captures[0].sample_rate == 5e6


@pytest.mark.parametrize(
    "variables",
    [{"t": np.arange(3000.0), "x": RAMP_SAMPLES}, {"I": RAMP[::2], "Q": RAMP[1::2]}],
)
def test_the_samples_are_found_among_matlab_variables(variables, tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", variables, do_compression=True)
    assert np.array_equal(everything_in(tmp_path / "a.mat", sample_rate=1), RAMP_SAMPLES)


def test_a_damaged_matlab_file_does_not_crash(tmp_path):
    path = tmp_path / "a.mat"
    scipy.io.savemat(path, {"x": RAMP_SAMPLES})
    assert np.array_equal(everything_in(path, sample_rate=1), RAMP_SAMPLES)
    content = bytearray(path.read_bytes())
    content[176] = 0  # the type of the real parts
    (tmp_path / "b.mat").write_bytes(content)
    with pytest.raises(naelgr.InputError, match="not a readable MATLAB"):
        open_recording(tmp_path / "b.mat")


def test_real_arrays_and_channels(command, tmp_path):
    np.save(tmp_path / "real.npy", three_pulses().real)
    np.save(tmp_path / "two.npy", np.stack([0 * three_pulses(), three_pulses()]))
    for arguments in ([tmp_path / "real.npy"], [tmp_path / "two.npy", "--channel=1"]):
        assert are_the_three(json_lines(command("analyze", "--json", "--rate=1M", *arguments)[1]))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"i,q\n1,2\n", "is text"),
        ("a.txt", b"I Q\n" + b"0.1 -0.2\n" * 900, "is text"),
        ("a.h5", bytes(80), "HDF5"),
        ("a.dat", b"\x89HDF\r\n\x1a\n" + bytes(80), "HDF5"),
        ("a.cu8.gz", bytes(80), "unpack it"),
        ("a.mat", b"MATLAB 7.3".ljust(124) + b"\0\2IM" + bytes(400), "-v7"),
        ("a.mat", {"a": RAMP_SAMPLES, "b": RAMP_SAMPLES}, "the arrays a, b"),
        ("a.mat", {"a": {"b": RAMP_SAMPLES}}, "structs"),
        ("a.npy", np.zeros((100, 128), "c8"), "one signal"),
        ("a.npy", np.zeros((4, 2, 128)), "one signal"),
        ("a.npy", np.zeros((3, 128), "c8"), "--channel"),
        ("a.npy", np.array(["a"]), "not samples"),
        ("a.npy", np.array([{}]), "array of numbers"),
        ("a.npy", np.zeros(0), "holds no samples"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("format", [None, "cf32"])
def test_what_would_be_misread_is_refused(name, content, cause, format, tmp_path):
    path = tmp_path / name
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        (scipy.io.savemat if name == "a.mat" else np.save)(path, content)
    with pytest.raises(naelgr.InputError, match=cause) as refusal:
        open_recording(path, sample_rate=1, format=format)
    assert "--format" not in str(refusal.value)


def test_a_folders_skipped_files_are_mentioned(command, tmp_path, caplog):
    np.save(tmp_path / "a.npy", three_pulses())
    for name in ("b.csv", "c.h5", ".hidden"):
        (tmp_path / name).touch()
    status, _, errors = command("analyze", tmp_path, "--rate=1M")
    assert status == 0 and "3 bursts" in errors and "skipped b.csv, c.h5," in caplog.text
