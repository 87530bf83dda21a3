"""Hashable keys that are equal where the comparison finds two values equal.

Verdicts on set members, dict keys and array elements rest on them, so they keep every difference: the sign of a zero,
NaN against None, a None against an absent key. They hold live objects, and mean nothing in another process. To find
a row that may have changed, see `fingerprints`.
"""

from __future__ import annotations

import collections
import dataclasses
import types
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from dsroundtrip.core.values.bulk import bulk_digest
from dsroundtrip.core.values.objects import equality, has_equality, is_table, object_state
from dsroundtrip.core.values.pictures import is_image, pixels_of
from dsroundtrip.core.values.scalars import SEQUENCES, as_array, elements, essence, is_scalar
from dsroundtrip.core.values.tagged import type_name

SETS = (set, frozenset)
# Objects that all refer to each other have more paths through them than can be followed.
_MOST_OBJECTS = 2000
_DEEPEST = 30


class Walk:
    """The objects that `equality_key` looked into, and the types of those that it could not."""

    def __init__(self) -> None:
        self.opened: list[Any] = []
        self.not_compared: set[str] = set()
        self.within: list[int] = []
        self.room = 0
        # With a list here, all images and arrays that could be one are alike, and it gets their mean values.
        self.brightness: list[float] | None = None

    @property
    def met_opaque(self) -> bool:
        return not all(map(has_equality, self.opened))


def equality_key(value: Any, typed: bool, walk: Walk | None = None) -> Hashable:
    """Unless `typed`, 1 and 1.0 have one key, and so have a list and an array that hold the same."""
    kind, label = type(value), type_name(value) if typed else ""
    if kind in (str, int, float):
        return label, essence(value)
    if kind not in (dict, list):
        array = pixels_of(value) if is_image(value) else as_array(value)
        if array is not None and walk and walk.brightness is not None and _may_be_pixels(array):
            colours = array[..., :3] if is_image(value) else array
            walk.brightness.append(float(np.nan_to_num(colours).mean()))
            return "picture"
        if array is not None:
            bare = bulk_digest(array) or _of_small_array(array, walk)
            return (label, array.dtype.name, bare) if typed else bare
        if is_scalar(value):
            return label, essence(value)
        if is_table(value) or not isinstance(value, (Mapping, *SEQUENCES, *SETS)):
            return label, _of_object(value, typed, walk or Walk())
    if isinstance(value, SEQUENCES):
        digest = None if typed else bulk_digest(value)
        return digest or (label, tuple([equality_key(item, typed, walk) for item in value]))
    if isinstance(value, SETS):
        return label, _counted([equality_key(item, typed, walk) for item in value])
    return label, _of_mapping(value, typed, walk)


def _may_be_pixels(array: Any) -> bool:
    return array.ndim in (2, 3) and array.size > 0 and array.dtype.kind in "biuf"


def _of_small_array(array: Any, walk: Walk | None) -> Hashable:
    items = list(array) if array.ndim > 1 else elements(array)
    return ("", essence(items)) if isinstance(items, np.generic) else equality_key(items, False, walk)


def _of_mapping(value: Mapping[Any, Any], typed: bool, walk: Walk | None) -> Hashable:
    return _counted([(equality_key(key, typed, walk), equality_key(item, typed, walk)) for key, item in value.items()])


def _counted(keys: list[Any]) -> Hashable:
    """Two NaNs, or two objects that hold the same, can be members of one set."""
    distinct = frozenset(keys)
    return distinct if len(distinct) == len(keys) else ("counted", frozenset(collections.Counter(keys).items()))


def is_record(value: Any) -> bool:
    """Its fields are all that it is, so it can be compared with a dict."""
    return dataclasses.is_dataclass(type(value)) or isinstance(value, types.SimpleNamespace)


def fields_of(value: Any) -> Any:
    return vars(value) if isinstance(value, types.SimpleNamespace) else object_state(value)


def _of_object(value: Any, typed: bool, walk: Walk) -> Hashable:
    if id(value) in walk.within:
        return "object", walk.within.index(id(value))
    if not is_record(value) and has_equality(value):
        try:
            return type_name(value), _Equal(value, hash(value))
        except TypeError:  # With no hash to go by, each row would be tried against every other.
            return type_name(value), None
    if not walk.within:
        walk.room = _MOST_OBJECTS
    walk.room = walk.room - 1 if len(walk.within) < _DEEPEST else 0
    walk.opened.append(value)
    held = fields_of(value) if walk.room > 0 else None
    if held is not None:
        if is_table(value) and not typed:
            held.pop("dtype", None)
        walk.within.append(id(value))
        key = _of_mapping(held, typed, walk)
        walk.within.pop()
        if walk.room > 0:
            return key
    if walk.room > 0 or not walk.within:
        walk.not_compared.add(type_name(value))
    return type_name(value), None


@dataclasses.dataclass(frozen=True, eq=False)
class _Equal:
    """An object as a key, whose == may raise."""

    value: Any
    hashed: int

    def __hash__(self) -> int:
        return self.hashed

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Equal) and bool(equality(self.value, other.value))
