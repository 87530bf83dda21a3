"""Streams rows through `load_dataset`: those of text files, and of a Hub folder whose card sets options."""

from __future__ import annotations

import functools
import glob
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
from datasets.table import CastError

from dsroundtrip.adapters.datasets import origin
from dsroundtrip.adapters.datasets.card import local_card
from dsroundtrip.adapters.datasets.store_access import for_datasets
from dsroundtrip.adapters.pyarrow.batches import layout_of
from dsroundtrip.adapters.pyarrow.field_types import field_types
from dsroundtrip.adapters.pyarrow.rules import COERCIONS
from dsroundtrip.core.values.field_types import FieldTypes
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import BadText, Batch, Reader, ReadOptions, Shard

_BATCH_ROWS = 64
_NO_ZSTD = "Compression type zstd not supported"


def shards(path: str, options: ReadOptions) -> list[Shard]:
    """`path` is a folder with a card, unless a `builder` is to read `files`."""
    return [Shard(__name__, path, options=options)]


def _stream(shard: Shard) -> Any:
    path, options, builder = shard.file, shard.options, shard.options.get("builder")
    arguments: dict[str, object] = {
        "path": builder or path,
        "name": options.get("config"),
        "split": options.get("split", "train"),
    }
    if builder or files.is_remote(path):  # load_dataset finds a card's files by itself only in a local folder.
        arguments["data_files"] = {arguments["split"]: [glob.escape(for_datasets(one)) for one in options["files"]]}
    if builder and ".tsv" in Path(path.lower()).suffixes:  # As load_dataset does for a folder of such files.
        arguments["sep"] = "\t"
    return _load(json.dumps(arguments))


@functools.lru_cache(maxsize=2)
def _load(arguments: str) -> Any:
    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False  # Otherwise each call is reported over the network.
    given = json.loads(arguments)
    # Even a stream leaves a lock file in the cache.
    with local_card(given.pop("path")) as path, tempfile.TemporaryDirectory() as cache:
        return datasets.load_dataset(path, **given, streaming=True, cache_dir=cache)


def batches(shard: Shard) -> Iterator[Batch]:
    try:
        for columns in _stream(shard).iter(_BATCH_ROWS):
            yield Batch([dict(zip(columns, values)) for values in zip(*columns.values())])
    except CastError as error:  # The first line of its own message names nothing.
        raise BadText(f"{shard.file}: load_dataset stops where {error.details()}") from None
    except ValueError as error:
        if _NO_ZSTD not in str(error):
            raise
        raise SetupError(f"load_dataset needs a zstd package to unpack {shard.file}. Install zstandard") from None


def stored_schema(shard: Shard) -> Any:
    features = _stream(shard).features
    return features.arrow_schema if features else None


def layout(shard: Shard) -> dict[str, list[str]]:
    schema = stored_schema(shard)
    made = origin.of_builder(_stream(shard).info.builder_name)
    return made if schema is None else {**layout_of(schema), **made}


def types(shard: Shard) -> FieldTypes:
    schema = stored_schema(shard)
    return {} if schema is None else field_types(schema)


READER = Reader(
    shards, batches, coercions=lambda shard: COERCIONS, stored_schema=stored_schema, layout=layout, types=types
)
