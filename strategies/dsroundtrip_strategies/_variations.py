"""The ways in which real data varies from the rows that a person has seen, for each type of value."""

import datetime as dt
import decimal
import itertools
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from dsroundtrip_strategies._example import TensorSpec, with_real_tensors
from dsroundtrip_strategies._walking import weight

Array = np.ndarray[Any, Any]

# Past the usual limits of 256 and 512 items, and of 65,535 bytes.
_LONG_LIST = 600
_LONG_TEXT = 70_000
# A much longer list is tried only where it would weigh less than this.
_HEAVY = 20_000
_FOREIGN = ("é東京🙂", "ß", "עברית", "e\u0301", "\u2028", "\U0001d518")


class Variation(NamedTuple):
    # What the field then holds, such as "a longer list".
    name: str
    # Makes the new value from a degree. 0 gives the typical one, and each other number another of that sort.
    make: Callable[[int], Any]


def variations(value: Any) -> Iterator[Variation]:
    """Each keeps the type. A value of an unknown type has none."""
    kind = type(value)
    if kind in (list, tuple):
        yield from _of_sequence(value)
    elif kind in (str, bytes):
        yield from _of_text(value)
    elif kind is bool:
        yield Variation("the other truth value", lambda _: not value)
    elif kind is int:
        yield Variation("an integer past 32 bits", lambda degree: 2 ** (32 + degree % 20) + 1)
        yield Variation("an integer past 53 bits", lambda degree: 2 ** (62 - degree % 9) + 1)
        yield Variation("a negative number", lambda degree: -1 - degree)
        yield Variation("zero", lambda _: 0)
    elif kind is float:
        yield Variation("a huge number", lambda degree: 1.1 * 10.0 ** (39 + degree % 260))
        yield Variation("a tiny number", lambda degree: 1.1 * 10.0 ** -(50 + degree % 250))
        yield Variation("a number with many digits", lambda degree: degree + 1 / 3)
        yield Variation("a negative number", lambda degree: -1.5 - degree)
        yield Variation("NaN", lambda _: math.nan)
    elif kind is decimal.Decimal:
        yield Variation("a number with many digits", lambda degree: decimal.Decimal(f"{10**9 + degree}.123456789"))
    elif kind in (dt.date, dt.datetime, dt.time, dt.timedelta):
        yield from _of_time(value)
    elif isinstance(value, np.generic):
        yield from (Variation(name, _constant(value.dtype.type(limit))) for name, limit in _limits(value.dtype))
    elif (array := _as_array(value)) is not None:
        yield from _of_array(array, lambda new: _like(value, new))


def _constant(value: Any) -> Callable[[int], Any]:
    return lambda _: value


def _of_sequence(value: Any) -> Iterator[Variation]:
    kind, length = type(value), len(value)

    def resized(count: int) -> Any:
        return kind(itertools.islice(itertools.cycle(value), count))

    if length:
        yield Variation(f"a longer {kind.__name__}", lambda degree: resized(length + 1 + degree % 8))
        yield Variation(f"an empty {kind.__name__}", lambda _: kind())
    if length > 1:
        yield Variation(f"a shorter {kind.__name__}", lambda degree: resized(length - 1 - degree % (length - 1)))
    if length and weight(value) * (1 + _LONG_LIST / length) < _HEAVY:
        yield Variation(f"a much longer {kind.__name__}", lambda degree: resized(length + _LONG_LIST + degree % 500))


def _of_text(value: Any) -> Iterator[Variation]:
    noun, filler = ("text", "a") if type(value) is str else ("bytes", b"a")
    unit = value[:50] or filler
    yield Variation(f"much longer {noun}", lambda degree: unit * ((len(value) + _LONG_TEXT) // len(unit) + 1 + degree))
    yield Variation(f"empty {noun}", lambda _: value[:0])
    if type(value) is str:
        yield Variation("text beyond ASCII", lambda degree: value + _FOREIGN[degree % len(_FOREIGN)])
    else:
        yield Variation("bytes that end in NUL", lambda degree: value + b"\0" * (1 + degree % 4))


def _of_time(value: Any) -> Iterator[Variation]:
    if type(value) is dt.timedelta:
        yield Variation("a duration of centuries", lambda degree: dt.timedelta(110_000 + degree, microseconds=1))
        yield Variation("a negative duration", lambda degree: dt.timedelta(seconds=-1 - degree))
        return
    if type(value) is not dt.time:
        # Nanoseconds since 1970 reach the year 2262 in 64 bits.
        yield Variation("a date before 1970", lambda degree: value.replace(year=1969 - degree % 69, day=1))
        yield Variation("a date far in the future", lambda degree: value.replace(year=2300 + degree % 7000, day=1))
    if type(value) is not dt.date:
        yield Variation("a time with microseconds", lambda degree: value.replace(microsecond=123_457 + degree))


def _limits(dtype: np.dtype[Any]) -> Iterator[tuple[str, Any]]:
    if dtype.kind in "iu":
        yield "the largest number of its dtype", np.iinfo(dtype).max
        yield "the smallest number of its dtype", np.iinfo(dtype).min
    elif dtype.kind == "f":
        # A power of two, which bfloat16 holds exactly too.
        yield "a huge number", 2.0 ** (min(np.finfo(dtype).maxexp, 1024) - 1)
        yield "NaN", math.nan


def _of_array(array: Array, like: Callable[[Array], Any]) -> Iterator[Variation]:
    def resized(axis: int, extent: Callable[[int], int]) -> Callable[[int], Any]:
        return lambda degree: like(array.take(np.arange(extent(degree)), axis, mode="wrap"))

    def holding(limit: Any) -> Callable[[int], Any]:
        def make(degree: int) -> Any:
            changed = array.copy()
            changed.flat[degree % array.size] = limit
            return like(changed)

        return make

    if not array.size:
        return
    if array.ndim:
        yield Variation("a longer array", resized(0, lambda degree: len(array) + 1 + degree % 8))
        yield Variation("an empty array", resized(0, lambda _: 0))
    if array.ndim and len(array) > 1:
        yield Variation("a shorter array", resized(0, lambda degree: len(array) - 1 - degree % (len(array) - 1)))
    if array.ndim > 1:
        yield Variation("a wider array", resized(1, lambda degree: array.shape[1] + 1 + degree % 8))
    yield from (Variation(f"an array with {name}", holding(limit)) for name, limit in _limits(array.dtype))


def _as_array(value: Any) -> Array | None:
    if type(value) is getattr(sys.modules.get("torch"), "Tensor", None):
        try:
            value = (value.float() if str(value.dtype) == "torch.bfloat16" else value).numpy()
        except (TypeError, RuntimeError):  # Sparse, on another device or with gradients: numpy cannot hold it.
            return None
    array = value.array if isinstance(value, TensorSpec) else value
    return array if type(array) is np.ndarray else None


def _like(value: Any, array: Array) -> Any:
    if type(value) is np.ndarray:
        return array
    described = TensorSpec(str(value.dtype).removeprefix("torch."), array)
    return described if isinstance(value, TensorSpec) else with_real_tensors(described)
