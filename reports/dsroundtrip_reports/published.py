"""`reports/matrix.md`. The gate compares it byte for byte, so it holds only what is the same on every machine."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from .cross import cross_tables
from .grid import CLASS_OF, Column, columns, family_groups, natural, release
from .kinds import KINDS
from .markdown import plain_table, prose, table
from .record import Run

_OVERVIEW = {
    "Exact or declared": ("exact", "declared"),
    "Refused": ("refused",),
    "Type or order changed": ("changed", "order"),
    "Fails after the write": ("unusable", "unreadable", "crash"),
    "Silently wrong": ("silent",),
}


def render(run: Run) -> str:
    return "\n\n".join(_sections(run)) + "\n"


def _sections(run: Run) -> Iterator[str]:
    found = columns(run)
    yield "# Results of the default matrix"
    yield (
        "Written by `dsroundtrip matrix --update`; do not edit. A family is a kind of sample, and each is judged by its"
        " worst case. The families are made to find faults, so the counts do not say how often real data is harmed."
    )
    yield "## Families by worst outcome"
    yield plain_table([["Adapter", "Version", *_OVERVIEW], *map(_overview, found)])
    yield from _regressions(run)
    yield "## Worst outcome of each family"
    legend = [[_mark(name), kind.meaning] for name, kind in KINDS.items()]
    legend += [["declared", "a documented coercion that loses nothing"], ["ok", "exact"], ["-", "not run"]]
    yield table([["Outcome", "Meaning"], *legend])
    for library, members in groupby(found, key=lambda column: column.library):
        own = list(members)
        yield f"### {prose(library or 'Other adapters')}"
        rows = [["Family", *(f"{prose(column.adapter)}<br>{prose(column.label)}" for column in own)]]
        for families in family_groups(own).values():
            rows += [[prose(name), *(_mark(c.outcomes.get(name, "-")) for c in own)] for name in families]
        yield table(rows)
    if tables := cross_tables(run):
        yield "## Written in one version, read in another"
        for crossed in tables:
            yield f"### {prose(crossed.adapter)}"
            yield plain_table(crossed.grid(counts=False))
    yield "## Cells"
    yield plain_table(
        [["Cell", "Packages"]]
        + [
            [cell.name, ", ".join(f"{name} {release(cell, name)}" for name in sorted(cell.packages) if name != "numpy")]
            for cell in sorted(run.cells, key=lambda cell: natural(cell.name))
        ]
    )


def _overview(column: Column) -> list[str]:
    counts = Counter(CLASS_OF[outcome] for outcome in column.outcomes.values())
    return [column.adapter, column.label, *(str(sum(counts[c] for c in classes)) for classes in _OVERVIEW.values())]


def _mark(outcome: str) -> str:
    return f"**{outcome}**" if CLASS_OF.get(outcome) == "silent" else "ok" if outcome == "exact" else outcome


def _regressions(run: Run) -> Iterator[str]:
    # Ways are left out: which are the commonest can differ between runs where a read returns stray memory.
    seen = {finding.regression for finding in run.findings}
    rows = [
        [prose(words, 1000) for words in (name, entry.title, entry.affected, entry.remedy)]
        for name, entry in sorted(run.regressions.items())
        if name in seen
    ]
    if rows:
        yield "## Named regressions"
        yield "`dsroundtrip repro ID` shows one on an affected version and, where there is one, on a fixed version."
        yield table([["ID", "Fault", "Affected", "Remedy"], *rows])
