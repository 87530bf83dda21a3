"""Terminal lines that compare versions: a bump, a sweep, and cross-version reads."""

from pathlib import Path

from .answer import PLAIN
from .causes import worst
from .cross import CrossTable, cross_tables
from .own_data import field_line
from .record import Bump, BumpChange, Fault, Run, Sweep
from .terminal_faults import WIDTH, Lines, advice, cause_line, evidence, heading, line, quiet, style_of, table
from .text import capital, count, shown, some
from .verdict import (
    FATES,
    absence,
    changes_by_fate,
    extent,
    has_run,
    history,
    old_and_new_data,
    other_side,
    why_not_run,
)

WORSE_IN_FULL = 5
FIXED_SHOWN = 10
OLD_FAULTS_SHOWN = 12
_ALARMS = {"ok": "green", "FAILS": "bold red", "warning": "yellow", "not checked": "yellow"}


def cross_lines(run: Run) -> Lines:
    """The pairs get a table only where one of them fails the run. The causes say the rest."""
    tables = cross_tables(run)
    alarming = {one.adapter for one in run.findings if one.writer and one.status == "new"}
    for failing in (item for item in tables if item.adapter in alarming):
        yield heading("Written in one version, read in another", failing.adapter)
        yield from table(_fitted(failing), "    ")
    sound, failed = ([item.adapter for item in tables if item.failed == side] for side in (False, True))
    said = []
    if failed:
        said.append(f"not always for {', '.join(failed)}")
    if sound:
        said.append(f"always for {', '.join(sound)}")
    if tables:
        yield line(("Does each version read what the others wrote? ", "bold"), shown(capital("; ".join(said))), ".")


def _fitted(cross: CrossTable) -> list[list[str]]:
    """A table too wide for a screen gets numbers for its columns' names, and only the count of failed cases."""
    grid = cross.grid()
    if sum(max(map(len, column)) + 3 for column in zip(*grid, strict=True)) <= WIDTH:
        return grid
    heading = [f"{grid[0][0]}, failed cases", *(str(number) for number in range(1, len(grid)))]
    rows = [[f"{number:2} {row[0]}", *(words.split()[-1] for words in row[1:])] for number, row in enumerate(grid)]
    return [heading, *rows[1:]]


def bump_lines(run: Run, bump: Bump, out: Path | None) -> Lines:
    cells = {cell.name: cell for cell in run.cells}
    for label, name in (("Old", bump.old), ("New", bump.new)):
        if name in cells:
            packages = ", ".join(f"{package} {version}" for package, version in cells[name].packages.items())
            yield line((f"{label}: ", "bold"), shown(packages or name, 600))
    yield line()
    for title, ordinary in ((PLAIN, True), ("Only if you ...", False)):
        fates = changes_by_fate(bump, ordinary)
        full = [change for change in bump.worse if change.ordinary == ordinary][: WORSE_IN_FULL if ordinary else 2]
        for fate, changes in fates.items():
            yield heading(f"{title}: {FATES[fate][0].lower()}" if ordinary else f"{title} ({FATES[fate][0].lower()})")
            room = len(changes) if bump.cell_of(changes[0]) == bump.new else FIXED_SHOWN
            for change in changes[:room]:
                yield from _change(run, bump, change, change in full, out)
            if len(changes) > room:
                yield quiet(f"  and {len(changes) - room:,} more in the report")
        if fates:
            yield line()
    yield heading("Data written by the other side")
    for word, text in old_and_new_data(run, bump):
        yield line("  ", (f"{word:8} ", _ALARMS[word]), shown(text, 600))
    yield line()


def _change(run: Run, bump: Bump, change: BumpChange, in_full: bool, out: Path | None) -> Lines:
    cell = bump.cell_of(change)
    finding = next((one for one in run.findings if (one.id, one.cell) == (change.finding, cell)), None)
    where = extent(change)
    if finding and finding.source:
        rows = field_line(run, finding)
        where = f"before, {rows}; {where}" if change.fate in ("partly", "hidden") else rows
    alike = (one for one in run.findings if (one.cell, one.title, one.status) == (cell, change.title, "new"))
    fields = {one.field for one in alike if one.field}
    if len(fields) > 1:
        where += f", and in {count(len(fields) - 1, 'more field')}"
    adapters = some(change.adapters or [change.adapter], 2)
    was = f"was {other_side(change)}" if cell == bump.new else ""
    yield cause_line(change.severity, change.title, change.when, change.regression, f"{adapters}; {where}", was)
    if in_full and finding:
        yield from (*evidence(finding, " " * 12), *advice(run, finding, out, " " * 12))


def sweep_lines(run: Run, sweep: Sweep) -> Lines:
    yield heading(f"Releases of {sweep.package}", "against the first, and what a plain write and read does")
    width = max((len(shown(release.version)) for release in sweep.releases), default=0)
    for release in sweep.releases:
        style = {"worse": "red", "no worse": "green"}.get(release.verdict, "dim")
        own = [fault for fault in sweep.faults if release.version in fault.findings]
        plain = [fault.severity for fault in own if fault.ordinary]
        note = f"{count(len(plain), 'cause')}; the worst {worst(plain)}" if plain else "no fault"
        note = note if plain or has_run(run, ordinary=True) else "no plain write and read was run"
        if len(own) > len(plain):
            note += f"; {len(own) - len(plain):,} only in other uses"
        note = why_not_run(run, release.cell) if release.verdict == "not run" else note
        yield line(f"  {shown(release.version):{width}}  ", (f"{release.verdict:10}", style), (shown(note), "dim"))
    yield line()
    for title, ordinary in ((PLAIN, True), ("Only if you ...", False)):
        if faults := [fault for fault in sweep.faults if fault.ordinary == ordinary]:
            yield heading(title, "one mark a release: # has the fault, . does not, ~ for some, ? unknown")
            yield from (*_timeline(sweep, faults), line())


def _timeline(sweep: Sweep, faults: list[Fault]) -> Lines:
    ran = [release.version for release in sweep.releases if release.verdict != "not run"]
    changing = [fault for fault in faults if not all(version in fault.findings for version in ran)]
    constant, room = [fault for fault in faults if fault not in changing], max(OLD_FAULTS_SHOWN - len(changing), 0)
    for fault in changing + constant[:room]:
        marks = [
            ("#", style_of(fault.severity)) if one.version in fault.findings else (absence(fault, one)[0], "dim")
            for one in sweep.releases
        ]
        note = some(filter(None, [fault.adapter, fault.regression]))
        yield line("  ", *marks) + cause_line(fault.severity, fault.title, fault.when, note)
        yield line(" " * (len(marks) + 4), shown(history(sweep, fault)))
    if constant[room:]:
        yield quiet(f"  and {count(len(constant[room:]), 'more cause')} that every release has")
