"""Walking tagged samples."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from dsroundtrip.core.values.image_recipes import Facts, facts_of
from dsroundtrip.core.values.tagged import MAPPINGS, SEQUENCES, Node, are_leaves, steps_of

ITEM = "*"
Position = tuple[str, ...]


def tag(node: Node) -> str:
    """The name of the node's type."""
    if type(node) is not list:
        return "None" if node is None else type(node).__name__
    if node[0] == "built":
        return facts_of(steps_of(node)).result
    name: str = tag(node[1]) if node[0] == "repeat" else node[1] if node[0] == "pickle" else node[0]
    return name


def recipe_facts(node: Node) -> Facts | None:
    """For an image, its encoded bytes or the path of a file, which only a cell can build."""
    return facts_of(steps_of(node)) if type(node) is list and node[0] == "built" else None


def array_part(node: Node) -> Node:
    """The `array` node within an array, a tensor or a numpy scalar, or None."""
    name = node[0] if type(node) is list else None
    return node if name == "array" else node[-1] if name in ("tensor", "scalar") else None


def dtype(node: Node) -> str:
    array = array_part(node)
    return "" if array is None else node[1] if node[0] == "tensor" else str(array[1])


def pairs(node: Node) -> list[tuple[Node, Node]] | None:
    """A mapping's keys and values, or None."""
    if type(node) is dict:
        return list(node.items())
    return [(key, item) for key, item in node[1:]] if type(node) is list and node[0] in MAPPINGS else None


def items(node: Node) -> list[Node] | None:
    """A sequence's items, or None."""
    return node[1:] if type(node) is list and node[0] in SEQUENCES else None


def one_of_each_leaf(nodes: list[Node]) -> list[Node]:
    """Where all stand for themselves, and only their types matter: one of each type."""
    return list(dict(zip(map(type, nodes), nodes)).values()) if len(nodes) > 8 and are_leaves(nodes) else nodes


def columns(samples: Iterable[Node]) -> dict[Position, list[Node]]:
    """The nodes at each position across all samples. The items of a list share one position."""
    found: dict[Position, list[Node]] = defaultdict(list)

    def visit(node: Node, position: Position) -> None:
        found[position].append(node)
        for key, item in pairs(node) or ():
            visit(item, (*position, f".{key}"))
        if (members := items(node)) and are_leaves(members):
            found[(*position, ITEM)] += members
            return
        for item in members or ():
            visit(item, (*position, ITEM))

    for sample in samples:
        visit(sample, ())
    return found


def holds(samples: Sequence[Node], wanted: str) -> bool:
    """Whether any value, at any depth, has this tag."""

    def within(node: Node) -> bool:
        if type(node) is dict:
            return not are_leaves(node.values()) and any(map(within, node.values()))
        if type(node) is not list:
            return False
        if node[0] in MAPPINGS:
            return any(within(part) for entry in node[1:] for part in entry)
        members = node[2:] if node[0] == "objects" else items(node) or ()
        return node[0] == wanted or (not are_leaves(members) and any(map(within, members)))

    return any(map(within, samples))


def skeleton(node: Node) -> Any:
    """A live value with the node's structure, which needs neither torch nor the user's classes."""
    if (array := array_part(node)) is not None:
        return np.broadcast_to(0, array[2])
    if (entries := pairs(node)) is not None:
        return {str(key): skeleton(item) for key, item in entries}
    if (members := items(node)) is not None:
        return [skeleton(item) for item in members]
    return tag(node) if type(node) is list else node


def layout(node: Node) -> Hashable:
    """What a library can infer from a sample. Lengths count by their power of two."""
    if type(node) is dict:
        return tuple([(key, layout(item)) for key, item in node.items()])
    if type(node) is not list:
        return tag(node)
    if (array := array_part(node)) is not None:
        return node[0], dtype(node), tuple(extent.bit_length() for extent in array[2])
    if (entries := pairs(node)) is not None:
        return node[0], tuple((str(key), layout(item)) for key, item in entries)
    if (members := items(node)) is not None:
        return node[0], len(members).bit_length(), frozenset(map(layout, one_of_each_leaf(members)))
    if facts := recipe_facts(node):
        return facts._replace(size=())
    return tag(node)
