"""A user's own samples: reading JSON files, and choosing the orders worth running."""

import json
from collections.abc import Hashable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from dsroundtrip.cases import saved
from dsroundtrip.cases.structure import holds, layout
from dsroundtrip.cell.user_samples import MOST_BYTES, MOST_ROWS, TOO_MANY_BYTES, TOO_MANY_ROWS
from dsroundtrip.errors import DsroundtripError
from dsroundtrip.files import read_text
from dsroundtrip.model import DEFAULT_ONLY, REACH, USER_FAMILY, Case, Example, digest
from dsroundtrip.values.tagged import DescriptionError, Node, encode

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
# Past this many rows, the whole of the data takes the default route only.
MOST_ROWS_ON_EVERY_ROUTE = 2000
MOST_LAYOUTS = 200
# Below this many rows over all orders, each order holds all the rows and not only one of each layout.
_ROWS_IN_ALL_ORDERS = 20_000


def read_json(path: Path) -> list[Node] | Case:
    """The rows of a JSON or JSON Lines file, or the case that `explore` saved in it."""
    if path.is_file() and path.stat().st_size > MOST_BYTES:
        raise DsroundtripError(f"{path}: {TOO_MANY_BYTES}")
    text = read_text(path)
    if path.suffix.lower() != ".json":
        return _encoded(_lines(path, text))
    whole = _parsed(text, path, 0) if text.strip() else []
    if isinstance(whole, dict) and saved.MARKER in whole:
        return saved.parse(whole, path)
    if not isinstance(whole, list):
        raise DsroundtripError(f"{path} must hold a list of samples. For one sample to a line, name the file .jsonl.")
    if len(whole) > MOST_ROWS:
        raise DsroundtripError(f"{path}: {TOO_MANY_ROWS}")
    return _encoded((f"{path}, row {number}", sample) for number, sample in enumerate(whole))


def _lines(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    # Not splitlines(), which also breaks at the U+2028 that a JSON string may hold.
    lines = [(number, line) for number, line in enumerate(text.split("\n")) if line.strip()]
    if len(lines) > MOST_ROWS:
        raise DsroundtripError(f"{path}: {TOO_MANY_ROWS}")
    return ((f"{path}, line {number + 1}", _parsed(line, path, number)) for number, line in lines)


def _parsed(text: str, path: Path, lines_before: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        hint = ""
        if error.msg == "Extra data" and error.lineno > 1:
            hint = " For one sample to a line, name the file .jsonl."
        elif path.suffix.lower() != ".json" and text.strip() in ("[", "{"):
            hint = " JSON Lines has one whole sample to a line; for one list of samples, name the file .json."
        place = f"line {lines_before + error.lineno}, column {error.colno}"
        raise DsroundtripError(f"{path}, {place}: this is not valid JSON ({error.msg}).{hint}") from None
    except (RecursionError, ValueError) as error:
        cause = "it is nested too deep" if isinstance(error, RecursionError) else str(error)
        raise DsroundtripError(f"{path}, line {lines_before + 1}: {cause}") from None


def _encoded(samples: Iterator[tuple[str, Any]]) -> list[Node]:
    rows = []
    for place, sample in samples:
        try:
            rows.append(encode(sample))
        except DescriptionError as error:
            raise DsroundtripError(f"{place}: {error}") from None
    return rows


def examples_of(rows: list[Node], name: str) -> tuple[list[Example], list[str]]:
    """The rows as given, and then with one row of each layout first. The notes say what was left out."""
    if not rows:
        raise DsroundtripError(f"{name} holds no samples")
    first_of: dict[Hashable, int] = {}
    for number, row in enumerate(rows):
        first_of.setdefault(layout(row), number)
    representatives = list(first_of.values())[:MOST_LAYOUTS]
    notes = []
    if len(first_of) > MOST_LAYOUTS:
        notes.append(
            f"{name} has {len(first_of):,} distinct layouts (sets of keys, types and lengths). All rows ran as "
            f"given, but only the first {MOST_LAYOUTS} layouts were also tried as the first row."
        )
    given = Case(USER_FAMILY, rows, reach=REACH["few"], origins=range(len(rows)))
    is_large = len(rows) > MOST_ROWS_ON_EVERY_ROUTE
    kept = list(range(len(rows)))
    if is_large or len(rows) * len(representatives) > _ROWS_IN_ALL_ORDERS:
        kept = sorted({*representatives, min(1, len(rows) - 1)})
    reordered = [
        replace(
            given.rows([first, *(number for number in kept if number != first)]),
            order=f"row {first} first",
            reach=REACH["few" if first == 0 else "all"],
        )
        for first in representatives[0 if is_large else 1 :]
    ]
    if is_large:
        given = replace(given, reach=DEFAULT_ONLY)
        notes.append(
            f"{name} has more than {MOST_ROWS_ON_EVERY_ROUTE:,} rows. All of them had a plain write and read; "
            "other uses were tried on one row of each layout."
        )
    example = example_of(given, name)
    return [example, *([replace(example, id=f"{example.id}r", cases=reordered)] if reordered else [])], notes


def example_of(case: Case, source: str = "") -> Example:
    cases = [replace(case, family=USER_FAMILY)]
    return Example(
        USER_FAMILY, digest(case.samples, 8), cases, needs_torch=holds(case.samples, "tensor"), source=source
    )
