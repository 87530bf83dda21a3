"""Reads Parquet files with pandas, each as a whole, since what it makes of a value can depend on the others."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from dsroundtrip.adapters.pandas import parquet
from dsroundtrip.adapters.pyarrow import frames
from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import Batch, Reader, ReadOptions, Shard


def shards(path: str, options: ReadOptions) -> list[Shard]:
    return [Shard(__name__, path)]


def batches(shard: Shard) -> Iterator[Batch]:
    frame = pd.read_parquet(files.path_or_file(shard.file))
    # A named index is a column of the file, which `to_dict` would leave out.
    frame = frame.reset_index(drop=not any(frame.index.names))
    return frames.slices(frame, int(frame.memory_usage(deep=True).sum()), lambda part: part.to_dict("records"))


READER = Reader(
    shards,
    batches,
    coercions=lambda shard: parquet.coercions,
    stored_schema=frames.stored_schema,
    layout=frames.layout,
    types=frames.types,
)
