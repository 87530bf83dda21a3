"""The Python API."""

import atexit
import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dsroundtrip.cases.model import in_every_order
from dsroundtrip.cell.adapter import USER_FAMILY
from dsroundtrip.commands.conformance import run_conformance
from dsroundtrip.commands.planning import Request, plan_check
from dsroundtrip.engine import wording
from dsroundtrip.engine.examine import examine
from dsroundtrip.engine.examples import LiveSamples
from dsroundtrip.engine.expectation import Anything, Hit
from dsroundtrip.engine.findings import grouped, regression_of
from dsroundtrip.engine.plan import Plan
from dsroundtrip.engine.session import Session
from dsroundtrip.engine.targets import Target, find_targets, require_usable
from dsroundtrip.environments.building import prepare
from dsroundtrip.errors import DsroundtripError, unknown
from dsroundtrip.known import catalogue
from dsroundtrip.pool.lane import Lane
from dsroundtrip_reports.kinds import KINDS, rank
from dsroundtrip_reports.output import write_reports
from dsroundtrip_reports.record import Run

StrPath = str | os.PathLike[str]

_MOST_WARM_ADAPTERS = 4
_warm: dict[str, tuple[Target, Lane]] = {}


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
    run = run_conformance(replace(plan_check(request, python), families=families and _several(families)))
    if out is not None:
        write_reports(run, Path(out))
    return run


def assert_roundtrip(adapter: Any, samples: Iterable[Any], *, allow: Sequence[str] = ()) -> None:
    """Assert that `samples` come back the same, in every first-sample order.

    It runs in a worker that stays warm, so a segfault is an AssertionError too, and the first call is slow: under
    `@given`, set `deadline=None`. `allow` takes kinds of finding, and ids from the regression catalogue.
    """
    __tracebackhide__ = True
    allowed = _several(allow)
    for name in allowed:
        if name not in KINDS and name not in catalogue.entries():
            raise unknown("kind or regression", name, [*KINDS, *catalogue.entries()])
    live = LiveSamples.of(samples)
    target, lane = _warm_lane(plan_check(Request("check", adapters=[adapter])), live)
    target = Target(target.adapter, target.environments, lane.describe(target.adapter))
    examined = examine(lane, target, [in_every_order(USER_FAMILY, live.rows, {}, rank=1)], Anything())
    if not examined.cases:
        raise DsroundtripError(f"nothing ran: {', '.join(examined.reasons)}")
    hits = [hit for hit in examined.hits if hit.kind not in allowed and regression_of(target, hit) not in allowed]
    if hits:
        worst_first = sorted(grouped(hits).items(), key=lambda group: rank(group[0]))
        lines = (_explained(of_kind[0]) for _, of_kind in worst_first)
        raise AssertionError(f"{target.adapter.name} did not return what was written\n" + "\n".join(lines))


def _several(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _warm_lane(plan: Plan, live: LiveSamples) -> tuple[Target, Lane]:
    key = json.dumps([plan.adapters[0].source, live.modules])
    if key not in _warm:
        if len(_warm) >= _MOST_WARM_ADAPTERS:
            _warm.pop(next(iter(_warm)))[1].close()
        targets, not_run = find_targets([prepare(plan.cells[0], plan.progress.say)], plan.adapters)
        require_usable(plan, targets, not_run)
        session = Session(replace(plan, keep_warm=True))
        session.imports += live.modules
        _warm[key] = targets[0], session.open_lane(targets[0].environment)
        atexit.register(_warm[key][1].close)  # Before its worker, which waits for its lanes.
    return _warm[key]


def _explained(hit: Hit) -> str:
    rows = wording.written_rows(hit)
    is_whole = len(rows) == len(hit.observation.case.samples)
    wrote = ", ".join(row.text if is_whole else f"row {row.number}: {row.text}" for row in rows)
    how = f"{hit.observation.case.order}, route {hit.fault['routes'][0]}"
    return f"  {hit.kind}: {wording.message(hit)}\n    wrote [{wrote}] ({how})"
