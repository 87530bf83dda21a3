"""Samples that a Python caller passes as objects. A cell is another process, so they are described to it."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dsroundtrip.adapters.registry import module_source
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.module_source import ModuleSource
from dsroundtrip.core.values.tagged import Node, pickled
from dsroundtrip.runtime.sources.formats import DESCRIBED
from dsroundtrip.runtime.sources.locating import Source
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading.picking import Picked, pick
from dsroundtrip.worker.user_samples import described

LIVE_NAME = "the list of samples"


@dataclass(frozen=True)
class LiveSamples:
    picked: Picked
    # The modules that define their classes.
    modules: list[ModuleSource]

    @classmethod
    def of(cls, samples: Iterable[Any]) -> "LiveSamples":
        modules: list[ModuleSource] = []
        return cls(pick(_described(samples, modules)), modules)


def written_down(samples: Iterable[Any], file: Path) -> Source:
    """All of them, in one pass, since an iterator allows no second."""
    modules: list[ModuleSource] = []
    with file.open("w") as stream:
        stream.writelines(f"{text}\n" for _, text in _described(samples, modules))
    return Source(LIVE_NAME, DESCRIBED, [str(file)], {"modules": modules})


def _described(samples: Iterable[Any], modules: list[ModuleSource]) -> Iterator[tuple[Node, str]]:
    """Adds to `modules` as it meets their classes."""
    names: set[str] = set()

    def other(value: Any) -> Node:
        if (name := type(value).__module__) == "__main__":
            raise SetupError("they hold a class from __main__, which a worker cannot import. Move it to a module.")
        if name not in names and name in sys.modules:
            names.add(name)
            modules.append(module_source(sys.modules[name]))
        return pickled(value)

    try:
        yield from described(samples, other)
    except SetupError as error:
        raise DsroundtripError(f"the samples cannot be used: {error}") from None
