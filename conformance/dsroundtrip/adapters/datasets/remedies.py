"""Other ways to call datasets, which its regressions offer as remedies."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa

from dsroundtrip.adapters.datasets import disk, mapped


def write_nested_lists(samples: list[Any], path: Path, chunk_size: int | None = None) -> None:
    rows = [{key: it.tolist() if hasattr(it, "tolist") else it for key, it in row.items()} for row in samples]
    disk.write(rows, path, chunk_size)


def write_checking_shapes(samples: list[Any], path: Path, arrays: Any = None) -> None:
    for name, (_, shape) in (arrays or {}).items():
        for found in (row[name].shape for row in samples if row[name] is not None):
            if len(found) != len(shape) or any(size not in (None, own) for size, own in zip(shape, found)):
                raise ValueError(f"{name} has the shape {found}, and is declared as {shape}")
    disk.write(samples, path, arrays=arrays)


def write_empty(samples: list[Any], path: Path) -> None:
    features = datasets.Features({"x": datasets.Value("int64")})
    columns = {name: [row[name] for row in samples] for name in features}
    datasets.Dataset.from_dict(columns, features=features).save_to_disk(str(path / "data"), num_shards=1)


def write_inferring(samples: list[Any], path: Path, chunk_size: int | None = None) -> None:
    disk.write(samples, path, chunk_size)


def map_without_json(samples: list[Any], path: Path, chunk_size: int = 1000) -> None:
    mapped.save_mapped(lambda row: samples[row], len(samples), path, writer_batch_size=chunk_size, on_mixed_types=None)


def _numbers_in(path: Path, format: str) -> list[Any]:
    dataset = disk.read(path)
    columns = [field.name for field in dataset.data.schema if _holds_numbers(field.type)]
    return disk.by_row(dataset.with_format(format, columns=columns, output_all_columns=True))


def _holds_numbers(kind: Any) -> bool:
    while hasattr(kind, "value_type"):
        kind = kind.value_type
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind))


def read_numbers_as_numpy(path: Path) -> list[Any]:
    return _numbers_in(path, "numpy")


def read_numbers_as_torch(path: Path) -> list[Any]:
    return _numbers_in(path, "torch")


def map_in_one_batch(samples: list[Any], path: Path) -> None:
    mapped.write(samples, path, chunk_size=len(samples) + 1)
