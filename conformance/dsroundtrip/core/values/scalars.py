"""Equality of single values, looking through their types, and array-likes of any library as numpy arrays."""

from __future__ import annotations

import collections
import datetime as dt
import decimal
import fractions
import numbers
from collections.abc import Hashable
from typing import Any

import numpy as np

from dsroundtrip.core.values.times import ExactTime

SEQUENCES = (list, tuple, collections.deque)
BINARY = (bytes, bytearray, memoryview)
_MOMENTS = (dt.date, np.datetime64)
_DURATIONS = (dt.timedelta, np.timedelta64)
_NUMBERS = (numbers.Number, decimal.Decimal)
_KNOWN = (str, type(None), dt.time, ExactTime, *BINARY, *_MOMENTS, *_DURATIONS, *_NUMBERS)
_TENSOR_PACKAGES = ("jax", "jaxlib", "tensorflow")
_NANOSECONDS = {"W": 604_800 * 10**9, "D": 86_400 * 10**9, "h": 3600 * 10**9, "m": 60 * 10**9, "s": 10**9}
_NANOSECONDS.update(ms=10**6, us=10**3, ns=1)


def as_array(value: Any) -> Any:
    """`value` as a numpy array if it is an array, a tensor or a numpy scalar, and otherwise None."""
    if isinstance(value, (np.ndarray, np.generic)):
        return np.asarray(value)
    package = type(value).__module__.partition(".")[0]
    if hasattr(value, "detach") and hasattr(value, "is_sparse"):
        dense = value.detach().cpu().to_dense().resolve_conj()
        narrow = dense.is_floating_point() and str(dense.dtype) not in ("torch.float16", "torch.float64")
        return (dense.float() if narrow else dense).numpy()
    if package in _TENSOR_PACKAGES and hasattr(value, "numpy"):
        held = value.numpy()
        return np.asarray(held, object if isinstance(held, bytes) else None)  # numpy's own bytes drop trailing NULs.
    return np.asarray(value) if package in _TENSOR_PACKAGES and hasattr(value, "dtype") else None


def elements(array: Any) -> Any:
    """The items of a 1-d array, or the item of a 0-d one, with no loss of precision."""
    if array.dtype.kind in "Mm" or array.dtype.char in "gG":
        return list(array) if array.ndim else array[()]
    return array.tolist()


def is_scalar(value: Any) -> bool:
    return isinstance(value, _KNOWN) or _is_pandas_null(value)


def _is_pandas_null(value: Any) -> bool:
    return type(value).__name__ in ("NAType", "NaTType")


def essence(value: Any) -> Hashable:
    """What is left of a scalar without its type: two scalars are equal values when their essences are equal."""
    if value is None or _is_pandas_null(value):
        return None
    if isinstance(value, (np.datetime64, np.timedelta64)):
        time: Hashable = _numpy_time(value)
        return time
    if isinstance(value, (complex, np.clongdouble)):
        return (essence(value.real), essence(value.imag)) if essence(value.imag) != 0 else essence(value.real)
    if isinstance(value, np.longdouble):
        value = fractions.Fraction(*value.as_integer_ratio()) if np.isfinite(value) and value else float(value)
    if isinstance(value, decimal.Decimal) and value.is_nan():
        return ("float", "nan")
    if isinstance(value, float) and (value != value or (value == 0 and str(value)[0] == "-")):
        return ("float", "nan" if value != value else "-0.0")
    if isinstance(value, BINARY):
        return bytes(value)
    if isinstance(value, dt.timedelta):
        return ("duration", _count(value))
    if isinstance(value, dt.date):
        return _moment(value)
    if isinstance(value, dt.time):
        return ("repeated time" if _is_repeated(value) else "time", value.replace(tzinfo=None), value.utcoffset())
    if isinstance(value, ExactTime):
        return value.essence
    plain: Hashable = value
    return plain


def _is_repeated(value: Any) -> bool:
    """Without a zone, only `fold` tells apart the two times that a clock shows when it is put back."""
    return bool(getattr(value, "fold", 0)) and value.utcoffset() is None


def _count(duration: dt.timedelta) -> int:
    seconds = duration.days * 86_400 + duration.seconds
    return (seconds * 10**6 + duration.microseconds) * 1000 + int(getattr(duration, "nanoseconds", 0))


def _moment(value: dt.date) -> Hashable:
    if not dt.MINYEAR <= value.year <= dt.MAXYEAR:  # Only pandas has such.
        stamp: Any = value
        return ("instant" if stamp.tzinfo else "moment", _numpy_time(stamp.asm8)[1])
    clock = value.time() if isinstance(value, dt.datetime) else dt.time()
    naive = dt.datetime.combine(dt.date(value.year, value.month, value.day), clock)
    count = _count(naive - dt.datetime(1970, 1, 1)) + getattr(value, "nanosecond", 0)
    offset = value.utcoffset() if isinstance(value, dt.datetime) else None
    if offset is not None:
        return ("instant", count - _count(offset))
    return ("repeated moment" if _is_repeated(value) else "moment", count)


def _numpy_time(value: Any) -> Any:
    if np.isnat(value):
        return None
    label = "moment" if isinstance(value, np.datetime64) else "duration"
    unit, step = np.datetime_data(value.dtype)
    if unit not in _NANOSECONDS:
        return (label, str(value))
    return (label, int(value.astype("int64")) * step * _NANOSECONDS[unit])
