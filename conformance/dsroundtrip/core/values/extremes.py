"""Finds the rows that hold each field's extremes, where a narrower type or a limit on length shows first."""

from __future__ import annotations

import decimal
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from dsroundtrip.core.values.structure import ITEM, Position, array_part, items, pairs, tag
from dsroundtrip.core.values.tagged import MAPPINGS, SEQUENCES, Node, Tagged, are_leaves, decode

_BATCH_ROWS = 256
_BATCH_BYTES = 4 << 20
# Keys may be data, and then there is no end to the fields.
_MOST_MEASURES = 20_000
_NOT_FINITE = ("nan", "inf", "-inf")
# What a measure is called, and its value for one node.
_Measure = tuple[str, Any]


class Extremes:
    """Takes rows in batches, and keeps the first that has the least and the greatest of each measure of each field."""

    def __init__(self) -> None:
        self._best: dict[tuple[Position, str, bool], tuple[Any, int, Node]] = {}
        self._batch: dict[int, Node] = {}
        self._size = 0

    def add(self, number: int, row: Node, size: int = 0) -> None:
        """`size` is for a row that nothing else keeps in memory."""
        self._batch[number] = row
        self._size += size
        if len(self._batch) == _BATCH_ROWS or self._size > _BATCH_BYTES:
            self._take_batch()

    def rows(self) -> dict[int, Node]:
        """By number. Those of the fields that came first come first."""
        self._take_batch()
        return {number: row for _, number, row in self._best.values()}

    def _take_batch(self) -> None:
        self._visit((), list(self._batch.values()), list(self._batch))
        self._batch, self._size = {}, 0

    def _visit(self, position: Position, nodes: list[Node], numbers: list[int]) -> None:
        """`numbers` has the row of each node. Whole columns are measured at once, which is many times quicker."""
        for name, (own, rows) in _by_type(nodes, numbers).items():
            if name in MAPPINGS or name in SEQUENCES:
                self._visit_within(position, own, rows)
            elif are_leaves(own):
                for measure, values in _of_leaves(name, own):
                    self._keep(position, f"{name} {measure}", values, rows)
            else:
                found: dict[str, tuple[list[Any], list[int]]] = defaultdict(lambda: ([], []))
                for node, row in zip(own, rows):
                    for measure, value in _of_node(name, node):
                        found[measure][0].append(value)
                        found[measure][1].append(row)
                for measure, (values, holders) in found.items():
                    self._keep(position, f"{name} {measure}", values, holders)

    def _visit_within(self, position: Position, nodes: list[Node], numbers: list[int]) -> None:
        columns: dict[str, tuple[list[Node], list[int]]] = defaultdict(lambda: ([], []))
        lengths = []
        for node, row in zip(nodes, numbers):
            if (members := items(node)) is not None:
                columns[ITEM][0].extend(members)
                columns[ITEM][1].extend(itertools.repeat(row, len(members)))
            for key, item in (entries := pairs(node) or ()):
                column = columns[f".{key}"]
                column[0].append(item)
                column[1].append(row)
            lengths.append(len(members or entries))
        self._keep(position, "length", lengths, numbers)
        for key, column in columns.items():
            self._visit((*position, key), *column)

    def _keep(self, position: Position, measure: str, values: Sequence[Any], numbers: Sequence[int]) -> None:
        for is_greatest, value in ((False, min(values)), (True, max(values))):
            best = self._best.get(key := (position, measure, is_greatest))
            if best is None and len(self._best) >= _MOST_MEASURES:
                continue
            if best is None or (value > best[0] if is_greatest else value < best[0]):
                number = numbers[values.index(value)]
                self._best[key] = value, number, self._batch[number]


def _by_type(nodes: list[Node], numbers: list[int]) -> dict[str, tuple[list[Node], list[int]]]:
    if len(kinds := set(map(type, nodes))) == 1 and list not in kinds:
        return {tag(nodes[0]): (nodes, numbers)}
    groups: dict[str, tuple[list[Node], list[int]]] = defaultdict(lambda: ([], []))
    for node, row in zip(nodes, numbers):
        group = groups[tag(node)]
        group[0].append(node)
        group[1].append(row)
    return groups


def _of_leaves(name: str, values: list[Any]) -> Iterator[tuple[str, list[Any]]]:
    if name in ("bool", "int", "float"):
        yield "value", values
    if name == "float":
        array = np.array(values)
        yield "magnitude", np.where(array == 0, np.inf, np.abs(array)).tolist()
        yield "negative zero", (np.signbit(array) & (array == 0)).tolist()
        yield "rounding", _rounding(array).tolist()
    elif name == "str":
        yield "length", list(map(len, values))
        yield "value", values
        yield "has NUL", ["\0" in text for text in values]
        yield "character", ["" if text.isascii() else max(text) for text in values]


def _rounding(array: Any) -> Any:
    """The share of each number that float32 would lose."""
    with np.errstate(all="ignore"):
        return np.nan_to_num(np.abs((array.astype("float32") - array) / array))


def _of_node(name: str, node: Node) -> Iterator[_Measure]:
    """One that needs a library or the user's classes to be built is measured by its description."""
    if (array := array_part(node)) is not None:
        yield from _of_array(array.decoded())
    elif name == "float" and type(node) is list and node[1] in _NOT_FINITE:
        yield node[1], True
    elif type(node) is not list or node[0] in ("int", "str") or (name, node[0]) == ("str", "repeat"):
        yield from ((measure, values[0]) for measure, values in _of_leaves(name, [decode(node)]))
        if type(node) is list and node[0] == "str":
            yield "has a lone surrogate", True
    elif node[0] in _ORDERED:
        yield from _ORDERED[node[0]](node)
    else:
        yield "length", len(str(node))


def _of_array(array: Any) -> Iterator[_Measure]:
    yield "size", array.size
    kind, flat = array.dtype.kind, array.ravel()
    if kind == "f":
        yield from zip(_NOT_FINITE, (bool(test(flat).any()) for test in (np.isnan, np.isposinf, np.isneginf)))
        flat = flat[np.isfinite(flat)].astype("float64")
        if flat.any():
            yield "magnitude", np.abs(flat[flat != 0]).min().item()
            yield "rounding", _rounding(flat).max().item()
    if kind in "biufmM" and flat.size:
        numbers = flat.astype("int64") if kind in "mM" else flat
        yield from (("value", numbers.min().item()), ("value", numbers.max().item()))


def _of_decimal(node: Tagged) -> Iterator[_Measure]:
    value = decimal.Decimal(node[1])
    if value.is_finite():
        yield from (("value", value), ("digits", len(value.as_tuple().digits)), ("scale", value.as_tuple().exponent))
    else:
        yield node[1], True


def _of_moment(node: Tagged) -> Iterator[_Measure]:
    """ISO text sorts as the moments do."""
    yield from (("value", node[1]), ("fraction", node[1].partition(".")[2][::-1]))


def _of_bytes(node: Node) -> Iterator[_Measure]:
    value = decode(node)
    yield from (("length", len(value)), ("ends in NUL", value.endswith(b"\0")))


_ORDERED: dict[str, Callable[[Tagged], Iterator[_Measure]]] = {
    "Decimal": _of_decimal,
    **dict.fromkeys(("date", "datetime", "time"), _of_moment),
    **dict.fromkeys(("bytes", "bytearray", "repeat"), _of_bytes),
    "timedelta": lambda node: iter([("value", node[1:])]),
}
