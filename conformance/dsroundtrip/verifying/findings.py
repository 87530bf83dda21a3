"""A finding for each way in which rows differ."""

from collections.abc import Collection
from dataclasses import replace
from typing import cast

from dsroundtrip.cell.verifying.tally import Way
from dsroundtrip.engine import own_rows, wording
from dsroundtrip.known import catalogue
from dsroundtrip.model import AS_GIVEN, DEFAULT_ROUTE, USER_FAMILY, Case, Difference, Example, Hit, Outcome
from dsroundtrip.sources.readers import shortened_paths
from dsroundtrip.verifying.naming import Namer
from dsroundtrip.verifying.totals import Seen, Totals
from dsroundtrip_reports import record
from dsroundtrip_reports.kinds import KINDS, Severity, gravity, rank
from dsroundtrip_reports.record import Finding, Row, Run
from dsroundtrip_reports.sentences import describe

# Each takes a few writes. The rest keep the sentence that describes them.
_MOST_NAMED = 30
_TITLES = {
    "unreadable": "Rows cannot be read",
    "crash": "Reading rows kills the process",
    "hang": "Reading rows never ends",
}


def add_findings(run: Run, totals: Totals, namer: Namer | None, allow: Collection[str]) -> None:
    """Worst first. Without a `namer` they are only described."""
    ways = sorted(totals.ways, key=lambda it: (gravity(_severity(it)), -totals.ways[it].count, rank(it.kind), it))
    for number, way in enumerate(ways):
        seen = totals.ways[way]
        found = Difference.of_message(seen.example["difference"]) if "difference" in seen.example else None
        finding = _finding(run, f"{number}", way, seen, found)
        if namer and found and seen.example["witness"] and number < _MOST_NAMED:
            try:
                named = namer.name(finding, found, found.places[0][0], seen.example["witness"][0])
            except KeyboardInterrupt:
                namer, run.complete = None, False
            else:
                title = catalogue.entries()[named.regression].table.title if named.regression else finding.title
                finding = replace(finding, regression=named.regression, remedy=named.remedy, title=title)
                run.scripts |= {finding.id: named.script} if named.script else {}
        is_allowed = not {finding.kind, finding.severity, finding.regression}.isdisjoint(allow)
        run.findings.append(replace(finding, status="allowed") if is_allowed else finding)


def _severity(way: Way) -> Severity:
    return cast(Severity, way.severity) or KINDS[way.kind].severity


def _finding(run: Run, name: str, way: Way, seen: Seen, found: Difference | None) -> Finding:
    example, result, ((source, rows),) = seen.example, run.results[0], run.sources.items()
    hit = found and Hit(Example(USER_FAMILY, "", ()), Outcome(Case(USER_FAMILY, ()), [found], found.routes), found)
    message = wording.message(hit) if hit else shortened_paths(example.get("message", ""))
    first = found.places[0][0] if found else next(iter(seen.first_rows), 0)
    return Finding(
        id=name,
        kind=way.kind,
        adapter=result.adapter,
        cell=result.cell,
        path=wording.path(hit) if hit else "",
        family=USER_FAMILY,
        status="new",
        cases=1,
        detail=way.detail,
        message=message,
        wrote=[Row(first, example["wrote"])] if "wrote" in example else [],
        read=[Row(first, example["read"])] if "read" in example else [],
        rows_written=rows,
        rows_read=run.verification.dataset.rows if run.verification else None,
        expected=found.expected if found else "",
        actual=found.actual if found else "",
        routes=[DEFAULT_ROUTE],
        orders=[AS_GIVEN],
        ways=[record.Way(way.detail, 1, shortened_paths(place)) for place in seen.places],
        user_rows=seen.first_rows,
        title=_TITLES.get(way.kind) or describe(way.kind, way.detail, way.manner, _severity(way)).sentence,
        severity=_severity(way),
        manner=way.manner,
        source=source,
        field=way.field,
        rows_affected=seen.count or None,
        real_example=own_rows.as_it_is(hit) if hit else message,
    )
