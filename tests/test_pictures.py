"""The picture of a pulse, from Python and from `naelgr inspect`."""

import dataclasses
import json
import subprocess
import sys

import numpy as np
import pytest
from gnuradio import naelgr
from gnuradio.naelgr.families.linear import random_symbols
from gnuradio.naelgr.families.registry import registry
from gnuradio.naelgr.pictures.colours import LabelColours
from gnuradio.naelgr.simulation import channel
from gnuradio.naelgr.symbols.shaping import modulated
from matplotlib import pyplot
from matplotlib.image import imread
from signals import RATE, THREE, chirp, code, stream, three_pulses, tone, write_sigmf


def plot_of(figure, title):
    return next(axes for axes in figure.axes if axes.get_title().startswith(title))


def curves(figure, title):
    """Where each has values."""
    points = (line.get_xydata() for line in plot_of(figure, title).lines)
    return [each[np.isfinite(each[:, 1])].T for each in points]


def words(figure):
    return "\n".join(text.get_text() for text in figure.texts)


def sidelobe(figure):
    return float(plot_of(figure, "Compressed").get_title().split()[-2])


def test_a_sweeps_plots_are_true(recognizer):
    samples = stream(3000, (500, chirp(2000, 0.1), 0.2, 30)) * np.float32(0.01)
    figure = recognizer.recognize(samples, RATE).plot()
    assert plot_of(figure, "Instantaneous").get_xlabel() == "Time (ms)"
    assert plot_of(figure, "Instantaneous").get_ylabel() == "Offset (kHz)"
    for time, amplitude in curves(figure, "Amplitude"):
        assert time[amplitude > 0.158][[0, -1]] == pytest.approx((0, 2), abs=0.01)
        assert np.median(amplitude) == pytest.approx(0.316, rel=0.02)
    for time, frequency in curves(figure, "Instantaneous"):
        assert np.polyfit(time, frequency, 1) == pytest.approx((50, -50), rel=0.02)
    for time, turns in curves(figure, "Phase"):
        assert np.polyfit(time, turns, 2)[0] == pytest.approx(25, rel=0.01)

    image = plot_of(figure, "Choi-Williams").images[0]
    (left, right, low, high), pixels = image.get_extent(), np.asarray(image.get_array())
    ridge = np.arange(128) @ (pixels > 128)[:, 30:98] / (pixels > 128)[:, 30:98].sum(axis=0)
    line = np.polyfit(np.linspace(left, right, 128)[30:98], low + (high - low) * ridge / 127, 1)
    assert line == pytest.approx((50, -50), rel=0.03)

    (offset, density), _, (_, floor) = curves(figure, "Spectrum")
    assert np.median(density[abs(offset) < 40]) == pytest.approx(-10 - 50, abs=0.5)
    assert floor[0] == pytest.approx(-40 - 60, abs=1.5)
    assert sidelobe(figure) == pytest.approx(-13.3, abs=0.3)


def test_barker_13_compresses_to_its_textbook_sidelobes(recognizer):
    figure = recognizer.recognize(
        stream(1500, (100, code("Barker", 1300, 13), 0.1, 30)), RATE
    ).plot()
    assert sidelobe(figure) == pytest.approx(-22.3, abs=0.6)
    time, degrees = curves(figure, "Phase")[0]
    signs = "".join("+-"[int(v < 0)] for v in np.interp(np.arange(0.05, 1.3, 0.1), time, degrees))
    assert signs in ("+++++--++-+-+", "-----++--+-+-")


def test_a_long_pulse_has_its_fit(recognizer):
    result = recognizer.recognize(stream(60_000, (5000, chirp(50_000, 0.4), 0.1, 20)), RATE)
    assert np.linalg.norm(result.samples - result.fitted) < 0.2 * np.linalg.norm(result.samples)


def test_an_echo_shows_as_a_compressed_peak(recognizer):
    sent = chirp(2000, 0.1)
    figure = recognizer.recognize(
        stream(3000, (400, sent, 0.1, 25), (500, sent, 0.1, 20)), RATE
    ).plot()
    delay, level = curves(figure, "Compressed")[0]
    assert sidelobe(figure) == pytest.approx(-5, abs=1)
    assert delay[delay > 30][level[delay > 30].argmax()] == pytest.approx(100, abs=3)


@pytest.mark.parametrize("label", registry().labels)
def test_every_label_is_drawn_with_its_fit(label, recognizer):
    rng, family = np.random.default_rng(5), registry().family(label)
    waveform = family.draw_usual(label, rng)
    result = recognizer.recognize(channel.in_noise(waveform.samples(), rng, 30, 200, 200), RATE)
    figure = result.plot()
    assert f": {label} " in words(figure) and len(figure.axes) == 6
    if getattr(family, "is_demodulated", True):
        on = result.fitted != 0
        error = np.linalg.norm((result.samples - result.fitted)[on])
        assert error < 0.45 * np.linalg.norm(result.samples[on]) and on.mean() > 0.2
    else:
        assert result.fitted is None and "No fitted waveform" in words(figure)


def test_a_constellation_is_drawn_about_its_points(recognizer, rng):
    sent = modulated(random_symbols("16QAM", rng, 600), 6, 0.35)
    figure = recognizer.recognize(stream(4000, (200, sent, 0.1, 25)), RATE).plot()
    received, ideal = (x + 1j * y for x, y in curves(figure, "Constellation"))
    assert len(ideal) == 16 and len(received) > 500
    assert np.median(abs(received[:, None] - ideal).min(axis=1)) < 0.08


def test_a_signal_that_repeats_shows_its_mean_period(recognizer):
    result = recognizer.recognize(stream(40_000, (0, np.tile(chirp(1000, 0.2), 40), 0.1, 0)), RATE)
    assert len(result.samples) / result.sample_rate == pytest.approx(1e-3, rel=0.01)
    assert np.median(abs(result.fitted)) == pytest.approx(1, rel=0.1)
    figure = result.plot()
    assert "One period" in words(figure)
    assert np.polyfit(*curves(figure, "Instantaneous")[0], 1)[0] > 0
    assert sidelobe(figure) == pytest.approx(-13.3, abs=1)


def test_the_runners_up_share_what_the_label_leaves(recognizer):
    result = recognizer.recognize(
        stream(20_000, (0, np.tile(code("P4", 500, 64), 40), 0.1, 5)), RATE
    )
    rival, probability = next(iter(result.runners_up.items()))
    assert {result.modulation, rival} == {"P3", "P4"}
    assert result.confidence + probability == pytest.approx(1, abs=0.01)
    assert f"Runners-up: {rival} {probability:.1%}" in words(result.plot())


def test_a_result_is_still_plain_values(recognizer):
    result = recognizer.recognize(chirp(), RATE)
    assert result.image.shape == (64, 64) and len(result.fitted) == len(result.samples)
    assert naelgr.Recognition(**json.loads(json.dumps(dataclasses.asdict(result)))) == result
    assert result.plot()._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(500, complex),
        [1j],
        [1, 1j],
        tone(5),
        tone(300) * 1e13,
        tone(300) * 1e-17,
        stream(900),
    ],
    ids=["zeros", "one", "two", "five", "huge", "tiny", "noise"],
)
@pytest.mark.filterwarnings("error")
def test_any_samples_can_be_drawn(samples, recognizer):
    figure = recognizer.recognize(samples, RATE).plot()
    assert all(np.isfinite([*axes.get_xlim(), *axes.get_ylim()]).all() for axes in figure.axes)
    assert (
        abs(np.array(plot_of(figure, "Choi").get_ylim())).max() <= 500
    )  # the sampled band, in kHz


@pytest.mark.filterwarnings("ignore:.*non-interactive")
def test_a_script_can_show_a_figure(recognizer):
    pyplot.switch_backend("agg")
    figure = recognizer.recognize(chirp(), RATE).plot()
    assert not pyplot.get_fignums()
    figure.show()
    assert pyplot.gcf() is figure
    pyplot.close(figure)


def test_colours_tell_twenty_labels_apart():
    colours = LabelColours()
    assert len({colours[label] for label in ("unknown", *registry().labels[:20])}) == 21


def test_analyze_gives_the_commands_records_and_emitters(tmp_path, analyze):
    meta = write_sigmf(tmp_path / "take", np.tile(three_pulses(), 4))
    records = analyze(meta, "--emitters", tmp_path / "list.json")
    result = naelgr.analyze(meta)
    for row, record in zip(result.bursts.to_dict("records"), records, strict=True):
        assert {name: row[name] for name in record} == record
    assert result.emitters.to_dict("records") == json.loads((tmp_path / "list.json").read_text())


def test_analyze_takes_arrays_and_shows_progress(capsys):
    samples = three_pulses()
    result = naelgr.analyze(samples, sample_rate=RATE, center_frequency=1e9, min_duration=1e-3)
    assert [
        *zip(result.bursts.modulation, result.bursts.start_offset.round(-2), strict=True)
    ] == THREE
    assert result.bursts.center_frequency[0] == pytest.approx(1e9 + 1e5, abs=1e3)
    assert "/140k" in capsys.readouterr().err
    assert "Burst 1: P4" in words(result.plot(burst_id=1))
    real = naelgr.analyze(samples.real.tolist(), RATE, progress=False)
    assert [*real.bursts.modulation] == [*result.bursts.modulation] and not capsys.readouterr().err
    assert sidelobe(real.plot(2)) < -18


def test_nothing_found_gives_empty_tables_with_their_columns():
    result = naelgr.analyze(stream(50_000), RATE)
    assert result.bursts.query("snr_db > 0").empty and result.emitters.pri.empty
    with pytest.raises(naelgr.InputError, match="no burst 0"):
        result.plot(0)


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        (tone(100), {}, "needs its sample_rate"),
        (tone(100), {"sample_rate": -1}, "sample rate"),
        (tone(100), {"sample_rate": 1, "format": "cu8"}, "format"),
        (tone(100), {"sample_rate": 1, "min_duration": "long"}, "min_duration"),
        ([], {"sample_rate": 1}, "no samples"),
        ([[1, 2], [3]], {"sample_rate": 1}, "no array"),
        (None, {"sample_rate": 1}, "not samples"),
        (np.ones((100, 100)), {"sample_rate": 1}, "shape"),
        ("nowhere.cf32", {}, "no such file"),
    ],
)
def test_analyze_names_a_mistake(source, settings, message):
    with pytest.raises(naelgr.InputError, match=message):
        naelgr.analyze(source, **settings)


def test_a_picture_leaves_out_a_spur_and_a_stronger_signal():
    first, second = (
        (100_000, chirp(3000, 0.2), 0.05, 25),
        (100_800, code("Barker", 1300, 13), 0.05, 12),
    )
    result = naelgr.analyze(stream(150_000, first, second) + 3, RATE)
    assert [*result.bursts.modulation] == ["LFM", "Barker"]
    figure = result.plot(burst_id=0, signal_index=1)
    assert "Burst 0, signal 1: Barker" in words(figure) and sidelobe(figure) < -19
    time, amplitude = curves(figure, "Amplitude")[0]
    assert np.median(amplitude[time > 0]) == pytest.approx(4, rel=0.15)
    assert np.median(amplitude[time < -0.05]) < 1
    with pytest.raises(naelgr.InputError, match="signals 0 to 1"):
        result.plot(0, 2)


def test_a_radar_that_stays_on_is_drawn_and_hides_no_pulse():
    always = 0, np.tile(chirp(1000, 0.3), 300), 0.1, 15
    result = naelgr.analyze(
        stream(300_000, always, (200_300, code("Barker", 1300, 13), 0.1, 10)), RATE
    )
    pieces, (pulse,) = (result.bursts.query(f"continuous == {on}").burst_id for on in (True, False))
    figure = result.plot(pieces.iloc[0])
    assert "One period" in words(figure) and sidelobe(figure) == pytest.approx(-13.3, abs=0.5)
    for time, frequency in curves(figure, "Instantaneous"):
        assert np.ptp(np.polyval(np.polyfit(time, frequency, 1), time)) == pytest.approx(
            300, rel=0.05
        )
    time, amplitude = curves(result.plot(pulse), "Amplitude")[0]
    assert amplitude[time < -0.05].max() < 0.3 * np.median(amplitude[time > 0])


def test_a_radars_binary_code_is_compressed_and_not_demodulated(recognizer, rng):
    sent = registry().rare["BPSK"].draw_usual("BPSK", rng).samples()
    figure = recognizer.recognize(channel.in_noise(sent, rng, 20, 200, 200), RATE).plot()
    assert ": BPSK " in words(figure) and sidelobe(figure) < -12


def test_analysing_and_plotting_need_no_gnuradio():
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['gnuradio.gr', 'pmt', 'PyQt5']))\n"
        "from gnuradio import naelgr; import numpy as np\n"
        "assert not {'pandas', 'matplotlib', 'numba'} & set(sys.modules)\n"
        "print(naelgr.analyze(np.exp(1e-4j * np.arange(2000)**2), 1e6).plot(0).texts[0])"
    )
    assert "Burst 0: LFM" in subprocess.check_output([sys.executable, "-c", program], text=True)


def test_inspect_draws_the_burst_and_overwrites_nothing(tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    meta, picture = write_sigmf(tmp_path / "take", three_pulses()), tmp_path / "burst-1.png"
    status, output, _ = command("inspect", meta, "--burst", 1)
    assert status == 0 and output.startswith("Burst 1: P4 ") and "code_length=64" in output
    assert imread(picture).shape[:2] == (700, 1200)
    before = picture.read_bytes()
    for arguments, message in (
        (("--burst", 2, "-o", picture), "exists"),
        (("--burst", 3, "-o", picture, "--overwrite"), "has no burst 3"),
        (("--burst", 1, "--signal", 1, "-o", picture, "--overwrite"), "only one signal"),
        (("--burst", -1), "--burst must be at least 0"),
        (("--burst", 1, "-o", "pulse.csv"), "must end in .png"),
        (("--burst", 1, "-o", "no/pulse.png"), "does not exist"),
    ):
        status, _, errors = command("inspect", meta, *arguments)
        assert status == 1 and message in errors and picture.read_bytes() == before
    assert command("inspect", meta, "--burst", 2, "-o", picture, "--overwrite")[0] == 0
    assert picture.read_bytes() != before
    assert command("inspect", meta, "--burst", 0, "-o", "pulse.svg")[0] == 0
    assert "<svg" in (tmp_path / "pulse.svg").read_text()
