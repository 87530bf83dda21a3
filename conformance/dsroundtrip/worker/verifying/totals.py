"""What `verify` has found so far. Each step of a job reports one `Totals`, and the host adds them up."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dsroundtrip.core.comparison.differences import HARM, OTHER_FIELDS
from dsroundtrip.core.kinds import Kind, Milder
from dsroundtrip.core.model import Difference
from dsroundtrip.core.pairing.rule import Side
from dsroundtrip.core.values.tagged import Node

# The kinds in which a row of the dataset cannot be read.
FAILURES: tuple[Kind, ...] = ("unreadable", "crash", "hang")
# Keys can be data, so the fields past this many count as one.
MOST_FIELDS = 100
MOST_ROWS_KEPT = 20
MOST_PLACES = 20
# So many of the rows that are harmed in one way are described.
MOST_DESCRIBED = 10


class DifferenceKey(NamedTuple):
    """One way in which a field differs."""

    kind: Kind
    detail: str
    field: str
    manner: str = ""
    # "rounds" or "converts", where its values show it to be milder than its kind.
    severity: Milder = ""

    @property
    def is_harm(self) -> bool:
        return self.kind in HARM and self.severity != "converts"


LOST = DifferenceKey("lost", "row", "")
EXTRA = DifferenceKey("extra", "row", "", "unknown")
REPEATED = DifferenceKey("extra", "row", "", "repeated")
MISFIT = DifferenceKey("lost", "values", "")
WRONG_INDEX = DifferenceKey("unusable", "index", "")
MOVED = DifferenceKey("order", "rows", "")


@dataclass(frozen=True)
class Specimen:
    """A row of the source that differs from its partner in one way."""

    difference: Difference
    # Holds the whole row, so that it can be written again. Empty where it is too large or cannot be described.
    witness: Sequence[Node]
    # The two rows in print, without their other fields.
    wrote: str | None = None
    read: str | None = None
    # The row's value of `--key`, in print.
    key: str = ""

    @property
    def number(self) -> int:
        return self.difference.places[0][0]


@dataclass(frozen=True)
class Remark:
    """What happened to a whole row or file."""

    message: str
    # The row in print, where all of it is lost.
    wrote: str | None = None


class HarmedRow(NamedTuple):
    """What a report says of one row."""

    number: int
    # Its value of `--key`, in print.
    key: str = ""
    # None where the whole row is missing, added or repeated.
    difference: Difference | None = None
    # What is wrong with it, where no difference says so.
    text: str = ""


@dataclass
class Seen:
    """The rows that differ in one way."""

    count: int = 0
    first_rows: list[int] = field(default_factory=list)
    # The first of them. None where an earlier step of the job has reported it.
    example: Specimen | Remark | None = None
    # For whole rows or files: a message for each of the first places.
    places: list[str] = field(default_factory=list)
    # The first of them, where they are harmed.
    described: list[HarmedRow] = field(default_factory=list)

    @property
    def message(self) -> str:
        return self.example.message if isinstance(self.example, Remark) else ""

    def add(self, later: Seen) -> None:
        self.count += later.count
        self.first_rows = sorted({*self.first_rows, *later.first_rows})[:MOST_ROWS_KEPT]
        self.example = self.example or later.example
        self.places = list(dict.fromkeys([*self.places, *later.places]))[:MOST_PLACES]
        self.described = sorted([*self.described, *later.described], key=lambda row: row.number)[:MOST_DESCRIBED]


class Unread(NamedTuple):
    """The rows of one side that were left unchecked."""

    rows: int
    # The first one's number, and why it was not read.
    first: int
    message: str


@dataclass
class Totals:
    ways: dict[DifferenceKey, Seen] = field(default_factory=dict)
    # How many rows differ in each field.
    fields: Counter[str] = field(default_factory=Counter)
    compared: int = 0
    changed: int = 0
    # Those of the changed rows that differ in more than form.
    damaged: int = 0
    # Harmed rows that nothing ties to their partner, which may therefore be the wrong one.
    strangers: int = 0
    # Rows with a token id that the vocabulary lacks.
    outside_vocabulary: int = 0
    # The fields in which ids were found that the first rows did not hold at their top.
    more_id_fields: set[str] = field(default_factory=set)
    # The differences that the reader declares, each as kind, detail and the source that documents it.
    declared: set[tuple[Kind, str, str]] = field(default_factory=set)
    not_compared: set[str] = field(default_factory=set)
    unread: dict[Side, Unread] = field(default_factory=dict)

    def add(self, later: Totals) -> None:
        for way, seen in later.ways.items():
            is_past_the_limit = way not in self.ways and sum(one[:2] == way[:2] for one in self.ways) >= 2 * MOST_FIELDS
            self.ways.setdefault(way._replace(field=OTHER_FIELDS) if is_past_the_limit else way, Seen()).add(seen)
        kept = {way.field for way in self.ways}
        self.fields.update({name: count for name, count in later.fields.items() if name in kept})
        self.compared += later.compared
        self.changed += later.changed
        self.damaged += later.damaged
        self.strangers += later.strangers
        self.outside_vocabulary += later.outside_vocabulary
        self.more_id_fields |= later.more_id_fields
        self.declared |= later.declared
        self.not_compared |= later.not_compared
        for side, unread in later.unread.items():
            self.add_unread(side, unread)

    def add_unread(self, side: Side, later: Unread) -> None:
        earlier = self.unread.get(side)
        self.unread[side] = later if earlier is None else earlier._replace(rows=earlier.rows + later.rows)

    def note(self, way: DifferenceKey, message: str, count: int = 0, first_rows: Sequence[int] = ()) -> None:
        """For what is found of whole files, or by the host. A `count` of 0 says that the rows cannot be counted."""
        self.ways.setdefault(way, Seen()).add(Seen(count, list(first_rows), Remark(message), [message]))
