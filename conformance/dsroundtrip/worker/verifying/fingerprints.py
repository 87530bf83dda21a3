"""A row's fingerprints: short hashes by which it finds its partner on the other side, wherever that lies.

Only the exact one proves anything. The others look through types, so that a changed row still finds its partner,
with which it is then compared.
"""

from __future__ import annotations

import decimal
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from dsroundtrip.core.pairing.fingerprints import (
    MOST_FIELDS,
    NO_FINGERPRINT,
    Field,
    bare_row,
    field_fingerprint,
    fingerprint_of,
)
from dsroundtrip.worker.reading.batches import Unreadable
from dsroundtrip.worker.verifying.fast_equality import spelled
from dsroundtrip.worker.verifying.text_cells import guessed, printed

# 8 bytes each, and 0 where a row has none: the exact one in two halves, the loose one, and those of the fields.
COLUMNS = ("exact", "exact_rest", "loose", *(f"field_{number}" for number in range(MOST_FIELDS)))
# From here on, a float32 is printed without its last digits, and could be taken for another whole number.
_WHOLE_FLOAT32 = 2**24


def exact_fingerprint(row: Any) -> bytes:
    text = spelled(row)
    return 2 * NO_FINGERPRINT if text is None else hashlib.blake2b(text, digest_size=16).digest()


def packed_fingerprints(row: Any, fields: Sequence[Field], has_text: bool) -> bytes:
    """`has_text` says that one of the two sides is a CSV, whose 7 and "7" are alike."""
    if type(row) is Unreadable:
        return NO_FINGERPRINT * len(COLUMNS)
    bare = without_types(row, has_text)
    own = [field_fingerprint(bare, field) for field in fields]
    return b"".join([exact_fingerprint(row), fingerprint_of(bare), *own, NO_FINGERPRINT * (MOST_FIELDS - len(own))])


def loose_fingerprint(row: Any, has_text: bool) -> bytes:
    return NO_FINGERPRINT if type(row) is Unreadable else fingerprint_of(without_types(row, has_text))


def without_types(row: Any, has_text: bool) -> Any:
    if has_text and isinstance(row, dict):
        return bare_row({name: _as_a_cell(cell) for name, cell in row.items()})
    return bare_row(row)


def _as_a_cell(value: Any) -> Any:
    value = float(value) if isinstance(value, decimal.Decimal) and _has_fraction(value) else guessed(value)
    if isinstance(value, (float, np.float32)) and abs(float(value)) < _WHOLE_FLOAT32:
        narrow = np.float32(value)
        return printed(narrow) if float(narrow) == value else value  # A float32 finds the cell that was written for it.
    return value


def _has_fraction(value: decimal.Decimal) -> bool:
    return value.is_finite() and value != value.to_integral_value()
