"""The outline of a side's first row: its fields in their order, and how many axes each has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dsroundtrip.worker.reading.batches import ReadOptions, Unreadable
from dsroundtrip.worker.reading.cursor import Cursor, Watcher
from dsroundtrip.worker.verifying.inspection import Inspection, ListShards


@dataclass(frozen=True)
class ReadOutline(Inspection[dict[str, int]]):
    """A row that is no dict has the one field "". The outline is empty where no row can be read."""

    reader: str
    paths: Sequence[str]
    options: ReadOptions

    def inspect(self, watch: Watcher) -> dict[str, int]:
        for path in self.paths:
            for shard in ListShards(self.deadline, self.reader, path, self.options).inspect(watch):
                cursor = Cursor([shard])
                cursor.watch = watch
                for _, row in cursor.numbered():
                    if type(row) is Unreadable:
                        break
                    fields = row if isinstance(row, Mapping) else {"": row}
                    return {str(name): _axes(value) for name, value in fields.items()}
        return {}


def _axes(value: Any) -> int:
    if isinstance(value, (list, tuple)):
        return 1 + (_axes(value[0]) if value else 0)
    return len(value.shape) if hasattr(value, "shape") else 0
