"""What a comparison finds: for each way of failing and each field, where, how much, and what came back."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, field
from typing import Any

from dsroundtrip.values.literal import show
from dsroundtrip.values.wrongness import content, distance, manner

Path = tuple[Any, ...]

# These say that the content changed. The other kinds leave equal values.
HARM = frozenset({"value", "lost", "extra", "shape"})
MOST_PATHS = 20
# Keys can be data, so the fields past this many count as one.
MOST_FIELDS = 24
OTHER_FIELDS = "(other fields)"


class Absent:
    """Stands for the side that lacks a row, key or item."""


@dataclass
class Mismatch:
    """Every place in one field of one read where the same thing went wrong."""

    kind: str
    # Names the way of failing, free of values, such as "None -> int".
    detail: str
    # What a standalone script must look at to see it.
    aspect: str
    # These four describe the first place.
    expected: str
    actual: str
    manner: str
    read_row: int | None
    # The first places. A path starts with the number of the written row.
    paths: list[Path] = field(default_factory=list)
    rows: int = 0
    last_row: int | None = None
    # How many values are wrong, and the sum of their distances from the right ones.
    count: int = 0
    distance: float = 0
    # Checksums of every place, and of what was read there.
    where: int = 0
    read: int = 0


class Differences:
    def __init__(self) -> None:
        # By kind, detail and field.
        self.found: dict[tuple[str, str, str], Mismatch] = {}
        # By kind and detail: a checksum of the places in all fields, which format 1 baselines hold.
        self.checksums: dict[tuple[str, str], int] = {}
        self.not_compared: set[str] = set()
        self.read_row: int | None = None
        self._fields: dict[tuple[str, str], set[str]] = {}

    def add(
        self,
        kind: str,
        detail: str,
        aspect: str,
        path: Path,
        wrote: Any = Absent,
        read: Any = Absent,
        whole: tuple[Any, Any] | None = None,
    ) -> None:
        """`whole` has two arrays that the place stands for: of a `value`, all the wrong elements of each side."""
        name = self._field(kind, detail, path)
        found = self.found.get((kind, detail, name))
        if found is None:
            expected, actual = ("" if value is Absent else show(value, 120) for value in (wrote, read))
            how = manner(wrote, read) if kind == "value" else ""
            found = Mismatch(kind, detail, aspect, expected, actual, how, self.read_row)
            self.found[kind, detail, name] = found
        if len(found.paths) < MOST_PATHS:
            found.paths.append(path)
        found.rows += path[0] != found.last_row
        found.last_row = path[0]
        wrote, read = whole or (wrote, read)
        found.count += wrote.size if whole and kind == "value" else 1
        found.distance += distance(wrote, read, bool(whole)) if kind == "value" else 1
        place = _checksummed(path)
        found.where = zlib.crc32(place, found.where)
        self.checksums[kind, detail] = zlib.crc32(place, self.checksums.get((kind, detail), 0))
        if read is not Absent and kind != "type":
            found.read = zlib.crc32(content(read), found.read)

    def _field(self, kind: str, detail: str, path: Path) -> str:
        name, names = field_of(path), self._fields.setdefault((kind, detail), set())
        if len(names) < MOST_FIELDS:
            names.add(name)
        return name if name in names else OTHER_FIELDS

    @property
    def harmed(self) -> bool:
        return any(kind in HARM for kind in (key[0] for key in self.found))


def _checksummed(path: Path) -> bytes:
    try:
        return ascii(path).encode()
    except ValueError:  # Python refuses to print a very long int, which a key may be.
        return content(path)


def field_of(path: Path) -> str:
    """A path without its row and its indices: `["x"]["a"]` for `[1]["x"][0]["a"]`."""
    return path_text([step for step in path[1:] if type(step) is not int])


def path_text(path: Path | list[Any]) -> str:
    """A path as the Python subscripts that follow it: `[1]["x"][0]`."""
    return "".join(
        f'["{step}"]' if type(step) is str and step.isidentifier() and len(step) < 50 else f"[{show(step, 60)}]"
        for step in path
    )
