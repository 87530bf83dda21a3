"""Terminal lines that compare versions: a bump, a sweep, and cross-version reads."""

from pathlib import Path

from .cross import CrossTable, cross_tables
from .groups import worst
from .kinds import KINDS
from .record import Bump, Change, Run, Sweep
from .terminal_faults import WIDTH, Lines, advice, evidence, headline, kind_style, line, quiet, rows, table
from .text import count, shown, some
from .verdict import crossing, history, sides, why_not_run

WORSE_IN_FULL = 6
FIXED_SHOWN = 10
OLD_FAULTS_SHOWN = 12


def cross_lines(run: Run) -> Lines:
    tables = cross_tables(run)
    if not tables:
        return
    yield line(("Written in one version, read in another", "bold"))
    for failing in (item for item in tables if item.failed):
        yield line(f"  {shown(failing.adapter)}")
        yield from table(_fitted(failing), "    ")
    if sound := [item.adapter for item in tables if not item.failed]:
        yield line(("  every pair reads correctly: ", "green"), shown(", ".join(sound)))
    yield line()


def _fitted(cross: CrossTable) -> list[list[str]]:
    """A table too wide for a screen gets numbers for its columns' names, and only the count of failed cases."""
    grid = cross.grid()
    if sum(max(map(len, column)) + 3 for column in zip(*grid, strict=True)) <= WIDTH:
        return grid
    heading = [f"{grid[0][0]}, failed cases", *(str(number) for number in range(1, len(grid)))]
    rows = [[f"{number:2} {row[0]}", *(words.split()[-1] for words in row[1:])] for number, row in enumerate(grid)]
    return [heading, *rows[1:]]


def bump_lines(run: Run, bump: Bump, out: Path | None) -> Lines:
    old, new = (shown(side) for side in sides(run, bump))
    cells = {cell.name: cell for cell in run.cells}
    for label, name in (("Old", bump.old), ("New", bump.new)):
        if name in cells:
            packages = ", ".join(f"{package} {version}" for package, version in cells[name].packages.items())
            yield line((f"{label}: ", "bold"), shown(packages or name, 600))
    yield line()
    if bump.worse:
        yield line((f"Worse in {new}", "bold"))
        # Named faults explain the most, so they get the room. The worst one always does.
        telling = sorted(range(len(bump.worse)), key=lambda i: i > 0 and not bump.worse[i].regression)[:WORSE_IN_FULL]
        for index, change in enumerate(bump.worse):
            if index in telling:
                yield from _worse_in_full(run, change, out)
            else:
                yield line("  ", headline(change.kind, loud=False), "  ", *_describe(change, "was"))
        yield line()
    if bump.fixed:
        yield line((f"Fixed in {new}", "bold"))
        named = sorted(range(len(bump.fixed)), key=lambda i: not bump.fixed[i].regression)
        for index in sorted(named[:FIXED_SHOWN]):
            change = bump.fixed[index]
            yield line("  ", (KINDS[change.kind].headline, "green"), "  ", *_describe(change, "now"))
        if rest := len(named[FIXED_SHOWN:]):
            yield quiet(f"  and {rest:,} more in the report")
        yield line()
    yield line(("Data written by the other side", "bold"))
    yield from _reads(run, bump.old, bump.new, [f"{new} ", f" what {old} wrote"], ("FAILS  ", "bold red"))
    yield from _reads(run, bump.new, bump.old, [f"{old} ", f" what {new} wrote"], ("warning", "yellow"))
    yield line()


def _describe(change: Change, tense: str) -> tuple[str, tuple[str, str]]:
    scope = f"{change.adapter}, {count(change.cases, 'case')}; {tense} {change.other_side}"
    return shown(change.title, 160), (f"  ({shown(scope)})", "dim")


def _worse_in_full(run: Run, change: Change, out: Path | None) -> Lines:
    yield line("  ", headline(change.kind), "  ", *_describe(change, "was"))
    finding = next((f for f in run.findings if f.id == change.finding and f.wrote == change.wrote), None)
    if finding:
        yield from evidence(finding)
    else:
        yield from rows("wrote", change.wrote, len(change.wrote))
        yield line("    ", (shown(change.example, 240), "bold"))
    yield from advice(run, change.regression, change.finding, out)


def _reads(run: Run, writer: str, reader: str, around: list[str], alarm: tuple[str, str]) -> Lines:
    reads = [read for read in crossing(run, writer, reader) if read.cases]
    failing = [read for read in reads if read.failed]
    if not reads:
        yield quiet(f"  not checked: whether {'reads'.join(around)}")
    elif not failing:
        yield line(("  ok       ", "green"), "reads".join(around))
    else:
        yield line("  ", alarm, "  ", "cannot read".join(around))
        for read in failing:
            outcome = f"{read.failed:,} of {count(read.cases, 'case')}, {read.kind or 'failed'}"
            yield line(f"           {shown(read.adapter)}: {outcome}")


def sweep_lines(run: Run, sweep: Sweep) -> Lines:
    yield line((f"Releases of {shown(sweep.package)}", "bold"))
    width = max((len(shown(release.version)) for release in sweep.releases), default=0)
    for release in sweep.releases:
        style = {"worse": "red", "no worse": "green"}.get(release.verdict, "dim")
        kinds = [fault.kind for fault in sweep.faults if release.version in fault.findings]
        if release.verdict == "not run":
            note = why_not_run(run, release.cell)
        elif kind := worst(kinds):
            note = f"{count(len(kinds), 'fault')}; the worst: {KINDS[kind].headline}"
        else:
            note = "no fault"
        yield line(f"  {shown(release.version):{width}}  ", (f"{release.verdict:10}", style), (shown(note), "dim"))
    yield line()

    ran = [release.version for release in sweep.releases if release.verdict != "not run"]
    changing = [fault for fault in sweep.faults if not all(version in fault.findings for version in ran)]
    constant = [fault for fault in sweep.faults if fault not in changing]
    if sweep.faults:
        yield line(("Timeline", "bold"), ("  one mark a release: # has the fault, . does not, ? not run", "dim"))
    for fault in changing + constant[: max(OLD_FAULTS_SHOWN - len(changing), 0)]:
        marks = [
            ("#", kind_style(fault.kind)) if version in fault.findings else ("." if version in ran else "?", "dim")
            for version in (release.version for release in sweep.releases)
        ]
        name = (f"  ({shown(some(filter(None, [fault.adapter, fault.regression])))})", "dim")
        yield line("  ", *marks, "  ", headline(fault.kind, loud=False), "  ", shown(fault.title, 160), name)
        yield line(" " * (len(marks) + 4), shown(history(sweep, fault)))
    if rest := len(constant[max(OLD_FAULTS_SHOWN - len(changing), 0) :]):
        yield quiet(f"  and {count(rest, 'more fault')} that every release has")
    if sweep.faults:
        yield line()
