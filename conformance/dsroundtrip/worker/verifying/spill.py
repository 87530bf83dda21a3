"""Rows of the dataset that differ and lie far from their partners, kept on disk until their turn comes."""

from __future__ import annotations

import bisect
import functools
import io
import os
import pickle
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.outcome_builder import error_text

# For each row of a job, whether it is kept or not: where its pickle starts, and how long that is.
ENTRY = struct.Struct("<QQ")


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        return (_view, (bytes(value),)) if type(value) is memoryview else NotImplemented


def _view(data: bytes) -> memoryview:
    return memoryview(data)


def pickled(row: Any) -> bytes:
    buffer = io.BytesIO()
    try:
        _Pickler(buffer, 5).dump(row)
    except Exception as error:
        raise SetupError(f"pairing these rows takes a copy, and pickling one raised {error_text(error)}") from None
    return buffer.getvalue()


class SpillPart(NamedTuple):
    """The rows that one job spilled."""

    first_row: int
    # The names of its files start with this.
    stem: str


class Spill:
    def __init__(self, parts: Sequence[SpillPart]) -> None:
        self._parts = parts
        self._firsts = [part.first_row for part in parts]
        self._open = functools.lru_cache(maxsize=200)(io.FileIO)

    def row(self, number: int) -> Any:
        first, stem = self._parts[bisect.bisect_right(self._firsts, number) - 1]
        entry = os.pread(self._open(f"{stem}.entries").fileno(), ENTRY.size, (number - first) * ENTRY.size)
        start, size = ENTRY.unpack(entry)
        return pickle.loads(os.pread(self._open(f"{stem}.rows").fileno(), size, start))
