"""Streams a Hub folder through `load_dataset`, where its card sets options or declares the features of text files."""

from __future__ import annotations

import functools
import tempfile
from collections.abc import Iterator
from typing import Any

import datasets

from dsroundtrip.adapters.pyarrow.batches import layout_of
from dsroundtrip.adapters.pyarrow.field_types import field_types
from dsroundtrip.adapters.pyarrow.rules import COERCIONS
from dsroundtrip.cell.reading.batches import Batch, Shard
from dsroundtrip.values.field_types import FieldTypes

coercions = COERCIONS
_BATCH_ROWS = 64


def shards(path: str, config: str, split: str) -> list[Shard]:
    return [Shard(__name__, path, [config, split])]


@functools.lru_cache(maxsize=2)
def _stream(folder: str, config: str, split: str) -> Any:
    with tempfile.TemporaryDirectory() as cache:  # Even a stream leaves a lock file.
        return datasets.load_dataset(folder, config, split=split, streaming=True, cache_dir=cache)


def batches(shard: Shard) -> Iterator[Batch]:
    for columns in _stream(shard.file, *shard.part).iter(_BATCH_ROWS):
        yield Batch([dict(zip(columns, values)) for values in zip(*columns.values())])


def stored_schema(shard: Shard) -> Any:
    features = _stream(shard.file, *shard.part).features
    return features.arrow_schema if features else None


def layout(shard: Shard) -> dict[str, list[str]]:
    schema = stored_schema(shard)
    return {} if schema is None else layout_of(schema)


def types(shard: Shard) -> FieldTypes:
    schema = stored_schema(shard)
    return {} if schema is None else field_types(schema)
