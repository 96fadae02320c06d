"""The viewer, in a real window that is clicked, and with PDUs that no chain of ours would send."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from gnuradio.naelgr.pictures.recent import Held, Recent
from platformdirs import user_cache_path
from programs import ROOT, compile_all


def in_a_window(folder, script, *arguments):
    """What the script prints last, on a laptop's screen."""
    pytest.importorskip("gnuradio.qtgui", exc_type=ImportError)
    if not shutil.which("xvfb-run"):
        pytest.skip("xvfb-run is not installed")
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1366x768x24"]
    environment = os.environ | {"HOME": str(folder), "XDG_CACHE_HOME": str(user_cache_path())}
    command = [*screen, sys.executable, ROOT / "tests" / script, *arguments]
    output = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert output.returncode == 0, output.stderr
    return json.loads(output.stdout.splitlines()[-1])


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewer")
    script = compile_all([ROOT / "examples" / "pulse_viewer.grc"])["pulse_viewer"]
    return in_a_window(folder, "watch_viewer.py", script.parent, folder)


def test_the_example_opens_whole_and_goes_on_past_75_pulses(seen):
    assert seen["is_exposed"] and seen["is_whole"] and seen["hidden_columns"] == [0, 0]
    assert seen["faults"] == 0 and seen["emitters"][:3] == ["LFM", "Costas", "Barker"]
    paused = seen["paused"]
    assert paused["dots"] == [len(paused["bursts"])] * 2 and len(paused["bursts"]) > 100
    assert paused["title"].startswith(f"Burst {paused['bursts'][0]}: {paused['labels'][0]} ")
    assert len(paused["plots"]) == 6 and "Runners-up: " in paused["notes"]
    assert paused["usual_interval"] == pytest.approx(0.45, rel=0.01)


def test_a_pause_holds_the_view_and_loses_no_pulse(seen):
    assert seen["still"] == seen["paused"]
    bursts = [int(each) for each in seen["resumed"]["bursts"]]
    assert len(bursts) > len(seen["paused"]["bursts"]) and bursts == [*range(bursts[0], -1, -1)]


def test_clicking_a_pulse_shows_it(seen):
    row = seen["row"]
    assert row["title"].startswith(f"Burst {row['bursts'][3]}: {row['labels'][3]} ")
    assert seen["dot"]["title"].startswith(f"Burst {seen['clicked']}: LFM ")
    assert seen["dot"]["is_paused"] and not seen["resumed"]["is_paused"]


def test_clicking_an_emitter_shows_only_its_pulses(seen):
    chosen, count = seen["emitter"], seen["paused"]["labels"].count("Costas")
    assert chosen["labels"] == ["Costas"] * count and chosen["dots"] == [count, count]
    assert chosen["title"].startswith(f"Burst {chosen['bursts'][0]}: Costas ")


def test_the_gradient_map_can_be_switched_off(seen):
    assert [seen[step]["has_map"] for step in ("row", "no_map", "dot")] == [True, False, False]


def test_pdus_from_elsewhere(tmp_path):
    seen = in_a_window(tmp_path, "feed_viewer.py")
    assert seen["bare"] == ["Burst", 6] and seen["dropped"] == ["Burst 7", 0]
    assert seen["labelled"] == ["Burst: <b>mine</b> 70.0%", 6] and "&lt;b&gt;" in seen["legend"]
    assert (seen["malformed"], seen["failures"]) == (2, 0)


def test_old_pulses_lose_their_samples_before_their_records():
    recent = Recent(4)
    for number in range(6):
        recent.add(Held(number, 3 << 20, print))
    assert [(each.record, bool(each.read)) for each in recent] == [
        (2, False),
        (3, False),
        (4, True),
        (5, True),
    ]
