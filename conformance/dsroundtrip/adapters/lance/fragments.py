"""Reads the latest version of a Lance dataset. A shard is a fragment: some rows, in one or more files."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import lance

from dsroundtrip.adapters.pyarrow.batches import MEASURED_ROWS, layout_of, pieces
from dsroundtrip.adapters.pyarrow.field_types import field_types
from dsroundtrip.adapters.pyarrow.rules import COERCIONS
from dsroundtrip.core.values.field_types import FieldTypes
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import (
    Batch,
    Claims,
    Part,
    Reader,
    ReadOptions,
    Shard,
    Unreadable,
    rows_per_batch,
)
from dsroundtrip.worker.reading.store_errors import words_of

# By default a scan reads gigabytes ahead, and gives only the place and size of a blob.
_SCAN = {"io_buffer_size": 16 << 20, "batch_readahead": 1, "blob_handling": "all_binary"}
_CACHE_BYTES = 16 << 20
# An update moves its rows to the end, and compaction puts its fragments there.
_MOVING = ("Update", "Rewrite", "Restore", "Clone", "NoneType")
# On an object store, any other error may come from how Lance's own client is set up.
_BAD_FILE = re.compile(r"corrupt|decode|Invalid format", re.IGNORECASE)
_MOST_VERSIONS = 100


def _opened(folder: str, version: int | None) -> Any:
    access = files.storage_options(folder)
    return lance.dataset(folder, version, storage_options=access, metadata_cache_size_bytes=_CACHE_BYTES)


_dataset = functools.lru_cache(maxsize=2)(_opened)


def shards(path: str, options: ReadOptions) -> Iterator[Shard]:
    if not any(name.endswith(".manifest") for name in files.names_in(files.child(path, "_versions"))):
        raise FileNotFoundError("no manifest is in _versions")
    try:
        with files.own_access(path):
            dataset = _opened(path, None)
            fragments = dataset.get_fragments()
    except (OSError, ValueError) as error:
        if re.search(r"[Nn]ot supported|upgrade", str(error)) or (
            files.is_remote(path) and not _BAD_FILE.search(str(error))
        ):
            raise SetupError(f"{path} was not checked: this Lance cannot open it ({words_of(error)})") from None
        raise
    whole = Shard(__name__, path, rows=0, options={"version": dataset.version}, folder=path)
    claims: Claims = {"rows": "ordered" if _has_kept_its_order(path, dataset) else "unordered"}
    yield replace(whole, claims=claims, notes=[f"Of {path}, the latest version was read, which is {dataset.version}."])
    data = files.child(path, "data")
    sizes = files.names_in(data) if files.exists(data) else {}
    for fragment in fragments:
        yield _of_fragment(whole, fragment, sizes)


def _has_kept_its_order(folder: str, dataset: Any) -> bool:
    """Whether its history shows that the rows stand as they were written."""
    for version in range(dataset.version, max(dataset.version - _MOST_VERSIONS, 0), -1):
        try:
            with files.own_access(folder):
                operation = type(getattr(dataset.read_transaction(version), "operation", None)).__name__
        except (OSError, ValueError):  # That version has been cleaned up.
            return False
        if operation == "Overwrite" or operation in _MOVING:
            return operation == "Overwrite"
    return False


def _of_fragment(whole: Shard, fragment: Any, sizes: dict[str, int]) -> Shard:
    """`sizes` are those of the files in `data`. A shallow clone also has files in the dataset that it was made from."""
    own = [file for file in fragment.data_files() if file.base_id is None]
    paths = [files.child(files.child(whole.folder, "data"), file.path) for file in own]
    shard = replace(
        whole, file=next(iter(paths), whole.folder), part=Part(fragment.fragment_id, fragment.fragment_id + 1)
    )
    for file, path in zip(own, paths):
        size = sizes.get(file.path)
        if size is None:
            return _broken(shard, path, "is not there, and the manifest lists it")
        if file.file_size_bytes and size != file.file_size_bytes:
            return _broken(shard, path, f"has {size:,} bytes, and the manifest says {file.file_size_bytes:,}")
    try:
        with files.own_access(whole.folder):
            if fragment.deletion_file():  # Counting goes by the manifest alone.
                fragment.validate()
            return replace(shard, rows=fragment.count_rows())
    except (OSError, ValueError) as error:
        place = files.child(whole.folder, fragment.deletion_file()) if fragment.deletion_file() else shard.file
        if not files.exists(place):
            return _broken(shard, place, "is not there, and the manifest lists it")
        return replace(shard, file=place, broken=Unreadable.of(error, place))


def _broken(shard: Shard, path: str, problem: str) -> Shard:
    return replace(shard, file=path, broken=Unreadable("unreadable", "file", f"{path} {problem}", path))


def _dataset_of(shard: Shard) -> Any:
    return _dataset(shard.folder, shard.options["version"])


def batches(shard: Shard) -> Iterator[Batch]:
    with files.own_access(shard.folder):
        fragment = _dataset_of(shard).get_fragment(shard.part.start)
        size = sum(file.file_size_bytes or 0 for file in fragment.data_files())
        scan = fragment.to_batches(batch_size=rows_per_batch(size, fragment.physical_rows, MEASURED_ROWS), **_SCAN)
    while True:
        with files.own_access(shard.folder):
            batch = next(scan, None)
        if batch is None:
            return
        yield from pieces(batch)


def stored_schema(shard: Shard) -> Any:
    with files.own_access(shard.folder):
        return _dataset_of(shard).scanner(**_SCAN).projected_schema


def layout(shard: Shard) -> dict[str, list[str]]:
    return layout_of(stored_schema(shard))


def types(shard: Shard) -> FieldTypes:
    return field_types(stored_schema(shard), lambda: next((batch.items for batch in batches(shard)), None))


READER = Reader(
    shards, batches, coercions=lambda shard: COERCIONS, stored_schema=stored_schema, layout=layout, types=types
)
