import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from gnuradio.naelgr.blocks import scheduler
from gnuradio.naelgr.families.linear import random_symbols
from gnuradio.naelgr.symbols.shaping import modulated
from gnuradio.naelgr.tracking.library import read_library
from programs import worst_phase_error
from signals import stream

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def snippets(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\(([^):]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in target.read_text().lower()


def test_the_python_examples_run(capfd, monkeypatch):
    monkeypatch.setattr(scheduler.signal, "signal", lambda *arguments: None)
    names = {}
    for snippet in snippets("docs/blocks.md", "python"):
        exec(snippet, names)
    assert capfd.readouterr().out.count(" MHz ") >= 30 and names["result"].modulation == "LFM"


def test_the_notebook_runs(capsys):
    names = runpy.run_path(str(ROOT / "examples" / "look_into_pulses.py"))
    emitters = names["result"].emitters
    assert [*emitters.modulation] == ["LFM", "Barker"]
    assert [*emitters.pri] == pytest.approx([3e-3, 4e-3], rel=1e-3)
    assert re.search(r"^LFM .* explains 9\d%$", capsys.readouterr().out, re.MULTILINE)


def test_the_demodulator_recovers_the_symbols(tmp_path, monkeypatch, rng):
    sent = random_symbols("QPSK", rng, 2000)
    stream(200_000, (100_000, modulated(sent, 9.3, 0.35), 0.2, 10)).tofile(tmp_path / "take.cf32")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(*snippets("docs/demodulating.md", "python"), names)
    assert worst_phase_error(names["symbols"].data(), sent) < np.pi / 4


def test_the_library_example_is_valid(tmp_path):
    (tmp_path / "library.yml").write_text(*snippets("docs/emitters.md", "yaml"))
    assert read_library(tmp_path / "library.yml").entries[0].ranges["pri"] == pytest.approx(
        (9e-4, 11e-4)
    )
