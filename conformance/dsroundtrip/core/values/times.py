"""Times that Python's own types cannot hold: with nanoseconds, or outside the years 1 to 9999."""

from __future__ import annotations

import dataclasses
import datetime as dt
from collections.abc import Hashable
from typing import Any

import numpy as np

SECOND = 10**9
DAY = 86_400 * SECOND
NANOSECONDS = {"s": SECOND, "ms": 10**6, "us": 10**3, "ns": 1}
_KINDS = (dt.datetime, dt.date, dt.time, dt.timedelta)


@dataclasses.dataclass(frozen=True, repr=False)
class ExactTime:
    # The type that would hold it: "datetime", "date", "time" or "timedelta".
    kind: str
    # Since 1970, or for a time of day since midnight. With a zone they count in UTC.
    nanoseconds: int
    # As `views.zone` names it.
    zone: str | None = None

    @property
    def essence(self) -> Hashable:
        label = {"time": "time", "timedelta": "duration"}.get(self.kind, "moment")
        return ("instant" if self.zone else label), self.nanoseconds

    def as_numpy(self) -> Any:
        """None where numpy has no such value either."""
        if self.zone or self.kind == "time":
            return None
        unit = next(unit for unit, size in NANOSECONDS.items() if self.nanoseconds % size == 0)
        count = self.nanoseconds // NANOSECONDS[unit]
        make: Any = np.timedelta64 if self.kind == "timedelta" else np.datetime64
        return make(count, unit) if abs(count) < 2**63 else None

    def __repr__(self) -> str:
        days, rest = divmod(self.nanoseconds, DAY)
        clock = f"{dt.time(*divmod(rest // SECOND // 60, 60), rest // SECOND % 60)}.{rest % SECOND:09}"
        if self.kind in ("time", "timedelta"):
            return f"{self.kind}({days} days, {clock})" if days else f"{self.kind}({clock})"
        day = np.datetime64(days, "D")
        if self.kind == "date" and not rest:
            return f"date({day})"
        return f"{self.kind}({day} {clock} UTC, in {self.zone})" if self.zone else f"{self.kind}({day} {clock})"


def kind_of_time(value: Any) -> str | None:
    """As in `ExactTime`, also for Python's own times and their subclasses."""
    if type(value) is ExactTime:
        return value.kind
    return next((kind.__name__ for kind in _KINDS if isinstance(value, kind)), None)


def since_midnight(value: dt.time) -> int:
    return ((value.hour * 60 + value.minute) * 60 + value.second) * SECOND + value.microsecond * 1000
