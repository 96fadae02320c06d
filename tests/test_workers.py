import multiprocessing
import os
import signal
import subprocess
import sys

import pmt
import psutil
import pytest
from flowgraphs import Chain, feed, pdu, stored, wait_until
from gnuradio import blocks, naelgr
from gnuradio.naelgr.analysis import jobs
from gnuradio.naelgr.blocks.pmts import fields_of
from gnuradio.naelgr.evaluation import trials
from gnuradio.naelgr.imaging.region import Region
from gnuradio.naelgr.imaging.window import region_in_window
from gnuradio.naelgr.pdw import Pdw, Stream
from gnuradio.naelgr.recognition.classifier import Stages
from gnuradio.naelgr.recognition.comms import CommsClassifier
from gnuradio.naelgr.recordings.fields import PDU_ONLY
from gnuradio.naelgr.simulation import protocols
from gnuradio.naelgr.workers import labelling
from gnuradio.naelgr.workers.labelling import Labeller
from gnuradio.naelgr.workers.pool import Pool
from signals import RATE, chirp, json_lines, three_pulses, write_sigmf


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def ready(classifier, stages):
    labeller = Labeller(classifier, stages, 1)
    labeller.wait_until_ready()
    return labeller


@pytest.fixture
def labeller():
    stages = Stages(radar_only=True)
    return ready(stages.classifier(), stages)


@pytest.fixture
def batches(labeller, rng):
    samples, sent = protocols.stream(rng, 24, -8)
    windows = (samples[pulse.start - 50 : pulse.end + 50] for pulse in sent)
    regions = [
        region_in_window(window, Stream(RATE), labeller.classifier.card.image) for window in windows
    ]
    return [(first, regions[first : first + 3]) for first in range(0, 24, 3)]


def alone(labeller, batches):
    return [(tag, labeller.classifier.label(regions)) for tag, regions in batches]


@pytest.mark.parametrize("mode", ["adaptive", "always"])
def test_a_worker_gives_the_same_labels_in_the_same_order(labeller, batches, mode, monkeypatch):
    labeller.classifier.set_mode(mode)
    expected = alone(labeller, batches)
    assert list(labeller.label(batches)) == expected
    monkeypatch.setattr(labeller.classifier, "label", None)  # so only the worker can have answered
    assert list(labeller.label(batches[:2])) == expected[:2]


@pytest.mark.parametrize(
    ("number", "news"), [(signal.SIGKILL, "ended"), (signal.SIGSTOP, "stopped answering")]
)
def test_a_worker_that_dies_or_sticks_loses_nothing_and_is_replaced(
    number, news, labeller, batches, caplog, monkeypatch
):
    worker, expected = (
        psutil.Process(labeller.pool.submit(os.getpid).result()),
        alone(labeller, batches),
    )

    def failing():
        worker.send_signal(number)
        yield from batches

    with monkeypatch.context() as patch:
        patch.setattr(
            labelling, "_patience", lambda regions: 0.2 if number == signal.SIGSTOP else 60
        )
        assert list(labeller.label(failing())) + list(labeller.label(batches)) == 2 * expected
    assert f"worker process {news}" in caplog.text
    wait_until(lambda: is_gone(worker))
    labeller.wait_until_ready()
    monkeypatch.setattr(labeller.classifier, "label", None)  # so only a worker can have answered
    assert list(labeller.label(batches[:2])) == expected[:2]


def test_workers_that_cannot_load_are_reported_and_not_started_for_ever(batches, caplog):
    stages = Stages(radar_only=True)
    labeller = Labeller(stages.classifier(), stages._replace(mode="unheard of"), 1)
    labeller._starts.extend([labeller._starts[0]] * 9)
    labeller.wait_until_ready()
    assert list(labeller.label(batches)) == alone(labeller, batches)
    assert caplog.text.count("could not load") == 1 and "unheard of" in caplog.text
    assert labeller.pool.is_ended


def test_a_stuck_worker_does_not_keep_a_program_from_ending():
    script = (
        "import os, signal; from gnuradio.naelgr.workers.pool import Pool; pool = Pool(1);"
        "os.kill(pool.submit(os.getpid).result(), signal.SIGSTOP); pool.submit(len, bytes(10**6))"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_a_pool_ends_although_a_result_was_half_sent():
    pool = Pool(1)
    worker = psutil.Process(pool.submit(os.getpid).result())
    os.write(pool._executor._result_queue._writer.fileno(), b"\0\0\1\0half")
    future = pool.submit(len, "")
    pool.end()
    assert future.exception(60) and is_gone(worker)


def test_a_killed_worker_costs_no_task_and_one_that_kills_fails_alone(tmp_path):
    def dying(times):
        with (tmp_path / str(times)).open("a") as file:
            print(file=file, flush=True)
            if file.tell() <= times:
                os.kill(os.getpid(), signal.SIGKILL)
        return times

    with jobs.workers(2, None) as submit:
        once, always, never = (submit(dying, times) for times in (1, 9, 0))
        assert (once.result(), never.result()) == (1, 0) and "died" in str(always.exception())


@pytest.mark.parametrize("victim", ["worker", "program"])
def test_analyze_jobs_when_a_process_is_ended(victim, tmp_path):
    for name in "abcd":
        write_sigmf(tmp_path / name, three_pulses())
    command = [sys.executable, "-m", "gnuradio.naelgr", "analyze", "--json", "-j2", tmp_path]
    with psutil.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as program:

        def workers():
            return [each for each in program.children() if "LokyProcess" in str(each.cmdline())]

        try:
            wait_until(lambda: len(workers()) == 2)
            started = workers()
            started[0].kill() if victim == "worker" else program.terminate()
            output, errors = program.communicate(timeout=120)
        finally:
            if program.poll() is None:
                program.kill()
    assert all(map(is_gone, started)) and "Traceback" not in errors and "leaked" not in errors
    assert (program.returncode, len(json_lines(output))) == (
        (0, 12) if victim == "worker" else (143, 0)
    )


def test_what_was_found_before_a_read_error_is_labelled(labeller, batches):
    def failing():
        yield from batches[:2]
        raise OSError

    labelled = []
    with pytest.raises(OSError):
        labelled.extend(labeller.label(failing()))
    assert labelled == alone(labeller, batches[:2])


def test_a_worker_does_not_outlive_a_killed_program():
    script = (
        "import os; from gnuradio import naelgr; block = naelgr.nael_classifier(workers=1);"
        "print(block._labeller.pool.submit(os.getpid).result(), flush=True); input()"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script], stdin=pipe, stdout=pipe) as program:
        worker = psutil.Process(int(program.stdout.readline()))
        program.kill()
    wait_until(lambda: is_gone(worker))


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


def test_the_communications_stage_shares_the_worker(labeller, rng, monkeypatch):
    classifier = CommsClassifier()
    regions = [
        Region(Pdw(Stream(), decimation=1), trials.comms(20, n, rng).window) for n in range(4)
    ]
    expected, second = classifier.label(regions), ready(classifier, Stages())
    monkeypatch.setattr(classifier, "label", None)
    assert list(second.label([(0, regions)])) == [(0, expected)] and all(
        s[0].label for s in expected
    )
    assert second.pool is labeller.pool


def test_a_burst_that_cannot_be_labelled_costs_its_batch_nothing(rng, monkeypatch):
    window, block = trials.comms(20, 2, rng).window, naelgr.scf_classifier(workers=0)
    signals_in = CommsClassifier.signals_in
    monkeypatch.setattr(
        CommsClassifier, "signals_in", lambda *a: 1 / 0 if a[1].pdw.burst_id else signals_in(*a)
    )
    sent = [pdu(fields, window) for fields in ({}, {"burst_id": 1}, {})]
    labels = [pmt.to_python(pmt.car(each))["modulation"] for each in feed(block, sent)]
    assert labels == ["QPSK", "unknown", "QPSK"] and (block.malformed, block.failures) == (0, 1)


def test_a_task_that_fails_is_reported_and_leaves_the_worker_running(labeller, batches, caplog):
    broken = [region._replace(samples=None) for region in batches[0][1]]
    assert list(labeller.label([(0, broken)], label_here=len)) == [(0, 3)]
    assert labeller.pool.submit(len, "ab").result() == 2
    assert "failed on a batch" in caplog.text and "Traceback" in caplog.text


def test_each_signal_of_a_region_gets_a_pdu(rng, monkeypatch):
    chain = Chain(blocks.vector_source_c(protocols.stream(rng, 3, 5)[0]), workers=0)
    classifier = chain.classifier._labeller.classifier
    label = classifier.label
    monkeypatch.setattr(classifier, "label", lambda regions: [2 * each for each in label(regions)])
    chain.run()
    assert [record["burst_id"] for record in chain.records()] == [0, 0, 1, 1, 2, 2]
    assert chain.tagger.counts() == {"detected": 6, "labelled": 6, "dropped": 0, "lost_samples": 0}
