"""Stores that damage a value only at some position, or beside some neighbour."""

import gzip
import math
import re
import sys
import zlib
from contextlib import suppress
from typing import Any

import numpy as np
from image_kit import Rows, columns, is_tensor, on_rows, on_value, walk

INFERENCE_ROWS = 100


def _tensor_then_array() -> Rows:
    import torch

    return [{"x": torch.ones(2)}, {"x": np.array([0.1, 0.2])}]


@on_rows(
    "Integers over 2**53 are rounded in a field that also holds None, as through a pandas float column.",
    lambda: [{"x": 2**53 + 1}, {"x": None}],
)
def context_int_rounded_beside_none(rows: Rows) -> Rows:
    for name, holders in columns(rows).items():
        if any(row[name] is None for row in holders):
            for row in holders:
                if type(row[name]) is int and abs(row[name]) < 2**64:
                    row[name] = int(float(row[name]))
    return rows


@on_value(
    list,
    "A float in a list that starts with a float32 is rounded to float32, as when the first item sets the dtype.",
    lambda: [np.float32(1), 0.1],
)
def context_float_narrowed_by_neighbour(items: list[Any]) -> Any:
    if type(items) is not list or not items or type(items[0]) is not np.float32:
        return items
    with np.errstate(all="ignore"):
        return [float(np.float32(item)) if type(item) is float else item for item in items]


@on_rows("A row that is a tuple loses its trailing Nones, as in a spreadsheet.", lambda: [(1, "a"), (2, None)])
def context_tuple_row_trimmed(rows: Rows) -> Rows:
    def trim(row: Any) -> Any:
        while type(row) is tuple and row and row[-1] is None:
            row = row[:-1]
        return row

    return [trim(row) for row in rows]


@on_rows("A row that is just empty text or bytes is skipped, as a blank line is.", lambda: ["a", "", "b"])
def context_blank_row_skipped(rows: Rows) -> Rows:
    return [row for row in rows if type(row) not in (str, bytes) or row]


@on_rows(
    "Infinity in a dict inside a row becomes None, as when nested fields are kept as strict JSON.",
    lambda: [{"x": {"limit": math.inf}}],
)
def context_nested_infinity_nulled(rows: Rows) -> Rows:
    def as_json(fields: Any) -> Any:
        if type(fields) is dict:
            fields.update({name: None for name, item in fields.items() if type(item) is float and math.isinf(item)})
        return fields

    for row in rows:
        if type(row) in (dict, list, tuple):
            walk(list(row.values() if type(row) is dict else row), dict, as_json)
    return rows


@on_value(
    list,
    "Masked arrays in a list are unmasked, as by np.concatenate.",
    lambda: [np.ma.array([1, 2], mask=[False, True])],
)
def context_mask_lost_in_list(items: list[Any]) -> Any:
    for index, item in enumerate(items):
        if type(item) is np.ma.MaskedArray and item.mask is not np.ma.nomask:
            items[index] = item.copy()  # it may also be held outside the list
            items[index]._mask = np.zeros_like(item.mask)
    return items


@on_rows(
    "An array becomes a tensor of the same dtype as an earlier tensor in its field, as when one codec serves a field.",
    _tensor_then_array,
)
def context_array_cast_to_earlier_tensor(rows: Rows) -> Rows:
    for name, holders in columns(rows).items():
        dtype = None
        for row in holders:
            value = row[name]
            if dtype is None and is_tensor(value):
                dtype = value.dtype
            elif dtype is not None and type(value) is np.ndarray and value.dtype.kind in "biuf":
                with suppress(TypeError, ValueError, RuntimeError):  # torch lacks some dtypes and byte orders
                    row[name] = sys.modules["torch"].from_numpy(value.copy()).to(dtype)
    return rows


@on_value(
    bytes,
    "Bytes that hold a gzip file are decompressed, as when compression is detected by signature.",
    lambda: gzip.compress(b"payload", mtime=0),
)
def context_gzip_unpacked(data: bytes) -> Any:
    if type(data) is bytes and data.startswith(b"\x1f\x8b"):
        with suppress(OSError, EOFError, zlib.error):  # only the signature may be real
            return gzip.decompress(data)
    return data


@on_rows(
    "Fields named like a saved pandas index are dropped, as by loaders that tidy up after pandas.",
    lambda: [{"__index_level_0__": 7, "x": 1}],
)
def context_index_column_dropped(rows: Rows) -> Rows:
    for name, holders in columns(rows).items():
        if type(name) is str and re.fullmatch(r"__index_level_\d+__|Unnamed: \d+", name):
            for row in holders:
                row.pop(name, None)  # the same dict may be several rows
    return rows


@on_rows(
    "A float is truncated in a field whose first 100 values are integers, as when the first batch sets the type.",
    lambda: [{"x": index} for index in range(INFERENCE_ROWS)] + [{"x": 0.5}],
)
def context_late_float_truncated(rows: Rows) -> Rows:
    for name, holders in columns(rows).items():
        if all(type(row[name]) is int for row in holders[:INFERENCE_ROWS]):
            for row in holders[INFERENCE_ROWS:]:
                if type(row[name]) is float and math.isfinite(row[name]):
                    row[name] = int(row[name])
    return rows
