"""litdata.optimize, in which each worker infers the format from its own first sample."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from litdata import StreamingDataset, optimize


def run_optimize(transform: Callable[[int], Any], count: int, path: Path, **options: Any) -> None:
    options["start_method"] = "fork"  # Spawning takes 10 s a call.
    options = {name: value for name, value in options.items() if name in inspect.signature(optimize).parameters}
    optimize(transform, list(range(count)), str(path), **options)


def write(samples: list[Any], path: Path, chunk_size: int = 100_000, num_workers: int = 1, **options: Any) -> None:
    def transform(index: int) -> Any:
        return samples[index]

    run_optimize(transform, len(samples), path, chunk_size=chunk_size, num_workers=num_workers, **options)


def write_2_workers(samples: list[Any], path: Path, chunk_size: int = 100_000) -> None:
    # From 0.2.69, workers share a queue unless told to keep the order, and chance decides what each sees first.
    write(samples, path, chunk_size, num_workers=2, keep_data_ordered=True)


def write_in_mode(samples: list[Any], path: Path, chunk_size: int, mode: str) -> None:
    if "mode" not in inspect.signature(optimize).parameters:
        raise NotImplementedError("this release's optimize has no mode")
    write(samples, path, chunk_size, num_workers=2, keep_data_ordered=True, mode=mode)


def write_failing(samples: list[Any], path: Path, **options: Any) -> None:
    def transform(index: int) -> Any:
        # The other worker must be busy when this one fails, or chance decides what is left of it.
        time.sleep(0.5 if index == 0 else 5)
        raise ValueError("this transform fails on purpose")

    run_optimize(transform, len(samples), path, chunk_size=100_000, num_workers=2, **options)


def write_failing_in_order(samples: list[Any], path: Path) -> None:
    write_failing(samples, path, keep_data_ordered=True)


def read(path: Path) -> Any:
    return StreamingDataset(str(path))


cases = "few"
probes = "few"
families = ["uniform-*", "ragged-lists", "keys-reordered", "none-fields", "tensors-varying-dtype", "*-beside-tensor"]
routes = {
    "2-workers": {"write": write_2_workers},
    "failing-transform": {"write": write_failing, "raises": True, "families": ["uniform-scalars"]},
    "failing-transform-in-order": {"write": write_failing_in_order, "raises": True, "families": ["uniform-scalars"]},
}
