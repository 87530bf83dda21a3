"""Using samples as a generator or a training loop would. Standalone scripts copy these functions."""

from __future__ import annotations

import contextlib
import copy
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any


def parts(value: Any) -> Iterator[Any]:
    """Everything within `value`, and then `value`."""
    if isinstance(value, (dict, list, tuple)):
        for item in list(value.values() if isinstance(value, dict) else value):
            yield from parts(item)
    yield value


def edit_arrays(row: Any) -> None:
    for part in parts(row):
        if getattr(part, "ndim", 0) and hasattr(part, "dtype"):
            with contextlib.suppress(Exception):  # To refuse, as a read-only array does, is fine.
                part[...] = part == 0


def edit_row(row: Any) -> None:
    for part in parts(row):
        if isinstance(part, (dict, list)):
            with contextlib.suppress(Exception):
                part.clear()


def contents(array: Any) -> Any:
    """An array's own repr rounds and leaves out elements. Bytes print far faster, but some dtypes pad them."""
    is_plain = getattr(getattr(array, "dtype", None), "char", "O") in "?bBhHiIlLqQefd" and hasattr(array, "tobytes")
    return array.tobytes().hex() if is_plain else array.tolist()


def edit_changes_later_read(read: Callable[[Path], Any], path: Path, edit: Callable[[Any], None], count: int) -> bool:
    def first_rows(dataset: Any) -> list[Any]:
        indexed = hasattr(dataset, "__getitem__") and hasattr(dataset, "__len__")
        return [dataset[row] for row in range(count)] if indexed else list(itertools.islice(dataset, count))

    def picture(rows: list[Any]) -> list[str]:
        whole = ([row, *(contents(part) for part in parts(row) if hasattr(part, "tolist"))] for row in rows)
        return sorted(re.sub(" at 0x[0-9a-fA-F]+", "", repr(one)) for one in whole)

    dataset = read(path)
    rows = first_rows(dataset)
    before = picture(rows)
    for row in rows:
        edit(row)
    # A plain list holds the very rows that were edited. A dataset object is expected to read them again.
    is_plain = isinstance(dataset, (list, tuple)) or type(dataset).__module__ in ("builtins", "collections", "numpy")
    again = [dataset] if hasattr(dataset, "__getitem__") and not is_plain else []
    return any(picture(first_rows(later)) != before for later in [*again, read(path)])


def one_reused_object(samples: list[Any]) -> Iterator[Any]:
    """Yield the samples as a generator does that fills the same dict again and again."""
    row: dict[Any, Any] = {}
    for sample in samples:
        row.clear()
        row.update(sample)
        yield row


def write_reusing(write: Callable[..., Any], samples: list[Any], path: Path, streams: bool, **settings: Any) -> None:
    """Write, and then go on using the sample objects, which the store must no longer depend on."""
    samples = copy.deepcopy(samples)
    write(one_reused_object(samples) if streams else list(samples), path, **settings)
    for sample in samples:
        edit_arrays(sample)
        edit_row(sample)
