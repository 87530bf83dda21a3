"""Collects what the routes of one case showed, as the JSON that goes back to the host."""

from __future__ import annotations

import re
from typing import Any

from dsroundtrip.cell.adapter import Adapter
from dsroundtrip.values.differences import Differences, Mismatch, path_text
from dsroundtrip.values.literal import shortened, show
from dsroundtrip.values.tagged import encode

_ROWS_SHOWN = 4
_VOLATILE = re.compile(r"\S*/dsrt-\S+| at 0x[0-9a-f]+")


def error_text(error: BaseException) -> str:
    """An error's last words, without the paths and addresses that differ from run to run."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip(" .")]
    relayed = any(line.startswith("Traceback") or "Traceback (most recent" in line for line in lines)
    text = f"{type(error).__name__}: {lines[-1 if relayed else 0]}" if lines else type(error).__name__
    cause = error.__cause__
    if cause is not None and not relayed and str(cause) not in text:
        text += f" ({type(cause).__name__}: {str(cause).strip().partition(chr(10))[0]})"
    return shortened(_VOLATILE.sub("...", text), 300)


def failure(kind: str, detail: str, route: str, aspect: str, message: str) -> dict[str, Any]:
    """A difference that concerns a whole case, not a place in it."""
    return {"kind": kind, "detail": detail, "aspect": aspect, "routes": [route], "message": message, "checksum": 0}


class Outcome:
    def __init__(self, adapter: Adapter, wrote: list[Any]) -> None:
        self._adapter = adapter
        self._wrote = wrote
        self.differences: dict[tuple[str, str, int], dict[str, Any]] = {}
        self.not_compared: set[str] = set()
        self.routes: list[str] = []
        # The runner is no longer fit for another route; it has processes to clear up before another case.
        self.tainted = False
        self.littered = False

    def fail(self, kind: str, detail: str, route: str, aspect: str, message: str) -> None:
        if not self._join((kind, detail, 0), route):
            self.differences[kind, detail, 0] = failure(kind, detail, route, aspect, message)

    def add(self, route: str, found: Differences, read: list[Any], wrote: list[Any] | None = None) -> None:
        self.not_compared |= found.not_compared
        for difference in found.found.values():
            key = (difference.kind, difference.detail, found.checksums[difference.kind, difference.detail])
            if not self._join(key, route):
                self.differences[key] = self._described(difference, route, wrote or self._wrote, read) | {
                    "checksum": key[2]
                }

    def of_route(self, route: str) -> list[dict[str, Any]]:
        return [difference for difference in self.differences.values() if route in difference["routes"]]

    def _join(self, key: tuple[str, str, int], route: str) -> bool:
        known = self.differences.get(key)
        if known is not None and route not in known["routes"]:
            known["routes"].append(route)
        return known is not None

    def _described(self, difference: Mismatch, route: str, wrote: list[Any], read: list[Any]) -> dict[str, Any]:
        described = failure(difference.kind, difference.detail, route, difference.aspect, "")
        source = self._adapter.declared_source(difference.kind, difference.detail)
        if source is not None:
            return {**described, "declared": source}
        first = difference.paths[0]
        return {
            **described,
            "expected": difference.expected,
            "actual": difference.actual,
            "steps": [encode(step, lambda other: ["shown", show(other)]) for step in first],
            "places": [[path[0], path_text(path[1:])] for path in difference.paths],
            "count": difference.count,
            "read_row": difference.read_row,
            "read": shown_rows(read, first[0] if difference.read_row is None else difference.read_row),
            "read_count": len(read),
        }

    def message(self) -> dict[str, Any]:
        return {
            "differences": list(self.differences.values()),
            "routes": self.routes,
            "not_compared": sorted(self.not_compared),
            "tainted": self.tainted or self.littered,
        }


def rows_to_show(count: int, focus: int) -> list[int]:
    """All of a few rows. Of many, the first, which libraries infer from, and the one that matters."""
    return list(range(count)) if count <= _ROWS_SHOWN else sorted({0, min(focus, count - 1)})


def shown_rows(rows: list[Any], focus: int) -> list[tuple[int, str]]:
    return [(row, show(rows[row])) for row in rows_to_show(len(rows), focus)]
