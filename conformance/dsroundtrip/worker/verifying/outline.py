"""The outline of a side's first row: its fields in their order, how many axes each has, and the types of some."""

from __future__ import annotations

import datetime as dt
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from dsroundtrip.worker.reading.batches import ReadOptions, Shard, Unreadable, load_reader
from dsroundtrip.worker.reading.cursor import Cursor, Watcher
from dsroundtrip.worker.verifying.inspection import Inspection, ListShards

# Without a schema, a value other than None is sought in so many rows.
_MOST_ROWS = 256
# A bool is also an int.
_ARROW_TYPES = {bool: "bool", int: "int64", float: "double", str: "string", dt.date: "date32[day]"}

# Any other type may spell out the names of its fields, or an extension's parameters.
_PLAIN_TYPE = re.compile(r"[^<]+")


class Outline(NamedTuple):
    """Both are empty where no row can be read."""

    # A row that is no dict has the one field "".
    axes: dict[str, int]
    # As Arrow prints them.
    types: dict[str, str]


@dataclass(frozen=True)
class ReadOutline(Inspection[Outline]):
    reader: str
    paths: Sequence[str]
    options: ReadOptions
    # The fields whose types are wanted.
    typed: Sequence[str]

    def inspect(self, watch: Watcher) -> Outline:
        for path in self.paths:
            for shard in ListShards(self.deadline, self.reader, path, self.options).inspect(watch):
                rows = _rows(shard, watch)
                if (first := next(rows, None)) is not None:
                    names = [name for name in self.typed if name in first]
                    types = _types(shard, names, itertools.chain([first], rows))
                    return Outline({str(name): _axes(value) for name, value in first.items()}, types)
        return Outline({}, {})


@dataclass(frozen=True)
class ReadPlainTypes(Inspection[dict[str, str]]):
    """As Arrow prints them, of those of these fields that hold single values."""

    shard: Shard
    names: Sequence[str]

    def inspect(self, watch: Watcher) -> dict[str, str]:
        rows = _rows(self.shard, watch)
        if (first := next(rows, None)) is None:
            return {}
        types = _types(self.shard, self.names, itertools.chain([first], rows))
        return {name: kind for name, kind in types.items() if _PLAIN_TYPE.fullmatch(kind)}


def _rows(shard: Shard, watch: Watcher) -> Iterator[Mapping[Any, Any]]:
    cursor = Cursor([shard])
    cursor.watch = watch
    for _, row in itertools.islice(cursor.numbered(), _MOST_ROWS):
        if type(row) is Unreadable:
            return
        yield row if isinstance(row, Mapping) else {"": row}


def _axes(value: Any) -> int:
    if isinstance(value, (list, tuple)):
        return 1 + (_axes(value[0]) if value else 0)
    return len(value.shape) if hasattr(value, "shape") else 0


def _types(shard: Shard, names: Sequence[str], rows: Iterator[Mapping[Any, Any]]) -> dict[str, str]:
    """A CSV's cells have none."""
    if not names or shard.is_text:
        return {}
    if (schema := load_reader(shard.reader).stored_schema(shard)) is not None:
        kinds = {field.name: field.type for field in schema if field.name in names}
        return {name: str(kind.value_type if hasattr(kind, "index_type") else kind) for name, kind in kinds.items()}
    found: dict[str, str] = {}
    for row in rows:
        found = {name: _type_of(row[name]) for name in names if row.get(name) is not None} | found
        if len(found) == len(names):
            break
    return found


def _type_of(value: Any) -> str:
    if isinstance(value, dt.datetime):
        return f"timestamp[us, tz={value.tzinfo}]" if value.tzinfo else "timestamp[us]"
    return next((name for kind, name in _ARROW_TYPES.items() if isinstance(value, kind)), "")
