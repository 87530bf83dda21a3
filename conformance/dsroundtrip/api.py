"""The Python API."""

import contextlib
import functools
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dsroundtrip.cases.orders import in_every_order
from dsroundtrip.commands.conformance import run_conformance
from dsroundtrip.commands.planning import Request, plan_check
from dsroundtrip.engine import wording
from dsroundtrip.engine.examine import may_be_the_machine
from dsroundtrip.engine.examples import LiveSamples
from dsroundtrip.engine.findings import grouped
from dsroundtrip.engine.run import Engine
from dsroundtrip.engine.targets import find_targets, require_installed, require_loaded
from dsroundtrip.engine.unchecked import Unchecked
from dsroundtrip.environments.building import CellSpec, Environment, prepare
from dsroundtrip.errors import DsroundtripError, unknown
from dsroundtrip.known import catalogue
from dsroundtrip.known.causes import regression_of
from dsroundtrip.model import USER_FAMILY, Hit
from dsroundtrip_reports.kinds import KINDS, rank
from dsroundtrip_reports.output import withdrawing, write_reports
from dsroundtrip_reports.record import Run

StrPath = str | os.PathLike[str]


def check(
    adapter: Any = None,
    *,
    samples: StrPath | Iterable[Any] | None = None,
    families: Sequence[str] | None = None,
    requirements: Sequence[str] = (),
    python: StrPath | None = None,
    baseline: StrPath | None = None,
    update: bool = False,
    allow: Sequence[str] = (),
    seed: int | None = None,
    out: StrPath | None = None,
) -> Run:
    """Run the corpus, or `samples`, through an adapter, as `dsroundtrip check` does, and return the run.

    `adapter` is a built-in name, "FILE.py", "FILE.py:object", "module:object", or an importable module, class or
    instance; None takes each built-in one that can run. `samples` are the samples themselves or where to find them.
    Reports are written only with `out`. Raises DsroundtripError where the command would exit 2 without a run.
    """
    sources: list[Any] = []
    if samples is not None:
        sources = [os.fspath(samples) if isinstance(samples, (str, os.PathLike)) else LiveSamples.of(samples)]
    request = Request(
        "check",
        adapters=[] if adapter is None else [adapter],
        samples=sources,
        pins=_several(requirements),
        allow=_several(allow),
        seed=seed,
        baseline=None if baseline is None else Path(baseline),
        update=update,
        update_command="dsroundtrip.check(..., update=True)",
    )
    with contextlib.nullcontext() if out is None else withdrawing(Path(out), "check"):
        run = run_conformance(replace(plan_check(request, python), families=families and _several(families)))
    if out is not None:
        write_reports(run, Path(out))
    return run


def assert_roundtrip(adapter: Any, samples: Iterable[Any], *, allow: Sequence[str] = ()) -> None:
    """Assert that `samples` come back the same, in every first-sample order.

    It runs in a worker that stays warm, so a segfault is an AssertionError too, and the first call is slow: under
    `@given`, set `deadline=None`. `allow` takes kinds of finding, and ids from the regression catalogue.
    What could not be checked raises DsroundtripError.
    """
    __tracebackhide__ = True
    allowed = _several(allow)
    for name in allowed:
        if name not in KINDS and name not in catalogue.entries():
            raise unknown("kind or regression", name, [*KINDS, *catalogue.entries()])
    live = LiveSamples.of(samples)
    plan = replace(plan_check(Request("check", adapters=[adapter])), keep_warm=True)
    targets, not_run = find_targets([_own_environment(plan.cells[0])], plan)
    require_installed(plan, targets, not_run)
    with Engine(plan) as engine:
        engine.pool.terms.imports.extend(live.modules)
        found = list(engine.run(targets, [in_every_order(USER_FAMILY, live.rows, {}, position=1)], None))
    if engine.pool.interrupted:
        raise KeyboardInterrupt
    require_loaded(engine.pool.unusable)
    (examined,), (target,) = found, targets
    if not examined.cases:
        raise DsroundtripError(f"nothing ran: {', '.join(examined.reasons)}")
    hits = [*examined.hits, *(hit for hit in examined.lapsed if not may_be_the_machine(hit.difference))]
    hits = [hit for hit in hits if hit.kind not in allowed and regression_of(target, hit) not in allowed]
    if hits:
        worst_first = sorted(grouped(hits).items(), key=lambda group: rank(group[0]))
        lines = (_explained(of_kind[0]) for _, of_kind in worst_first)
        raise AssertionError(f"{target.adapter.name} did not return what was written\n" + "\n".join(lines))
    unchecked = Unchecked()
    unchecked.add(examined)
    if sentences := unchecked.sentences(target.adapter.name):
        raise DsroundtripError(" ".join(["Not checked:", *sentences]))


def _several(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


@functools.cache
def _own_environment(spec: CellSpec) -> Environment:
    return prepare(spec, print)


def _explained(hit: Hit) -> str:
    rows = wording.written_rows(hit)
    is_whole = len(rows) == len(hit.case.samples)
    wrote = ", ".join(row.text if is_whole else f"row {row.number}: {row.text}" for row in rows)
    how = f"{hit.case.order}, route {hit.route}"
    return f"  {hit.kind}: {wording.message(hit)}\n    wrote [{wrote}] ({how})"
