"""Compares two environments case by case, for `bump` and `sweep`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dsroundtrip.cases.model import Example
from dsroundtrip.cell.adapter import DEFAULT_ROUTE
from dsroundtrip.engine.examine import Examined
from dsroundtrip.engine.expectation import Expectation, Hit, hits_of
from dsroundtrip.engine.findings import regression_of
from dsroundtrip.engine.targets import Target
from dsroundtrip.engine.witness import smallest
from dsroundtrip.known import catalogue
from dsroundtrip.pool.lane import Observation
from dsroundtrip_reports.kinds import KINDS, rank
from dsroundtrip_reports.text import capital

# From this tier up the content is gone, which hides whatever lesser faults the case would have had.
_HIDING_TIER = KINDS["unreadable"].tier


class Side(Expectation):
    """What one environment did with each case. As an expectation: that another does no worse."""

    def __init__(self, allow: frozenset[str]) -> None:
        self._allow = allow
        self._faults: dict[tuple[str, Example, str], list[dict[str, Any]]] = {}
        self.hits: list[tuple[Target, Hit]] = []

    def keep(self, examined: Examined) -> None:
        for example, observations in examined.observations.items():
            for seen in observations:
                self._faults[examined.target.adapter.name, example, seen.case.order] = seen.faults
        self.hits += [(examined.target, hit) for hit in examined.hits if hit.kind not in self._allow]

    def new_hits(self, target: Target, cell: str, example: Example, observations: Sequence[Observation]) -> list[Hit]:
        hits = hits_of(example, observations)
        return [hit for hit in hits if hit.kind not in self._allow and self.does_better(target, hit)]

    def does_better(self, target: Target, hit: Hit) -> bool:
        own = self._own(target, hit)
        return own is not None and any(_is_worse(hit.fault, _on_route(own, route)) for route in hit.fault["routes"])

    def outcome(self, target: Target, hit: Hit) -> str:
        own = _on_route(self._own(target, hit) or [], hit.fault["routes"][0])
        return min((fault["kind"] for fault in own), key=rank, default="exact")

    def _own(self, target: Target, hit: Hit) -> list[dict[str, Any]] | None:
        return self._faults.get((target.adapter.name, hit.example, hit.observation.case.order))


def _on_route(faults: list[dict[str, Any]], route: str) -> list[dict[str, Any]]:
    """With the default route's, since a probe does not run once that has failed."""
    return [fault for fault in faults if route in fault["routes"] or DEFAULT_ROUTE in fault["routes"]]


def _is_worse(fault: dict[str, Any], before: list[dict[str, Any]]) -> bool:
    kind = fault["kind"]
    if any(old["kind"] == kind and (old["detail"] == fault["detail"] or kind == "refused") for old in before):
        return False
    worst = max((KINDS[old["kind"]].tier for old in before), default=0)
    return worst < _HIDING_TIER or KINDS[kind].tier > worst


class Cause(NamedTuple):
    """What a person would count as one fault: a regression, or else all of one kind that none explains."""

    adapter: str
    regression: str | None
    unexplained_kind: str | None


def by_cause(hits: Sequence[tuple[Target, Hit]]) -> dict[Cause, tuple[Target, list[Hit]]]:
    groups: dict[Cause, tuple[Target, list[Hit]]] = {}
    for target, hit in hits:
        regression = regression_of(target, hit)
        cause = Cause(target.adapter.name, regression, None if regression else hit.kind)
        groups.setdefault(cause, (target, []))[1].append(hit)
    return groups


def leading(hits: Sequence[Hit]) -> Hit:
    """The smallest of the worst kind."""
    worst = min((hit.kind for hit in hits), key=rank)
    return smallest([hit for hit in hits if hit.kind == worst])


def title(cause: Cause, hits: Sequence[Hit]) -> str:
    if cause.regression:
        return catalogue.entries()[cause.regression].for_record().title
    details = list(dict.fromkeys(sorted((hit.fault["detail"] for hit in hits), key=len)))
    listed = ", ".join(details[:3]) + (f" and {len(details) - 3} more" if len(details) > 3 else "")
    return f"{capital(KINDS[hits[0].kind].meaning)} ({listed})"
