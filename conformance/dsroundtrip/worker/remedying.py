"""An adapter as it is once a remedy has been applied."""

from __future__ import annotations

import functools
import importlib.util
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from dsroundtrip.core.model import DEFAULT_ROUTE, RemedySteps
from dsroundtrip.worker.adapter import Adapter


def changed(adapter: Adapter, change: RemedySteps) -> Adapter:
    steps = {name: _step(step) for name, step in change.functions}
    variants = {name: it.with_functions(steps) for name, it in adapter.variants.items()}
    name = change.route if change.route in adapter.routes else DEFAULT_ROUTE
    route = adapter.routes[name]
    write = _step(change.write) if change.write else route.write
    read = _step(change.read) if change.read else route.read
    routes = {**adapter.routes, name: replace(route, write=write, read=_after(read, change.rows))}
    if change.samples:
        prepare = _step(change.samples)
        routes = {name: replace(route, write=_before(prepare, route.write)) for name, route in routes.items()}
        adapter = replace(adapter, expected=prepare)
    return replace(adapter, routes=routes, variants=variants)


def _step(name: str) -> Any:
    """A function under `dsroundtrip.adapters`, or in a plug-in's package."""
    module, _, function = name.rpartition(".")
    is_ours = importlib.util.find_spec(f"dsroundtrip.adapters.{module.partition('.')[0]}") is not None
    return getattr(importlib.import_module(f"dsroundtrip.adapters.{module}" if is_ours else module), function)


def _before(prepare: Callable[[Any], Any], write: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(write)  # Its signature says which settings it takes.
    def prepared(samples: Any, path: Path, **settings: Any) -> Any:
        return write(prepare(list(samples)), path, **settings)

    return prepared


def _after(read: Callable[..., Any], step: str | None) -> Callable[..., Any]:
    return read if step is None else lambda path: _Mended(read(path), _step(step))


class _Mended:
    """It reads each row again when asked, as the dataset within does, so that the edit probes still see that."""

    def __init__(self, dataset: Any, mend: Callable[[Any], Any]) -> None:
        self._dataset, self._mend = dataset, mend

    def __iter__(self) -> Iterator[Any]:
        return map(self._mend, self._dataset)

    def __len__(self) -> int:
        return len(self._dataset)

    def __getitem__(self, row: int) -> Any:
        return self._mend(self._dataset[row])
