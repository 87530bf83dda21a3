"""Checks each entry of the catalogue in each cell that can run it, so that a wrong version range fails."""

import functools
from collections.abc import Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from dsroundtrip.cases.structure import holds
from dsroundtrip.config import default_matrix
from dsroundtrip.engine.cross import read_foreign, store
from dsroundtrip.engine.run import Engine
from dsroundtrip.known.catalogue import Entry, entries
from dsroundtrip.pool.lane import Lane
from dsroundtrip.pool.schedule import Job
from dsroundtrip.pool.target import Target
from dsroundtrip_reports.record import GateFailure, Run


class Audit:
    def __init__(self, engine: Engine, folder: Path) -> None:
        self._pool = engine.pool
        self._folder = folder
        self._writes: list[tuple[Entry, Job[Path | None]]] = []
        # Each gives what is wrong with its entry, which is empty if nothing is, and None if it cannot run.
        self._checks: list[Job[str | None]] = []

    def submit(self, targets: Sequence[Target], writers: Sequence[Target]) -> None:
        for entry in entries().values():
            is_crossed = "written_by" in entry.table
            for target in writers if is_crossed else targets:
                if target.adapter.name == entry.table["adapter"] and is_crossed:
                    write = functools.partial(store, case=entry.case, parent=self._folder)
                    self._writes.append((entry, self._pool.submit(target, write)))
                elif target.adapter.name == entry.table["adapter"]:
                    self._checks.append(self._pool.submit(target, functools.partial(_check, entry, None, None)))

    def submit_reads(self, reader: Target) -> None:
        for entry, write in self._writes:
            if write.result and reader.adapter is write.target.adapter and reader.stamp != write.target.stamp:
                check = functools.partial(_check, entry, write.target, write.result)
                self._checks.append(self._pool.submit(reader, check))

    def record(self, run: Run) -> None:
        for job in self._checks:
            target, wrong = job.target, job.result
            run.regressions_checked += wrong is not None
            if wrong and _is_beyond_the_catalogue(target):
                run.notes.append(f"{wrong} in {target.environment.name}, which is newer than the catalogue.")
            elif wrong:
                run.gate += [GateFailure("catalogue", wrong, cell, target.adapter.name) for cell in target.cells]


def _check(entry: Entry, writer: Target | None, folder: Path | None, lane: Lane) -> str | None:
    packages = lane.target.environment.packages
    if entry.route in lane.offer.not_run or ("torch" not in packages and holds(entry.case.samples, "tensor")):
        return None
    expected = entry.affects(packages, writer.environment.packages if writer else None)
    for fresh in (False, True):
        outcome = read_foreign(lane, entry.case, folder, fresh) if folder else lane.run(entry.case, fresh)
        if entry.table["kind"] in outcome.blind_to:
            return None
        if (entry.shown_by(outcome.differences) is not None) == expected:
            return ""
    where = f" on what {writer.environment.name} wrote" if writer else ""
    verb = "does not show" if expected else "shows"
    return f"{entry.id} is recorded for {entry.for_record().affected}, but {verb}{where}"


def _is_beyond_the_catalogue(target: Target) -> bool:
    """Nobody could have recorded what a release after the default matrix's newest would do."""
    newest: dict[str, Version] = {}
    for wanted in (Requirement(text) for cell in default_matrix().cells for text in cell.requirements):
        for pin in wanted.specifier:
            newest[wanted.name] = max(Version(pin.version), newest.get(wanted.name, Version("0")))
    environment = target.environment
    used = [
        name
        for name in target.adapter.requires + target.adapter.uses
        if name in newest and name in environment.packages
    ]
    return any(
        Version(Version(environment.packages[name]).public) > newest[name]
        or environment.identity(name) != environment.packages[name]
        for name in used
    )
