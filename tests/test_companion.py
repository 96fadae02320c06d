import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from gnuradio import naelgr
from signals import three_pulses, write_sigmf

ROOT = Path(__file__).parents[1]
EXAMPLES = sorted((ROOT / "examples").glob("*.grc"))


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    grcc = shutil.which("grcc", path=f"{sys.base_prefix}/bin{os.pathsep}{os.environ['PATH']}")
    environment = os.environ | {"GRC_BLOCKS_PATH": str(ROOT / "grc"), "HOME": str(folder)}
    subprocess.run([sys.executable, grcc, "-o", folder, *EXAMPLES], env=environment, check=True)
    return folder


def output_of(script, *arguments):
    return subprocess.run(
        [sys.executable, script, *arguments], check=True, capture_output=True, text=True
    ).stdout


def labels_in(output):
    return [line.split()[2] for line in output.splitlines() if " MHz " in line]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_every_example_compiles(example, compiled):
    assert "naelgr.nael_classifier(" in (compiled / f"{example.stem}.py").read_text()


def test_the_simulated_example_runs(compiled):
    assert labels_in(output_of(compiled / "simulated_scene.py", "--pulses=3")) == [
        "LFM",
        "Costas",
        "Barker",
    ]


def test_the_recording_example_runs(compiled, tmp_path):
    meta = write_sigmf(tmp_path / "take", three_pulses())
    assert labels_in(output_of(compiled / "recording.py", "--path", meta)) == [
        "LFM",
        "P4",
        "Barker",
    ]


def test_the_always_on_example_runs(compiled):
    output = output_of(compiled / "always_on_signal.py", "--pieces=3")
    assert labels_in(output) == ["LFM"] * 3 and output.count("period=4.000ms") == 3


@pytest.mark.parametrize(
    "name", [name for name in naelgr.__all__ if name.endswith(("er", "source")) and name.islower()]
)
def test_a_blocks_yaml_matches_its_class(name):
    definition = yaml.safe_load((ROOT / "grc" / f"naelgr_{name}.block.yml").read_text())
    block = getattr(naelgr, name)
    assert {each["id"] for each in definition["parameters"]} == set(
        inspect.signature(block).parameters
    )
    for callback in definition["templates"].get("callbacks", []):
        method, *arguments = re.findall(r"\w+", callback)
        assert list(inspect.signature(getattr(block, method)).parameters) == ["self", *arguments]


def test_companion_starts_in_this_python_with_the_blocks(command, monkeypatch):
    started = []
    monkeypatch.setattr(os, "execve", lambda *arguments: started.extend(arguments))
    command("companion", EXAMPLES[0])
    python, arguments, environment = started
    assert python == sys.executable and arguments[1].endswith("gnuradio-companion")
    assert Path(
        environment["GRC_BLOCKS_PATH"].split(os.pathsep)[0], "naelgr_cwd_imager.block.yml"
    ).exists()
