"""Variations on a drawn example, many of them with a library's own magic values."""

import random
from collections.abc import Callable
from typing import Any

from dsroundtrip.cases.constants import Constants
from dsroundtrip.values.structure import items, tag
from dsroundtrip.values.tagged import Node, decode, encode

_USUAL_SIZES = (8, 16, 32, 64, 100, 128, 256, 512, 1000, 1024)


def mutated(samples: list[Node], constants: Constants, chance: random.Random) -> list[Node]:
    """Each step keeps the rows' own keys as alike as they were."""
    for step in chance.sample(_STEPS, chance.randint(1, 2)):
        samples = step(samples, constants, chance)
    return samples


def _everywhere(node: Node, change: Callable[[Node], Node]) -> Node:
    if type(node) is dict:
        node = {key: _everywhere(item, change) for key, item in node.items()}
    elif (members := items(node)) is not None and node[0] in ("list", "tuple"):
        node = [node[0], *(_everywhere(item, change) for item in members)]
    return change(node)


def _magic_values(samples: list[Node], constants: Constants, chance: random.Random) -> list[Node]:
    text = chance.choice(constants.texts or [""])
    magic: dict[str, Any] = {"str": text, "bytes": chance.choice(constants.blobs or [text.encode(errors="replace")])}
    number = chance.choice(constants.numbers or [0])
    form, share = chance.choice(["whole", "before", "after"]), chance.choice([0.5, 1.0])

    def change(node: Node) -> Node:
        if chance.random() > share:
            return node
        if tag(node) in magic:
            piece, value = magic[tag(node)], decode(node)
            return encode({"whole": piece, "before": piece + value, "after": value + piece}[form])
        return encode(number) if tag(node) == type(number).__name__ else node

    return [_everywhere(sample, change) for sample in samples]


def _magic_keys(samples: list[Node], constants: Constants, chance: random.Random) -> list[Node]:
    names: dict[str, str] = {}

    def renamed(key: str) -> str:
        if key not in names:
            name = chance.choice(constants.texts or [key])
            names[key] = name if chance.random() < 0.7 and name not in names.values() else key
        return names[key]

    def change(node: Node) -> Node:
        return {renamed(key): item for key, item in node.items()} if type(node) is dict else node

    return [_everywhere(sample, change) for sample in samples]


def _size(constants: Constants, chance: random.Random) -> int:
    return chance.choice(chance.choice([constants.sizes or _USUAL_SIZES, _USUAL_SIZES])) + chance.randint(-1, 1)


def _late(samples: list[Node], constants: Constants, chance: random.Random) -> list[Node]:
    is_small = len(samples) < 5 and len(str(samples)) < 300 and '"repeat"' not in str(samples).replace("'", '"')
    return samples[:1] * _size(constants, chance) + samples[1:] if is_small and chance.random() < 0.3 else samples


def _stretched(samples: list[Node], constants: Constants, chance: random.Random) -> list[Node]:
    length = _size(constants, chance)

    def change(node: Node) -> Node:
        members = items(node)
        if tag(node) == "list" and members and len(str(node)) < 60 and chance.random() < 0.5:
            return ["list", *(members * length)[:length]]
        return (node * length)[:length] if type(node) is str and chance.random() < 0.3 else node

    return [_everywhere(sample, change) for sample in samples] if len(samples) < 5 else samples


def _wrapped(samples: list[Node], constants: Constants, chance: random.Random) -> list[Node]:
    wrappers: list[Callable[[Node], Node]] = [
        lambda node: ["list", node],
        lambda node: ["list", node, None],
        lambda node: ["tuple", node, 1],
        lambda node: {"a": node},
        lambda node: ["list", {"a": node}],
    ]
    wrap = chance.choice(wrappers)
    return [{key: wrap(item) for key, item in row.items()} if type(row) is dict else row for row in samples]


def _with_none(samples: list[Node], constants: Constants, chance: random.Random) -> list[Node]:
    def change(node: Node) -> Node:
        return None if chance.random() < 0.2 else node

    return [
        {key: _everywhere(item, change) for key, item in row.items()} if type(row) is dict else row for row in samples
    ]


_STEPS = [_magic_values, _magic_values, _magic_keys, _late, _stretched, _wrapped, _with_none]
