"""The case that stands for a finding: shrunk and, unless the catalogue explains it, seen to fail in a fresh worker."""

import contextlib
import re
import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from dsroundtrip.cases.model import Case
from dsroundtrip.cases.shrink import shrink
from dsroundtrip.cell.adapter import DEFAULT_ROUTE, USER_FAMILY
from dsroundtrip.engine.expectation import DEATHS, Hit
from dsroundtrip.engine.targets import Target
from dsroundtrip.known import catalogue
from dsroundtrip.pool.lane import Lane, Stopped

_MOST_TRIES = 60
_SECONDS = 4
# Finding one row among a user's 100,000 is worth more.
_MOST_TRIES_FOR_USERS = 300
_SECONDS_FOR_USERS = 30
_SECONDS_FOR_A_SEQUENCE = 15


@dataclass(frozen=True)
class Witness:
    hit: Hit
    # Cases that must run first, in the same process.
    earlier: Sequence[Case] = ()
    # False when it was seen once, and no rerun showed it.
    repeatable: bool = True


def smallest(hits: Sequence[Hit]) -> Hit:
    return min(hits, key=lambda hit: (hit.observation.case.size, DEFAULT_ROUTE not in hit.fault["routes"]))


def _stem(hit: Hit) -> str:
    """Errors of one type differ in cause, and shrinking must not drift from one to another."""
    return (
        re.sub(r"\d+|'[^']*'|\"[^\"]*\"", "", hit.fault["message"])[:40]
        if hit.kind in ("refused", "unreadable")
        else ""
    )


def _again(lane: Lane, target: Target, hit: Hit, case: Case, fresh: bool = False) -> Hit | None:
    route = hit.fault["routes"][0]
    observation = lane.run(target.adapter, replace(case, only=(DEFAULT_ROUTE, route)), fresh)
    for fault in observation.faults:
        found = Hit(hit.example, observation, fault)
        if found.signature == hit.signature and route in fault["routes"] and _stem(found) == _stem(hit):
            return found
    return None


def shrunk(lane: Lane, target: Target, hit: Hit, small_cases: dict[Hashable, Case]) -> Witness:
    """`small_cases` remembers what each hit shrank to, since other versions mostly fail on that case too."""
    if hit.kind == "hang" or target.gave_up:  # Each try would cost a deadline, or a worker.
        return Witness(hit)
    case, best = hit.observation.case, hit

    def fails(candidate: Case) -> bool:
        nonlocal best
        found = _again(lane, target, hit, candidate)
        best = found or best
        return found is not None

    budget = (_MOST_TRIES_FOR_USERS, _SECONDS_FOR_USERS) if case.family == USER_FAMILY else (_MOST_TRIES, _SECONDS)
    suspect = hit.fault["places"][0][0] if "places" in hit.fault else None
    key = (target.adapter, hit.example, case.order, hit.signature, hit.fault["routes"][0])
    with contextlib.suppress(Stopped):
        small = small_cases.get(key)
        if small is None or not fails(small):
            small = small_cases[key] = shrink(case, fails, *budget, suspect)
        if _is_explained(target, best):
            return Witness(best)
        for candidate in dict.fromkeys((small, case)):
            if alone := _again(lane, target, hit, candidate, fresh=True):
                return Witness(alone)
        return with_earlier_cases(lane, target, hit)
    return Witness(hit)


def _is_explained(target: Target, hit: Hit) -> bool:
    """A catalogued fault is known not to need an earlier case. A death can always be an earlier case's doing."""
    packages, case = target.environment.packages, hit.observation.case
    return hit.kind not in DEATHS and catalogue.recognise(target.adapter, packages, hit.fault, case, None) is not None


def with_earlier_cases(lane: Lane, target: Target, hit: Hit) -> Witness:
    """For a failure that a fresh worker does not show: the fewest earlier cases that bring it back."""
    deadline = time.monotonic() + _SECONDS_FOR_A_SEQUENCE

    def returns_after(cases: Sequence[Case]) -> bool:
        lane.restart()
        for case in cases:
            lane.run(target.adapter, case)
        return _again(lane, target, hit, hit.observation.case) is not None

    earlier = list(hit.observation.earlier)
    if not earlier or not returns_after(earlier):
        return Witness(hit, repeatable=False)
    while len(earlier) > 1 and time.monotonic() < deadline:
        halves = (earlier[len(earlier) // 2 :], earlier[: len(earlier) // 2])
        enough = next((half for half in halves if returns_after(half)), None)
        if enough is None:
            break
        earlier = enough
    lane.restart()
    return Witness(hit, earlier)
