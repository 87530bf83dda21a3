"""The rows of a seal. `runtime/sources/seals.py` has checked the file, and knows which rows each sealed file held.

A shard's `file` is that sealed file, its `folder` the seal, and its `part` the bytes of its rows there.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from dsroundtrip.core.sealing.row_hashes import HASH_BYTES, Slots, named_rows
from dsroundtrip.worker.reading.batches import BATCH_ROWS, Batch, Reader, Shard
from dsroundtrip.worker.reading.files import open_binary


def batches(shard: Shard) -> Iterator[Batch]:
    slots = shard.options["hashing"].slots
    step, (start, stop) = BATCH_ROWS * slots.row_bytes, shard.part
    with open_binary(shard.folder) as file:
        file.seek(start)
        for at in range(start, stop, step):
            hashes = np.frombuffer(file.read(min(step, stop - at)), f"V{HASH_BYTES}")
            yield Batch(hashes.reshape(-1, len(slots.hashes) + 1), functools.partial(_rows, slots))


def _rows(slots: Slots, hashes: Any) -> list[Any]:
    return named_rows(slots.names or (), hashes.T.tolist())


READER = Reader(lambda path, options: (), batches)
