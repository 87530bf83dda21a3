"""What a run is measured against: nothing, a baseline, or the other side of a bump."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dsroundtrip.cases.model import Example
from dsroundtrip.engine.targets import Target
from dsroundtrip.pool.lane import Observation

DEATHS = ("crash", "hang", "leak")


class Hit(NamedTuple):
    """One difference in one case."""

    example: Example
    observation: Observation
    fault: dict[str, Any]

    @property
    def kind(self) -> str:
        return str(self.fault["kind"])

    @property
    def signature(self) -> tuple[str, str]:
        return self.fault["kind"], self.fault["detail"]


def hits_of(example: Example, observations: Sequence[Observation]) -> list[Hit]:
    return [Hit(example, observation, fault) for observation in observations for fault in observation.faults]


class Expectation:
    """This one expects no difference at all."""

    def new_hits(self, target: Target, cell: str, example: Example, observations: Sequence[Observation]) -> list[Hit]:
        return hits_of(example, observations)

    def surprised(self, target: Target, example: Example, observations: Sequence[Observation]) -> bool:
        """Whether the outcome should be confirmed in a fresh worker before it counts."""
        return any(self.new_hits(target, cell, example, observations) for cell in target.cells)


class Anything(Expectation):
    """For the side that another is compared with."""

    def new_hits(self, target: Target, cell: str, example: Example, observations: Sequence[Observation]) -> list[Hit]:
        return []
