"""What a format does not store is taken from the other side, such as a partition's type or an array's name."""

import contextlib
import functools
from dataclasses import replace

from dsroundtrip.core.comparison.intended import Intended
from dsroundtrip.runtime.processes.connection import Died
from dsroundtrip.runtime.sources.locating import Source
from dsroundtrip.runtime.sources.readers import Readers
from dsroundtrip.runtime.sources.sides import ask
from dsroundtrip.worker.verifying.outline import ReadOutline

# A readable row is sought in so many files.
_MOST_FILES = 16


def fitted_sides(
    readers: Readers, dataset: Source, source: Source | None, intended: Intended, deadline: float
) -> tuple[Source, Source | None]:
    if source is None:
        return dataset, None
    dataset = _fitted(readers, dataset, source, intended, deadline)
    return dataset, _fitted(readers, source, dataset, intended, deadline)


def _fitted(readers: Readers, side: Source, other: Source, intended: Intended, deadline: float) -> Source:
    if "like" not in side.format.takes:
        return side
    options = side.options.copy()
    partitions = list(options.get("partitions", ()))
    inspection = ReadOutline(deadline, other.format.reader, other.paths[:_MOST_FILES], other.options, partitions)
    with contextlib.suppress(Died):  # Reading the rows will meet that again, and report it.
        outline = readers.do(functools.partial(ask, inspection))
        options["like"] = {name: axes for name, axes in outline.axes.items() if not intended.ignores(name)}
        if outline.types:
            options["partition_types"] = outline.types
    return replace(side, options=options)
