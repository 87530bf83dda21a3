"""What the cells of a CSV file mean. They are text with no type, so "1" and 1 are the same cell, as are "" and None."""

from __future__ import annotations

import re
from typing import Any

NUMERAL = re.compile(r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf(?:inity)?)", re.IGNORECASE)
# A postcode or a telephone number: as a number it would lose its first character.
CODE = re.compile(r"(?:\+|-?0)[0-9]+")
# These say that a value is missing, but only in a column of numbers or of truth values.
MISSING_MARKS = ("", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "-NaN", "-nan", "NULL", "null", "None")


def meant(rows: list[Any]) -> list[Any]:
    """The rows with each column as its cells spell it. A list stays as it is."""
    names = {name: None for row in rows for name in row}
    columns = [column_meant([row.get(name) for row in rows]) for name in names]
    return [dict(zip(names, values)) for values in zip(*columns)]


def column_meant(values: list[Any]) -> list[Any]:
    if any(isinstance(value, list) for value in values):
        return values
    cells = ["" if value is None else str(value) for value in values]
    filled = [cell.strip(" \t") for cell in cells if cell not in MISSING_MARKS]
    if filled and all(cell.lower() in ("true", "false") for cell in cells if cell not in MISSING_MARKS):
        return [None if cell in MISSING_MARKS else cell.lower() == "true" for cell in cells]
    if filled and all(map(NUMERAL.fullmatch, filled)):
        is_whole = all(cell.lstrip("+-").isdigit() for cell in filled)
        if not is_whole or all(len(cell) <= 20 and -(2**63) <= int(cell) < 2**64 for cell in filled):
            return [None if cell in MISSING_MARKS else number_meant(cell, is_whole) for cell in cells]
    return [cell or None for cell in cells]


def number_meant(cell: str, is_whole: bool) -> Any:
    text = cell.strip(" \t")
    if CODE.fullmatch(text):
        return cell
    is_integer = text.lstrip("+-").isdigit() and len(text) <= 20
    return int(text) if is_integer and (is_whole or float(text) != int(text)) else float(text)
