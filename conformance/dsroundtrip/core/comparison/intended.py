"""The changes that a user made on purpose: fields that are left out, and floats that may be rounded."""

from __future__ import annotations

import copy
import functools
from collections import UserDict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dsroundtrip.core.comparison.differences import Path, field_name
from dsroundtrip.core.details import Conversion
from dsroundtrip.core.kinds import Kind

# The field of a tolerance that holds for the whole row.
EVERY_FIELD = ""
_FLOATS = ("float", "float16", "bfloat16", "float32", "float64")


class Intended(NamedTuple):
    """A field is named as an answer names it, such as `meta.score`, and includes all that lies in it."""

    ignored: Sequence[str] = ()
    # By field: how far a float may move, relative to the source's.
    tolerances: Mapping[str, float] = {}

    def tolerance_of(self, field: str) -> float:
        """That of the innermost field that has one, or 0."""
        names = [name for name in self.tolerances if lies_in(field, name)]
        return self.tolerances[max(names, key=len)] if names else 0

    def tolerance_at(self, path: Path) -> float:
        return self.tolerance_of(field_name(path)) if self.tolerances else 0

    def ignores(self, field: str) -> bool:
        return any(lies_in(field, name) for name in self.ignored)

    def lets_width_change(self, kind: Kind, detail: str, field: str) -> bool:
        """Whether this is one float type that became another, in a field whose floats may be rounded."""
        types = Conversion.parse(detail) if kind in ("type", "dtype", "schema") and self.tolerance_of(field) else None
        return types is not None and all(name.removeprefix("numpy.") in _FLOATS for name in types)


NOTHING_INTENDED = Intended()


def lies_in(field: str, name: str) -> bool:
    """A key with a dot in it, which an answer shows in brackets, may also be named as it is."""
    spellings = (name, field_name((0, name)))
    return name == EVERY_FIELD or any(field == it or field.startswith((f"{it}.", f"{it}[")) for it in spellings)


def without(row: Any, ignored: Sequence[str], path: Path = (0,)) -> Any:
    """Only what lies on the way to an ignored field is copied."""
    if type(row) in (list, tuple):
        return type(row)(without(item, ignored, path) for item in row)
    if type(row) is dict:
        return dict(_kept(row.items(), ignored, path))
    if isinstance(row, (dict, UserDict)):  # Such as a tokenizer's output. It keeps its type, which is compared too.
        kept = copy.copy(row)
        kept.clear()
        kept.update(dict(_kept(row.items(), ignored, path)))
        return kept
    return row


def _kept(items: Iterable[tuple[Any, Any]], ignored: Sequence[str], path: Path) -> Iterator[tuple[Any, Any]]:
    for key, value in items:
        if type(key) is not str:
            yield key, value
            continue
        is_ignored, holds_ignored = _role((*path, key), tuple(ignored))
        if not is_ignored:
            yield key, without(value, ignored, (*path, key)) if holds_ignored else value


@functools.lru_cache(maxsize=4096)
def _role(path: Path, ignored: tuple[str, ...]) -> tuple[bool, bool]:
    """Whether the field is ignored, and whether one inside it is."""
    field = field_name(path)
    return any(lies_in(field, name) for name in ignored), any(lies_in(name, field) for name in ignored)
