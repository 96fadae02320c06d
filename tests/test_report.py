"""The report, in a real browser."""

import json
import os
import subprocess

import numpy as np
import pytest
from browsing import CHROMIUM, Reader, chromium
from gnuradio.naelgr.families.lfm import Lfm
from gnuradio.naelgr.imaging.image import ImageRecipe, image_extent
from gnuradio.naelgr.imaging.window import region_in_window
from gnuradio.naelgr.pdw import Label, Pdw, Stream
from gnuradio.naelgr.pictures import report
from gnuradio.naelgr.recordings.opening import open_array
from gnuradio.naelgr.simulation import channel
from gnuradio.naelgr.tracking.tracker import Tracker
from msgspec.structs import replace
from playwright.sync_api import expect
from signals import RATE, chirp, json_lines, stream, three_pulses, tone, write_sigmf

HOSTILE = "</script><img src=x onerror=alert(1)> & {{ 7 * 7 }}"
TRENDS = "level", "frequency", "duration", "interval"
BOXES = 1  # the spectrogram's layer


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("chromium is not installed")
    with chromium() as opened:
        yield opened


@pytest.fixture
def read(browser):
    """Open a page, which must raise no error and ask for nothing."""
    readers = []
    yield lambda file: readers.append(Reader(browser, file)) or readers[-1]
    for reader in readers:
        reader.page.close()
        assert not reader.faults


@pytest.fixture
def analysed(tmp_path, command):
    meta = write_sigmf(tmp_path / "<b>take", np.tile(three_pulses(), 4))
    (tmp_path / "names.yml").write_text(json.dumps([{"name": HOSTILE, "modulation": "P4"}]))
    outputs = ["-o", tmp_path / "report.html", "-o", tmp_path / "log.jsonl"]
    emitters = ["--emitters", tmp_path / "list.json", "--library", tmp_path / "names.yml"]
    status, _, errors = command("analyze", meta, *outputs, *emitters)
    assert status == 0, errors
    return meta


def cells(reader, column):
    return reader.page.locator(f"#emitters td:nth-child({column})").all_text_contents()


def dots(reader):
    return [len(reader.layer(name)["x"]) for name in TRENDS]


def page_of(file, records, is_tracked=False):
    """A report on made-up records, each of which is a start, a centre and a label."""
    made, tracker = report.Report(), Tracker(source="a")
    made.begin(open_array(stream(1 << 20), sample_rate=RATE), "a")
    for number, (start, center, label) in enumerate(records):
        pdw = Pdw(Stream(RATE), start, 8, center, 0.1, 1e3, 1e3, 1, 1, burst_id=number, label=label)
        made.add(replace(pdw, emitter_id=tracker.add(pdw) if is_tracked else number))
    file.write_text(made.page(tracker.news(final=True)), encoding="utf-8")
    return file


def test_analyze_lists_emitters_and_overwrites_no_report(analysed, tmp_path, command):
    emitters = json.loads((tmp_path / "list.json").read_text())
    assert [(e["modulation"], e["pulses"], e["name"]) for e in emitters] == [
        ("LFM", 4, None),
        ("P4", 4, HOSTILE),
        ("Barker", 4, None),
    ]
    assert [r["emitter_id"] for r in json_lines((tmp_path / "log.jsonl").read_text())] == [
        0,
        1,
        2,
    ] * 4
    assert "exists" in command("analyze", analysed, "-o", tmp_path / "report.html")[2]
    assert "exists" in command("analyze", analysed, "--emitters", tmp_path / "list.json")[2]


def test_choosing_an_emitter_filters_the_plots(analysed, tmp_path, read):
    reader = read(tmp_path / "report.html")
    assert reader.page.title() == "Pulses in <b>take.sigmf-meta"
    assert cells(reader, 2) == ["", HOSTILE, ""] and "code_length=64" in cells(reader, 10)[1]
    assert dots(reader) == [12] * 4 and len(set(reader.layer("level")["fill_color"])) == 3

    reader.click("#emitters tr:has-text('P4')")
    expect(reader.page.locator("#name")).to_contain_text(": P4 ")
    assert dots(reader) == [4] * 4 and len(reader.layer("spectrogram", BOXES)["left"]) == 4
    assert reader.layer("level")["x"] == pytest.approx([70, 210, 350, 490], abs=0.1)
    assert reader.layer("frequency")["y"] == pytest.approx([100.25] * 4, abs=0.01)
    assert reader.layer("duration")["y"] == pytest.approx([2] * 4, rel=0.01)
    assert reader.layer("interval")["y"][1:] == pytest.approx([140] * 3, abs=0.1)
    bars = reader.layer("histogram")
    assert bars["top"] == [3] and bars["left"][0] < 140 < bars["right"][0]

    reader.click("#emitters tr:has-text('P4')")
    assert dots(reader) == [12] * 4
    reader.click("#labels label:has-text('LFM')")
    assert dots(reader) == [8] * 4

    for order in (["LFM", "P4", "Barker"], ["Barker", "P4", "LFM"]):
        reader.click("th:has-text('Frequency')")
        assert cells(reader, 3) == order
    reader.click("th:has-text('Bandwidth')")  # as text, 100 kHz would come before 9 kHz
    assert cells(reader, 3) == ["Barker", "P4", "LFM"]


def test_choosing_a_pulse_shows_that_pulse(analysed, tmp_path, read):
    reader = read(tmp_path / "report.html")
    reader.tap("spectrogram", 171, 100.1)
    expect(reader.page.locator("#name")).to_have_text("Burst 3: LFM 100%")
    expect(reader.page.locator("#notes")).to_contain_text("Runners-up: ")
    received, fitted = np.array(reader.layer("picture 1", 1)["ys"], float)
    assert fitted[np.isfinite(fitted)][[10, -10]] == pytest.approx((-50, 50), abs=4)
    assert np.nanmedian(abs(received - fitted)) < 5

    reader.tap("frequency", 390, 100.35)
    expect(reader.page.locator("#name")).to_have_text("Burst 8: Barker 100%")
    phases = np.array(reader.layer("picture 2", 2)["y"], float)
    assert np.nanmedian(abs(phases)) == pytest.approx(90, abs=10)

    reader.drag("spectrogram", (160, 99.9), (220, 100.4))
    assert reader.limits("interval") == pytest.approx((160, 220), abs=2) and dots(reader) == [2] * 4
    reader.click("#boxes")
    assert not reader.layer("spectrogram", BOXES)["left"]
    reader.click("#reset")
    assert dots(reader) == [12] * 4


@pytest.mark.parametrize("name", ["-a $(touch x) `touch y` it's <i>", "two\nlines \udcff"])
def test_a_pulse_with_no_picture_gives_its_command(name, tmp_path, command, read, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plain = ((20_000 + 1000 * n, tone(60), -0.2, 25) for n in range(130))
    swept = ((30_500 + 9000 * n, chirp(300, 0.2), 0.2, 20) for n in range(12))
    stream(160_000, (10_000, tone(60), 0.4, 25), *plain, *swept).tofile(f"{name}.cf32")
    options = "--rate=1M", "--ignore=350k:450k"
    assert command("analyze", *options, "-o", "r.html", "--", f"{name}.cf32")[0] == 0
    reader = read(tmp_path / "r.html")
    reader.click("#emitters tr:has-text('LFM')")
    shown = set(reader.layer("frequency", 1)["x"])
    time = next(each for each in reader.layer("frequency")["x"] if each not in shown)
    reader.tap("frequency", time, 200)
    expect(reader.page.locator("#missing")).to_contain_text("no picture")
    assert not reader.page.is_visible("#picture")

    typed = 'naelgr() { printf "%s\\0" "$@"; }; ' + reader.page.text_content("#command")
    arguments = subprocess.check_output(["bash", "-c", typed]).split(b"\0")[:-1]
    status, output, _ = command(*map(os.fsdecode, arguments))
    assert status == 0 and output.startswith(reader.page.text_content("#name"))
    assert float(output.splitlines()[1].split()[0]) == pytest.approx(time / 1000, abs=1e-5)
    assert len(list(tmp_path.iterdir())) == 3


def test_an_emitter_leads_to_its_recording(tmp_path, command, read):
    write_sigmf(tmp_path / "busy", np.tile(three_pulses(), 3))
    write_sigmf(tmp_path / "calm", stream(60_000))
    write_sigmf(tmp_path / "other", np.tile(stream(50_000, (30_000, tone(500), 0.3, 20)), 3))
    assert command("analyze", tmp_path, "-o", tmp_path / "r.html")[0] == 0
    reader = read(tmp_path / "r.html")
    assert dots(reader) == [9] * 4
    reader.click("#emitters tr:has-text('other')")
    expect(reader.page.locator("#command")).to_contain_text("other.sigmf-meta")
    reader.settle()
    assert dots(reader) == [3] * 4 and ": CW " in reader.page.text_content("#name")
    reader.page.select_option("#recording", "calm.sigmf-meta")
    expect(reader.page.locator("#status")).to_contain_text("0 of 0 pulses")
    assert not reader.page.is_visible("#pulse")


def test_a_retuned_recording_is_drawn_from_its_tuning(tmp_path, command, read):
    captures = [{"core:sample_start": 140_000 * n, "core:frequency": 1e8 * (n + 1)} for n in (0, 1)]
    meta = write_sigmf(tmp_path / "take", np.tile(three_pulses(), 2), captures=captures)
    assert command("analyze", meta, "-o", tmp_path / "r.html")[0] == 0
    reader = read(tmp_path / "r.html")
    assert reader.layer("frequency")["y"][::3] == pytest.approx([100.1, 200.1], abs=0.01)
    reader.tap("spectrogram", 211, 250)
    expect(reader.page.locator("#name")).to_have_text("Burst 4: P4 100%")
    expect(reader.page.locator("#notes")).to_contain_text("200.2")


def test_100_000_pulses_are_thinned_until_a_zoom_parts_them(tmp_path, read, rng):
    sure, unsure = Label("CW", 0.99), Label(HOSTILE, 0.4)
    records = [(10 * n + 20, rng.uniform(-0.3, 0), sure) for n in range(99_999)]
    file = page_of(tmp_path / "r.html", [*records, (500_005, 0.3, unsure)])
    assert file.stat().st_size < 20e6
    reader = read(file)
    expect(reader.page.locator("#status")).to_contain_text("100,000 of 100,000")
    shown = reader.layer("frequency")["y"]
    assert len(shown) < 5400 and max(shown) == pytest.approx(300)
    assert not reader.layer("spectrogram", BOXES)["left"]
    for _ in range(3):
        middle, reach = 0.5, np.ptp(reader.limits("spectrogram")) / 20
        reader.drag("spectrogram", (middle - reach, -450), (middle + reach, 450))
    count = np.ptp(reader.limits("spectrogram")) * RATE / 10
    assert len(reader.layer("spectrogram", BOXES)["left"]) == pytest.approx(count, abs=3)
    assert dots(reader)[1] == len(reader.layer("spectrogram", BOXES)["left"])
    reader.page.fill("#confidence", "50")
    reader.settle()
    assert max(reader.layer("frequency")["y"]) <= 0


def test_a_page_says_when_it_leaves_pulses_out(tmp_path, read, monkeypatch):
    monkeypatch.setattr(report, "MOST_PULSES", 100)
    records = [(1000 * n + 20, n % 3 / 5, Label("CW", 0.99)) for n in range(300)]
    reader = read(page_of(tmp_path / "r.html", records, is_tracked=True))
    assert "One burst in 3" in reader.page.text_content("h1")
    _, channels = np.unique(reader.layer("frequency")["y"], return_counts=True)
    assert channels == pytest.approx([34] * 3, abs=12) and 100 <= channels.sum() < 110
    assert np.nanstd(reader.layer("interval")["y"]) < 1e-3  # they were taken before


def test_a_picture_that_fails_costs_no_report(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(report, "picture_in", lambda *arguments: 1 / 0)
    file = page_of(tmp_path / "r.html", [(1000, 0.1, Label("CW", 0.99))])
    assert "Bursts: 1." in file.read_text() and "picture of burst 0" in caplog.text


def test_an_images_axes_are_true(rng):
    window = channel.in_noise(Lfm("LFM", 2000, 400).samples(), rng, 30, 100, 100)
    burst = region_in_window(window, Stream(1e6), ImageRecipe())
    seconds, low, high = image_extent(burst.pdw, ImageRecipe())
    ridge = low + (high - low) * burst.image.argmax(axis=0)[8:56] / 64
    slope = np.polyfit(np.arange(8, 56) * seconds / 64, ridge, 1)[0]
    assert slope == pytest.approx(200e3 / 2e-3, rel=0.03)
