"""Finds the token ids that a vocabulary lacks, and a dtype that cannot hold all of its ids."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from dsroundtrip.core.comparison.differences import Path, field_name
from dsroundtrip.core.values.literal import show
from dsroundtrip.worker.reading.batches import Batch, Unreadable
from dsroundtrip.worker.reading.documents import Ids, sequences_in, values_of
from dsroundtrip.worker.verifying.actions import CheckIds
from dsroundtrip.worker.verifying.tally import Tally
from dsroundtrip.worker.verifying.totals import DifferenceKey

OUTSIDE, NARROW = "token id", "narrow dtype"
# How the names of fields with token ids end, the likeliest first.
ID_NAMES = ("input_ids", "token_ids", "tokens")
# torch's losses skip a label with this value.
_NO_LABEL = -100


def is_labels(field: str | None) -> bool:
    return field is not None and field.endswith("labels")


def is_id(value: object) -> bool:
    return type(value) is int or isinstance(value, np.integer)


def named_ids(value: object, path: Path = (0,)) -> Iterator[tuple[str, object]]:
    """The lists of ids that have a usual name, at any depth, each after its field.

    Within a field, labels count only beside ids. Alone they may be classes, as of the objects in an image.
    """
    if isinstance(value, (list, tuple)):
        if any(isinstance(item, Mapping) for item in value):
            for item in value:
                yield from named_ids(item, path)
    elif isinstance(value, Mapping):
        items = {name: item for name, item in value.items() if isinstance(name, str)}
        has_ids = len(path) == 1 or any(name.endswith(ID_NAMES) for name in items)
        for name, item in items.items():
            if (name.endswith(ID_NAMES) or (has_ids and is_labels(name))) and _starts_with_id(item):
                yield field_name((*path, name)), item
            else:
                yield from named_ids(item, (*path, name))


def _starts_with_id(value: object) -> bool:
    if isinstance(value, (list, tuple)):
        return bool(value) and (is_id(value[0]) or _starts_with_id(value[0]))
    return any(map(len, sequences_in(value) or ()))


def _more_ids(action: CheckIds, batch: Batch) -> dict[str, list[object]]:
    """By field, what each row holds beside `action.fields`. Several lists of one row count as its sequences."""
    if None in action.fields:
        return {}
    found: dict[str, list[list[object]]] = {}
    for place, row in enumerate(batch.without([field_name((0, name)) for name in action.known]).rows()):
        for field, ids in named_ids(row):
            if field not in found:
                found[field] = [[] for _ in range(len(batch))]
            found[field][place].append(ids)
    return {field: [lists[0] if len(lists) == 1 else lists for lists in rows] for field, rows in found.items()}


def check_ids(action: CheckIds, batch: Batch, first: int, file: str, tally: Tally) -> None:
    """`first` is the number of the batch's first row. In this pass, `compared` counts ids."""
    faulty: set[int] = set()
    more = _more_ids(action, batch)
    tally.totals.more_id_fields.update(more)
    columns = [(field, values_of(batch, field)) for field in action.fields]
    for field, values in [*columns, *more.items()]:
        if (ids := _joined(values)) is not None and not _fault(ids, [ids], field, action.vocab_size):
            tally.totals.compared += len(ids)
            _note_if_narrow(ids.dtype, field, action.vocab_size, file, tally)
            continue
        dtypes = set()
        for number, value in enumerate(values, first):
            if value is None or type(value) is Unreadable:  # Reading the rows has reported those that cannot be read.
                continue
            sequences = [np.array([value])] if is_id(value) else sequences_in(value)
            tally.totals.compared += sum(map(len, sequences or ()))
            dtypes.update({one.dtype for one in sequences or ()})
            if fault := _fault(value, sequences, field, action.vocab_size):
                faulty.add(number)
                way = DifferenceKey("value", OUTSIDE, field or "")
                tally.add(way, number, f"row {number} of the dataset: {fault}", file, text=fault)
        for dtype in dtypes:
            _note_if_narrow(dtype, field, action.vocab_size, file, tally)
    tally.totals.outside_vocabulary += len(faulty)


def _joined(values: Sequence[Any]) -> Ids | None:
    """The ids of all rows as one array, where they are numpy's and of one dtype. That is quicker to look through."""
    kinds = set(map(type, values))
    if kinds == {np.ndarray} and len({value.dtype for value in values}) == 1 and values[0].dtype.kind in "iu":
        return np.concatenate(values, axis=None)
    return np.array(values) if len(kinds) == 1 and issubclass(kinds.pop(), np.integer) else None


def _fault(value: object, sequences: Sequence[Ids] | None, field: str | None, vocab_size: int) -> str:
    """Empty if all of the value's ids are in the vocabulary."""
    where = f" of {field}" if field else ""
    if sequences is None:
        items = value if isinstance(value, list) else []
        place = next((place for place, item in enumerate(items) if not is_id(item) or abs(item) >> 63), None)
        if place is None:
            return f"{field or 'the row'} is {show(value, 60)}, which is no list of ids"
        return f"token {place}{where} is {show(items[place], 60)}"
    ids = sequences[0] if len(sequences) == 1 else np.concatenate(sequences)
    if int(ids.min(initial=0)) >= 0 and int(ids.max(initial=0)) < vocab_size:
        return ""
    is_wrong = (ids < 0) | (ids >= vocab_size)
    if is_labels(field):
        is_wrong &= ids != _NO_LABEL
    if not len(wrong := np.flatnonzero(is_wrong)):
        return ""
    more = f", and {len(wrong) - 1:,} more outside the vocabulary" if len(wrong) > 1 else ""
    return f"token {wrong[0]}{where} has the id {ids[wrong[0]]}{more}"


def _note_if_narrow(dtype: np.dtype[Any], field: str | None, vocab_size: int, file: str, tally: Tally) -> None:
    if dtype.kind in "iu" and (largest := int(np.iinfo(dtype).max)) < vocab_size - 1:
        message = f"{file} stores {field or 'its tokens'} as {dtype}, which ends at {largest:,}"
        tally.note(DifferenceKey("value", NARROW, field or ""), message, file)
