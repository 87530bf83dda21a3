"""Collects what the jobs find into one run record."""

import contextlib
import datetime as dt
import platform
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from packaging.version import InvalidVersion, Version

import dsroundtrip
from dsroundtrip.engine.examine import Examined
from dsroundtrip.engine.findings import Draft, in_cell
from dsroundtrip.engine.plan import Plan
from dsroundtrip.engine.targets import Target
from dsroundtrip.environments.building import Environment
from dsroundtrip.environments.requirements import name_of
from dsroundtrip.errors import DsroundtripError
from dsroundtrip.known import catalogue
from dsroundtrip.libraries import module_of
from dsroundtrip.pool.lane import Lane
from dsroundtrip.registry import BUILTIN
from dsroundtrip_reports.kinds import rank
from dsroundtrip_reports.record import Cell, Coercion, NotRun, Result, Run

_WATCHED = dict.fromkeys([*(name for adapter in BUILTIN.values() for name in adapter.requires + adapter.uses), "numpy"])


class Recorder:
    def __init__(self, plan: Plan) -> None:
        self.run = Run(
            command=plan.command,
            arguments=list(plan.arguments),
            tool_version=dsroundtrip.__version__,
            platform=platform.platform(),
            started=dt.datetime.now(dt.UTC).isoformat(timespec="seconds"),
        )
        self.lock = threading.Lock()
        self._plan = plan
        self._started = time.monotonic()
        self._imported: dict[Environment, dict[str, str]] = defaultdict(dict)
        self._skipped: dict[tuple[Target, str], list[str]] = defaultdict(list)
        self._results: dict[tuple[Target, str], tuple[int, float]] = {}
        self._declared: Counter[tuple[Target, str, str, str, str]] = Counter()

    def identify(self, lane: Lane, target: Target) -> None:
        """Note the versions that the worker imported, and hold them to the pins."""
        environment = target.environment
        lane.describe(target.adapter)
        names = [name for name in (*_WATCHED, *map(name_of, environment.requirements)) if name in environment.packages]
        modules = {name: module_of(name) for name in names}
        imported: dict[str, str] = lane.ask("versions", 60, modules=modules)["imported"]
        for name, version in imported.items():
            pinned = environment.packages[name]
            with contextlib.suppress(InvalidVersion):
                is_other = Version(version).public != Version(pinned).public
                if is_other and environment.resolution and environment.identity(name) == pinned and name in _WATCHED:
                    raise DsroundtripError(
                        f"{environment.name} pins {name} {pinned}, but its worker imported {version}"
                    )
        with self.lock:
            self._imported[environment] |= imported

    def add_examined(self, examined: Examined) -> None:
        target = examined.target
        seen = [observation for observations in examined.observations.values() for observation in observations]
        with self.lock:
            for reason in examined.reasons:
                self._skipped[target, reason].append(examined.family)
            if seen:
                cases, seconds = self._results.get((target, examined.family), (0, 0.0))
                self._results[target, examined.family] = (cases + len(seen), seconds + examined.seconds)
            self.run.complete &= not examined.cut_short
            for observation in seen:
                self.run.not_compared = sorted({*self.run.not_compared, *observation.not_compared})
                declared = (item for item in observation.differences if "declared" in item)
                self._declared.update(
                    {(target, examined.family, it["kind"], it["detail"], it["declared"]) for it in declared}
                )

    def add_finding(self, target: Target, drafted: Draft, new_in: Iterable[str], discovery: bool = False) -> None:
        new_cells = set(new_in)
        with self.lock:
            self.run.scripts[drafted.finding.id] = drafted.script
            found = self.run.discoveries if discovery else self.run.findings
            found += [in_cell(drafted, cell, cell in new_cells, self._plan.allow) for cell in target.cells]

    def forget(self, targets: Sequence[Target]) -> None:
        """Drop what a cell showed before it turned out to be unusable."""
        self._results = {key: value for key, value in self._results.items() if key[0] not in targets}
        cells = {cell for target in targets for cell in target.cells}
        self.run.findings = [finding for finding in self.run.findings if finding.cell not in cells]

    def finish(self, environments: Sequence[Environment], targets: Sequence[Target], interrupted: bool) -> Run:
        run = self.run
        run.cells = [self._cell(environment) for environment in environments]
        for (target, family), (cases, seconds) in self._results.items():
            adapter = target.adapter
            run.results += [
                Result(cell, adapter.name, adapter.library, family, cases, round(seconds, 2)) for cell in target.cells
            ]
        for (target, family, kind, detail, source), cases in self._declared.items():
            run.declared += [
                Coercion(cell, target.adapter.name, family, kind, detail, source, cases) for cell in target.cells
            ]
        for target in targets:
            self._not_run(target)
        if interrupted:
            run.complete = False
            run.errors.append("The run was interrupted. These are its results so far.")
        self._sort()
        found = [*run.findings, *run.discoveries]
        named = {finding.regression for finding in found} | {way.regression for one in found for way in one.ways}
        run.regressions |= {name: entry.for_record() for name, entry in catalogue.entries().items() if name in named}
        run.seconds = round(time.monotonic() - self._started, 1)
        return run

    def _cell(self, environment: Environment) -> Cell:
        spec, imported = environment.spec, self._imported[environment]
        asked = [name for name in map(name_of, environment.requirements) if name in environment.packages]
        packages = {name: imported.get(name, environment.packages[name]) for name in (*asked, *imported)}
        requirements = [
            str(item) if item.url else f"{name_of(item)}=={packages[name_of(item)].partition('+')[0]}"
            for item in environment.requirements
            if name_of(item) in packages
        ]
        interpreter = str(spec.interpreter) if spec.interpreter else None
        return Cell(spec.name, packages, environment.python, requirements, spec.as_of, interpreter)

    def _not_run(self, target: Target) -> None:
        name = target.adapter.name
        routes: dict[str, list[str]] = defaultdict(list)
        for route, reason in target.description.get("not_run", {}).items():
            routes[reason].append(route)
        skipped = {
            reason: sorted(set(families)) for (owner, reason), families in self._skipped.items() if owner is target
        }
        for cell in target.cells:
            self.run.not_run += [NotRun(target.unusable, cell, name)] if target.unusable else []
            self.run.not_run += [NotRun(reason, cell, name, routes=names) for reason, names in routes.items()]
            self.run.not_run += [NotRun(reason, cell, name, families) for reason, families in skipped.items()]
        if target.gave_up:
            self.run.notes.append(f"{name} in {target.environment.name}: {target.gave_up}.")

    def _sort(self) -> None:
        """Jobs end in any order, and the record must not show it."""
        run = self.run
        cells = {cell.name: number for number, cell in enumerate(run.cells)}
        adapters = {adapter.name: number for number, adapter in enumerate(self._plan.adapters)}
        for findings in (run.findings, run.discoveries):
            findings.sort(
                key=lambda item: (cells[item.cell], rank(item.kind), adapters[item.adapter], item.family, item.id)
            )
        run.results.sort(key=lambda item: (cells[item.cell], adapters[item.adapter], item.family))
        run.declared.sort(key=lambda item: (cells[item.cell], adapters[item.adapter], item.family, item.detail))
        run.not_run.sort(key=lambda item: (cells.get(item.cell, -1), adapters.get(item.adapter, -1), item.reason))
        run.scripts = dict(sorted(run.scripts.items()))
