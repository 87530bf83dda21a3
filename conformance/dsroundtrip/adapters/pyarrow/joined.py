"""Reads one of a dataset's several files as `pyarrow.dataset` does: with the columns and types of the first file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.dataset

from dsroundtrip.adapters.pyarrow import ipc_files, parquet_files
from dsroundtrip.adapters.pyarrow.batches import layout_of, leaves, pieces
from dsroundtrip.adapters.pyarrow.rules import COERCIONS
from dsroundtrip.core.values.field_types import FieldTypes
from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import Batch, Reader, ReadOptions, Shard

_ROWS_PER_READ = 256
# pandas stores a frame's unnamed index under this name, in those files where it is not a plain range.
_PANDAS_INDEX = "__index_level_"


class ArrowFiles(Protocol):
    """What `parquet_files` and `ipc_files` both have."""

    def shards(self, path: str, options: ReadOptions) -> list[Shard]: ...
    def batches(self, shard: Shard) -> Iterator[Batch]: ...
    def stored_schema(self, shard: Shard) -> Any: ...
    def types(self, shard: Shard, schema: Any = None) -> FieldTypes: ...


def reader_of(path: str) -> ArrowFiles:
    return parquet_files if path.lower().endswith((".parquet", ".pq")) else ipc_files


def schema_of(path: str) -> Any:
    return reader_of(path).stored_schema(Shard(__name__, path))


def first_schema(first: str, path: str) -> Any:
    """Where the first file cannot be opened, which is a finding of its own, the others are read as they are."""
    try:
        return schema_of(first)
    except (pa.ArrowException, OSError, ValueError):
        return schema_of(path)


def shards(path: str, options: ReadOptions) -> list[Shard]:
    first = options["first"]
    own, schema = reader_of(path).shards(path, {}), first_schema(first, path)
    if schema_of(path).equals(schema) or not own or any(shard.broken for shard in own):
        return own
    known = {name for name, _ in leaves(pa.struct(list(schema)))}
    names = [name for name, _ in leaves(pa.struct(list(schema_of(path))))]
    flaws = [flaw for shard in own for flaw in shard.flaws]
    if dropped := [name for name in names if name not in known and not name.startswith(_PANDAS_INDEX)]:
        flaws.append(f"{path} has the field {dropped[0]!r}, which {first} lacks. Libraries go by that first file")
    return [Shard(__name__, path, rows=sum(one.rows or 0 for one in own), options=options, flaws=flaws)]


def batches(shard: Shard) -> Iterator[Batch]:
    schema = stored_schema(shard)
    if reader_of(shard.file) is parquet_files:
        fragment = pyarrow.dataset.ParquetFileFormat().make_fragment(files.open_binary(shard.file))
        options = {"use_threads": False, "batch_readahead": 0, "fragment_readahead": 0}
        conformed = fragment.to_batches(schema=schema, batch_size=_ROWS_PER_READ, **options)
    else:  # pyarrow.dataset opens no Arrow stream.
        conformed = (cast(batch.items, schema) for batch in ipc_files.batches(shard))
    for batch in conformed:
        yield from pieces(batch)


def cast(batch: Any, schema: Any) -> Any:
    columns = [
        batch[field.name].cast(field.type) if field.name in batch.schema.names else pa.nulls(len(batch), field.type)
        for field in schema
    ]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def stored_schema(shard: Shard) -> Any:
    return schema_of(shard.options["first"])


def layout(shard: Shard) -> dict[str, list[str]]:
    return layout_of(stored_schema(shard))


def types(shard: Shard) -> FieldTypes:
    return reader_of(shard.file).types(shard, stored_schema(shard))


READER = Reader(
    shards, batches, coercions=lambda shard: COERCIONS, stored_schema=stored_schema, layout=layout, types=types
)
