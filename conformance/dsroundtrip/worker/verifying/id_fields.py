"""The request that finds where a dataset's first rows may hold token ids."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dsroundtrip.worker.reading.batches import Shard, Unreadable
from dsroundtrip.worker.reading.cursor import Cursor, Watcher
from dsroundtrip.worker.reading.documents import sequences_in
from dsroundtrip.worker.verifying.inspection import Inspection
from dsroundtrip.worker.verifying.vocabulary import is_id

_HEAD_ROWS = 64


class IdFields(NamedTuple):
    """Where the first rows that can be read hold lists or arrays of whole numbers. None stands for the row itself."""

    rows: int
    lists: list[str | None]
    # Those of them in which a row has several lists.
    nested: list[str | None]
    # Each row is one whole number, as in a flat array of tokens.
    is_flat: bool
    # Of all top-level fields.
    names: list[str]


@dataclass(frozen=True)
class FindIds(Inspection[IdFields]):
    shards: Sequence[Shard]

    def inspect(self, watch: Watcher) -> IdFields:
        cursor = Cursor(self.shards)
        cursor.watch = watch
        readable = (row for _, row in cursor.numbered() if type(row) is not Unreadable)
        rows, is_flat = 0, False
        names: dict[str, None] = {}
        is_nested: dict[str | None, bool] = {}
        for row in itertools.islice(readable, _HEAD_ROWS):
            rows += 1
            is_flat = is_flat or is_id(row)
            fields: dict[str | None, object] = {None: row}
            if isinstance(row, Mapping):
                fields = {name: value for name, value in row.items() if isinstance(name, str)}
                names.update(dict.fromkeys(map(str, row)))
            for name, value in fields.items():
                if (sequences := sequences_in(value)) and any(map(len, sequences)):
                    is_nested[name] = is_nested.get(name, False) or len(sequences) > 1
        return IdFields(rows, list(is_nested), [name for name in is_nested if is_nested[name]], is_flat, list(names))
