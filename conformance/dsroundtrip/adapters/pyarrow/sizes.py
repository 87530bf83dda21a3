"""How large Arrow rows are once they are decoded. A dictionary, a view or a run stores a value once for many rows."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from dsroundtrip.adapters.pyarrow.exact_values import (
    family_of,
    fields_of,
    is_list,
    is_run_end_encoded,
    items_of,
    numbers_of,
    runs_of,
)

# Of a null or a bool. Python needs a pointer for each.
_LEAST = 1


def row_sizes(batch: Any) -> Any:
    """The bytes of each row."""
    sizes = np.zeros(len(batch), "int64") + sum(map(_sizes, batch.columns))
    return np.maximum(sizes, 0)  # The offsets of a damaged file may go backwards.


def _sizes(array: Any) -> Any:
    """One number where all values have the same."""
    kind, types = array.type, pa.types
    if not len(array) or types.is_null(kind):
        return _LEAST
    if isinstance(kind, pa.BaseExtensionType):
        return _sizes(array.storage)
    if types.is_dictionary(kind):
        sizes = _sizes(array.dictionary)
        return sizes.take(numbers_of(array.indices, str(kind.index_type)), mode="clip") if np.ndim(sizes) else sizes
    if types.is_struct(kind):
        return _LEAST + sum(map(_sizes, fields_of(array)))
    if is_list(kind):
        return _of_lists(array)
    if types.is_union(kind):
        return max(np.max(_sizes(array.field(number))) for number in range(kind.num_fields))
    if is_run_end_encoded(kind):
        values, lengths = runs_of(array)
        return np.repeat(np.broadcast_to(_sizes(values), len(values)), lengths)
    if family_of(kind) in ("text", "binary") and not types.is_fixed_size_binary(kind):
        return _of_texts(array)
    return max(kind.bit_width // 8, _LEAST)


def _of_lists(array: Any) -> Any:
    items, starts, stops = items_of(array)
    sizes = _sizes(items)
    if not np.ndim(sizes):
        return _LEAST + (stops - starts) * sizes
    before = np.concatenate([[0], np.cumsum(sizes)])
    return _LEAST + before.take(stops, mode="clip") - before.take(starts, mode="clip")


def _of_texts(array: Any) -> Any:
    name = str(array.type)
    if name.endswith("_view"):  # Each view has 16 bytes, and starts with its length.
        return _LEAST + numbers_of(array, "4int32")[:, 0]
    return _LEAST + np.diff(numbers_of(array, "int64" if name.startswith("large") else "int32", more=1))
