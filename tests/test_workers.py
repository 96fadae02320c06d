import multiprocessing
import subprocess
import sys

import pmt
import psutil
import pytest
from flowgraphs import Chain, feed, pdu, stored, wait_until
from gnuradio import blocks, naelgr
from gnuradio.naelgr.blocks.pmts import fields_of
from gnuradio.naelgr.burst import Burst
from gnuradio.naelgr.evaluation import trials
from gnuradio.naelgr.fields import PDU_ONLY
from gnuradio.naelgr.imaging.window import burst_in_window
from gnuradio.naelgr.recognition.classifier import Stages
from gnuradio.naelgr.recognition.comms import CommsClassifier
from gnuradio.naelgr.recognition.team import Team
from gnuradio.naelgr.simulation import protocols
from signals import RATE, chirp


@pytest.fixture
def team():
    stages = Stages(radar_only=True)
    team = Team(stages.classifier())
    team.hire(stages, 1)
    team.wait_until_ready()
    return team


@pytest.fixture
def batches(team, rng):
    samples, sent = protocols.stream(rng, 24, -8)
    windows = (samples[pulse.start - 50 : pulse.end + 50] for pulse in sent)
    bursts = [burst_in_window(window, RATE, team.classifier.card.image) for window in windows]
    return [(first, bursts[first : first + 3]) for first in range(0, 24, 3)]


def alone(team, batches):
    return [(tag, team.classifier.label(bursts)) for tag, bursts in batches]


@pytest.mark.parametrize("mode", ["adaptive", "always"])
def test_a_worker_gives_the_same_labels_in_the_same_order(team, batches, mode, monkeypatch):
    team.classifier.set_mode(mode)
    expected = alone(team, batches)
    assert list(team.label(batches)) == expected
    monkeypatch.setattr(team.classifier, "label", None)  # so only the worker can have answered
    assert list(team.label(batches[:2])) == expected[:2]


def test_nothing_is_lost_when_a_worker_dies(team, batches, caplog):
    def dying():
        yield from batches[:2]
        team._workers[0]._process.kill()
        yield from batches[2:]

    assert list(team.label(dying())) + list(team.label(batches)) == 2 * alone(team, batches)
    assert "worker process ended" in caplog.text


def test_what_was_found_before_a_read_error_is_labelled(team, batches):
    def failing():
        yield from batches[:2]
        raise OSError

    labelled = []
    with pytest.raises(OSError):
        labelled.extend(team.label(failing()))
    assert labelled == alone(team, batches[:2])


def test_a_worker_does_not_outlive_a_killed_program():
    script = (
        "from gnuradio import naelgr; block = naelgr.nael_classifier(workers=1);"
        "print(block._team._workers[0]._process.pid, flush=True); input()"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script], stdin=pipe, stdout=pipe) as program:
        worker = psutil.Process(int(program.stdout.readline()))
        program.kill()
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


def test_a_record_reads_the_same_from_memory_as_from_its_pmt(rng):
    chain = Chain(blocks.vector_source_c(protocols.stream(rng, 12, 0)[0]))
    chain.run()
    records = [pmt.car(pdu) for pdu in stored(chain.sink)]
    copies = [pmt.deserialize_str(pmt.serialize_str(record)) for record in records]
    assert len(records) == 12
    assert [fields_of(r, PDU_ONLY) for r in records] == [fields_of(c, PDU_ONLY) for c in copies]


def test_a_long_burst_can_be_named_in_a_forked_child(recognizer):
    samples = chirp(400_000)

    def name_it():
        assert recognizer.recognize(samples, RATE).modulation == "LFM"

    name_it()
    child = multiprocessing.get_context("fork").Process(target=name_it, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_the_communications_stage_shares_the_worker(team, rng, monkeypatch):
    classifier = CommsClassifier()
    bursts = [Burst({"sample_rate": 1.0}, trials.comms(20, n, rng).window) for n in range(4)]
    expected, second = classifier.label(bursts), Team(classifier)
    second.hire(Stages(), 1)
    second.wait_until_ready()
    monkeypatch.setattr(classifier, "label", None)
    assert list(second.label([(0, bursts)])) == [(0, expected)] and all(expected)
    assert second._workers == team._workers


def test_a_burst_that_cannot_be_labelled_costs_its_batch_nothing(rng):
    window, block = trials.comms(20, 2, rng).window, naelgr.scf_classifier()
    sent = [pdu(fields, window) for fields in ({}, {"noise_density": 1e9}, {})]
    labels = [pmt.to_python(pmt.car(each))["modulation"] for each in feed(block, sent)]
    assert labels == ["QPSK", "unknown", "QPSK"] and block.malformed == 1
    assert not any(worker.has_ended for worker in block._team._workers)
