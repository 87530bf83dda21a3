"""A document is the token ids of one text. Beside a token cache, the rows of both sides are read as documents.

A cache has one dtype and no fields, so only the ids count: not their container, their dtype or the field they lie in.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dsroundtrip.core.values.scalars import as_array
from dsroundtrip.worker.reading.batches import BATCH_BYTES, BATCH_ROWS, Batch, DocumentView, Unreadable

Ids = NDArray[Any]

_TOKENS_IN_A_BATCH = BATCH_BYTES // 8


def batch_ranges(starts: Ids) -> Iterator[range]:
    """The documents of each batch. `starts` has the number of each one's first token, and then the end of the last."""
    first, count = 0, len(starts) - 1
    while first < count:
        fitting = int(starts.searchsorted(starts[first] + _TOKENS_IN_A_BATCH, "right")) - 1
        stop = min(max(fitting, first + 1), first + BATCH_ROWS)
        yield range(first, stop)
        first = stop


def sequences_in(value: object) -> list[Ids] | None:
    """The flat runs of whole numbers that make up a list, an array or a tensor. None if it holds anything else."""
    if isinstance(value, (list, tuple)):
        if not value:
            return [np.empty(0, np.int64)]
        if isinstance(value[0], (list, tuple)) or getattr(value[0], "ndim", 0) > 0:
            parts = [sequences_in(part) for part in value]
            return None if any(part is None for part in parts) else [one for part in parts for one in part or ()]
        try:
            array = np.array(value)
        except (ValueError, TypeError):
            return None
    elif (array := as_array(value)) is None or array.ndim == 0:
        return None
    if array.dtype.kind == "O" and isinstance(value, np.ndarray):
        return sequences_in(value.tolist())
    if array.dtype.kind not in "iu":
        return None if array.size else [np.empty(0, np.int64)]
    return [array] if array.ndim == 1 else sequences_in(list(array))


def values_of(batch: Batch, field: str | None) -> list[Any]:
    """What each row holds in this field, or with None the row itself. An `Unreadable` stays one."""
    if field is None:
        return batch.rows()
    if (arrays := batch.int_arrays(field)) is not None:
        return list(arrays)
    return [row.get(field) if isinstance(row, Mapping) else row for row in batch.rows()]


def as_documents(batch: Batch, view: DocumentView) -> Batch:
    def decode(numbers: range) -> list[Any]:
        values = values_of(batch.part(numbers.start, numbers.stop), view.field)
        return [value if type(value) is Unreadable else _document(value, view.keeps_sequences) for value in values]

    return Batch(range(len(batch)), decode, batch.lines)


def _document(value: object, keeps_sequences: bool) -> object:
    """What is not ids stays as it is, so the comparison shows it."""
    sequences = sequences_in(value)
    if sequences is None or any(one.dtype == np.uint64 and (one >> 63).any() for one in sequences):
        return value
    wide = [one.astype(np.int64, copy=False) for one in sequences]
    if keeps_sequences:
        return wide
    return wide[0] if len(wide) == 1 else np.concatenate(wide)
