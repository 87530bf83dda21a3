"""pyarrow: Table.from_pylist, through an IPC file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pyarrow as pa

from dsroundtrip.adapters.pyarrow.rules import COERCIONS, WITHOUT_TENSORS


def write(samples: list[Any], path: Path, chunk_size: int | None = None, schema: Any = None) -> None:
    table = pa.Table.from_pylist(samples, schema=schema)
    with pa.ipc.new_file(str(path / "data.arrow"), table.schema) as writer:
        writer.write_table(table, max_chunksize=chunk_size)


def read(path: Path) -> Any:
    with pa.ipc.open_file(str(path / "data.arrow")) as reader:
        return reader.read_all().to_pylist()


def read_mapped_batches(path: Path) -> list[Any]:
    with pa.memory_map(str(path / "data.arrow")) as source:
        reader = pa.ipc.open_file(source)
        return [row for index in range(reader.num_record_batches) for row in reader.get_batch(index).to_pylist()]


def memory(samples: list[Any], schema: Any = None) -> Any:
    return pa.Table.from_pylist(samples, schema=schema).to_pylist()


def stored_schema(path: Path) -> Any:
    with pa.ipc.open_file(str(path / "data.arrow")) as reader:
        return reader.schema


coercions = COERCIONS
families = [*WITHOUT_TENSORS, "!context-bare", "!bare-blank"]  # `bare-rows` shows that a row must be a dict.
probes = "some"
routes = {"mapped-batches": {"read": read_mapped_batches, "cases": "some"}}
