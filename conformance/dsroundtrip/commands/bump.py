"""`bump`: is it safe to go from one version of a package to another?"""

import contextlib

from dsroundtrip.commands.versions import Causes, Versions
from dsroundtrip.engine import wording
from dsroundtrip.engine.examples import planned_examples
from dsroundtrip.engine.findings import case_count, finding_id
from dsroundtrip.engine.plan import Plan
from dsroundtrip.engine.record import Recorder
from dsroundtrip.engine.run import Engine
from dsroundtrip.environments.building import prepare
from dsroundtrip.known.causes import leading, title
from dsroundtrip.known.side import Side
from dsroundtrip.model import DEFAULT_ROUTE
from dsroundtrip_reports.kinds import KINDS, rank
from dsroundtrip_reports.record import Bump, Change, Run


def run_bump(plan: Plan) -> Run:
    """The plan's two cells are the old side and the new."""
    recorder = Recorder(plan)
    first = prepare(plan.cells[0], plan.progress.say)
    environments = [first, prepare(plan.cells[1], plan.progress.say, like=first)]
    with Engine(plan) as engine, contextlib.closing(Versions(engine, recorder, shrinks=True)) as versions:
        old_targets, new_targets = map(versions.targets, environments)
        examples = planned_examples(engine, recorder.run, old_targets[0])
        for environment in environments:  # They import their libraries side by side.
            engine.pool.stock(environment)
        old = versions.run(old_targets, examples, None)
        new = versions.run(new_targets, examples, old)
        versions.read(new, versions.write(old, examples), is_judged=True)
        versions.read(old, versions.write(new, examples), is_judged=False)
    run = recorder.finish(engine, environments, [*old_targets, *new_targets])
    worse = _changes(new.causes(old.side.worse_in(new.side)), old.side)
    fixed = _changes(old.causes(old.side.fixed_in(new.side)), new.side)
    run.bump = Bump(environments[0].name, environments[1].name, worse, fixed)
    recorder.name_regressions({change.regression for change in (*worse, *fixed)})
    return run


def _changes(causes: Causes, other: Side) -> list[Change]:
    changes = []
    for cause, (target, hits) in causes.items():
        hit = leading(hits)
        changes.append(
            Change(
                title=title(cause, (one.difference.detail for one in hits)),
                adapter=cause.adapter,
                kind=hit.kind,
                cases=case_count(hits),
                families=sorted({one.example.family for one in hits}),
                other_side=other.worst_kind(cause.adapter, hit),
                example=wording.message(hit) + ("" if hit.route == DEFAULT_ROUTE else f" (route {hit.route})"),
                wrote=wording.written_rows(hit),
                finding=finding_id(target, hit.example.family, hit.kind),
                regression=cause.regression,
            )
        )
    return sorted(changes, key=_worst_first)


def _worst_first(change: Change) -> tuple[int, bool, bool, int, int, str]:
    was_safe = change.other_side in ("exact", "refused")
    return -KINDS[change.kind].tier, not was_safe, not change.regression, rank(change.kind), -change.cases, change.title
