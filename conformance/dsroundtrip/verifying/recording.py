"""From what the passes found to the run record."""

from collections.abc import Collection
from dataclasses import replace
from typing import cast

from dsroundtrip.cell.verifying.tally import DATASET, FAILURES, LOST, Way
from dsroundtrip.engine import own_rows, wording
from dsroundtrip.known import catalogue
from dsroundtrip.model import AS_GIVEN, DEFAULT_ROUTE, USER_FAMILY, Case, Difference, Example, Hit, Outcome
from dsroundtrip.sources.readers import shortened_paths
from dsroundtrip.sources.sides import Side
from dsroundtrip.verifying.leftovers import EXTRA, MOVED, REPEATED
from dsroundtrip.verifying.naming import Namer
from dsroundtrip.verifying.totals import Seen, Totals
from dsroundtrip_reports import record
from dsroundtrip_reports.kinds import KINDS, Severity, gravity, rank
from dsroundtrip_reports.record import Coercion, Finding, Row, Run, Verification
from dsroundtrip_reports.sentences import describe
from dsroundtrip_reports.text import count

WRONG_INDEX = Way("unusable", "index", "")
LOST_FILE = Way("lost", "file", "")
# Each takes a few writes. The rest keep the sentence that describes them.
_MOST_NAMED = 30
_TITLES = {
    "unreadable": "Rows cannot be read",
    "crash": "Reading rows kills the process",
    "hang": "Reading rows never ends",
}


def add_damage(run: Run, totals: Totals, name: str, side: Side) -> None:
    """What is wrong with a side's files as a whole. In the source that is no finding, but leaves rows unchecked."""
    damage = [(Way(kind, detail, ""), message) for kind, detail, message in side.breaks]
    damage += [(WRONG_INDEX, flaw) for shard in side.shards for flaw in shard.flaws]
    damage += [(LOST_FILE, gap) for gap in side.source.gaps]
    length = side.claim("length")
    if None not in (length, side.rows) and length != side.rows and not side.breaks:
        damage.append((WRONG_INDEX, f"len() of {side.source.name} is {length:,}, and it gave {side.rows:,} rows"))
    for way, message in damage:
        if name == DATASET and way.kind != "skipped":
            totals.note(way, message)
        else:
            run.unchecked.append(f"Not all of the {name} could be read: {message.rstrip('.')}.")
    if name in totals.unread:
        rows, first, message = totals.unread[name]
        which = f"{count(rows, 'row')} of the {name} could not be read"
        run.unchecked.insert(0, f"{which}, from row {first} on: {message.rstrip('.')}.")
    run.notes += [*side.source.notes, *(note for shard in side.shards for note in shard.notes)]


def add_counts(run: Run, totals: Totals) -> None:
    def rows(*ways: Way) -> int:
        return sum(totals.ways[way].count for way in ways if way in totals.ways)

    result = run.results[0]
    run.verification = replace(
        cast(Verification, run.verification),
        compared=totals.rows["compared"],
        changed=totals.rows["changed"],
        missing=rows(LOST),
        extra=rows(EXTRA),
        duplicated=rows(REPEATED),
        moved=rows(MOVED),
        unreadable=rows(*(way for way in totals.ways if way.kind in FAILURES)),
        fields={name: rows for name, rows in totals.fields.most_common() if name},
    )
    run.not_compared = sorted(totals.not_compared)
    run.declared = [Coercion(result.cell, result.adapter, USER_FAMILY, *one, 1) for one in sorted(totals.declared)]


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
