"""`bump`: is it safe to go from one set of versions to another?"""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

from dsroundtrip.commands.audit import is_untested
from dsroundtrip.commands.versions import Version, Versions
from dsroundtrip.engine.examples import planned_examples
from dsroundtrip.engine.findings import case_count, finding_id, telling
from dsroundtrip.engine.plan import Plan
from dsroundtrip.engine.record import Recorder
from dsroundtrip.engine.run import Engine
from dsroundtrip.environments.building import prepare
from dsroundtrip.known.catalogue import entries
from dsroundtrip.known.causes import Cause, badness, cause_of, is_allowed
from dsroundtrip.known.shuffles import shuffle_notes
from dsroundtrip.known.side import Side
from dsroundtrip.model import Hit, split
from dsroundtrip_reports.kinds import gravity, rank
from dsroundtrip_reports.record import Bump, Change, Run
from dsroundtrip_reports.sentences import only_if

Fate = Literal["new", "spread", "moved", "partly", "gone"]
# Each hit with its adapter.
Hits = list[tuple[str, Hit]]


def run_bump(plan: Plan) -> Run:
    """The plan's two cells are the old side and the new."""
    recorder = Recorder(plan)
    first = prepare(plan.cells[0], plan.progress.say)
    environments = [first, prepare(plan.cells[1], plan.progress.say, like=first)]
    with Engine(plan) as engine, contextlib.closing(Versions(engine, recorder, shrinks=True)) as versions:
        old_targets, new_targets = map(versions.targets, environments)
        examples = planned_examples(engine, recorder.run, old_targets)
        for environment in environments:  # They import their libraries side by side.
            engine.pool.stock(environment)
        old = versions.run(old_targets, examples, None)
        new = versions.run(new_targets, examples, old)
        versions.read(new, versions.write(old, examples), is_judged=True)
        versions.read(old, versions.write(new, examples), is_judged=False)
        worse, eased = _by_cause(old.side.worse_in(new.side), old), _by_cause(old.side.fixed_in(new.side), new)
        fixed = {cause: hits for cause, hits in eased.items() if cause not in worse}
        for adapter, hit in map(_leading, fixed.values()):
            versions.survey.show(old.holding(adapter, hit), hit)
    run = recorder.finish(engine, environments, [*old_targets, *new_targets])
    before, after = (_present(version, has_corpus=not plan.samples) for version in (old, new))

    def fate_of(cause: Cause) -> Fate:
        if cause in worse:
            return "new" if cause not in before else "moved" if cause in eased else "spread"
        return "partly" if cause in after else "gone"

    changes = [
        sorted(
            (_change(run, side, hits, other.side, fate_of(cause)) for cause, hits in causes.items()), key=_worst_first
        )
        for causes, side, other in ((worse, new, old), (fixed, old, new))
    ]
    run.notes += shuffle_notes(old.outcomes, new.outcomes)
    run.bump = Bump(environments[0].name, environments[1].name, *changes)
    return run


def _present(version: Version, has_corpus: bool) -> set[Cause]:
    """What a side showed. The corpus stands for all samples, so there it also has what the catalogue knows of it."""
    found = {cause_of(hit.difference) for _, hit in version.hits}
    for target in (one for one in version.targets if has_corpus and one.adapter.is_builtin and not is_untested(one)):
        packages = target.environment.packages
        known = (one for one in entries().values() if one.affects(packages) or one.remains_in(packages))
        found |= {Cause(one.table.title, one.id) for one in known}
    return found


def _by_cause(hits: Iterable[tuple[str, Hit]], other: Version) -> dict[Cause, Hits]:
    """One difference can have several causes, of which the other side may have some just the same."""
    causes: dict[Cause, Hits] = defaultdict(list)
    for adapter, whole in hits:
        parts = [hit for hit in split([whole]) if not is_allowed(hit.difference, other.side.allow)]
        for hit in [hit for hit in parts if not other.side.has(adapter, hit)] or parts:
            causes[cause_of(hit.difference)].append((adapter, hit))
    return causes


def _leading(hits: Hits) -> tuple[str, Hit]:
    worst = min(badness(hit) for _, hit in hits)
    adapter = next(adapter for adapter, hit in sorted(hits, key=lambda it: len(it[0])) if badness(hit) == worst)
    return adapter, telling(hit for name, hit in hits if name == adapter and badness(hit) == worst)


def _change(run: Run, version: Version, hits: Hits, other: Side, fate: Fate) -> Change:
    adapter, hit = _leading(hits)
    examined, own = version.holding(adapter, hit), [one for _, one in hits]
    wanted = finding_id(examined.target, examined.family, hit), examined.target.environment.name
    finding = next(one for one in run.findings if (one.id, one.cell) == wanted)
    return Change(
        title=finding.title,
        adapter=adapter,
        kind=hit.kind,
        cases=case_count(own),
        families=sorted({one.example.family for one in own}),
        other_side=other.worst_kind(adapter, hit),
        example=finding.message,
        wrote=finding.wrote,
        finding=finding.id,
        regression=finding.regression,
        severity=finding.severity,
        ordinary=hit.is_ordinary,
        when="" if hit.is_ordinary else only_if(_routes(own), examined.target.phrases(examined.offer)),
        fate=fate,
        adapters=list(dict.fromkeys([adapter, *sorted(name for name, _ in hits)])),
    )


def _routes(hits: Sequence[Hit]) -> list[str]:
    return sorted({route for hit in hits for route in hit.difference.routes})


def _worst_first(change: Change) -> tuple[object, ...]:
    was_safe = change.other_side in ("exact", "refused")
    worst = (not change.ordinary, gravity(change.severity), change.fate != "new", not change.regression, not was_safe)
    return *worst, -change.cases, rank(change.kind), change.title
