"""The work that every command shares: run examples on targets, and record what they show."""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from dsroundtrip.cases.model import Example
from dsroundtrip.engine import wording
from dsroundtrip.engine.examine import Examined, examine
from dsroundtrip.engine.expectation import Expectation, Hit
from dsroundtrip.engine.findings import draft, grouped
from dsroundtrip.engine.recorder import Recorder
from dsroundtrip.engine.session import Job, Session
from dsroundtrip.engine.targets import Target
from dsroundtrip.engine.witness import Witness, shrunk, smallest, with_earlier_cases
from dsroundtrip.pool.lane import Lane, Stopped

SEQUENCE_FAMILY = "sequence"


def by_family(examples: Iterable[Example]) -> list[list[Example]]:
    """Slow families first, so that no lane is left with one when the others have finished."""
    families = defaultdict(list)
    for example in examples:
        families[example.family].append(example)
    # No rows at all is what makes a library wait for ever.
    return sorted(families.values(), key=lambda family: (all(one.cases[0].samples for one in family), -len(family)))


class Survey:
    def __init__(self, session: Session, recorder: Recorder, expectation: Expectation) -> None:
        self.session = session
        self.recorder = recorder
        self.expectation = expectation
        self.shrinks = True
        # Whether a fault that needs an earlier case fails the run. Chance decides which cases share a runner, so a
        # run that is compared with a baseline or another version only shows it.
        self.sequences_fail = True
        # Hears of each family once it has run.
        self.listener: Callable[[Examined], None] = lambda examined: None

    def jobs(self, targets: Sequence[Target], examples: Sequence[Example]) -> list[Job]:
        jobs = []
        for target in targets:
            jobs.append(Job(target, functools.partial(self.recorder.identify, target=target)))
            jobs += [Job(target, functools.partial(self._family, target, family)) for family in by_family(examples)]
        return jobs

    def _family(self, target: Target, examples: Sequence[Example], lane: Lane) -> None:
        examined = examine(lane, target, examples, self.expectation)
        self.recorder.add_examined(examined)
        self.listener(examined)
        new = self.new_hits(examined)
        for kind, hits in grouped(examined.hits).items():
            new_in = [cell for cell in target.cells if any(hit.kind == kind for hit in new[cell])]
            candidates = [hit for hit in new[new_in[0]] if hit.kind == kind] if new_in else hits
            witness = Witness(smallest(candidates))
            if new_in and self.shrinks and kind not in self.session.plan.allow:
                witness = shrunk(lane, target, witness.hit, self.session.small_cases)
            drafted = draft(target, examined.family, hits, witness, examined.observations)
            self.recorder.add_finding(target, drafted, new_in)
        with contextlib.suppress(Stopped):
            for hits in grouped(examined.unconfirmed).values():
                self._sequence(lane, target, smallest(hits))

    def new_hits(self, examined: Examined) -> dict[str, list[Hit]]:
        return {
            cell: [
                hit
                for example, observations in examined.observations.items()
                for hit in self.expectation.new_hits(examined.target, cell, example, observations)
            ]
            for cell in examined.target.cells
        }

    def _sequence(self, lane: Lane, target: Target, hit: Hit) -> None:
        """A case that passes alone is not to blame, so this is one finding of its own for each kind."""
        with self.recorder.lock:
            if hit.kind in target.sequenced:
                return
            target.sequenced.add(hit.kind)
        witness = with_earlier_cases(lane, target, hit)
        if hit.kind == "hang" and not witness.repeatable:  # Most likely a busy machine.
            self.recorder.run.notes.append(
                f"{target.adapter.name}: {wording.message(hit)} once, and not when tried again."
            )
        else:
            drafted = draft(target, SEQUENCE_FAMILY, [hit], witness, {})
            self.recorder.add_finding(target, drafted, target.cells, discovery=not self.sequences_fail)
