"""Which ways of failing are near duplicates, so that a search does not report one cause a hundred times."""

import re

from dsroundtrip.core.details import Conversion
from dsroundtrip.core.kinds import Kind

_CLASSES = {
    "None": r"None",
    "bool": r"(numpy\.)?bool_?",
    "number": r"(numpy\.)?(u?int|float|complex)\d*|Decimal",
    "text": r"(numpy\.)?str_?",
    "bytes": r"(numpy\.)?bytes_?|bytearray|memoryview",
    "time": r"(numpy\.|pandas\.)?(date|time|Time).*",
    "array": r"numpy\.ndarray|torch\.Tensor",
    "container": r"list|tuple|dict|set|frozenset|OrderedDict",
}


def broadly(kind: Kind, detail: str) -> tuple[str, str]:
    """A changed value or type by the classes of its two sides, and any changed dtype or schema as one way."""
    if (sides := Conversion.parse(detail)) is None:
        return kind, detail
    if kind in ("dtype", "schema"):
        return kind, ""
    classes = [next((name for name, form in _CLASSES.items() if re.fullmatch(form, side)), "other") for side in sides]
    # What a misplaced or unwrapped container turns into says nothing more about the cause.
    return kind, "structure" if kind == "value" and "container" in classes else Conversion(*classes).detail
