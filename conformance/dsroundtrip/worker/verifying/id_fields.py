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
from dsroundtrip.worker.verifying.vocabulary import is_id, named_ids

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
    # Those of them that hold text or one number.
    plain: Sequence[str] = ()
    # A row has a list of ids with a usual name within one of its fields.
    has_inner: bool = False


@dataclass(frozen=True)
class FindIds(Inspection[IdFields]):
    shards: Sequence[Shard]

    def inspect(self, watch: Watcher) -> IdFields:
        cursor = Cursor(self.shards)
        cursor.watch = watch
        readable = (row for _, row in cursor.numbered() if type(row) is not Unreadable)
        rows, is_flat, has_inner = 0, False, False
        plain: set[str] = set()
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
                if name is not None and isinstance(value, (str, bytes, int, float)):
                    plain.add(name)
                elif name is not None and any(named_ids(value, (0, name))):
                    has_inner = True
                elif (sequences := sequences_in(value)) and any(map(len, sequences)):
                    is_nested[name] = is_nested.get(name, False) or len(sequences) > 1
        nested = [name for name in is_nested if is_nested[name]]
        return IdFields(rows, list(is_nested), nested, is_flat, list(names), sorted(plain), has_inner)
