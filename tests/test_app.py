"""The N210 app. No test makes a real UHD source, which would send packets: see `radio`."""

import itertools
import signal
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pmt
import pytest
import zmq
from flowgraphs import Live, tag, time_tag, wait_until
from gnuradio import blocks, uhd
from gnuradio.naelgr.cli import intercept
from gnuradio.naelgr.cli import radio as radio_module
from signals import are_the_three, json_lines, three_pulses, write_sigmf

APP = Path(__file__).parents[1] / "apps" / "intercept_n210.py"


@pytest.fixture(autouse=True)
def radio(monkeypatch):
    """A stand-in for `uhd.usrp_source` that records its calls and tags its samples as UHD does."""
    tags = [
        time_tag(0, 1.8e9),
        tag(0, "rx_rate", 1e6),
        tag(0, "rx_freq", 1.9e9),
        time_tag(90_000, 1.8e9 + 1),
    ]
    source = mock.create_autospec(uhd.usrp_source, instance=True)
    source.stream = blocks.vector_source_c(three_pulses(), tags=tags)
    source.to_basic_block = source.stream.to_basic_block
    source.get_samp_rate.return_value = 1e6
    source.get_freq_range.return_value = uhd.meta_range(400e6, 4.4e9, 1.0)
    source.get_gain.side_effect = lambda channel: min(source.set_gain.call_args.args[0], 38)
    source.get_time_now.return_value = uhd.time_spec(1.8e9)
    source.get_center_freq.side_effect = lambda channel: (
        source.set_center_freq.call_args.args[0].target_freq
    )
    monkeypatch.setattr(uhd, "usrp_source", mock.Mock(return_value=source))
    monkeypatch.setattr(signal, "signal", mock.Mock())
    return source


@pytest.fixture
def app(capfd):
    def run(*arguments):
        try:
            status = intercept.main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run


def test_the_radio_is_set_up_and_its_tags_are_trusted(app, radio, tmp_path, caplog):
    options = (
        "--address 192.0.2.7 --frequency 1.9G --rate 1.01M --gain 12 --antenna RX2 --subdevice A:0"
    )
    status, output, _ = app(
        *options.split(), "--lo-offset=6M", "--wire-format=sc8", "--log", tmp_path / "log.jsonl"
    )
    address, stream = uhd.usrp_source.call_args.args
    assert (status, address, stream.otw_format) == (0, "addr=192.0.2.7", "sc8")
    request = radio.set_center_freq.call_args.args[0]
    assert (request.target_freq, request.rf_freq) == (1.9e9, 1.906e9)
    radio.set_gain.assert_called_once_with(12, 0)
    radio.set_antenna.assert_called_once_with("RX2", 0)
    radio.set_subdev_spec.assert_called_once_with("A:0", 0)
    radio.set_time_now.assert_called_once()
    records = json_lines((tmp_path / "log.jsonl").read_text())
    assert are_the_three(records) and records[2]["start_time"] == pytest.approx(
        1.8e9 + 1.02, abs=1e-4
    )
    assert "3 detected, 3 labelled, 0 dropped, 910000 lost samples" in output
    clock, label, _, megahertz, *_ = output.split()
    assert (clock[:10], label, float(megahertz)) == (
        "08:00:00.0",
        "LFM",
        pytest.approx(1900.1, abs=1e-3),
    )
    assert "nearest rate" in caplog.text


@pytest.mark.parametrize(("name", "input_name"), [("pps", "external"), ("gpsdo", "gpsdo")])
def test_time_sources(name, input_name, app, radio, monkeypatch):
    monkeypatch.setattr(radio_module, "time", mock.Mock(time=lambda: 99.9, monotonic=lambda: 0))
    radio.get_time_last_pps.side_effect = [uhd.time_spec(float(n)) for n in (5, 5, 6)]
    radio.get_mboard_sensor.return_value.to_int.return_value = 500
    assert app("--address=192.0.2.7", "--frequency=1G", "--time-source", name)[0] == 0
    radio.set_time_source.assert_called_once_with(input_name, 0)
    assert radio.set_time_next_pps.call_args.args[0].get_real_secs() == (
        101 if name == "pps" else 501
    )


def test_scanning_steps_through_the_frequencies(app, radio):
    radio.stream.set_repeat(True)
    tunings = []

    def retune(request, channel):
        tunings.append(request.target_freq)
        radio.stream.set_repeat(len(tunings) < 5)

    radio.set_center_freq.side_effect = retune
    assert (
        app(
            "--address=192.0.2.7", "--frequency=1G,2G", "--frequency=3G", "--dwell=20ms", "--quiet"
        )[0]
        == 0
    )
    assert tunings[:5] == [1e9, 2e9, 3e9, 1e9, 2e9]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "one of the arguments --address --replay --simulate is required"),
        ("--address= --frequency=1G", "must be an IP address"),
        ("--address=type=usrp2 --frequency=1G", "must be an IP address"),
        ("--address=192.0.2.7", "needs --frequency"),
        ("--address=192.0.2.7 --frequency=1G --rate=50M", "--rate as sc16"),
        ("--address=192.0.2.7 --frequency=1G --model=none", "no such model"),
        ("--simulate --rate=fast", "not a frequency"),
        ("--simulate --publish=99999", "cannot publish"),
        ("--replay=none.cf32", "no such file"),
    ],
)
def test_a_mistake_gets_one_line_and_reaches_no_radio(arguments, cause, app):
    status, _, errors = app(*arguments.split())
    assert status and cause in errors and errors.count("\n") == 1
    uhd.usrp_source.assert_not_called()


def test_a_radio_that_does_not_answer(app):
    uhd.usrp_source.side_effect = RuntimeError("LookupError: No devices found for\n addr")
    status, _, errors = app("--address=192.0.2.7", "--frequency=1G")
    assert (
        status == 1
        and errors.startswith("naelgr: the radio at 192.0.2.7")
        and errors.count("\n") == 1
    )


def test_replay_with_a_duration(app, tmp_path):
    status, output, _ = app(
        "--replay", write_sigmf(tmp_path / "take", three_pulses()), "--duration=90ms"
    )
    assert status == 0 and [line.split()[2] for line in output.splitlines()[:-1]] == ["LFM", "P4"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signals_and_zeromq(number, tmp_path):
    log = tmp_path / "log.jsonl"
    with zmq.Context() as context, context.socket(zmq.SUB) as subscriber:
        with context.socket(zmq.PUB) as probe:
            port = probe.bind_to_random_port("tcp://127.0.0.1")
        command = [
            sys.executable,
            APP,
            "--simulate",
            "--rate=2M",
            "--log",
            log,
            f"--publish={port}",
        ]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        try:
            subscriber.subscribe(b"")
            subscriber.connect(f"tcp://127.0.0.1:{port}")
            assert subscriber.poll(120_000)
            assert "modulation" in pmt.to_python(pmt.car(pmt.deserialize_str(subscriber.recv())))
            wait_until(lambda: log.read_text().count("\n") >= 3)
            process.send_signal(number)
            output, _ = process.communicate(timeout=60)
        finally:
            process.kill()
    count = len(json_lines(log.read_text()))
    if number != signal.SIGKILL:
        assert process.returncode == 0 and f"{count} detected" in output.splitlines()[-1]


def test_a_silent_radio_is_reported_and_ends_the_run(app, radio, monkeypatch):
    monkeypatch.setattr("gnuradio.naelgr.cli.receiver._SILENT_SECONDS", 0.5)
    radio.to_basic_block = Live(three_pulses()).to_basic_block
    status, output, errors = app("--address=192.0.2.7", "--frequency=1G", "--duration=100")
    assert status == 1 and "3 detected, 3 labelled" in output
    assert "the radio at 192.0.2.7: no samples" in errors


def test_a_radio_that_fails_at_a_retune_ends_the_run(app, radio):
    radio.stream.set_repeat(True)
    radio.get_time_now.side_effect = RuntimeError("no control response")
    status, output, errors = app("--address=192.0.2.7", "--frequency=1G,2G", "--dwell=20ms")
    assert status == 1 and "Summary" in output and "192.0.2.7: no control response" in errors


def test_a_frequency_out_of_range_is_refused_and_a_clipped_gain_is_told(app, radio, caplog):
    status, _, errors = app("--address=192.0.2.7", "--frequency=1G,5.8G")
    assert status == 1 and errors.count("\n") == 1 and "not to 5.8" in errors
    radio.set_center_freq.assert_not_called()
    assert app("--address=192.0.2.7", "--frequency=1G", "--gain=60")[0] == 0
    assert "gain is 38 dB" in caplog.text


@pytest.mark.parametrize(
    ("options", "peak"),
    [("", ""), ("--wire-format=sc8", "0.0625"), ("--wire-format=sc8 --peak=0.5", "0.5")],
)
def test_sc8_is_scaled_for_weak_signals(options, peak, app):
    assert app("--address=192.0.2.7", "--frequency=1G", *options.split())[0] == 0
    assert uhd.usrp_source.call_args.args[1].args.to_string() == (peak and f"peak={peak}")


def test_an_external_reference_must_lock(app, radio, monkeypatch):
    clock = mock.Mock(time=lambda: 99.9, monotonic=itertools.count().__next__)
    monkeypatch.setattr(radio_module, "time", clock)
    radio.get_time_last_pps.side_effect = map(uhd.time_spec, itertools.count(0.0))
    options = (
        "--address=192.0.2.7",
        "--frequency=1G",
        "--time-source=pps",
        "--clock-source=external",
    )
    assert app(*options)[0] == 0
    radio.set_clock_source.assert_called_once_with("external", 0)
    radio.get_mboard_sensor.return_value.to_bool.return_value = False
    status, _, errors = app(*options)
    assert status == 1 and "no lock to the external reference" in errors


def test_the_receiver_ends_when_its_only_reader_does():
    command, pipe = [sys.executable, APP, "--simulate", "--rate=1M"], subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            assert " MHz " in process.stdout.readline()
            process.stdout.close()
            assert process.wait(60) == 141 and "Traceback" not in process.stderr.read()
        finally:
            process.kill()
