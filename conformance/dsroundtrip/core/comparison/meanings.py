"""What a stored schema adds to a value whose other side spells that out: a label's name, a tensor's shape, a map."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from dsroundtrip.core.comparison.differences import Path, field_name
from dsroundtrip.core.values.field_types import FieldType, FieldTypes
from dsroundtrip.core.values.scalars import SEQUENCES, as_array, is_scalar


class Meanings(NamedTuple):
    """A side that has no schema has no types."""

    wrote: FieldTypes
    read: FieldTypes

    def are_one_label(self, wrote: Any, read: Any, path: Path) -> bool:
        """Whether one is a label's number, and the other its name."""
        if not any(self) or type(wrote) is type(read):
            return False
        field = field_name(path)
        one, other = _label(wrote, self.wrote.get(field)), _label(read, self.read.get(field))
        return one is not None and one == other

    def shaped(self, wrote: Any, read: Any, path: Path) -> tuple[Any, Any]:
        """A tensor that is read as a flat list gets its shape back, where the other side has one."""
        if not any(self):
            return wrote, read
        if _is_flat(read) and _is_nested(wrote):
            return wrote, _nested(read, self.read.get(field_name(path)))
        if _is_flat(wrote) and _is_nested(read):
            return _nested(wrote, self.wrote.get(field_name(path))), read
        return wrote, read

    def as_dicts(self, wrote: Any, read: Any, path: Path) -> tuple[dict[Any, Any], dict[Any, Any]] | None:
        """Where one is a dict, and the other a map, which is read as a list of pairs."""
        if type(wrote) is dict and (entries := _entries(read, self.read, path)) is not None:
            return wrote, entries
        if type(read) is dict and (entries := _entries(wrote, self.wrote, path)) is not None:
            return entries, read
        return None


NO_MEANINGS = Meanings({}, {})


def _label(value: Any, kind: FieldType | None) -> str | None:
    if type(value) is int and kind and kind.labels and 0 <= value < len(kind.labels):
        return kind.labels[value]
    return value if type(value) is str else None


def _entries(pairs: Any, types: FieldTypes, path: Path) -> dict[Any, Any] | None:
    """None for what is no map, or one that a dict cannot hold. Inside a map, a path has keys that no schema names."""
    if not types or type(pairs) is not list or not all(type(pair) is tuple and len(pair) == 2 for pair in pairs):
        return None
    around = (types.get(field_name(path[:end])) for end in range(2, len(path) + 1))
    if not any(kind and kind.family == "map" for kind in around) or not all(is_scalar(key) for key, _ in pairs):
        return None
    entries = dict(pairs)
    return entries if len(entries) == len(pairs) else None


def _is_flat(value: Any) -> bool:
    return type(value) is list and bool(value) and not isinstance(value[0], list)


def _is_nested(value: Any) -> bool:
    if isinstance(value, SEQUENCES):
        return bool(value) and (isinstance(value[0], SEQUENCES) or getattr(value[0], "ndim", 0) > 0)
    array = as_array(value)
    return array is not None and array.ndim > 1


def _nested(items: list[Any], kind: FieldType | None) -> list[Any]:
    shape = [extent or 0 for extent in kind.shape or ()] if kind and kind.is_flat else []
    if math.prod(shape) == len(items):
        for extent in reversed(shape[1:]):
            items = [items[start : start + extent] for start in range(0, len(items), extent)]
    return items
