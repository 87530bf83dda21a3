"""`sweep`: which release brought each fault, and which fixed it?"""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import packaging.version

from dsroundtrip.commands.versions import Causes, Version, Versions
from dsroundtrip.engine.examine import Examined
from dsroundtrip.engine.examples import planned_examples
from dsroundtrip.engine.findings import finding_id
from dsroundtrip.engine.plan import Plan
from dsroundtrip.engine.record import Recorder
from dsroundtrip.engine.run import Engine
from dsroundtrip.environments.building import prepare
from dsroundtrip.errors import DsroundtripError
from dsroundtrip.known.causes import Cause, leading, title
from dsroundtrip.model import Hit
from dsroundtrip_reports.kinds import KINDS, rank
from dsroundtrip_reports.record import Fault, NotRun, Release, Run, Sweep


class _Timeline:
    def __init__(self) -> None:
        self._findings: dict[Cause, dict[str, str]] = defaultdict(dict)
        self._gave_way_to: dict[Cause, dict[str, str]] = defaultdict(dict)
        self._hits: dict[Cause, list[Hit]] = defaultdict(list)
        self._unread: dict[str, Fault] = {}
        self._last: Causes = {}

    def add(self, release: str, version: Version, old_data: Sequence[Examined]) -> None:
        hits = [(it.target.adapter.name, hit) for it in version.examined for hit in it.hits]
        present = version.causes([(adapter, hit) for adapter, hit in hits if hit.kind not in version.side.allow])
        for cause, (target, found) in present.items():
            hit = leading(found)
            self._findings[cause][release] = finding_id(target, hit.example.family, hit.kind)
            self._hits[cause] += {(one.kind, one.difference.detail): one for one in found}.values()
        for cause, (_, found) in self._last.items():
            # A refusal that has turned into silent corruption is gone, and is not fixed.
            now = ((hit.kind, version.side.worst_kind(cause.adapter, hit)) for hit in found if cause not in present)
            if worse := [kind for was, kind in now if kind in KINDS and _is_no_better(kind, was)]:
                self._gave_way_to[cause][release] = min(worse, key=rank)
        self._last = present
        for examined in (examined for examined in old_data if examined.hits):
            name, kind = examined.target.adapter.name, leading(examined.hits).kind
            fault = self._unread.setdefault(
                name, Fault("The first release's data is not read correctly", name, kind, {})
            )
            fault.findings[release] = finding_id(examined.target, examined.family, kind)

    def faults(self) -> list[Fault]:
        faults = [
            Fault(
                title=title(cause, (hit.difference.detail for hit in hits)),
                adapter=cause.adapter,
                kind=leading(hits).kind,
                findings=self._findings[cause],
                regression=cause.regression,
                gave_way_to=self._gave_way_to[cause],
            )
            for cause, hits in self._hits.items()
        ]
        faults += self._unread.values()
        return sorted(faults, key=lambda fault: (rank(fault.kind), not fault.regression, fault.title, fault.adapter))


def _is_no_better(now: str, was: str) -> bool:
    return KINDS[now].tier > KINDS[was].tier or (now != was and now in ("crash", "hang", "unreadable"))


def run_sweep(plan: Plan, package: str, numbers: Sequence[packaging.version.Version]) -> Run:
    """The plan has one cell for each of `numbers`."""
    recorder, timeline = Recorder(plan), _Timeline()
    releases = [Release(str(number), spec.name, "not run") for number, spec in zip(numbers, plan.cells, strict=True)]
    environments = [prepare(plan.cells[0], plan.progress.say)]
    # The corpus's cases are small already, and the same faults would shrink again in each release.
    with Engine(plan) as engine, contextlib.closing(Versions(engine, recorder, bool(plan.samples))) as versions:
        targets = versions.targets(environments[0])
        examples = planned_examples(engine, recorder.run, targets[0])
        first = versions.run([*targets], examples, None)
        written = versions.write(first, examples)
        timeline.add(releases[0].version, first, ())
        if not engine.pool.interrupted:
            releases[0] = replace(releases[0], verdict="first")
        for place, spec in list(enumerate(plan.cells))[1:]:
            engine.pool.retire(environments[-1])
            if engine.pool.interrupted:
                break
            try:
                environments.append(prepare(spec, plan.progress.say, like=environments[0]))
                version = versions.run(versions.targets(environments[-1]), examples, first)
                timeline.add(releases[place].version, version, versions.read(version, written, is_judged=True))
            except KeyboardInterrupt:
                engine.pool.interrupt()
            except DsroundtripError as error:
                if engine.pool.terms.stopping.is_set():
                    raise
                recorder.run.not_run.append(NotRun(str(error), spec.name))
            else:
                targets += version.targets
                releases[place] = _judged(releases[place], recorder, version, engine.pool.interrupted)
    run = recorder.finish(engine, environments, targets)
    run.sweep = Sweep(package, releases, timeline.faults(), widest_requirement(package, releases))
    recorder.name_regressions({fault.regression for fault in run.sweep.faults})
    return run


def _judged(release: Release, recorder: Recorder, version: Version, interrupted: bool) -> Release:
    if any(finding.cell == release.cell and finding.status == "new" for finding in recorder.run.findings):
        return replace(release, verdict="worse")
    is_whole = not interrupted and not any(examined.cut_short or examined.gave_up for examined in version.examined)
    is_checked = not any(recorder.unchecked[target].sentences("") for target in version.targets)
    return replace(release, verdict="no worse") if is_whole and is_checked else release


def widest_requirement(package: str, releases: Sequence[Release]) -> str | None:
    """A release that was not run is never counted safe."""
    safe = [number for number, release in enumerate(releases) if release.verdict in ("first", "no worse")]
    if 0 not in safe:
        return None
    gaps = [f"!={release.version}" for number, release in enumerate(releases[: safe[-1]]) if number not in safe]
    after = releases[safe[-1] + 1 :]
    ceiling = f"<{after[0].version}" if after else f"<={releases[-1].version}"
    return package + ",".join([f">={releases[0].version}", *gaps, ceiling])
