"""How large Arrow rows are once they are decoded. A dictionary, a view or a run stores a value once for many rows."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from dsroundtrip.adapters.pyarrow.exact_values import family_of, is_list, is_run_end_encoded, items_of, runs_of

# Of a null or a bool. Python needs a pointer for each.
_LEAST = 1


def row_sizes(batch: Any) -> Any:
    """The bytes of each row."""
    return np.zeros(len(batch), "int64") + sum(map(_sizes, batch.columns))


def _sizes(array: Any) -> Any:
    """One number where all values have the same."""
    kind, types = array.type, pa.types
    if not len(array) or types.is_null(kind):
        return _LEAST
    if isinstance(kind, pa.BaseExtensionType):
        return _sizes(array.storage)
    if types.is_dictionary(kind):
        sizes = _sizes(array.dictionary)
        return sizes[array.indices.fill_null(0).to_numpy()] if np.ndim(sizes) else sizes
    if types.is_struct(kind):
        return _LEAST + sum(map(_sizes, array.flatten()))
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
    if hasattr(array, "sizes"):  # Its lists may overlap, so to put their items in a row could take all that memory.
        items, starts, lengths = array.values, array.offsets.to_numpy(), array.sizes.to_numpy()
    else:
        items, lengths = items_of(array)
        starts = np.cumsum(lengths) - lengths
    sizes = _sizes(items)
    if not np.ndim(sizes):
        return _LEAST + lengths.astype("int64") * sizes
    before = np.concatenate([[0], np.cumsum(sizes)])
    return _LEAST + before.take(starts + lengths, mode="clip") - before.take(starts, mode="clip")


def _of_texts(array: Any) -> Any:
    name, rows = str(array.type), slice(array.offset, array.offset + len(array) + 1)
    numbers = np.frombuffer(array.buffers()[1], "uint8")
    if name.endswith("_view"):  # Each view has 16 bytes, and starts with its length.
        lengths = numbers[16 * array.offset :][: 16 * len(array)].view("int32")[::4]
    else:
        width = 8 if name.startswith("large") else 4
        lengths = np.diff(numbers[width * rows.start : width * rows.stop].view(f"i{width}"))
    return _LEAST + lengths.astype("int64")
