"""The steps that a baseline adds to a run: load it, keep fresh examples apart, and then judge or update it."""

from collections.abc import Sequence
from dataclasses import replace

from dsroundtrip.cases.corpus import frozen_corpus
from dsroundtrip.cases.model import Example
from dsroundtrip.cell.adapter import USER_FAMILY
from dsroundtrip.engine.cross import PREFIX
from dsroundtrip.engine.examine import Examined, examine
from dsroundtrip.engine.expectation import Anything
from dsroundtrip.engine.findings import draft, grouped, regression_of
from dsroundtrip.engine.judge import ANY_CELL, Judge
from dsroundtrip.engine.plan import Plan
from dsroundtrip.engine.survey import Survey
from dsroundtrip.engine.targets import Target
from dsroundtrip.engine.witness import shrunk, smallest
from dsroundtrip.errors import DsroundtripError
from dsroundtrip.files import write_atomically
from dsroundtrip.known import baseline
from dsroundtrip.known.baseline import Baseline, Place
from dsroundtrip.pool.lane import Lane
from dsroundtrip_reports.record import Run


def load_judge(plan: Plan) -> Judge | None:
    if plan.baseline is None:
        return None
    if not plan.baseline.exists() and not plan.update and not plan.matrix:
        raise DsroundtripError(
            f"there is no baseline {plan.baseline}. To write the first one, run: {plan.update_command}"
        )
    known = baseline.load(plan.baseline) if plan.baseline.exists() else Baseline()
    return Judge(known, plan.allow, by_cell=bool(plan.matrix))


def record_marks(judge: Judge, examined: Examined) -> None:
    for example, observations in examined.observations.items():
        judge.record(examined.target, example, observations)


def run_fresh(survey: Survey, judge: Judge, target: Target, fresh: Sequence[Example], lane: Lane) -> None:
    """What fresh examples find beside a baseline is shown and fails nothing, so that the gate cannot flicker."""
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


class LeftOut:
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


def settle(plan: Plan, run: Run, judge: Judge, left_out: LeftOut) -> None:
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
