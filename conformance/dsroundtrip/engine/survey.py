"""The one consumer of outcomes: it judges them, has what is new shrunk, and records the findings."""

import functools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from dsroundtrip.engine import wording
from dsroundtrip.engine.examine import Examined, may_be_the_machine, places
from dsroundtrip.engine.findings import draft, grouped
from dsroundtrip.engine.minimise import shrunk, with_earlier_cases
from dsroundtrip.engine.record import Recorder
from dsroundtrip.engine.run import Engine
from dsroundtrip.known.compare import Known
from dsroundtrip.model import DEFAULT_ROUTE, SEQUENCE_FAMILY, Case, Example, Hit, Outcome, Witness, smallest
from dsroundtrip.pool.schedule import Job
from dsroundtrip.pool.target import Target

# Stands for all the cases of a target that fail only after others.
_SEQUENCE = Example(SEQUENCE_FAMILY, "any", ())


@dataclass(frozen=True)
class _Group:
    """The hits of one finding."""

    examined: Examined
    hits: Sequence[Hit]
    witness: Witness
    # The cells in which it fails the run.
    new_in: Sequence[str]
    # It is shown apart, as a discovery, in these cells.
    aside_in: Sequence[str] = ()


class Survey:
    def __init__(self, engine: Engine, recorder: Recorder, shrinks: bool = True) -> None:
        self._engine = engine
        self._recorder = recorder
        self._shrinks = shrinks
        self._small_cases: dict[Hashable, Case] = {}
        self._shrinking: list[tuple[_Group, Job[Witness]]] = []
        self._lapses: dict[tuple[Target, str], tuple[Examined, Hit, Job[Witness]]] = {}

    def add(self, examined: Examined, known: Known | None) -> None:
        """With no `known`, the findings are recorded and fail nothing."""
        self._recorder.add_examined(examined)
        for group in self._groups(examined, known):
            is_allowed = group.witness.hit.kind in self._engine.plan.allow
            self._file(group, bool(group.new_in or group.aside_in) and not is_allowed)
        for kind, hits in grouped(examined.lapsed).items():
            if (examined.target, kind) not in self._lapses:
                hit = min(hits, key=lambda hit: (hit.route != DEFAULT_ROUTE, hit.case.size))
                job = self._engine.pool.submit(examined.target, functools.partial(with_earlier_cases, hit=hit))
                self._lapses[examined.target, kind] = examined, hit, job

    def add_aside(self, examined: Examined, hits: Sequence[Hit]) -> None:
        """These hits are shown as discoveries."""
        for of_kind in grouped(hits).values():
            self._file(_Group(examined, of_kind, Witness(smallest(of_kind)), (), examined.target.cells), True)

    def finish(self, known: Known | None) -> list[Examined]:
        """Record what was being shrunk. Returns the failures that need earlier cases, as a family of each target."""
        self._engine.wait()
        for group, job in self._shrinking:
            self._record(replace(group, witness=job.result or group.witness))
        sequences: dict[Target, Examined] = {}
        for examined, hit, job in self._lapses.values():
            witness = job.result or Witness(hit, repeatable=False)
            if may_be_the_machine(hit.difference) and not witness.repeatable:
                name = examined.target.adapter.name
                self._recorder.run.notes.append(f"{name}: {wording.message(hit)} once, and not when tried again.")
                continue
            outcome = Outcome(hit.case, [hit.difference], hit.outcome.routes)
            alone = Examined(examined.target, examined.offer, SEQUENCE_FAMILY, {_SEQUENCE: [outcome]})
            for group in self._groups(alone, known):
                self._record(replace(group, witness=witness))
            together = sequences.setdefault(alone.target, replace(alone, outcomes={_SEQUENCE: []}))
            together.outcomes[_SEQUENCE].append(outcome)
        self._shrinking, self._lapses = [], {}
        return list(sequences.values())

    def _groups(self, examined: Examined, known: Known | None) -> list[_Group]:
        target, hits = examined.target, examined.hits
        new: dict[str, list[Hit]] = {cell: [] for cell in target.cells}
        newer: dict[str, list[Hit]] = {cell: [] for cell in target.cells}
        for example, outcomes in examined.outcomes.items() if known else ():
            assert known is not None
            for place in places(target, example):
                new[place.cell] += [hit for one in known.judge(place, example, outcomes) for hit in one.hits]
                newer[place.cell] += [hit for hit in known.hits(example, outcomes) if known.is_newer(place, hit)]
        apart = {hit.difference: hit for of_cell in newer.values() for hit in of_cell}
        only_apart = apart.keys() - {hit.difference for of_cell in new.values() for hit in of_cell}
        groups = []
        for kind, of_kind in grouped(hit for hit in hits if hit.difference not in only_apart).items():
            fresh = {cell: found for cell in new if (found := [hit for hit in new[cell] if hit.kind == kind])}
            groups.append(_Group(examined, of_kind, Witness(smallest(next(iter(fresh.values()), of_kind))), [*fresh]))
        for of_kind in grouped(apart.values()).values():
            groups.append(_Group(examined, of_kind, Witness(smallest(of_kind)), (), [it for it in newer if newer[it]]))
        return groups

    def _file(self, group: _Group, is_wanted: bool) -> None:
        examined = group.examined
        if is_wanted and self._shrinks and not examined.gave_up and not examined.foreign:
            work = functools.partial(shrunk, hit=group.witness.hit, small_cases=self._small_cases)
            self._shrinking.append((group, self._engine.pool.submit(examined.target, work)))
        else:
            self._record(group)

    def _record(self, group: _Group) -> None:
        drafted = draft(group.examined, group.hits, group.witness, ["aside"] if group.aside_in else [])
        cells = group.aside_in or group.examined.target.cells
        self._recorder.add_finding(drafted, cells, group.aside_in or group.new_in, discovery=bool(group.aside_in))
