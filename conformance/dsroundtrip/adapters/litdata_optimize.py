"""litdata.optimize, in which each worker infers the format from its own first sample."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from litdata import StreamingDataset, optimize


def run_optimize(transform: Callable[[int], Any], count: int, path: Path, chunk_size: int, workers: int) -> None:
    # Spawning takes 10 s a call. From 0.2.69, workers share a queue unless told to keep the order, and then
    # chance decides which sample each one sees first.
    options = {"start_method": "fork", "keep_data_ordered": True}
    options = {name: value for name, value in options.items() if name in inspect.signature(optimize).parameters}
    optimize(transform, list(range(count)), str(path), chunk_size=chunk_size, num_workers=workers, **options)


def write(samples: list[Any], path: Path, chunk_size: int = 100_000, workers: int = 1) -> None:
    def transform(index: int) -> Any:
        return samples[index]

    run_optimize(transform, len(samples), path, chunk_size, workers)


def write_2_workers(samples: list[Any], path: Path, chunk_size: int = 100_000) -> None:
    write(samples, path, chunk_size, workers=2)


def write_failing(samples: list[Any], path: Path) -> None:
    def transform(index: int) -> Any:
        if index == 0:
            raise ValueError("this transform fails on purpose")
        return samples[index]

    run_optimize(transform, len(samples), path, chunk_size=100_000, workers=2)


def read(path: Path) -> Any:
    return StreamingDataset(str(path))


cases = "few"
probes = "few"
families = ["uniform-*", "ragged-lists", "keys-reordered", "none-fields", "tensors-varying-dtype", "*-beside-tensor"]
routes = {
    "2-workers": {"write": write_2_workers},
    "failing-transform": {"write": write_failing, "raises": True, "families": ["uniform-scalars"]},
}
