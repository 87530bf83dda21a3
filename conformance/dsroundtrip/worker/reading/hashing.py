"""For a seal, rows are read as their hashes."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from dsroundtrip.core.comparison.differences import Path, field_name
from dsroundtrip.core.sealing.encoding import Unhashable
from dsroundtrip.core.sealing.row_hashes import Hashing, Slots, hashed_rows
from dsroundtrip.core.values.scalars import as_array
from dsroundtrip.worker.reading.batches import Batch, Unreadable

_field = functools.lru_cache(maxsize=1024)(field_name)


def hashed(batch: Batch, hashing: Hashing) -> Batch:
    def decode(items: Any) -> list[Any]:
        rows = batch.decode(items)
        if hashing.shapes or hashing.labels:
            rows = [_as_meant(row, (0,), hashing) for row in rows]
        return _hashes(rows, hashing.slots)

    return Batch(batch.items, decode, batch.lines)


def _hashes(rows: list[Any], slots: Slots) -> list[Any]:
    """With an `Unreadable` for each row that was one, or that has no faithful hash."""
    if Unreadable in map(type, rows):
        done = iter(_hashes([row for row in rows if type(row) is not Unreadable], slots))
        return [row if type(row) is Unreadable else next(done) for row in rows]
    try:
        return hashed_rows(rows, slots) if rows else []
    except Unhashable as error:
        if len(rows) == 1:
            return [Unreadable("skipped", "no hash", f"a value of the type {error} cannot be hashed")]
    return [one for row in rows for one in _hashes([row], slots)]


def _as_meant(value: Any, path: Path, hashing: Hashing) -> Any:
    """A flat tensor gets its shape, and a label the number under which its name was sealed."""
    if type(value) is dict:
        return {key: _as_meant(item, (*path, key), hashing) for key, item in value.items()}
    labels, shape = hashing.labels.get(_field(path)), hashing.shapes.get(_field(path))
    if labels and (array := as_array(value)) is not None:
        value = array.tolist()
    if type(value) is not list:
        return labels[value] if labels and type(value) is int and 0 <= value < len(labels) else value
    if labels or any(type(item) in (list, dict) for item in value):
        return [_as_meant(item, path, hashing) for item in value]
    return np.array(value, object).reshape(shape).tolist() if shape and math.prod(shape) == len(value) else value
