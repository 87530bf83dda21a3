"""Groups differences into findings, each with its smallest case and its script."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from dsroundtrip.cases.model import Example, digest
from dsroundtrip.engine import wording
from dsroundtrip.engine.expectation import Hit
from dsroundtrip.engine.targets import Target
from dsroundtrip.engine.witness import Witness, smallest
from dsroundtrip.known import catalogue
from dsroundtrip.pool.lane import Observation
from dsroundtrip.scripts.body import Foreign, settings_source
from dsroundtrip.scripts.compose import compose
from dsroundtrip_reports.record import Finding, Row, Way

_MOST_WAYS = 8
_MOST_USER_ROWS = 20


@dataclass(frozen=True)
class Draft:
    """A finding that is the same in each of its target's cells, but for its status."""

    finding: Finding
    script: str
    witness: Witness


def finding_id(target: Target, family: str, kind: str, *more: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", f"{target.adapter.name.replace('.py', '')}-{family}").strip("-")[-120:]
    return "-".join([name, kind, digest([target.stamp, family, *more], 6)])


def grouped(hits: Iterable[Hit]) -> dict[str, list[Hit]]:
    by_kind = defaultdict(list)
    for hit in hits:
        by_kind[hit.kind].append(hit)
    return by_kind


def case_count(hits: Iterable[Hit]) -> int:
    return len({hit.observation.case for hit in hits})


def regression_of(target: Target, hit: Hit, foreign: Foreign | None = None) -> str | None:
    writer = foreign.environment.packages if foreign else None
    return catalogue.recognise(target.adapter, target.environment.packages, hit.fault, hit.observation.case, writer)


def draft(
    target: Target,
    family: str,
    hits: Sequence[Hit],
    witness: Witness,
    observations: Mapping[Example, Sequence[Observation]],
    identity: Sequence[str] = (),
    foreign: Foreign | None = None,
) -> Draft:
    hit = witness.hit
    case, fault = hit.observation.case, hit.fault
    condition = wording.condition(hit, observations.get(hit.example, ()))
    if witness.earlier:
        count = len(witness.earlier)
        condition = f"only after {'an earlier case' if count == 1 else f'{count} earlier cases'} in the same process"
    elif not witness.repeatable:
        condition = "seen once, and not again in a fresh worker"
    finding = Finding(
        id=finding_id(target, family, hit.kind, *identity),
        kind=hit.kind,
        adapter=target.adapter.name,
        cell=target.environment.name,
        path=wording.path(hit),
        family=family,
        status="new",
        cases=case_count(hits),
        detail=fault["detail"],
        message=wording.message(hit),
        wrote=wording.written_rows(hit),
        read=[Row(wording.row_number(case, row), text) for row, text in fault.get("read", ())],
        rows_written=len(case.samples),
        rows_read=fault.get("read_count"),
        expected=fault.get("expected", ""),
        actual=fault.get("actual", ""),
        settings=settings_source(case.settings, target.description["routes"].get(fault["routes"][0])),
        routes=list(dict.fromkeys(route for one in (hit, *hits) for route in one.fault["routes"])),
        orders=list(dict.fromkeys(one.observation.case.order for one in hits))[:_MOST_WAYS],
        condition=condition,
        in_memory=any(one.fault.get("in_memory") for one in (hit, *hits) if one.example is hit.example),
        ways=_ways(target, hits, hit, foreign),
        regression=regression_of(target, hit, foreign),
        user_rows=_user_rows(hit, hits),
        writer=foreign.environment.name if foreign else None,
    )
    return Draft(finding, compose(target, finding, witness, foreign), witness)


def in_cell(drafted: Draft, cell: str, is_new: bool, allow: frozenset[str]) -> Finding:
    finding = replace(drafted.finding, cell=cell, status="new" if is_new else "known")
    return replace(finding, status="allowed") if finding.kind in allow else finding


def _ways(target: Target, hits: Sequence[Hit], first: Hit, foreign: Foreign | None) -> list[Way]:
    groups: dict[tuple[str, str | None], list[Hit]] = defaultdict(list)
    for hit in hits:
        groups[hit.fault["detail"], regression_of(target, hit, foreign)].append(hit)
    ways = [
        Way(detail, case_count(group), wording.message(smallest(group)), regression)
        for (detail, regression), group in groups.items()
    ]
    ways.sort(key=lambda way: (way.detail != first.fault["detail"], way.regression is None, -way.cases))
    return ways[:_MOST_WAYS]


def _user_rows(witness: Hit, hits: Sequence[Hit]) -> list[int]:
    """The rows that come back wrong in the user's own order, or else the rows that bring the fault about."""
    case = witness.observation.case
    if not case.origins:
        return []
    as_given = [hit for hit in hits if hit.observation.case.order == "as given"]
    rows = {wording.row_number(hit.observation.case, row) for hit in as_given for row, _ in hit.fault.get("places", ())}
    return sorted(rows or case.origins)[:_MOST_USER_ROWS]
