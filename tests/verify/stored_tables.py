"""Rows as partitioned Parquet, Delta, Lance and .npz files, each written as its library's docs show.

Lance and deltalake start threads, so only the tests that need them import them. Those tests fork nothing.
"""

import json

import numpy as np
import pytest

import dsroundtrip
from dsroundtrip.commands.verify_sides import find_dataset
from dsroundtrip.worker.reading.batches import load_reader
from verify.datasets_on_disk import pa, pq


def rows(count=60):
    return [{"year": 2020 + row % 3, "id": row, "text": f"row {row}", "score": row / 8} for row in range(count)]


def partitioned(rows, path):
    pq.write_to_dataset(pa.Table.from_pylist(rows), path, ["year"])


def delta(rows, path, **options):
    options = {"partition_by": ["year"]} | options
    pytest.importorskip("deltalake").write_deltalake(path, pa.Table.from_pylist(rows), **options)


def lance(rows, path, **options):
    return pytest.importorskip("lance").write_dataset(pa.Table.from_pylist(rows), path, max_rows_per_file=20, **options)


def npz(rows, path):
    path.mkdir()
    for number, start in enumerate(range(0, len(rows), 20)):
        columns = {name: np.array([row[name] for row in rows[start : start + 20]]) for name in rows[0]}
        np.savez_compressed(path / f"shard-{number:03}.npz", **columns)


def parquet(table, path):
    pq.write_table(table, path)
    return path


def read(path):
    """The rows that our reader gives, without the cost of a run."""
    source = find_dataset(str(path), [], None).source
    reader = load_reader(source.format.reader)
    for shard in (shard for file in source.paths for shard in reader.shards(file, source.options)):
        assert not (shard.broken or shard.flaws)
        if shard.rows:
            count = 0
            for batch in reader.batches(shard):
                count += len(batch)
                yield from batch.rows()
            assert count == shard.rows


def said(run):
    return " ".join([*(finding.message for finding in run.findings), *run.unchecked])


def differing(folder, dataset, source, **options):
    """The lines of differences.jsonl."""
    assert dsroundtrip.verify(dataset, source, out=folder / "out", **options).exit_status == 1
    return [json.loads(line) for line in (folder / "out" / "differences.jsonl").read_text().splitlines()]


def is_intact(dataset, source, **options):
    run = dsroundtrip.verify(dataset, source, **options)
    assert run.exit_status == 0, said(run)
    return True
