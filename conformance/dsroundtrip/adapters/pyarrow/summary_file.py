"""Holds a Parquet folder's `_metadata` file, which lists every row group, against the files that are there."""

from __future__ import annotations

import collections
import contextlib
import os

import pyarrow as pa
import pyarrow.parquet as pq

from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import Reader, ReadOptions, Shard, Unreadable


def shards(path: str, options: ReadOptions) -> list[Shard]:
    """Its own, and a broken one for each file that is gone."""
    try:
        listed = _rows_by_file(path)
    except (pa.ArrowException, OSError):
        return [Shard(__name__, path, rows=0, notes=[f"{path} cannot be read, so the files were not held against it."])]
    gone, flaws, notes = [], [], []
    for file, rows in listed.items():
        if not files.exists(file):
            message = f"{path} lists {file}, which is not there"
            gone.append(Shard(__name__, file, rows=0, broken=Unreadable("unreadable", "file", message)))
            continue
        with contextlib.suppress(pa.ArrowException, OSError):  # Reading the file will say what is wrong with it.
            if (found := pq.read_metadata(files.path_or_file(file)).num_rows) != rows:
                flaws.append(f"{path} counts {rows:,} rows in {file}, which has {found:,}")
    if listed and (unlisted := [file for file in options["files"] if file not in listed]):
        notes.append(f"{path} does not list {unlisted[0]}, so a reader that goes by it misses those rows.")
    return [Shard(__name__, path, rows=0, flaws=flaws, notes=notes), *gone]


def _rows_by_file(path: str) -> dict[str, int]:
    metadata = pq.read_metadata(files.path_or_file(path))
    rows: collections.Counter[str] = collections.Counter()
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        if group.num_columns and (name := group.column(0).file_path):
            file = files.child(os.path.dirname(path), name)
            rows[file if files.is_remote(file) else os.path.normpath(file)] += group.num_rows
    return rows


READER = Reader(shards, batches=lambda shard: iter(()))
