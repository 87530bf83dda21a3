"""Why an example was left out."""

from typing import NamedTuple, Self

from dsroundtrip_reports.record import Obstacle


class Skip(NamedTuple):
    # For a person. Code looks at `obstacle`.
    reason: str
    obstacle: Obstacle = "other"

    @classmethod
    def needing(cls, package: str) -> Self:
        return cls(f"needs {package}, which is not installed", "not installed")
