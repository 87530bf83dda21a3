"""Each of a few fragile values in each container. The pairs of `_crossed` take only one value of a kind to a place."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st

from dsroundtrip_strategies._array_kinds import masked
from dsroundtrip_strategies._example import DrawnExample
from dsroundtrip_strategies._leaves import BYTES, FLOATS, INTS, WORDS, Examples, Values, two_of
from dsroundtrip_strategies._special import record

_CONTAINERS: list[Callable[[Any], Any]] = [list, tuple, lambda items: dict(zip("ab", items, strict=True))]
# The two items of each field. Those of a group share an example, so a store that refuses one group hides no other.
_GROUPS: list[dict[str, tuple[Values, Values]]] = [
    {str(number): (FLOATS, st.just(number)) for number in (math.nan, math.inf, -math.inf, -0.0)},
    # A narrow number, and then one that its type cannot hold.
    {
        "float32": (FLOATS.map(np.float32), FLOATS.map(lambda number: number / 7)),
        "int8": (st.integers(1, 99).map(np.int8), st.integers(1000, 9999)),
    },
    {"masked": (masked("int64", (3,)), masked("int64", (3,)))},
]


def in_each_container() -> list[Examples]:
    return [
        two_of(record({name: st.tuples(*items).map(container) for name, items in group.items()})).map(DrawnExample)
        for group in _GROUPS
        for container in _CONTAINERS
    ]


def blank_rows() -> list[Examples]:
    """A row that Python counts as false, between two of its type."""
    kinds = [(WORDS, ""), (BYTES, b""), (INTS.filter(bool), 0), (st.lists(INTS, min_size=1, max_size=1), [])]
    return [st.tuples(usual, st.just(blank), usual).map(list).map(DrawnExample) for usual, blank in kinds]
