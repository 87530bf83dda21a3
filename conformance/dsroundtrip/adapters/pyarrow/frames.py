"""What the readers share that hand a Parquet file to a data frame library."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dsroundtrip.adapters.pyarrow import parquet_files
from dsroundtrip.adapters.pyarrow.batches import layout_of
from dsroundtrip.core.values.field_types import FieldTypes
from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import Batch, Shard, rows_per_batch


def slices(frame: Any, size: int, decode: Callable[[Any], list[Any]]) -> Iterator[Batch]:
    step = rows_per_batch(size, len(frame))
    return (Batch(frame[start : start + step], decode) for start in range(0, len(frame), step))


def stored_schema(shard: Shard) -> Any:
    try:
        return pq.read_schema(files.path_or_file(shard.file))
    except pa.ArrowNotImplementedError:  # polars has 128-bit integers, and Arrow has none.
        return None


def layout(shard: Shard) -> dict[str, list[str]]:
    schema = stored_schema(shard)
    return {} if schema is None else layout_of(schema)


def types(shard: Shard) -> FieldTypes:
    return {} if stored_schema(shard) is None else parquet_files.types(shard)
