"""A row's prints: short hashes by which it finds its partner on the other side, wherever that lies.

Only the exact print proves anything. The others look through types, so that a changed row still finds its partner,
with which it is then compared.
"""

from __future__ import annotations

import decimal
import hashlib
import marshal
from collections.abc import Mapping, Sequence
from typing import Any

from dsroundtrip.cell.reading.batches import Unreadable
from dsroundtrip.cell.verifying.proofs import spelled
from dsroundtrip.cell.verifying.text_cells import guessed
from dsroundtrip.values.bulk import bulk_digest
from dsroundtrip.values.likeness import SETS, fields_of
from dsroundtrip.values.pictures import is_image, pixels_of
from dsroundtrip.values.scalars import SEQUENCES, as_array, elements, essence, is_scalar
from dsroundtrip.values.tagged import type_name

MOST_FIELDS = 3
# 8 bytes each, and 0 where a row has none: the exact print in two halves, the loose one, and those of the fields.
COLUMNS = ("exact", "exact_rest", "loose", *(f"field_{number}" for number in range(MOST_FIELDS)))
NO_PRINT = bytes(8)
_DEEPEST_OBJECT = 4
_LONG = 100

# The keys or indices that lead to a field.
Field = Sequence[Any]


def exact_print(row: Any) -> bytes:
    text = spelled(row)
    return 2 * NO_PRINT if text is None else hashlib.blake2b(text, digest_size=16).digest()


def prints(row: Any, fields: Sequence[Field], has_text: bool) -> bytes:
    """`has_text` says that one of the two sides is a CSV, whose 7 and "7" are alike."""
    if type(row) is Unreadable:
        return NO_PRINT * len(COLUMNS)
    bare = without_types(row, has_text)
    own = [field_print(bare, field) for field in fields]
    return b"".join([exact_print(row), _print(bare), *own, NO_PRINT * (MOST_FIELDS - len(own))])


def loose_print(row: Any, has_text: bool) -> bytes:
    return NO_PRINT if type(row) is Unreadable else _print(without_types(row, has_text))


def without_types(row: Any, has_text: bool) -> Any:
    try:
        if has_text and isinstance(row, dict):
            return _bare({name: _as_a_cell(cell) for name, cell in row.items()})
        return _bare(row)
    except Exception:  # The comparison will say what is wrong with it.
        return type_name(row)


def _as_a_cell(value: Any) -> Any:
    return float(value) if isinstance(value, decimal.Decimal) and value % 1 else guessed(value)


def field_print(bare: Any, field: Field) -> bytes:
    for step in field:
        if type(bare) is dict:
            bare = bare.get(step)
        elif type(bare) is list and str(step).isdigit() and int(step) < len(bare):
            bare = bare[int(step)]
        else:
            return NO_PRINT
    return NO_PRINT if bare is None else _print(bare)


def _print(bare: Any) -> bytes:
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
    names = [name for name in own if len({field_print(row, [name]) for row in bare} - {NO_PRINT}) == len(bare)]
    return [[name] for name in sorted(names, key=lambda name: type(own[name]) not in (int, str))[:MOST_FIELDS]]
