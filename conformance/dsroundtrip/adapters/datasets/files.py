"""Reads Parquet and Arrow files as `load_dataset` does: with the features of their card, or else of the first file."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import datasets
from datasets.info import DatasetInfosDict

from dsroundtrip.adapters.datasets import origin
from dsroundtrip.adapters.datasets.card import local_card
from dsroundtrip.adapters.datasets.decoding import Decoder
from dsroundtrip.adapters.pyarrow.batches import layout_of
from dsroundtrip.adapters.pyarrow.joined import first_schema, reader_of
from dsroundtrip.adapters.pyarrow.rules import COERCIONS
from dsroundtrip.core.values.field_types import FieldTypes
from dsroundtrip.worker.reading.batches import Batch, Reader, ReadOptions, Shard


def shards(path: str, options: ReadOptions) -> list[Shard]:
    return [replace(shard, reader=__name__, options=options) for shard in reader_of(path).shards(path, {})]


def _decoder(shard: Shard) -> Decoder:
    options = shard.options
    if "card" in options:
        decoder = _of_card(options["card"], options["config"])
    else:
        decoder = _of_file(options.get("first", shard.file), shard.file)
    return decoder.for_options(options)


@functools.lru_cache(maxsize=2)
def _of_card(folder: str, config: str) -> Decoder:
    with local_card(folder) as local:
        infos = {str(name): info for name, info in DatasetInfosDict.from_directory(local).items()}
    return Decoder(infos[config].features)


@functools.lru_cache(maxsize=2)
def _of_file(first: str, path: str) -> Decoder:
    return Decoder(datasets.Features.from_arrow_schema(first_schema(first, path)))


def batches(shard: Shard) -> Iterator[Batch]:
    return _decoder(shard).batches(reader_of(shard.file), shard)


def stored_schema(shard: Shard) -> Any:
    return _decoder(shard).schema


def layout(shard: Shard) -> dict[str, list[str]]:
    return {**layout_of(stored_schema(shard)), **origin.of_file(shard.file)}


def types(shard: Shard) -> FieldTypes:
    """Without a card, a file's own label names say what its numbers were meant as."""
    reader, schema = reader_of(shard.file), stored_schema(shard)
    is_own = "card" not in shard.options and schema.equals(reader.stored_schema(shard))
    return reader.types(shard, None if is_own else schema)


READER = Reader(
    shards, batches, coercions=lambda shard: COERCIONS, stored_schema=stored_schema, layout=layout, types=types
)
