"""Groups differences into findings, each with its smallest case and its script."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dsroundtrip.engine import wording
from dsroundtrip.engine.examine import Examined
from dsroundtrip.environments.building import Environment
from dsroundtrip.known.causes import regression_of
from dsroundtrip.model import AS_GIVEN, Hit, Witness, digest, smallest
from dsroundtrip.pool.target import Target
from dsroundtrip.scripts.body import settings_source
from dsroundtrip.scripts.compose import compose
from dsroundtrip_reports.record import Finding, Row, Way

LARGEST_SCRIPT = 1 << 20
_MOST_WAYS = 8
_MOST_USER_ROWS = 20


@dataclass(frozen=True)
class Draft:
    """A finding that is the same in each of its target's cells, but for its status."""

    finding: Finding
    # None where the case is too large for one.
    script: str | None


def finding_id(target: Target, family: str, kind: str, *more: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", f"{target.adapter.name.replace('.py', '')}-{family}").strip("-")[-120:]
    return "-".join([name, kind, digest([target.stamp, family, *more], 6)])


def grouped(hits: Iterable[Hit]) -> dict[str, list[Hit]]:
    by_kind = defaultdict(list)
    for hit in hits:
        by_kind[hit.kind].append(hit)
    return by_kind


def case_count(hits: Iterable[Hit]) -> int:
    return len({hit.case for hit in hits})


def draft(examined: Examined, hits: Sequence[Hit], witness: Witness, identity: Sequence[str] = ()) -> Draft:
    """`identity` tells apart findings of one family and kind."""
    target, family, hit = examined.target, examined.family, witness.hit
    case, found, writer = hit.case, hit.difference, examined.writer
    condition = wording.condition(hit, examined.outcomes.get(hit.example, ()))
    if witness.earlier:
        count = len(witness.earlier)
        condition = f"only after {'an earlier case' if count == 1 else f'{count} earlier cases'} in the same process"
    elif not witness.repeatable:
        condition = "seen once, and not again in a fresh worker"
    route = examined.offer.routes.get(hit.route)
    finding = Finding(
        id=finding_id(target, family, hit.kind, *identity),
        kind=hit.kind,
        adapter=target.adapter.name,
        cell=target.environment.name,
        path=wording.path(hit),
        family=family,
        status="new",
        cases=case_count(hits),
        detail=found.detail,
        message=wording.message(hit) + _in_their_data(hit, hits),
        wrote=wording.written_rows(hit),
        read=[Row(wording.row_number(case, row), text) for row, text in found.shown],
        rows_written=len(case.samples),
        rows_read=found.read_count,
        expected=found.expected,
        actual=found.actual,
        settings=settings_source(case.settings, route.settings if route else case.settings),
        routes=list(dict.fromkeys(route for one in (hit, *hits) for route in one.difference.routes)),
        orders=list(dict.fromkeys(one.case.order for one in hits))[:_MOST_WAYS],
        condition=condition,
        in_memory=any(one.difference.in_memory for one in (hit, *hits) if one.example is hit.example),
        ways=_ways(target, hits, hit, writer),
        regression=regression_of(target, hit, writer),
        user_rows=_user_rows(hit, hits),
        writer=writer.name if writer else None,
    )
    if case.size > LARGEST_SCRIPT:
        return Draft(finding, None)
    return Draft(finding, compose(target, examined.offer, finding, witness, examined.foreign))


def _ways(target: Target, hits: Sequence[Hit], first: Hit, writer: Environment | None) -> list[Way]:
    groups: dict[tuple[str, str | None], list[Hit]] = defaultdict(list)
    for hit in hits:
        groups[hit.difference.detail, regression_of(target, hit, writer)].append(hit)
    ways = [
        Way(detail, case_count(group), wording.message(smallest(group)), regression)
        for (detail, regression), group in groups.items()
    ]
    ways.sort(key=lambda way: (way.detail != first.difference.detail, way.regression is None, -way.cases))
    return ways[:_MOST_WAYS]


def _in_their_data(witness: Hit, hits: Sequence[Hit]) -> str:
    """Shrinking cuts lists and arrays, and so moves the place."""
    found = witness.difference
    given = (hit for hit in hits if hit.case.origins and hit.case.order == AS_GIVEN and hit.difference.places)
    original = next((hit for hit in given if hit.difference.signature == found.signature), None)
    if original is None or not found.places or original.difference.places[0][1] == found.places[0][1]:
        return ""
    return f" (in your data, first at {wording.path(original)})"


def _user_rows(witness: Hit, hits: Sequence[Hit]) -> list[int]:
    """The rows that come back wrong in the user's own order, or else the rows that bring the fault about."""
    case = witness.case
    if not case.origins:
        return []
    as_given = [hit for hit in hits if hit.case.order == AS_GIVEN]
    rows = {wording.row_number(hit.case, row) for hit in as_given for row, _ in hit.difference.places}
    return sorted(rows or case.origins)[:_MOST_USER_ROWS]
