"""Holds a run to a baseline."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal

from dsroundtrip.cases.model import Example
from dsroundtrip.engine.expectation import Expectation, Hit, hits_of
from dsroundtrip.engine.targets import Target
from dsroundtrip.known.baseline import Baseline, Marks, Place, marks_of
from dsroundtrip.known.ways import broadly
from dsroundtrip.pool.lane import Observation
from dsroundtrip_reports.record import GateFailure

Change = Literal["new", "changed", "fixed", "unmatched"]
# `check` has one cell whose versions move with the user's project, so its entries do not name it.
ANY_CELL = "*"

_MESSAGES = {
    "new": "not in the baseline",
    "changed": "in the baseline, and now failing in another way",
    "fixed": "in the baseline, and no longer failing in this way",
    "unmatched": "in the baseline, and matching nothing that runs",
}


class Judge(Expectation):
    def __init__(self, known: Baseline, allow: frozenset[str], by_cell: bool) -> None:
        self.known = known
        self._seen = Baseline()
        self._allow = allow
        self._by_cell = by_cell
        self._lock = threading.Lock()
        self._known_kinds = {(*place[:3], kind) for place, marks in known.marks.items() for kind in marks}

    def key(self, cell: str) -> str:
        return cell if self._by_cell else ANY_CELL

    def _place(self, target: Target, cell: str, example: Example) -> Place:
        return Place(self.key(cell), target.adapter.name, example.family, example.id)

    def _expected(self, place: Place) -> Marks:
        return {kind: mark for kind, mark in self.known.marks.get(place, {}).items() if kind not in self._allow}

    def new_hits(self, target: Target, cell: str, example: Example, observations: Sequence[Observation]) -> list[Hit]:
        expected = self._expected(self._place(target, cell, example))
        kinds = {kind for kind, mark in marks_of(observations, self._allow).items() if expected.get(kind) != mark}
        return [hit for hit in hits_of(example, observations) if hit.kind in kinds]

    def surprised(self, target: Target, example: Example, observations: Sequence[Observation]) -> bool:
        marks = marks_of(observations, self._allow)
        return any(self._expected(self._place(target, cell, example)) != marks for cell in target.cells)

    def is_familiar(self, target: Target, hit: Hit) -> bool:
        """For a fresh example: whether its family has this kind already, or the adapter this way of failing."""
        cell, adapter = self.key(target.cells[0]), target.adapter.name
        in_family = (cell, adapter, hit.example.family, hit.kind) in self._known_kinds
        ways = map(broadly, self.known.ways.get((cell, adapter), ()))
        return in_family or hit.kind in self._allow or broadly(hit.signature) in ways

    def record(self, target: Target, example: Example, observations: Sequence[Observation]) -> None:
        marks = marks_of(observations, self._allow)
        ways = {hit.signature for hit in hits_of(example, observations) if hit.kind in marks}
        with self._lock:
            for cell in target.cells:
                self._seen.marks[self._place(target, cell, example)] = marks
                self._seen.ways.setdefault((self.key(cell), target.adapter.name), set()).update(ways)

    def failures(self, left_out: Callable[[Place], bool]) -> list[GateFailure]:
        """`left_out` says which entries this run skipped on purpose."""
        groups: dict[tuple[Change, str, str, str, str], list[str]] = defaultdict(list)
        for place in sorted({*self._seen.marks, *self.known.marks}):
            expected, seen = self._expected(place), self._seen.marks.get(place)
            if seen is None and left_out(place):
                continue
            for kind in sorted({*expected, *(seen or ())}):
                if change := _change(expected.get(kind), seen, kind):
                    groups[change, place.cell, place.adapter, place.family, kind].append(place.example)
        return [
            GateFailure(change, _message(change, examples), "" if cell == ANY_CELL else cell, adapter, family, kind)
            for (change, cell, adapter, family, kind), examples in groups.items()
        ]

    def updated(self, left_out: Callable[[Place], bool]) -> Baseline:
        kept = {
            place: marks
            for place, marks in self.known.marks.items()
            if place not in self._seen.marks and left_out(place)
        }
        ways = {pair: set(signatures) for pair, signatures in self._seen.ways.items()}
        for pair in {(place.cell, place.adapter) for place in kept}:
            ways.setdefault(pair, set()).update(self.known.ways.get(pair, ()))
        return Baseline(kept | {place: marks for place, marks in self._seen.marks.items() if marks}, ways)


def _change(expected: str | None, seen: Marks | None, kind: str) -> Change | None:
    if seen is None:
        return "unmatched"
    if expected is None:
        return "new"
    return "fixed" if kind not in seen else "changed" if seen[kind] != expected else None


def _message(change: Change, examples: list[str]) -> str:
    listed = ", ".join(examples[:4]) + (f" and {len(examples) - 4} more" if len(examples) > 4 else "")
    return f"example{'s' * (len(examples) > 1)} {listed}: {_MESSAGES[change]}"
