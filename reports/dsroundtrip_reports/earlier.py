"""Fills in what a record lacks that was written before findings had titles and severities."""

from dataclasses import replace
from typing import Any, TypeVar

from .kinds import KINDS
from .record import BumpChange, Fault, Finding, Run
from .sentences import describe, only_if

Graded = TypeVar("Graded", Finding, BumpChange, Fault)


def with_causes(run: Run, data: dict[str, Any]) -> Run:
    """`data` is the record as it was parsed. Without the values, a finding is as severe as its kind can be."""
    if "route_phrases" in data:
        return run
    run.findings, run.discoveries = ([_titled(run, one) for one in found] for found in (run.findings, run.discoveries))
    if run.bump:
        fixed = [replace(_graded(change), fate="gone") for change in run.bump.fixed]
        run.bump = replace(run.bump, worse=list(map(_graded, run.bump.worse)), fixed=fixed)
    if run.sweep:
        run.sweep = replace(run.sweep, faults=list(map(_graded, run.sweep.faults)))
    return run


def _graded(item: Graded) -> Graded:
    return replace(item, severity=KINDS[item.kind].severity)


def _titled(run: Run, finding: Finding) -> Finding:
    entry, is_ordinary = run.regressions.get(finding.regression or ""), "default" in (finding.routes or ["default"])
    # The regression is that of its smallest case, which says nothing of what the default route shows beside it.
    is_mixed = is_ordinary and finding.routes[:1] not in ([], ["default"])
    return replace(
        _graded(finding),
        title=entry.title if entry and not is_mixed else describe(finding.kind, finding.detail).sentence,
        ordinary=is_ordinary,
        when="" if is_ordinary else only_if(finding.routes, {}),
        reduced=finding.family == "samples",
    )
