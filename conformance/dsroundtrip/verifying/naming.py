"""The cause of a difference in a stored dataset. Its row is written again, after the source's first rows.

Only built-in adapters write, in a folder of their own. A user's `write` is never called: it might touch their dataset.
"""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from packaging.requirements import Requirement

from dsroundtrip.engine import remedy, wording
from dsroundtrip.engine.attribute import hit_named
from dsroundtrip.environments.building import Environment
from dsroundtrip.errors import DsroundtripError
from dsroundtrip.known import rules
from dsroundtrip.known.catalogue import entries
from dsroundtrip.model import (
    DEFAULT_DEADLINE,
    DEFAULT_ROUTE,
    USER_FAMILY,
    Case,
    Difference,
    Example,
    Witness,
    hits_of,
    split,
)
from dsroundtrip.pool.lane import Lane, Terms
from dsroundtrip.pool.target import Target
from dsroundtrip.pool.worker import Worker
from dsroundtrip.registry import BUILTIN
from dsroundtrip.scripts.compose import compose
from dsroundtrip.values.tagged import Node
from dsroundtrip.verifying.risks import Layout, fields_at_risk
from dsroundtrip_reports.record import Finding

_EXAMPLE = Example(USER_FAMILY, "verify", ())


@dataclass(frozen=True)
class Named:
    regression: str | None = None
    # As in a finding.
    remedy: str | None = None
    script: str | None = None


class Namer:
    def __init__(
        self, worker: Worker, environment: Environment, writers: Sequence[str], first_rows: list[Any], layout: Layout
    ) -> None:
        """`first_rows` are the source's first row and others of other layouts, each with its number."""
        self._worker, self._environment, self._first_rows, self._layout = worker, environment, first_rows, layout
        self._writers = [name for name in writers if all(it in environment.packages for it in BUILTIN[name].requires)]
        self._lanes: dict[str, Lane] = {}
        self._tried: remedy.Tried = {}

    def close(self) -> None:
        for lane in self._lanes.values():
            lane.close()

    def name(self, finding: Finding, found: Difference, number: int, row: Node) -> Named:
        """`found` is in this row of the source."""
        unnamed = Named()
        for writer in self._writers:
            for case in self._cases(number, row):
                placed = _in_case(found, case, number)
                if writer != self._writers[0] and not rules.matches(writer, self._environment.packages, case, placed):
                    continue
                with contextlib.suppress(DsroundtripError):  # The writer, or a class in the rows, cannot be loaded.
                    if (named := self._again(writer, case, placed, finding)) is not None:
                        if named.regression:
                            return named
                        unnamed = unnamed if unnamed.script else named
                        break
        return unnamed if unnamed.script else Named(self._by_layout(finding, found, number, row))

    def _cases(self, number: int, row: Node) -> Iterator[Case]:
        for count in dict.fromkeys((1, len(self._first_rows))):
            rows = dict(sorted({**dict(self._first_rows[:count]), number: row}.items()))
            yield Case(USER_FAMILY, list(rows.values()), origins=list(rows))

    def _again(self, writer: str, case: Case, wanted: Difference, finding: Finding) -> Named | None:
        """None unless this writer does just the same to the row."""
        if writer not in self._lanes:
            target = Target(BUILTIN[writer], [self._environment], writer)
            self._lanes[writer] = Lane(self._worker, target, Terms(DEFAULT_DEADLINE))
        lane, case = self._lanes[writer], replace(case, origins=None)
        outcome = lane.run(case)
        same = next((hit for hit in split(hits_of(_EXAMPLE, [outcome])) if _is_same(hit.difference, wanted)), None)
        if same is None:
            return None
        hit = hit_named(lane, same)
        about = replace(finding, adapter=writer, message=wording.message(hit))
        script = compose(lane.target, lane.offer, about, Witness(hit))
        return Named(hit.difference.regression, remedy.offered(lane, hit, self._tried), script)

    def _by_layout(self, finding: Finding, found: Difference, number: int, row: Node) -> str | None:
        """An earlier version may have written the dataset. Its fault must fit the row, and have left its layout."""
        case = next(self._cases(number, row))
        for entry in entries().values():
            fields = fields_at_risk(entry, self._layout)
            if fields is None or entry.affects(self._environment.packages) or entry.table.adapter not in self._writers:
                continue
            pins = map(Requirement, entry.table.reproduce.affected)
            packages = {pin.name: next((it.version for it in pin.specifier), "0") for pin in pins}
            matches = rules.matches(entry.table.adapter, packages, case, _in_case(found, case, number))
            is_there = finding.field in fields or found.aspect != "presence"
            if is_there and matches and matches[0].entry is entry and matches[0].triggers:
                return entry.id
        return None


def _in_case(found: Difference, case: Case, number: int) -> Difference:
    row = list(case.origins or ()).index(number)
    places = [(row, within) for _, within in found.places]
    return replace(found, routes=[DEFAULT_ROUTE], places=places, steps=[row, *found.steps[1:]])


def _is_same(one: Difference, wanted: Difference) -> bool:
    if (one.signature, one.manner, one.severity) != (wanted.signature, wanted.manner, wanted.severity):
        return False
    places = [tuple(place) for place in one.places]
    if wanted.places[0] not in places:
        return False
    # Only the first place has its values.
    return places[0] != wanted.places[0] or (one.actual, [*one.around]) == (wanted.actual, [*wanted.around])
