"""One side of a bump or one release of a sweep: a baseline in memory, which another side must be no worse than."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from dsroundtrip.known.compare import Known, Place, Verdict, overlap, worsened
from dsroundtrip.known.marks import Marks, by_signature, mark_of
from dsroundtrip.model import DEFAULT_ROUTE, SEQUENCE_FAMILY, Example, Hit, Outcome, Signature
from dsroundtrip_reports.kinds import rank


class FirstSide(Known):
    """For the run that the others will be compared with."""

    def keeps(self, place: Place, example: Example, outcomes: Sequence[Outcome]) -> bool:
        return True


class Side(Known):
    def __init__(self, allow: Collection[str]) -> None:
        super().__init__(allow)
        self._outcomes: dict[tuple[str, Example, str], Outcome] = {}
        # By adapter, what fails only after earlier cases. Chance decides which case it strikes, so only kinds compare.
        self._sequences: dict[str, list[Hit]] = {}

    def add(self, adapter: str, example: Example, outcomes: Sequence[Outcome]) -> None:
        if example.family == SEQUENCE_FAMILY:
            self._sequences[adapter] = self.hits(example, outcomes)
            return
        self._outcomes |= {(adapter, example, one.case.order): replace(one, earlier=()) for one in outcomes}

    def judge(self, place: Place, example: Example, outcomes: Sequence[Outcome]) -> list[Verdict]:
        """Where the outcomes are worse than this side's."""
        if example.family == SEQUENCE_FAMILY:
            hits = self._new_sequences(place.adapter, self.hits(example, outcomes))
            return [Verdict("new", hit.difference.signature, [hit]) for hit in hits]
        return [
            Verdict("new", hit.difference.signature, [hit])
            for outcome in outcomes
            if (own := self._outcomes.get((place.adapter, example, outcome.case.order)))
            for hit in self.worse_than(own, example, outcome)
        ]

    def keeps(self, place: Place, example: Example, outcomes: Sequence[Outcome]) -> bool:
        return bool(self.judge(place, example, outcomes))

    def worse_in(self, other: "Side") -> list[tuple[str, Hit]]:
        """Each adapter and hit of `other` that is worse than this side."""
        sequences = [(name, hit) for name, hits in other._sequences.items() for hit in self._new_sequences(name, hits)]
        return self._worse_cases(other) + sequences

    def _new_sequences(self, adapter: str, hits: Sequence[Hit]) -> list[Hit]:
        return [hit for hit in hits if hit.kind not in {own.kind for own in self._sequences.get(adapter, ())}]

    def _worse_cases(self, other: "Side") -> list[tuple[str, Hit]]:
        return [
            (adapter, hit)
            for (adapter, example, order), outcome in other._outcomes.items()
            if (own := self._outcomes.get((adapter, example, order)))
            for hit in self.worse_than(own, example, outcome)
        ]

    def fixed_in(self, other: "Side") -> list[tuple[str, Hit]]:
        """Each hit of this side that `other` does better on, unless it harms that field in a way of its own."""

        def is_traded(adapter: str, hit: Hit) -> bool:
            theirs = other._outcomes[adapter, hit.example, hit.case.order]
            worse = (one for one in self.worse_than(hit.outcome, hit.example, theirs))
            routes = {DEFAULT_ROUTE, *hit.difference.routes}
            return any(
                overlap(one.difference.signature, hit.difference.signature) and routes & set(one.difference.routes)
                for one in worse
            )

        return [(adapter, hit) for adapter, hit in other._worse_cases(self) if not is_traded(adapter, hit)]

    def has(self, adapter: str, hit: Hit) -> bool:
        """Whether this side shows the very same on that case and route."""
        own, one = self._outcomes.get((adapter, hit.example, hit.case.order)), hit.difference
        parts = (
            part for whole in (own.differences if own else ()) if hit.route in whole.routes for part in whole.split()
        )
        return any((it.signature, it.where, it.read) == (one.signature, one.where, one.read) for it in parts)

    def worst_kind(self, adapter: str, hit: Hit) -> str:
        """What this side does with the hit's case, in its field and on its route."""
        own = self._outcomes.get((adapter, hit.example, hit.case.order))
        there = self._marks(hit.example, own, hit.route) if own else {}
        kinds = (signature.kind for signature in there if overlap(signature, hit.difference.signature))
        return min(kinds, key=rank, default="exact")

    def worse_than(self, before: Outcome, example: Example, after: Outcome) -> list[Hit]:
        hits = self.hits(example, [after])
        routes = {route for hit in hits for route in hit.difference.routes if route in before.case.routes}
        worse: dict[str, list[Signature]] = {
            route: worsened(
                self._marks(example, before, route), self._marks(example, after, route), route not in before.routes
            )
            for route in routes
        }
        return [
            hit._replace(difference=hit.difference.on(showing))
            for hit in hits
            if (showing := [one for one in hit.difference.routes if hit.difference.signature in worse.get(one, ())])
        ]

    def _marks(self, example: Example, outcome: Outcome, route: str) -> Marks:
        """For a route that did not run, those of the default route, which kept it from running."""
        if route not in outcome.routes:  # In a history, the last step that was taken kept it from running.
            route = outcome.routes[-1] if outcome.case.history else DEFAULT_ROUTE
        hits = (
            hit._replace(difference=hit.difference.on([DEFAULT_ROUTE]))
            for hit in self.hits(example, [outcome])
            if route in hit.difference.routes
        )
        return {signature: mark_of(group) for signature, group in by_signature(hits, lambda same: same).items()}
