"""Where two sides number their labels differently, rows are read with each label's name in place of its number."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from dsroundtrip.core.comparison.differences import Path, field_name
from dsroundtrip.worker.reading.batches import Batch

_field = functools.lru_cache(maxsize=1024)(field_name)


def with_names(batch: Batch, labels: Mapping[str, Sequence[str]]) -> Batch:
    """A plain batch, since equal bytes then prove nothing. `labels` has the names for each field."""

    def named(value: Any, path: Path) -> Any:
        if type(value) is dict:
            return {key: named(item, (*path, key)) for key, item in value.items()}
        if type(value) is list:
            return [named(item, path) for item in value]
        names = labels.get(_field(path), ()) if type(value) is int else ()
        return names[value] if names and 0 <= value < len(names) else value

    return Batch(batch.items, lambda items: [named(row, (0,)) for row in batch.decode(items)], batch.lines)
