"""`check` and `matrix`: the corpus or the user's samples in each cell, held to a baseline if there is one."""

import functools
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dsroundtrip.cases.corpus import frozen_corpus
from dsroundtrip.cases.model import Example
from dsroundtrip.cell.adapter import USER_FAMILY
from dsroundtrip.engine.audit import Audit
from dsroundtrip.engine.cross import PREFIX, Crossing
from dsroundtrip.engine.examine import Examined, examine
from dsroundtrip.engine.expectation import Anything, Expectation
from dsroundtrip.engine.findings import draft, grouped, regression_of
from dsroundtrip.engine.plan import Plan
from dsroundtrip.engine.recorder import Recorder
from dsroundtrip.engine.session import Job, Session
from dsroundtrip.engine.suite import planned_examples, planned_fresh_examples
from dsroundtrip.engine.survey import Survey
from dsroundtrip.engine.targets import Target, find_targets, require_usable
from dsroundtrip.engine.witness import shrunk, smallest
from dsroundtrip.errors import DsroundtripError
from dsroundtrip.files import write_atomically
from dsroundtrip.gate import baseline, table
from dsroundtrip.gate.baseline import Baseline, Place
from dsroundtrip.gate.judge import ANY_CELL, Judge
from dsroundtrip.host.environments import Environment, prepare
from dsroundtrip.host.lane import Lane
from dsroundtrip_reports.record import Run


def run_conformance(plan: Plan) -> Run:
    recorder = Recorder(plan)
    judge = _judge(plan)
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
            survey.listener = functools.partial(_record_marks, judge)
            crossing.listener = judge.record
            jobs += [
                Job(target, functools.partial(_discover, survey, judge, target, fresh)) for target in targets if fresh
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
        _settle(plan, run, judge, _LeftOut(plan, run, examples, targets))
    if plan.published is not None and run.complete and not run.errors:
        table.keep_current(run, plan.published, plan.update)
    return run


def _judge(plan: Plan) -> Judge | None:
    if plan.baseline is None:
        return None
    if not plan.baseline.exists() and not plan.update and not plan.matrix:
        raise DsroundtripError(
            f"there is no baseline {plan.baseline}. To write the first one, run: {plan.update_command}"
        )
    known = baseline.load(plan.baseline) if plan.baseline.exists() else Baseline()
    return Judge(known, plan.allow, by_cell=bool(plan.matrix))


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


def _record_marks(judge: Judge, examined: Examined) -> None:
    for example, observations in examined.observations.items():
        judge.record(examined.target, example, observations)


def _discover(survey: Survey, judge: Judge, target: Target, fresh: Sequence[Example], lane: Lane) -> None:
    # A copy, so that what chance draws cannot end the work that the gate judges.
    target = Target(target.adapter, target.environments, target.description, gave_up=target.gave_up)
    for example in fresh:
        examined = examine(lane, target, [example], Anything())
        with survey.recorder.lock:
            survey.recorder.run.fresh_cases += examined.cases * len(target.cells)
        unfamiliar = (
            hit for hit in examined.hits if not judge.is_familiar(target, hit) and not regression_of(target, hit)
        )
        for hits in grouped(unfamiliar).values() if judge.known.marks and not survey.session.plan.update else ():
            witness = shrunk(lane, target, smallest(hits), survey.session.small_cases)
            drafted = draft(target, example.family, hits, witness, examined.observations, ["fresh"])
            survey.recorder.add_finding(target, drafted, target.cells, discovery=True)


class _LeftOut:
    """Tells the entries that this run skipped on purpose from those that match nothing."""

    def __init__(self, plan: Plan, run: Run, examples: Sequence[Example], targets: Sequence[Target]) -> None:
        self._plan = plan
        self._is_partial = not run.complete
        self._adapters = {adapter.name for adapter in plan.adapters}
        self._cells = {spec.name for spec in plan.matrix} - {spec.name for spec in plan.cells}
        self._writers = {PREFIX + spec.name for spec in plan.matrix if spec not in plan.writers}
        self._examples = {(one.family, one.id) for one in frozen_corpus()} - {(one.family, one.id) for one in examples}

    def __call__(self, place: Place) -> bool:
        if (place.cell == ANY_CELL) == bool(self._plan.matrix):  # `check` and `matrix` may share one file.
            return True
        if self._is_partial or place.cell in self._cells or place.family in self._writers:
            return True
        if place.adapter not in self._adapters:
            return self._plan.adapters_narrowed
        return (place.family, place.example) in self._examples or (
            place.family == USER_FAMILY and not self._plan.samples
        )


def _settle(plan: Plan, run: Run, judge: Judge, left_out: _LeftOut) -> None:
    assert plan.baseline is not None
    run.baseline, run.update_command = plan.baseline.name, plan.update_command
    failures = judge.failures(left_out)
    if not plan.update:
        run.gate += failures
    elif run.errors or not run.complete or not run.results:
        run.errors.append(f"{plan.baseline} was left as it is, since the run is incomplete.")
    else:
        write_atomically(plan.baseline, baseline.dumps(judge.updated(left_out)))
        run.findings = [replace(item, status="known") if item.status == "new" else item for item in run.findings]
        counts = {
            change: sum(item.change == change for item in failures)
            for change in ("new", "changed", "fixed", "unmatched")
        }
        summary = ", ".join(f"{count:,} {change}" for change, count in counts.items())
        run.notes.append(f"Updated {plan.baseline.name}: {summary}. Review its diff before you commit it.")
