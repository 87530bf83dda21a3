"""Shortcuts for long lists of plain values. Each finds just what a comparison of each item would."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from dsroundtrip.core.comparison.change_type import of_far_int
from dsroundtrip.core.values.scalars import elements

PLAIN = frozenset({str, int, bool, bytes, type(None)})
FEW = 8
# Below this, the difference of two ints is exact as a float.
_SMALL = 2**52


def identical_flat(wrote: Any, read: Any) -> bool:
    """For lists of one plain type."""
    if len(wrote) != len(read):
        return False
    kinds = set(map(type, wrote))
    if len(kinds) != 1 or kinds != set(map(type, read)):
        return False
    if kinds == {float}:
        return struct.pack(f"{len(wrote)}d", *wrote) == struct.pack(f"{len(read)}d", *read)
    return kinds <= PLAIN and list(wrote) == list(read)


def identical_nested(array: Any, items: Any) -> bool:
    """For lists of lists that hold just the array's elements."""
    level = [items]
    for extent in array.shape:
        if set(map(type, level)) != {list} or set(map(len, level)) != {extent}:
            return False
        level = list(itertools.chain.from_iterable(level))
    return identical_flat(elements(array.ravel()), level)


def are_many_numbers(items: Any, array: Any) -> bool:
    """All of one Python type and one natural dtype, and as many as a flat array of plain numbers has."""
    if type(items) not in (list, tuple) or len(items) <= FEW or array.shape != (len(items),):
        return False
    kinds = set(map(type, items))
    is_plain = array.dtype.kind in "biuf" and array.dtype.itemsize <= 8
    return is_plain and (kinds in ({float}, {bool}) or (kinds == {int} and max(items) < 2**63))


def holds_floats(items: Any, of_any_width: bool) -> bool:
    if not len(items) or not isinstance(items[0], (float, np.floating)):
        return False
    return set(map(type, items)) <= ({float, np.float16, np.float32, np.float64} if of_any_width else {float})


def are_small_ints(items: Any) -> bool:
    return set(map(type, items)) == {int} and min(items) > -_SMALL and max(items) < _SMALL


def runs_of_wrong_ints(wrote: Any, read: Any) -> Iterator[tuple[list[int], list[float]]]:
    """The indices and distances of small ints that differ, in runs that share their manner."""

    def manner(item: tuple[int, float]) -> Any:
        return of_far_int(read[item[0]], item[1]) or item  # One that is near stands alone.

    pairs = enumerate(zip(wrote, read))
    wrong = [(index, min(abs(a - b) / max(abs(a), abs(b)), 1)) for index, (a, b) in pairs if a != b]
    for _, run in itertools.groupby(wrong, manner):
        indices, distances = zip(*run)
        yield list(indices), list(distances)
