"""datasets: Dataset.from_generator."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets

from dsroundtrip.adapters.datasets import disk
from dsroundtrip.adapters.datasets.disk import features, read, stored_schema

__all__ = ["read", "stored_schema", "write"]


def write(
    samples: list[Any], path: Path, chunk_size: int | None = None, schema: Any = None, arrays: Any = None
) -> None:
    def generate() -> Iterator[Any]:
        yield from samples

    options = {"features": features(schema, arrays), "writer_batch_size": chunk_size}
    if "fingerprint" in inspect.signature(datasets.Dataset.from_generator).parameters:
        options["fingerprint"] = "samples"  # Otherwise it hashes all that the generator refers to, value by value.
    dataset = datasets.Dataset.from_generator(generate, cache_dir=str(path / "cache"), **options)
    dataset.save_to_disk(str(path / "data"))


def write_from_one_dict(samples: list[Any], path: Path) -> None:
    def generate() -> Iterator[Any]:
        row: dict[str, Any] = {}
        for sample in samples:
            row.update(sample)
            yield row

    datasets.Dataset.from_generator(generate, cache_dir=str(path / "cache")).save_to_disk(str(path / "data"))


coercions = disk.coercions
cases = "some"
probes = "few"
families = disk.FEWER_FAMILIES
# from_generator pickles its function to name the cache, so the generator of the `reuse` probe cannot be passed in.
routes = {"reused-dict": {"write": write_from_one_dict, "families": ["uniform-scalars", "uniform-containers"]}}
