"""Arrow arrays as Python values. They are what `to_pylist` gives, except where that would raise or drop something."""

from __future__ import annotations

import collections
import contextlib
import datetime as dt
import functools
import re
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from dsroundtrip.adapters.pyarrow.int96 import BOTH_READS, unwrapped
from dsroundtrip.core.values.times import DAY, NANOSECONDS, ExactTime

# The ids of two interval types, for which older releases have no name.
_MONTHS, _DAYS_AND_MILLISECONDS = 21, 22
_LISTS = ("LIST", "LARGE_LIST", "FIXED_SIZE_LIST", "LIST_VIEW", "LARGE_LIST_VIEW", "MAP")
_LIST_IDS = {getattr(pa.lib, f"Type_{name}", None) for name in _LISTS}
# The last is for a time zone that this machine does not know.
_CANNOT_HOLD = (OverflowError, ValueError, NotImplementedError, KeyError)


def to_rows(batch: Any) -> list[Any]:
    names = batch.schema.names
    if len(set(names)) == len(names) and not any(map(_needs_care, batch.schema.types)):
        rows: list[Any] = batch.to_pylist()
        return rows
    return _records(names, batch.columns)


def keys_of(names: Sequence[str]) -> list[Hashable]:
    """The second field named x has the key ("x", 2), which no name can be."""
    seen: collections.Counter[str] = collections.Counter()
    keys: list[Hashable] = []
    for name in names:
        seen[name] += 1
        keys.append(name if seen[name] == 1 else (name, seen[name]))
    return keys


def is_list(kind: Any) -> bool:
    """A map is a list of pairs."""
    return kind.id in _LIST_IDS


def inner_types(kind: Any) -> list[Any]:
    if isinstance(kind, pa.BaseExtensionType):
        return [kind.storage_type]
    if pa.types.is_dictionary(kind):
        return [kind.value_type]
    return [kind.field(number).type for number in range(kind.num_fields)]


def within(kind: Any) -> Iterator[Any]:
    """The type, and all that lie in it."""
    yield kind
    for inner in inner_types(kind):
        yield from within(inner)


def fields_of(array: Any) -> list[Any]:
    """Of a struct. `flatten` aborts the process where one is a union."""
    return [array.field(number) for number in range(array.type.num_fields)]


def numbers_of(array: Any, dtype: Any, buffer: int = 1, more: int = 0) -> Any:
    """What one of its buffers holds for its rows, and for so many `more`. A null has any number."""
    size = np.dtype(dtype).itemsize
    return np.frombuffer(array.buffers()[buffer], dtype, len(array) + more, size * array.offset).astype("int64")


def items_of(array: Any) -> tuple[Any, Any, Any]:
    """The items of its lists, and where among those each row starts and stops. It must have a row."""
    kind = array.type
    dtype = "int64" if str(kind).startswith("large") else "int32"
    if pa.types.is_fixed_size_list(kind):
        starts = (array.offset + np.arange(len(array))) * kind.list_size
        stops = starts + kind.list_size
    elif hasattr(array, "sizes"):
        starts = numbers_of(array, dtype)
        stops = starts + numbers_of(array, dtype, 2)
    else:
        offsets = numbers_of(array, dtype, more=1)
        starts, stops = offsets[:-1], offsets[1:]
    first = int(starts.min())
    return array.values[first : int(stops.max())], starts - first, stops - first


def _needs_care(kind: Any) -> bool:
    for one in within(kind):
        if pa.types.is_temporal(one) or pa.types.is_union(one) or one.id in (_MONTHS, _DAYS_AND_MILLISECONDS):
            return True
        if isinstance(one, pa.ExtensionType) or getattr(one, "permutation", None):
            return True
        if pa.types.is_struct(one) and len({field.name for field in one}) < one.num_fields:
            return True
    return False


def values_of(array: Any) -> list[Any]:
    kind, types = array.type, pa.types
    if not len(array) or not _needs_care(kind) or kind == pa.month_day_nano_interval():
        values: list[Any] = array.to_pylist()
        return values
    if isinstance(kind, pa.BaseExtensionType):  # Or the values would depend on what has been imported.
        return _in_logical_order(values_of(array.storage), kind)
    if types.is_dictionary(kind):
        indices = array.indices.to_pylist()
        entries = {index: values_of(array.dictionary.slice(index, 1))[0] for index in {*indices} - {None}}
        return [entries.get(index) for index in indices]
    if types.is_struct(kind):
        if (names := [field.name for field in kind]) == BOTH_READS:
            return list(map(unwrapped, *map(values_of, fields_of(array))))
        return _with_nulls(_records(names, fields_of(array)), array)
    if is_list(kind):
        return _lists(array)
    if types.is_union(kind):
        return _members(array)
    if kind.num_fields:
        return _runs(array)
    counts = array.view(pa.int32() if kind.bit_width == 32 else pa.int64()).to_pylist()
    if kind.id in (_MONTHS, _DAYS_AND_MILLISECONDS):
        return [None if count is None else _interval(count, kind) for count in counts]
    return _times(array, counts)


def _records(names: Sequence[str], columns: Sequence[Any]) -> list[Any]:
    keys = keys_of(names)
    return [dict(zip(keys, values)) for values in zip(*map(values_of, columns))]


def _with_nulls(values: list[Any], array: Any) -> list[Any]:
    if not array.null_count:
        return values
    return [value if is_valid else None for value, is_valid in zip(values, array.is_valid().to_pylist())]


def _lists(array: Any) -> list[Any]:
    flat, starts, stops = items_of(array)
    items = list(zip(*map(values_of, fields_of(flat)))) if pa.types.is_map(array.type) else values_of(flat)
    return _with_nulls([items[start:stop] for start, stop in zip(starts.tolist(), stops.tolist())], array)


def _in_logical_order(tensors: list[Any], kind: Any) -> list[Any]:
    if not getattr(kind, "permutation", None):
        return tensors
    order = np.arange(kind.storage_type.list_size).reshape(kind.shape).transpose(kind.permutation).ravel().tolist()
    return [flat and [flat[index] for index in order] for flat in tensors]


def _members(array: Any) -> list[Any]:
    """Where a value's Python type does not tell its member of the union, it comes in a dict under that one's name."""
    kind, codes = array.type, numbers_of(array, "int8").tolist()
    places = numbers_of(array, "int32", 2).tolist() if kind.mode == "dense" else range(len(array))
    keys = keys_of([field.name for field in kind])
    members = {code: (keys[number], array.field(number)) for number, code in enumerate(kind.type_codes)}
    is_plain = len({family_of(field.type) for field in kind}) == kind.num_fields
    values = []
    for code, place in zip(codes, places):
        key, member = members[code]
        (value,) = values_of(member.slice(place, 1))
        values.append(value if is_plain or value is None else {key: value})
    return values


def family_of(kind: Any) -> str:
    """The types of one family have values of one Python type."""
    if isinstance(kind, pa.BaseExtensionType) or pa.types.is_dictionary(kind) or is_run_end_encoded(kind):
        return "bool" if getattr(kind, "extension_name", "") == "arrow.bool8" else family_of(inner_types(kind)[-1])
    if is_list(kind):
        return "list"
    return _family_named(str(kind))


@functools.lru_cache(maxsize=256)
def _family_named(name: str) -> str:
    word = re.sub(r"^(large_|fixed_size_|half|u(?=int))|(_view|\d*)([(\[<].*)?$", "", name, flags=re.DOTALL)
    return {"double": "float", "string": "text"}.get(word, word)


def is_run_end_encoded(kind: Any) -> bool:
    return bool(kind.id == getattr(pa.lib, "Type_RUN_END_ENCODED", None))


def runs_of(array: Any) -> tuple[Any, Any]:
    """The value of each run of a run-end encoded array, and how many rows it fills."""
    first, count = array.find_physical_offset(), array.find_physical_length()
    ends = array.run_ends.slice(first, count)
    ends = np.minimum(numbers_of(ends, str(ends.type)) - array.offset, len(array))
    return array.values.slice(first, count), np.diff(ends, prepend=0)


def _runs(array: Any) -> list[Any]:
    values, lengths = runs_of(array)
    return [value for value, length in zip(values_of(values), lengths.tolist()) for _ in range(length)]


def _interval(count: int, kind: Any) -> Any:
    if kind.id == _MONTHS:
        return pa.MonthDayNano([count, 0, 0])
    days, milliseconds = np.array([count], "int64").view("int32").tolist()
    return pa.MonthDayNano([0, days, milliseconds * NANOSECONDS["ms"]])


def _times(array: Any, counts: list[int | None]) -> list[Any]:
    kind = array.type
    name = {"timestamp": "datetime", "duration": "timedelta"}.get(family_of(kind), family_of(kind))
    step = DAY if kind == pa.date32() else NANOSECONDS[getattr(kind, "unit", "ms")]

    def is_kept(count: int | None) -> bool:
        """For the others, `as_py` gives another value and no error."""
        if count is not None and name == "time":
            return 0 <= count * step < DAY and not count * step % 1000
        if count is not None and name == "date":
            return not count * step % DAY
        return count != -(2**63)  # pandas takes it for NaT.

    with contextlib.suppress(*_CANNOT_HOLD):
        if all(map(is_kept, counts)):
            values: list[Any] = array.to_pylist()
            return values

    def time(scalar: Any, count: int) -> Any:
        with contextlib.suppress(*_CANNOT_HOLD):
            if is_kept(count):
                return scalar.as_py()
        return ExactTime(name, count * step, _zone(getattr(kind, "tz", None)))

    return [None if count is None else time(scalar, count) for scalar, count in zip(array, counts)]


@functools.lru_cache(maxsize=64)
def _zone(name: str | None) -> str | None:
    """As `views.zone` names it."""
    offset = re.fullmatch(r"([-+])(\d\d):?(\d\d)", "+00:00" if name == "UTC" else name or "")
    if not offset:
        return name
    return str(int(f"{offset[1]}1") * dt.timedelta(hours=int(offset[2]), minutes=int(offset[3])))
