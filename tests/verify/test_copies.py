"""Shards that are copies of each other, without a source."""

import shutil

import numpy as np
import pytest

import dsroundtrip
from verify.datasets_on_disk import pa, pq, stored, table


def shards(project, *parts):
    for number, rows in enumerate(parts):
        project.rows(rows, f"data/part-{number}.jsonl")


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("parts", "part-1.parquet", "part-7.parquet"),
        ("saved", "data-00000-of-00003.arrow", "data-00002-of-00003.arrow"),
        ("litdata", "chunk-0-1.bin", "chunk-0-2.bin"),
    ],
)
def test_both_files_are_named(tmp_path, name, one, other):
    dataset = stored([{"id": row, "score": row / 8} for row in range(300)], tmp_path, name)
    assert dsroundtrip.verify(dataset).ok
    shutil.copy(dataset / one, dataset / other)
    run = dsroundtrip.verify(dataset)
    assert run.exit_status == 1
    assert f"{dataset / one} and {dataset / other} have the same bytes" in run.findings[0].message


def test_copies_are_sealed_only_if_they_are_meant(project):
    shards(project, table(2), table(4)[2:], table(2))
    assert "data/part-0.jsonl and data/part-2.jsonl" in project.run("verify", "data", status=1)
    assert "add --allow extra" in project.run("seal", "data", "data.seal", status=1)
    assert not (project.folder / "data.seal").exists()
    project.run("seal", "data", "data.seal", "--allow", "extra", status=0)
    project.run("verify", "data", "--against", "data.seal", status=0)


@pytest.mark.parametrize(
    "parts",
    [
        pytest.param([table(3), [], []], id="empty"),
        pytest.param([table(1)] * 3, id="one sample each"),
        pytest.param([[{"x": 0}] * 50] * 2, id="all alike"),
        pytest.param([[{"x": 0}, {"x": 1}] * 50] * 2, id="in a cycle"),
        pytest.param([[{"x": 0}, {"x": 1}], [{"x": 1}, {"x": 1}], [{"x": 0}, {"x": 1}]], id="by chance"),
    ],
)
def test_no_false_alarm(project, parts):
    shards(project, *parts)
    project.run("verify", "data", status=0)


def test_files_that_differ_only_at_their_ends_are_no_copies(tmp_path):
    (tmp_path / "data").mkdir()
    for number in range(2):
        np.save(tmp_path / f"data/shard-{number}.npy", np.append(np.arange(9999), number).reshape(-1, 2))
    assert dsroundtrip.verify(tmp_path / "data").ok
    shutil.copy(tmp_path / "data/shard-0.npy", tmp_path / "data/shard-1.npy")
    assert dsroundtrip.verify(tmp_path / "data").exit_status == 1


def test_equal_files_in_two_partitions_hold_other_rows(tmp_path):
    rows = [{"year": year, **row} for year in (2023, 2024) for row in table(20)]
    pq.write_to_dataset(pa.Table.from_pylist(rows), tmp_path / "data", ["year"])
    assert len({file.read_bytes() for file in tmp_path.glob("data/*/*.parquet")}) == 1
    assert dsroundtrip.verify(tmp_path / "data").ok
