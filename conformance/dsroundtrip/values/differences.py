"""What a comparison finds."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, field
from typing import Any

from dsroundtrip.values.literal import show

Path = tuple[Any, ...]

# These say that the content changed. The other kinds leave equal values.
HARM = frozenset({"value", "lost", "extra", "shape"})
MOST_PATHS = 20


class Absent:
    """Stands for the side that lacks a row, key or item."""


@dataclass
class Difference:
    """Every place in one read where the same thing went wrong."""

    kind: str
    # Names the way of failing, free of values, such as "None -> int".
    detail: str
    # What a standalone script must look at to see it.
    aspect: str
    expected: str = ""
    actual: str = ""
    # The first places. A path starts with the number of the written row.
    paths: list[Path] = field(default_factory=list)
    read_row: int | None = None
    count: int = 0
    # Covers every place, also those past MOST_PATHS.
    checksum: int = 0


class Differences:
    def __init__(self) -> None:
        self.found: dict[tuple[str, str], Difference] = {}
        self.not_compared: set[str] = set()
        self.read_row: int | None = None

    def add(self, kind: str, detail: str, aspect: str, path: Path, wrote: Any = Absent, read: Any = Absent) -> None:
        difference = self.found.get((kind, detail))
        if difference is None:
            expected, actual = ("" if value is Absent else show(value, 120) for value in (wrote, read))
            difference = Difference(kind, detail, aspect, expected, actual, read_row=self.read_row)
            self.found[kind, detail] = difference
        if len(difference.paths) < MOST_PATHS:
            difference.paths.append(path)
        difference.count += 1
        difference.checksum = zlib.crc32(ascii(path).encode(), difference.checksum)

    @property
    def harmed(self) -> bool:
        return any(kind in HARM for kind, _ in self.found)


def path_text(path: Path | list[Any]) -> str:
    """A path as the Python subscripts that follow it: `[1]["x"][0]`."""
    return "".join(f"[{show(step, 60)}]" for step in path)
