"""A target is an adapter on one set of library versions. Cells that agree on those versions share its work."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from packaging.version import Version

from dsroundtrip.cases.model import IN_CHUNKS, Case, Example, digest
from dsroundtrip.cell.adapter import DEFAULT_ROUTE, REACH, USER_FAMILY, selects
from dsroundtrip.engine.plan import Plan
from dsroundtrip.environments.building import Environment
from dsroundtrip.errors import DsroundtripError
from dsroundtrip.pool.lane import Observation
from dsroundtrip.registry import BUILTIN, AdapterRef
from dsroundtrip_reports.record import NotRun

_MOST_HANGS = 12
# So many deaths, with hardly a case that lived, end a target's work.
_HOPELESS = {"crash": 20, "hang": 3}


@dataclass(eq=False)
class Target:
    adapter: AdapterRef
    # The first does the work.
    environments: list[Environment]
    # What the adapter offers here, once a runner has loaded it.
    description: dict[str, Any] = field(default_factory=dict)
    # Why the adapter cannot be loaded, and why its work was ended early.
    unusable: str | None = None
    gave_up: str | None = None
    confirmed: int = 0
    # The kinds that were seen to depend on earlier cases.
    sequenced: set[str] = field(default_factory=set)
    _outcomes: dict[str, int] = field(default_factory=lambda: {"crash": 0, "hang": 0, "lived": 0})
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def environment(self) -> Environment:
        return self.environments[0]

    @property
    def cells(self) -> list[str]:
        return [environment.name for environment in self.environments]

    @cached_property
    def stamp(self) -> str:
        """Tells this target's findings from the same findings on other versions."""
        return digest(_stack(self.adapter, self.environment), 6)

    def count(self, observation: Observation) -> None:
        deaths = [fault for fault in observation.faults if fault["kind"] in _HOPELESS]
        fatal = [fault["kind"] for fault in deaths if DEFAULT_ROUTE in fault["routes"] or fault["kind"] == "hang"]
        with self._lock:
            self._outcomes[fatal[0] if fatal else "lived"] += 1
            for kind, verb in (("crash", "crashed"), ("hang", "hung")):
                if self._outcomes[kind] >= _HOPELESS[kind] and self._outcomes["lived"] <= 1:
                    self.gave_up = f"stopped early, since the adapter {verb} on every case"
            if self._outcomes["hang"] >= _MOST_HANGS:
                self.gave_up = self.gave_up or f"stopped early, after the adapter hung on {_MOST_HANGS} cases"

    def why_not(self, example: Example) -> str | None:
        default = self.description["routes"][DEFAULT_ROUTE]
        settings = example.cases[0].settings
        if example.family != USER_FAMILY and not selects(default["families"], example.family):
            return "the adapter does not take these families"
        if any(name in settings and name not in default["settings"] for name in ("schema", "arrays")):
            return "the adapter's write takes no declared type"
        for package, needed in (("torch", example.needs_torch), ("pyarrow", "schema" in settings)):
            if needed and package not in self.environment.packages:
                return f"needs {package}, which is not installed"
        if "fixed_shape_tensor" in str(settings) and Version(self.environment.packages["pyarrow"]).major < 12:
            return "needs pyarrow 12 or later"
        return None

    def cases_of(self, example: Example) -> list[Case]:
        default = self.description["routes"][DEFAULT_ROUTE]
        cases = list(example.cases)
        if "chunk_size" not in default["settings"] and cases[-1].order.endswith(IN_CHUNKS):
            cases[0] = replace(cases[0], reach=cases.pop().reach)
        return [case for case in cases if case.reach >= REACH[default["cases"]] or example.family == USER_FAMILY]


def _stack(adapter: AdapterRef, environment: Environment) -> list[str]:
    """All that can decide the adapter's results in this environment."""
    versions = {name: environment.identity(name) for name in sorted(environment.packages)}
    python = environment.python.rpartition(".")[0]
    return [adapter.name, python, *(f"{name} {versions[name]}" for name in adapter.deciding_packages(versions))]


def find_targets(
    environments: Sequence[Environment], adapters: Sequence[AdapterRef]
) -> tuple[list[Target], list[NotRun]]:
    targets: dict[tuple[str, ...], Target] = {}
    not_run = []
    for environment in environments:
        for adapter in adapters:
            absent = [package for package in adapter.requires if package not in environment.packages]
            if absent:
                not_run.append(NotRun(f"needs {absent[0]}, which is not installed", environment.name, adapter.name))
            else:
                key = tuple(_stack(adapter, environment))
                targets.setdefault(key, Target(adapter, [])).environments.append(environment)
    return list(targets.values()), not_run


def require_usable(plan: Plan, targets: Sequence[Target], not_run: Sequence[NotRun], strictly: bool = False) -> None:
    """Raise unless each adapter that was asked for can run somewhere. Without names, any one adapter will do."""
    for target in targets:
        if target.unusable and (strictly or plan.adapters_named or plan.matrix):
            advice = "" if target.adapter.is_builtin else " An adapter needs write(samples, path) and read(path)."
            raise DsroundtripError(f"{target.unusable.rstrip('.')}.{advice}")
    usable = {target.adapter.name for target in targets}
    for skipped in not_run:
        if plan.adapters_named and skipped.adapter not in usable and not plan.matrix:
            package = BUILTIN[skipped.adapter].library
            raise DsroundtripError(
                f"the adapter {skipped.adapter} {skipped.reason}. Install it, or add --with {package}."
            )
    if not targets:
        raise DsroundtripError(
            "no adapter can run, since litdata, pyarrow and datasets are not installed. "
            "Add, for example, --with pyarrow, or name your own store with --adapter FILE.py."
        )
