"""Short hashes of rows and their fields, by which a row finds its partner even after a conversion.

They are coarser than `equality_keys` on purpose: -0.0 is 0, and NaN, None and an absent key are one. So they only
propose pairs, which are then compared. They are the same in every process, so `verify` can pair them on disk.
"""

from __future__ import annotations

import hashlib
import marshal
from collections.abc import Mapping, Sequence
from typing import Any

from dsroundtrip.core.values.bulk import bulk_digest
from dsroundtrip.core.values.equality_keys import SETS, fields_of
from dsroundtrip.core.values.pictures import is_image, pixels_of
from dsroundtrip.core.values.scalars import SEQUENCES, as_array, elements, essence, is_scalar
from dsroundtrip.core.values.tagged import type_name

MOST_FIELDS = 3
# The fields that identify a row are chosen from so many of the first rows.
HEAD_ROWS = 256
NO_FINGERPRINT = bytes(8)
_DEEPEST_OBJECT = 4
_LONG = 100

# The keys or indices that lead to a field.
Field = Sequence[Any]


def bare_row(row: Any) -> Any:
    try:
        return _bare(row)
    except Exception:  # The comparison will say what is wrong with it.
        return type_name(row)


def field_fingerprint(bare: Any, field: Field) -> bytes:
    for step in field:
        if type(bare) is dict:
            bare = bare.get(step)
        elif type(bare) is list and str(step).isdigit() and int(step) < len(bare):
            bare = bare[int(step)]
        else:
            return NO_FINGERPRINT
    return NO_FINGERPRINT if bare is None else fingerprint_of(bare)


def fingerprint_of(bare: Any) -> bytes:
    return hashlib.blake2b(marshal.dumps(bare, 2), digest_size=8).digest()  # Later versions mark shared objects.


def _bare(value: Any, depth: int = 0) -> Any:
    """Plain values that are equal where the comparison sees no harm. A key that holds None counts as absent."""
    kind = type(value)
    if kind is str or kind is int or value is None:
        return value
    if kind is dict:
        if {*map(type, value)} != {str}:
            value = {str(key) if isinstance(key, str) else repr(_bare(key, depth)): it for key, it in value.items()}
        found = {}
        for key in sorted(value):
            item = value[key]
            if type(item) is str or (item is not None and (item := _bare(item, depth)) is not None):
                found[key] = item
        return found
    if kind is float:
        return None if value != value else int(value) if value.is_integer() else value
    if isinstance(value, SEQUENCES):
        if value and (len(value) > _LONG or type(value[0]) is not dict) and (digest := bulk_digest(value)):
            return digest
        return list(value) if {*map(type, value)} <= {int, str} else [_bare(item, depth) for item in value]
    if (array := as_array(value)) is not None:
        if array.ndim:
            return bulk_digest(array) or _bare(list(array) if array.ndim > 1 else elements(array), depth)
        value = elements(array)
    return _of_scalar(essence(value)) if is_scalar(value) else _of_other(value, depth)


def _of_scalar(value: Any) -> Any:
    if value is None or value == ("float", "nan"):
        return None
    if isinstance(value, (str, bytes)):
        return str.__str__(value) if isinstance(value, str) else value
    if isinstance(value, tuple):
        return 0 if value == ("float", "-0.0") else repr(value)
    if abs(value) != float("inf") and value == int(value):
        return int(value)
    return float(value) if value == float(value) else repr(value.as_integer_ratio())


def _of_other(value: Any, depth: int) -> Any:
    if isinstance(value, (Mapping, *SEQUENCES)):
        return _bare(dict(value) if isinstance(value, Mapping) else list(value), depth)
    if isinstance(value, SETS):
        return sorted((_bare(item, depth) for item in value), key=repr)
    if is_image(value):
        return pixels_of(value).tobytes()
    held = fields_of(value) if depth < _DEEPEST_OBJECT and not callable(value) else None
    return type_name(value) if held is None else _bare(dict(held), depth + 1)


def identifying_fields(bare: Sequence[Any], are_tuples: bool) -> list[Field]:
    """Fields in which no two of these rows agree. Whole numbers and text come first, since they survive best."""
    first = bare[0] if bare else None
    own = first if type(first) is dict else dict(enumerate(first)) if are_tuples and type(first) is list else {}
    if len(own) < 2:  # It would say no more than the whole row does.
        return []
    names = [
        name for name in own if len({field_fingerprint(row, [name]) for row in bare} - {NO_FINGERPRINT}) == len(bare)
    ]
    return [[name] for name in sorted(names, key=lambda name: type(own[name]) not in (int, str))[:MOST_FIELDS]]
