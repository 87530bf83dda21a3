"""Lance: Table.from_pylist, through write_dataset."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import lance
import pyarrow as pa

from dsroundtrip.adapters.pyarrow.rules import COERCIONS, WITHOUT_TENSORS


def write(samples: list[Any], path: Path, chunk_size: int | None = None, schema: Any = None) -> None:
    limits = {"max_rows_per_file": chunk_size} if chunk_size else {}
    lance.write_dataset(pa.Table.from_pylist(samples, schema=schema), path / "data.lance", **limits)


def read(path: Path) -> Any:
    return lance.dataset(path / "data.lance").to_table().to_pylist()


def read_batches(path: Path) -> list[Any]:
    return [row for batch in lance.dataset(path / "data.lance").to_batches(batch_size=2) for row in batch.to_pylist()]


def read_by_take(path: Path) -> Any:
    dataset = lance.dataset(path / "data.lance")
    return dataset.take(list(range(dataset.count_rows()))).to_pylist()


def stored_schema(path: Path) -> Any:
    return lance.dataset(path / "data.lance").schema


coercions = COERCIONS
families = [*WITHOUT_TENSORS, "!image-*", "!context-bare", "!bare-blank"]
probes = "few"
routes = {"batches": {"read": read_batches, "cases": "some"}, "take": {"read": read_by_take, "cases": "some"}}
