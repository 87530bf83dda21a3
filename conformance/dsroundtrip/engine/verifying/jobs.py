"""A range of rows for one reader, step by step. When the library kills the reader, a new one goes on past that row."""

import contextlib
import os
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.values.pairing import ENOUGH_STRANGERS
from dsroundtrip.engine.verifying.totals import Totals
from dsroundtrip.runtime.processes.connection import Died, RunnerConnection, Stopped
from dsroundtrip.runtime.sources.sides import failure_of
from dsroundtrip.worker.reading.cursor import GIVE_UP, Death
from dsroundtrip.worker.stage import OWN

# After so many deaths the rest of a shard is left unchecked, since each costs a process or a deadline.
_MOST_DEATHS = {"crash": 10, "hang": 2, "skipped": 2}
# A death that so many careful steps do not meet again was the machine's.
_CAREFUL_STEPS = 40
_MOST_UNEXPLAINED = 5


@dataclass
class Done:
    """How far a job came."""

    # Its files start with this.
    stem: str
    first: int
    at: int
    # The length of each file. What lies beyond is from a step that did not end.
    sizes: dict[str, int] = field(default_factory=dict)
    totals: Totals = field(default_factory=Totals)
    # Where a side ended before the job did. For each side: whether it has more rows, and why it broke off.
    ends: dict[str, Any] = field(default_factory=dict)
    # The side that gave other rows than when it was read before.
    unsteady: str = ""
    # The sides that it read.
    sides: tuple[str, ...] = ()


def run_job(job: dict[str, Any], first: int, advance: Callable[[int], None] | None, line: RunnerConnection) -> Done:
    """`job` is as `worker.verifying.steps` takes it. Every job of a pass ends once its `halt` file exists."""
    # A cluster may run a job twice at once.
    done = Done(os.path.join(job["folder"], uuid.uuid4().hex), first, first, sides=tuple(job["sides"]))
    job, trail = {**job, "stem": done.stem}, _Trail()
    with contextlib.suppress(Stopped):
        while (job["stop"] is None or done.at < job["stop"]) and not os.path.exists(job["halt"]):
            request = {"at": done.at, "sizes": done.sizes, "deaths": trail.deaths, "is_careful": trail.careful > 0}
            try:
                reply = line.ask("step", 60 + job["deadline"], job=job, **request)
            except Died as death:
                trail.add(death, line)
                continue
            trail.careful -= 1
            if advance:
                advance(reply["at"] - done.at)
            done.at, done.sizes = reply["at"], reply["sizes"]
            done.totals.add(Totals.of(reply["tally"]))
            if job.get("is_wary") and done.totals.rows["strangers"] >= ENOUGH_STRANGERS:
                open(job["halt"], "a").close()
            if reply["has_ended"]:
                done.ends, done.unsteady = reply.get("ends", {}), reply.get("unsteady", "")
                break
    return done


class _Trail:
    """The deaths of one job. After each, the step is taken again a row at a time, which shows the deadly row."""

    def __init__(self) -> None:
        self.deaths: dict[str, list[Death]] = {}
        # How many more steps are careful.
        self.careful = 0
        self._unexplained = 0

    def add(self, death: Died, line: RunnerConnection) -> None:
        if self.careful <= 0 and self._unexplained < _MOST_UNEXPLAINED:
            self.careful = _CAREFUL_STEPS
            self._unexplained += 1
            return
        if death.stage.phase == OWN or self.careful <= 0:
            raise DsroundtripError(f"a reader ended with {death}, and no one row is the cause{line.last_words()}")
        side, row = death.stage.route.split()
        kind, detail, message = failure_of(death, "")
        own, new = self.deaths.setdefault(side, []), Death(int(row), death.stage.phase, kind, detail, message[2:])
        given_up = max((one.row for one in own if one.phase == GIVE_UP), default=-1)
        if new in own and new.row <= given_up:
            raise DsroundtripError(f"row {row} of the {side} ends every reader with {death}{line.last_words()}")
        if new in own or sum(one.row > given_up for one in own) + 1 >= _MOST_DEATHS[kind]:
            why = f"the rest of its shard was left after repeated failures ({death})"
            own.append(Death(new.row + (new not in own), GIVE_UP, "skipped", detail, why))
        own.append(new)
        self.careful = self._unexplained = 0
