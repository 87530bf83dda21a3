"""Lance datasets, through their histories."""

import os
import random

import pytest

import dsroundtrip
from verify.datasets_on_disk import edited, pa
from verify.stored_tables import differing, is_intact, lance, read, rows, said

ROWS = rows()


def test_the_rows_are_those_that_lance_serves_after_any_history(tmp_path):
    chance, path = random.Random(0), tmp_path / "data.lance"
    steps = {
        "append": lambda dataset: dataset.insert(dataset.to_table()[:7]),
        "overwrite": lambda dataset: lance(ROWS[5:], path, mode="overwrite"),
        "delete": lambda dataset: dataset.delete("id % 7 = 0 or id < 20"),
        "update": lambda dataset: dataset.update({"text": "'new'"}, "id % 11 = 0"),
        "add": lambda dataset: dataset.add_columns({"twice": "id * 2"}),
        "add nulls": lambda dataset: dataset.add_columns(pa.field("later", pa.float32())),
        "drop": lambda dataset: dataset.drop_columns(["score"]),
        "compact": lambda dataset: dataset.optimize.compact_files(),
    }
    for _ in range(2):
        dataset = lance(ROWS, path, mode="overwrite")
        for step in chance.sample(list(steps), len(steps)):
            steps[step](dataset)
            dataset = pytest.importorskip("lance").dataset(path)
            assert list(read(path)) == dataset.to_table().to_pylist(), step


def test_order_counts_until_lance_itself_moves_rows(tmp_path):
    dataset = lance(ROWS[:30], path := tmp_path / "data.lance")
    dataset.insert(pa.Table.from_pylist(ROWS[30:]))
    assert {line["kind"] for line in differing(tmp_path, path, [*ROWS[1:], ROWS[0]])} == {"order"}
    dataset.update({"text": "'new'"}, "id = 3")
    assert is_intact(path, edited(ROWS, 3, text="new"))
    assert [line["row"] for line in differing(tmp_path, path, ROWS)] == [3]


def test_blobs_are_compared_by_their_bytes(tmp_path):
    schema = pa.schema([pa.field("video", pa.large_binary(), metadata={"lance-encoding:blob": "true"})])
    table = pa.table({"video": [b"one", b"two"]}, schema)
    pytest.importorskip("lance").write_dataset(table, path := tmp_path / "data.lance", data_storage_version="2.1")
    assert is_intact(path, table.to_pylist())
    assert [line["row"] for line in differing(tmp_path, path, [{"video": b"one"}, {"video": b"2wo"}])] == [1]


@pytest.mark.parametrize("is_cut", [False, True])
@pytest.mark.parametrize("lost", ["deletions", "added column"])
def test_each_file_of_a_fragment_is_named(tmp_path, lost, is_cut):
    dataset = lance(ROWS, path := tmp_path / "data.lance")
    dataset.delete("id = 25")
    dataset.add_columns({"twice": "id * 2"})
    fragment = dataset.get_fragment(1)
    file = path / (fragment.deletion_file() if lost == "deletions" else f"data/{fragment.data_files()[1].path}")
    os.truncate(file, 20) if is_cut else file.unlink()
    run = dsroundtrip.verify(path)
    assert run.exit_status == 1 and file.name in said(run)
    assert run.verification.compared == 40


def test_real_readers_never_fork_once_lance_is_imported(project, real_workers):
    lance(ROWS, project.folder / "data.lance")
    project.rows(ROWS)
    assert "fork" not in project.run("verify", "data.lance", "--against", "rows.jsonl", status=0)
