"""Reads Parquet files with polars, each as a whole, since what it makes of a value can depend on the others."""

from __future__ import annotations

from collections.abc import Iterator

import polars as pl

from dsroundtrip.adapters.polars import parquet
from dsroundtrip.adapters.pyarrow import frames
from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import Batch, Reader, ReadOptions, Shard


def shards(path: str, options: ReadOptions) -> list[Shard]:
    return [Shard(__name__, path)]


def batches(shard: Shard) -> Iterator[Batch]:
    with files.open_binary(shard.file) as file:  # It would take a name with brackets for a pattern.
        frame = pl.read_parquet(file)
    return frames.slices(frame, frame.estimated_size(), pl.DataFrame.to_dicts)


READER = Reader(
    shards,
    batches,
    coercions=lambda shard: parquet.coercions,
    stored_schema=frames.stored_schema,
    layout=frames.layout,
    types=frames.types,
)
