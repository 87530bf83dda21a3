"""Families with a declared type.

A type is plain data: a scalar's Arrow name, ["list", item], ["large_list", item], ["fixed_size_list", item, size],
["struct", {name: type}] or ["fixed_shape_tensor", scalar, shape]. A schema maps field names to types.
"""

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

from dsroundtrip_strategies import _arrays
from dsroundtrip_strategies._example import DrawnExample
from dsroundtrip_strategies._leaves import BYTES, FLOATS, INTS, WORDS, Examples, Values, column

_SCALARS: dict[str, Values] = {
    "float32": FLOATS.map(lambda value: float(np.float32(value))),
    "float64": FLOATS,
    "int8": st.integers(-128, 127),
    "int32": INTS,
    "int64": INTS | st.just(2**53 + 1),
    "uint64": st.integers(0, 99) | st.just(2**64 - 1),
    "bool": st.booleans(),
    "string": WORDS,
    "large_string": WORDS,
    "binary": BYTES,
}
_SCALAR_TYPES = st.sampled_from(list(_SCALARS))


def _values(declared: Any, nulls: bool) -> Values:
    present: Values
    if isinstance(declared, str):
        present = _SCALARS[declared]
    elif declared[0] == "struct":
        fields = declared[1]
        present = st.tuples(*(_values(field, nulls) for field in fields.values())).map(
            lambda values: dict(zip(fields, values, strict=True))
        )
    elif declared[0] == "fixed_shape_tensor":
        count = math.prod(declared[2])
        present = st.lists(_SCALARS[declared[1]], min_size=count, max_size=count)
    else:
        least, most = (declared[2], declared[2]) if declared[0] == "fixed_size_list" else (0, 2)
        present = st.lists(_values(declared[1], nulls), min_size=least, max_size=most)
    return present | present | st.none() if nulls else present


def _typed(types: Values, nulls: bool = False) -> Examples:
    def examples(declared: Any) -> Examples:
        columns = column(_values(declared, nulls)).filter(lambda values: any(values))
        return columns.map(
            lambda values: DrawnExample([{"x": value} for value in values], {"schema": {"x": declared}}, str(declared))
        )

    return types.flatmap(examples)


def _containers(inner: Values) -> Values:
    return st.one_of(
        st.tuples(st.sampled_from(["list", "large_list"]), inner).map(list),
        st.tuples(st.just("fixed_size_list"), inner, st.integers(1, 2)).map(list),
        st.tuples(inner, _SCALAR_TYPES).map(lambda pair: ["struct", {"a": pair[0], "b": pair[1]}]),
    )


def scalars() -> Examples:
    return _typed(_SCALAR_TYPES)


def embeddings() -> Examples:
    return _typed(st.sampled_from([2, 3, 8]).map(lambda width: ["list", ["fixed_size_list", "float32", width]]))


def nested(nulls: bool) -> Examples:
    once = _containers(_SCALAR_TYPES)
    return _typed(once | _containers(once) | (_SCALAR_TYPES if nulls else st.nothing()), nulls)


@st.composite
def fixed_shape(draw: st.DrawFn) -> DrawnExample:
    """A column of fixed-size values with a null row among them."""
    scalar = draw(st.sampled_from(["float32", "int64"]))
    declared: Any = draw(st.sampled_from([["fixed_shape_tensor", scalar, [2, 2]], ["fixed_size_list", scalar, 2]]))
    values = [draw(_values(declared, nulls=False)), draw(st.none() | _values(declared, nulls=False))]
    return DrawnExample(
        [{"x": value} for value in values], {"schema": {"x": declared}}, f"{declared[0]} {None in values}"
    )


@st.composite
def declared_arrays(draw: st.DrawFn) -> DrawnExample:
    """Arrays of rank 2 to 5 with a declared dtype and shape. None as the first extent lets it vary."""
    dtype, rank = draw(st.sampled_from(["float32", "int64", "uint8", "float64"])), draw(st.integers(2, 5))
    tail = (*[1] * (rank - 2), 2)
    dynamic, with_none = draw(st.booleans()), draw(st.booleans())
    values = [draw(_arrays.array(dtype, (rows, *tail))) for rows in (2, 1 if dynamic else 2)]
    declared = {"x": [dtype, [None if dynamic else 2, *tail]]}
    rows = [{"x": value} for value in [*values, *[None] * with_none]]
    return DrawnExample(rows, {"arrays": declared}, f"rank {rank}, dynamic {dynamic}" + ", None" * with_none)
