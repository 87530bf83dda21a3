"""`check` and `matrix`: the corpus or the user's samples in each cell, held to a baseline if there is one."""

import functools
import tempfile
from collections.abc import Sequence
from pathlib import Path

from dsroundtrip.commands import table
from dsroundtrip.engine import gating
from dsroundtrip.engine.audit import Audit
from dsroundtrip.engine.cross import Crossing
from dsroundtrip.engine.examples import planned_examples, planned_fresh_examples
from dsroundtrip.engine.expectation import Expectation
from dsroundtrip.engine.plan import Plan
from dsroundtrip.engine.recorder import Recorder
from dsroundtrip.engine.session import Job, Session
from dsroundtrip.engine.survey import Survey
from dsroundtrip.engine.targets import Target, find_targets, require_usable
from dsroundtrip.environments.building import Environment, prepare
from dsroundtrip_reports.record import Run


def run_conformance(plan: Plan) -> Run:
    recorder = Recorder(plan)
    judge = gating.load_judge(plan)
    specs = dict.fromkeys([*plan.cells, *plan.writers])
    built = {spec: prepare(spec, plan.progress.say) for spec in specs}
    environments = [built[spec] for spec in plan.cells]
    targets, recorder.run.not_run = find_targets(environments, plan.adapters)
    require_usable(plan, targets, recorder.run.not_run)
    with Session(plan) as session, tempfile.TemporaryDirectory(prefix="dsrt-") as folder:
        examples = planned_examples(session, recorder, environments[0])
        session.warm_up(list(built.values())[:1])
        fresh = planned_fresh_examples(session, recorder, targets)
        survey = Survey(session, recorder, judge or Expectation())
        survey.shrinks, survey.sequences_fail = not plan.update, judge is None
        crossing = Crossing(
            recorder, _writers([built[spec] for spec in plan.writers], plan, targets), targets, Path(folder)
        )
        audit = Audit(recorder, crossing)
        jobs = survey.jobs(targets, [*examples, *(() if judge else fresh)])
        if judge is not None:
            survey.listener = functools.partial(gating.record_marks, judge)
            crossing.listener = judge.record
            jobs += [
                Job(target, functools.partial(gating.run_fresh, survey, judge, target, fresh))
                for target in targets
                if fresh
            ]
        jobs += crossing.write_jobs(examples) + (audit.jobs(targets) if plan.matrix else [])
        jobs += _identify_idle_cells(recorder, environments, targets)
        order = list(built.values())
        session.run(sorted(jobs, key=lambda job: order.index(job.target.environment)))
        reads = crossing.read_jobs(survey.expectation) + audit.read_jobs(targets)
        session.run(sorted(reads, key=lambda job: -order.index(job.target.environment)))
    require_usable(plan, targets, recorder.run.not_run)
    run = recorder.finish(environments, targets, session.interrupted)
    run.matrix_cells = [spec.name for spec in plan.matrix if not spec.full_only or spec in plan.cells]
    if judge is not None:
        gating.settle(plan, run, judge, gating.LeftOut(plan, run, examples, targets))
    if plan.published is not None and run.complete and not run.errors:
        table.keep_current(run, plan.published, plan.update)
    return run


def _writers(environments: Sequence[Environment], plan: Plan, targets: Sequence[Target]) -> list[Target]:
    """A writer that is also a target is that target, so that its worker starts once."""
    same = {(*target.cells, target.stamp): target for target in targets}
    writers = find_targets(environments, plan.adapters)[0]
    return [same.get((*writer.cells, writer.stamp), writer) for writer in writers]


def _identify_idle_cells(
    recorder: Recorder, environments: Sequence[Environment], targets: Sequence[Target]
) -> list[Job]:
    """A cell whose work is all done in other cells must still show that it imports what it pins."""
    busy = {target.environment for target in targets}
    idle = {
        environment: Target(target.adapter, [environment])
        for target in targets
        for environment in target.environments
        if environment not in busy
    }
    return [Job(target, functools.partial(recorder.identify, target=target)) for target in idle.values()]
