"""Reads the latest version of a Delta table. deltalake says which files and rows count, and a shard is a row group."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError, DeltaProtocolError

from dsroundtrip.adapters.deltalake.column_mapping import as_served, as_stored
from dsroundtrip.adapters.pyarrow import joined, parquet_files
from dsroundtrip.adapters.pyarrow.batches import layout_of, pieces
from dsroundtrip.adapters.pyarrow.field_types import field_types
from dsroundtrip.adapters.pyarrow.rules import COERCIONS
from dsroundtrip.core.values.field_types import FieldTypes
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import Batch, Reader, ReadOptions, Shard, Unreadable
from dsroundtrip.worker.reading.store_errors import words_of

# Any other may change what the files mean.
_KNOWN_FEATURES = {"columnMapping", "deletionVectors", "timestampNtz", "v2Checkpoint", "vacuumProtocolCheck"}
# deltalake turns this on unasked. It means nothing until a column has that type.
_KNOWN_FEATURES |= {"variantType"}
_LOG_ENTRY = re.compile(r"(\d{20})\.(json$|checkpoint\.)")
# On an object store, any other error may come from how deltalake's own client is set up.
_BAD_LOG = re.compile(r"(Json|Parquet|Arrow) error|Invalid Checkpoint|No table metadata|No files in log", re.IGNORECASE)
_FOOTERS_AT_ONCE = 8


class _File(NamedTuple):
    """What the log says of a data file."""

    size: int
    # With those that are deleted. A writer need not count them.
    rows: int | None
    # Its place in the table's `partitions`.
    number: int


class _Table:
    def __init__(self, folder: str, version: int | None) -> None:
        self.folder = folder
        with files.own_access(folder):
            table = DeltaTable(folder, version, storage_options=files.storage_options(folder, with_keys=True))
            _require_known_features(folder, table)
            schema, added = pa.schema(table.schema().to_arrow()), pa.table(table.get_add_actions())
            self._uri = table.table_uri
            has_vectors = "deletionVectors" in (table.protocol().reader_features or ())
            self.kept = dict(self._kept_rows(table)) if has_vectors else {}
        self.version: int = table.version()
        self.schema, self.stored = as_served(schema), as_stored(schema)
        self.partitions = added["partition"] if "partition" in added.schema.names else None
        listed = zip(*(added[name].to_pylist() for name in ("path", "size_bytes", "num_records")))
        self.files = {self._located(path): _File(size, rows, n) for n, (path, size, rows) in enumerate(listed)}

    def _located(self, uri: str) -> str:
        """The log may also name a file of another table, as in a shallow clone."""
        path = unquote(uri.removeprefix(self._uri)).removeprefix("file://")
        return path if files.is_remote(path) else files.child(self.folder, path)

    def _kept_rows(self, table: Any) -> Iterator[tuple[str, Any]]:
        """For each file that has a deletion vector: a bit for each row."""
        for batch in pa.RecordBatchReader.from_stream(table.deletion_vectors()):
            for uri, mask in zip(batch["filepath"].to_pylist(), batch["selection_vector"]):
                yield self._located(uri), mask.values

    def mask(self, file: str, start: int, rows: int) -> Any:
        """A vector may end with the last row that it deletes."""
        own = self.kept[file][start : start + rows]
        return pa.concat_arrays([own, pa.repeat(True, rows - len(own))])


def _require_known_features(folder: str, table: Any) -> None:
    unknown = sorted(set(table.protocol().reader_features or ()) - _KNOWN_FEATURES)
    if table.metadata().configuration.get("delta.columnMapping.mode") == "id":
        unknown.append("columnMapping by id")
    if '"type":"variant"' in table.schema().to_json():
        unknown.append("variantType")
    if unknown:
        raise SetupError(f"{folder} has the Delta feature {unknown[0]}, which is not read. Open it in a Python source")


_table = functools.lru_cache(maxsize=2)(_Table)


def shards(path: str, options: ReadOptions) -> Iterator[Shard]:
    log = files.child(path, "_delta_log")
    entries = {name: size for name, size in files.names_in(log).items() if _LOG_ENTRY.match(name)}
    try:
        table = _Table(path, None)
    except (DeltaError, OSError) as error:
        if isinstance(error, DeltaProtocolError) or "unsupported" in str(error).lower():
            raise SetupError(f"this deltalake cannot read {path}: {words_of(error)}") from None
        if (lost := _lost_entry(entries)) is not None:
            raise FileNotFoundError(f"its log lacks {files.child('_delta_log', lost)}") from None
        if files.is_remote(path) and not _BAD_LOG.search(str(error)):
            raise SetupError(f"{path} was not checked: deltalake cannot open it ({words_of(error)})") from None
        raise
    # deltalake takes an empty entry for one that changes nothing.
    flaws = [
        f"{files.child(log, name)} is empty, so its changes are lost"
        for name in _needed(entries)
        if entries.get(name) == 0
    ]
    whole = Shard(__name__, path, rows=0, options={"version": table.version}, folder=path)
    yield replace(whole, flaws=flaws, notes=[f"Of {path}, the latest version was read, which is {table.version}."])
    with ThreadPoolExecutor(_FOOTERS_AT_ONCE) as threads:
        # By name, since the order of the log differs from one load to the next.
        for own in threads.map(lambda file: _of_file(table, replace(whole, file=file)), sorted(table.files)):
            yield from own


def _needed(entries: dict[str, int]) -> list[str]:
    """The entries that follow the last checkpoint."""
    versions = {name: int(name[:20]) for name in entries}
    first = max((version + 1 for name, version in versions.items() if ".checkpoint." in name), default=0)
    last = min(max(versions.values(), default=0), first + len(entries))
    return [f"{version:020}.json" for version in range(first, last + 1)]


def _lost_entry(entries: dict[str, int]) -> str | None:
    return next((name for name in _needed(entries) if name not in entries), None)


def _of_file(table: _Table, whole: Shard) -> list[Shard]:
    file, logged = whole.file, table.files[whole.file]
    flaws = []
    try:
        if (size := files.size_of(file)) != logged.size:
            flaws.append(f"{file} has {size:,} bytes, and the log says {logged.size:,}")
        groups = parquet_files.shards(file, {})
    except (pa.ArrowException, OSError) as error:
        if isinstance(error, FileNotFoundError):
            flaws.append(f"{file} is not there, and the log lists it")
        broken = Unreadable("unreadable", "file", flaws[0], file) if flaws else Unreadable.of(error, file)
        return [replace(whole, broken=broken)]
    rows = sum(group.rows or 0 for group in groups)
    if logged.rows not in (None, rows):
        flaws.append(f"{file} has {rows:,} rows, and the log says {logged.rows:,}")
    found, start = [], 0
    for group in groups:
        stored = group.rows or 0
        served = table.mask(file, start, stored).true_count if file in table.kept else stored
        found.append(replace(whole, part=group.part, rows=served, flaws=group.flaws))
        start += stored
    return [replace(whole, flaws=flaws), *found] if flaws else found


def _table_of(shard: Shard) -> _Table:
    return _table(shard.folder, shard.options["version"])


def batches(shard: Shard) -> Iterator[Batch]:
    table = _table_of(shard)
    # Spark stores times as INT96, which in nanoseconds would wrap around after the year 2262.
    file = parquet_files.opened(shard.file, coerce_int96_timestamp_unit="us")
    values = {} if table.partitions is None else table.partitions[table.files[shard.file].number]
    start = sum(file.metadata.row_group(group).num_rows for group in range(shard.part.start))
    for stored in file.iter_batches(parquet_files.rows_per_read(shard), [shard.part.start], use_threads=False):
        columns = [
            pa.repeat(values[field.name], len(stored)).cast(field.type)
            if field.name in values
            else column.view(field.type)
            for field, column in zip(table.schema, joined.cast(stored, table.stored).columns)
        ]
        batch = pa.RecordBatch.from_arrays(columns, schema=table.schema)
        if shard.file in table.kept:
            batch = batch.filter(table.mask(shard.file, start, len(stored)))
        start += len(stored)
        yield from pieces(batch)


def stored_schema(shard: Shard) -> Any:
    return _table_of(shard).schema


def layout(shard: Shard) -> dict[str, list[str]]:
    return layout_of(stored_schema(shard))


def types(shard: Shard) -> FieldTypes:
    return field_types(stored_schema(shard))


READER = Reader(
    shards, batches, coercions=lambda shard: COERCIONS, stored_schema=stored_schema, layout=layout, types=types
)
