"""Reads Parquet files that exist already. A shard is a row group."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Iterator
from typing import Any

import pyarrow.parquet as pq

from dsroundtrip.adapters.pyarrow.batches import layout_of, number_types, pieces
from dsroundtrip.adapters.pyarrow.rules import COERCIONS
from dsroundtrip.cell.reading.batches import Batch, Shard, rows_per_batch

coercions = COERCIONS


@functools.lru_cache(maxsize=2)
def _open(path: str) -> Any:
    # Without a buffer, pyarrow holds a row group's whole column in memory.
    options = {"buffer_size": 1 << 18, "pre_buffer": False, "page_checksum_verification": True}
    known = inspect.signature(pq.ParquetFile).parameters
    return pq.ParquetFile(path, **{name: value for name, value in options.items() if name in known})


def shards(path: str) -> list[Shard]:
    metadata = _open(path).metadata
    counts = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    flaws = [f"{path} says that it has {metadata.num_rows:,} rows, and its row groups have {sum(counts):,}"]
    flaws *= metadata.num_rows != sum(counts)
    return [Shard(__name__, path, group, rows, flaws=flaws * (not group)) for group, rows in enumerate(counts)]


def batches(shard: Shard) -> Iterator[Batch]:
    file = _open(shard.file)
    group = file.metadata.row_group(shard.part)
    step = rows_per_batch(group.total_byte_size, group.num_rows)
    for batch in file.iter_batches(step, row_groups=[shard.part], use_threads=False):
        yield from pieces(batch)


def stored_schema(shard: Shard) -> Any:
    return _open(shard.file).schema_arrow


def layout(shard: Shard) -> dict[str, list[str]]:
    return layout_of(stored_schema(shard))


def types(shard: Shard) -> dict[str, str]:
    return number_types(stored_schema(shard))
