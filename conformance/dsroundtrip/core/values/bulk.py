"""A digest for a large grid of numbers, the same for an array of any dtype and for lists that hold its values."""

from __future__ import annotations

import contextlib
import hashlib
import math
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from dsroundtrip.core.values.scalars import SEQUENCES, as_array, elements, essence, is_scalar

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
    try:
        blocks = list(_blocks(value, shape))
    except _NoGrid:
        return None
    return shape, _of_bytes(blocks) or _of_numbers(blocks)


def _of_bytes(blocks: list[Any]) -> bytes | None:
    """None unless every number is a whole one from 0 to 255. Pixels are, and as floats they are eight times as long."""
    digest = hashlib.sha256()
    for block in blocks:
        if getattr(block, "dtype", None) != "uint8":
            floats = np.array(block, "float64")
            with np.errstate(invalid="ignore"):
                block = floats.astype("uint8")
            if block.astype("float64").tobytes() != floats.tobytes():
                return None
        digest.update(block.tobytes())
    return digest.digest()


def _of_numbers(blocks: list[Any]) -> bytes:
    rounded, last_bits = hashlib.sha256(), hashlib.sha256()
    for block in blocks:
        floats = np.array(block, "float64")
        floats[np.isnan(floats)] = np.nan
        rounded.update(floats.tobytes())
        inexact = np.flatnonzero((abs(floats) >= _EXACT_UP_TO) & np.isfinite(floats))
        large = block[inexact] if isinstance(block, np.ndarray) else np.array(block, object)[inexact]
        last_bits.update((large % _LAST_BITS).astype("uint16").tobytes() if len(inexact) else b"")
    return rounded.digest() + last_bits.digest()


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
    if not is_scalar(item):
        raise _NoGrid
    for kind in (float, int):
        with contextlib.suppress(AttributeError, ArithmeticError, TypeError, ValueError):
            number = kind(item.real)
            if essence(number) == essence(item) and (kind is float or abs(number) < 2**64):
                return number
    raise _NoGrid
