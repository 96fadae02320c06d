"""The snippets, flowgraphs and commands of 0.2.0 still work. Only public names are used."""

import csv
import json
import os
import runpy
import shutil
import signal
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pmt
import pytest
import yaml
from flowgraphs import pdu, send, stored, wait_until
from gnuradio import blocks, gr, naelgr, zeromq
from programs import (
    RELEASED,
    ROOT,
    compile_all,
    labels_in,
    output_of,
    output_with_payloads,
    recording_of_three,
    scenes,
    worst_phase_error,
)
from signals import json_lines

MANUAL, STORED = RELEASED / "manual", RELEASED / "stored"
EXAMPLES = sorted((RELEASED / "examples").glob("*.grc"))
COMMANDS = [
    line.partition("#")[0].strip() for line in (MANUAL / "commands.txt").read_text().splitlines()
]
THREE = ["LFM", "P4", "Barker"]


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", mock.Mock())


def run_snippet(name):
    return runpy.run_path(str(MANUAL / f"{name}.txt"))


def test_the_chain_snippet(capfd):
    run_snippet("chain")
    labels = labels_in(capfd.readouterr().out)
    assert len(labels) == 30 and len(set(labels) - {"unknown"}) == 15


def test_the_recognizer_snippet():
    result = run_snippet("recognizer")["result"]
    assert result.modulation == "LFM" and result.confidence > 0.9
    assert result.parameters["sweep"] == pytest.approx(100e3, rel=0.01)


def test_the_demodulator_snippet():
    sent = scenes.qpsk_symbols(2000)
    scenes.mixed(200_000, [("QPSK", 100_000, scenes.shaped(sent, 8), 2e6)]).tofile("take.cf32")
    assert worst_phase_error(run_snippet("demodulator")["symbols"].data(), sent) < np.pi / 4


def test_the_router_snippet():
    router = eval((MANUAL / "router.txt").read_text(), {"naelgr": naelgr})
    flowgraph = gr.top_block()
    sinks = {port: blocks.message_debug() for port in ("out0", "out1", "out2", "rest")}
    for port, sink in sinks.items():
        flowgraph.msg_connect(router, port, sink, "store")
    usual = {"confidence": 0.95, "center_frequency": 433.9e6, "bandwidth": 1e5, "duration": 0.01}
    bursts = [
        {"modulation": "QPSK"},
        {"modulation": "unknown"},
        {"modulation": "NLFM"},
        {"modulation": "QPSK", "confidence": 0.8},
        {"modulation": "unknown", "duration": 1e-3},
    ]
    send(flowgraph, router, [pdu(usual | b | {"burst_id": n}, [1]) for n, b in enumerate(bursts)])
    routed = [[pmt.to_python(pmt.car(p))["burst_id"] for p in stored(s)] for s in sinks.values()]
    assert routed == [[0], [1], [2], [3, 4]]


@pytest.fixture(scope="module")
def compiled():
    return compile_all(EXAMPLES)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_a_flowgraph_compiles_with_all_its_settings(example, compiled):
    script = compiled[example.stem].read_text()
    for block in yaml.safe_load(example.read_text())["blocks"]:
        if block["id"].startswith("naelgr_"):
            assert f"self.{block['name']} = naelgr." in script
            # grcc passes over a parameter that the block no longer has, and says nothing.
            today = yaml.safe_load((ROOT / "grc" / f"{block['id']}.block.yml").read_text())
            assert set(block["parameters"]) <= {each["id"] for each in today["parameters"]}


def test_the_simulated_flowgraph(compiled):
    output = output_of(compiled["simulated_scene"], "--pulses=3")
    assert labels_in(output) == ["LFM", "Costas", "Barker"]


def test_the_recording_flowgraph(compiled):
    assert labels_in(output_of(compiled["recording"], "--path", recording_of_three())) == THREE


def test_the_always_on_flowgraph(compiled):
    assert labels_in(output_of(compiled["always_on_signal"], "--pieces=3")) == ["LFM"] * 3


def test_the_qpsk_flowgraph(compiled):
    assert output_with_payloads(compiled["qpsk_among_radar"]).count("b'Hello from gr-naelgr'") == 6


def test_the_fsk_flowgraph_once_its_route_names_fsk():
    old, upgraded = RELEASED / "examples" / "fsk_among_radar.grc", Path("fsk_among_radar.grc")
    upgraded.write_text(old.read_text().replace("labels0: unknown", "labels0: FSK"))
    script = compile_all([upgraded])[upgraded.stem]
    assert output_with_payloads(script).count("b'Hello from gr-naelgr'") == 6


def test_the_central_logger_takes_an_old_receivers_records(compiled):
    old = json_lines((STORED / "pulses.jsonl").read_text())[0]
    receiver, ends = gr.top_block(), {}
    for name in ("north", "south"):
        strobe = blocks.message_strobe(pdu(old | {"source": name}, [1]), 10)
        sink = zeromq.pub_msg_sink("tcp://127.0.0.1:*")
        receiver.msg_connect(strobe, "strobe", sink, "in")
        ends[name] = sink.last_endpoint()
    central = runpy.run_path(str(compiled["central_logger"]))["central_logger"](**ends)
    log = Path("pulses.jsonl")
    try:
        receiver.start()
        central.start()
        wait_until(lambda: all(name in log.read_text() for name in ends))
    finally:
        for flowgraph in (receiver, central):
            flowgraph.stop()
            flowgraph.wait()
    for record in json_lines(log.read_text()):
        assert {name for name in old if record[name] != old[name]} <= {"source", "emitter_id"}


def commands(*starts):
    """Parametrize by the manual's commands that start so."""
    chosen = [line for line in COMMANDS if line.startswith(starts)]
    assert chosen
    return pytest.mark.parametrize("line", chosen)


@pytest.fixture
def shell(command, capsys, monkeypatch):
    """Run a command line among the files that the manual speaks of."""
    Path("takes").mkdir()
    for base in ("take", "takes/take", "held-out"):
        scenes.write_sigmf(base, scenes.three_pulses(), marked=True)
    (np.fromfile("take.sigmf-data", np.uint8) ^ 128).tofile("take.cu8")
    shutil.copy(MANUAL / "library.yml", "mine.yml")

    def run(line):
        words = []
        for word in line.split():
            words += Path().glob(word) if "*" in word else [word]
        if words[0] == "naelgr":
            return command(*words[1:])
        assert "--address" not in words, "a real radio's source would send packets"
        monkeypatch.setattr(sys, "argv", words)
        with pytest.raises(SystemExit) as stop:
            runpy.run_path(str(ROOT / "apps" / words[0]), run_name="__main__")
        return stop.value.code, *capsys.readouterr()

    return run


def logged_labels(name):
    text = Path(name).read_text()
    records = csv.DictReader(text.splitlines()) if name.endswith(".csv") else json_lines(text)
    return [record["modulation"] for record in records]


@commands("naelgr analyze")
def test_analyze(line, shell):
    status, output, errors = shell(line)
    assert status == 0 and "3 bursts" in errors
    assert labels_in(output) == ([] if " -o " in line else THREE)
    for name in {"pulses.csv", "all.jsonl"} & set(line.split()):
        assert logged_labels(name) == THREE
    if "report.html" in line:
        assert all(label in Path("report.html").read_text() for label in THREE)
    if "emitters.json" in line:
        assert json.loads(Path("emitters.json").read_text()) == []  # a lone pulse is no emitter


@commands("naelgr classify")
def test_classify(line, shell):
    scenes.mixed(2400, [("LFM", 200, scenes.lfm(2000, 2e6), 1e6)]).tofile("pulse.cf32")
    record = json.loads(shell(line)[1])
    assert record["modulation"] == "LFM"
    assert record["parameters"]["sweep"] == pytest.approx(2e6, rel=0.01)


@commands("naelgr demo")
def test_demo(line, shell):
    status, output, _ = shell(f"{line} --pulses 3")
    assert status == 0 and "3 of 3 " in output and "Costas" in Path("naelgr-demo.html").read_text()


@commands("naelgr companion")
def test_companion(line, shell, monkeypatch):
    monkeypatch.setattr(os, "execve", mock.Mock())
    shell(line)
    opened = Path(os.execve.call_args.args[1][-1])
    assert yaml.safe_load(opened.read_text())["options"]["parameters"]["id"] == line.split()[-1]


@commands("intercept_n210.py")
def test_the_receiver(line, shell):
    line = line.replace("--address 192.168.10.2", "--replay take.sigmf-meta")
    status, output, _ = shell(line.replace("--duration 5", "--duration 0.2"))
    labels = labels_in(output)
    assert status == 0 and f"{len(labels)} detected" in output
    assert labels[:3] == (["LFM", "Costas", "Barker"] if "--simulate" in line else THREE)
    if "--log" in line:
        assert logged_labels("pulses.jsonl") == THREE


@commands("naelgr evaluate held-out")
def test_evaluating_recordings(line, shell):
    shutil.copy(STORED / "tuned.safetensors", ".")
    scenes.write_sigmf("held-out", scenes.lessons(8), seed=1, marked=True)
    assert shell(line)[0] == 0
    results = json.loads(Path(line.split()[-1], "results.json").read_text())
    assert results["accuracy"]["value"] == (1 if "--model" in line else 0)


@commands("naelgr train --fine-tune")
def test_fine_tuning_an_old_model_further(line, shell):
    scenes.write_sigmf("mine-1", scenes.lessons(4), marked=True)
    shutil.copy(STORED / "tuned.safetensors", "old.safetensors")
    recipe = yaml.safe_load((RELEASED / "recipes" / "fine-tune.yml").read_text())
    for network in ("prn", "nan", "arn"):
        recipe[network] |= {"examples": 4, "steps": 1, "batch": 2}
    Path("brief.yml").write_text(yaml.safe_dump(recipe))
    status, output, _ = shell(f"{line} --model old.safetensors --recipe brief.yml --jobs 1")
    assert status == 0 and f"{scenes.OWN_CLASS}: 4 bursts\n" in output
    assert scenes.OWN_CLASS.encode() in Path("tuned.safetensors").read_bytes()


@commands("naelgr train --recipe", "naelgr evaluate --seed")
def test_a_long_command_is_understood_as_far_as_its_output(line, shell):
    Path("evaluation").mkdir()
    for earlier in ("nael.safetensors", "evaluation/report.md"):
        Path(earlier).write_text("precious")
    status, _, errors = shell(line)
    assert status == 1 and "give --overwrite" in errors
