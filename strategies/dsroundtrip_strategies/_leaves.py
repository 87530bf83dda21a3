"""Ordinary values of each kind, and the step from a column of values to a list of samples."""

import datetime as dt
import string
from typing import Any

import numpy as np
from hypothesis import strategies as st

from dsroundtrip_strategies._example import DrawnExample

Values = st.SearchStrategy[Any]
Examples = st.SearchStrategy[DrawnExample]

INTS = st.integers(1, 99) | st.integers(-1000, 100_000)
FLOATS = st.integers(-999, 999).map(lambda tenths: tenths / 10 + 0.05)
WORDS = st.text(string.ascii_lowercase, min_size=1, max_size=8)
BYTES = st.binary(min_size=1, max_size=8)
DATETIMES = st.datetimes(dt.datetime(1971, 1, 1), dt.datetime(2037, 1, 1)).map(lambda moment: moment.replace(fold=0))
FIELD_NAMES = st.sampled_from(["id", "label", "text", "x", "y", "meta", "a", "z"])

PLAIN: dict[str, Values] = {"int": INTS, "float": FLOATS, "str": WORDS, "bool": st.booleans(), "bytes": BYTES}
TIMES: dict[str, Values] = {
    "date": DATETIMES.map(dt.datetime.date),
    "datetime": DATETIMES,
    "time": DATETIMES.map(dt.datetime.time),
    "timedelta": st.timedeltas(dt.timedelta(0), dt.timedelta(days=400)),
}
NUMPY_SCALARS: dict[str, Values] = {
    "np.int64": INTS.map(np.int64),
    "np.float32": FLOATS.map(np.float32),
    "np.datetime64": st.integers(0, 2**31).map(lambda seconds: np.datetime64(seconds, "s")),
}
CONTAINERS: dict[str, Values] = {
    "list": st.lists(INTS, min_size=1, max_size=2),
    "tuple": st.tuples(INTS, INTS),
    "dict": st.fixed_dictionaries({"a": INTS}),
}

# Strategies of strategies: the kind is drawn once for an example, and then a value of that kind for each row.
PLAIN_KIND = st.sampled_from(list(PLAIN.values()))
JSON_KIND = st.sampled_from([INTS, FLOATS, WORDS])

_NEIGHBOURS = st.sampled_from(["alone", "alone", "after an id", "before a label"])


def column(values: Values, most: int = 3) -> st.SearchStrategy[list[Any]]:
    return st.lists(values, min_size=2, max_size=most)


def two_of(values: Values) -> st.SearchStrategy[list[Any]]:
    """They differ, so that a store which repeats one row shows."""
    return st.lists(values, min_size=2, max_size=2, unique_by=repr)


def in_field(columns: st.SearchStrategy[list[Any]], variety: str = "") -> Examples:
    """Samples whose one field, x, holds the column."""
    return columns.map(lambda values: DrawnExample([{"x": value} for value in values], variety=variety))


@st.composite
def among_fields(draw: st.DrawFn, columns: st.SearchStrategy[list[Any]]) -> DrawnExample:
    """Like `in_field`, at times with a neighbour, which a misaligned reader spills into."""
    place = draw(_NEIGHBOURS)
    rows = [{"x": value} for value in draw(columns)]
    if place == "after an id":
        rows = [{"id": draw(WORDS), **row} for row in rows]
    elif place == "before a label":
        rows = [{**row, "label": draw(INTS)} for row in rows]
    return DrawnExample(rows, variety=place)


def varieties(columns: dict[str, st.SearchStrategy[list[Any]]]) -> Examples:
    return st.one_of([in_field(strategy, name) for name, strategy in columns.items()])
