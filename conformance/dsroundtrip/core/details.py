"""The detail of a value that came back as another type. Baselines and the catalogue hold it as text."""

from __future__ import annotations

from typing import NamedTuple

_ARROW = " -> "


class Conversion(NamedTuple):
    """`dsroundtrip_reports.details` reads the same text from a record; a cell cannot import that."""

    wrote: str
    read: str

    @property
    def detail(self) -> str:
        return self.wrote + _ARROW + self.read

    @classmethod
    def parse(cls, detail: str) -> Conversion | None:
        """None for any other detail, such as "list item"."""
        wrote, arrow, read = detail.partition(_ARROW)
        return cls(wrote, read) if arrow else None
