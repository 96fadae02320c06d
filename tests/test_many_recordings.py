import os
import signal
import threading

import pytest
from distributed import Client, LocalCluster
from flowgraphs import wait_until
from gnuradio.naelgr.analysis import jobs
from signals import json_lines, three_pulses, write_sigmf


@pytest.fixture
def folder(tmp_path):
    for day in ("monday", "tuesday"):
        (tmp_path / "takes" / day).mkdir(parents=True)
        for name in ("a", "b"):
            write_sigmf(tmp_path / "takes" / day / name, three_pulses())
    (tmp_path / "takes" / "notes.txt").write_text("no recording")
    return tmp_path / "takes"


def test_folders_and_patterns(folder, command):
    status, output, _ = command("analyze", "--json", folder)
    sources = [record["source"] for record in json_lines(output)]
    days = ("monday", "tuesday")
    assert status == 0 and len(sources) == 12
    assert sources[::3] == [f"{day}/{name}.sigmf-meta" for day in days for name in "ab"]
    assert len(json_lines(command("analyze", "--json", folder / "**" / "a.*")[1])) == 6
    assert "no recordings found" in command("analyze", folder / "*.wav")[2]


def test_jobs_give_the_same_records_and_a_bad_file_stops_nothing(folder, command):
    expected = command("analyze", "--json", folder)[1]
    (folder / "broken.sigmf-meta").write_text("{")
    status, output, errors = command("analyze", "--json", "--jobs", 2, folder)
    assert (status, output) == (1, expected) and "broken.sigmf-meta" in errors


def test_a_rerun_skips_what_is_finished(folder, command, tmp_path, monkeypatch):
    log, analyze, analysed = tmp_path / "all.jsonl", jobs.analyze, []
    expected = command("analyze", "--json", folder)[1]

    def interrupted_once(recording, *more):
        analysed.append(recording.name)
        if len(analysed) == 3:
            raise KeyboardInterrupt
        return analyze(recording, *more)

    monkeypatch.setattr(jobs, "analyze", interrupted_once)
    assert command("analyze", folder, "-o", log)[0] == 130
    status, _, errors = command("analyze", folder, "-o", log, "--resume")
    assert (status, len(analysed), log.read_text()) == (0, 5, expected) and "2 of 4" in errors
    os.utime(folder / "monday" / "a.sigmf-data", (1, 1))
    assert "3 of 4" in command("analyze", folder, "-o", log, "--resume")[2]
    # With fewer recordings, the log would lose the records of the others.
    assert command("analyze", folder / "monday", "-o", log, "--resume")[0] == 1
    assert log.read_text() == expected
    (tmp_path / "mine.csv").write_text("precious")
    assert command("analyze", folder, "-o", log, "-o", tmp_path / "mine.csv", "--resume")[0] == 1
    assert (tmp_path / "mine.csv").read_text() == "precious"


def test_a_cluster_gives_the_same_records_although_a_worker_is_killed(folder, command):
    expected = command("analyze", "--json", folder)[1]
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **local) as cluster, Client(cluster) as client:
        pids, killed = client.run(os.getpid), []

        def kill_a_busy_worker():
            wait_until(lambda: any(client.processing().values()))
            killed.append(next(pids[name] for name, tasks in client.processing().items() if tasks))
            os.kill(killed[0], signal.SIGKILL)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        status, output, _ = command(
            "analyze", "--json", folder, "--scheduler", cluster.scheduler_address
        )
        killer.join()
    assert killed and (status, output) == (0, expected)


def test_a_recording_counts_once_beside_its_annotations(command, tmp_path):
    meta = write_sigmf(tmp_path / "take", three_pulses())
    assert command("analyze", meta, "-o", tmp_path / "marked.sigmf-meta")[0] == 0
    assert "3 bursts" in command("analyze", tmp_path)[2]
