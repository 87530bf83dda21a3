"""`summary.md`: a run in the space of a pull-request comment."""

from collections.abc import Iterator

from . import verified
from .answer import PLAIN, not_run, opening, setting_aside, what_is_safe
from .causes import Cause, group, owner_and_releases, owners, tally
from .cross import cross_tables
from .markdown import block, plain_table, prose
from .own_data import field_line, in_fields, sections, tables
from .record import Bump, BumpChange, Finding, Run, Sweep, Verification
from .terminal_faults import evidence, remedy_of
from .text import capital, count, some
from .verdict import FATES, changes_by_fate, extent, history, old_and_new_data, verdict, versions, why_not_run

# GitHub's limit is 65,536, in UTF-16 units or bytes as the case may be. Bytes are the stricter.
LIMIT = 58_000
ROWS = 30
_IN_FULL = 5


def render(run: Run) -> str:
    kept, room = [], LIMIT
    # The sections come in order of importance, and each is whole Markdown, so the tail can go.
    for section in _sections(run):
        room -= len(section.encode()) + 2
        if room < 0:
            kept.append("The rest does not fit here.")
            break
        kept.append(section)
    return "\n\n".join([*kept, "The run's `index.html` has every finding, with its script."]) + "\n"


def _sections(run: Run) -> Iterator[str]:
    word, sentence, _ = verdict(run)
    yield f"## dsroundtrip {prose(run.command, 40)}: {word.lower()}"
    yield from (prose(text, 600) for text in opening(run))
    yield f"**{word}.** {prose(sentence, 600)}"
    if run.errors:
        yield "### Errors"
        yield block([line for error in run.errors for line in error.split("\n")][:ROWS])
    if run.unchecked:
        yield "### Not checked"
        yield block(run.unchecked[:ROWS])
    if run.update_command and run.baseline and run.exit_status == 1:
        yield "If these results are right, record them with:"
        yield block([run.update_command], 2000)
    gate = [[f.change, ", ".join(filter(None, (f.cell, f.adapter, f.family))), f.message] for f in run.gate]
    yield from _table("Gate", ["Change", "Where", "What"], gate)
    if run.bump:
        yield from _bump(run, run.bump)
    elif run.sweep:
        yield from _sweep(run, run.sweep)
    elif run.verification:
        yield from _verified(run, run.verification)
    else:
        yield from _own_data(run) if run.sources else _libraries(run)
    if not run.bump and (crossed := cross_tables(run)):
        yield "### Written in one version, read in another"
        for failing in (item for item in crossed if item.failed):
            yield f"Adapter {prose(failing.adapter)}:"
            yield plain_table(failing.grid())
        if sound := [item.adapter for item in crossed if not item.failed]:
            yield f"Every pair reads correctly: {prose(', '.join(sound))}."
    yield from _asides(run)


def _table(title: str, heading: list[str], rows: list[list[str]], limit: int = ROWS) -> Iterator[str]:
    if rows:
        if title:
            yield f"### {title}"
        yield plain_table([heading, *rows[:limit]])
    if rows[limit:]:
        yield f"And {len(rows) - limit:,} more."


def _named(item: Finding | BumpChange) -> str:
    return item.title + (f" ({item.regression})" if item.regression else "")


def _in_full(run: Run, cause: Cause) -> Iterator[str]:
    lead = cause.lead
    when = f"only if you {cause.when}" if cause.when else PLAIN.lower()
    yield f"**{capital(lead.severity)}**, {prose(f'{when}: {_named(lead)}, in {some(cause.adapters)}')}"
    script = [f"python repro/{lead.id}.py"] if lead.id in run.scripts else []
    yield block([*(text.plain for text in evidence(lead, "")), *script])
    if remedy := remedy_of(run, lead):
        yield prose(remedy, 800)


def _libraries(run: Run) -> Iterator[str]:
    causes = group(run, run.findings)
    new = [cause for cause in causes if cause.lead.status == "new"]
    if new:
        yield "### New causes" if run.baseline else "### The worst causes"
    for cause in new[:_IN_FULL]:
        yield from _in_full(run, cause)
    rest = [cause for cause in causes if cause not in new[:_IN_FULL]]

    def row(cause: Cause) -> list[str]:
        status = f", {cause.lead.status}" if run.baseline and cause.lead.status != "known" else ""
        return [cause.lead.severity + status, _named(cause.lead), cause.versions, remedy_of(run, cause.lead)]

    def is_listed(cause: Cause) -> bool:
        return cause.is_harmful or bool(cause.entry) or cause in new

    heading = ["Severity", "Cause", "Versions", "Remedy"]
    for name in owners(run, causes):
        own = [cause for cause in rest if cause.owner == name and cause.is_plain]
        yield f"### {prose(owner_and_releases(run, name))}, {PLAIN.lower()}"
        if safe := what_is_safe(run, name):
            yield prose(f"Safe: {safe}.")
        yield from _table("", heading, [row(cause) for cause in own if is_listed(cause)])
        if mild := [cause.lead.severity for cause in own if not is_listed(cause)]:
            yield f"And {count(len(mild), 'more cause')}: {tally(mild)}."
    special = [[cause.when, *row(cause)] for cause in rest if not cause.is_plain and is_listed(cause)]
    yield from _table("Only if you ...", ["Only if you", *heading], special)


def _own_data(run: Run) -> Iterator[str]:
    cells = {cell.name: cell for cell in run.cells}
    for (source, cell), standings in tables(run).items():
        yield f"### {PLAIN}, best first"
        yield prose(f"{source}, on {versions(cells[cell])}.")
        rows = [
            ["" if number else ", ".join(standing.adapters), *words]
            for standing in standings
            for number, words in enumerate(
                [[one.severity, field_line(run, one)] for one in standing.findings] or [[standing.words, ""]]
            )
        ]
        yield from _table("", ["Adapters", "Result", "Field"], rows, 100)
    titles = ("Why, in the order given", "Only if another row comes first", "Only if you ...")
    for title, causes in zip(titles, sections(run), strict=True):
        rows = [
            [
                (lead := cause.lead).severity,
                ": ".join(filter(None, (cause.when, _named(lead)))),
                in_fields(cause),
                "; ".join(filter(None, (lead.real_example or lead.message, lead.condition))),
                remedy_of(run, lead),
            ]
            for cause in causes
        ]
        yield from _table(title, ["Severity", "Cause", "Where", "For example", "Remedy"], rows)


def _verified(run: Run, checked: Verification) -> Iterator[str]:
    yield "\n".join(f"- {capital(label)}: {prose(text, 600)}" for label, text in verified.facts(run, checked))
    rows = [
        [
            f"{one.severity}, allowed" if one.status == "allowed" else one.severity,
            verified.finding_line(run, one),
            "; ".join(verified.examples(one)),
            _named(one) if one.regression else "",
            remedy_of(run, one),
        ]
        for one in run.findings
    ]
    yield from _table("What differs, worst first", ["Severity", "What", "For example", "Cause", "Remedy"], rows)
    risks = [list(risk) for risk in verified.risk_lines(run, checked)]
    yield from _table("Known faults that its layout is open to", ["Severity", "Fault", "Where"], risks)


def _bump(run: Run, bump: Bump) -> Iterator[str]:
    findings = {(finding.id, finding.cell): finding for finding in run.findings}

    def row(change: BumpChange) -> list[str]:
        finding = findings.get((change.finding, bump.new)) if bump.cell_of(change) == bump.new else None
        example = field_line(run, finding) if finding and finding.source else change.example
        said = ": ".join(filter(None, (change.when, _named(change))))
        fate = FATES[change.fate][0] + (f" ({extent(change)})" if change.fate in ("partly", "hidden") else "")
        return [fate, change.severity, said, example, remedy_of(run, finding) if finding else ""]

    for title, ordinary in ((PLAIN, True), ("Only if you ...", False)):
        rows = [row(change) for own in changes_by_fate(bump, ordinary).values() for change in own]
        yield from _table(title, ["Change", "Severity", "Cause", "For example", "Remedy"], rows, 2 * ROWS)
    yield "### Data written by the other side"
    yield "\n".join(f"- {prose(f'{word}: {text}')}" for word, text in old_and_new_data(run, bump))


def _sweep(run: Run, sweep: Sweep) -> Iterator[str]:
    if sweep.requirement:
        yield "The widest requirement that is no worse than the first release:"
        yield block([sweep.requirement], 2000)
    verdicts = [
        [item.version, f"not run: {why_not_run(run, item.cell)}" if item.verdict == "not run" else item.verdict]
        for item in sweep.releases
    ]
    yield from _table("Releases", ["Release", "Against the first"], verdicts, 100)
    ran = sum(item.verdict != "not run" for item in sweep.releases)
    faults = sorted(sweep.faults, key=lambda fault: len(fault.findings) >= ran)
    for title, ordinary in ((PLAIN, True), ("Only if you ...", False)):
        rows = [
            [fault.severity, ": ".join(filter(None, (fault.when, fault.title))), fault.adapter, history(sweep, fault)]
            for fault in faults
            if fault.ordinary == ordinary
        ]
        yield from _table(title, ["Severity", "Cause", "Adapter", "Releases"], rows)


def _asides(run: Run) -> Iterator[str]:
    asides = [*setting_aside(run), *not_run(run)]
    if run.not_compared:
        asides.append(f"Not compared: values of {some(run.not_compared, 10)}")
    if run.discoveries:
        found = count(len(group(run, run.discoveries)), "cause")
        asides.append(f"Fresh examples and newer checks found {found} beside the baseline.")
    asides += [f"Note: {note}" for note in run.notes]
    if asides:
        yield "\n".join(f"- {prose(aside)}" for aside in asides[:ROWS])
