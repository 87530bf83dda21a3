"""Quick tests that two rows are equal, which spare the comparison. Rows that fail one may still be equal."""

from __future__ import annotations

import datetime as dt
import decimal
import io
import math
import pickle
import sys
from typing import Any

import numpy as np

from dsroundtrip.core.values.times import ExactTime
from dsroundtrip.core.values.views import zone

# Two dicts at one field whose keys differ: the field's keys, the keys written, and the keys read.
KeyChange = tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]

_TIMES = (dt.date, dt.time, dt.datetime, dt.timedelta)


def _stands_for(*description: Any) -> None:
    """Marks a value that is spelled out by its description."""


class _Speller(pickle.Pickler):
    """pickle writes Python's own scalars and containers exactly, and asks here about all else."""

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if value is _stands_for:
            return NotImplemented
        if kind is getattr(sys.modules.get("torch"), "Tensor", None):
            return _stands_for, (str(value.dtype), (value.float() if "bfloat" in str(value.dtype) else value).numpy())
        if (kind is np.ndarray or isinstance(value, np.generic)) and value.dtype.kind in "biufcmMSU":
            return _stands_for, (kind.__name__, value.dtype.str, value.shape, value.tobytes())
        if kind in _TIMES or kind is decimal.Decimal:
            place = zone(value) if getattr(value, "tzinfo", None) else getattr(value, "fold", None)
            return _stands_for, (kind.__name__, str(value), place)
        if kind is ExactTime:
            return _stands_for, (kind.__name__, value.kind, value.nanoseconds, value.zone)
        raise pickle.PicklingError


def spelled(value: Any) -> bytes | None:
    """Two values with the same bytes are identical, in types, dtypes, key order and the sign of zero too."""
    buffer = io.BytesIO()
    speller = _Speller(buffer, 5)
    speller.fast = True  # Otherwise the bytes depend on which values are one object.
    try:
        speller.dump(value)
    except Exception:
        return None
    return buffer.getvalue()


def are_identical(one: Any, other: Any) -> bool:
    text = spelled(one)
    return text is not None and text == spelled(other)


def key_changes(wrote: Any, read: Any) -> frozenset[KeyChange] | None:
    """For rows that are identical but for the order of keys, and for keys that were added with None: where.

    That is what Arrow does to dicts with optional keys, so it can be every row. Rows with the same changes have the
    same differences.
    """
    found: set[KeyChange] = set()
    try:
        return frozenset(found) if type(wrote) is type(read) is dict and _dicts(wrote, read, (), found) else None
    except RecursionError:
        return None


def _dicts(wrote: dict[Any, Any], read: dict[Any, Any], field: tuple[str, ...], found: set[KeyChange]) -> bool:
    for key, one in wrote.items():
        other = read.get(key, found)
        kind = type(one)
        if kind is not type(other) or type(key) is not str:
            return False
        if kind is str or kind is int:
            if one != other:
                return False
        elif one is not None and not _values(one, other, (*field, key), found):
            return False
    for key, other in read.items():
        if type(key) is not str or (other is not None and key not in wrote):
            return False
    keys, others = tuple(wrote), tuple(read)
    if keys != others:
        found.add((field, keys, others))
    return True


def _values(wrote: Any, read: Any, field: tuple[str, ...], found: set[KeyChange]) -> bool:
    """They are of one type."""
    kind = type(wrote)
    if kind is dict:
        return _dicts(wrote, read, field, found)
    if kind is float:
        return bool(wrote == read) and (wrote != 0 or math.copysign(1, wrote) == math.copysign(1, read))
    if kind is not list or not wrote or type(wrote[0]) is not dict or len(wrote) != len(read):
        return kind is not set and are_identical(wrote, read)
    for one, other in zip(wrote, read):
        if type(one) is not dict or type(other) is not dict or not _dicts(one, other, field, found):
            return False
    return True
