"""Rows that a Python caller handed over as objects, which the host wrote down as tagged JSON, one to a line."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dsroundtrip.core.values.tagged import decode
from dsroundtrip.worker.importing import import_source
from dsroundtrip.worker.reading import json_lines
from dsroundtrip.worker.reading.batches import Batch, Shard


def shards(path: str, modules: list[dict[str, Any]]) -> list[Shard]:
    return [replace(shard, reader=__name__, claims={"modules": modules}) for shard in json_lines.shards(path)]


def batches(shard: Shard) -> Iterator[Batch]:
    for module in shard.claims["modules"]:  # They define the classes of the rows.
        import_source(module)
    return json_lines.batches(shard, decode)
