"""A structural shrinker. Unlike Hypothesis's, it also works on stored cases and on a user's samples."""

import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from dsroundtrip.core.model import Case
from dsroundtrip.core.values.structure import array_part, items, pairs, recipe_facts, tag
from dsroundtrip.core.values.tagged import Node, decode, encode
from dsroundtrip.corpus.image_shrink import simpler_recipes

_FEW_ROWS = 6
_SECONDS_FOR_FEW_ROWS = 4
_LARGE_ARRAY = 1000
_LONG_LIST = 16
_SIMPLEST: dict[str, list[Node]] = {
    "int": [1, 2],
    "float": [0.5, 0.1],
    "str": ["a", "b"],
    "bytes": [encode(b"a"), encode(b"b")],
}


def shrink(
    case: Case,
    fails: Callable[[Case], bool],
    most_tries: int,
    seconds: float,
    place: Sequence[Node] = (),
    keeps_structure: bool = False,
) -> Case:
    """The smallest case found that still `fails`. `place` is a row that is known to be affected, and a path in it.

    With `keeps_structure`, no value leaves the list or dict that holds it, so a user still knows their data.
    """
    suspect = place[0] if place else None
    if suspect is not None and suspect < len(case.samples) and not case.settings.keys() & {"schema", "arrays"}:
        rows = case.samples
        focused = ([*rows[:suspect], row, *rows[suspect + 1 :]] for row in _focused(rows[suspect], place[1:]))
        case = next(filter(fails, (replace(case, samples=samples) for samples in focused)), case)
    deadline = time.monotonic() + seconds
    tried: set[int] = set()
    improved = True
    while improved:
        improved = False
        if len(case.samples) <= _FEW_ROWS:
            deadline = min(deadline, time.monotonic() + _SECONDS_FOR_FEW_ROWS)
        for candidate in _smaller(case, suspect, not keeps_structure):
            if len(tried) >= most_tries or time.monotonic() > deadline:
                return case
            key = hash(json.dumps([candidate.samples, candidate.settings]))
            if key not in tried:
                tried.add(key)
                if fails(candidate):
                    suspect = suspect if len(candidate.samples) == len(case.samples) else None
                    case, improved = candidate, True
                    break
    return case


def _focused(node: Node, steps: Sequence[Node]) -> Iterator[Node]:
    """Halving a large array loses its wrong element. So try that element alone, and then that value throughout."""
    if (array := array_part(node)) is not None:
        # An adapter's `expected` can put the place outside what was written.
        inside = [step for step, extent in zip(steps, array[2], strict=False) if type(step) is int and step < extent]
        if math.prod(array[2]) > _LARGE_ARRAY and len(steps) == len(inside) == len(array[2]):
            alone = decode(array)[tuple(slice(step, step + 1) for step in steps)].copy()
            for values in (alone, np.broadcast_to(alone, array[2]).copy()):
                yield encode(values) if node is array else [*node[:-1], encode(values)]
    elif steps and type(node) is dict and type(steps[0]) is str and steps[0] in node:
        yield from ({**node, steps[0]: item} for item in _focused(node[steps[0]], steps[1:]))
    elif steps and type(steps[0]) is int and steps[0] < len(items(node) or ()):
        index = steps[0] + 1
        yield from ([*node[:index], item, *node[index + 1 :]] for item in _focused(node[index], steps[1:]))


def _smaller(case: Case, suspect: int | None, unwraps: bool) -> Iterator[Case]:
    if "chunk_size" in case.settings:
        yield replace(case, settings={name: value for name, value in case.settings.items() if name != "chunk_size"})
    yield from map(case.rows, _fewer_rows(len(case.samples), suspect))
    if "schema" in case.settings or "arrays" in case.settings:
        return  # A simpler value might no longer be of the declared type.
    rows = list(case.samples)
    for simpler in _simpler_together(rows, unwraps):
        yield replace(case, samples=simpler)
    for number, row in enumerate(rows if len(rows) <= _FEW_ROWS else ()):
        for node in _simpler(row, keep_type=True):
            yield replace(case, samples=[*rows[:number], node, *rows[number + 1 :]])


def _fewer_rows(count: int, suspect: int | None) -> Iterator[list[int]]:
    """Never none at all: an empty dataset fails for reasons of its own."""
    if suspect is not None and 0 <= suspect < count and count > 2:
        yield sorted({0, suspect})
    if count > 8 * _FEW_ROWS:  # Half of many rows is slow to run, and most faults need only a neighbour or an end.
        around = range(suspect - 1, suspect + 2) if suspect is not None else ()
        for start in (2, 4 * _FEW_ROWS):
            yield sorted(row for row in {*range(start), *around, count - 1} if 0 <= row < count)
    length = count // 2
    while length:
        # From the end, since the first row is the one that libraries infer from.
        for start in range(count - length, 0, -length):
            yield [*range(start), *range(start + length, count)]
        yield [0, *range(length + 1, count)] if length > 1 else list(range(1, count))
        length = length // 2 if count <= 4 * _FEW_ROWS or length > count // 8 else 0


def _simpler_together(nodes: list[Node], unwraps: bool, is_row: bool = True) -> Iterator[list[Node]]:
    """The same step in every row, for faults that need the rows to stay alike."""
    if all(type(node) is dict for node in nodes):
        keys = list(dict.fromkeys(key for node in nodes for key in node))
        for dropped in _parts_to_drop(keys):
            if len(dropped) < len(keys):
                gone = set(dropped)
                yield [{key: item for key, item in node.items() if key not in gone} for node in nodes]
        for key in (key for key in keys if all(key in node for node in nodes)):
            column = [node[key] for node in nodes]
            if unwraps and not is_row:
                yield column
            for simpler in _simpler_together(column, unwraps, False):
                yield [{**node, key: item} for node, item in zip(nodes, simpler, strict=True)]
    elif not is_row and all(items(node) for node in nodes):
        yield from [[node[1] for node in nodes]] * unwraps
        if (longest := max(map(len, nodes))) > _LONG_LIST:  # Item by item, it would use up the tries.
            yield from ([node[: 1 + kept] for node in nodes] for kept in (2, longest // 2))
            # The same number from each, which keeps the differences between their lengths.
            yield from ([node[:-cut] for node in nodes] for cut in _halving(min(map(len, nodes)) - 2))
        if all(len(node) > 2 for node in nodes):
            yield [node[:-1] for node in nodes]
            yield [[node[0], *node[2:]] for node in nodes]


def _halving(count: int) -> Iterator[int]:
    while count > 1:
        yield count
        count //= 2


def _parts_to_drop(parts: list[Node]) -> Iterator[list[Node]]:
    if len(parts) > 3:
        yield parts[len(parts) // 2 :]
        yield parts[: len(parts) // 2]
    if len(parts) > _LONG_LIST:
        yield from (parts[-count:] for count in _halving(len(parts) // 4))
    yield from ([part] for part in reversed(parts[:12]))


def _simpler(node: Node, keep_type: bool = False) -> Iterator[Node]:
    entries, members = pairs(node), items(node)
    if entries is None and members is None:
        yield from _simpler_leaf(node)
        return

    def rebuilt(parts: list[Node]) -> Node:
        return dict(parts) if type(node) is dict else [node[0], *parts]

    parts = members if entries is None else [list(entry) for entry in entries]
    assert parts is not None
    for dropped in _parts_to_drop(list(range(len(parts)))):
        if not (keep_type and len(dropped) == len(parts)):
            gone = set(dropped)
            yield rebuilt([part for index, part in enumerate(parts) if index not in gone])
    for index, part in enumerate(parts[:12]):
        for item in _simpler(part if entries is None else part[1]):
            yield rebuilt([*parts[:index], item if entries is None else [part[0], item], *parts[index + 1 :]])


def _simpler_leaf(node: Node) -> Iterator[Node]:
    if recipe_facts(node):
        yield from simpler_recipes(node)
        return
    simplest = _SIMPLEST.get(tag(node), [])
    if node in simplest:
        return
    yield from simplest
    if tag(node) in ("str", "bytes") and len(value := decode(node)) > 1:
        half = len(value) // 2
        yield from map(
            encode, (value[:half], value[half:], value[1:], value[:-1]) if half < 20 else (value[:half], value[half:])
        )
    elif (array := array_part(node)) is not None and math.prod(array[2]) > 1:
        values = decode(array)
        for axis in (axis for axis, extent in enumerate(values.shape) if extent > 1):
            smaller = encode(values[(*[slice(None)] * axis, slice((values.shape[axis] + 1) // 2))].copy("C"))
            yield smaller if node is array else [*node[:-1], smaller]
