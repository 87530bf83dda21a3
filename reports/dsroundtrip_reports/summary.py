"""`summary.md`: a run in the space of a pull-request comment."""

from collections import defaultdict
from collections.abc import Iterator

from .cross import cross_tables
from .groups import Group, group, most_telling, worst
from .kinds import KINDS
from .markdown import block, plain_table, prose
from .record import Bump, Run, Sweep
from .terminal_faults import evidence
from .text import count, some
from .verdict import fate_of_samples, history, verdict, versions, why_not_run

# GitHub's limit is 65,536, in UTF-16 units or bytes as the case may be. Bytes are the stricter.
LIMIT = 58_000
ROWS = 30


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
    yield f"**{word}.** {prose(sentence, 600)}"
    if run.errors:
        yield "### Errors"
        yield block([line for error in run.errors for line in error.split("\n")][:ROWS])
    if run.unchecked:
        yield "### Not checked"
        yield block(run.unchecked[:ROWS])
    if run.update_command and run.exit_status == 1:
        yield "If these results are right, record them with:"
        yield block([run.update_command], 2000)
    gate = [[f.change, ", ".join(filter(None, (f.cell, f.adapter, f.family))), f.message] for f in run.gate]
    yield from _table("Gate", ["Change", "Where", "What"], gate)
    if run.bump:
        yield from _bump(run, run.bump)
    elif run.sweep:
        yield from _sweep(run, run.sweep)
    else:
        yield from _faults(run)
    if tables := cross_tables(run):
        yield "### Written in one version, read in another"
        for failing in (item for item in tables if item.failed):
            yield f"Adapter {prose(failing.adapter)}:"
            yield plain_table(failing.grid())
        if sound := [item.adapter for item in tables if not item.failed]:
            yield f"Every pair reads correctly: {prose(', '.join(sound))}."
    yield from _asides(run)


def _table(title: str, heading: list[str], rows: list[list[str]], limit: int = ROWS) -> Iterator[str]:
    if rows:
        yield f"### {title}"
        yield plain_table([heading, *rows[:limit]])
    if rows[limit:]:
        yield f"And {len(rows) - limit:,} more."


def _in_full(run: Run, fault: Group) -> Iterator[str]:
    lead = fault.lead
    where = "; ".join(filter(None, (fault.where, lead.condition, f"in {some(f.cell for f in fault.findings)}")))
    yield f"**{KINDS[lead.kind].headline.capitalize()}**: {prose(where)}"
    script = [f"python repro/{lead.id}.py"] if lead.id in run.scripts else []
    yield block([*(text.plain[4:] for text in evidence(lead)), *script])
    if entry := run.regressions.get(lead.regression or ""):
        yield prose(f"Known as {lead.regression} ({entry.affected}). {entry.remedy}", 800)


def _faults(run: Run) -> Iterator[str]:
    faults = group(run.findings)
    new = [fault for fault in faults if fault.lead.status == "new"]
    full = most_telling(new, 5)
    if full:
        yield "### New faults" if run.baseline else "### Faults"
    for fault in full:
        yield from _in_full(run, fault)
    others = [[KINDS[f.lead.kind].headline, f.where, f.lead.message] for f in new if f not in full]
    yield from _table("More faults", ["Outcome", "Where", "Smallest case"], others)
    fates = [[c.name, fate, ", ".join(a)] for c in run.cells for fate, a in fate_of_samples(run, c.name).items()]
    yield from _table("Your samples", ["Cell", "Outcome", "Adapters"], fates)
    cells = []
    for cell in run.cells:
        found = [finding for finding in run.findings if finding.cell == cell.name]
        fresh = sum(finding.status == "new" for finding in found)
        cases = sum(result.cases for result in run.results if result.cell == cell.name)
        kind = worst(finding.kind for finding in found)
        numbers = (f"{number:,}" for number in (cases, fresh, len(found) - fresh))
        cells.append([versions(cell) or cell.name, *numbers, KINDS[kind].headline if kind else "none"])
    yield from _table("Cells", ["Versions", "Cases", "New findings", "Accepted findings", "Worst"], cells)
    known = [
        [KINDS[fault.lead.kind].headline, entry.title, entry.affected, entry.remedy]
        for fault in faults
        if fault not in new and (entry := run.regressions.get(fault.lead.regression or ""))
    ]
    yield from _table("Known regressions", ["Outcome", "Fault", "Affected", "Remedy"], known, 10)


def _bump(run: Run, bump: Bump) -> Iterator[str]:
    for title, other, changes in (("Worse", "Was", bump.worse), ("Fixed", "Now", bump.fixed)):
        rows = [[KINDS[c.kind].headline, c.title, c.adapter, f"{c.cases:,}", c.other_side, c.example] for c in changes]
        yield from _table(title, ["Outcome", "Fault", "Adapter", "Cases", other, "Smallest case"], rows)
    named = {c.regression: entry for c in bump.worse if (entry := run.regressions.get(c.regression or ""))}
    remedies = [[name or "", entry.affected, entry.remedy] for name, entry in named.items()]
    yield from _table("Remedies", ["Regression", "Affected", "Remedy"], remedies)


def _sweep(run: Run, sweep: Sweep) -> Iterator[str]:
    if sweep.requirement:
        yield "The widest requirement that is no worse than the first release:"
        yield block([sweep.requirement], 2000)
    releases = [
        [item.version, f"not run: {why_not_run(run, item.cell)}" if item.verdict == "not run" else item.verdict]
        for item in sweep.releases
    ]
    yield from _table("Releases", ["Release", "Against the first"], releases, 100)
    ran = sum(item.verdict != "not run" for item in sweep.releases)
    faults = sorted(sweep.faults, key=lambda fault: len(fault.findings) >= ran)
    rows = [[KINDS[fault.kind].headline, fault.title, fault.adapter, history(sweep, fault)] for fault in faults]
    yield from _table("Timeline", ["Outcome", "Fault", "Adapter", "Releases"], rows)


def _asides(run: Run) -> Iterator[str]:
    skipped = defaultdict(list)
    for entry in run.not_run:
        if not entry.families and not entry.routes:
            skipped[entry.reason].append(entry.adapter or entry.cell)
    asides = [f"Not run: {some(names, 8)}: {reason}" for reason, names in skipped.items()]
    if run.not_compared:
        asides.append(f"Not compared: values of {some(run.not_compared, 10)}")
    if run.discoveries:
        asides.append(f"Fresh examples found {count(len(group(run.discoveries)), 'fault')} beside the baseline.")
    asides += [f"Note: {note}" for note in run.notes]
    if asides:
        yield "\n".join(f"- {prose(aside)}" for aside in asides[:ROWS])
