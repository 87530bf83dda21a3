"""Walks the rows of several shards by their numbers. What cannot be read keeps its place, as an `Unreadable`."""

from __future__ import annotations

import bisect
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Final, Literal, NamedTuple

from dsroundtrip.core.kinds import ReaderPhase
from dsroundtrip.worker.reading.batches import BATCH_ROWS, Batch, Shard, Unreadable, load_reader
from dsroundtrip.worker.reading.documents import as_documents
from dsroundtrip.worker.reading.hashing import hashed
from dsroundtrip.worker.reading.labels import with_names
from dsroundtrip.worker.reading.media import MediaBatch
from dsroundtrip.worker.user_samples import users_line

# In place of a phase: so many rows of the shard have killed the reader that the rest is not tried.
GIVE_UP: Final = "give up"
# Hears the row and the phase before each call of a reader.
Watcher = Callable[[int, ReaderPhase], None]


class Death(NamedTuple):
    """Where the process died in an earlier try, which this one steps around."""

    row: int
    phase: ReaderPhase | Literal["give up"]
    failure: Unreadable


def _earliest(deaths: Iterable[Death]) -> Death | None:
    return min(deaths, key=lambda death: (death.row, death.phase), default=None)


class Cursor:
    def __init__(self, shards: Sequence[Shard], first: int = 0) -> None:
        self.watch: Watcher = lambda row, phase: None
        # Decode a row at a time, so that a death names its row.
        self.is_careful = False
        self.deaths: list[Death] = []
        # For a shard that was not counted: why it ended early.
        self.broken: Unreadable | None = None
        # How many lines of text it has passed.
        self.lines = 0
        self._shard: Shard | None = None
        self._batches: Iterator[Batch] = iter(())
        # The batch in hand, and the numbers of its first row and of the shard's.
        self._batch, self._start, self._first = Batch([]), 0, 0
        self.aim(shards, first)

    def aim(self, shards: Sequence[Shard], first: int) -> None:
        """`first` is the number of their first row. If the open shard is among them, reading goes on from there."""
        self._shards = shards
        self._firsts = list(itertools.accumulate((shard.rows or 0 for shard in shards[:-1]), initial=first))

    def shard_and_first(self, row: int) -> tuple[Shard, int]:
        index = bisect.bisect_right(self._firsts, row) - 1
        return self._shards[index], self._firsts[index]

    def batch_at(self, row: int) -> Batch | None:
        """The rows from this one to the end of its batch. None past the last row."""
        if not self._shards:
            return None
        shard, first = self.shard_and_first(row)
        if shard.rows is not None and row >= first + shard.rows:
            return None
        if (shard is not self._shard and shard != self._shard) or first != self._first or row < self._start:
            self._first, self.broken = first, None
            self._batch, self._start = Batch([]), first
            self._batches = self._guarded(shard, first)
        self._shard = shard
        while row >= self._start + len(self._batch):
            self._start += len(self._batch)
            self._batch = Batch([])
            self.watch(max(row, self._start), "fetch" if self._start > first else "open")
            if (batch := next(self._batches, None)) is None:
                return None
            self._batch = batch
        ahead = _earliest(death for death in self.deaths if death.row >= row and death.phase != GIVE_UP)
        if ahead and ahead.row == row:
            return Batch([ahead.failure])
        length = 1 if self.is_careful else ahead.row - row if ahead else len(self._batch)
        return self._batch.part(row - self._start, row - self._start + length)

    def decode(self, batch: Batch, row: int) -> list[Any]:
        """`row` is the number of its first one."""
        self.watch(row, "decode")
        rows = batch.rows()
        if Unreadable not in map(type, rows):
            return rows
        return [self._placed(one, number) if type(one) is Unreadable else one for number, one in enumerate(rows, row)]

    def numbered(self, start: int = 0) -> Iterator[tuple[int, Any]]:
        while (batch := self.batch_at(start)) is not None:
            yield from enumerate(self.decode(batch, start), start)
            start += len(batch)
        # The reader holds its file open, and only a rare garbage collection would end it.
        self._shard, self._batches, self._batch = None, iter(()), Batch([])
        if self.broken:
            yield start, self.broken

    def _placed(self, unreadable: Unreadable, row: int) -> Unreadable:
        file = self.shard_and_first(row)[0].file
        if unreadable.message.startswith(file):  # It need not be named twice.
            return replace(unreadable, place=unreadable.place or file)
        return replace(unreadable, place=file, message=f"{os.path.basename(file)}: {unreadable.message}")

    def _guarded(self, shard: Shard, first: int) -> Iterator[Batch]:
        """Exactly the rows that the shard is known to have. Those after a failure are unreadable."""
        stop = first + (shard.rows if shard.rows is not None else 1 << 62)
        own = [death for death in self.deaths if first <= death.row < stop and death.phase != "decode"]
        by_number = bool(own) and bool(shard.claims.get("is_indexed"))
        fatal = _earliest(death for death in own if death.phase == GIVE_UP or not by_number)
        last, failure = (fatal.row, fatal.failure) if fatal else (stop, None)
        row = first
        try:
            batches = iter(()) if row == last else _batches_of(shard, by_number)
            while row < last and (batch := next(batches, None)) is not None:
                self.lines += batch.lines
                batch = batch.without(shard.ignored) if shard.ignored else batch
                batch = with_names(batch, shard.labels) if shard.labels else batch
                batch = MediaBatch(batch, shard.media, shard.media_folders) if shard.media else batch
                batch = as_documents(batch, shard.documents) if shard.documents else batch
                batch = hashed(batch, shard.hashing) if shard.hashing else batch
                yield batch.part(0, last - row)
                row = min(row + len(batch), last)
        except GeneratorExit:
            raise
        except BaseException as error:
            failure = Unreadable.of(error, users_line(error) if shard.rows is None else "")
        if shard.rows is None:
            self.broken = self._placed(failure, row) if failure else None
            return
        short = f"it ends after {row - first:,} rows, and should have {shard.rows:,}"
        for start in range(row, stop, BATCH_ROWS):
            yield Batch([failure or Unreadable("unreadable", "too few rows", short)] * min(BATCH_ROWS, stop - start))


def _batches_of(shard: Shard, by_number: bool) -> Iterator[Batch]:
    reader = load_reader(shard.reader)
    if by_number and reader.batches_by_number:
        return reader.batches_by_number(shard)
    return reader.batches(shard)
