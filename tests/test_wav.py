import struct
import time

import numpy as np
import pytest
import soundfile
from gnuradio.naelgr.recordings.opening import open_recording
from recorders import RAMP, RAMP_SAMPLES, auxi, chunk, everything_in, kiwi_wav, wav

DATA = RAMP.tobytes()
NOTE = chunk(b"LIST", b"INFOsome notes")


@pytest.fixture
def write(tmp_path):
    def written(content, name="take.wav"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return written


@pytest.fixture
def in_berlin(monkeypatch):
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (wav(chunk(b"data", DATA, 0)), "reading all"),
        (wav(chunk(b"data", DATA, 4000)), "reading all"),
        (wav(chunk(b"data", DATA, 0xFFFFFFFF)), ""),
        (wav(chunk(b"data", DATA, 0x7FFFFFFF)), "truncated"),
        (wav(chunk(b"data", DATA), NOTE), ""),
        (wav(chunk(b"odd ", b"abc") + b"\0", chunk(b"data", DATA)) + b"TAG" + bytes(125), ""),
        (kiwi_wav(DATA), ""),
        (kiwi_wav(DATA) + b"kiw", ""),
    ],
    ids=["0", "stale", "unstated", "too large", "note", "tag", "kiwi", "kiwi cut"],
)
def test_every_sample_is_read_whatever_the_sizes_say(content, warning, write, caplog):
    assert np.array_equal(everything_in(write(content)), RAMP_SAMPLES)
    assert warning in caplog.text and bool(warning) == bool(caplog.text)


def test_samples_that_look_like_a_chunk_do_not_end_the_file(write):
    data = DATA[:400] + chunk(b"abcd", b"1234") + DATA[412:]
    assert open_recording(write(wav(chunk(b"data", data, 400)))).length == len(RAMP_SAMPLES)


@pytest.mark.parametrize("trailer", [b"", NOTE])
def test_a_size_that_wrapped_at_4_gib(trailer, write):
    path = write(wav(chunk(b"data", b"", len(DATA))))
    with path.open("r+b") as file:
        file.seek(1 << 32, 2)  # a hole, which takes no room
        file.write(DATA + trailer)
    recording = open_recording(path)
    assert np.array_equal(recording.read(1 << 30, recording.length), RAMP_SAMPLES)


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64", "W64"])
@pytest.mark.parametrize("coding", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "DOUBLE", "ULAW"])
def test_each_coding_is_read_as_libsndfile_reads_it(container, coding, tmp_path):
    path = tmp_path / "take.wav"
    soundfile.write(path, RAMP.reshape(-1, 2), 48_000, coding, format=container)
    expected = soundfile.read(path, dtype="float32")[0]
    assert np.array_equal(everything_in(path), expected.view("c8")[:, 0])
    assert np.array_equal(open_recording(path, channel=1).captures[0].load(7, 9), expected[7:16, 1])


def test_an_rf64_whose_recorder_was_killed(write):
    content = wav(chunk(b"ds64", bytes(28)), chunk(b"data", DATA, 0xFFFFFFFF))
    assert np.array_equal(everything_in(write(b"RF64" + content[4:])), RAMP_SAMPLES)


def test_blocks_that_a_kiwisdr_lost_count_into_later_times(write):
    path = write(kiwi_wav(DATA, lost_before=4), "20010909T014640Z_100000_somewhere_iq.wav")
    first, second = open_recording(path).captures
    assert (first.frequency, first.time, second.start) == (100e3, (10**9, 0), 2048)
    assert second.time == (10**9, pytest.approx(7 * 512 / 12_000))
    assert np.array_equal(everything_in(path), RAMP_SAMPLES)


CONSOLE = '<?xml version="1.0"?><Definition RadioCenterFreq="7100000" UTCSeconds="1000000000"/>'


@pytest.mark.parametrize(
    ("name", "extra", "tuning", "time"),
    [
        ("take.wav", auxi(433_920_000), 433.92e6, 1e9 + 0.25),
        ("take.wav", auxi(433_920_000, [0] * 8), 433.92e6, 0),
        ("take.wav", chunk(b"auxi", CONSOLE.encode("utf-16-le")), 7.1e6, 1e9),
        ("SDRSharp_20010909_014640Z_433920000Hz_IQ.wav", b"", 433.92e6, 1e9),
        ("HDSDR_20010909_014640Z_7100kHz_RF.wav", auxi(7_100_400), 7_100_400, 1e9 + 0.25),
        ("HDSDR_20010909_014640Z_5800000kHz_RF.wav", auxi(1_505_032_704), 5.8e9, 1e9 + 0.25),
        ("HDSDR_20010909_014640Z_7100kHz_AF.wav", auxi(7_100_000), 0, 1e9 + 0.25),
        ("baseband_137100000Hz_03-46-40_09-09-2001.wav", b"", 137.1e6, 1e9),
        ("audio_137100000Hz_03-46-40_09-09-2001.wav", b"", 0, 1e9),
        ("SDRSharp_20019999_014640Z_433920000Hz_IQ.wav", b"", 433.92e6, 0),
        ("sweep_20kHz.wav", b"", 0, 0),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_tuning_and_time(name, extra, tuning, time, write, in_berlin, caplog):
    path = write(wav(extra, chunk(b"data", DATA)), name)
    (capture,) = open_recording(path).captures
    assert (capture.frequency, sum(capture.time), capture.sample_rate) == (tuning, time, 48_000)
    assert ("taken as CEST" in caplog.text) == ("03-46" in name)
    assert open_recording(path, center_frequency=0).captures[0].frequency == 0


def test_a_wav_is_known_under_any_name(write):
    content = wav(chunk(b"data", DATA), chunk(b"auxi", struct.pack("<32xI", 5000)))
    assert open_recording(write(content, "take.iq")).captures[0].frequency == 5000


def test_a_real_kiwisdr_recording(recordings, caplog):
    (capture,) = open_recording(recordings / "loran_kiwi.wav").captures
    assert (capture.end, capture.sample_rate, caplog.text) == (238 * 512, 11_999, "")
