"""A row's fingerprints: short hashes by which it finds its partner on the other side, wherever that lies.

Only the exact one proves anything. The others look through types, so that a changed row still finds its partner,
with which it is then compared.
"""

from __future__ import annotations

import contextlib
import decimal
import functools
import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from dsroundtrip.core.comparison.differences import Path, field_name
from dsroundtrip.core.comparison.float_lists import are_floats, narrowed
from dsroundtrip.core.comparison.intended import NOTHING_INTENDED, Intended
from dsroundtrip.core.comparison.meanings import Meanings
from dsroundtrip.core.pairing.fingerprints import (
    MOST_FIELDS,
    NO_FINGERPRINT,
    Field,
    bare_row,
    field_fingerprint,
    fingerprint_of,
)
from dsroundtrip.core.values.scalars import as_array, essence
from dsroundtrip.core.values.times import ExactTime, kind_of_time
from dsroundtrip.worker.reading.batches import Batch, Unreadable
from dsroundtrip.worker.verifying.fast_equality import spelled
from dsroundtrip.worker.verifying.text_cells import guessed, printed, time_in, with_unnamed_named

# 8 bytes each, and 0 where a row has none: the exact one in two halves, the loose one, and those of the fields.
COLUMNS = ("exact", "exact_rest", "loose", *(f"field_{number}" for number in range(MOST_FIELDS)))
# From here on, a float32 is printed without its last digits, and could be taken for another whole number.
_WHOLE_FLOAT32 = 2**24
# From here on, a float16 is infinite.
_FLOAT16_END = 65520


class Forms(NamedTuple):
    """Where the two sides may hold one value in two forms."""

    # One of them is a CSV, whose 7 and "7" are alike.
    has_text: bool = False
    # The fields that only one schema calls a map or a time, and those that one calls a float16.
    retyped: frozenset[str] = frozenset()
    halves: frozenset[str] = frozenset()
    # The floats that have a tolerance may be rounded on one side.
    intended: Intended = NOTHING_INTENDED

    @classmethod
    def of(cls, has_text: bool, meanings: Meanings, intended: Intended = NOTHING_INTENDED) -> Forms:
        wrote, read = (
            {name for name, kind in types.items() if kind.family in ("map", "timestamp", "date")} for types in meanings
        )
        halves = {name for types in meanings for name, kind in types.items() if "float16" in kind.names[:1]}
        return cls(has_text, frozenset(wrote ^ read), frozenset(halves), intended)

    @property
    def has_rounded(self) -> bool:
        """A CSV's floats are still text, so they could not be rounded as the other side's are."""
        return bool(self.intended.tolerances) and not self.has_text


class NotAsStored(Exception):
    """These rows get their fingerprints only once they are decoded."""


@runtime_checkable
class TypedBatch(Protocol):
    """A batch whose rows get their fingerprints as they are stored, which is several times quicker.

    Those match only the fingerprints of rows that are stored with the same type. Either method may raise `NotAsStored`.
    """

    def row_type(self) -> str: ...

    def fingerprints(self, fields: Sequence[Field]) -> bytes:
        """`COLUMNS` for each row."""


def typed(batch: Batch | None) -> TypedBatch:
    if not isinstance(batch, TypedBatch):
        raise NotAsStored
    return batch


def exact_fingerprint(row: Any) -> bytes:
    text = spelled(row)
    return 2 * NO_FINGERPRINT if text is None else hashlib.blake2b(text, digest_size=16).digest()


def packed_fingerprints(row: Any, fields: Sequence[Field], forms: Forms) -> bytes:
    if type(row) is Unreadable:
        return NO_FINGERPRINT * len(COLUMNS)
    bare = without_types(row, forms)
    own = [field_fingerprint(bare, field) for field in fields]
    loose = loose_fingerprint(row, forms) if forms.has_rounded else fingerprint_of(bare)
    return b"".join([exact_fingerprint(row), loose, *own, NO_FINGERPRINT * (MOST_FIELDS - len(own))])


def loose_fingerprint(row: Any, forms: Forms) -> bytes:
    if type(row) is Unreadable:
        return NO_FINGERPRINT
    if forms.has_rounded:
        with contextlib.suppress(Exception):  # The comparison will say what is wrong with it.
            row = _rounded(row, forms.intended, (0,))
    return fingerprint_of(without_types(row, forms))


def _rounded(value: Any, intended: Intended, path: Path) -> Any:
    """The same for a row and for its copy in the narrowest float type that its tolerance allows."""
    if isinstance(value, Mapping):
        return {key: _rounded(item, intended, (*path, key)) for key, item in value.items()}
    if isinstance(value, (list, tuple)) and {*map(type, value)} != {float}:
        return [item if type(item) in (int, str) else _rounded(item, intended, path) for item in value]
    if not (tolerance := intended.tolerance_at(path)):
        return value
    floats = np.array(value) if isinstance(value, (float, list, tuple)) else as_array(value)
    return narrowed(floats, tolerance).tolist() if floats is not None and are_floats(floats) else value


def without_types(row: Any, forms: Forms) -> Any:
    if forms.has_text and isinstance(row, dict):
        row = {name: _as_a_cell(it, _holds(name, forms.halves)) for name, it in with_unnamed_named(row).items()}
    if forms.retyped and isinstance(row, dict):
        with contextlib.suppress(RecursionError):  # The comparison will say so.
            row = {name: _in_one_form(it) if _holds(name, forms.retyped) else it for name, it in row.items()}
    return bare_row(row)


@functools.lru_cache(maxsize=4096)
def _holds(column: Any, fields: frozenset[str]) -> bool:
    name = field_name((0, column))
    return any(field == name or field.startswith((f"{name}.", f"{name}[")) for field in fields)


def _in_one_form(value: Any) -> Any:
    """A map's pairs become a dict. A time, or text that spells one, becomes its count without a zone."""
    if isinstance(value, (list, tuple)):
        if not all(isinstance(it, (list, tuple)) and len(it) == 2 and type(it[0]) in (str, int) for it in value):
            return [_in_one_form(item) for item in value]
        value = dict(value)
    if isinstance(value, dict):
        return {str(key): _in_one_form(item) for key, item in value.items()} or []
    time = time_in(value) if type(value) is str else value
    parts: Any = essence(time) if kind_of_time(time) in ("datetime", "date") else None
    return ExactTime("datetime", parts[1]) if parts else value


def _as_a_cell(value: Any, is_half: bool) -> Any:
    value = float(value) if isinstance(value, decimal.Decimal) and _has_fraction(value) else guessed(value)
    if isinstance(value, np.float16) or (is_half and isinstance(value, (int, float)) and abs(value) < _FLOAT16_END):
        return printed(np.float16(value))
    if isinstance(value, (float, np.float32)) and abs(float(value)) < _WHOLE_FLOAT32:
        narrow = np.float32(value)
        return printed(narrow) if float(narrow) == value else value  # A float32 finds the cell that was written for it.
    return value


def _has_fraction(value: decimal.Decimal) -> bool:
    return value.is_finite() and value != value.to_integral_value()
