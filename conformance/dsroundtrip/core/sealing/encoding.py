"""The bytes of a value: the same after a mere conversion, and others after any damage.

Each function takes many values at once, and gives the bytes of each. That keeps the work for one value out of Python.
"""

from __future__ import annotations

import dataclasses
import datetime as dt
import decimal
import fractions
import itertools
import math
import operator
import struct
import uuid
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from dsroundtrip.core.values.objects import is_table
from dsroundtrip.core.values.pictures import frames_of, is_image, pixels_of
from dsroundtrip.core.values.scalars import BINARY, SEQUENCES, as_array, essence, is_scalar
from dsroundtrip.core.values.tagged import type_name
from dsroundtrip.core.values.times import SECOND, ExactTime, since_midnight

NULL = b"n"
# A grid's numbers, by how many bytes each takes.
_DTYPES = {1: "u1", 4: "<f4", 8: "<f8"}
_NUMBER = np.dtype([("tag", "S1"), ("value", "<f8")])
# From here on, a float64 may stand for several ints.
_EXACT_BELOW = 2**53
_PLAIN_NUMBERS = {int, float, bool}
# With more keys than this among them, dicts are taken to have data for keys.
_MOST_COLUMNS = 256
_TIME_TAGS = {"moment": b"m", "repeated moment": b"M", "instant": b"i", "duration": b"u", "time": b"t"}
_TIME_TAGS["repeated time"] = b"T"
# Pillow's conversion of these to RGB loses something.
_OWN_BANDS = ("CMYK", "YCbCr", "HSV", "LAB")

Encoder = Callable[[Sequence[Any]], list[bytes]]


class Unhashable(Exception):
    """A value has no bytes that would show all of it. The message names its type."""


def encoded(values: Sequence[Any]) -> list[bytes]:
    return _by_kind(values, type, lambda kind: _ENCODERS.get(kind, _others))


def _by_kind(values: Sequence[Any], kind_of: Callable[[Any], Hashable], pick: Callable[[Any], Encoder]) -> list[bytes]:
    kinds = list(map(kind_of, values))
    parts = dict.fromkeys(kinds)
    if len(parts) == 1:
        return pick(kinds[0])(values)
    groups: dict[Hashable, list[Any]] = {kind: [] for kind in parts}
    for kind, value in zip(kinds, values):
        groups[kind].append(value)
    done = {kind: iter(pick(kind)(own)) for kind, own in groups.items()}
    return list(map(next, map(done.__getitem__, kinds)))


def _binaries(values: Iterable[bytes]) -> list[bytes]:
    return [b"s%d:%b" % (len(data), data) for data in values]


def _texts(values: Sequence[str]) -> list[bytes]:
    try:
        return _binaries(map(str.encode, values))
    except UnicodeEncodeError:
        return _binaries(text.encode("utf-8", "surrogatepass") for text in values)


def _floats(values: Sequence[Any]) -> list[bytes]:
    packed = np.empty(len(values), _NUMBER)
    packed["tag"], packed["value"] = b"d", _with_one_nan(np.array(values, "f8"))
    found: list[bytes] = packed.view(f"V{_NUMBER.itemsize}").tolist()
    return found


def _ints(values: Sequence[int]) -> list[bytes]:
    if min(values) > -_EXACT_BELOW and max(values) < _EXACT_BELOW:
        return _floats(values)
    return [_fraction(value, 1) for value in values]


def _fraction(numerator: int, denominator: int) -> bytes:
    try:
        nearest = numerator / denominator
    except OverflowError:
        nearest = 0.0
    if nearest.as_integer_ratio() == (numerator, denominator):
        return b"d" + struct.pack("<d", nearest)
    return b"q%x/%x;" % (numerator, denominator)


def _with_one_nan(floats: Any) -> Any:
    """Which NaN a value is depends on the machine that made it."""
    are_nan = np.isnan(floats)
    return np.where(are_nan, floats.dtype.type(math.nan), floats) if are_nan.any() else floats


def _lists(values: Sequence[Sequence[Any]]) -> list[bytes]:
    items, lengths = list(itertools.chain.from_iterable(values)), list(map(len, values))
    if (numbers := _as_floats(items)) is not None:
        return _grids(numbers, [(length,) for length in lengths])
    parts = encoded(items)
    return [_list_of(parts[start:stop]) for start, stop in _spans(lengths)]


def _as_floats(items: list[Any]) -> Any:
    """None unless all are numbers, and surely held exactly."""
    kinds = set(map(type, items))
    if not kinds <= _PLAIN_NUMBERS:
        return None
    try:
        numbers = np.fromiter(items, "f8", len(items))
    except OverflowError:
        return None
    return None if int in kinds and (abs(numbers) >= _EXACT_BELOW).any() else numbers


def _spans(lengths: Iterable[int]) -> Iterable[tuple[int, int]]:
    bounds = list(itertools.accumulate(lengths, initial=0))
    return zip(bounds, bounds[1:])


def _list_of(parts: list[bytes]) -> bytes:
    """From the bytes of its items. Numbers make a grid, and so do grids of one shape."""
    tag = parts[0][:1] if parts else b"d"
    if tag not in b"dg" or any(part[:1] != tag for part in parts):
        return b"[%b]" % b"".join(parts)
    if tag == b"d":
        return _grids(np.frombuffer(b"".join(parts), _NUMBER)["value"], [(len(parts),)])[0]
    start = parts[0].index(b":") + 1
    shape = parts[0][2:start]
    if any(part[2:start] != shape for part in parts):
        return b"[%b]" % b"".join(parts)
    widths = [int(part[1:2]) for part in parts]
    widest = max(widths)
    data = (
        part[start:]
        if width == widest
        else np.frombuffer(part[start:], _DTYPES[width]).astype(_DTYPES[widest]).tobytes()
        for part, width in zip(parts, widths)
    )
    return b"g%d,%d%b%b" % (widest, len(parts), shape, b"".join(data))


def _grids(numbers: Any, shapes: Sequence[tuple[int, ...]]) -> list[bytes]:
    """`numbers` holds them all, end to end. Each grid takes the narrowest width that keeps all of its own."""
    sizes = np.array(list(map(math.prod, shapes)), "i8")
    starts, filled = np.cumsum(sizes) - sizes, sizes > 0
    widths = np.ones(len(shapes), "i8")
    with np.errstate(all="ignore"):
        numbers = _with_one_nan(numbers) if numbers.dtype.kind == "f" else numbers
        forms = {1: numbers.astype("u1", copy=False)}
        for narrow, wide in ((1, 4), (4, 8)):
            if not len(numbers) or numbers.dtype == forms[narrow].dtype:
                break
            is_lost = np.logical_or.reduceat(_differ(numbers, forms[narrow]), starts[filled])
            if not is_lost.any():
                break
            widths[np.flatnonzero(filled)[is_lost]] = wide
            forms[wide] = numbers.astype(_DTYPES[wide], copy=False)
    heads = {shape: b"".join([b",%d" % extent for extent in shape]) for shape in set(shapes)}
    return [
        b"g%d%b:%b" % (width, heads[shape], forms[width][start : start + size].tobytes())
        for width, shape, start, size in zip(widths.tolist(), shapes, starts.tolist(), sizes.tolist())
    ]


def _differ(numbers: Any, narrowed: Any) -> Any:
    """By their bits, which tell -0.0 from 0, and call a NaN equal to itself."""
    if numbers.dtype.kind != "f":
        return numbers != narrowed
    bits = f"u{numbers.itemsize}"
    return numbers.view(bits) != narrowed.astype(numbers.dtype).view(bits)


def _arrays(values: Sequence[Any]) -> list[bytes]:
    return _by_kind(values, lambda array: (array.dtype, array.ndim > 0), lambda _: _arrays_of_one_dtype)


def _arrays_of_one_dtype(arrays: Sequence[Any]) -> list[bytes]:
    dtype = arrays[0].dtype
    if dtype.kind in "biuf" and dtype.itemsize <= 8:
        numbers = np.concatenate([array.reshape(-1) for array in arrays])
        if not arrays[0].ndim:
            return encoded(numbers.tolist())
        if dtype.kind == "f" or not len(numbers) or max(int(numbers.max()), -int(numbers.min())) < _EXACT_BELOW:
            return _grids(numbers.astype(dtype.newbyteorder("="), copy=False), [array.shape for array in arrays])
    return [_array(array) for array in arrays]


def _array(array: Any) -> bytes:
    """One that may hold anything."""
    if not array.size:
        return _grids(np.empty(0), [array.shape])[0]
    if array.ndim > 1 or (array.ndim and array.dtype.names):
        return _lists([[array[index, ...] for index in range(len(array))]])[0]
    if array.dtype.names:
        return _dicts([{name: array[name] for name in array.dtype.names}])[0]
    if array.dtype.kind in "mM" or array.dtype.char in "gG":  # `tolist` would lose a unit, or digits.
        return _list_of(list(map(_scalar, array))) if array.ndim else _scalar(array[()])
    return encoded([array.tolist()])[0]


def _dicts(values: Sequence[dict[Any, Any]]) -> list[bytes]:
    """A key that holds None is left out."""
    names = set(itertools.chain.from_iterable(values))
    if not 0 < len(names) <= _MOST_COLUMNS or set(map(type, names)) != {str}:
        keys = encoded(list(itertools.chain.from_iterable(values)))
        items = encoded(list(itertools.chain.from_iterable(map(dict.values, values))))
        entries = [b"" if item == NULL else key + item for key, item in zip(keys, items)]
        return [b"{%b}" % b"".join(sorted(entries[start:stop])) for start, stop in _spans(map(len, values))]
    columns = []
    for key, name in sorted(zip(_texts(list(names)), names)):
        items = encoded(column_of(values, name))
        columns.append([b"" if item == NULL else key + item for item in items])
    return list(map(b"".join, zip(itertools.repeat(b"{"), *columns, itertools.repeat(b"}"))))


def column_of(rows: Sequence[dict[Any, Any]], name: str) -> list[Any]:
    return list(map(dict.get, rows, itertools.repeat(name)))


def _others(values: Sequence[Any]) -> list[bytes]:
    """They are of one type."""
    first = values[0]
    if isinstance(first, np.ndarray) and hasattr(first, "mask"):
        return encoded(list(map(_unmasked, values)))
    if isinstance(first, (str, *BINARY)):  # Before arrays: numpy's own text drops trailing NULs on the way.
        return _texts(values) if isinstance(first, str) else _binaries(map(bytes, values))
    if as_array(first) is not None:
        return _arrays(list(map(as_array, values)))
    if is_scalar(first):
        return list(map(_scalar, values))
    if isinstance(first, Mapping) and not is_table(first):
        return _dicts(list(map(dict, values)))
    if isinstance(first, SEQUENCES):
        return _lists(values)
    if isinstance(first, (set, frozenset)):
        return [b"<%b>" % b"".join(sorted(encoded(list(members)))) for members in values]
    if isinstance(first, uuid.UUID):  # Older releases of pyarrow give its bytes.
        return _binaries(map(operator.attrgetter("bytes"), values))
    if dataclasses.is_dataclass(type(first)):
        return _dicts([{it.name: getattr(one, it.name) for it in dataclasses.fields(one)} for one in values])
    if is_image(first):
        return list(map(_image, values))
    raise Unhashable(type_name(first))


def _unmasked(array: Any) -> Any:
    """With None for each masked element."""
    if array.dtype.names:
        raise Unhashable("masked array with fields")
    if not np.ma.is_masked(array):
        return np.asarray(array.data)
    return list(array) if array.ndim else None


def _image(image: Any) -> bytes:
    has_own_bands = image.mode in _OWN_BANDS
    frames = [pixels_of(frame, has_own_bands) for frame in frames_of(image)]
    return b"p" + _lists([[image.mode if has_own_bands else "", frames]])[0]


def _scalar(value: Any) -> bytes:
    """A time, or a number of another type than Python's plain ones."""
    if isinstance(value, np.datetime64) and np.datetime_data(value.dtype)[0] in ("Y", "M"):
        value = value.astype("datetime64[D]")
    held: Any = essence(value)
    if held is None:
        return NULL
    if isinstance(value, (complex, np.clongdouble)):
        real, imaginary = _scalar(value.real), _scalar(value.imag)
        return real if imaginary == _fraction(0, 1) else b"c" + real + imaginary
    if isinstance(value, dt.time):
        offset = value.utcoffset()
        zone = b"" if offset is None else b"@%d" % (offset // dt.timedelta(microseconds=1) * (SECOND // 10**6))
        return b"%b%d%b;" % (_TIME_TAGS[held[0]], since_midnight(value), zone)
    if isinstance(value, (dt.date, dt.timedelta, ExactTime, np.datetime64, np.timedelta64)):
        if isinstance(held[1], int):
            return b"%b%d;" % (_TIME_TAGS[held[0]], held[1])
        raise Unhashable(str(getattr(value, "dtype", type_name(value))))
    if isinstance(held, tuple):  # NaN or -0.0.
        return _floats([float(held[1])])[0]
    if held in (math.inf, -math.inf):
        return _floats([float(held)])[0]
    if isinstance(held, (int, float, decimal.Decimal, fractions.Fraction)):
        return _fraction(*held.as_integer_ratio())
    raise Unhashable(type_name(value))


_ENCODERS: dict[type, Encoder] = {
    type(None): lambda values: [NULL] * len(values),
    str: _texts,
    bytes: _binaries,
    bool: _floats,
    int: _ints,
    float: _floats,
    list: _lists,
    tuple: _lists,
    dict: _dicts,
    np.ndarray: _arrays,
}
