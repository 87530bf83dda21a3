"""A pass does one thing to every row. It is divided into jobs, which run side by side."""

import functools
import itertools
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from dsroundtrip.core.pairing.rule import Side
from dsroundtrip.engine.plan import Progress
from dsroundtrip.engine.verifying.jobs import HALT_FILE, JobResult, run_job
from dsroundtrip.runtime.sources.readers import Readers
from dsroundtrip.runtime.sources.sides import CountedSource
from dsroundtrip.worker.verifying.actions import (
    Action,
    JobContext,
    JobFile,
    RangeJob,
)
from dsroundtrip.worker.verifying.totals import (
    Totals,
)

# Enough jobs that no core is long left alone with the last, and that a lost one costs little.
_JOBS_PER_READER = 16
_MOST_ROWS_IN_A_JOB = 200_000
_FEWEST_ROWS_IN_A_JOB = 64
_BLOCK = 1 << 20

Span = tuple[int, int | None]
# How a row of the source finds its partner in the dataset.
PairingRule = Literal["position", "key", "unordered"]


@dataclass
class Found:
    totals: Totals = field(default_factory=Totals)
    # The jobs whose lines make up differences.jsonl.
    lines: list[JobResult] = field(default_factory=list)
    # The jobs that compared rows, in the order of their results in `lines`, so that they can be run again.
    jobs: list[RangeJob] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    # How far a run came that was stopped before it compared any row.
    stopped: str = ""


class Passes:
    def __init__(self, readers: Readers, folder: Path, progress: Progress, context: JobContext) -> None:
        self.readers, self.folder, self.context = readers, folder, context
        self._progress = progress
        self._passes_begun = 0

    def say(self, doing: str) -> None:
        self._progress.advance_rows(0, None, doing, 0)

    def jobs(self, action: Action, sides: Mapping[Side, CountedSource], rows: int | None) -> list[RangeJob]:
        """For the first `rows` of these sides, or with None for as many as they give."""
        return [
            RangeJob(action, {name: side.shards_of(first, stop) for name, side in sides.items()}, first, stop)
            for first, stop in spans([*sides.values()], rows, self.readers.width)
        ]

    def run(self, doing: str, jobs: Sequence[RangeJob], rows: int | None) -> list[JobResult]:
        """After Ctrl-C, what had been done. The bar starts again with each pass, so it names all but the first."""
        self._passes_begun += 1
        return self._run(doing if self._passes_begun == 1 else f"{doing} (pass {self._passes_begun})", jobs, rows)

    def show(self, jobs: Sequence[RangeJob]) -> list[str]:
        """What each of these jobs prints of its one row."""
        results = self._run("Reading", jobs, None)
        return [b"".join(content([done], "shown")).decode() for done in results]

    def _run(self, doing: str, jobs: Sequence[RangeJob], rows: int | None) -> list[JobResult]:
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        folder.chmod(self.folder.stat().st_mode)
        steps: list[int] = []
        advance: Callable[[int], None] | None = steps.append if self.readers.is_local else None
        started = time.monotonic()

        def tick(ended: list[JobResult]) -> None:
            done = sum(steps) if advance else sum(one.at - one.first for one in ended)
            self._progress.advance_rows(done, rows, doing, time.monotonic() - started)

        tasks = [functools.partial(run_job, self.context, job, folder, advance) for job in jobs]
        try:
            return self.readers.do_all(tasks, tick)
        finally:
            (folder / HALT_FILE).touch()


def spans(sides: Sequence[CountedSource], rows: int | None, readers: int) -> list[Span]:
    """Where a side cannot start in the middle of a shard for free, they end with its shards."""
    if rows is None or any(side.is_stream for side in sides):
        return [(0, rows)]
    size = min(max(rows // (_JOBS_PER_READER * readers), _FEWEST_ROWS_IN_A_JOB), _MOST_ROWS_IN_A_JOB)
    rigid = [side for side in sides if not all(shard.seeks for shard in side.shards)]
    bounds = max(rigid, key=lambda side: len(side.shards)).firsts if rigid else range(0, rows, size)
    # In an object store, rows that are skipped are fetched all the same.
    if remote := [side for side in sides if side.is_remote]:
        bounds, readers = min(remote, key=lambda side: len(side.shards)).firsts, 1
    cuts = [0]
    for bound in (*(bound for bound in bounds if bound < rows), rows):
        if bound - cuts[-1] >= size or (bound == rows and bound > cuts[-1]):
            # A shard that is more than one reader's share is divided anyway: skipping rows is cheap.
            start, parts = cuts[-1], max(round((bound - cuts[-1]) * readers / rows), 1)
            cuts += [start + (bound - start) * part // parts for part in range(1, parts + 1)]
    return [(start, stop) for start, stop in itertools.pairwise(cuts) if start < stop]


def take_ends(results: list[JobResult], sides: Mapping[Side, CountedSource]) -> None:
    """Counts the sides that only reading could count."""
    for done in results:
        for name, (has_more, broken) in done.ends.items():
            if sides[name].is_stream and not has_more:
                sides[name].rows, sides[name].breaks = done.at, [broken] if broken else []


def total_of(results: Sequence[JobResult]) -> Totals:
    totals = Totals()
    for done in results:
        totals.add(done.totals)
    return totals


def content(results: Sequence[JobResult], name: JobFile, block: int = _BLOCK) -> Iterator[bytes]:
    """The jobs' files of this name, end to end. Each is deleted once it has been read."""
    for done in results:
        if left := done.sizes.get(name, 0):
            path = Path(f"{done.stem}.{name}")
            with path.open("rb") as file:
                while left and (data := file.read(min(left, block))):
                    left -= len(data)
                    yield data
            if left:
                raise OSError(f"{path} is shorter than its reader left it")
            path.unlink()
