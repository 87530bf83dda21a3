"""Runs one family on one target, and confirms what is surprising in a fresh worker."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from dsroundtrip.cases.model import Case, Example
from dsroundtrip.engine.expectation import DEATHS, Expectation, Hit, hits_of
from dsroundtrip.engine.targets import Target
from dsroundtrip.pool.lane import Lane, Observation, Stopped

# Once this many surprises have held up, the run has failed anyway. Each finding's own case is still confirmed.
_ENOUGH_CONFIRMED = 4
_MOST_HUNG_EXAMPLES = 2
_LARGE_CASE = 1 << 20


@dataclass
class Examined:
    target: Target
    family: str
    observations: dict[Example, list[Observation]] = field(default_factory=dict)
    # Differences that a warm worker showed and a fresh one did not.
    unconfirmed: list[Hit] = field(default_factory=list)
    # Why examples were left out.
    reasons: set[str] = field(default_factory=set)
    cut_short: bool = False
    seconds: float = 0.0

    @property
    def cases(self) -> int:
        return sum(map(len, self.observations.values()))

    @property
    def hits(self) -> list[Hit]:
        return [hit for example, seen in self.observations.items() for hit in hits_of(example, seen)]


def examine(lane: Lane, target: Target, examples: Sequence[Example], expectation: Expectation) -> Examined:
    examined = Examined(target, examples[0].family)
    started, hung = time.monotonic(), 0
    with contextlib.suppress(Stopped):  # What has run so far is kept.
        for example in examples:
            if reason := target.why_not(example):
                examined.reasons.add(reason)
            elif target.gave_up or hung >= _MOST_HUNG_EXAMPLES:
                examined.reasons.add(
                    target.gave_up or f"the rest of a family is left out after {hung} of its examples hang"
                )
                examined.cut_short = True
            elif cases := target.cases_of(example):
                observations = _confirmed(lane, examined, example, cases, expectation)
                examined.observations[example] = observations
                hung += any(hit.kind == "hang" for hit in hits_of(example, observations))
    examined.seconds = time.monotonic() - started
    return examined


def _observe(lane: Lane, target: Target, cases: Sequence[Case], fresh: bool) -> list[Observation]:
    observations = []
    for case in cases:
        observations.append(lane.run(target.adapter, case, fresh))
        if not fresh:
            target.count(observations[-1])
        if any(fault["kind"] == "hang" for fault in observations[-1].faults):
            break  # Its other orders would most likely cost a deadline each.
    return observations


def _confirmed(
    lane: Lane, examined: Examined, example: Example, cases: list[Case], expectation: Expectation
) -> list[Observation]:
    target = examined.target
    warm = _observe(lane, target, cases, fresh=False)
    if not expectation.surprised(target, example, warm):
        return warm
    died = any(hit.kind in DEATHS and hit.observation.earlier for hit in hits_of(example, warm))
    is_routine = target.confirmed >= _ENOUGH_CONFIRMED and not target.sequenced
    if not died and (is_routine or cases[0].size > _LARGE_CASE or not any(seen.earlier for seen in warm)):
        return warm
    fresh = _observe(lane, target, cases, fresh=True)
    held = {(hit.observation.case, hit.signature) for hit in hits_of(example, fresh)}
    lapsed = [hit for hit in hits_of(example, warm) if (hit.observation.case, hit.signature) not in held]
    examined.unconfirmed += lapsed
    target.confirmed += not lapsed
    return fresh
