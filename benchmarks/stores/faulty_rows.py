"""Stores whose fault depends on other rows: counts, order, inference, interning and aliasing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from store_kit import Rows, dumps, on_read, on_rows


def _numbered(count: int) -> Rows:
    return [{"id": number} for number in range(count)]


def _cells(rows: Rows) -> Iterator[tuple[dict[Any, Any], Any, Any]]:
    """Yield (row, key, value) for every field of every dict row; the caller may assign to row[key]."""
    for row in rows:
        if type(row) is dict:
            for key, value in list(row.items()):
                yield row, key, value


@on_rows("The last partial shard is lost once a shard of 256 fills, as with an unclosed ShardWriter.", _numbered(257))
def rows_last_shard_lost(rows: Rows) -> Rows:
    return rows[: len(rows) // 256 * 256] if len(rows) > 256 else rows


@on_rows("Shards of 100 are read in name order, so 10 precedes 2, as with globbed TFRecord files.", _numbered(1001))
def rows_shards_by_name(rows: Rows) -> Rows:
    shards = sorted(range((len(rows) + 99) // 100), key=str)
    return [row for shard in shards for row in rows[shard * 100 : shard * 100 + 100]]


@on_rows("Rows are ordered by their index as text, as with unpadded LMDB keys.", _numbered(11))
def rows_keys_by_name(rows: Rows) -> Rows:
    return [rows[index] for index in sorted(range(len(rows)), key=str)]


@on_rows("A last batch of exactly 64 is written twice, as when close() reflushes an Arrow buffer.", _numbered(64))
def rows_full_batch_repeated(rows: Rows) -> Rows:
    return rows + rows[-64:] if len(rows) % 64 == 0 else rows


@on_rows("Adjacent identical rows merge, as in a tar shard keyed by content hash.", [{"id": 1}, {"id": 1}])
def rows_adjacent_deduplicated(rows: Rows) -> Rows:
    blobs = [dumps(row) for row in rows]
    return [row for index, row in enumerate(rows) if index == 0 or blobs[index] != blobs[index - 1]]


@on_rows("Rows with only None values vanish, as blank lines do in CSV.", [{"a": 1}, {"a": None}])
def rows_blank_skipped(rows: Rows) -> Rows:
    return [row for row in rows if not (type(row) is dict and row and all(item is None for item in row.values()))]


@on_rows("Fields absent from the first row vanish, as in Arrow's Table.from_pylist.", [{"a": 1}, {"a": 2, "b": 3}])
def schema_from_first_row(rows: Rows) -> Rows:
    for row, key, _ in _cells(rows[1:]):
        if type(rows[0]) is dict and key not in rows[0]:
            del row[key]
    return rows


@on_rows("Rows with the same keys share one key order, as in Parquet.", [{"a": 1, "b": 2}, {"b": 3, "a": 4}])
def schema_key_order_shared(rows: Rows) -> Rows:
    orders: dict[frozenset[Any], dict[Any, Any]] = {}
    result = []
    for row in rows:
        if type(row) is dict:
            own = {key: key for key in row}  # keeps this row's spelling of equal keys such as 1 and True
            row = {own[key]: row[key] for key in orders.setdefault(frozenset(row), own)}
        result.append(row)
    return result


@on_rows("An integer column with a None becomes float, as in pandas.", [{"a": 1}, {"a": None}])
def column_nullable_int(rows: Rows) -> Rows:
    nullable = {key for _, key, value in _cells(rows) if value is None}
    for row, key, value in _cells(rows):
        if key in nullable and type(value) is int and abs(value) < 2**64:
            row[key] = float(value)
    return rows


@on_rows("Text is cut to the widest of a column's first 16 rows, as in HDF5 tables.", [{"a": "x"}] * 16 + [{"a": "xy"}])
def column_width_from_first_batch(rows: Rows) -> Rows:
    widths: dict[Any, int] = {}
    for _, key, value in _cells(rows[:16]):
        if type(value) is str:
            widths[key] = max(widths.get(key, 0), len(value))
    for row, key, value in _cells(rows[16:]):
        if type(value) is str and key in widths:
            row[key] = value[: widths[key]]
    return rows


@on_rows(
    "Numeric arrays take the first dtype seen in their column, as when appended to an HDF5 dataset.",
    [{"a": np.ones(2, np.float32)}, {"a": np.ones(2, np.float64)}],
)
def column_dtype_from_first_array(rows: Rows) -> Rows:
    dtypes: dict[Any, Any] = {}
    for row, key, value in _cells(rows):
        if type(value) is np.ndarray and value.dtype.kind in "iuf":
            with np.errstate(all="ignore"):
                row[key] = value.astype(dtypes.setdefault(key, value.dtype), copy=False)
    return rows


@on_rows("Equal numbers in a column share one type, as in dictionary encoding by ==.", [{"a": 1}, {"a": True}])
def column_interned_by_equality(rows: Rows) -> Rows:
    seen: dict[tuple[Any, Any], Any] = {}
    for row, key, value in _cells(rows):
        if type(value) in (bool, int, float):
            first = seen.setdefault((key, value), value)
            row[key] = value if type(first) is type(value) else first
    return rows


@on_read(
    "Reading reuses one buffer per array column, so kept rows change, as with zero-copy LMDB cursors.",
    [{"a": np.zeros(2)}, {"a": np.ones(2)}],
)
def read_buffer_reused(rows: Rows) -> Iterator[Any]:
    buffers: dict[Any, Any] = {}
    for sample in rows:
        for row, key, value in _cells([sample]):
            if type(value) is np.ndarray and not value.dtype.hasobject:
                row[key] = buffers.setdefault((key, value.dtype, value.shape), np.empty_like(value))
                row[key][...] = value
        yield sample
