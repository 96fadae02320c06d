"""The files of 0.2.0 still open, and its logs still grow. Only public names are used."""

import csv
import json
import resource
import shutil
from pathlib import Path

import pytest
from flowgraphs import pdu, send
from gnuradio import gr, naelgr
from programs import RELEASED, scenes
from signals import json_lines

STORED = RELEASED / "stored"
OLD_RECORDS = json_lines((STORED / "pulses.jsonl").read_text())
OLD_EMITTERS = json.loads((STORED / "emitters.json").read_text())
NEW_RECORD = OLD_RECORDS[0] | {"source": "today", "emitter_id": 99, "samples_file": "a, b"}
# Without these, a log is to today's code as a whole one will be to a release with more columns.
LATER = ("noise_density", "lead_in", "arn_ran", "samples_file")


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def read_json(name):
    return json.loads(Path(name).read_text())


def assert_same_meaning(new, old, times):
    """Fields may be added and estimates sharpened, but names, types and units stay."""
    assert {name: type(new[name]) for name in old} == {name: type(old[name]) for name in old}
    assert new["center_frequency"] == pytest.approx(
        old["center_frequency"], abs=0.1 * old["bandwidth"]
    )
    assert new["bandwidth"] == pytest.approx(old["bandwidth"], rel=0.5)
    assert new["duration"] == pytest.approx(old["duration"], rel=0.05)
    for name in times:
        assert new[name] == pytest.approx(old[name], abs=1e-5)
    if old["modulation"] != "unknown":  # which a later release may have a name for
        assert new["modulation"] == old["modulation"]
    for name, value in old["parameters"].items():
        assert new["parameters"][name] == pytest.approx(value, rel=0.03)


def test_a_recording_gives_the_records_and_emitters_that_it_gave(analyze):
    meta = scenes.write_sigmf("harbour", scenes.harbour())
    records = analyze(meta, "--emitters=new.json", "--library=every-condition.yml")
    for new, old in zip(records, OLD_RECORDS, strict=True):
        assert_same_meaning(new, old, ["start_time"])
        for name in ("snr_db", "pwr_db", "noise_density"):
            assert new[name] == pytest.approx(old[name], abs=1.5)
    for new, old in zip(read_json("new.json"), OLD_EMITTERS, strict=True):
        assert_same_meaning(new, old, ["first_seen", "last_seen", "pri"])
        for name in ("name", "ambiguous", "pulses", "pri_kind"):
            assert new[name] == old[name]


@pytest.mark.parametrize(
    ("library", "bursts", "tuning", "names"),
    [
        (RELEASED / "manual" / "library.yml", scenes.harbour()[:6], 9.4e9, ["Harbour radar"]),
        (
            STORED / "example-library.yml",
            scenes.example_emitters(),
            0,
            ["Harbour Watch", "Grasshopper", "Old Faithful", "Whisper Mk 2"],
        ),
    ],
    ids=["manual", "example"],
)
def test_a_library_names_its_emitters(library, bursts, tuning, names, analyze):
    analyze(scenes.write_sigmf("take", bursts, tuning), "--library", library, "--emitters=new.json")
    assert [emitter["name"] for emitter in read_json("new.json")] == names


def test_an_emitter_list_keeps_its_emitters_and_takes_new_ones():
    tracker = naelgr.emitter_tracker(library="every-condition.yml", path="emitters.json")
    give(tracker, OLD_RECORDS)
    listed = read_json("emitters.json")
    assert listed[: len(OLD_EMITTERS)] == OLD_EMITTERS
    assert [each["name"] for each in listed] == 2 * [each["name"] for each in OLD_EMITTERS]


def test_annotations_are_read_and_carried_over_whole(analyze):
    scenes.write_sigmf("harbour", scenes.harbour())
    Path("annotated.sigmf-data").symlink_to("harbour.sigmf-data")
    records = analyze("annotated.sigmf-meta", "--use-annotations", "-o", "again.sigmf-meta")
    old, again = (read_json(f"{name}.sigmf-meta")["annotations"] for name in ("annotated", "again"))
    assert len(again) == 2 * len(old) and all(each in again for each in old)
    for record, annotation in zip(records, old, strict=True):
        assert annotation["core:label"] in (record["modulation"], "unknown")
        assert record["start_time"] == pytest.approx(annotation["naelgr:start_time"], abs=1e-5)


def test_kept_bursts_are_labelled_as_their_log_says(command):
    rows = named_rows("live.csv")
    records = json_lines(command("classify", "--json", *(row["samples_file"] for row in rows))[1])
    assert [record["modulation"] for record in records] == [row["modulation"] for row in rows]


def test_a_version_1_model_names_its_own_class_and_a_library_its_emitter(analyze):
    bursts = scenes.in_turn(
        (scenes.OWN_CLASS, scenes.crossed(), 1e6, [10_000] * 4),
        ("LFM", scenes.lfm(2000, 2e6), -1e6, [10_000]),
        ("QPSK", scenes.shaped(scenes.qpsk_symbols(600), 8), 2e6, [10_000]),
    )
    models = "--model=tuned.safetensors", "--scf-model=scfnet.safetensors"
    meta = scenes.write_sigmf("take", bursts, seed=1)
    records = analyze(meta, *models, "--library=own-class.yml", "--emitters=new.json")
    assert [record["modulation"] for record in records] == [label for label, *_ in bursts]
    assert [emitter["name"] for emitter in read_json("new.json")] == ["Scissors"]


@pytest.mark.parametrize("mode", ["never", "always"])
def test_each_branch_of_a_version_1_model_knows_its_own_class(mode):
    window = scenes.mixed(2400, [(scenes.OWN_CLASS, 200, scenes.crossed(), 1e6)])
    result = naelgr.Recognizer(model="tuned.safetensors", mode=mode).recognize(window, scenes.RATE)
    assert (result.modulation, result.arn_ran) == (scenes.OWN_CLASS, mode == "always")


def give(block, records):
    flowgraph, feeder = gr.top_block(), naelgr.modulation_router(["CW"])
    flowgraph.msg_connect(feeder, "rest", block, "pdus")
    send(flowgraph, feeder, [pdu(record, [1]) for record in records])


def log_to(name):
    give(naelgr.pulse_logger(name), [NEW_RECORD])


def rows_of(name, encoding="utf-8"):
    with Path(name).open(encoding=encoding, newline="") as file:
        return list(csv.reader(file))


def named_rows(name, encoding="utf-8"):
    header, *rows = rows_of(name, encoding)
    return [dict(zip(header, row, strict=True)) for row in rows]


def save_csv(name, rows, encoding="utf-8", **dialect):
    with Path(name).open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture
def new_row():
    """`NEW_RECORD` as it stands in a log of its own."""
    log_to("fresh.csv")
    (row,) = named_rows("fresh.csv")
    assert (row["source"], row["modulation"], row["samples_file"]) == ("today", "LFM", "a, b")
    return row


@pytest.fixture
def short_rows():
    """Write `short.csv`, a log that lacks some of today's columns."""
    rows = [{k: v for k, v in row.items() if k not in LATER} for row in named_rows("pulses.csv")]
    save_csv("short.csv", rows)
    return rows


def assert_grown(name, old_rows, new_row, encoding="utf-8"):
    *kept, added = named_rows(name, encoding)
    blank = dict.fromkeys([*old_rows[0], *new_row], "")
    assert list(added) == list(blank)  # the old columns stay where they were
    assert kept == [blank | row for row in old_rows] and added == blank | new_row


def test_a_json_lines_log_takes_new_records():
    log_to("pulses.jsonl")
    *old, new = json_lines(Path("pulses.jsonl").read_text())
    assert old == OLD_RECORDS and NEW_RECORD.items() <= new.items()


@pytest.mark.parametrize("name", ["pulses.csv", "live.csv"])
def test_a_csv_log_takes_new_records(name, new_row):
    log_to(name)
    assert_grown(name, named_rows(STORED / name), new_row)


def test_a_csv_log_gains_the_columns_that_it_lacks_once(short_rows, new_row):
    log_to("short.csv")
    assert_grown("short.csv", short_rows, new_row)
    before, file = named_rows("short.csv"), Path("short.csv").stat().st_ino
    log_to("short.csv")
    assert_grown("short.csv", before, new_row)
    assert Path("short.csv").stat().st_ino == file


@pytest.mark.parametrize("lacking", [(), LATER])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_a_log_from_a_spreadsheet_keeps_the_users_columns_and_order(encoding, lacking, new_row):
    rows = [
        {"Remarque à moi": 'Ø 5" dish,\nsecond line'}
        | {name: row[name] for name in sorted(row) if name not in lacking}
        | {"checked": "007"}
        for row in named_rows("live.csv")
    ]
    save_csv("edited.csv", rows, encoding, quoting=csv.QUOTE_ALL, lineterminator="\n")
    start = Path("edited.csv").read_bytes()[:3]
    log_to("edited.csv")
    assert_grown("edited.csv", rows, new_row, encoding)
    assert encoding != "utf-8-sig" or Path("edited.csv").read_bytes().startswith(start)


def test_a_note_beyond_the_last_column_falls_under_no_new_one(short_rows):
    log = Path("short.csv")
    log.write_bytes(log.read_bytes().rstrip() + b",my note\r\n")
    log_to(log)
    header, *_, noted, _ = rows_of(log)
    assert noted[len(header) :] == ["my note"]


@pytest.mark.parametrize("name", ["pulses.csv", "short.csv"])
@pytest.mark.parametrize("torn", [b"a,1,2", b'a,1,"{""sweep"": 1', b'a,1,"{"'])
def test_a_torn_row_swallows_no_new_record(name, torn, short_rows, new_row):
    Path(name).write_bytes(Path(name).read_bytes() + torn)
    log_to(name)
    header, *old, broken, added = rows_of(name)
    assert len(old) == len(short_rows) and broken[:2] == ["a", "1"]
    assert dict(zip(header, added, strict=True)) == new_row


def test_a_log_that_gains_columns_keeps_its_link_and_permissions(short_rows, new_row):
    Path("short.csv").chmod(0o640)
    Path("link.csv").symlink_to("short.csv")
    log_to("link.csv")
    assert_grown("short.csv", short_rows, new_row)
    assert Path("link.csv").is_symlink() and Path("short.csv").stat().st_mode & 0o777 == 0o640


def test_a_log_is_left_whole_if_there_is_no_space_to_add_columns(short_rows):
    before, files = Path("short.csv").read_bytes(), set(Path().iterdir())
    logger, limits = naelgr.pulse_logger, resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match=r"short\.csv"):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (len(before), limits[1]))
            logger("short.csv")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert Path("short.csv").read_bytes() == before and set(Path().iterdir()) == files


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"source,duration\nradio,5", "no column burst_id"),
        (b"burst_id;start_time;center_frequency\n", "no column burst_id"),
        (b"\n", "no column burst_id"),
        (b"\x89PNG\xff\xfe", "no column burst_id"),
        (b"burst_id,start_time,center_frequency,start_time\n", "start_time twice"),
        (b'burst_id,start_time,center_frequency\n"' + b"x" * 200_000, "cannot be read as CSV"),
    ],
    ids=["foreign", "semicolons", "blank", "binary", "repeated", "endless"],
)
def test_a_file_that_is_no_log_is_refused_and_left_alone(content, cause):
    Path("other.csv").write_bytes(content)
    with pytest.raises(naelgr.InputError, match=f"other.csv .*{cause}"):
        naelgr.pulse_logger("other.csv")
    assert Path("other.csv").read_bytes() == content
