"""`bump`: is it safe to go from one version of a package to another?"""

import tempfile
from pathlib import Path

from dsroundtrip.cell.adapter import DEFAULT_ROUTE
from dsroundtrip.engine import wording
from dsroundtrip.engine.cross import Crossing
from dsroundtrip.engine.examples import planned_examples
from dsroundtrip.engine.expectation import Anything, Expectation
from dsroundtrip.engine.findings import case_count, finding_id
from dsroundtrip.engine.plan import Plan
from dsroundtrip.engine.recorder import Recorder
from dsroundtrip.engine.session import Session
from dsroundtrip.engine.survey import Survey
from dsroundtrip.engine.targets import Target, find_targets, require_usable
from dsroundtrip.engine.versus import Side, by_cause, leading, title
from dsroundtrip.environments.building import prepare
from dsroundtrip.known import catalogue
from dsroundtrip_reports.kinds import KINDS, rank
from dsroundtrip_reports.record import Bump, Change, Run


def run_bump(plan: Plan) -> Run:
    """The plan's two cells are the old side and the new."""
    recorder = Recorder(plan)
    old_environment = prepare(plan.cells[0], plan.progress.say)
    environments = [old_environment, prepare(plan.cells[1], plan.progress.say, like=old_environment)]
    old, new = Side(plan.allow), Side(plan.allow)
    sides: list[list[Target]] = []
    for environment in environments:  # Apart, so that two equal sides are both really run.
        targets, not_run = find_targets([environment], plan.adapters)
        require_usable(plan, targets, not_run)
        sides.append(targets)
        recorder.run.not_run += not_run
    everything = [*sides[0], *sides[1]]
    with Session(plan) as session, tempfile.TemporaryDirectory(prefix="dsrt-") as folder:
        examples = planned_examples(session, recorder, old_environment)
        session.warm_up(environments)
        crossing = Crossing(recorder, everything, everything, Path(folder))
        for targets, side, expectation in ((sides[0], old, Anything()), (sides[1], new, old)):
            survey = Survey(session, recorder, expectation)
            survey.listener, survey.sequences_fail = side.keep, False
            session.run(survey.jobs(targets, examples))
            require_usable(plan, targets, [], strictly=True)
        session.run(crossing.write_jobs(examples))
        session.run(crossing.read_jobs(Expectation(), is_judged=lambda reader: reader in sides[1]))
    run = recorder.finish(environments, everything, session.interrupted)
    run.bump = Bump(environments[0].name, environments[1].name, _changes(new, old), _changes(old, new))
    for change in (*run.bump.worse, *run.bump.fixed):
        if change.regression:
            run.regressions[change.regression] = catalogue.entries()[change.regression].for_record()
    return run


def _changes(faulty: Side, other: Side) -> list[Change]:
    """What `faulty` gets wrong where `other` does better."""
    changes = []
    worse = [(target, hit) for target, hit in faulty.hits if other.does_better(target, hit)]
    for cause, (target, hits) in by_cause(worse).items():
        hit = leading(hits)
        route = hit.fault["routes"][0]
        changes.append(
            Change(
                title=title(cause, hits),
                adapter=cause.adapter,
                kind=hit.kind,
                cases=case_count(hits),
                families=sorted({one.example.family for one in hits}),
                other_side=other.outcome(target, hit),
                example=wording.message(hit) + ("" if route == DEFAULT_ROUTE else f" (route {route})"),
                wrote=wording.written_rows(hit),
                finding=finding_id(target, hit.example.family, hit.kind),
                regression=cause.regression,
            )
        )
    return sorted(changes, key=_worst_first)


def _worst_first(change: Change) -> tuple[int, bool, bool, int, int, str]:
    was_safe = change.other_side in ("exact", "refused")
    return -KINDS[change.kind].tier, not was_safe, not change.regression, rank(change.kind), -change.cases, change.title
