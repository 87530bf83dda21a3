"""Rows that a Python caller handed over as objects, which the host wrote down as tagged JSON, one to a line."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dsroundtrip.core.values.tagged import decode
from dsroundtrip.worker.importing import import_source
from dsroundtrip.worker.reading import json_lines
from dsroundtrip.worker.reading.batches import Batch, Reader, ReadOptions, Shard


def shards(path: str, options: ReadOptions) -> list[Shard]:
    return [replace(shard, reader=__name__, options=options) for shard in json_lines.shards(path, {})]


def batches(shard: Shard) -> Iterator[Batch]:
    for module in shard.options["modules"]:  # They define the classes of the rows.
        import_source(module)
    return json_lines.batches(shard, decode)


READER = Reader(shards, batches)
