"""Arranges cross-version reads as one writer by reader table for each adapter."""

from collections import defaultdict
from dataclasses import dataclass

from .record import CrossRead, Run


@dataclass(frozen=True)
class CrossTable:
    adapter: str
    # The cells that wrote or read, in the run's order, each with its shortest distinct label.
    labels: dict[str, str]
    reads: dict[tuple[str, str], CrossRead]

    @property
    def failed(self) -> bool:
        return any(read.failed for read in self.reads.values())

    def grid(self, counts: bool = True) -> list[list[str]]:
        """The table as text, its heading first."""
        rows = [["writer \\ reader", *self.labels.values()]]
        for writer, label in self.labels.items():
            rows.append([label, *(outcome(self.reads.get((writer, reader)), counts) for reader in self.labels)])
        return rows


def outcome(read: CrossRead | None, counts: bool = True) -> str:
    if read is None or not read.cases:
        return "-"
    if not read.failed:
        return "ok"
    return (read.kind or "failed") + (f" {read.failed:,}/{read.cases:,}" if counts else "")


def cross_tables(run: Run) -> list[CrossTable]:
    by_adapter: dict[str, dict[tuple[str, str], CrossRead]] = defaultdict(dict)
    for read in run.cross:
        by_adapter[read.adapter][read.writer, read.reader] = read
    libraries = {result.adapter: result.library for result in run.results}
    order = {name: index for index, name in enumerate(run.matrix_cells or [cell.name for cell in run.cells])}
    packages = {cell.name: cell.packages for cell in run.cells}
    tables = []
    for adapter, reads in sorted(by_adapter.items()):
        cells = sorted({cell for pair in reads for cell in pair}, key=lambda cell: (order.get(cell, len(order)), cell))
        found = [packages.get(cell, {}).get(libraries.get(adapter, ""), "").partition("+")[0] for cell in cells]
        labels = found if all(found) and len(set(found)) == len(cells) else _without_shared_word(cells)
        tables.append(CrossTable(adapter, dict(zip(cells, labels, strict=True)), reads))
    return tables


def _without_shared_word(names: list[str]) -> list[str]:
    word = names[0].partition("-")[0] + "-"
    return [name.removeprefix(word) for name in names] if all(name.startswith(word) for name in names) else names
