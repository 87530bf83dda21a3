"""`sweep`: which release brought each fault, and which fixed it?"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from packaging.version import Version

from dsroundtrip.cases.model import Example
from dsroundtrip.engine.examples import planned_examples
from dsroundtrip.engine.expectation import Anything, Hit
from dsroundtrip.engine.findings import finding_id
from dsroundtrip.engine.plan import Plan
from dsroundtrip.engine.recorder import Recorder
from dsroundtrip.engine.session import Session
from dsroundtrip.engine.survey import Survey
from dsroundtrip.engine.targets import Target, find_targets, require_usable
from dsroundtrip.engine.versus import Cause, Side, by_cause, leading, title
from dsroundtrip.environments.building import Environment, prepare
from dsroundtrip.errors import DsroundtripError
from dsroundtrip.known import catalogue
from dsroundtrip_reports.kinds import KINDS, rank
from dsroundtrip_reports.record import Fault, NotRun, Release, Run, Sweep


class _Timeline:
    def __init__(self) -> None:
        self._findings: dict[Cause, dict[str, str]] = defaultdict(dict)
        self._gave_way_to: dict[Cause, dict[str, str]] = defaultdict(dict)
        self._hits: dict[Cause, list[Hit]] = defaultdict(list)
        self._last = Side(frozenset())

    def add(self, version: Version, side: Side) -> None:
        present = by_cause(side.hits)
        for cause, (target, hits) in present.items():
            hit = leading(hits)
            self._findings[cause][str(version)] = finding_id(target, hit.example.family, hit.kind)
            self._hits[cause] += {one.signature: one for one in hits}.values()
        for cause, (target, hits) in by_cause(self._last.hits).items():
            if cause not in present and (kind := self._worse_outcome(side, target, hits)):
                self._gave_way_to[cause][str(version)] = kind
        self._last = side

    def _worse_outcome(self, side: Side, target: Target, hits: Sequence[Hit]) -> str | None:
        """A refusal that has turned into silent corruption is gone, and is not fixed."""
        outcomes = ((self._last.outcome(target, hit), side.outcome(target, hit)) for hit in hits)
        worse = (now for was, now in outcomes if now in KINDS and KINDS[now].tier > KINDS[was].tier)
        return min(worse, key=rank, default=None)

    def faults(self) -> list[Fault]:
        faults = [
            Fault(
                title=title(cause, hits),
                adapter=cause.adapter,
                kind=leading(hits).kind,
                findings=self._findings[cause],
                regression=cause.regression,
                gave_way_to=self._gave_way_to[cause],
            )
            for cause, hits in self._hits.items()
        ]
        return sorted(faults, key=lambda fault: (rank(fault.kind), not fault.regression, fault.title, fault.adapter))


def run_sweep(plan: Plan, package: str, versions: Sequence[Version]) -> Run:
    """The plan has one cell for each of `versions`."""
    recorder, timeline = Recorder(plan), _Timeline()
    first = Side(plan.allow)
    environments = [prepare(plan.cells[0], plan.progress.say)]
    all_targets: list[Target] = []
    releases = []
    with Session(plan) as session:
        examples = planned_examples(session, recorder, environments[0])
        for number, (version, spec) in enumerate(zip(versions, plan.cells, strict=True)):
            side = Side(plan.allow) if number else first
            release = Release(str(version), spec.name, "not run")
            try:
                if number and not session.interrupted:
                    environments.append(prepare(spec, plan.progress.say, like=environments[0]))
                if not session.interrupted:
                    targets = _run_release(session, recorder, environments[-1], examples, side, first)
                    all_targets += targets
                    timeline.add(version, side)
                    release = _judged(release, recorder.run, side is first, session, targets)
            except KeyboardInterrupt:
                session.interrupt()
            except DsroundtripError as error:
                if not number or session.stopping.is_set():
                    raise
                recorder.run.not_run.append(NotRun(str(error), spec.name))
            releases.append(release)
    run = recorder.finish(environments, all_targets, session.interrupted)
    run.sweep = Sweep(package, releases, timeline.faults(), widest_requirement(package, releases))
    for fault in run.sweep.faults:
        if fault.regression:
            run.regressions[fault.regression] = catalogue.entries()[fault.regression].for_record()
    return run


def _run_release(
    session: Session, recorder: Recorder, environment: Environment, examples: Sequence[Example], side: Side, first: Side
) -> list[Target]:
    targets, not_run = find_targets([environment], session.plan.adapters)
    require_usable(session.plan, targets, not_run)
    recorder.run.not_run += not_run
    survey = Survey(session, recorder, Anything() if side is first else first)
    # The corpus's cases are small already, and the same faults would shrink again in each release.
    survey.listener, survey.sequences_fail, survey.shrinks = side.keep, False, bool(session.plan.samples)
    session.run(survey.jobs(targets, examples))
    session.retire(environment)
    if any(target.unusable for target in targets):
        recorder.forget(targets)
    require_usable(session.plan, targets, [], strictly=True)
    return targets


def _judged(release: Release, run: Run, is_first: bool, session: Session, targets: Sequence[Target]) -> Release:
    if any(finding.cell == release.cell and finding.status == "new" for finding in run.findings):
        return replace(release, verdict="worse")
    if session.interrupted or (not is_first and any(target.gave_up for target in targets)):
        return release
    return replace(release, verdict="first" if is_first else "no worse")


def widest_requirement(package: str, releases: Sequence[Release]) -> str | None:
    """A release that was not run is never counted safe."""
    safe = [number for number, release in enumerate(releases) if release.verdict in ("first", "no worse")]
    if 0 not in safe:
        return None
    gaps = [f"!={release.version}" for number, release in enumerate(releases[: safe[-1]]) if number not in safe]
    after = releases[safe[-1] + 1 :]
    ceiling = f"<{after[0].version}" if after else f"<={releases[-1].version}"
    return package + ",".join([f">={releases[0].version}", *gaps, ceiling])
