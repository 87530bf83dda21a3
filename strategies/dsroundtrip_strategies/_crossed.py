"""Edge values in context: each kind of value, at each position, with each kind of neighbour."""

import datetime as dt
import decimal
import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st

from dsroundtrip_strategies import _arrays
from dsroundtrip_strategies._example import DrawnExample
from dsroundtrip_strategies._leaves import BYTES, DATETIMES, FLOATS, INTS, TIMES, WORDS, Values

_OFFSETS = st.sampled_from([60, -480, 345]).map(lambda minutes: dt.timezone(dt.timedelta(minutes=minutes)))
_SMALL_INTS = st.integers(1, 99)

# The sorts of each kind. An example keeps to one sort, so that its rows agree unless the neighbour says otherwise.
EDGES: dict[str, list[Values]] = {
    "large int": [
        _SMALL_INTS.map(lambda step: 2**53 + 2 * step - 1),
        _SMALL_INTS.map(lambda step: step - 2**63),
        _SMALL_INTS.map(lambda step: 2**64 - step),
    ],
    "not finite": [st.just(math.nan), st.sampled_from([math.inf, -math.inf])],
    "exacting float": [
        _SMALL_INTS.map(lambda count: math.nextafter(count / 7, 0)),
        st.sampled_from([1e200, -1e-200, 5e-324]),
        st.just(-0.0),
    ],
    "awkward text": [st.just(""), *(WORDS.map(form.format) for form in ("{}\0", " {}\r\n", '"{}\\', "{}é\U0001f600"))],
    "lookalike text": [
        INTS.map(str),
        _SMALL_INTS.map("{:03}".format),
        st.sampled_from(["null", "NaN", "true"]),
        TIMES["date"].map(str),
        _SMALL_INTS.map("[{}]".format),
    ],
    "bytes": [st.just(b""), BYTES.map(lambda core: core + b"\0"), BYTES.map(lambda core: b"\xff\xfe" + core)],
    "time": [
        st.builds(lambda moment, zone: moment.replace(microsecond=123_456, tzinfo=zone), DATETIMES, _OFFSETS),
        st.sampled_from([1600, 2263, 9999]).map(lambda year: dt.datetime(year, 1, 2, 3, 4, 5, 6)),
        TIMES["date"],
        TIMES["timedelta"],
    ],
    "Decimal": [st.sampled_from(["1.10", "-7.50"]).map(decimal.Decimal), st.just(decimal.Decimal("3." + "14" * 12))],
    "empty container": [st.builds(list), st.builds(tuple), st.builds(dict)],
    "numpy scalar": [
        FLOATS.map(np.float16),
        FLOATS.map(np.float32),
        _SMALL_INTS.map(lambda step: np.uint64(2**64 - step)),
        _SMALL_INTS.map(lambda count: np.int8(-count)),
    ],
    "array": [
        _arrays.array(*layout) for layout in (("float64", ()), ("int64", (0,)), ("float16", (2,)), ("uint8", (2, 2)))
    ],
}
IN_DICT_ROWS = ("field", "list", "tuple", "dict")
IN_OTHER_ROWS = ("tuple row", "bare row")
NEIGHBOURS = ("None", "number", "tensor")


class Context(NamedTuple):
    kind: str
    position: str
    neighbour: str
    # The neighbour has the value's place in an earlier row. Otherwise the two share a container.
    is_earlier: bool


def _neighbours() -> list[tuple[str, bool]]:
    return [(neighbour, is_earlier) for is_earlier in (False, True) for neighbour in NEIGHBOURS]


def every_context() -> list[Context]:
    product = itertools.product(EDGES, (*IN_DICT_ROWS, *IN_OTHER_ROWS), _neighbours())
    contexts = (Context(kind, position, *neighbour) for kind, position, neighbour in product)
    return [one for one in contexts if one.is_earlier or one.position != "bare row"]  # That has no container.


def covering_contexts() -> list[Context]:
    """Few contexts that hold each pair of a kind, a position and a neighbour.

    Those of dict rows hold their pairs by themselves, since most stores take no other row.
    """
    neighbours, chosen = _neighbours(), []
    for turn, kind in enumerate(EDGES):
        for number, neighbour in enumerate(neighbours, turn + 1):
            chosen.append(Context(kind, IN_DICT_ROWS[number % len(IN_DICT_ROWS)], *neighbour))
        chosen.append(Context(kind, "tuple row", *neighbours[turn % len(neighbours)]))
        chosen.append(Context(kind, "bare row", NEIGHBOURS[(turn + 1) % len(NEIGHBOURS)], True))
    return chosen


def _neighbour(name: str, value: Any) -> Values:
    if name == "number":
        return FLOATS if isinstance(value, (int, np.integer)) else _SMALL_INTS
    return st.none() if name == "None" else _arrays.tensor("float32", (2,))


def _row(position: str, values: list[Any]) -> Any:
    if position in IN_OTHER_ROWS:
        return tuple(values) if position == "tuple row" else values[0]
    if position == "field":
        return dict(zip("xy", values, strict=False))
    return {"x": {"list": values, "tuple": tuple(values), "dict": dict(zip("ab", values, strict=False))}[position]}


@st.composite
def in_context(draw: st.DrawFn, context: Context) -> DrawnExample:
    """Two rows with one sort of edge value, so that a store which refuses another sort cannot hide this one."""
    edge = draw(st.sampled_from(EDGES[context.kind]))
    value = draw(edge)
    neighbour = _neighbour(context.neighbour, value)
    if context.is_earlier:
        held = [[draw(neighbour)], [value]]
    else:
        step = draw(st.sampled_from([1, -1]))
        held = [[draw(neighbour), one][::step] for one in (value, draw(edge))]
    return DrawnExample([_row(context.position, values) for values in held])
