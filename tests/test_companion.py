import importlib
import inspect
import os
import re
import sys
from collections import Counter
from pathlib import Path

import pytest
import yaml
from flowgraphs import Chain, wait_until
from gnuradio import blocks, gr, naelgr, zeromq
from programs import compile_all, labels_in, output_of, output_with_payloads, recording_of_three
from signals import json_lines

ROOT = Path(__file__).parents[1]
EXAMPLES = sorted((ROOT / "examples").glob("*.grc"))


@pytest.fixture(scope="module")
def compiled():
    return compile_all(EXAMPLES)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_every_example_compiles(example, compiled):
    assert "= naelgr." in compiled[example.stem].read_text()


def test_the_simulated_example_runs(compiled):
    assert labels_in(output_of(compiled["simulated_scene"], "--pulses=3")) == [
        "LFM",
        "Costas",
        "Barker",
    ]


def test_the_recording_example_runs(compiled):
    meta = recording_of_three()
    assert labels_in(output_of(compiled["recording"], "--path", meta)) == [
        "LFM",
        "P4",
        "Barker",
    ]


def test_the_always_on_example_runs(compiled):
    output = output_of(compiled["always_on_signal"], "--seconds=1")
    pieces = labels_in(output)
    assert set(pieces) == {"LFM"} and output.count("period=4.000ms") == len(pieces) >= 4


@pytest.mark.parametrize(("name", "label"), [("qpsk", "QPSK"), ("fsk", "FSK"), ("ook", "OOK")])
def test_packets_among_radar_reach_a_stock_demodulator(compiled, name, label):
    output = output_with_payloads(compiled[f"{name}_among_radar"])
    assert Counter(labels_in(output)) == {label: 6, "LFM": 3, "P4": 3}
    assert output.count("b'Hello from gr-naelgr'") == 6


# The router's YAML spells its routes out, field by field.
@pytest.mark.parametrize(
    "name",
    sorted(
        {n for n in naelgr.__all__ if n.islower()}
        - {"analyze", "finish_on_signals", "modulation_router"}
    ),
)
def test_a_blocks_yaml_matches_its_class(name):
    definition = yaml.safe_load((ROOT / "grc" / f"naelgr_{name}.block.yml").read_text())
    block = getattr(naelgr, name)
    assert {each["id"] for each in definition["parameters"]} - {"gui_hint"} == set(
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
    own = environment["GRC_BLOCKS_PATH"].split(os.pathsep)[0]
    searched = own, Path(arguments[1]).parents[1] / "share/gnuradio/grc/blocks"
    assert sum(Path(folder, "naelgr_cwd_imager.block.yml").exists() for folder in searched) == 1


def test_several_receivers_reach_one_logger(compiled, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(compiled["central_logger"].parent)
    log, radios, ends = tmp_path / "all.jsonl", [], []
    for name in ("north", "south"):
        source = naelgr.radar_source(1e6, modulations=["LFM"])
        radio = Chain(source, blocks.throttle(gr.sizeof_gr_complex, 1e6), source=name)
        sink = zeromq.pub_msg_sink("tcp://127.0.0.1:*")
        radio.msg_connect(radio.classifier, "pdus", sink, "in")
        radios.append(radio)
        ends.append(sink.last_endpoint())
    central = importlib.import_module("central_logger").central_logger
    flowgraphs = [central(north=ends[0], south=ends[1], path=str(log)), *radios]
    for flowgraph in flowgraphs:
        flowgraph.start()
    wait_until(lambda: all(log.read_text().count(name) > 5 for name in ("north", "south")))
    for flowgraph in flowgraphs:
        flowgraph.stop()
        flowgraph.wait()
    heard = {(r["source"], r["modulation"], r["emitter_id"]) for r in json_lines(log.read_text())}
    assert {each[:2] for each in heard} == {("north", "LFM"), ("south", "LFM")}
    assert len({each[2] for each in heard}) == 2


def test_an_example_opens_by_name_as_a_copy_that_is_never_replaced(command, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(os, "execve", lambda python, arguments, _: opened.append(arguments[-1]))
    monkeypatch.chdir(tmp_path)
    command("companion", "examples/simulated_scene.grc")
    assert "naelgr_radar_source" in Path(opened[0]).read_text()
    Path(opened[0]).write_text("edited")
    command("companion", "simulated_scene")
    assert Path(opened[1]).read_text() == "edited"
    assert "pulse_viewer" in command("companion", "nothing")[2]
