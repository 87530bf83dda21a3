"""The fingerprints of Arrow rows, taken without making Python rows. They match only those of the same `row_type`.

A row is spelled column by column, from the outside in. At each level come a byte for each value, which says whether
it is null, and then the lengths or the bits of the values that are not. Each such run is as long as those before it
say, so two rows of one type have the same bytes only if they hold the same values.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dsroundtrip.adapters.pyarrow.exact_values import fields_of, items_of, numbers_of
from dsroundtrip.core.pairing.aligning import Numbers
from dsroundtrip.core.pairing.fingerprints import Field
from dsroundtrip.worker.verifying.fingerprints import COLUMNS, NotAsStored

_TEXTS = {pa.string(): "string", pa.large_string(): "string", pa.binary(): "binary", pa.large_binary(): "binary"}


def row_type(batch: Any) -> str:
    return _name(pa.struct(list(batch.schema)))


def _name(kind: Any) -> str:
    """The same for types that only lay out the same values in another way."""
    types = pa.types
    if types.is_dictionary(kind):
        return _name(kind.value_type)
    if types.is_struct(kind) and len({field.name for field in kind}) == kind.num_fields > 0:
        return "{" + ", ".join(f"{field.name!r}: {_name(field.type)}" for field in kind) + "}"
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        return f"[{_name(kind.value_type)}]"
    if types.is_primitive(kind) or types.is_decimal(kind) or types.is_fixed_size_binary(kind) or types.is_null(kind):
        return str(kind)
    if isinstance(kind, pa.BaseExtensionType) or kind not in _TEXTS:
        raise NotAsStored
    return _TEXTS[kind]


def fingerprints(batch: Any, fields: Sequence[Field]) -> bytes:
    """`COLUMNS` for each row of a batch that has a `row_type`."""
    packed = np.zeros((len(batch), len(COLUMNS)), "<u8")
    try:
        exact = _Spelling(batch.columns, is_loose=False)
        packed[:, :2] = exact.digests()[:, :2]
        packed[:, 2] = _Spelling(batch.columns, is_loose=True).digests()[:, 0] if exact.has_odd_floats else packed[:, 0]
        for column, field in enumerate(fields, 3):
            if (values := _at(batch, field)) is not None:
                packed[:, column] = _Spelling([values], is_loose=True).digests()[:, 0] * _is_given(values)
    except (pa.ArrowException, ValueError, IndexError):  # The data is damaged. Decoding it will name the rows.
        raise NotAsStored from None
    return packed.tobytes()


def _at(batch: Any, field: Field) -> Any:
    """None where the rows have no such field."""
    values = pa.StructArray.from_arrays(batch.columns, batch.schema.names)
    for step in field:
        if not pa.types.is_struct(values.type):
            raise NotAsStored
        if (index := values.type.get_field_index(step)) < 0:
            return None
        values = _decoded(values.flatten()[index])
    return values


def _decoded(array: Any) -> Any:
    return _decoded(array.dictionary_decode()) if pa.types.is_dictionary(array.type) else array


def _is_given(array: Any) -> Any:
    """Neither null nor NaN."""
    is_valid = _is_valid(array)
    return is_valid & ~np.isnan(_floats(array)) if pa.types.is_floating(array.type) else is_valid


def _is_valid(array: Any) -> Any:
    return _bools(array.is_valid()) if array.null_count else np.ones(len(array), bool)


def _bools(array: Any) -> Any:
    return _bits(array.cast(pa.uint8())).view(bool)


def _floats(array: Any) -> Any:
    return _bits(array).view(f"<f{array.type.bit_width // 8}")


def _bits(array: Any) -> Any:
    """Of a type with a fixed width. `to_numpy` would convert some, and import pandas."""
    width = array.type.bit_width // 8
    return np.frombuffer(array.buffers()[1], f"V{width}", len(array), width * array.offset)


class _Spelling:
    """The bytes of each row of some columns. Where it `is_loose`, NaN counts as null, and -0.0 as 0.0."""

    def __init__(self, columns: Sequence[Any], is_loose: bool) -> None:
        self._is_loose, self._rows = is_loose, len(columns[0])
        # The loose spelling would be another.
        self.has_odd_floats = False
        # Each is an Arrow array with some bytes for each row.
        self._runs: list[Any] = []
        for column in columns:
            self._add_values(column, np.arange(self._rows + 1, dtype="int64"))

    def digests(self) -> Any:
        """Four numbers of 64 bits for each row."""
        no_separator = _cut(b"", np.zeros(self._rows + 1, "int64"))
        rows = pc.binary_join_element_wise(*self._runs, no_separator)
        text, borders = memoryview(rows.buffers()[2]), numbers_of(rows, "int64", more=1).tolist()
        digests = [hashlib.sha256(text[start:stop]).digest() for start, stop in zip(borders, borders[1:])]
        return np.frombuffer(b"".join(digests), "<u8").reshape(-1, 4)

    def _add_values(self, array: Any, borders: Numbers) -> None:
        """Row n has the values from `borders[n]` to `borders[n + 1]`."""
        if not len(array):
            return
        array = _decoded(array)
        kind, types = array.type, pa.types
        if not kind.num_fields:
            array.validate(full=True)
        is_kept = _is_given(array) if self._is_loose else _is_valid(array)
        self._add_run(is_kept, borders)
        if not is_kept.any():
            return
        if not is_kept.all():  # Any bytes may lie under a null.
            mask = pa.py_buffer(np.packbits(is_kept, bitorder="little"))
            array = array.filter(pa.Array.from_buffers(pa.bool_(), len(array), [None, mask]))
            borders = np.concatenate([[0], np.cumsum(is_kept, dtype="int64")])[borders]
        if types.is_struct(kind):
            for field in fields_of(array):
                self._add_values(field, borders)
        elif kind.num_fields:
            self._add_lists(array, borders)
        elif kind in _TEXTS:
            self._add_texts(array, borders)
        elif types.is_floating(kind):
            self._add_floats(_floats(array), borders)
        else:
            self._add_run(_bools(array) if types.is_boolean(kind) else _bits(array), borders)

    def _add_lists(self, array: Any, borders: Numbers) -> None:
        items, starts, stops = items_of(array)
        if (stops < starts).any() or stops[-1] != len(items):
            raise NotAsStored
        self._add_run(stops - starts, borders)
        self._add_values(items, np.append(starts, stops[-1])[borders])

    def _add_texts(self, array: Any, borders: Numbers) -> None:
        offsets = numbers_of(array, "int64" if str(array.type).startswith("large") else "int32", more=1)
        self._add_run(np.diff(offsets), borders)
        self._runs.append(_cut(array.buffers()[2] or b"", offsets[borders]))

    def _add_floats(self, floats: Any, borders: Numbers) -> None:
        is_zero = floats == 0
        self.has_odd_floats |= bool(np.isnan(floats).any() or np.signbit(floats[is_zero]).any())
        self._add_run(np.where(is_zero, np.zeros_like(floats), floats) if self._is_loose else floats, borders)

    def _add_run(self, values: Any, borders: Numbers) -> None:
        self._runs.append(_cut(values.view("uint8"), borders * values.itemsize))


def _cut(data: Any, borders: Numbers) -> Any:
    """An Arrow array of the bytes between these borders, which copies none."""
    return pa.Array.from_buffers(pa.large_binary(), len(borders) - 1, [None, pa.py_buffer(borders), pa.py_buffer(data)])
