"""A CSV's cells are text. Each is read as the type that the other side holds there, if it spells such a value.

Text that stands for a time is also recognised here, in any format.
"""

from __future__ import annotations

import ast
import contextlib
import datetime as dt
import decimal
import functools
import itertools
import json
import math
import re
import uuid
from collections.abc import Container
from typing import Any

import numpy as np

from dsroundtrip.core.comparison.differences import field_name
from dsroundtrip.core.values.field_types import FieldType, FieldTypes
from dsroundtrip.core.values.scalars import as_array, elements, essence
from dsroundtrip.core.values.times import DAY, SECOND, ExactTime, kind_of_time, since_midnight
from dsroundtrip.core.values.views import zone

# Not "007" or "+1": a code that has lost its zeros or its sign has changed.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]*)?([eE][-+]?[0-9]+)?|-?\.[0-9]+|-?(?i:inf|infinity|nan)")
_TRUTHS = {"true": True, "false": False}
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d.*)?")
_UTC = re.compile(r"(Z|\+00(:?00)?)$")
_FRACTION = re.compile(r"(?<=\d\d)[.,](\d+)")
# As pandas and Python write one: "2 days", "-1 days +23:00:00", "1 day, 0:00:01.5" or "0:00:01".
_DURATION = re.compile(r"(?:(-?\d+) days?)?(?:(?:\A|,? \+?)(\d\d?):([0-5]\d):([0-5]\d)(?:\.(\d{1,9}))?)?")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_LONGEST_NUMBER = 400
_NARROW_FLOATS = {"float16": np.float16, "float32": np.float32}
# An item of a printed list, or a closing bracket. Then the gap before the next item, if no comma is in it.
_ITEM = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,:\[{('"]+)(\s+(?=[^\s,:\]})]))?""")

_field = functools.lru_cache(maxsize=1024)(field_name)


def name_for_unnamed(names: Container[str]) -> str:
    """What pandas, and so datasets, calls a first column that has no name."""
    choices = (f"Unnamed: 0.{number}" if number else "Unnamed: 0" for number in itertools.count())
    return next(name for name in choices if name not in names)


def with_unnamed_named(row: dict[Any, Any], among: Container[str] | None = None) -> dict[Any, Any]:
    """With `among`, only if the name is one of those."""
    if "" not in row:
        return row
    name = name_for_unnamed(row)
    return {name if key == "" else key: cell for key, cell in row.items()} if among is None or name in among else row


def time_in(text: str) -> Any:
    """The date and time that ISO text spells, or None."""
    with contextlib.suppress(ValueError):
        if _MOMENT.fullmatch(text):
            return _time(dt.datetime, text)
    return None


def is_time_for_text(wrote: Any, read: Any) -> bool:
    """Whether it keeps every digit and the meaning of an offset. Arrow keeps UTC as a time without a zone."""
    if type(wrote) is not str or not (kind_of_time(read) or isinstance(read, np.datetime64)):
        return False
    times = map(time_in, (wrote, _UTC.sub("", wrote)))
    return any(time is not None and essence(time) == essence(read) for time in times)


def typed_like(text_row: Any, other: Any, types: FieldTypes) -> Any:
    """`types` are those of the other side."""
    if type(text_row) is not dict or not isinstance(other, dict):
        return text_row
    row = dict(text_row)
    for name, cell in text_row.items():
        if name in other and isinstance(cell, str):  # In place of a path, there may be its file.
            row[name] = value = _like(cell, other[name])
            is_fraction = type(value) is float and not cell.strip(" -").isdigit()  # An id must keep its last digit.
            if is_fraction and _is_printed_as(other[name], value, types.get(_field((0, name)))):
                row[name] = float(other[name])
    return row


def _is_printed_as(stored: Any, number: float, kind: FieldType | None) -> bool:
    """Whether it is a narrow float that gives back every digit of this number, as the float32 nearest to 0.1 does."""
    if type(stored) is float:
        if stored == number or not (kind and kind.names and kind.names[0] in _NARROW_FLOATS):
            return False
        stored = _NARROW_FLOATS[kind.names[0]](stored)
    array = as_array(stored)
    if array is None or array.ndim or array.dtype.name not in _NARROW_FLOATS:
        return False
    return essence(printed(array[()])) == essence(number)


def printed(narrow: np.floating[Any]) -> float:
    """The number with the fewest digits that stands for it, which is what libraries write into a CSV."""
    return float(np.format_float_scientific(narrow))


def _like(cell: str, other: Any) -> Any:
    if isinstance(other, str):
        return cell
    if not cell:
        return other if other is None or (isinstance(other, float) and math.isnan(other)) else None
    array = as_array(other)
    if array is not None and not array.ndim:
        other = elements(array)
    text = cell.strip()
    with contextlib.suppress(ValueError, ArithmeticError, SyntaxError, RecursionError, TypeError):
        if isinstance(other, bool):
            return {**_TRUTHS, "1": True, "0": False, "1.0": 1.0, "0.0": 0.0}.get(text.lower(), cell)
        if isinstance(other, (int, float, decimal.Decimal)) and _NUMBER.fullmatch(text):
            return _number_like(text, other)
        if kind_of_time(other) not in (None, "timedelta") or isinstance(other, np.datetime64):
            kind: Any = dt.time if kind_of_time(other) == "time" else dt.datetime if len(text) > 10 else dt.date
            moment = _time(kind, text)
            # Text names no time zone, only an offset, and may leave out a midnight.
            if essence(moment) == essence(other):
                return other
            return text if is_time_for_text(text, other) else moment
        if kind_of_time(other) == "timedelta" or isinstance(other, np.timedelta64):
            duration = _duration(text)
            return other if essence(duration) == essence(other) else duration
        if isinstance(other, uuid.UUID) and _UUID.fullmatch(text):
            return uuid.UUID(text)
        if text.startswith(("[", "{", "(")) and (array is not None or isinstance(other, (list, tuple, dict))):
            return _container(text)
    return cell


def _number_like(cell: str, other: Any) -> Any:
    exact = decimal.Decimal(cell)
    if isinstance(other, decimal.Decimal):
        return other if exact == other else exact
    if isinstance(other, int):
        return other if exact == other else int(cell) if cell.lstrip("-").isdigit() else float(cell)
    # A whole number that no float holds has been rounded. A fraction always is, to the nearest float.
    return int(cell) if cell.lstrip("-").isdigit() and int(cell) != float(cell) else float(cell)


def _time(kind: Any, text: str) -> Any:
    """`fromisoformat` would drop the digits after the sixth."""
    fraction = _FRACTION.search(text)
    digits = (fraction[1] if fraction else "").rstrip("0").ljust(9, "0")
    moment = kind.fromisoformat(_FRACTION.sub(f".{digits[:6]}", text).replace("Z", "+00:00"))
    if not int(digits[6:]):
        return moment
    if len(digits) > 9 or (kind is dt.time and moment.tzinfo):
        raise ValueError("no stored type has such a time")
    if kind is dt.time:
        return ExactTime("time", since_midnight(moment) + int(digits[6:]))
    moment_essence: Any = essence(moment)
    return ExactTime("datetime", moment_essence[1] + int(digits[6:]), zone(moment) if moment.tzinfo else None)


def _duration(text: str) -> ExactTime:
    if not text or not (parts := _DURATION.fullmatch(text)):
        raise ValueError("it spells no duration")
    days, hours, minutes, seconds = (int(part or 0) for part in parts.groups()[:4])
    fraction = int((parts[5] or "").ljust(9, "0"))
    return ExactTime("timedelta", days * DAY + ((hours * 60 + minutes) * 60 + seconds) * SECOND + fraction)


def _container(cell: str) -> Any:
    try:
        return json.loads(cell)
    except ValueError:
        # pandas writes a list as numpy prints it, without commas. Python would join its texts into one.
        return ast.literal_eval(_ITEM.sub(lambda item: f"{item[1]}," if item[2] else item[1], cell))


def guessed(value: Any) -> Any:
    """What text may stand for, whatever the other side holds. It only serves to find a row's partner."""
    if not isinstance(value, str):
        return value
    if not (value := value.strip()):
        return None
    with contextlib.suppress(ValueError, SyntaxError, RecursionError, TypeError):
        if value[0] in "[{(":
            return _container(value)
        if _MOMENT.fullmatch(value):
            return _time(dt.datetime, value)
        if value[2:3] == ":":
            return _time(dt.time, value)
        if _DURATION.fullmatch(value):
            return _duration(value)
        if _UUID.fullmatch(value):
            return uuid.UUID(value)
        if len(value) < _LONGEST_NUMBER and value.lower() not in _TRUTHS:
            return int(value) if value.lstrip("-").isdigit() else float(value)
    return _TRUTHS.get(value.lower(), value)
