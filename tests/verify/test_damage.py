"""Datasets that cannot all be read, users' adapters, and runs that are cut short."""

import json
import signal
import time

import pytest

import dsroundtrip
from verify.datasets_on_disk import MODES, differences, edited, stored, table

ROWS = table()
VERIFY = ("verify", "data.jsonl", "--adapter", "store.py", "--against", "rows.jsonl")
STORE = """
import json, os, random, time

class Rows:
    def __init__(self, path):
        self.rows = [json.loads(line) for line in path.open()]
    def __len__(self):
        return len(self.rows)
    def __getitem__(self, number):
        return look(self.rows[number])

def look(row):
    return row

read = Rows
"""


def adapter(project, changes, rows=ROWS):
    project.file("store.py", STORE + changes)
    project.rows(rows, "data.jsonl")
    project.rows(ROWS)


@pytest.mark.parametrize("mode", MODES)
def test_a_missing_chunk_is_placed_and_the_rest_is_checked(tmp_path, mode):
    dataset = stored(edited(ROWS, 250, score=-1.0), tmp_path, "litdata")
    (dataset / "chunk-0-1.bin").unlink()
    run = dsroundtrip.verify(dataset, stored(ROWS, tmp_path), out=tmp_path / "out", **MODES[mode])
    unreadable = [(row, "", "unreadable") for row in range(100, 200)]
    assert differences(tmp_path / "out") == [*unreadable, (250, "score", "value")]
    assert "chunk-0-1.bin" in run.findings[1].message and run.verification.missing == 0


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("litdata", "chunk-0-1.bin"),
        ("litdata-zstd", "chunk-0-1.*bin"),
        ("saved", "data-00001-*"),
        ("parts", "part-3.parquet"),
        ("rows.jsonl.gz", ""),
        ("rows.jsonl.zst", ""),
        ("rows.json", ""),
        ("rows.arrow", ""),
        ("rows.arrows", ""),
    ],
)
def test_a_file_that_is_cut_off_fails_without_a_source(tmp_path, name, file):
    dataset = stored(ROWS, tmp_path, name)
    assert dsroundtrip.verify(dataset).ok
    damaged = next(dataset.glob(file)) if file else dataset
    damaged.write_bytes(damaged.read_bytes()[: damaged.stat().st_size // 2])
    run = dsroundtrip.verify(dataset)
    assert run.exit_status == 1 and damaged.name in run.findings[0].message
    assert run.verification.compared >= 200 or not file


def test_rows_of_a_broken_file_are_not_called_lost(tmp_path):
    dataset = stored(edited(ROWS, 299, score=-1.0), tmp_path, "parts")
    (dataset / "part-1.parquet").write_bytes(b"nothing")
    dsroundtrip.verify(dataset, stored(ROWS, tmp_path), out=tmp_path / "out")
    unreadable = [(row, "", "unreadable") for row in range(25, 50)]
    assert differences(tmp_path / "out") == [*unreadable, (299, "score", "value")]


def test_an_index_that_miscounts(tmp_path):
    dataset = stored(ROWS, tmp_path, "litdata")
    index = json.loads((dataset / "index.json").read_text())
    index["chunks"][1]["chunk_size"] = 90
    (dataset / "index.json").write_text(json.dumps(index))
    run = dsroundtrip.verify(dataset)
    assert run.exit_status == 1 and "holds 100 rows, and index.json says 90" in run.findings[-1].message


def test_a_bad_line_fails_in_the_dataset_and_leaves_the_source_unchecked(tmp_path):
    whole, damaged = stored(ROWS, tmp_path), stored(ROWS, tmp_path / "damaged")
    damaged.write_text(damaged.read_text().replace('{"id": 7,', '{"id" 7,'))
    for mode in MODES.values():
        run = dsroundtrip.verify(damaged, whole, out=tmp_path / "out", **mode)
        assert differences(tmp_path / "out") == [(7, "", "unreadable")] and "line 8" in run.findings[0].message
        run = dsroundtrip.verify(whole, damaged, **mode)
        assert (run.exit_status, run.findings) == (2, []) and "line 8" in run.unchecked[0]


def test_allowing_unreadable_rows_does_not_hide_lost_ones(tmp_path):
    damaged = stored(ROWS[:-5], tmp_path / "damaged")
    damaged.write_text(damaged.read_text().replace('{"id": 7,', '{"id" 7,'))
    assert dsroundtrip.verify(damaged, stored(ROWS, tmp_path), key="id", allow=["unreadable"]).exit_status == 1


@pytest.mark.parametrize("pairing", [(), ("--key", "id")])
@pytest.mark.parametrize(
    ("fault", "kind"), [("os.abort()", "crash"), ("1 / 0", "unreadable"), ("time.sleep(99)", "hang")]
)
@pytest.mark.usefixtures("real_workers")
def test_a_deadly_row_is_named_and_the_rest_is_checked(project, fault, kind, pairing):
    adapter(project, f"def look(row):\n    return {fault} if row['id'] == 120 else row", edited(ROWS, 200, score=-1.0))
    assert "row 120 of the dataset" in project.run(*VERIFY, *pairing, "--deadline", 1, status=1)
    assert differences(project.out) == [(120, "", kind), (200, "score", "value")]
    assert not project.processes()


@pytest.mark.usefixtures("real_workers")
def test_when_every_row_is_deadly_the_rest_is_said_to_be_unchecked(project):
    adapter(project, "def look(row):\n    os.abort()")
    assert "Not checked" in project.run(*VERIFY, "--allow", "crash", status=2)


@pytest.mark.usefixtures("real_workers")
def test_an_adapter_that_dies_as_it_is_imported_says_nothing_of_the_dataset(project):
    adapter(project, "os.abort()")
    output = " ".join(project.run(*VERIFY, status=2).split())
    assert "the adapter cannot be used: importing it ended in SIGABRT" in output


def test_a_stream_that_breaks_off(project):
    adapter(project, "def read(path):\n    yield from Rows(path).rows[:290]\n    raise OSError('gone')")
    assert "gone" in project.run(*VERIFY, status=1)
    assert differences(project.out) == [(row, "", "unreadable") for row in range(290, 300)]


def test_a_length_that_is_wrong(project):
    adapter(project, "Rows.__len__ = lambda self: 299")
    assert "len() of data.jsonl is 299" in project.run(*VERIFY, status=1)


def test_an_adapter_that_shuffles_anew_each_time(project):
    shuffling = "rows = 'unordered'\ndef read(path):\n    return random.SystemRandom().sample(Rows(path).rows, 300)"
    adapter(project, shuffling)
    project.run(*VERIFY, status=0)
    adapter(project, shuffling, edited(ROWS, 9, score=-1.0))
    project.run(*VERIFY, status=1)
    assert differences(project.out) == [(9, "score", "value")]


def test_a_source_that_changes_is_refused(project):
    project.file("source.py", "import os\ndef samples():\n    return [{'id': 1, 'x': os.urandom(9).hex()}]")
    arguments = ("verify", project.rows([{"id": 1, "x": ""}]), "--against", "source.py", "--key", "id")
    assert "other rows when it was read a second time" in project.run(*arguments, status=2)


@pytest.mark.usefixtures("real_workers")
def test_expected_is_what_must_be_there_and_write_is_never_called(project):
    hooks = "def expected(samples):\n    return [row for row in samples if row['ok']]\ndef write(*_):\n    os.abort()"
    adapter(project, hooks, [row for row in ROWS if row["ok"]])
    project.run(*VERIFY, status=0)
    adapter(project, hooks)
    project.run(*VERIFY, status=1)


@pytest.mark.usefixtures("real_workers")
def test_ctrl_c_keeps_what_was_found(project):
    slow = "def look(row):\n    time.sleep(0.2 * (row['id'] > 9))\n    return row"
    adapter(project, slow, edited(ROWS, 3, score=-1.0))
    process = project.start(*VERIFY)
    assert "rows/s" in (progress := process.stdout.readline()) and " left" in progress
    process.send_signal(signal.SIGINT)
    assert "INCOMPLETE" in process.communicate(timeout=60)[0] and process.returncode == 2
    assert differences(project.out) == [(3, "score", "value")] and not project.record["complete"]
    time.sleep(0.5)
    assert not project.processes()


@pytest.mark.parametrize("pairing", [(), ("--key", "id")])
def test_a_package_that_the_reader_lacks_is_not_damage(project, pairing):
    adapter(project, "def look(row):\n    if row['id'] > 100:\n        import absent_codec\n    return row")
    output = project.run(*VERIFY, *pairing, status=2)
    assert "absent_codec" in output
    assert differences(project.out) == []
    project.run(*VERIFY[:4], status=2)

    project.rows(edited(ROWS, 7, score=-1.0), "data.jsonl")
    project.run(*VERIFY, *pairing, status=1)
    assert differences(project.out) == [(7, "score", "value")]


def test_a_compressor_that_litdata_lacks_is_not_damage(project):
    index = stored(ROWS, project.folder, "litdata") / "index.json"
    index.write_text(index.read_text().replace('"compression": null', '"compression": "brotli"'))
    assert "compressed with brotli" in project.run("verify", index, status=2)


def test_unreadable_rows_are_not_said_to_be_beyond_repair(project):
    adapter(project, "def look(row):\n    return 1 / row['id'] and row")
    output = project.run(*VERIFY, status=1)
    assert "cannot be restored" not in output
    assert "versions that wrote it" in output
