"""The grid of what is stored against adapter and version. Its order never depends on the order of the record."""

from collections import defaultdict
from dataclasses import dataclass

from .causes import library_order
from .kinds import HARMFUL, SEVERITIES
from .record import Cell, Run
from .sentences import HISTORY_FAMILY
from .text import natural

# Every outcome of a square: (mark, meaning). Each has a mark of its own, so that colour is never the only cue.
CLASSES = {
    "exact": ("\N{CHECK MARK}", "exact"),
    "declared": ("\N{WHITE CIRCLE}", "declared coercion"),
    "refuses": ("R", "refuses"),
    "converts": ("\N{LEFT RIGHT ARROW}", "converts"),
    "rounds": ("\N{ALMOST EQUAL TO}", "rounds"),
    "breaks": ("!", "breaks"),
    "corrupts": ("\N{MULTIPLICATION X}", "corrupts"),
    "not run": ("\N{MIDDLE DOT}", "not run"),
}


@dataclass(frozen=True)
class Column:
    """The cells in which an adapter has one version of its library, and the same outcomes."""

    adapter: str
    library: str
    label: str
    cells: list[str]
    # By family: one of CLASSES, for a plain write and read. A family that did not run at all is absent.
    outcomes: dict[str, str]
    # The families that another use harms.
    special: frozenset[str]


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
            outcomes[result.adapter, result.cell][result.family] = (
                "exact" if "default" in (run.routes or ["default"]) else "not run"
            )
    for coercion in run.declared:
        if outcomes[coercion.adapter, coercion.cell].get(coercion.family) == "exact":
            outcomes[coercion.adapter, coercion.cell][coercion.family] = "declared"
    special: dict[tuple[str, str], set[str]] = defaultdict(set)
    # Data from another cell has a table of its own.
    for finding in (finding for finding in run.findings if finding.writer is None):
        found = outcomes[finding.adapter, finding.cell]
        found.setdefault(finding.family, "exact")
        if finding.ordinary or finding.family.startswith(HISTORY_FAMILY):  # A history is the use that it names.
            seen = (finding.severity, found[finding.family])
            found[finding.family] = next(severity for severity in SEVERITIES if severity in seen)
        elif finding.severity in HARMFUL:
            special[finding.adapter, finding.cell].add(finding.family)

    libraries = {result.adapter: result.library for result in run.results}
    made = []
    for adapter in {adapter for adapter, _ in outcomes}:
        library = libraries.get(adapter, "")
        alike = defaultdict(list)
        for cell in sorted(run.cells, key=lambda cell: cell.name):
            if found := outcomes.get((adapter, cell.name), {}):
                # The sides of a bump or sweep stay apart even where they agree.
                version = release(cell, library) if library and not run.bump and not run.sweep else cell.name
                alike[version, frozenset(found.items()), frozenset(special[adapter, cell.name])].append(cell)
        for (_, _, harmed), cells in alike.items():
            label = _label(cells, [other for other in alike.values() if other is not cells], library)
            made.append(
                Column(adapter, library, label, [c.name for c in cells], outcomes[adapter, cells[0].name], harmed)
            )
    sides = [run.bump.old, run.bump.new] if run.bump else []

    def order(column: Column) -> tuple[object, ...]:
        side = [sides.index(cell) for cell in column.cells if cell in sides]
        return library_order(column.library), column.adapter, side, natural(column.label), column.cells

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
