"""A source's shards with their row counts, so that any row can be found by its number."""

import bisect
import functools
import itertools
import signal
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dsroundtrip.runtime.processes.connection import Died, RunnerConnection
from dsroundtrip.runtime.sources.locating import Source
from dsroundtrip.runtime.sources.readers import Readers
from dsroundtrip.worker.protocol import Reply
from dsroundtrip.worker.reading.batches import Claims, Shard, Unreadable
from dsroundtrip.worker.reading.files import is_remote
from dsroundtrip.worker.verifying.actions import ShardRange
from dsroundtrip.worker.verifying.inspection import CountRows, Inspection, ListShards, RowCount
from dsroundtrip_reports.text import count

# How much longer than its deadline a reader may take before it first says what it is doing.
GRACE_SECONDS = 60


@dataclass(eq=False)
class CountedSource:
    """The dataset, or what it is held against."""

    source: Source
    shards: Sequence[Shard]
    # What a user's code gives is counted only as it is read.
    rows: int | None
    breaks: list[Unreadable]

    @functools.cached_property
    def firsts(self) -> list[int]:
        return list(itertools.accumulate((shard.rows or 0 for shard in self.shards[:-1]), initial=0))

    @property
    def is_stream(self) -> bool:
        """It can only be read from its start, by one reader."""
        return any(shard.rows is None for shard in self.shards)

    @property
    def is_remote(self) -> bool:
        return any(map(is_remote, self.source.paths[:1]))

    @property
    def is_text(self) -> bool:
        return any(shard.is_text for shard in self.shards)

    @property
    def expected_rows(self) -> int | None:
        return self.claims.get("length") if self.rows is None else self.rows

    @property
    def claims(self) -> Claims:
        return self.shards[0].claims if self.shards else {}

    def shards_of(self, start: int, stop: int | None) -> ShardRange:
        """The shards that hold these rows."""
        first = max(bisect.bisect_right(self.firsts, start) - 1, 0)
        end = None if stop is None else max(bisect.bisect_left(self.firsts, stop), first + 1)
        return ShardRange(self.firsts[first], self.shards[first:end])


def ask(inspection: Inspection[Reply], connection: RunnerConnection) -> Reply:
    return connection.ask(inspection, GRACE_SECONDS + inspection.deadline)


def failure_of(death: Died, place: str = "") -> Unreadable:
    start = f"{place}: " if place else ""
    if death.out_of_memory or death.status == -signal.SIGKILL:
        return Unreadable("skipped", "out of memory", f"{start}the reader was killed, as happens when memory runs out")
    if death.status is None:
        return Unreadable("hang", "read", f"{start}reading gave {death}")
    return Unreadable("crash", str(death), f"{start}reading ended the process with {death}")


def count_rows(readers: Readers, sources: Sequence[Source], deadline: float) -> list[CountedSource]:
    return [_counted(readers, source, deadline) for source in sources]


def _counted(readers: Readers, source: Source, deadline: float) -> CountedSource:
    readers.note_versions(source)
    files = [replace(source, paths=[path]) for path in source.paths]
    listed = readers.do_all([functools.partial(_shards, file, deadline) for file in files])
    shards = [shard for of_path in listed for shard in of_path]
    uncounted = [] if source.is_code else [number for number, shard in enumerate(shards) if shard.rows is None]
    counts = readers.do_all([functools.partial(_count, shards[number], deadline) for number in uncounted])
    if readers.is_interrupted:
        raise KeyboardInterrupt
    lines: dict[str, int] = {}
    for number, counted in zip(uncounted, counts, strict=True):
        shard = shards[number]
        before = lines.get(shard.file, 0)
        shards[number] = replace(shard, rows=counted.rows, lines_before=before, broken=counted.broken)
        lines[shard.file] = before + counted.lines
    rows = None if any(shard.rows is None for shard in shards) else sum(shard.rows or 0 for shard in shards)
    breaks = [shard.broken for shard in shards if shard.broken]
    flaws = list(source.flaws)
    notes: list[str] = []
    if source.summary:
        reader = replace(source.format, reader=source.summary.reader)
        summary = Source(source.name, reader, [source.summary.file], {"files": source.paths})
        for shard in readers.do(functools.partial(_shards, summary, deadline)):
            if shard.broken:
                source = replace(source, gaps=[*source.gaps, shard.broken.message])
            flaws += shard.flaws
            notes += shard.notes
    if (promised := source.promised) and rows != promised.rows and not breaks and not source.gaps:
        flaws.append(f"{promised.file} counts {count(promised.rows, 'row')} in {source.split}, and there are {rows:,}")
    return CountedSource(source, _with_remarks(shards, source, flaws, notes), rows, breaks)


def _with_remarks(shards: list[Shard], source: Source, flaws: list[str], notes: list[str]) -> list[Shard]:
    """The first shard carries what is said of the whole."""
    if not (flaws or notes):
        return shards
    first, *others = shards or [Shard(source.format.reader, source.name, rows=0)]
    return [replace(first, flaws=[*first.flaws, *flaws], notes=[*first.notes, *notes]), *others]


def _shards(source: Source, deadline: float, connection: RunnerConnection) -> list[Shard]:
    (path,), reader = source.paths, source.format.reader
    try:
        return ask(ListShards(deadline, reader, path, source.options), connection)
    except Died as death:
        return [Shard(reader, path, rows=0, broken=failure_of(death, path))]


def _count(shard: Shard, deadline: float, connection: RunnerConnection) -> RowCount:
    try:
        return ask(CountRows(deadline, shard), connection)
    except Died as death:
        return RowCount(0, 0, failure_of(death, shard.file))
