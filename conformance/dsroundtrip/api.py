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
from dsroundtrip.commands.verify import Question, run_verify
from dsroundtrip.engine import wording
from dsroundtrip.engine.examine import may_be_the_machine
from dsroundtrip.engine.findings import grouped, telling
from dsroundtrip.engine.remedy import offered
from dsroundtrip.engine.run import Engine
from dsroundtrip.engine.targets import find_targets, require_installed, require_loaded, require_routes
from dsroundtrip.engine.unchecked import Unchecked
from dsroundtrip.environments.building import CellSpec, Environment, prepare
from dsroundtrip.errors import DsroundtripError
from dsroundtrip.known.causes import badness, cause_of, is_allowed, severity_of
from dsroundtrip.model import USER_FAMILY, Hit, split
from dsroundtrip.pool.lane import Lane
from dsroundtrip.sources.live import LiveSamples
from dsroundtrip_reports.output import withdrawing, write_reports
from dsroundtrip_reports.record import Run
from dsroundtrip_reports.sentences import NO_REMEDY, only_if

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
    routes: Sequence[str] = (),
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
        pins=several(requirements),
        allow=several(allow),
        routes=several(routes),
        seed=seed,
        baseline=None if baseline is None else Path(baseline),
        update=update,
        update_command="dsroundtrip.check(..., update=True)",
    )
    with contextlib.nullcontext() if out is None else withdrawing(Path(out), "check"):
        run = run_conformance(replace(plan_check(request, python), families=families and several(families)))
    if out is not None:
        write_reports(run, Path(out))
    return run


def verify(
    dataset: StrPath,
    against: StrPath | Iterable[Any] | None = None,
    *,
    key: str | None = None,
    unordered: bool = False,
    adapter: Any = None,
    requirements: Sequence[str] = (),
    python: StrPath | None = None,
    scheduler: str | None = None,
    allow: Sequence[str] = (),
    deadline: float | None = None,
    out: StrPath | None = None,
) -> Run:
    """Check every row of a stored dataset, as `dsroundtrip verify` does, and return the run.

    `against` is where the rows are that it should hold, or those rows themselves. The counts are in the run's
    `verification`. Reports are written only with `out`. Raises DsroundtripError where the command would exit 2 without
    a run.
    """
    if not isinstance(dataset, (str, os.PathLike)):
        raise DsroundtripError(
            f"the dataset must be a path or the name of a Python source, not a {type(dataset).__name__}"
        )
    adapters = [] if adapter is None else [adapter]
    request = Request("verify", adapters=adapters, pins=several(requirements), allow=several(allow), deadline=deadline)
    source = os.fspath(against) if isinstance(against, (str, os.PathLike)) else against
    folder = None if out is None else Path(out)
    return run_verify(request, Question(os.fspath(dataset), source, key, unordered, python, scheduler, folder))


def assert_roundtrip(
    adapter: Any,
    samples: Iterable[Any],
    *,
    python: StrPath | None = None,
    allow: Sequence[str] = (),
    routes: Sequence[str] = (),
) -> None:
    """Assert that `samples` come back the same, in every first-sample order.

    It runs in a worker that stays warm, so a segfault is an AssertionError too, and the first call is slow: under
    `@given`, set `deadline=None`. `allow` takes severities, kinds and regression ids, and `routes` is as `--route`.
    `python` is as `--python`: the interpreter or environment whose libraries are used, in place of this one's. What
    could not be checked raises DsroundtripError.
    """
    __tracebackhide__ = True
    request = Request("check", adapters=[adapter], allow=several(allow), routes=several(routes))
    plan, live = replace(plan_check(request, python), keep_warm=True), LiveSamples.of(samples)
    if live.picked.numbers is not None:
        raise DsroundtripError(
            f"{live.picked.total:,} such samples are too many to assert on. Use check() or verify()."
        )
    targets, not_run = find_targets([_own_environment(plan.cells[0])], plan)
    require_installed(plan, targets, not_run)
    with Engine(plan) as engine:
        engine.pool.terms.imports.extend(live.modules)
        # A family's first example reaches the slowest routes, which run only when they are asked for.
        example = in_every_order(USER_FAMILY, live.picked.rows, {}, position=0 if plan.routes else 1)
        found = list(engine.run(targets, [example], None))
        if engine.pool.interrupted:
            raise KeyboardInterrupt
        require_loaded(engine.pool.unusable)
        require_routes(engine)
        (examined,), (target,) = found, targets
        if not examined.cases:
            raise DsroundtripError(f"nothing ran: {', '.join(examined.reasons) or 'these samples take no such route'}")
        hits = [*examined.hits, *(hit for hit in examined.lapsed if not may_be_the_machine(hit.difference))]
        failing = (hit for hit in split(hits) if not is_allowed(hit.difference, plan.allow))
        if leads := sorted(map(telling, grouped(failing).values()), key=badness):
            lines = engine.call(target, lambda lane: [_explained(lane, hit) for hit in leads])
            raise AssertionError("\n".join([f"{target.adapter.name} did not return what was written", *lines]))
    ran = {route for outcomes in examined.outcomes.values() for outcome in outcomes for route in outcome.routes}
    if idle := [route for route in plan.routes if route not in ran]:
        raise DsroundtripError(f"Not checked: the route {idle[0]} never ran on these samples.")
    unchecked = Unchecked()
    unchecked.add(examined)
    if sentences := unchecked.sentences(target.adapter.name):
        raise DsroundtripError(" ".join(["Not checked:", *sentences]))


def several(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


@functools.cache
def _own_environment(spec: CellSpec) -> Environment:
    return prepare(spec, print)


def _explained(lane: Lane, hit: Hit) -> str:
    rows, cause = wording.written_rows(hit), cause_of(hit.difference)
    is_whole = len(rows) == len(hit.case.samples)
    wrote = ", ".join(row.text if is_whole else f"row {row.number}: {row.text}" for row in rows)
    when = "" if hit.is_ordinary else f"only if you {only_if(hit.difference.routes, lane.target.phrases(lane.offer))}: "
    lines = [
        f"  {severity_of(hit.difference)}: {when}{cause.title}"
        + (f" [{cause.regression}]" if cause.regression else ""),
        f"{hit.kind}: {wording.message(hit)}",
        f"wrote [{wrote}] ({hit.case.order}, route {hit.route})",
    ]
    if (remedy := offered(lane, hit, {})) is not None:
        lines.append(f"remedy: {remedy or NO_REMEDY}")
    return "\n    ".join(lines)
