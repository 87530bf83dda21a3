"""Checks each entry of the catalogue in each cell that can run it, so that a wrong version range fails."""

import functools
from collections.abc import Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from dsroundtrip.config import default_matrix
from dsroundtrip.engine.cross import Crossing, read_foreign
from dsroundtrip.engine.recorder import Recorder
from dsroundtrip.engine.session import Job
from dsroundtrip.engine.targets import Target
from dsroundtrip.known.catalogue import Entry, entries
from dsroundtrip.pool.lane import Lane
from dsroundtrip_reports.record import GateFailure


def can_run(entry: Entry, target: Target) -> bool:
    has_route = entry.route in target.description["routes"] or entry.route not in target.description["not_run"]
    return has_route and ("torch" in target.environment.packages or "tensor(" not in entry.table["samples"])


class Audit:
    def __init__(self, recorder: Recorder, crossing: Crossing) -> None:
        self._recorder = recorder
        self._crossing = crossing
        self._stored: list[tuple[Entry, Target, Path]] = []

    def jobs(self, targets: Sequence[Target]) -> list[Job]:
        writers = [written.target for written in self._crossing.written]
        return [
            Job(target, functools.partial(self._write if "written_by" in entry.table else self._check, entry, target))
            for entry in entries().values()
            for target in (writers if "written_by" in entry.table else targets)
            if target.adapter.name == entry.table["adapter"]
        ]

    def read_jobs(self, targets: Sequence[Target]) -> list[Job]:
        return [
            Job(reader, functools.partial(self._check, entry, reader, writer=writer, folder=folder))
            for reader in targets
            for entry, writer, folder in self._stored
            if reader.adapter is writer.adapter and reader.stamp != writer.stamp
        ]

    def _write(self, entry: Entry, target: Target, lane: Lane) -> None:
        if folder := self._crossing.store(lane, target, entry.case):
            self._stored.append((entry, target, folder))

    def _check(
        self, entry: Entry, target: Target, lane: Lane, writer: Target | None = None, folder: Path | None = None
    ) -> None:
        if not can_run(entry, target):
            return
        expected = entry.affects(target.environment.packages, writer.environment.packages if writer else None)
        for fresh in (False, True):
            seen = (
                read_foreign(lane, target, entry.case, folder, fresh)
                if folder
                else lane.run(target.adapter, entry.case, fresh)
            )
            if is_right := (entry.shown_by(seen.faults) is not None) == expected:
                break
        run = self._recorder.run
        with self._recorder.lock:
            run.regressions_checked += len(target.cells)
            if not is_right:
                where = f" on what {writer.environment.name} wrote" if writer else ""
                verb = "does not show" if expected else "shows"
                text = f"{entry.id} is recorded for {entry.for_record().affected}, but {verb}{where}"
                if _is_beyond_the_catalogue(target):
                    run.notes.append(f"{text} in {target.environment.name}, which is newer than the catalogue.")
                else:
                    run.gate += [GateFailure("catalogue", text, cell, target.adapter.name) for cell in target.cells]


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
