"""Streams rows through `load_dataset`: those of text files, and of a Hub folder whose card sets options."""

from __future__ import annotations

import functools
import glob
import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import datasets
from datasets.table import CastError

from dsroundtrip.adapters.datasets import origin
from dsroundtrip.adapters.pyarrow.batches import layout_of
from dsroundtrip.adapters.pyarrow.field_types import field_types
from dsroundtrip.adapters.pyarrow.rules import COERCIONS
from dsroundtrip.core.values.field_types import FieldTypes
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading.batches import BadText, Batch, Shard

coercions = COERCIONS
_BATCH_ROWS = 64
_NO_ZSTD = "Compression type zstd not supported"


def shards(
    path: str, config: str | None = None, split: str = "train", builder: str = "", files: Sequence[str] = ()
) -> list[Shard]:
    """`path` is a folder with a card, unless a `builder` is to read `files`."""
    arguments: dict[str, object] = {"path": builder or path, "name": config, "split": split}
    if builder:
        arguments["data_files"] = list(map(glob.escape, files))
    if builder and ".tsv" in Path(path.lower()).suffixes:  # As load_dataset does for a folder of such files.
        arguments["sep"] = "\t"
    return [Shard(__name__, path, json.dumps(arguments))]


@functools.lru_cache(maxsize=2)
def _stream(arguments: str) -> Any:
    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False  # Otherwise each call is reported over the network.
    with tempfile.TemporaryDirectory() as cache:  # Even a stream leaves a lock file.
        return datasets.load_dataset(**json.loads(arguments), streaming=True, cache_dir=cache)


def batches(shard: Shard) -> Iterator[Batch]:
    try:
        for columns in _stream(shard.part).iter(_BATCH_ROWS):
            yield Batch([dict(zip(columns, values)) for values in zip(*columns.values())])
    except CastError as error:  # The first line of its own message names nothing.
        raise BadText(f"{shard.file}: load_dataset stops where {error.details()}") from None
    except ValueError as error:
        if _NO_ZSTD not in str(error):
            raise
        raise SetupError(f"load_dataset needs a zstd package to unpack {shard.file}. Install zstandard") from None


def stored_schema(shard: Shard) -> Any:
    features = _stream(shard.part).features
    return features.arrow_schema if features else None


def layout(shard: Shard) -> dict[str, list[str]]:
    schema = stored_schema(shard)
    made = origin.of_builder(_stream(shard.part).info.builder_name)
    return made if schema is None else {**layout_of(schema), **made}


def types(shard: Shard) -> FieldTypes:
    schema = stored_schema(shard)
    return {} if schema is None else field_types(schema)
