"""How wrong a value is, so that a known fault cannot hide a worse one in the same place."""

from __future__ import annotations

import cmath
import decimal
import numbers
import pickle
from collections.abc import Mapping
from typing import Any

import numpy as np

from dsroundtrip.core.values.literal import show
from dsroundtrip.core.values.objects import has_repr, object_state
from dsroundtrip.core.values.pictures import is_image, pixels_of
from dsroundtrip.core.values.scalars import BINARY, as_array, elements, essence, is_scalar
from dsroundtrip.core.values.tagged import type_name


def bare(value: Any) -> Any:
    """A tensor as an array, and a scalar of any library as Python's own."""
    array = None if type(value) in (str, int, float) else as_array(value)
    value = value if array is None else array if array.ndim else elements(array)
    return bytes(value) if isinstance(value, BINARY) else value


def content(value: Any, levels: int = 2) -> bytes:
    """The value without its types, in bytes that are the same in every process, to so many `levels` of objects."""
    if type(value) is int:
        return hex(value).encode()
    if value is None or type(value) is str:
        return ascii(value).encode()
    value = pixels_of(value) if is_image(value) else bare(value)
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "biufcMmSU" and value.dtype.char not in "gG":  # The others hold padding or pointers.
            return str(value.shape).encode() + value.tobytes()
        value = value.tolist()
    if levels and not has_repr(value):
        return content([type_name(value), object_state(value)], levels - 1)
    if isinstance(value, Mapping):
        value = list(value.items())
    if isinstance(value, (list, tuple, set, frozenset)):
        parts = [content(item, levels) for item in value]
        return b"[" + b",".join(parts if isinstance(value, (list, tuple)) else sorted(parts)) + b"]"
    if isinstance(value, int):
        return hex(value).encode()
    try:
        return ascii(essence(value) if is_scalar(value) else show(value, 10_000)).encode()
    except ValueError:  # A fraction with more digits than Python will print.
        return pickle.dumps(essence(value), 4)


def distance(wrote: Any, read: Any, each_element: bool = False) -> float:
    """From 0 to 1: a number's relative error, the share of a text that changed, and 1 for anything else."""
    if each_element:
        if wrote.dtype.kind not in "biufc" or read.dtype.kind not in "biufc":
            return float(sum(map(distance, elements(wrote), elements(read))))
        with np.errstate(all="ignore"):
            left, right = (side.astype(complex if side.dtype.kind == "c" else float) for side in (wrote, read))
            return float(np.fmin(abs(left - right) / np.maximum(abs(left), abs(right)), 1).sum())
    wrote, read = bare(wrote), bare(read)
    if type(wrote) is type(read) and isinstance(wrote, (str, bytes)):
        start = shared_start(wrote, read)
        end = shared_start(wrote[start:][::-1], read[start:][::-1])
        return 1 - (start + end) / max(len(wrote), len(read), 1)
    one, other = _number(wrote), _number(read)
    if one is None or other is None or not (one or other):
        return 1
    return min(abs(one - other) / max(abs(one), abs(other)), 1)


def shared_start(one: Any, other: Any) -> int:
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low


def _number(value: Any) -> complex | None:
    if not isinstance(value, (numbers.Complex, decimal.Decimal)) or isinstance(value, np.timedelta64):
        return None
    try:
        number = complex(value) / 4  # So that neither a difference nor a modulus overflows.
    except (OverflowError, ValueError):
        return None
    return number if cmath.isfinite(number) else None
