"""Reads Arrow IPC files and streams that exist already."""

from __future__ import annotations

import mmap
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from dsroundtrip.adapters.pyarrow.batches import layout_of, pieces
from dsroundtrip.adapters.pyarrow.field_types import field_types
from dsroundtrip.adapters.pyarrow.rules import COERCIONS
from dsroundtrip.core.values.field_types import FieldTypes
from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import WHOLE, Batch, Part, Reader, ReadOptions, Shard, Unreadable

_SHARD_ROWS = 16_384


class _Mapped:
    """A remote file cannot be mapped, and is fetched a record batch at a time."""

    def __init__(self, path: str, first_column_only: bool = False) -> None:
        self._map: mmap.mmap | None = None
        if files.is_remote(path):
            source = pa.PythonFile(files.open_binary(path), "r")
        else:
            with files.open_binary(path) as file:
                self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            source = pa.BufferReader(pa.py_buffer(self._map))
        self.is_stream = source.read(6) != b"ARROW1"
        source.seek(0)
        opener = pa.ipc.open_stream if self.is_stream else pa.ipc.open_file
        options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=[0] if first_column_only else None)
        self.reader = opener(source, options=options)

    def batches(self, part: Part = WHOLE) -> Any:
        if self.is_stream:
            return iter(self.reader)
        return map(self.reader.get_batch, range(self.reader.num_record_batches)[part.start : part.stop])

    def release(self) -> None:
        """Or every page that was read would stay in the process's memory."""
        if self._map is not None:
            self._map.madvise(mmap.MADV_DONTNEED)


def shards(path: str, options: ReadOptions) -> list[Shard]:
    mapped = _Mapped(path, first_column_only=bool(_Mapped(path).reader.schema.names))
    found: list[Shard] = []
    first = number = rows = 0
    broken = None
    try:
        for number, batch in enumerate(mapped.batches(), 1):
            rows += len(batch)
            mapped.release()
            if rows >= _SHARD_ROWS and not mapped.is_stream:
                found.append(Shard(__name__, path, Part(first, number), rows, seeks=True))
                first, rows = number, 0
    except (pa.ArrowException, OSError) as error:
        broken = Unreadable.of(error, f"{path}, record batch {number}")
    return [*found, Shard(__name__, path, Part(first, number), rows, seeks=True, broken=broken)]


def batches(shard: Shard) -> Iterator[Batch]:
    mapped = _Mapped(shard.file)
    for batch in mapped.batches(shard.part):
        for piece in pieces(batch):
            yield piece
            mapped.release()


def stored_schema(shard: Shard) -> Any:
    return _Mapped(shard.file).reader.schema


def layout(shard: Shard) -> dict[str, list[str]]:
    return layout_of(stored_schema(shard))


def types(shard: Shard, schema: Any = None) -> FieldTypes:
    """`schema` is the one that a library reads the file with, in place of its own."""
    return field_types(schema or stored_schema(shard), lambda: next(_Mapped(shard.file).batches(), None))


READER = Reader(
    shards, batches, coercions=lambda shard: COERCIONS, stored_schema=stored_schema, layout=layout, types=types
)
