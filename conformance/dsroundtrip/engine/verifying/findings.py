"""A finding for each way in which rows differ."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from dsroundtrip.core.kinds import Kind
from dsroundtrip.core.model import DEFAULT_ROUTE, USER_FAMILY, Difference, Example, Hit, Outcome, SamplesCase
from dsroundtrip.core.pairing.rule import DATASET, SOURCE, Side
from dsroundtrip.engine.findings import user_rows
from dsroundtrip.engine.findings.building import finding_of
from dsroundtrip.engine.verifying.naming import NamedCause, Namer
from dsroundtrip.engine.verifying.passes import Found, Passes
from dsroundtrip.engine.verifying.sifting import Group, by_cause, gather
from dsroundtrip.expectations.causes import allows, marked_if_allowed
from dsroundtrip.runtime.sources.readers import shortened_paths
from dsroundtrip.worker.verifying.lines import RowFiles
from dsroundtrip.worker.verifying.totals import EXTRA, LOST, MISFIT, REPEATED, DifferenceKey, HarmedRow, Seen, Specimen
from dsroundtrip_reports.kinds import KINDS, Severity, gravity, rank
from dsroundtrip_reports.record import DamagedRow, FailureMode, Finding, Row, Run

# Each takes a few writes. The rest keep the sentence that describes them.
_MOST_NAMED = 30
# Past so many rows in all, or in one way, each row is held to its cause only where the verdict turns on that.
_MOST_READ_AGAIN = 100_000
_MOST_WRITTEN_AGAIN = 5000
_TITLES: dict[Kind, str] = {
    "unreadable": "Rows cannot be read",
    "crash": "Reading rows kills the process",
    "hang": "Reading rows never ends",
}
_WHOLE_ROWS = {
    LOST: "is missing from the dataset",
    EXTRA: "of the dataset is not in the source",
    REPEATED: "of the dataset is there more often than in the source",
    MISFIT: "holds fewer values than the first row",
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
        finding = _finding(run, f"{number}", way, seen, cause.regression)
        finding = replace(
            finding, damaged_rows=[_damaged_row(way, row, passes.context.files) for row in seen.described]
        )
        try:
            if namer and run.complete and cause.rewritten:
                remedy, run.scripts[finding.id] = namer.remedy_and_script(cause.rewritten, finding)
                finding = replace(finding, remedy=remedy)
        except KeyboardInterrupt:
            run.complete = False
        run.findings.append(marked_if_allowed(finding, allow))


def _with_causes(
    run: Run, found: Found, passes: Passes, namer: Namer, ways: Sequence[DifferenceKey], allow: Collection[str]
) -> dict[DifferenceKey, list[Group]]:
    """A way's first row speaks for all only where nothing is harmed, since the way then says all that happened."""
    totals = found.totals
    groups: dict[DifferenceKey, list[Group]] = {}
    doubted: dict[DifferenceKey, tuple[Specimen, NamedCause]] = {}
    for way in ways:
        seen = totals.ways[way]
        first = seen.example
        if not (isinstance(first, Specimen) and first.witness):
            continue
        cause = namer.cause(first)
        groups[way] = [(seen, cause)]
        if way.is_harm and seen.count > 1 and (cause.regression or namer.may_name(first)):
            is_allowed_anyway = allows(allow, way.kind, _severity(way))
            is_decisive = allows(allow, way.kind, _severity(way), cause.regression) and not is_allowed_anyway
            if is_decisive or (totals.compared <= _MOST_READ_AGAIN and seen.count <= _MOST_WRITTEN_AGAIN):
                doubted[way] = first, cause
            elif cause.regression:
                run.notes.append(
                    f"{cause.regression} was confirmed on row {first.number}, the first of {seen.count:,} that differ "
                    f"so in {way.field or 'the row'}. --allow {cause.regression} holds each of them to it."
                )
    if doubted:
        for way, file in gather(passes, found, list(doubted)).items():
            groups[way] = by_cause(namer, totals.ways[way], *doubted[way], file)
    return groups


def _severity(way: DifferenceKey) -> Severity:
    return way.severity or KINDS[way.kind].severity


def _hit(found: Difference) -> Hit:
    return Hit(Example(USER_FAMILY, "", ()), Outcome(SamplesCase(USER_FAMILY, ()), [found], found.routes), found)


def _damaged_row(way: DifferenceKey, row: HarmedRow, files: Mapping[Side, RowFiles]) -> DamagedRow:
    found = row.difference
    if found is None:
        file = files[SOURCE if way == LOST else DATASET].holding(row.number)
        return DamagedRow(row.number, row.text or _WHOLE_ROWS[way], row.key, file)
    text = user_rows.as_it_is(_hit(found)).removeprefix(f"row {row.number}").lstrip(",: ")
    place = row.number if found.read_row is None else found.read_row
    return DamagedRow(row.number, text, row.key, files[DATASET].holding(place))


def _finding(run: Run, name: str, way: DifferenceKey, seen: Seen, regression: str | None) -> Finding:
    example, result, ((source, rows),) = seen.example, run.results[0], run.sources.items()
    if isinstance(example, Specimen):
        found, first, read = example.difference, example.number, example.read
    else:
        message = shortened_paths(seen.message)
        found = Difference(way.kind, way.detail, "", [DEFAULT_ROUTE], message, manner=way.manner, severity=way.severity)
        first, read = next(iter(seen.first_rows), 0), None
    wrote = example.wrote if example else None
    found = replace(found, regression=regression, manner=way.manner, severity=way.severity)
    hit = _hit(found)
    finding = finding_of(hit, name, result.adapter, result.cell, USER_FAMILY)
    return replace(
        finding,
        wrote=[] if wrote is None else [Row(first, wrote)],
        read=[] if read is None else [Row(first, read)],
        rows_written=rows,
        rows_read=run.verification.dataset.rows if run.verification else None,
        ways=[FailureMode(way.detail, 1, shortened_paths(place)) for place in seen.places],
        user_rows=seen.first_rows,
        title=_TITLES.get(way.kind, finding.title),
        source=source,
        field=way.field,
        rows_affected=seen.count or None,
        real_example=user_rows.as_it_is(hit),
    )
