"""A range of rows for one reader, step by step. When the library kills the reader, a new one goes on past that row."""

import contextlib
import os
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.kinds import ReadFailure
from dsroundtrip.core.pairing.rule import ENOUGH_STRANGERS, Side
from dsroundtrip.runtime.processes.connection import Died, RunnerConnection, Stopped
from dsroundtrip.runtime.sources.sides import GRACE_SECONDS, failure_of
from dsroundtrip.worker.reading.batches import Unreadable
from dsroundtrip.worker.reading.cursor import GIVE_UP, Death
from dsroundtrip.worker.verifying.actions import JobContext, JobFile, RangeJob
from dsroundtrip.worker.verifying.steps import SideEnd, TakeStep
from dsroundtrip.worker.verifying.totals import Totals

# Every job of a pass ends once a file of this name is in the pass's folder.
HALT_FILE = "halt"
# After so many deaths the rest of a shard is left unchecked, since each costs a process or a deadline.
_MOST_DEATHS: dict[ReadFailure, int] = {"crash": 10, "hang": 2, "skipped": 2}
# A death that so many careful steps do not meet again was the machine's.
_CAREFUL_STEPS = 40
_MOST_UNEXPLAINED = 5


@dataclass
class JobResult:
    """How far a job came."""

    # The names of its files start with this.
    stem: str
    first: int
    at: int
    # The length of each file. What lies beyond is from a step that did not end.
    sizes: dict[JobFile, int] = field(default_factory=dict)
    totals: Totals = field(default_factory=Totals)
    # Empty unless a side ended before the job did.
    ends: dict[Side, SideEnd] = field(default_factory=dict)
    # The side that gave other rows than when it was read before.
    unsteady: Side | None = None
    # The sides that it read.
    sides: tuple[Side, ...] = ()


def run_job(
    context: JobContext,
    job: RangeJob,
    folder: Path,
    advance: Callable[[int], None] | None,
    connection: RunnerConnection,
) -> JobResult:
    """`advance` hears how many rows each step took."""
    stem = str(folder / uuid.uuid4().hex)  # A cluster may run a job twice at once.
    done, log = JobResult(stem, job.first, job.first, sides=tuple(job.sides)), _DeathLog()
    with contextlib.suppress(Stopped):
        while (job.stop is None or done.at < job.stop) and not os.path.exists(folder / HALT_FILE):
            step = TakeStep(context, job, stem, done.at, done.sizes, log.deaths, is_careful=log.careful_steps > 0)
            try:
                report = connection.ask(step, GRACE_SECONDS + context.deadline)
            except Died as death:
                log.add(death, connection)
                continue
            log.careful_steps -= 1
            if advance:
                advance(report.at - done.at)
            done.at, done.sizes, done.ends, done.unsteady = report.at, report.sizes, report.ends, report.unsteady
            done.totals.add(report.totals)
            if done.unsteady or (job.is_wary and done.totals.strangers >= ENOUGH_STRANGERS):
                (folder / HALT_FILE).touch()
            if done.ends or done.unsteady:
                break
    return done


class _DeathLog:
    """The deaths of one job. After each, the step is taken again a row at a time, which shows the deadly row."""

    def __init__(self) -> None:
        self.deaths: dict[Side, list[Death]] = {}
        # How many of the next steps are careful.
        self.careful_steps = 0
        self._unexplained = 0

    def add(self, death: Died, connection: RunnerConnection) -> None:
        if self.careful_steps <= 0 and self._unexplained < _MOST_UNEXPLAINED:
            self.careful_steps = _CAREFUL_STEPS
            self._unexplained += 1
            return
        side, row, phase = death.stage.side, death.stage.row, death.stage.phase
        if side is None or phase not in ("open", "fetch", "decode") or self.careful_steps <= 0:
            raise DsroundtripError(f"a reader ended with {death}, and no one row is the cause{connection.last_words()}")
        own, new = self.deaths.setdefault(side, []), Death(row, phase, failure_of(death))
        given_up = max((one.row for one in own if one.phase == GIVE_UP), default=-1)
        is_repeat = new in own
        if is_repeat and row <= given_up:
            raise DsroundtripError(f"row {row} of the {side} ends every reader with {death}{connection.last_words()}")
        if is_repeat or sum(one.row > given_up for one in own) + 1 >= _MOST_DEATHS[new.failure.kind]:
            why = f"the rest of its shard was left after repeated failures ({death})"
            own.append(Death(row if is_repeat else row + 1, GIVE_UP, Unreadable("skipped", new.failure.detail, why)))
        own.append(new)
        self.careful_steps = self._unexplained = 0
