"""The grid of what is stored against adapter and version. Its order never depends on the order of the record."""

import re
from collections import defaultdict
from dataclasses import dataclass

from .groups import worst
from .kinds import KINDS
from .record import Cell, Run

# Every outcome of a square, in the classes that a reader tells apart: (mark, meaning).
CLASSES = {
    "exact": ("\N{CHECK MARK}", "exact"),
    "declared": ("\N{WHITE CIRCLE}", "declared coercion"),
    "refused": ("R", "write refused"),
    "order": ("\N{UP DOWN ARROW}", "order changed"),
    "changed": ("\N{ALMOST EQUAL TO}", "type changed"),
    "unusable": ("U", "unusable"),
    "unreadable": ("?", "unreadable"),
    "crash": ("!", "crash, hang or leak"),
    "silent": ("\N{MULTIPLICATION X}", "silently wrong"),
    "skipped": ("\N{MIDDLE DOT}", "not run"),
}
_BY_TIER = {1: "refused", 2: "order", 3: "changed", 4: "unusable", 5: "unreadable", 6: "crash", 7: "silent"}
CLASS_OF = {name: _BY_TIER[kind.tier] for name, kind in KINDS.items()} | {
    "exact": "exact",
    "declared": "declared",
    "not run": "skipped",
}
# A user's own adapter has no library, and comes first.
_LIBRARIES = ("", "litdata", "pyarrow", "datasets")


@dataclass(frozen=True)
class Column:
    """The cells in which an adapter has one version of its library, and the same outcomes."""

    adapter: str
    library: str
    label: str
    cells: list[str]
    # By family: its worst kind, "declared" or "exact". A family that did not run is absent.
    outcomes: dict[str, str]


def release(cell: Cell, package: str) -> str:
    """A version without its local part, such as `+cpu`."""
    return cell.packages.get(package, "").partition("+")[0]


def classes(run: Run) -> dict[str, tuple[str, str]]:
    """`explore` leaves out what is known, so a square with no finding need not be exact."""
    return CLASSES | ({"exact": (CLASSES["exact"][0], "nothing new")} if run.differing_cases else {})


def columns(run: Run) -> list[Column]:
    outcomes: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for result in run.results:
        if result.cases:
            outcomes[result.adapter, result.cell][result.family] = "exact"
    for coercion in run.declared:
        outcomes[coercion.adapter, coercion.cell][coercion.family] = "declared"
    for finding in run.findings:
        # Data from another cell has a table of its own.
        if finding.writer is None:
            found = outcomes[finding.adapter, finding.cell]
            found[finding.family] = worst({finding.kind, found.get(finding.family, "")} & KINDS.keys()) or ""

    libraries = {result.adapter: result.library for result in run.results}
    made = []
    for adapter in {adapter for adapter, _ in outcomes}:
        library = libraries.get(adapter, "")
        alike = defaultdict(list)
        for cell in sorted(run.cells, key=lambda cell: cell.name):
            if found := outcomes.get((adapter, cell.name), {}):
                # The sides of a bump or sweep stay apart even where they agree.
                version = release(cell, library) if library and not run.bump and not run.sweep else cell.name
                alike[version, frozenset(found.items())].append(cell)
        for cells in alike.values():
            label = _label(cells, [other for other in alike.values() if other is not cells], library)
            made.append(Column(adapter, library, label, [c.name for c in cells], outcomes[adapter, cells[0].name]))
    sides = [run.bump.old, run.bump.new] if run.bump else []

    def order(column: Column) -> tuple[object, ...]:
        known = _LIBRARIES.index(column.library) if column.library in _LIBRARIES else len(_LIBRARIES)
        side = [sides.index(cell) for cell in column.cells if cell in sides]
        return known, column.library, column.adapter, side, natural(column.label), column.cells

    return sorted(made, key=order)


def _label(cells: list[Cell], others: list[list[Cell]], library: str) -> str:
    """The library's version, and where that is not enough, the package that tells this column from its rivals."""
    version = release(cells[0], library)
    rivals = [cell for other in others for cell in other if release(cell, library) == version]
    if version and not rivals:
        return version
    for package in sorted(cells[0].packages, key=lambda name: (name in ("numpy", "torch"), name != "pyarrow", name)):
        own = {release(cell, package) for cell in cells}
        if rivals and "" not in own and not own & {release(cell, package) for cell in rivals}:
            if version and not any(release(cell, package) for cell in rivals):
                return f"{version} + {package}"
            return f"{version} {package} {'/'.join(sorted(own, key=natural))}".strip()
    return ", ".join(cell.name for cell in cells)


def natural(text: str) -> list[str]:
    """A sort key that puts 0.2.9 before 0.2.10."""
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", text)]


def family_groups(found: list[Column]) -> dict[str, list[str]]:
    """The families by the first word of their names. The uniform controls come first."""
    by_word = defaultdict(list)
    for family in sorted({family for column in found for family in column.outcomes}):
        word = "beside a tensor" if family.endswith("-beside-tensor") else family.partition("-")[0]
        by_word["arrays" if word == "array" else word].append(family)
    groups: dict[str, list[str]] = {}
    for word in sorted(by_word, key=lambda word: (len(by_word[word]) == 1, word != "uniform", " " in word, word)):
        groups.setdefault(word if len(by_word[word]) > 1 else "other", []).extend(by_word[word])
    return groups
