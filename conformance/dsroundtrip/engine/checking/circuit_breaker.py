"""What the jobs of one target learn about it together, so that a hopeless one is given up."""

import threading
from collections import Counter

from dsroundtrip.core.model import DEFAULT_ROUTE, Outcome

_MOST_HANGS = 12
_MOST_ERRORS = 20
# Stop testing an adapter that dies on so many cases, and on nearly every one.
_HOPELESS = {"crash": (20, "crashed"), "hang": (3, "hung")}


class CircuitBreaker:
    def __init__(self) -> None:
        # Why the target's work was ended early.
        self.gave_up: str | None = None
        # How many surprises a fresh process has confirmed, and whether one has failed to.
        self.confirmed = 0
        self.has_lapsed = False
        # Whether any samples have come back, and else why the first did not, once plain ones have failed too.
        self.came_back = False
        self.first_error: str | None = None
        self._counts: Counter[str] = Counter()
        self._lock = threading.Lock()

    @property
    def is_in_doubt(self) -> bool:
        """So many cases have raised that the store may accept nothing."""
        return not self.came_back and self._counts["lived"] >= _MOST_ERRORS

    def count(self, outcome: Outcome) -> None:
        end = "hang" if outcome.has("hang") else "crash" if outcome.has("crash", route=DEFAULT_ROUTE) else "lived"
        with self._lock:
            self._counts[end] += 1
            self.came_back |= bool(outcome.case.given_rows) and outcome.came_back
            for kind, (most, verb) in _HOPELESS.items():
                if self._counts[kind] >= most and self._counts["lived"] <= 1:
                    self.gave_up = f"stopped early, since the adapter {verb} on every case"
            if self._counts["hang"] >= _MOST_HANGS:
                self.gave_up = self.gave_up or f"stopped early, after the adapter hung on {_MOST_HANGS} cases"
