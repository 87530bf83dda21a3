"""The steps that make a dataset from another in memory."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from dsroundtrip.core.history import DeriveStep
from dsroundtrip.worker.histories.steps import Rows, Wrong, identity, raised, route_of, rows_text
from dsroundtrip.worker.histories.stored import StoredDataset


def as_cast(value: Any, to: str) -> Any:
    """None if the type cannot hold the value. To round a float is what the caller has asked for."""
    if to == "float32":
        return float(np.float32(value)) if abs(value) <= float(np.finfo("float32").max) else None
    least, most = (0, 1) if to == "two labels" else (np.iinfo(to).min, np.iinfo(to).max)
    return int(value) if value == int(value) and least <= value <= most else None


class Deriving:
    def __init__(self, stored: StoredDataset) -> None:
        self.stored, self.store = stored, stored.store
        self.dataset = self.store["read"](stored.path)
        self.rows = list(stored.rows or ())

    def take(self, step: DeriveStep) -> Iterator[Wrong | Rows]:
        do = step["do"]
        route = self.stored.route = route_of(step)
        self.stored.begin(route, "write")
        misfits = []
        if step["do"] == "cast":
            misfits = [row["x"] for row in self.rows if as_cast(row["x"], step["to"]) is None]
        try:
            parts, expected = self.derived(step)
        except NotImplementedError:
            raise
        except Exception as error:
            if misfits:
                self.stored.checked.add(route)
            else:
                yield raised(route, "refused", f"the {do}", error)
            return
        self.stored.checked.add(route)
        self.stored.begin(route, "read")
        try:
            read = [row for part in parts for row in itertools.islice(part, 2 * len(expected) + 100)]
        except Exception as error:
            yield raised(route, "unreadable", "the read", error)
            return
        if misfits:
            became = next((row["x"] for was, row in zip(self.rows, read) if was["x"] == misfits[0]), None)
            yield Wrong(route, "value", "cast", f"{misfits[0]!r} does not fit, and is read as {became!r}")
        elif do == "split":
            yield from self.judge_split(route, read, len(parts))
        else:
            yield Rows(route, expected, read)
        self.dataset = parts[0]
        self.rows = read if len(parts) == 1 else list(parts[0])

    def derived(self, step: DeriveStep) -> tuple[list[Any], list[Any]]:
        """The datasets that the step gives, and the rows that they should hold between them."""
        rows, dataset, stored, store = self.rows, self.dataset, self.stored, self.store
        if step["do"] == "select":
            numbers = [number % len(rows) for number in step["numbers"]]
            return [store["select"](dataset, numbers)], [rows[number] for number in numbers]
        if step["do"] == "filter":
            every = step["every"]
            filtered = store["filter"](dataset, lambda row: row["id"] % every == 0)
            return [filtered], [row for row in rows if row["id"] % every == 0]
        if step["do"] == "shard":
            count = min(step["count"], len(rows))
            return [store["shard"](dataset, count, index) for index in range(count)], rows
        if step["do"] == "split":
            return list(store["split"](dataset, step["shares"])), rows
        if step["do"] == "cast":
            to = step["to"]
            return [store["cast"](dataset, "x", to)], [{**row, "x": as_cast(row["x"], to)} for row in rows]
        chunk_size = step.get("chunk_size")
        if step["do"] == "concatenate":
            path = stored.write_separately([{**rows[0], **row} for row in stored.new_rows(step)()], chunk_size)
            return [store["concatenate"](dataset, store["read"](path))], rows + stored.read(path)
        column = [{f"x{len(rows[0])}": number} for number in range(len(rows))]
        other = store["read"](stored.write_separately(column, chunk_size))
        return [store["widen"](dataset, other)], [{**row, **more} for row, more in zip(rows, column)]

    def judge_split(self, route: str, read: list[Any], parts: int) -> Iterator[Wrong]:
        """Each part's size may be rounded down, which leaves out less than one row for each."""
        numbers = {identity(row): number for number, row in enumerate(self.rows)}
        had, got = (Counter(map(identity, side)) for side in (self.rows, read))
        if extra := [numbers.get(row, -1) for row in got - had]:
            yield Wrong(route, "extra", "row", rows_text(extra, "comes twice", "come twice"), extra)
        if len(lost := [numbers[row] for row in (had - got).elements()]) >= parts:
            yield Wrong(route, "lost", "row", rows_text(lost, "is in no part", "are in no part"), lost)
