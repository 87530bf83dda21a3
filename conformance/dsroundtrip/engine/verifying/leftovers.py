"""What pairing itself shows: rows of the dataset that have no partner, and rows that are out of order."""

from pathlib import Path

import numpy as np

from dsroundtrip.core.pairing.rule import moved_pairs
from dsroundtrip.engine.verifying.pairing import Pairing
from dsroundtrip.worker.verifying.tally import line_of
from dsroundtrip.worker.verifying.totals import (
    EXTRA,
    MOST_ROWS_KEPT,
    MOVED,
    REPEATED,
    DifferenceKey,
    Totals,
)

# Of more rows out of order than this, only the first gets a line: it is one fault, and would make every row differ.
_MOST_MOVED_LINES = 10


class Leftovers:
    def __init__(self, pairs: Pairing, adapter: str, lines: Path) -> None:
        self._pairs, self._adapter, self._lines = pairs, adapter, lines
        self.totals = Totals()
        # Rows of the dataset whose partner may be among those of the source that cannot be read.
        self.doubtful = 0

    def _write(self, way: DifferenceKey, rows: list[int]) -> None:
        start, end = line_of(self._adapter, way.field, way.kind)
        with self._lines.open("a") as file:
            file.writelines(f"{start}{row}{end}" for row in rows)

    def add_moved(self) -> None:
        count = 0
        first: list[tuple[int, int]] = []
        for numbers, places in moved_pairs(self._pairs):
            count, room = count + len(numbers), MOST_ROWS_KEPT - len(first)
            first += zip(numbers[:room].tolist(), places[:room].tolist(), strict=True)
        if count:
            rows = [number for number, _ in first]
            self._write(MOVED, rows if count <= _MOST_MOVED_LINES else rows[:1])
            number, place = min(first, key=lambda pair: pair[0] == pair[1])
            self.totals.note(MOVED, f"row {number} of the source is row {place} of the dataset", count, rows)

    def add_spare(self, columns: list[str], unreadable: DifferenceKey, explained: int, is_source_whole: bool) -> None:
        """The first `explained` unreadable rows stand for source rows that were not found, and are counted there."""
        for block in self._pairs.spare(columns):
            rows, is_unreadable, is_repeat = block["n"], block["is_unreadable"], block["is_repeat"]
            is_new = ~is_unreadable & ~is_repeat
            if not is_source_whole:
                self.doubtful += int(np.sum(is_new))
            for way, own, words in (
                (REPEATED, rows[is_repeat], "is there more often than in the source"),
                (EXTRA, rows[is_new & is_source_whole], "is not in the source"),
                (
                    unreadable,
                    rows[is_unreadable][explained:],
                    "cannot be read, and no row of the source is left for it",
                ),
            ):
                if len(own):
                    self._write(way, own.tolist())
                    message = f"row {own[0]} of the dataset {words}"
                    self.totals.note(way, message, len(own), own[:MOST_ROWS_KEPT].tolist())
            explained = max(explained - int(np.sum(is_unreadable)), 0)
