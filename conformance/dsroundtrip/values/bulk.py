"""A digest for a large grid of numbers, the same for an array of any dtype and for lists that hold its values."""

from __future__ import annotations

import contextlib
import hashlib
import math
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from dsroundtrip.values.scalars import SEQUENCES, as_array, elements, essence, is_scalar

_LARGE = 10_000
_BLOCK = 1 << 18
# A float64 cannot tell neighbouring 64-bit ints apart. Their last twelve bits can.
_EXACT_UP_TO = 2.0**53
_LAST_BITS = 4096


class _NoGrid(Exception):
    pass


def bulk_digest(value: Any) -> Hashable | None:
    """None for a value that is small, ragged, or holds anything else."""
    shape = _shape(value)
    if math.prod(shape) <= _LARGE:
        return None
    rounded, last_bits = hashlib.sha256(), hashlib.sha256()
    try:
        for block in _blocks(value, shape):
            floats = np.array(block, "float64")
            floats[np.isnan(floats)] = np.nan
            rounded.update(floats.tobytes())
            inexact = np.flatnonzero((abs(floats) >= _EXACT_UP_TO) & np.isfinite(floats))
            large = block[inexact] if isinstance(block, np.ndarray) else np.array(block, object)[inexact]
            last_bits.update((large % _LAST_BITS).astype("uint16").tobytes() if len(inexact) else b"")
    except _NoGrid:
        return None
    return shape, rounded.digest(), last_bits.digest()


def _shape(value: Any) -> tuple[int, ...]:
    """As its first items have it."""
    if isinstance(value, SEQUENCES):
        return (len(value), *(_shape(value[0]) if value else ()))
    array = None if type(value) in (str, int, float, dict) else as_array(value)
    if array is None:
        return ()
    return (*array.shape, *(_shape(array.flat[0]) if array.dtype == object and array.size else ()))


def _blocks(value: Any, shape: tuple[int, ...]) -> Iterator[Any]:
    array = None if isinstance(value, SEQUENCES) else as_array(value)
    if array is not None and array.dtype.kind in "biuf" and array.itemsize <= 8 and array.shape == shape:
        flat = array.reshape(-1)
        yield from (flat[start : start + _BLOCK] for start in range(0, flat.size, _BLOCK))
        return
    items = value if array is None else list(array) if array.ndim > 1 else elements(array)
    if not isinstance(items, SEQUENCES) or len(items) != shape[0]:
        raise _NoGrid
    if len(shape) > 1:
        for item in items:
            yield from _blocks(item, shape[1:])
    else:
        yield [item if type(item) is float else _number(item) for item in items]


def _number(item: Any) -> Any:
    """The float or 64-bit int of equal value."""
    if type(item) is int and item.bit_length() <= 64:
        return item
    array = as_array(item)
    item = item if array is None or array.ndim else elements(array)
    for kind in (float, int) if is_scalar(item) else ():
        with contextlib.suppress(AttributeError, ArithmeticError, TypeError, ValueError):
            number = kind(item.real)
            if essence(number) == essence(item) and (kind is float or abs(number) < 2**64):
                return number
    raise _NoGrid
