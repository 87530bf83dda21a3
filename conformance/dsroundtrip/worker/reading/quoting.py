"""Whether the quotes in tab-separated text are markup or content. Both kinds of file are common, under one name."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator

_CELL = re.compile(r'(?:"([^"]*(?:""[^"]*)*)"|([^"\t\r\n]*))(?:\t|(\r\n?|\n|\Z))')
# Spreadsheets also quote a comma, and some writers an empty cell or one with space around it.
_NEEDS_QUOTES = re.compile(r'["\t\r\n,;]|\A\s|\s\Z|\A\Z')
_ENOUGH_VOTES = 100
_MOST_LINES_IN_A_CELL = 10_000


def are_quotes_markup(lines: Iterable[str]) -> bool:
    """Each record with a quote has a vote: for markup if a writer that quotes could have written it."""
    rest = iter(lines)
    header = next((line for line in rest if line.strip()), "")
    if '"' in header and _quoted_cells(header) is not None:  # Its writer quotes any text.
        return True
    tabs, votes = header.count("\t"), 0
    while abs(votes) < _ENOUGH_VOTES and (line := next((line for line in rest if '"' in line), None)):
        record = _record(line, rest)
        # Where each line is a whole row, a quote that seems to span them is only left open.
        are_rows = len(record) > 1 and tabs > 0 and all(one.count("\t") == tabs for one in record if one.strip())
        cells = None if are_rows else _quoted_cells("".join(record))
        votes += 1 if cells and all(map(_NEEDS_QUOTES.search, cells)) else -1
    return votes >= 0


def _record(first: str, rest: Iterator[str]) -> list[str]:
    """Its lines, if quotes are markup."""
    lines, is_open = [first], first.count('"') % 2 and re.search(r'(\A|\t)"', first)
    for line in itertools.islice(rest, _MOST_LINES_IN_A_CELL if is_open else 0):
        lines.append(line)
        if line.count('"') % 2:
            break
    return lines


def _quoted_cells(record: str) -> list[str] | None:
    """None if a quote lies where markup has none."""
    cells, at = [], 0
    while cell := _CELL.match(record, at):
        if cell[1] is not None:
            cells.append(cell[1])
        if cell[3] is not None:
            return cells
        at = cell.end()
    return None
