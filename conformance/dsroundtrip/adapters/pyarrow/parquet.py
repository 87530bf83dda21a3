"""pyarrow: Table.from_pylist, through Parquet."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dsroundtrip.adapters.pyarrow import ipc
from dsroundtrip.adapters.pyarrow.rules import COERCIONS, WITHOUT_TENSORS


def write(samples: list[Any], path: Path, chunk_size: int | None = None, schema: Any = None) -> None:
    pq.write_table(pa.Table.from_pylist(samples, schema=schema), path / "data.parquet", row_group_size=chunk_size)


def read(path: Path) -> Any:
    return pq.read_table(path / "data.parquet").to_pylist()


def read_batches(path: Path) -> list[Any]:
    return [row for batch in pq.ParquetFile(path / "data.parquet").iter_batches(2) for row in batch.to_pylist()]


def stored_schema(path: Path) -> Any:
    return pq.read_schema(path / "data.parquet")


memory = ipc.memory
coercions = COERCIONS
families = [*WITHOUT_TENSORS, "!context-bare", "!bare-blank"]  # `bare-rows` shows that a row must be a dict.
probes = "some"
routes = {"batches": {"read": read_batches, "cases": "some"}}
