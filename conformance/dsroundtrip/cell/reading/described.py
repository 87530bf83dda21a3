"""Rows that a Python caller handed over as objects, which the host wrote down as tagged JSON, one to a line."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dsroundtrip.cell.importing import import_source
from dsroundtrip.cell.reading import json_lines
from dsroundtrip.cell.reading.batches import Batch, Shard
from dsroundtrip.values.tagged import decode


def shards(path: str, modules: list[dict[str, Any]]) -> list[Shard]:
    return [replace(shard, reader=__name__, claims={"modules": modules}) for shard in json_lines.shards(path)]


def batches(shard: Shard) -> Iterator[Batch]:
    for module in shard.claims["modules"]:  # They define the classes of the rows.
        import_source(module)
    return json_lines.batches(shard, decode)
