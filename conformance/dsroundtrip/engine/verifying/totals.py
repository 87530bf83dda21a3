"""What the steps of a run found, added up. `worker.verifying.tally` makes the reports that it takes."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from dsroundtrip.core.kinds import Kind
from dsroundtrip.core.values.differences import OTHER_FIELDS
from dsroundtrip.worker.verifying.tally import MOST_FIELDS, DifferenceKey

MOST_ROWS_KEPT = 20
_MOST_PLACES = 20


@dataclass
class Seen:
    """The rows that differ in one way."""

    count: int = 0
    first_rows: list[int] = field(default_factory=list)
    # The first of them, as `Tally` describes it.
    example: dict[str, Any] = field(default_factory=dict)
    # For what befell whole rows or files: a message for each of the first places.
    places: list[str] = field(default_factory=list)

    def add(self, later: "Seen") -> None:
        self.count += later.count
        self.first_rows = sorted({*self.first_rows, *later.first_rows})[:MOST_ROWS_KEPT]
        self.example = self.example or later.example
        self.places = list(dict.fromkeys([*self.places, *later.places]))[:_MOST_PLACES]


@dataclass
class Totals:
    ways: dict[DifferenceKey, Seen] = field(default_factory=dict)
    # How many rows differ in each field.
    fields: Counter[str] = field(default_factory=Counter)
    # By the names in a report: compared, changed and strangers.
    rows: Counter[str] = field(default_factory=Counter)
    declared: set[tuple[Kind, str, str]] = field(default_factory=set)
    not_compared: set[str] = field(default_factory=set)
    # By side, for rows that were left unchecked: how many, the first one's number, and why.
    unread: dict[str, list[Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, report: dict[str, Any]) -> "Totals":
        return cls(
            {
                DifferenceKey(*way): Seen(count, rows, example or {}, places)
                for way, count, rows, example, places in report["ways"]
            },
            Counter(report["fields"]),
            Counter({name: report[name] for name in ("compared", "changed", "strangers")}),
            {(kind, detail, source) for kind, detail, source in report["declared"]},
            set(report["not_compared"]),
            report["unread"],
        )

    def add(self, later: "Totals") -> None:
        for way, seen in later.ways.items():
            is_past_the_limit = way not in self.ways and sum(one[:2] == way[:2] for one in self.ways) >= 2 * MOST_FIELDS
            self.ways.setdefault(way._replace(field=OTHER_FIELDS) if is_past_the_limit else way, Seen()).add(seen)
        kept = {way.field for way in self.ways}
        self.fields.update({name: count for name, count in later.fields.items() if name in kept})
        self.rows.update(later.rows)
        self.declared |= later.declared
        self.not_compared |= later.not_compared
        for side, (count, *first) in later.unread.items():
            self.unread.setdefault(side, [0, *first])[0] += count

    def note(self, way: DifferenceKey, message: str, count: int = 0, first_rows: list[int] | None = None) -> None:
        """For what the host finds itself. A `count` of 0 says that the rows cannot be counted."""
        self.ways.setdefault(way, Seen()).add(Seen(count, first_rows or [], {"message": message}, [message]))
