"""Batches of Arrow data, which can be proven identical without making Python rows of them."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from dsroundtrip.adapters.pyarrow import fingerprints
from dsroundtrip.adapters.pyarrow.exact_values import items_of, to_rows
from dsroundtrip.adapters.pyarrow.sizes import row_sizes
from dsroundtrip.core.comparison.differences import field_name
from dsroundtrip.core.comparison.intended import lies_in
from dsroundtrip.core.pairing.fingerprints import Field
from dsroundtrip.worker.reading.batches import BATCH_BYTES, BATCH_ROWS, Batch, BlankBatch, FloatLists

# So many rows are measured at once, since a call costs more than a batch of short rows does.
MEASURED_ROWS = 8 * BATCH_ROWS
_FEW_ROWS = 64
_INTS = {16: pa.int16(), 32: pa.int32(), 64: pa.int64()}


class ArrowBatch(Batch):
    """Its rows are what `to_rows` gives. What a schema says beyond the rows is compared apart from them."""

    def doubtful(self, other: Batch) -> list[range]:
        everything = [range(len(self))]
        if not isinstance(other, ArrowBatch) or not self.items.num_columns:
            return everything
        one, two = (pa.struct(list(batch.items.schema)) for batch in (self, other))
        if (bits := _bitwise_row(one)) is None or bits != _bitwise_row(two) or _floats(one) != _floats(two):
            return everything
        try:
            sides = [[column.view(field.type) for column, field in zip(it.items.columns, bits)] for it in (self, other)]
            return list(_unequal(list(zip(*sides)), 0, len(self)))
        except pa.ArrowException:
            return everything

    def int_arrays(self, field: str) -> list[Any] | None:
        if (place := self.items.schema.get_field_index(field)) < 0:
            return None
        column = self.items.column(place)
        if not (_is_list(column.type) and pa.types.is_integer(column.type.value_type)):
            return None
        if (values := column.flatten()).null_count:
            return None
        numbers, start = values.to_numpy(), 0
        arrays = []
        for length in column.value_lengths().to_pylist():
            arrays.append(None if length is None else numbers[start : start + length])
            start += length or 0
        return arrays

    def row_type(self) -> str:
        return fingerprints.row_type(self.items)

    def fingerprints(self, fields: Sequence[Field]) -> bytes:
        return fingerprints.fingerprints(self.items, fields)

    def float_lists(self) -> dict[str, FloatLists]:
        found, names = {}, self.items.schema.names
        for number, (name, column) in enumerate(zip(names, self.items.columns)):
            holds_floats = _is_list(column.type) and pa.types.is_floating(column.type.value_type)
            if holds_floats and not column.null_count and names.count(name) == 1:
                items, starts, stops = items_of(column)
                if not items.null_count:
                    found[name] = FloatLists(number, items.to_numpy(), stops - starts)
        return found

    def without(self, fields: Sequence[str]) -> Batch:
        """It stays Arrow data where only whole columns go."""
        columns = [field_name((0, name)) for name in self.items.schema.names]
        kept = [number for number, column in enumerate(columns) if not any(lies_in(column, name) for name in fields)]
        if not kept:
            return BlankBatch.of(len(self))
        rest = ArrowBatch(self.items.select(kept), self.decode)
        is_inside = any(lies_in(name, columns[number]) for name in fields for number in kept)
        return Batch.without(rest, fields) if is_inside else rest


def _unequal(columns: list[tuple[Any, Any]], start: int, stop: int) -> Iterator[range]:
    differing = [(one, other) for one, other in columns if not one[start:stop].equals(other[start:stop])]
    if differing and stop - start <= _FEW_ROWS:
        yield range(start, stop)
    elif differing:
        yield from _unequal(differing, start, (start + stop) // 2)
        yield from _unequal(differing, (start + stop) // 2, stop)


@functools.lru_cache(maxsize=16)
def _bitwise_row(row: Any) -> Any:
    """Only a whole row's type is cached, since an extension type may have no hash."""
    return _bitwise(row)


def _bitwise(kind: Any) -> Any:
    """The type with ints for floats, since Arrow calls 0.0 and -0.0 equal. None for a type that is not known here."""
    types = pa.types
    if types.is_floating(kind):
        return _INTS[kind.bit_width]
    if types.is_struct(kind):
        fields = [(field.name, _bitwise(field.type)) for field in kind]
        return None if any(inner is None for _, inner in fields) else pa.struct(fields)
    if _is_list(kind):
        if (inner := _bitwise(kind.value_type)) is None:
            return None
        return pa.large_list(inner) if types.is_large_list(kind) else pa.list_(inner, getattr(kind, "list_size", -1))
    is_text = kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
    return kind if is_text or types.is_primitive(kind) or types.is_decimal(kind) or types.is_null(kind) else None


def _is_list(kind: Any) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def leaves(kind: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each field that holds no other, by its keys joined with dots, with its type."""
    if pa.types.is_struct(kind):
        for field in kind:
            yield from leaves(field.type, f"{name}.{field.name}" if name else field.name)
    elif _is_list(kind):
        yield from leaves(kind.value_type, name)
    else:
        yield name, kind


@functools.lru_cache(maxsize=16)
def _floats(kind: Any) -> list[bool]:
    """An int must not pass for the float that has its bits."""
    return [pa.types.is_floating(leaf) for _, leaf in leaves(kind)]


def pieces(batch: Any) -> Iterator[Batch]:
    """Each is of a batch's size once it is decoded."""
    for first in range(0, len(batch), MEASURED_ROWS):
        sizes = row_sizes(batch.slice(first, MEASURED_ROWS))
        ends, start = np.cumsum(sizes), 0
        while start < len(ends):
            fitting = int(ends.searchsorted(ends[start] - sizes[start] + BATCH_BYTES, "right"))
            stop = min(max(fitting, start + 1), start + BATCH_ROWS)
            yield ArrowBatch(batch.slice(first + start, stop - start), to_rows)
            start = stop


def layout_of(schema: Any) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {"columns": []}
    for name, kind in leaves(pa.struct(list(schema))):
        holds = {
            "date column": pa.types.is_date(kind),
            "time column": pa.types.is_temporal(kind),
            "timestamp column": pa.types.is_timestamp(kind),
            "JSON column": getattr(kind, "extension_name", "") == "arrow.json",
        }
        for layout in filter(holds.get, holds):
            found.setdefault(layout, []).append(name)
    return found
