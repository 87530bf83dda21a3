"""Sorts rows by how their lists of floats were rounded, a batch at a time and without decoding them."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from dsroundtrip.core.comparison import float_lists
from dsroundtrip.core.comparison.differences import field_name
from dsroundtrip.core.comparison.intended import Intended
from dsroundtrip.worker.reading.batches import Batch, FloatLists

_NOT_ROUNDED = 1 << float_lists.ALONE


def likenesses(ours: Batch, theirs: Batch, intended: Intended) -> list[Hashable] | None:
    """For each pair of rows, what `Tally.compare_like` takes. None unless most differ in nothing but such rounding."""
    wrote, read = ours.float_lists(), theirs.float_lists()
    if not wrote or [*wrote] != [*read] or not all(_have_one_shape(wrote[name], read[name]) for name in wrote):
        return None
    is_sorted = np.ones(len(ours), bool)
    fields = [field_name((0, name)) for name in wrote]
    for span in ours.without(fields).doubtful(theirs.without(fields)):
        is_sorted[span.start : span.stop] = False
    if not is_sorted.any():
        return None
    columns = [_changes(wrote[name], read[name], intended.tolerance_of(field)) for name, field in zip(wrote, fields)]
    for column in columns:
        is_sorted &= column < _NOT_ROUNDED
    if 2 * is_sorted.sum() < len(ours):
        return None
    types = tuple((name, wrote[name].items.dtype.name, read[name].items.dtype.name) for name in wrote)
    rows = zip(*(column.tolist() for column in columns))
    return [(types, row) if is_known else None for row, is_known in zip(rows, is_sorted.tolist())]


def _have_one_shape(wrote: FloatLists, read: FloatLists) -> bool:
    return wrote.column == read.column and np.array_equal(wrote.lengths, read.lengths)


def _changes(wrote: FloatLists, read: FloatLists, tolerance: float) -> Any:
    """For each row, a bit for each of the `float_lists.changes` that it has."""
    if not float_lists.differ(wrote.items, read.items).any():  # As between an array and the list that it came from.
        return np.where(wrote.lengths > 0, 1 << float_lists.SAME, 0)
    ones, others = wrote.items.astype(float), read.items.astype(float)
    if tolerance:
        largest = np.repeat(_for_each_row(np.maximum, float_lists.magnitudes(ones), wrote.lengths), wrote.lengths)
        found = np.full(len(ones), float_lists.SAME, "uint8")
        beyond = np.flatnonzero(~float_lists.within(ones, others, tolerance, largest))
        found[beyond] = float_lists.changes(ones[beyond], others[beyond])
    else:
        found = float_lists.changes(ones, others)
    return _for_each_row(np.bitwise_or, np.uint8(1) << np.minimum(found, float_lists.ALONE), wrote.lengths)


def _for_each_row(operation: np.ufunc, items: Any, lengths: Any) -> Any:
    """0 for an empty list, which `reduceat` does not know."""
    found, has_items = np.zeros(len(lengths), items.dtype), lengths > 0
    found[has_items] = operation.reduceat(items, (np.cumsum(lengths) - lengths)[has_items])
    return found
