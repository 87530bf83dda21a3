"""Requests about a dataset's files as bytes, whatever their format."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Union

from dsroundtrip.worker.reading.batches import Shard, Unreadable
from dsroundtrip.worker.reading.cursor import Cursor, Watcher
from dsroundtrip.worker.reading.files import open_binary, size_of
from dsroundtrip.worker.verifying.fingerprints import Forms, loose_fingerprint
from dsroundtrip.worker.verifying.inspection import Inspection

_BLOCK = 1 << 20
_GLIMPSE = 1 << 14
_FIRST_ROWS = 64


@dataclass(frozen=True)
class HashFiles(Inspection[list[Union[str, Unreadable]]]):
    """The SHA-256 of each file, or why it cannot be read."""

    files: Sequence[str]
    # Only of a piece from its middle, which tells most files apart.
    glimpses: bool = False

    def inspect(self, watch: Watcher) -> list[str | Unreadable]:
        found: list[str | Unreadable] = []
        for file in self.files:
            watch(0, "open")
            try:
                found.append(_glimpse(file) if self.glimpses else _whole(file, watch))
            except BaseException as error:
                found.append(Unreadable.of(error, file))
        return found


def _whole(file: str, watch: Watcher) -> str:
    digest = hashlib.sha256()
    with open_binary(file) as stream:
        while block := stream.read(_BLOCK):
            digest.update(block)
            watch(0, "fetch")
    return digest.hexdigest()


def _glimpse(file: str) -> str:
    with open_binary(file) as stream:
        stream.seek(max(size_of(file) - _GLIMPSE, 0) // 2)
        return hashlib.sha256(stream.read(_GLIMPSE)).hexdigest()


@dataclass(frozen=True)
class FingerprintFirstRows(Inspection[list[bytes]]):
    """Of those of the first rows that can be read."""

    shards: Sequence[Shard]

    def inspect(self, watch: Watcher) -> list[bytes]:
        cursor = Cursor(self.shards)
        cursor.watch = watch
        rows = (row for _, row in itertools.islice(cursor.numbered(), _FIRST_ROWS))
        return [loose_fingerprint(row, Forms()) for row in rows if type(row) is not Unreadable]
