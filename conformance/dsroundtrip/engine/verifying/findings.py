"""A finding for each way in which rows differ."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import cast

from dsroundtrip.core.model import AS_GIVEN, DEFAULT_ROUTE, USER_FAMILY, Case, Difference, Example, Hit, Outcome
from dsroundtrip.engine.findings import user_rows, wording
from dsroundtrip.engine.verifying.naming import NamedCause, Namer, Specimen
from dsroundtrip.engine.verifying.passes import Found, Passes
from dsroundtrip.engine.verifying.sifting import Group, by_cause, gather
from dsroundtrip.engine.verifying.totals import Seen
from dsroundtrip.expectations import catalogue
from dsroundtrip.runtime.sources.readers import shortened_paths
from dsroundtrip.worker.verifying.tally import DifferenceKey
from dsroundtrip_reports import record
from dsroundtrip_reports.kinds import KINDS, Severity, gravity, rank
from dsroundtrip_reports.record import Finding, Row, Run
from dsroundtrip_reports.sentences import describe

# Each takes a few writes. The rest keep the sentence that describes them.
_MOST_NAMED = 30
# Past so many rows in all, or in one way, each row is held to its cause only where the verdict turns on that.
_MOST_READ_AGAIN = 100_000
_MOST_WRITTEN_AGAIN = 5000
_TITLES = {
    "unreadable": "Rows cannot be read",
    "crash": "Reading rows kills the process",
    "hang": "Reading rows never ends",
}


def add_findings(run: Run, found: Found, passes: Passes, namer: Namer | None, allow: Collection[str]) -> None:
    """Worst first. Without a `namer` they are only described."""
    totals = found.totals
    ways = sorted(totals.ways, key=lambda it: (gravity(_severity(it)), -totals.ways[it].count, rank(it.kind), it))
    groups: dict[DifferenceKey, list[Group]] = {way: [(totals.ways[way], NamedCause())] for way in ways}
    try:
        if namer:
            groups |= _with_causes(run, found, passes, namer, ways[:_MOST_NAMED], allow)
    except KeyboardInterrupt:
        run.complete = False
    each = [(way, seen, cause) for way in ways for seen, cause in groups[way]]
    for number, (way, seen, cause) in enumerate(each):
        difference = Specimen(seen.example).difference if "difference" in seen.example else None
        finding = _finding(run, f"{number}", way, seen, difference)
        if cause.regression:
            title = catalogue.entries()[cause.regression].table.title
            finding = replace(finding, regression=cause.regression, title=title)
        try:
            if namer and run.complete and cause.rewritten:
                remedy, run.scripts[finding.id] = namer.remedy_and_script(cause.rewritten, finding)
                finding = replace(finding, remedy=remedy)
        except KeyboardInterrupt:
            run.complete = False
        is_allowed = not {finding.kind, finding.severity, finding.regression}.isdisjoint(allow)
        run.findings.append(replace(finding, status="allowed") if is_allowed else finding)


def _with_causes(
    run: Run, found: Found, passes: Passes, namer: Namer, ways: Sequence[DifferenceKey], allow: Collection[str]
) -> dict[DifferenceKey, list[Group]]:
    """A way's first row speaks for all only where nothing is harmed, since the way then says all that happened."""
    totals = found.totals
    groups: dict[DifferenceKey, list[Group]] = {}
    doubted = []
    for way in (way for way in ways if totals.ways[way].example.get("witness")):
        seen = totals.ways[way]
        cause = namer.cause(first := Specimen(seen.example))
        groups[way] = [(seen, cause)]
        if way.is_harm and seen.count > 1 and (cause.regression or namer.may_name(first)):
            is_decisive = cause.regression in allow and {way.kind, _severity(way)}.isdisjoint(allow)
            if is_decisive or (totals.rows["compared"] <= _MOST_READ_AGAIN and seen.count <= _MOST_WRITTEN_AGAIN):
                doubted.append(way)
            elif cause.regression:
                run.notes.append(
                    f"{cause.regression} was confirmed on row {first.number}, the first of {seen.count:,} that differ "
                    f"so in {way.field or 'the row'}. --allow {cause.regression} holds each of them to it."
                )
    for way, file in gather(passes, found, doubted).items() if doubted else ():
        groups[way] = by_cause(namer, *groups[way][0], file)
    return groups


def _severity(way: DifferenceKey) -> Severity:
    return cast(Severity, way.severity) or KINDS[way.kind].severity


def _finding(run: Run, name: str, way: DifferenceKey, seen: Seen, found: Difference | None) -> Finding:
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
        real_example=user_rows.as_it_is(hit) if hit else message,
    )
