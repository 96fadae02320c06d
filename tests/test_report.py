import html
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from gnuradio.naelgr.families.lfm import Lfm
from gnuradio.naelgr.imaging.image import ImageRecipe, image_extent
from gnuradio.naelgr.imaging.window import region_in_window
from gnuradio.naelgr.pdw import Stream
from gnuradio.naelgr.pictures.report import Report
from gnuradio.naelgr.recordings.opening import open_recording
from gnuradio.naelgr.simulation import channel
from signals import json_lines, three_pulses, write_sigmf

HOSTILE = "<img src=x onerror=alert(1)> & {{ 7 * 7 }}"

# Counts the pictures that the browser could decode. The page itself allows no script.
FRAME = """<iframe src="report.html" onload="const page = this.contentDocument;
document.body.textContent = JSON.stringify({title: page.title,
  widths: [...page.images].map(image => image.naturalWidth),
  names: [...page.querySelectorAll('#emitters td:nth-child(2)')].map(cell => cell.textContent)})">
</iframe>"""


@pytest.fixture
def analysed(tmp_path, command):
    meta = write_sigmf(tmp_path / "<b>take", np.tile(three_pulses(), 4))
    (tmp_path / "names.yml").write_text(json.dumps([{"name": HOSTILE, "modulation": "P4"}]))
    outputs = ["-o", tmp_path / "report.html", "-o", tmp_path / "log.jsonl"]
    emitters = ["--emitters", tmp_path / "list.json", "--library", tmp_path / "names.yml"]
    status, _, errors = command("analyze", meta, *outputs, *emitters)
    assert status == 0, errors
    return meta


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


def test_the_report_in_a_browser(analysed, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("chromium is not installed")
    (tmp_path / "frame.html").write_text(FRAME)
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    options = ["--headless", "--no-sandbox", "--allow-file-access-from-files", *offline]
    command = [
        browser,
        *options,
        f"--user-data-dir={tmp_path}/profile",
        "--dump-dom",
        tmp_path / "frame.html",
    ]
    page = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", page, re.DOTALL)[1]))
    assert seen["title"] == "Pulses in <b>take.sigmf-meta" and seen["names"] == ["", HOSTILE, ""]
    assert len(seen["widths"]) == 4 and min(seen["widths"]) > 1000


def test_a_page_of_100_000_pulses_is_small(analysed, tmp_path):
    records, report = json_lines((tmp_path / "log.jsonl").read_text()), Report()
    report.begin(open_recording(analysed), records[0]["source"])
    for number in range(100_000):
        report.add(records[number % len(records)] | {"start_time": number / 1000})
    page = report.page(json.loads((tmp_path / "list.json").read_text()))
    assert "Bursts: 100,000" in page and len(page) < 1_000_000


def test_an_images_axes_are_true(rng):
    window = channel.in_noise(Lfm("LFM", 2000, 400).samples(), rng, 30, 100, 100)
    burst = region_in_window(window, Stream(1e6), ImageRecipe())
    seconds, low, high = image_extent(burst.pdw, ImageRecipe())
    ridge = low + (high - low) * burst.image.argmax(axis=0)[8:56] / 64
    slope = np.polyfit(np.arange(8, 56) * seconds / 64, ridge, 1)[0]
    assert slope == pytest.approx(200e3 / 2e-3, rel=0.03)
