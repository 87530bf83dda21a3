"""The least that any comparison must do: `read_both.py FUNCTION PATH...` prints how many rows it read."""

import json
import sys


def arrow(saved: str, file: str) -> int:
    """Both as Arrow data. `validate` looks at the mapped side's bytes, which would otherwise stay on disk."""
    import datasets
    import pyarrow.parquet as pq

    table = datasets.load_from_disk(saved).data.table
    table.validate(full=True)
    return len(table) + sum(map(len, pq.ParquetFile(file).iter_batches()))


def parquet(*files: str) -> int:
    import pyarrow.parquet as pq

    return sum(len(batch) for file in files for batch in pq.ParquetFile(file).iter_batches())


def parquet_rows(file: str) -> int:
    import pyarrow.parquet as pq

    return sum(len(batch.to_pylist()) for batch in pq.ParquetFile(file).iter_batches(1024))


def rows(cache: str, lines: str) -> int:
    from litdata import StreamingDataset

    with open(lines, encoding="utf-8") as file:
        return sum(1 for _ in StreamingDataset(cache)) + sum(1 for _ in map(json.loads, file))


def diffly(saved: str, file: str) -> int:
    import datasets
    import polars as pl
    from diffly import compare_frames

    frames = pl.from_arrow(datasets.load_from_disk(saved).data.table), pl.read_parquet(file)
    assert compare_frames(*frames, primary_key="id").equal()
    return sum(map(len, frames))


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
