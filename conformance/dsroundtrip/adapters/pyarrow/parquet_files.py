"""Reads Parquet files that exist already. A shard is a row group."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dsroundtrip.adapters.pyarrow.batches import MEASURED_ROWS, layout_of, pieces
from dsroundtrip.adapters.pyarrow.exact_values import inner_types, items_of
from dsroundtrip.adapters.pyarrow.field_types import field_types
from dsroundtrip.adapters.pyarrow.int96 import with_both_reads
from dsroundtrip.adapters.pyarrow.rules import COERCIONS
from dsroundtrip.adapters.pyarrow.sizes import row_sizes
from dsroundtrip.core.values.field_types import FieldTypes
from dsroundtrip.core.values.times import NANOSECONDS
from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import Batch, Part, Reader, ReadOptions, Shard, rows_per_batch

# What one read may take if each of its texts is as long as the longest.
_WORST_READ = 32 << 20
_WIDTHS = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4, "INT64": 8, "DOUBLE": 8, "INT96": 12}
_SAMPLED_ROWS = 16
# It stores each text as its difference from the one before.
_DELTA = "DELTA_BYTE_ARRAY"


def opened(path: str, **options: Any) -> Any:
    # Without a buffer, pyarrow holds a row group's whole column in memory.
    options |= {"buffer_size": 1 << 18, "pre_buffer": False, "page_checksum_verification": True}
    known = inspect.signature(pq.ParquetFile).parameters
    options = {name: value for name, value in options.items() if name in known}
    return pq.ParquetFile(files.path_or_file(path), **options)


_open = functools.lru_cache(maxsize=2)(opened)


def shards(path: str, options: ReadOptions) -> list[Shard]:
    metadata = _open(path).metadata
    counts = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    found = [Shard(__name__, path, Part(group, group + 1), rows) for group, rows in enumerate(counts)]
    if found and metadata.num_rows != sum(counts):
        flaw = f"{path} says that it has {metadata.num_rows:,} rows, and its row groups have {sum(counts):,}"
        found[0] = replace(found[0], flaws=[flaw])
    return found


def batches(shard: Shard) -> Iterator[Batch]:
    step = rows_per_read(shard)

    def read(file: Any) -> Any:
        return file.iter_batches(step, row_groups=[shard.part.start], use_threads=False)

    found = read(_open(shard.file))
    if coarse := _in_milliseconds(shard.file):
        found = map(with_both_reads, found, read(coarse))
    for batch in found:
        yield from pieces(batch)


def _in_milliseconds(path: str) -> Any:
    """The file once more, if it has INT96 timestamps."""
    schema = _open(path).schema
    if any(schema.column(number).physical_type == "INT96" for number in range(len(schema))):
        return opened(path, metadata=_open(path).metadata, coerce_int96_timestamp_unit="ms")
    return None


def rows_per_read(shard: Shard) -> int:
    """A row group only tells its encoded size, in which a value that is repeated counts once."""
    file = _open(shard.file)
    group = file.metadata.row_group(shard.part.start)
    size, repeating = 0, {}
    for number in range(group.num_columns):
        column = group.column(number)
        width = _WIDTHS.get(column.physical_type) or max(file.schema.column(number).length, 0)
        size += max(column.total_uncompressed_size, column.num_values * width)
        if column.physical_type == "BYTE_ARRAY" and any("DICT" in it or it == _DELTA for it in column.encodings):
            repeating[number] = column
    step = rows_per_batch(size, group.num_rows, MEASURED_ROWS)
    # No text is longer than its whole column, which spares a look into the small ones.
    worst = sum(it.num_values * it.total_uncompressed_size for it in repeating.values())
    if worst * step > _WORST_READ * group.num_rows:
        probed = _with_dictionaries(shard.file, tuple(n for n, it in repeating.items() if _DELTA not in it.encodings))
        worst = sum(it.num_values * _longest(probed, shard.part.start, number) for number, it in repeating.items())
    return max(1, min(step, _WORST_READ * group.num_rows // max(worst, 1)))


@functools.lru_cache(maxsize=2)
def _with_dictionaries(path: str, columns: tuple[int, ...]) -> Any:
    return opened(path, metadata=_open(path).metadata, read_dictionary=list(columns))


def _longest(file: Any, group: int, column: int) -> int:
    """Of the texts in a column's dictionary, which comes whole with any row. Without one, of its first texts."""
    for batch in file.reader.iter_batches(_SAMPLED_ROWS, [group], column_indices=[column], use_threads=False):
        array = batch.column(0)
        while len(array) and inner_types(array.type):
            array = _inside(array)
        if len(array) > array.null_count:
            return int(np.max(row_sizes(pa.record_batch([array], ["text"]))))
    return 0


def _inside(array: Any) -> Any:
    if pa.types.is_struct(array.type):
        return array.field(array.type.num_fields - 1)
    if pa.types.is_dictionary(array.type):
        return array.dictionary
    return array.storage if isinstance(array.type, pa.BaseExtensionType) else items_of(array)[0]


def stored_schema(shard: Shard) -> Any:
    return _open(shard.file).schema_arrow


def layout(shard: Shard) -> dict[str, list[str]]:
    return layout_of(stored_schema(shard))


def types(shard: Shard, schema: Any = None) -> FieldTypes:
    """`schema` is the one that a library reads the file with, in place of its own."""
    file, int96 = _open(shard.file), set()
    if coarse := _in_milliseconds(shard.file):
        fine = field_types(file.schema_arrow)
        int96 = {field for field, kind in field_types(coarse.schema_arrow).items() if kind != fine[field]}
    found = field_types(schema or file.schema_arrow, lambda: next(file.iter_batches(1, use_threads=False), None))
    for field, kind in found.items():
        if field in int96:  # It stands for any unit.
            found[field] = kind._replace(names=[f"timestamp[{unit}]" for unit in reversed(NANOSECONDS)])
        elif kind.family in ("timestamp", "time") and kind.names[0].endswith("[ms]"):  # Parquet has no seconds.
            found[field] = kind._replace(names=[*kind.names, f"{kind.family}[s]"])
    return found


READER = Reader(
    shards, batches, coercions=lambda shard: COERCIONS, stored_schema=stored_schema, layout=layout, types=types
)
